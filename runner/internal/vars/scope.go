package vars

import (
	"cmp"
	"errors"
	"slices"

	"playhead/inventory"
	"playhead/runner/internal/playbook"
	"playhead/templating"
)

// Scope is the variables of one host at one task. It is for one goroutine at a time.
type Scope struct {
	store *Store
	host  *Host  // nil where there is no host, as in a play's name
	frame *Frame // nil for a host seen through hostvars
	files []Layer
	// unknownFile is set in a preview if the name of one of vars_files cannot be rendered yet.
	unknownFile string
	namesFile   bool // it renders the name of one of vars_files, which sees nothing that roles and tasks set

	locals   *templating.Dict
	fallback func(name string) (any, bool)
	standIn  string // what inventory_hostname says instead of the host's name
	trace    func(host *Host, name string, found bool)
	tracker  *Tracker
	reads    *Reads

	unwatched bool // OnPassword is using it, and must not be called again
	// throughHostvars says that a template reads it from hostvars, where Ansible defines neither hostvars nor vars.
	throughHostvars bool

	inventory []inventory.Layer
	unread    error // of a file that inventory lacks
}

// Scope gives a host's variables at the frame's task. host may be nil.
func (f *Frame) Scope(host *Host) (*Scope, error) {
	s := &Scope{store: f.play.store, host: host, frame: f}
	var err error
	s.inventoryLayers() // without all its files, a host's name might lead to another machine
	s.files, err = f.play.varsFiles(s, f.preview)
	if errors.Is(err, errFileUnknown) {
		s.unknownFile, err = "vars_files", nil
	}
	return s, cmp.Or(s.unread, err)
}

// Scope gives a host's variables outside any play, as hostvars does. host may be nil.
func (s *Store) Scope(host *Host) *Scope { return &Scope{store: s, host: host} }

// Host is whose variables these are, or nil.
func (s *Scope) Host() *Host { return s.host }

// With returns the scope with more variables on top, such as a loop's item. They are data.
func (s *Scope) With(more *templating.Dict) *Scope {
	if more.Len() == 0 {
		return s
	}
	wider := *s
	wider.locals = more
	if s.locals != nil {
		wider.locals = s.locals.Clone()
		for key, value := range more.All() {
			wider.locals.Set(key, value)
		}
	}
	return &wider
}

// WithoutLocals returns the scope without what With has added.
func (s *Scope) WithoutLocals() *Scope {
	if s.locals == nil {
		return s
	}
	narrower := *s
	narrower.locals = nil
	return &narrower
}

// IsLocal reports whether a variable was added by With.
func (s *Scope) IsLocal(name string) bool {
	_, ok := s.locals.Get(name)
	return ok
}

// Otherwise returns the scope with a last resort for names that nothing defines.
func (s *Scope) Otherwise(fallback func(name string) (any, bool)) *Scope {
	wider := *s
	wider.fallback = fallback
	return &wider
}

// Traced returns the scope with a function that hears of every name that is read, through hostvars too.
func (s *Scope) Traced(trace func(host *Host, name string, found bool)) *Scope {
	traced := *s
	traced.trace, traced.tracker, traced.reads = trace, nil, nil
	return &traced
}

// Noting returns the scope with a list that gains each definition that is read, through hostvars too.
func (s *Scope) Noting(reads *Reads) *Scope {
	noting := *s
	noting.reads = reads
	return &noting
}

// Implied gives a name that nothing defines, but that the route implies.
func (s *Scope) Implied(name string) (any, bool) {
	if s.fallback == nil {
		return nil, false
	}
	return s.fallback(name)
}

// Delegate gives the variables by which a delegate is reached: its own, at the same task, except that
// inventory_hostname stays the original host's.
func (s *Scope) Delegate(delegate *Host) (*Scope, error) {
	other, err := s.frame.Scope(delegate)
	other.trace, other.tracker, other.reads = s.trace, s.tracker, s.reads
	other.locals, other.standIn = s.locals, s.host.Name
	return other, err
}

// Definition is one place that gives a variable a value.
type Definition struct {
	Value   any
	Origin  string
	Owner   string // the host that it belongs to, if it is not the play's or the run's
	Hidden  bool   // it came from a no_log task
	Row     int    // of the task that wrote it, if one did
	Level   Level
	Private bool // it may hold what a lookup or another host gave
	OfGroup bool // the inventory gives it to one of the host's groups

	isData bool
	unsure string
	name   string
	vars   *templating.Dict
	pos    templating.Pos

	inInventory bool
}

// Level says what sort of place a definition comes from.
type Level int

// The levels that some caller tells apart.
const (
	Written Level = iota // in a file, or on the command line
	Learned              // during the run
	Local                // by the task itself, as a loop's item is
	BuiltIn
)

// In reports whether the definition is an entry of a dictionary of variables.
func (d Definition) In(vars *templating.Dict) bool { return d.vars == vars }

// Pos is where the definition is written.
func (d Definition) Pos() templating.Pos {
	if d.vars != nil {
		return d.vars.KeyPos(d.name)
	}
	return d.pos
}

// Lookup implements templating.Scope.
func (s *Scope) Lookup(name string) (any, bool) {
	winner, found := s.Winner(name)
	if !found && s.fallback != nil {
		return s.fallback(name)
	}
	if found && IsLoginPassword(name) && s.store.OnPassword != nil && !s.unwatched {
		inner := *s
		inner.unwatched = true
		s.store.OnPassword(winner.Value, &inner)
	}
	return winner.stored(), found
}

// stored is the value as a template is to get it.
func (d Definition) stored() any {
	if d.isData {
		return templating.Data{Value: d.Value}
	}
	return d.Value
}

// Outranking gives the definition that would hide a variable from set_fact or register, if the playbook or the
// command line has one.
func (s *Scope) Outranking(name string) (above Definition, found bool) {
	keep := func(d Definition) bool {
		above, found = d, true
		return false
	}
	_ = layers(s.store.Extra, name, keep) && layers(cmp.Or(s.frame, noFrame).params, name, keep)
	return above, found
}

// Winner gives the definition that counts.
func (s *Scope) Winner(name string) (winner Definition, found bool) {
	s.each(name, func(d Definition) bool {
		winner, found = d, true
		return false
	})
	if _, isDict := winner.Value.(*templating.Dict); isDict && s.store.Merge && winner.Level != Local {
		winner.Value, winner.isData = s.merged(name)
	}
	if s.trace != nil {
		s.trace(s.host, name, found)
	}
	if s.tracker != nil {
		s.track(name, winner, found)
	}
	if s.reads != nil && found {
		s.reads.add(Read{Host: s.host, Name: name, Definition: winner})
	}
	return winner, found
}

// merged gives a dictionary's value under hash_behaviour=merge.
func (s *Scope) merged(name string) (merged any, isData bool) {
	var values []any // lowest precedence first
	hasInventory := false
	isData = true
	s.each(name, func(d Definition) bool {
		if d.inInventory {
			if !hasInventory {
				values = append(s.store.Inventory().ValuesToMerge(s.host.Name, name), values...)
			}
			hasInventory = true
			isData = false
			return true
		}
		_, isDict := d.Value.(*templating.Dict)
		if isDict {
			values = slices.Insert(values, 0, d.Value)
			isData = isData && d.isData
		}
		return isDict
	})
	return inventory.MergeValues(values), isData
}

// Definitions lists every definition of a variable, the winner first.
func (s *Scope) Definitions(name string) []Definition {
	var all []Definition
	s.each(name, func(d Definition) bool {
		all = append(all, d)
		return true
	})
	return all
}

var noFrame = &Frame{}

// each is the order of precedence, from the top.
func (s *Scope) each(name string, yield func(Definition) bool) {
	f := cmp.Or(s.frame, noFrame)
	_ = s.learned(Override, name, yield) &&
		s.builtIn(name, yield) &&
		layers(s.store.Extra, name, yield) &&
		(s.namesFile || s.aboveFiles(f, name, yield)) &&
		layers(s.files, name, yield) &&
		layers(f.own, name, yield) &&
		s.aboutHost(name, yield) &&
		(!s.store.InjectFacts && name != "ansible_local" || s.learned(Fact, name, yield)) &&
		s.learned(Grouped, name, yield) &&
		s.fromInventory(name, yield) &&
		f.roles.defaults.below(f.defaults, name, yield)
}

// aboveFiles is the part of each that lies between -e and vars_files.
func (s *Scope) aboveFiles(f *Frame, name string, yield func(Definition) bool) bool {
	return layers(f.params, name, yield) &&
		s.learned(Set, name, yield) &&
		s.learned(Included, name, yield) &&
		f.roles.vars.below(f.task, name, yield)
}

func layers(from []Layer, name string, yield func(Definition) bool) bool {
	for _, layer := range slices.Backward(from) {
		if v, ok := layer.Vars.Get(name); ok && !yield(Definition{Value: v, Origin: layer.Origin, name: name, vars: layer.Vars}) {
			return false
		}
	}
	return true
}

func (s *Scope) learned(kind Kind, name string, yield func(Definition) bool) bool {
	if s.host == nil {
		return true
	}
	e, ok := s.host.get(kind, name)
	return !ok || yield(Definition{
		Value: e.value, Origin: e.source.Origin, Owner: s.host.Name, Hidden: e.source.Hidden, Row: e.source.Row, Level: Learned,
		Private: e.source.Private, pos: e.source.Pos, isData: kind == Fact || kind == Set, unsure: e.source.Unsure,
	})
}

func (s *Scope) inventoryLayers() []inventory.Layer {
	if s.inventory == nil && s.host != nil {
		s.inventory, s.unread = s.store.Inventory().Layers(s.host.Name)
	}
	return s.inventory
}

func (s *Scope) fromInventory(name string, yield func(Definition) bool) bool {
	for _, layer := range slices.Backward(s.inventoryLayers()) {
		v, ok := layer.Vars.Get(name)
		if ok && !yield(Definition{Value: v, Origin: layer.Origin, Owner: s.host.Name, OfGroup: layer.OfGroup, inInventory: true, name: name, vars: layer.Vars}) {
			return false
		}
	}
	return true
}

// aboutHost gives the built-in variables that a playbook may override, as in Ansible, and that no fact may.
func (s *Scope) aboutHost(name string, yield func(Definition) bool) bool {
	if s.host == nil {
		return true
	}
	v, ok := s.store.hostMagic(s.host.Name, name)
	isData := true
	if name == "ansible_facts" {
		v, ok = s.host.Facts(), true
		isData = !s.host.hasUnknownFact // a template must come upon it
	}
	return !ok || yield(Definition{Value: v, Origin: "built in", Level: BuiltIn, isData: isData})
}

func (s *Scope) builtIn(name string, yield func(Definition) bool) bool {
	if v, ok := s.locals.Get(name); ok && !yield(Definition{Value: v, Origin: "this task", Level: Local, isData: true}) {
		return false
	}
	// In a task this name is the keyword's, whatever variable has it too.
	if name == "environment" && s.frame != nil && s.frame.node.Kind != playbook.Root {
		return yield(Definition{Value: append([]any{}, s.frame.node.Values(playbook.Environment)...), Origin: "built in: the environment keyword", Level: BuiltIn})
	}
	v, ok := s.magic(name)
	_, isScope := v.(templating.Scope)
	return !ok || yield(Definition{Value: v, Origin: "built in", Level: BuiltIn, isData: !isScope})
}

func (s *Scope) magic(name string) (any, bool) {
	switch {
	case s.throughHostvars && (name == "hostvars" || name == "vars"):
		return nil, false
	case name == "hostvars":
		return hostvars{s}, true
	case name == "vars":
		return s, true
	case name == "groups":
		return s.store.Inventory().Groups(), true
	case name == "inventory_hostname" && s.standIn != "":
		return s.standIn, true
	case name == "playbook_dir" && s.frame == nil && s.store.playDir.Load() != nil:
		return *s.store.playDir.Load(), true
	}
	if s.frame != nil {
		if v, ok := s.frame.magic(name); ok {
			return v, true
		}
	}
	return s.store.Magic.Get(name)
}

package foresee

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"playhead/runner/internal/hazard"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/turn"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// doubt is what the tasks that have not run yet may change. A forecast that reads any of it is not sure.
type doubt struct {
	names     map[string]bool
	items     []string // the variables of the loops around, whose items are not known
	anyName   bool     // a task may define variables whose names cannot be known
	inventory bool
	gathered  map[*vars.Host]bool // the hosts that will have facts
	anyFacts  bool
}

func newDoubt() *doubt { return &doubt{names: map[string]bool{}, gathered: map[*vars.Host]bool{}} }

func (d *doubt) clone() *doubt {
	own := *d
	own.names, own.gathered = maps.Clone(d.names), maps.Clone(d.gathered)
	return &own
}

func (d *doubt) any() bool {
	return len(d.names) > 0 || len(d.gathered) > 0 || d.anyName || d.anyFacts || d.inventory
}

// absorb adds another's doubts.
func (d *doubt) absorb(other *doubt) {
	maps.Copy(d.names, other.names)
	d.anyName, d.anyFacts, d.inventory = d.anyName || other.anyName, d.anyFacts || other.anyFacts, d.inventory || other.inventory
}

// passSkipped adds what a task does even if it is skipped.
func (d *doubt) passSkipped(n *playbook.Node) {
	if register := n.Get(playbook.Register); register != nil {
		d.names[templating.Str(register.Value)] = true
	}
}

func loopVariable(n *playbook.Node) string {
	return templating.Str(cmp.Or(n.Loop.Control.Value("loop_var"), any("item")))
}

// pass adds what a task may do for some hosts.
func (d *doubt) pass(n *playbook.Node, hosts []*ledger.Host) {
	d.passSkipped(n)
	switch traits := turn.Traits(n.Module); {
	case traits.Has(spec.SetsNamedVariables):
		for key := range n.Args.All() {
			d.names[templating.Str(key)] = true
			d.anyName = d.anyName || !playbook.IsVariableName(templating.Str(key)) || key == playbook.RawParams
		}
	case traits.Has(spec.ChangesInventory) || n.Kind == playbook.Meta && n.MetaAction() == "refresh_inventory":
		d.inventory = true
	case traits.Has(spec.GathersFacts) && n.Get(playbook.DelegateFacts) == nil:
		for _, h := range hosts {
			d.gathered[h.Vars] = true
		}
	case traits.Has(spec.GivesFacts):
		d.anyFacts = true
	case traits.Has(spec.LoadsVariables):
		d.anyName = true
	// Of the modules that are not native, those that give facts say so in their names.
	case n.IsInclude() || n.Module.Foreign && strings.Contains(n.Module.Name, "fact") || n.Dynamic != nil:
		d.anyName, d.anyFacts = true, true
	}
}

func (d *doubt) willHaveFacts(h *vars.Host) bool { return d.anyFacts || d.gathered[h] || h.Gathered() }

// touches reports whether work reads something doubtful.
func (d *doubt) touches(n *playbook.Node, scope *vars.Scope, work func(*vars.Scope) error) bool {
	touched, readFacts := false, false
	err := work(scope.Traced(func(h *vars.Host, name string, found bool) {
		isFacts := name == "ansible_facts" || !found && strings.HasPrefix(name, "ansible_") && hazard.IsFact(name)
		readFacts = readFacts || isFacts
		touched = touched || d.names[name] || !found && d.anyName || slices.Contains(d.items, name) ||
			d.inventory && (name == "groups" || name == "group_names" || name == "hostvars") ||
			isFacts && (d.gathered[h] || d.anyFacts && (h == nil || !h.Gathered()))
	}))
	// Once setup's facts are there, only those of other modules can still come.
	laterFacts := d.anyFacts && !touched && (turn.IsUndefined(err) || readFacts && n.Mentions("packages", "services"))
	return touched || laterFacts || errors.Is(err, templating.ErrEffect)
}

// weigh marks the parts of a sight that cannot be trusted. With no doubt, only a lookup that was held back counts.
func (d *doubt) weigh(s *sight) {
	t, f := s.turn, s.hostTask.Renderer
	if d == nil {
		held := errors.Is(t.Err(), templating.ErrEffect)
		s.loopUnsure, s.routeUnsure = held && t.Route == nil, held && t.RouteErr != nil
		s.whenUnsure, s.argsUnsure = held, held
		return
	}
	n := f.Node
	if n.Loop != nil && s.hostTask.Index == 0 {
		s.loopUnsure = d.touches(n, t.Scope, func(scope *vars.Scope) error {
			_, err := f.Items(scope)
			return err
		})
	}
	if s.loopUnsure {
		withItem := *d
		withItem.items = append(slices.Clip(d.items), loopVariable(n))
		d = &withItem
	}
	s.whenUnsure = n.Get(playbook.When) != nil && d.touches(n, t.Scope, func(scope *vars.Scope) error {
		_, _, err := f.When(scope)
		return err
	})
	s.routeUnsure = n.Get(playbook.DelegateTo) != nil && d.touches(n, t.Scope, func(scope *vars.Scope) error {
		_, err := f.Keyword(playbook.DelegateTo, scope)
		return err
	})
	if s.skipped() {
		return
	}
	s.argsUnsure = s.routeUnsure && !n.IsInclude() || d.touches(n, t.Scope, func(scope *vars.Scope) error {
		_, err := s.hostTask.Arguments(t.Module, scope)
		return err
	})
	if s.argsUnsure && !s.routeUnsure && turn.Traits(t.Module).Has(hazard.Crowds|spec.SetsNamedVariables|spec.ChangesInventory) {
		s.known = d.sureArguments(f, t.Scope)
	}
}

func (d *doubt) sureArguments(f turn.Renderer, scope *vars.Scope) *templating.Dict {
	sure := templating.NewDict()
	for key, written := range f.Node.Args.All() {
		var v any
		var err error
		touched := d.touches(f.Node, scope, func(scope *vars.Scope) error {
			v, err = f.Env.Render(written, scope)
			return err
		})
		if !touched && err == nil {
			sure.Set(key, v)
		}
	}
	return sure
}

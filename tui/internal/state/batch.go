package state

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"playhead/runner/event"
)

// Batch is one batch of a play: its hosts, and its outline of rows.
type Batch struct {
	event.Play
	Index    int
	Machines []*Host // the play's hosts, then those that are only delegates
	Count    [States]int
	Over     bool
	At       *Row // the row that a host reached last

	run     *Run
	byName  map[string]*Host
	top     []*Row
	outline []*Row // nil when it must be made again
	last    *Host  // who finished a task last
	lastAt  time.Duration
}

// Host is a machine in one batch.
type Host struct {
	Name     string
	Index    int
	Member   bool // of the play
	Delegate bool // of some task, past or coming
	Out      bool
	At       *Row
	History  uint64 // the same for hosts whose cells have the same states

	totals *Totals
	idle   time.Duration // when it finished its last task; 0 if it is at work
}

// Row is one line of the outline.
type Row struct {
	event.Row
	Batch    *Batch
	Outer    *Row
	Inner    []*Row
	Title    string
	Depth    int
	Order    int // its place in the outline
	Number   int // among the rows that have cells; 0 for the others
	Count    [States]int
	Holds    int
	Hazards  int
	Mended   bool
	Version  int
	Forecast []event.Arrow
	Visitors map[*Host][]*Host // by delegate, the hosts that sent work there

	Began, Ended time.Duration // on the run's clock
	Slowest      *Host

	cells    []Cell
	foreseen map[string][]*event.Arrow
	only     map[string]bool // the hosts that an include brought here, or that will notify a handler, if that is known
	skips    map[string]bool // in a plan
}

// Place is a cell's address. Host is nil for a row as a whole.
type Place struct {
	Row  *Row
	Host *Host
}

// Members lists the play's hosts.
func (b *Batch) Members() []*Host { return b.Machines[:len(b.Hosts)] }

// Host finds a machine, or gives nil.
func (b *Batch) Host(name string) *Host { return b.byName[name] }

// InStep reports whether hosts wait for each other after each task.
func (b *Batch) InStep() bool { return b.Strategy != "free" && b.Strategy != "host_pinned" }

func (b *Batch) add(name string) *Host {
	h := &Host{Name: name, Index: len(b.Machines)}
	b.Machines, b.byName[name] = append(b.Machines, h), h
	return h
}

func (b *Batch) delegate(name string) *Host {
	if name == "" || strings.Contains(name, "{{") || strings.Contains(name, "{%") { // one that did not render is no machine
		return nil
	}
	h := b.byName[name]
	if h == nil {
		h = b.add(name)
	}
	h.Delegate = true
	return h
}

// Outline lists the rows in order. A place for handlers is left out while it holds none.
func (b *Batch) Outline() []*Row {
	if b.outline != nil {
		return b.outline
	}
	number := 0
	var walk func(rows []*Row, depth int)
	walk = func(rows []*Row, depth int) {
		for _, r := range rows {
			r.Order, r.Depth = len(b.outline), depth
			if r.HasCells() {
				number++
				r.Number = number
			} else if len(r.Inner) == 0 {
				continue
			}
			if r.saysNothing() {
				walk(r.Inner, depth)
				continue
			}
			b.outline = append(b.outline, r)
			walk(r.Inner, depth+1)
		}
	}
	walk(b.top, 0)
	return b.outline
}

// saysNothing reports whether a row would only repeat its neighbour: the one file of an include, or the
// import of a role.
func (r *Row) saysNothing() bool {
	return r.Kind == event.RowIncluded && r.Outer != nil && len(r.Outer.Inner) == 1 ||
		r.Kind == event.RowImport && len(r.Inner) == 1 && r.Inner[0].Kind == event.RowRole
}

// HasCells reports whether hosts run this row, as against its only holding others.
func (r *Row) HasCells() bool {
	return r.Kind == event.RowTask || r.Kind == event.RowHandler || r.Kind == event.RowInclude
}

// Live reports whether some host is still at this row.
func (r *Row) Live() bool { return r.Holds+r.Count[Queued]+r.Count[Running]+r.Count[Retrying] > 0 }

var blank = Cell{Extra: &noExtra}

// Cell gives a host's cell for reading.
func (r *Row) Cell(h *Host) *Cell {
	if h == nil || h.Index >= len(r.cells) {
		return &blank
	}
	return &r.cells[h.Index]
}

func (r *Row) edit(h *Host) *Cell {
	if r.cells == nil {
		r.cells = slices.Repeat([]Cell{blank}, len(r.Batch.Hosts))
	}
	r.Version++
	return &r.cells[h.Index]
}

// Weight is what a state in this row adds to a host's History.
func (r *Row) Weight(s State) uint64 {
	if s == None {
		return 0
	}
	x := (uint64(r.ID)<<8 | uint64(s)) * 0x9e3779b97f4a7c15
	x = (x ^ x>>31) * 0xbf58476d1ce4e5b9
	return x ^ x>>29
}

func (r *Row) set(h *Host, s State) *Cell {
	c := r.edit(h)
	h.History += r.Weight(s) - r.Weight(c.State)
	for _, count := range []*[States]int{&r.Count, &r.Batch.Count, &r.Batch.run.Count} {
		if c.State != None {
			count[c.State]--
		}
		if s != None {
			count[s]++
		}
	}
	c.State = s
	return c
}

// State is what a host's cell shows, with Coming for a task that it is expected to reach.
func (r *Row) State(h *Host) State {
	if s := r.Cell(h).Shown(); s != None || !r.expects(h) {
		return s
	}
	return Coming
}

func (r *Row) expects(h *Host) bool {
	b := r.Batch
	if h == nil || !h.Member || h.Out || b.Over || !r.HasCells() || r.skips[h.Name] || r.Kind == event.RowHandler && !r.only[h.Name] {
		return false
	}
	b.Outline()
	inStep := b.InStep() && len(b.run.holds) == 0
	if h.At != nil && h.At.Order >= r.Order || inStep && b.At != nil && b.At.Order >= r.Order {
		return false
	}
	for outer := r.Outer; outer != nil; outer = outer.Outer {
		if outer.only != nil && !outer.only[h.Name] || outer.Kind == event.RowRescue && (h.At == nil || !h.At.Within(outer)) {
			return false
		}
	}
	return true
}

// Within reports whether the row is outer or lies inside it.
func (r *Row) Within(outer *Row) bool {
	for ; r != nil; r = r.Outer {
		if r == outer {
			return true
		}
	}
	return false
}

// Worst is the state that stands for a host's cells in this row and all inside it.
func (r *Row) Worst(h *Host) State {
	worst := r.State(h)
	for _, inner := range r.Inner {
		worst = max(worst, inner.Worst(h))
	}
	return worst
}

// Link is a delegation from one cell.
type Link struct {
	To    *Host // nil if it is not known yet
	State State
	Facts bool
	Flow  event.Flow
}

// Links lists where a host's cell ran, runs or is expected to, leaving out the host itself.
func (r *Row) Links(h *Host) []Link {
	if r.Visitors == nil && r.Forecast == nil && r.Holds == 0 {
		return nil
	}
	var links []Link
	add := func(l Link) {
		if i := slices.IndexFunc(links, func(o Link) bool { return o.To == l.To }); i >= 0 {
			links[i].State = max(links[i].State, l.State)
		} else if l.To != h {
			links = append(links, l)
		}
	}
	c := r.Cell(h)
	turns := c.Outcomes(r.Batch)
	for _, t := range turns {
		if t.Delegate != nil && t.State != Skipped {
			l := Link{To: t.Delegate, State: t.State}
			if t.Route != nil {
				l.Facts, l.Flow = t.Route.FactsTo == t.Delegate.Name, t.Route.Flow
			}
			add(l)
		}
	}
	s := r.State(h)
	if len(turns) == 0 && s.Ahead() || len(turns) > 0 && turns[0].Item != nil && (s.Busy() || s == Held) {
		for _, a := range r.foreseen[h.Name] {
			add(Link{To: r.Batch.Host(a.Delegate), State: Coming, Facts: a.Facts, Flow: a.Flow})
		}
	}
	return links
}

// Foreseen gives the forecast for one host.
func (r *Row) Foreseen(h *Host) []*event.Arrow { return r.foreseen[h.Name] }

func (r *Row) foresee(arrows []event.Arrow) {
	r.Forecast, r.foreseen = arrows, map[string][]*event.Arrow{}
	r.Version++
	for i, a := range arrows {
		if len(a.Hosts) != 1 || a.Hosts[0] != a.Delegate {
			r.Batch.delegate(a.Delegate)
		}
		for _, name := range a.Hosts {
			r.foreseen[name] = append(r.foreseen[name], &arrows[i])
		}
	}
}

// Label is the row's name as the grid shows it: the kind of row, if it is not a task, and its own name.
func (r *Row) Label() (kind, name string) {
	switch r.Kind {
	case event.RowTask, event.RowInclude, event.RowIncluded, event.RowHandler:
		return "", r.Title
	case event.RowFlush:
		return "handlers", ""
	}
	if r.Title == string(r.Kind) {
		return r.Title, ""
	}
	return string(r.Kind), r.Title
}

// Straggler is the cell that the rest of the batch waits for: the oldest at work, once most have finished.
func (b *Batch) Straggler(clock time.Duration) Place {
	row := b.At
	if row == nil || !b.InStep() || len(b.Hosts) < 2 {
		return Place{}
	}
	busy := row.Count[Running] + row.Count[Retrying]
	done := row.Count[OK] + row.Count[Changed] + row.Count[Skipped]
	if busy == 0 || done < busy || row.Count[Queued] > 0 {
		return Place{}
	}
	var oldest *Host
	for _, h := range b.Members() {
		if c := row.Cell(h); c.State.Busy() && (oldest == nil || c.Began < row.Cell(oldest).Began) {
			oldest = h
		}
	}
	if clock-row.Cell(oldest).Began < time.Second {
		return Place{}
	}
	return Place{row, oldest}
}

// Compare orders places as the grid does. Both must have a row.
func (p Place) Compare(other Place) int {
	index := func(h *Host) int {
		if h == nil {
			return -1
		}
		return h.Index
	}
	return cmp.Or(p.Row.Batch.Index-other.Row.Batch.Index, p.Row.Order-other.Row.Order, index(p.Host)-index(other.Host))
}

package state

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"playhead/runner/event"
)

// Row is one line of the outline. Its ID is the one that it had in the first batch that met it.
type Row struct {
	event.Row
	Play   *Play
	Outer  *Row
	Inner  []*Row
	Title  string
	Depth  int
	Order  int // its place in the outline
	End    int // the place after all that is inside it
	Number int // among the rows that have cells; 0 for the others
	Tasks  int // how many rows with cells are inside it

	Count       Counts
	Holds       int
	Hazards     int
	Fixed       bool
	HasMessages bool     // some host has a message here, as from debug
	Notified    []string // the handlers that its changes notified
	Version     int
	Forecast    []event.Arrow
	Reasons     []string          // in a plan, why only the run can tell of some hosts
	Visitors    map[*Host][]*Host // by delegate, the hosts that sent work there
	Slowest     *Host

	included      string // the first file that it included
	cells         cellPages
	ids           map[int]int // by batch
	forecasts     map[string][]*event.Arrow
	constantArrow *event.Arrow     // where later batches will go too, since delegate_to is the same for all hosts
	skips         map[*Host]bool   // in a plan
	unsure        map[*Host]string // in a plan, why only the run can tell

	// only is the hosts that an include brought here, or that will notify a handler, in the batches up to onlyUpTo.
	only     map[*Host]bool
	onlyUpTo int

	timed        int           // the batch that began and ended are of
	heldAway     bool          // a host has stopped here on its way to a delegate
	began, ended time.Duration // on the run's clock
	earlier      time.Duration // what the batches before took

	tallies      [2]*Tally // of the row, and of all inside it
	messageCache messageCache
}

// identity is what makes the rows of two batches one.
type identity struct {
	outer *Row
	key   event.Key
	kind  event.RowKind
	name  string
	pos   event.Pos
}

// identify goes by name and place in the recordings whose rows have no key.
func identify(outer *Row, r event.Row) identity {
	if r.Key != "" {
		return identity{outer: outer, key: r.Key}
	}
	return identity{outer: outer, kind: r.Kind, name: r.Name, pos: r.Pos}
}

var longExpression = regexp.MustCompile(`\{\{\s*([\w.]+)\s*[|(\[].*?\}\}`)

// titleOf is a row's name, or for a task with none what it does, with only the start of each long expression.
func titleOf(r event.Row) string {
	return cmp.Or(longExpression.ReplaceAllString(r.Does, "{{ $1 }}"), r.Name)
}

// nameByFile titles an include of a templated name by the file that it took, as long as it has taken only one.
func (r *Row) nameByFile(file string) {
	module, argument, _ := strings.Cut(r.Does, " ")
	switch {
	case !strings.Contains(argument, "{{"):
		r.included = file
	case r.included == "" || r.included == file:
		r.included, r.Title = file, module+" "+path.Base(file)
	default:
		r.Title = titleOf(r.Row)
	}
}

// IDFor is the ID by which the run knows this row in a host's batch, or else in the latest batch that has it.
func (r *Row) IDFor(h *Host) int {
	if h != nil && r.ids[h.Batch] != 0 {
		return r.ids[h.Batch]
	}
	for batch := r.Play.Batch; batch > 0; batch-- {
		if id := r.ids[batch]; id != 0 {
			return id
		}
	}
	return r.ID
}

// Unlisted reports whether the outline leaves out a row that would only repeat its neighbour: the one file of an
// include, the import of a role, or a block with no name.
func (r *Row) Unlisted() bool {
	return r.Kind == event.RowBlock && (r.Name == "" || r.Name == string(r.Kind)) ||
		r.Kind == event.RowIncluded && r.Outer != nil && len(r.Outer.Inner) == 1 ||
		r.Kind == event.RowImport && len(r.Inner) == 1 && r.Inner[0].Kind == event.RowRole
}

// HasChildren reports whether any listed row lies inside this one.
func (r *Row) HasChildren() bool { return r.End > r.Order+1 }

// HasCells reports whether hosts run this row, as against its only holding others.
func (r *Row) HasCells() bool {
	return r.Kind == event.RowTask || r.Kind == event.RowHandler || r.Kind == event.RowInclude
}

// Live reports whether some host is still at this row.
func (r *Row) Live() bool { return r.Holds+r.Count[Queued]+r.Count[Running]+r.Count[Retrying] > 0 }

// WentWrong reports whether the task went wrong for some host, other than in a way that the playbook ignores.
func (r *Row) WentWrong() bool {
	return r.Count[Failed]+r.Count[Unreachable]+r.Count[Dropped]+r.Count[Unknown]+r.Count[Rescued] > 0
}

// Delegated reports whether some host has sent this task elsewhere, or is expected to.
func (r *Row) Delegated() bool { return r.Visitors != nil || r.heldAway || len(r.forecasts) > 0 }

// Began is when the latest batch reached the row, on the run's clock.
func (r *Row) Began() time.Duration { return r.began }

// Took is how long hosts were at this row, over all batches.
func (r *Row) Took() time.Duration {
	return max(r.earlier+r.ended-r.began, r.Cell(r.Slowest).Took)
}

// Progress counts the hosts of the current batch that have finished the row, and those that have reached it.
func (r *Row) Progress() (done, all int) {
	for _, h := range r.Play.Active() {
		s := r.Cell(h).State
		if s != None {
			all++
		}
		if s.Settled() {
			done++
		}
	}
	return done, all
}

// LongestBusy is the host of the current batch that has been at work here the longest, or nil.
func (r *Row) LongestBusy() (oldest *Host) {
	for _, h := range r.Play.Active() {
		if c := r.Cell(h); c.Hold == nil && c.State.Busy() && (oldest == nil || c.Began < r.Cell(oldest).Began) {
			oldest = h
		}
	}
	return oldest
}

// Cell gives a host's cell for reading.
func (r *Row) Cell(h *Host) *Cell {
	if !h.Member() {
		return &blank
	}
	return r.cells.read(h.Index)
}

func (r *Row) edit(h *Host) *Cell {
	r.Version++
	return r.cells.edit(h.Index)
}

func (r *Row) set(h *Host, s State) *Cell {
	c := r.edit(h)
	for _, count := range []*Counts{&r.Count, &r.Play.run.Count} {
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

// State is what a host's cell shows, with Coming for a task that it is expected to reach, and Covered for one that
// another host is expected to run for it.
func (r *Row) State(h *Host) State {
	s := r.Cell(h).Shown()
	if s == None && r.expects(h) {
		s = Coming
	}
	if s == Coming && r.unsure[h] != "" {
		return Possible
	}
	switch {
	case !r.RunOnce || s != Coming && s != Queued || r.StandIn(h) == h:
		return s
	case r.skips[r.StandIn(h)]:
		return None
	}
	return Covered
}

// StandIn is the host that runs, ran or will run a run_once task for h.
func (r *Row) StandIn(h *Host) *Host {
	if other := r.Cell(h).StandIn; other != nil {
		return other
	}
	if r.Play.run.Info.Plan && r.Play.InStep() {
		batch := r.Play.InBatch(h.Batch)
		return batch[max(0, slices.IndexFunc(batch, r.isIncludedFor))]
	}
	if leader := r.Play.Leader(h.Batch); leader != nil && r.Play.InStep() {
		return leader
	}
	return h
}

// expects reports whether a host is still to come to the row. A plan says so itself. In a run it is a matter of where
// the host stands in the outline.
func (r *Row) expects(h *Host) bool {
	if !h.Member() || !r.HasCells() || r.skips[h] || r.Kind == event.RowHandler && !r.only[h] || !r.isIncludedFor(h) {
		return false
	}
	if r.Play.run.Info.Plan {
		return r.ids[h.Batch] != 0
	}
	return r.liesAheadOf(h)
}

// isIncludedFor is false if the row lies in an include that a host is known not to have taken.
func (r *Row) isIncludedFor(h *Host) bool {
	for outer := r.Outer; outer != nil; outer = outer.Outer {
		if h.Batch <= outer.onlyUpTo && !outer.only[h] {
			return false
		}
	}
	return true
}

func (r *Row) liesAheadOf(h *Host) bool {
	p := r.Play
	if h.Out || h.Done || p.Over {
		return false
	}
	p.Outline()
	inStep := h.Batch == p.Batch && p.InStep() && len(p.run.holds) == 0
	if h.At != nil && h.At.Order >= r.Order || inStep && p.At != nil && p.At.Order >= r.Order {
		return false
	}
	for outer := r.Outer; outer != nil; outer = outer.Outer {
		if outer.Kind == event.RowRescue && !h.At.Within(outer) {
			return false
		}
	}
	return true
}

// WhyPossible says, in a plan, why only the run can tell whether or where a host runs the task. It gives "" if that is sure.
func (r *Row) WhyPossible(h *Host) string { return r.unsure[h] }

// foldForecast takes in what is foreseen of the row.
func (r *Row) foldForecast(e *event.Event) {
	r.setForecast(e.Arrows)
	if r.skips == nil && e.Skips != nil {
		r.skips = map[*Host]bool{}
	}
	r.each(e.Skips, func(h *Host) { r.skips[h] = true })
	if r.unsure == nil && e.Unsure != nil {
		r.unsure = map[*Host]string{}
	}
	for _, u := range e.Unsure {
		r.each(u.Hosts, func(h *Host) { r.unsure[h] = u.Reason })
		if !slices.Contains(r.Reasons, u.Reason) {
			r.Reasons = append(r.Reasons, u.Reason)
		}
	}
	if e.Hosts != nil {
		r.restrict(e.Hosts)
	}
}

// IsEmptyInclude reports whether the row is an include that has been passed, and has brought in no task.
func (r *Row) IsEmptyInclude() bool {
	passed := r.Play.run.Info.Plan && r.included != "" || r.Count[OK] > 0 && !r.Live()
	return r.Kind == event.RowInclude && passed && r.Tasks == 0 && r.Hazards == 0 && !r.WentWrong()
}

// restrict says which hosts of the current batch come to this row.
func (r *Row) restrict(names []string) {
	if r.only == nil {
		r.only = map[*Host]bool{}
	}
	for _, h := range r.Play.Active() {
		delete(r.only, h)
	}
	r.each(names, func(h *Host) { r.only[h] = true })
	r.onlyUpTo = r.Play.Batch
	r.Play.moves++
}

func (r *Row) each(names []string, do func(*Host)) {
	for _, name := range names {
		if h := r.Play.Host(name); h.Member() {
			do(h)
		}
	}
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

// IsAhead reports whether some host may still come to the row, in this batch or a later one.
func (r *Row) IsAhead() bool {
	return !r.Play.Over && slices.ContainsFunc(r.Play.Members, func(h *Host) bool {
		return !h.Out && !h.Done && (h.At == nil || h.At.Order < r.Order)
	})
}

// Span lists the row and all inside it.
func (r *Row) Span() []*Row { return r.Play.Outline()[r.Order:r.End] }

// Worst is the state that stands for a host's cells in this row and all inside it.
func (r *Row) Worst(h *Host) State {
	worst := None
	for _, row := range r.Span() {
		worst = max(worst, row.stateWithin(h))
	}
	return worst
}

// stateWithin is State as it counts for a row that holds this one, where a run_once task that is still to come is
// like any other.
func (r *Row) stateWithin(h *Host) State {
	s := r.State(h)
	if s == Covered && r.Cell(h).State != Covered {
		return Coming
	}
	return s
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

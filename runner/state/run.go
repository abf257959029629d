// Package state is the one model of a run, which it folds from the events. The grid, the exports, diff and the editor
// all read it, and it alone says why a task failed. It treats a recording exactly as it does a live run.
// An event that names a row or host that it has not met is skipped.
package state

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"playhead/runner/event"
	"playhead/runner/lib/lists"
)

// Run is everything that the events have said so far.
type Run struct {
	Info      event.Run
	Plays     []*Play
	Count     Counts
	Sources   map[string]string
	Breaks    []event.Break
	Hazards   []event.Event
	Fixes     []event.Event
	Log       []event.Event // answers, notices and errors
	Questions []event.Event // those not answered yet
	Recap     []event.Tally
	Totals    map[string]*Totals
	Attempts  []event.Attempt // the earlier ones of a resumed run
	Controls  event.Controls
	Clients   []event.Client
	Undo      *event.Undo // of a run that is an undo
	UndoEnd   string      // and what it said at its end
	Undone    *event.Event
	UndoneAt  int    // how much of Log came before it
	Sealed    string // why the recording's unprinted part cannot be read, if so

	Stop  *event.Stop // set once nothing runs any more
	Stops int         // how many there have been
	Over  bool
	Exit  *int // nil if the events ended without one

	Began, Latest time.Time
	Shape         int // changes when the outline does

	rows      map[int]*Row
	holds     map[string]Place
	included  map[int][][]string // by an include's ID, the hosts of each of its files
	inner     map[int][]*Row     // by a row's ID, the rows that came under it
	earlier   time.Duration      // what the earlier attempts took
	takenBack map[attemptKey][]Attempt
	justTaken map[attemptKey]bool // by the last rewind
	paused    time.Duration
	pausedAt  time.Time
}

// Totals is how one host spent the run.
type Totals struct {
	Host    string
	Busy    time.Duration
	Waited  time.Duration // for other hosts to finish a task
	Delayed time.Duration // what the others waited for it, summed

	status State
	routes []*event.Route // the latest few, since most of a host's tasks have the same
}

// New gives the state before any event.
func New() *Run {
	return &Run{
		Sources: map[string]string{}, Totals: map[string]*Totals{},
		rows: map[int]*Row{}, holds: map[string]Place{}, included: map[int][][]string{}, inner: map[int][]*Row{},
		takenBack: map[attemptKey][]Attempt{},
	}
}

// Row finds a row by its ID, or gives nil.
func (r *Run) Row(id int) *Row { return r.rows[id] }

// Current is the latest play, or nil.
func (r *Run) Current() *Play {
	if len(r.Plays) == 0 {
		return nil
	}
	return r.Plays[len(r.Plays)-1]
}

// Rows lists the outline of every play, in order.
func (r *Run) Rows() (rows []*Row) {
	for _, p := range r.Plays {
		rows = append(rows, p.Outline()...)
	}
	return rows
}

// Tasks lists the rows that hosts run.
func (r *Run) Tasks() []*Row { return lists.Filter(r.Rows(), (*Row).HasCells) }

// HostCounts counts the run's hosts by how they stand: failed in some way, or else in good order once they have begun.
func (r *Run) HostCounts() (counts Counts) {
	for _, t := range r.Totals {
		counts[t.status]++
	}
	return counts
}

// Failures lists the cells at which hosts left the run, or wait with a failure.
func (r *Run) Failures() (places []Place) {
	for _, row := range r.Rows() {
		if row.Holds == 0 && !row.WentWrong() {
			continue
		}
		for _, h := range row.Play.Members {
			if row.Cell(h).Shown().Fatal() {
				places = append(places, Place{row, h})
			}
		}
	}
	return places
}

// NotNative names, in one sentence, the modules of a plan that need more than playhead. It gives "" if there are none.
func (r *Run) NotNative() string {
	var names []string
	for _, e := range r.Log {
		if e.Kind == event.NoticeNotNative {
			names = append(names, e.Text)
		}
	}
	if names == nil {
		return ""
	}
	slices.Sort(names)
	return "not native, so run by Ansible's code or their own: " + strings.Join(names, ", ")
}

// BreaksAt reports whether a breakpoint is on a row.
func (r *Run) BreaksAt(b event.Break, row *Row) bool {
	return slices.ContainsFunc(b.Rows, func(id int) bool { return r.rows[id] == row })
}

// HeldAt gives the cell at which a host is stopped.
func (r *Run) HeldAt(host string) (Place, bool) {
	p, ok := r.holds[host]
	return p, ok
}

// Holding is how many hosts are stopped.
func (r *Run) Holding() int { return len(r.holds) }

// Clock is how long the run had been at work at a time, leaving out its stops.
func (r *Run) Clock(now time.Time) time.Duration {
	switch {
	case r.Began.IsZero():
		return 0
	case r.Over:
		now = r.Latest
	}
	if !r.pausedAt.IsZero() {
		now = r.pausedAt
	}
	return r.earlier + max(0, now.Sub(r.Began)-r.paused)
}

// FirstBegan is Began, or for a resumed run when its first attempt began.
func (r *Run) FirstBegan() time.Time {
	if len(r.Attempts) > 0 {
		return r.Attempts[0].Began
	}
	return r.Began
}

// Fold takes in one event.
func (r *Run) Fold(e *event.Event) {
	if r.Began.IsZero() {
		r.Began = e.Time
	}
	r.Latest = e.Time
	switch e.Type {
	case event.TypeRun:
		if e.Run != nil {
			r.Info = *e.Run
		}
	case event.TypeAttempt:
		r.Attempts = append(r.Attempts, *e.Attempt)
		r.earlier += e.Attempt.Duration - e.Attempt.Stopped
	case event.TypeSource:
		r.Sources[e.Pos.File] = e.Text
	case event.TypePlay:
		r.begin(e.Play)
		r.addRows(e.Rows)
	case event.TypeRewind:
		r.rewind(e.Play)
	case event.TypeRows:
		r.addRows(e.Rows)
	case event.TypeHeld, event.TypeStop, event.TypeHolds:
		r.hold(e)
	case event.TypeResume:
		r.resume(e.Hosts)
	case event.TypeBreaks:
		r.Breaks = e.Breaks
	case event.TypeAnswer, event.TypeNotice, event.TypeError, event.TypeHalt:
		r.Log = append(r.Log, *e)
		if e.Kind == event.KindSealed {
			r.Sealed = e.Message
		}
	case event.TypeAnswered:
		r.Questions = nil
	case event.TypeControls:
		r.Controls = *cmp.Or(e.Controls, &r.Controls)
	case event.TypeAttached:
		r.Clients = e.Clients
	case event.TypeUndo:
		r.Undo, r.UndoEnd = cmp.Or(e.Undo, r.Undo), e.Message
	case event.TypeUndone:
		r.Undone, r.UndoneAt = new(*e), len(r.Log)
	case event.TypeQuestion:
		r.Questions = append(r.Questions, *e)
	case event.TypeHazard:
		r.Hazards = append(r.Hazards, *e)
	case event.TypeFix:
		if !e.OnlySteers() {
			r.Fixes = append(r.Fixes, *e)
		}
	case event.TypeRecap:
		r.Recap = e.Recap
	case event.TypeEnd:
		r.Exit = e.Exit
		r.End()
	}
	if row := r.rows[e.Row]; row != nil {
		r.foldRow(row, e)
	}
}

// End says that no more events will come.
func (r *Run) End() {
	if r.Over {
		return
	}
	for host := range r.holds {
		r.resume([]string{host})
	}
	r.endPlay()
	r.Over, r.Questions = true, nil
}

func (r *Run) hold(e *event.Event) {
	if e.Stop == nil {
		return
	}
	for i := range e.Stop.Holds {
		hold := &e.Stop.Holds[i]
		row := r.rows[hold.Row]
		if row == nil || !row.Play.Host(hold.Host).Member() {
			continue
		}
		r.release(hold.Host)
		h := row.Play.Host(hold.Host)
		if row.Cell(h).isPreparing() {
			row.set(h, Queued).extra().Note = ""
		}
		row.edit(h).extra().Hold, r.holds[h.Name] = hold, Place{row, h}
		row.Holds++
		row.Play.moves++
		row.reach(h, r.Clock(e.Time))
		if hold.Route != nil && hold.Route.Machine() != h.Name {
			row.Play.delegate(hold.Route.Machine())
			row.heldAway = true
		}
	}
	if e.Type != event.TypeHeld {
		if r.Stop == nil {
			r.pausedAt = e.Time
			r.Stops++
		}
		r.Stop = e.Stop
	}
}

func (r *Run) release(host string) {
	if p, ok := r.holds[host]; ok {
		p.Row.edit(p.Host).Hold = nil
		p.Row.Holds--
		p.Row.Play.moves++
		delete(r.holds, host)
	}
}

func (r *Run) resume(hosts []string) {
	for _, host := range hosts {
		r.release(host)
	}
	if r.Stop != nil {
		r.paused += r.Latest.Sub(r.pausedAt)
		r.Stop, r.pausedAt = nil, time.Time{}
	}
}

func (r *Run) foldRow(row *Row, e *event.Event) {
	switch e.Type {
	case event.TypeForecast:
		row.foldForecast(e)
	case event.TypeHazard:
		row.Hazards++
	case event.TypeFix:
		row.foldFix(e)
	case event.TypeTask:
		if title := strings.TrimPrefix(e.Task, row.Role+" : "); title != "" && title != row.Title && row.Does == "" {
			row.Title = title
			r.Shape++
		}
		now := r.Clock(e.Time)
		row.each(e.Hosts, func(h *Host) { row.reach(h, now) })
	case event.TypeIncluded:
		row.each(e.Hosts, func(h *Host) {
			if row.Cell(h).State == Queued {
				row.set(h, OK)
			}
		})
		row.nameByFile(e.Text)
		r.Shape++
		r.included[e.Row] = append(r.included[e.Row], e.Hosts)
		r.matchIncluded(e.Row, len(r.included[e.Row])-1)
	case event.TypeDropped:
		row.each(e.Hosts, func(h *Host) {
			row.Play.leave(h, row)
			if !row.Cell(h).State.Fatal() {
				x := row.set(h, Dropped).extra()
				x.Note, x.summary = e.Message, e.Message
			}
		})
	case event.TypeSlow:
		row.each([]string{e.Host}, func(h *Host) { row.foldSlow(h, r.Clock(e.Time)) })
	case event.TypeStart, event.TypeOutput, event.TypeRetry, event.TypeProgress, event.TypeResult, event.TypeLoop:
		if h := row.Play.Host(e.Host); h.Member() {
			if e.Earlier && len(r.justTaken) > 0 {
				r.noteStands(Place{row, h})
			}
			row.foldCell(h, e, r.Clock(e.Time))
		}
	}
}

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
)

// Run is everything that the events have said so far.
type Run struct {
	Info      event.Run
	Plays     []*Play
	Count     [States]int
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

// HostCounts counts the run's hosts by how they stand: failed in some way, or else in good order once they have begun.
func (r *Run) HostCounts() (counts Counts) {
	for _, t := range r.Totals {
		counts[t.status]++
	}
	return counts
}

// Failures lists the cells at which hosts left the run, or wait with a failure.
func (r *Run) Failures() []Place {
	var places []Place
	for _, p := range r.Plays {
		for _, row := range p.Outline() {
			if row.Holds == 0 && !row.WentWrong() {
				continue
			}
			for _, h := range p.Members {
				if row.Cell(h).Shown().Fatal() {
					places = append(places, Place{row, h})
				}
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
		r.earlier += e.Attempt.Duration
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
		r.Fixes = append(r.Fixes, *e)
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

func (r *Run) endPlay() {
	if p := r.Current(); p != nil && !r.Info.Plan {
		r.endBatch(p)
		p.Over = true
	}
}

func (r *Run) endBatch(p *Play) {
	if r.Info.Plan {
		return
	}
	p.moves++
	for _, h := range p.Active() {
		h.Done = true
	}
	for _, row := range p.Outline() {
		if !row.Live() {
			continue
		}
		for _, h := range p.Active() {
			row.abandon(h)
		}
	}
}

func (r *Row) abandon(h *Host) {
	switch s := r.Cell(h).State; {
	case s == Queued:
		r.set(h, None)
	case s.Busy():
		c := r.set(h, Unknown)
		if last := len(c.Turns) - 1; last >= 0 && c.Turns[last].State.Busy() {
			c.Turns[last].State = Unknown
		}
	}
}

// begin starts a play, or its next batch.
func (r *Run) begin(e *event.Play) {
	if e == nil {
		return
	}
	p := r.Current()
	if p != nil && e.Batch > p.Batch && (e.Pos == p.Pos || p.rewound) && e.Key == p.Key {
		p.Outline() // the numbers of the first batch hold from here on
		p.Pos = e.Pos
		r.endBatch(p)
	} else {
		r.endPlay()
		p = &Play{
			Playbook: e.Playbook, Key: e.Key, Pos: e.Pos, Index: len(r.Plays),
			run: r, strategy: e.Strategy, byName: map[string]*Host{}, known: map[identity][]*Row{},
		}
		r.Plays = append(r.Plays, p)
	}
	p.Name = e.Name
	p.Number, p.Plays = e.Number, e.Plays
	p.Batch = max(e.Batch, 1)
	p.Batches = e.Batches
	p.At = nil
	for _, name := range e.Hosts {
		p.join(name, p.Batch).Groups = e.Groups[name]
	}
	rest := e.All
	for i, size := range e.Sizes {
		size = min(max(size, 0), len(rest))
		for _, name := range rest[:size] {
			p.join(name, max(i+1, p.Batch))
		}
		rest = rest[size:]
	}
	for _, name := range e.Out {
		if h := p.Host(name); h != nil {
			h.Out = true
		}
	}
	p.moves++
	r.Shape++
}

func (r *Run) addRows(rows []event.Row) {
	p := r.Current()
	if p == nil {
		return
	}
	for _, fresh := range rows {
		row := r.rows[fresh.ID]
		if row == nil {
			row = r.place(p, fresh)
		} else { // it was reloaded
			row.Title, row.constantArrow = titleOf(fresh), nil
		}
		fresh.ID = row.ID
		row.Row = fresh
		row.Version++
	}
	p.outline = nil
	r.Shape++
}

// place finds the row that an earlier batch had for this one, or adds it to the outline.
func (r *Run) place(p *Play, fresh event.Row) *Row {
	outer := r.rows[fresh.Parent]
	if outer != nil && outer.Play != p {
		outer = nil
	}
	id := identify(outer, fresh)
	at := slices.IndexFunc(p.known[id], func(known *Row) bool { return known.ids[p.Batch] == 0 })
	if at < 0 {
		row := &Row{Row: fresh, Play: p, Outer: outer, Title: titleOf(fresh), ids: map[int]int{}}
		at, p.known[id] = len(p.known[id]), append(p.known[id], row)
		if outer == nil {
			p.top = append(p.top, row)
		} else {
			outer.Inner = append(outer.Inner, row)
		}
	}
	row := p.known[id][at]
	switch {
	case p.rewound && outer == nil:
		p.top = p.putInOrder(row, p.top)
	case p.rewound:
		outer.Inner = p.putInOrder(row, outer.Inner)
	}
	if p.rewound && len(row.ids) == 0 {
		row.ID, row.Title = fresh.ID, titleOf(fresh)
	}
	row.ids[p.Batch], r.rows[fresh.ID] = fresh.ID, row
	if outer != nil && outer.Kind == event.RowInclude {
		r.inner[fresh.Parent] = append(r.inner[fresh.Parent], row)
		r.matchIncluded(fresh.Parent, len(r.inner[fresh.Parent])-1)
	}
	return row
}

// matchIncluded pairs one of an include's rows with its `included` event. They come in the same order.
func (r *Run) matchIncluded(id, i int) {
	if i < min(len(r.inner[id]), len(r.included[id])) {
		r.inner[id][i].restrict(r.included[id][i])
	}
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
		row.foldMend(e)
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

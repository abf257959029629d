// Package state folds a run's events into what the screen shows. It knows nothing of terminals, and treats a
// recording exactly as it does a live run. An event that names a row or host that it has not met is passed over.
package state

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"playhead/runner/event"
)

// Run is everything that the events have said so far.
type Run struct {
	Info      event.Run
	Batches   []*Batch
	Count     [States]int
	Sources   map[string]string
	Breaks    []event.Break
	Hazards   []event.Event
	Mends     []event.Event
	Log       []event.Event // answers, notices and errors
	Questions []event.Event // those not answered yet
	Recap     []event.Tally
	Totals    map[string]*Totals

	Stop  *event.Stop // set once nothing runs any more
	Stops int         // how many there have been
	Over  bool
	Exit  *int // nil if the events ended without one

	Began, Latest time.Time
	Shape         int // changes when the outline does

	rows     map[int]*Row
	holds    map[string]Place
	included map[int][]map[string]bool // by include, the hosts of each file that has no row yet
	paused   time.Duration
	pausedAt time.Time
}

// Totals is how one host spent the run.
type Totals struct {
	Host    string
	Busy    time.Duration
	Waited  time.Duration // for other hosts to finish a task
	Delayed time.Duration // what the others waited for it, summed

	routes []*event.Route // the latest few, since most of a host's tasks have the same
}

// New gives the state before any event.
func New() *Run {
	return &Run{
		Sources: map[string]string{}, Totals: map[string]*Totals{},
		rows: map[int]*Row{}, holds: map[string]Place{}, included: map[int][]map[string]bool{},
	}
}

// Row finds a row by its ID, or gives nil.
func (r *Run) Row(id int) *Row { return r.rows[id] }

// Current is the latest batch, or nil.
func (r *Run) Current() *Batch {
	if len(r.Batches) == 0 {
		return nil
	}
	return r.Batches[len(r.Batches)-1]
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
	return max(0, now.Sub(r.Began)-r.paused)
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
	case event.TypeSource:
		r.Sources[e.Pos.File] = e.Text
	case event.TypePlay:
		r.begin(e.Play)
		r.addRows(e.Rows)
	case event.TypeRows:
		r.addRows(e.Rows)
	case event.TypeHeld, event.TypeStop:
		r.hold(e)
	case event.TypeResume:
		r.resume(e.Hosts)
	case event.TypeBreaks:
		r.Breaks = e.Breaks
	case event.TypeAnswer, event.TypeNotice, event.TypeError, event.TypeHalt:
		r.Log = append(r.Log, *e)
	case event.TypeQuestion:
		r.Questions = append(r.Questions, *e)
	case event.TypeHazard:
		r.Hazards = append(r.Hazards, *e)
	case event.TypeMend:
		r.Mends = append(r.Mends, *e)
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
	r.close(r.Current())
	r.Over, r.Questions = true, nil
}

func (r *Run) close(b *Batch) {
	if b == nil || r.Info.Plan {
		return
	}
	b.Over = true
	for _, row := range b.Outline() {
		for i := 0; row.Live() && i < len(row.cells); i++ {
			switch s := row.cells[i].State; {
			case s == Queued:
				row.set(b.Machines[i], None)
			case s.Busy():
				c := row.set(b.Machines[i], Unknown)
				if last := len(c.Turns) - 1; last >= 0 && c.Turns[last].State.Busy() {
					c.Turns[last].State = Unknown
				}
			}
		}
	}
}

func (r *Run) begin(play *event.Play) {
	if play == nil {
		return
	}
	r.close(r.Current())
	b := &Batch{Play: *play, Index: len(r.Batches), run: r, byName: map[string]*Host{}}
	for _, name := range play.Hosts {
		if r.Totals[name] == nil {
			r.Totals[name] = &Totals{Host: name}
		}
		h := b.add(name)
		h.Member, h.totals = true, r.Totals[name]
	}
	for _, name := range play.Out {
		if h := b.Host(name); h != nil {
			h.Out, h.History = true, 1
		}
	}
	r.Batches = append(r.Batches, b)
	r.Shape++
}

func (r *Run) addRows(rows []event.Row) {
	b := r.Current()
	if b == nil {
		return
	}
	for _, fresh := range rows {
		if known := r.rows[fresh.ID]; known != nil {
			known.Row, known.Title = fresh, fresh.Name
			known.Version++
			continue
		}
		row := &Row{Row: fresh, Batch: b, Title: fresh.Name}
		if outer := r.rows[fresh.Parent]; outer != nil && outer.Batch == b {
			row.Outer, outer.Inner = outer, append(outer.Inner, row)
			r.matchIncluded(outer)
		} else {
			b.top = append(b.top, row)
		}
		r.rows[fresh.ID] = row
	}
	b.outline = nil
	r.Shape++
}

// matchIncluded pairs an include's rows with its `included` events, which come in the same order.
func (r *Run) matchIncluded(include *Row) {
	for i := range min(len(include.Inner), len(r.included[include.ID])) {
		include.Inner[i].only = r.included[include.ID][i]
	}
}

func (r *Run) hold(e *event.Event) {
	if e.Stop == nil {
		return
	}
	for i := range e.Stop.Holds {
		hold := &e.Stop.Holds[i]
		row := r.rows[hold.Row]
		if row == nil || !row.Batch.Host(hold.Host).member() {
			continue
		}
		r.release(hold.Host)
		h := row.Batch.Host(hold.Host)
		row.edit(h).extra().Hold, r.holds[h.Name] = hold, Place{row, h}
		row.Holds++
		row.reach(h, r.Clock(e.Time))
		if hold.Route != nil && hold.Route.Machine() != h.Name {
			row.Batch.delegate(hold.Route.Machine())
		}
	}
	if e.Type == event.TypeStop {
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

func (h *Host) member() bool { return h != nil && h.Member }

func (r *Row) each(names []string, do func(*Host)) {
	for _, name := range names {
		if h := r.Batch.Host(name); h.member() {
			do(h)
		}
	}
}

func (r *Run) foldRow(row *Row, e *event.Event) {
	switch e.Type {
	case event.TypeForecast:
		row.foresee(e.Arrows)
		row.skips = map[string]bool{}
		row.each(e.Skips, func(h *Host) { row.skips[h.Name] = true })
		if e.Hosts != nil {
			row.only = map[string]bool{}
			row.each(e.Hosts, func(h *Host) { row.only[h.Name] = true })
		}
	case event.TypeHazard:
		row.Hazards++
	case event.TypeMend:
		row.Mended = true
		row.each(e.Hosts, func(h *Host) {
			x := row.edit(h).extra()
			x.Mends = append(x.Mends, e.Text)
		})
	case event.TypeTask:
		if title := strings.TrimPrefix(e.Task, row.Role+" : "); title != "" && title != row.Title {
			row.Title = title
			r.Shape++
		}
		now := r.Clock(e.Time)
		row.each(e.Hosts, func(h *Host) { row.reach(h, now) })
	case event.TypeIncluded:
		hosts := map[string]bool{}
		row.each(e.Hosts, func(h *Host) {
			if hosts[h.Name] = true; row.Cell(h).State == Queued {
				row.set(h, OK)
			}
		})
		r.included[row.ID] = append(r.included[row.ID], hosts)
		r.matchIncluded(row)
	case event.TypeDropped:
		row.each(e.Hosts, func(h *Host) {
			if h.Out = true; !row.Cell(h).State.Fatal() {
				row.set(h, Dropped).extra().Note = e.Message
			}
		})
	case event.TypeStart, event.TypeOutput, event.TypeRetry, event.TypeProgress, event.TypeResult, event.TypeLoop:
		if h := row.Batch.Host(e.Host); h.member() {
			row.foldCell(h, e, r.Clock(e.Time))
		}
	}
}

// reach moves a host to this row.
func (r *Row) reach(h *Host, now time.Duration) {
	if h.At == r {
		return
	}
	if h.At != nil && h.At.Cell(h).State == Queued { // such as meta, which has no result
		h.At.set(h, None)
	}
	if r.cells == nil || r.Began == 0 {
		r.Began, r.Ended = now, now
	}
	if r.Cell(h).State == None {
		r.set(h, Queued)
	}
	if b := r.Batch; h.idle > 0 && b.InStep() {
		h.totals.Waited += b.lastAt - h.idle
		b.last.totals.Delayed += b.lastAt - h.idle
	}
	h.At, r.Batch.At, h.idle = r, r, 0
}

func (r *Row) foldCell(h *Host, e *event.Event, now time.Duration) {
	r.reach(h, now)
	c := r.edit(h)
	switch e.Type {
	case event.TypeOutput:
		c.print(Chunk{e.Text, e.Stream == "stderr"})
	case event.TypeProgress:
		c.extra().Note = e.Text
	case event.TypeStart:
		if !c.State.Busy() {
			r.set(h, Running).Began = now
		}
		t := r.visit(h, c, e)
		*t = Turn{State: Running, Item: t.Item, Delegate: t.Delegate, Route: t.Route}
		if c.Output != nil {
			c.Output = nil
		}
	case event.TypeRetry:
		r.set(h, Retrying).extra().Note = fmt.Sprintf("retrying, %d left", e.RetriesLeft)
		t := r.visit(h, c, e)
		t.State, t.Result = Retrying, e.Result
	case event.TypeResult:
		t := r.visit(h, c, e)
		t.State, t.Result, t.Detail, t.Problem, t.Took = Of(e.Status), e.Result, e.Detail, e.Problem, e.Duration
		h.totals.Busy += e.Duration
		if c.Output != nil && bytes.Contains(e.Result, []byte(`"stdout"`)) {
			c.Output = nil // the result has all of it
		}
		if e.Item == nil {
			r.finish(h, e, now)
		} else if !c.State.Busy() {
			r.set(h, Running).Began = now - e.Duration
		}
	case event.TypeLoop:
		c.extra().Loop = e.Result
		r.finish(h, e, now)
	}
}

// visit notes where a turn runs.
func (r *Row) visit(h *Host, c *Cell, e *event.Event) *Turn {
	var to *Host
	if e.Delegate != h.Name && e.Status != event.Skipped {
		to = r.Batch.delegate(e.Delegate)
	}
	if to != nil && !slices.ContainsFunc(c.Turns, func(t Turn) bool { return t.Delegate == to }) {
		if r.Visitors == nil {
			r.Visitors = map[*Host][]*Host{}
		}
		r.Visitors[to] = append(r.Visitors[to], h)
	}
	t := c.turn(e.Item)
	if t.Delegate = to; e.Route != nil {
		t.Route = h.totals.share(e.Route)
	}
	return t
}

func (t *Totals) share(route *event.Route) *event.Route {
	const kept = 4
	if i := slices.IndexFunc(t.routes, func(known *event.Route) bool { return known == route || *known == *route }); i >= 0 {
		return t.routes[i]
	}
	t.routes = slices.Insert(t.routes[:min(len(t.routes), kept-1)], 0, route)
	return route
}

func (r *Row) finish(h *Host, e *event.Event, now time.Duration) {
	c := r.set(h, Of(e.Status))
	if c.Took = 0; c.Note != "" {
		c.Note = ""
	}
	for _, t := range c.Turns {
		c.Took += t.Took
	}
	if r.Slowest == nil || c.Took > r.Cell(r.Slowest).Took {
		r.Slowest = h
	}
	h.Out = h.Out || c.State.Fatal()
	r.Ended, h.idle, r.Batch.last, r.Batch.lastAt = now, now, h, now
	if e.Detail != nil {
		r.each(e.Detail.Covers, func(other *Host) {
			if other != h {
				r.reach(other, now)
				r.set(other, Covered).extra().StandIn = h
			}
		})
	}
}

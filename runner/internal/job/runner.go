// Package job is the performer that executes. A job is one host's work on one task: it prepares each turn, lets the
// debugger stop before and after, has the turn executed, and hands its effects to the ledger.
package job

import (
	"slices"
	"sync/atomic"

	"playhead/runner/event"
	"playhead/runner/internal/config"
	"playhead/runner/internal/debug"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/execute"
	"playhead/runner/internal/forks"
	"playhead/runner/internal/inspect"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/lifetime"
	"playhead/runner/internal/lookahead"
	"playhead/runner/internal/others"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/schedule"
	"playhead/runner/internal/stale"
	"playhead/runner/internal/turn"
	"playhead/runner/internal/undo"
	"playhead/runner/internal/undone"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// Runner does the tasks of one run. It implements schedule.Performer.
type Runner struct {
	Outline    *outline.Outline
	Config     *config.Config
	Stream     *emit.Stream
	Store      *vars.Store
	Ledger     *ledger.Ledger
	Life       *lifetime.Run
	Forks      *forks.Limit
	Preparer   *turn.Preparer
	Executor   *execute.Executor
	Inspector  *inspect.Inspector
	Forecaster *lookahead.Forecaster
	Prober     *Prober
	Session    *debug.Session
	Undone     *undone.List
	Changes    *undo.Store
	Others     *others.Watch
	Checker    *stale.Checker

	// Journalled says that the journal wants to know what each turn is given.
	Journalled bool

	// Confirm is asked before each task whether it is to run. It may be nil.
	Confirm func(title string) bool
	// OnBatch is called before the first task of each batch. It may be nil.
	OnBatch func(*outline.Batch)
	// GoesOn reports whether a resumed run is to do new work for a host. It may be nil.
	GoesOn func(host string) bool

	listed atomic.Int64 // the size of the batch when the breakpoints' rows were last listed
}

// OpenPlay asks the play's prompts, and works out its keywords.
func (r *Runner) OpenPlay(e outline.Entry) (*outline.Play, error) {
	p, err := r.Outline.Open(e)
	if err != nil {
		return nil, err
	}
	// No host is at work between plays, so a stop has nothing to wait for but a lookup in the play's keywords.
	endIdle := r.Life.Idle()
	defer endIdle()
	if err := p.Prompt(r.Life.Waiting()); err != nil {
		return nil, err
	}
	return p, p.Decide()
}

// BeginBatch implements schedule.Performer.
func (r *Runner) BeginBatch(b *outline.Batch) {
	r.Ledger.ReportEarlierFixes("", 0)
	r.listed.Store(int64(b.Size()))
	r.Session.ListBreaks()
	r.Executor.ForgetFailures()
	r.Forecaster.BeginBatch(b)
	r.Inspector.BeginBatch(b)
	if r.OnBatch != nil {
		r.OnBatch(b)
	}
}

// EndBatch implements schedule.Performer.
func (r *Runner) EndBatch(b *outline.Batch) {
	if r.Life.Rewinding() {
		return
	}
	for _, h := range ledger.Only(b.Hosts, (*ledger.Host).Active) {
		if last := b.Step(h.Row()); last != nil {
			r.dropIfAsked(last, h)
		}
	}
	r.Inspector.EndBatch(b)
	r.Undone.AfterBatch(b)
	r.Changes.EndBatch(b)
}

// Independently implements schedule.Performer.
func (r *Runner) Independently(b *outline.Batch, hosts []*ledger.Host, walk func([]*ledger.Host)) {
	var pinned permit
	if b.Play.Strategy == outline.HostPinned {
		pinned.fork = r.Forks
	}
	r.fanOut(len(hosts), pinned, func(i int) { walk(hosts[i : i+1]) })
}

// Perform implements schedule.Performer.
func (r *Runner) Perform(s *outline.Step, hosts []*ledger.Host, at schedule.Place) (*turn.Task, []*ledger.Cell, error) {
	r.Ledger.Arrive(s.ID, hosts)
	hosts = r.stillGoingOn(s, hosts)
	if len(hosts) == 0 {
		return nil, nil, nil
	}
	if size := int64(s.Batch.Size()); r.listed.Swap(size) != size {
		r.Session.ListBreaks()
	}
	t, err := r.task(s, hosts, at)
	if err != nil || at.Over() {
		return nil, nil, err
	}
	r.Checker.Verify(t, at.Notified)
	if at.Over() { // the operator is to be asked about a stale task
		return nil, nil, nil
	}
	cells := r.cells(t, at)
	earlier := !slices.ContainsFunc(cells, func(c *ledger.Cell) bool { return !c.Earlier() })
	if !earlier && !r.confirmed(t) {
		return nil, nil, nil
	}
	s.SetTitle(t.Title)
	r.Forecaster.BeginTask(s)
	r.Ledger.Reach(hosts, s.Row)
	r.Stream.Send(event.Event{Type: event.TypeTask, Row: s.Row, Task: t.Title, Hosts: ledger.Names(hosts), Earlier: earlier, ForCallbacks: t.ForCallbacks()})
	r.Ledger.ReportEarlierFixes(s.ID, s.Row)

	cells = r.work(t, cells, at)
	r.afterTask(t, cells)
	return t, cells, nil
}

// stillGoingOn leaves out the hosts that the operator has dropped, has left out of a resumed run, or has made jump over the
// step. On the way back to where a rewound run was, it also leaves out those for which the step would be new work.
func (r *Runner) stillGoingOn(s *outline.Step, hosts []*ledger.Host) []*ledger.Host {
	past, replaying := r.Ledger.Past(), r.Outline.Replaying()
	var going []*ledger.Host
	goesOn := func(h *ledger.Host) bool {
		if !h.Active() || past.Finished(s.ID, h.Name) {
			return h.Active()
		}
		id := ledger.CellID{Step: s.ID, Host: h.Name}
		r.dropIfAsked(s, h)
		switch {
		case !h.Active() || past.Counts(s.ID, h.Name):
		case past.Jumped(id):
			r.Undone.JumpedOver(s, h)
			return false
		case replaying && past.Unanswered(id):
			r.Ledger.Drop(h, s.Place())
		case r.GoesOn != nil && !r.GoesOn(h.Name):
			r.Ledger.LeaveOut(h, s.Place())
		case replaying:
			return false
		}
		return h.Active()
	}
	for _, h := range hosts {
		if goesOn(h) {
			going = append(going, h)
		}
	}
	return going
}

// dropIfAsked takes out a host that the operator dropped while it had no task running.
func (r *Runner) dropIfAsked(s *outline.Step, h *ledger.Host) {
	if !r.Life.Host(h.Name).Dropped() {
		return
	}
	r.Ledger.Drop(h, s.Place())
	result := emit.JSON(templating.DictOf("changed", false, "msg", lifetime.ErrDropped.Error()))
	r.Stream.Send(event.Event{Type: event.TypeResult, Row: s.Row, Task: s.Title(), Host: h.Name, Status: event.Failed, Result: result})
}

func (r *Runner) task(s *outline.Step, hosts []*ledger.Host, at schedule.Place) (*turn.Task, error) {
	ctx := r.Life.Waiting()
	if at.InAlways {
		ctx = r.Life.Work()
	}
	return r.Preparer.Resume(ctx, s, hosts, r.Ledger)
}

// cells gives a cell for each host that does a task, filled in for those that finished it before the run was resumed.
func (r *Runner) cells(t *turn.Task, at schedule.Place) []*ledger.Cell {
	cells := make([]*ledger.Cell, len(t.Workers()))
	for i, h := range t.Workers() {
		cells[i] = t.Cell(h)
		cells[i].Buffered = true
		r.Ledger.Recall(cells[i], at.Notified.Latest(t.Represented(h)))
	}
	return cells
}

// confirmed asks Ansible's question before a task, under its --step.
func (r *Runner) confirmed(t *turn.Task) bool {
	return r.Confirm == nil || t.Node.Meta.EachHost || r.Confirm(t.Title)
}

// afterTask forgets what a task may have made untrue.
func (r *Runner) afterTask(t *turn.Task, cells []*ledger.Cell) {
	r.Store.Inventory().Recheck()
	if turn.TakesTime(t.Node.Module) {
		t.Play().Vars.RecheckFiles()
	}
	ran := false
	for _, c := range cells {
		total := c.Total()
		ran = ran || !total.Skipped
		if total.Unreachable && (total.Ignored || !t.Play().Strategy.Independent()) {
			r.Executor.ForgetFailures()
		}
	}
	// A breakpoint on a block or a role waits for the first task in it that runs.
	if ran {
		for _, h := range t.Hosts {
			h.Position.Entered = nil
		}
	}
}

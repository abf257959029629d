package schedule

import (
	"slices"

	"playhead/runner/event"
	"playhead/runner/internal/config"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/job"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/lifetime"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/turn"
	"playhead/templating"
)

// perform takes hosts through one task, and through whatever it brings in. notified is for a handler.
func (w *walker) perform(s *outline.Step, hosts []*ledger.Host, notified ledger.Mark) {
	run := w.run
	hosts = w.takers(s, hosts)
	if len(hosts) == 0 {
		return
	}
	t, err := w.task(s, hosts)
	if err != nil {
		run.life.Abort(err, s.Node(), lifetime.ExitFor(err))
	}
	if err != nil || w.over() {
		w.interrupt(s, hosts)
		return
	}
	at := job.Place{Over: w.over, Cleaning: w.cleaning > 0, Pinned: w.batch.Play.Strategy == outline.HostPinned, Notified: notified}
	cells := run.crew.Recall(t, at)
	earlier := !slices.ContainsFunc(cells, func(c *ledger.Cell) bool { return !c.Earlier() })
	if !earlier && !w.confirmed(t) {
		w.interrupt(s, hosts)
		return
	}
	s.SetTitle(t.Title)
	run.crew.Seer.TaskBegins(s)
	run.ledger.Reach(hosts, s.Row)
	run.project.Stream.Send(event.Event{Type: event.TypeTask, Row: s.Row, Task: t.Title, Hosts: ledger.Names(hosts), Earlier: earlier})
	run.ledger.ReportEarlierFixes(s.ID, s.Row)

	cells = run.crew.Work(t, cells, at)
	// A breakpoint on a block or a role waits for the first task in it that runs.
	if slices.ContainsFunc(cells, func(c *ledger.Cell) bool { return !c.Total().Skipped }) {
		for _, h := range hosts {
			h.Position.Entered = nil
		}
	}
	w.settle(t, cells)
}

// takers gives those of some hosts that take a step.
func (w *walker) takers(s *outline.Step, hosts []*ledger.Host) []*ledger.Host {
	book, n := w.run.ledger, s.Node()
	if role := n.Role; role != nil && !role.AllowDuplicates && !n.IsHandler {
		hosts = ledger.Only(hosts, func(h *ledger.Host) bool { return !book.HasDone(h, role) })
	}
	w.dropAsked(s, hosts)
	if goesOn := w.run.options.GoesOn; goesOn != nil {
		for _, h := range hosts {
			if h.Active() && !goesOn(h.Name) && !book.Past().Finished(s.ID, h.Name) {
				book.LeaveOut(h, placeOf(s))
			}
		}
	}
	return ledger.Only(hosts, (*ledger.Host).Active)
}

// dropAsked takes out the hosts that the operator dropped while they had no task running. next is nil at a batch's end.
func (w *walker) dropAsked(next *outline.Step, hosts []*ledger.Host) {
	run := w.run
	for _, h := range hosts {
		s := next
		if s == nil {
			s = w.batch.Step(h.Row())
		}
		if s == nil || !run.life.Host(h.Name).Dropped() {
			continue
		}
		run.ledger.Drop(h, placeOf(s))
		result := emit.JSON(templating.DictOf("changed", false, "msg", lifetime.ErrDropped.Error()))
		run.project.Stream.Send(event.Event{Type: event.TypeResult, Row: s.Row, Task: s.Title(), Host: h.Name, Status: event.Failed, Result: result})
	}
}

// task readies a step. In a resumed run, the host that did a task for all stays the one that does it.
func (w *walker) task(s *outline.Step, hosts []*ledger.Host) (*turn.Task, error) {
	past, ctx := w.run.ledger.Past(), w.run.life.Waiting()
	if w.cleaning > 0 {
		ctx = w.run.life.Work()
	}
	begun := past.Begun(s.ID)
	if begun == nil {
		return w.run.preparer.Task(ctx, s, hosts)
	}
	if doer := past.Doer(s.ID); begun.Once != ledger.ForEach && doer != "" {
		first := w.run.ledger.Host(doer)
		if past.Finished(s.ID, doer) || slices.Contains(hosts, first) {
			hosts = append([]*ledger.Host{first}, ledger.Only(hosts, func(h *ledger.Host) bool { return h != first })...)
		}
	}
	if slices.ContainsFunc(hosts, func(h *ledger.Host) bool { return !past.Finished(s.ID, h.Name) }) {
		return w.run.preparer.Task(ctx, s, hosts)
	}
	return w.run.preparer.Again(ctx, s, hosts, begun)
}

// confirmed asks Ansible's question before a task, under its --step.
func (w *walker) confirmed(t *turn.Task) bool {
	confirm := w.run.options.Confirm
	return confirm == nil || t.Node.Kind == playbook.Meta && t.Once == ledger.ForEach || confirm(t.Title)
}

// settle makes the cells count, in the order of the play.
func (w *walker) settle(t *turn.Task, cells []*ledger.Cell) {
	run, n := w.run, t.Node
	run.project.Store.Inventory().Recheck()
	if turn.TakesTime(n.Module) {
		t.Play().Vars.RecheckFiles()
	}
	before := w.marks(t, cells)
	var troubled *ledger.Cell
	for _, c := range cells {
		run.ledger.Apply(c, w.sharing(t))
		w.notify(t, c)
		if total := c.Total(); total.Unreachable && (total.Ignored || !t.Play().Strategy.Independent()) {
			run.crew.Executor.ForgetFailures()
		}
		if troubled == nil && c.Fails() {
			troubled = c
		}
	}
	included, unloaded := w.include(t, cells, before)
	if troubled == nil {
		troubled = unloaded
	}
	if troubled != nil && !t.Play().Strategy.Independent() {
		w.spread(t, troubled)
	}
	run.crew.Seer.TaskEnded(t)
	for _, in := range included {
		w.walk([]*outline.Step{in.Step}, in.Hosts)
	}
	if n.Kind == playbook.Meta {
		w.meta(t, cells)
	}
}

// sharing says who receives the result of a task that runs once: all the rest of the batch, failed hosts too.
func (w *walker) sharing(t *turn.Task) ledger.Sharing {
	if t.Once == ledger.ForEach || t.Play().Strategy.Independent() {
		return ledger.Sharing{}
	}
	with := ledger.Sharing{Stats: t.Hosts}
	if t.Once != ledger.Unshared {
		with.Covered = ledger.Only(w.batch.Hosts, func(h *ledger.Host) bool { return h != t.Hosts[0] && h.State() != ledger.Unreachable })
	}
	return with
}

func (w *walker) notify(t *turn.Task, c *ledger.Cell) {
	handlers, project := t.Play().Handlers, w.run.project
	for _, name := range c.Notified() {
		switch {
		case handlers.Matching(name) != nil:
			w.run.ledger.Notify(c, name)
		case project.Config.Flag(config.MissingHandler):
			fault := handlers.Unknown(c.Node, name)
			fault.Msg += "; the task has made its change"
			w.run.life.Abort(fault, c.Node, event.ExitError)
		default:
			project.Stream.Notice(c.Node.Pos, handlers.Unknown(c.Node, name).Msg)
		}
	}
}

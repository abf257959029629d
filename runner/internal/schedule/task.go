package schedule

import (
	"cmp"

	"playhead/runner/event"
	"playhead/runner/internal/config"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/lifetime"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/turn"
)

// perform takes hosts through one task, and through whatever it brings in. notified is for a handler.
func (w *walker) perform(s *outline.Step, hosts []*ledger.Host, notified ledger.Marks) {
	n := s.Node()
	hosts = w.failAtNewWork(s, w.batch.Play.WithoutFinishedRole(n, hosts))
	if len(hosts) == 0 {
		return
	}
	if w.endsHostsInTurn(n, hosts) {
		for i := range hosts {
			w.perform(s, hosts[i:i+1], notified)
		}
		return
	}
	if w.Predicts {
		defer leave(hosts, n)
		for _, h := range hosts {
			if done, _ := w.Ledger.HasDone(h, n); done {
				h.Position.MayMiss(n, "the role may have run already")
			}
		}
	}
	t, cells, err := w.Performer.Perform(s, hosts, Place{Over: w.over, InAlways: w.inAlways > 0, Notified: notified})
	if err != nil {
		w.Life.Abort(err, n, lifetime.ExitFor(err))
	}
	if t == nil {
		w.interrupt(s, active(hosts))
		return
	}
	failure := w.apply(t, cells)
	included, notFound := w.include(t, cells)
	if failure = cmp.Or(failure, notFound, w.ignoredInVain(t, cells)); failure != nil {
		w.spread(t, failure, cells)
	}
	w.haltIfPastLimit(cells)
	for _, in := range included {
		for h, reason := range in.Unsure {
			h.Position.MayMiss(in.Step.Node(), reason)
		}
		w.walk([]*outline.Step{in.Step}, in.Hosts)
	}
	if n.Kind == playbook.Meta {
		w.meta(t, cells)
	}
}

// apply makes the cells count, in the order of the play. It gives the first that has failed, or nil.
func (w *walker) apply(t *turn.Task, cells []*ledger.Cell) (failure *ledger.Cell) {
	for i, c := range cells {
		var sharing ledger.Sharing
		if i == 0 && t.Once != ledger.ForEach || c.Host == t.LastWorker {
			sharing = w.sharing(t, c.Host)
		}
		w.listAddedHosts(c)
		w.Ledger.Apply(c, sharing)
		w.notify(t, c)
		if failure == nil && c.Fails() {
			failure = c
		}
	}
	return failure
}

// listAddedHosts puts the hosts that add_host is about to change into the play's lists.
func (w *walker) listAddedHosts(c *ledger.Cell) {
	if c.Total().Trouble() {
		return
	}
	for _, t := range c.Turns {
		if join := t.Effects.Join; join != nil {
			w.batch.Play.NoteJoin(join)
		}
	}
}

// sharing says who receives the result of a task that runs once: all the rest of the batch, failed hosts too.
func (w *walker) sharing(t *turn.Task, doer *ledger.Host) ledger.Sharing {
	if t.Play().Strategy.Independent() {
		return ledger.Sharing{}
	}
	with := ledger.Sharing{Stats: t.Hosts, Batch: w.batch.Hosts}
	if t.Once != ledger.Unshared {
		with.Covered = ledger.Only(w.batch.Hosts, func(h *ledger.Host) bool { return h != doer && h.State() != ledger.Unreachable })
	}
	return with
}

func (w *walker) notify(t *turn.Task, c *ledger.Cell) {
	handlers := t.Play().Handlers
	for _, name := range c.Notified() {
		switch {
		case w.Predicts || handlers.Matching(name) != nil:
			w.Ledger.Notify(c, name, w.notifiers(t, c))
		case w.Config.Flag(config.MissingHandler):
			err := handlers.Unknown(c.Node, name)
			err.Msg += "; the task has made its change"
			w.Life.Abort(err, c.Node, event.ExitError)
			for _, h := range t.Hosts {
				w.Ledger.Interrupt(h, t.Step.Place())
			}
		default:
			w.Stream.Notice(c.Node.Pos, handlers.Unknown(c.Node, name).Msg)
		}
	}
}

// notifiers gives the hosts for which a cell's notifications count. In a plan, the host that is to do a task for all may have
// left for the rescue by then, and any other may do it instead.
func (w *walker) notifiers(t *turn.Task, c *ledger.Cell) []*ledger.Host {
	if w.Predicts && c.Host.Position.Rescuable() {
		return t.Represented(c.Host)
	}
	return []*ledger.Host{c.Host}
}

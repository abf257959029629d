package schedule

import (
	"slices"

	"playhead/runner/event"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/lifetime"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/templating"
)

// flush runs the handlers that hosts have notified, in the order in which they are written. As in Ansible it goes
// through them once, so a handler that a later one notifies runs at the next flush.
func (w *walker) flush(s *outline.Step, hosts []*ledger.Host) {
	handlers := w.batch.Play.Handlers
	hosts = active(hosts)
	for next := 0; ; next++ {
		waiting := ledger.Only(active(hosts), func(h *ledger.Host) bool { return w.Ledger.HasPendingHandlers(h, handlers.Matching) })
		if len(waiting) == 0 {
			break
		}
		all := handlers.All()
		for next < len(all) && len(w.due(waiting, all, next)) == 0 {
			next++
		}
		if next == len(all) {
			break
		}
		due := w.due(waiting, all, next)
		if !w.handle(s, all[next], due) {
			return
		}
		for _, h := range due {
			h.Position.NextHandler = next + 1
		}
	}
	for _, h := range active(hosts) {
		h.Position.NextHandler = 0
	}
}

// flushSection is the flush at a section's end. If it is the first to leave a handler pending, Ansible lets the hosts
// that had no part in it fall behind, so that they do the rest of the play after the others. It gives those hosts.
func (w *walker) flushSection(s *outline.Step, hosts []*ledger.Host) (behind []*ledger.Host) {
	hasLeftOver := func(h *ledger.Host) bool {
		_, leftOver := w.Ledger.Waiting(h)
		return leftOver
	}
	inStep := !w.batch.Play.Strategy.Independent() && !slices.ContainsFunc(w.batch.Hosts, hasLeftOver)
	idle := ledger.Only(hosts, func(h *ledger.Host) bool {
		notified, _ := w.Ledger.Waiting(h)
		return !notified
	})
	w.flush(s, hosts)
	if !inStep || w.over() || !slices.ContainsFunc(w.batch.Hosts, hasLeftOver) {
		return nil
	}
	if !w.Predicts {
		return idle
	}
	if len(hosts) > 1 {
		mayMiss(hosts, nil, "a handler that notifies an earlier one may put the hosts out of step")
	}
	return nil
}

// due gives the hosts that run one of the handlers in this flush.
func (w *walker) due(hosts []*ledger.Host, handlers []*playbook.Node, i int) []*ledger.Host {
	return ledger.Only(w.Ledger.Pending(hosts, handlers[i]), func(h *ledger.Host) bool { return h.Position.NextHandler <= i })
}

// handle runs one handler, and reports whether the flush goes on.
func (w *walker) handle(flush *outline.Step, handler *playbook.Node, hosts []*ledger.Host) bool {
	if w.over() && !w.Life.Stopped() {
		return false
	}
	if w.over() {
		for _, h := range hosts {
			w.Ledger.Interrupt(h, ledger.Place{Row: flush.Row, Title: handler.Qualify(handler.Title())})
		}
		return true // so that every host for which one is pending is noted
	}
	if handler.Kind == playbook.Meta && handler.MetaAction() == "flush_handlers" {
		w.Life.Abort(&templating.Error{Pos: handler.Pos, Msg: "flush_handlers cannot be used as a handler"}, handler, event.ExitError)
		return false
	}
	s, err := w.batch.Handler(flush, handler)
	if err != nil {
		w.Life.Abort(err, handler, lifetime.ExitFor(err))
		return false
	}
	if w.Predicts {
		defer leave(hosts, handler)
		mayMiss(hosts, handler, "it runs only if a task that notifies it changes something")
	}
	w.perform(s, hosts, w.Ledger.TakeHandler(hosts, handler))
	for _, h := range hosts {
		if at := w.Ledger.Unfinished(h).StoppedAt; at != nil && at.Row == s.Row && !at.Unknown {
			w.Ledger.ReturnHandler(h, handler)
		}
	}
	return true
}

package schedule

import (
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
	for next := 0; ; next++ {
		hosts = active(hosts)
		waiting := ledger.Only(hosts, func(h *ledger.Host) bool { return w.Ledger.HasPendingHandlers(h, handlers.Matching) })
		if len(waiting) == 0 {
			return
		}
		all := handlers.All()
		for next < len(all) && w.Ledger.Pending(waiting, all[next]) == nil {
			next++
		}
		if next == len(all) || !w.handle(s, all[next], w.Ledger.Pending(waiting, all[next])) {
			return
		}
	}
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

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
	book, handlers := w.run.ledger, w.batch.Play.Handlers
	for next := 0; ; next++ {
		hosts = ledger.Only(hosts, (*ledger.Host).Active)
		waiting := ledger.Only(hosts, func(h *ledger.Host) bool { return book.HasPendingHandlers(h, handlers.Matching) })
		if len(waiting) == 0 {
			return
		}
		all := handlers.All()
		for next < len(all) && book.Pending(waiting, all[next]) == nil {
			next++
		}
		if next == len(all) || !w.handle(s, all[next], book.Pending(waiting, all[next])) {
			return
		}
	}
}

// handle runs one handler, and reports whether the flush goes on.
func (w *walker) handle(flush *outline.Step, handler *playbook.Node, hosts []*ledger.Host) bool {
	run := w.run
	if w.over() && !run.life.Stopped() {
		return false
	}
	if w.over() {
		for _, h := range hosts {
			run.ledger.Interrupt(h, ledger.Place{Row: flush.Row, Title: handler.Qualify(handler.Title())})
		}
		return true // so that every host which is owed one is noted
	}
	if handler.Kind == playbook.Meta && handler.MetaAction() == "flush_handlers" {
		run.life.Abort(&templating.Error{Pos: handler.Pos, Msg: "flush_handlers cannot be used as a handler"}, handler, event.ExitError)
		return false
	}
	s, err := w.batch.Handler(flush, handler)
	if err != nil {
		run.life.Abort(err, handler, lifetime.ExitFor(err))
		return false
	}
	run.crew.Session.ListBreaks()
	w.perform(s, hosts, run.ledger.TakeHandler(hosts, handler))
	for _, h := range hosts {
		if at := run.ledger.Unfinished(h).StoppedAt; at != nil && at.Row == s.Row && !at.Unknown {
			run.ledger.ReturnHandler(h, handler)
		}
	}
	return true
}

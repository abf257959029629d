package schedule

import (
	"playhead/runner/event"
	"playhead/runner/internal/config"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/turn"
)

// spread fails the rest of the batch, where run_once, any_errors_fatal or max_fail_percentage say so.
func (w *walker) spread(t *turn.Task, cause *ledger.Cell) {
	if cause.Unfinished {
		return // the stop ends the others too
	}
	fatal, _ := t.Flag(playbook.AnyErrorsFatal, t.Scope, w.Config.Flag(config.AnyErrorsFatal))
	fatal = fatal || t.WrittenAsText(playbook.AnyErrorsFatal)
	others := ledger.Only(w.batch.Hosts, func(h *ledger.Host) bool { return h != cause.Host && h.State() < ledger.Ended && h.Listed() })
	unrescuable := t.Once == ledger.RunOnce && !cause.Total().Unreachable
	if unrescuable || (fatal || t.Once != ledger.ForEach) && !sparesOthers(t) {
		dropped := ledger.Only(others, func(h *ledger.Host) bool { return !h.Failing() || unrescuable })
		for _, h := range dropped {
			w.Ledger.FailBecauseOf(h, cause, unrescuable)
		}
		why := "any_errors_fatal"
		if !fatal {
			why = "the task runs once for all"
		}
		w.reportDropped(t, dropped, cause.Host.Name+" failed, and "+why)
	}
	w.haltIfTooMany(t, cause, ledger.Only(others, (*ledger.Host).Listed))
}

// sparesOthers reports whether ignore_errors keeps the trouble of one host, even an unreachable one, from the rest.
func sparesOthers(t *turn.Task) bool {
	ignores, _ := t.Flag(playbook.IgnoreErrors, t.Scope, false) // the host that failed has reported a bad one
	return ignores || t.WrittenAsText(playbook.IgnoreErrors)
}

func (w *walker) haltIfTooMany(t *turn.Task, cause *ledger.Cell, left []*ledger.Host) {
	limit := w.batch.Play.MaxFail
	lost := ledger.Only(w.batch.Hosts, func(h *ledger.Host) bool { return h.Listing() == ledger.Lost })
	if limit < 0 || float64(len(lost))/float64(len(w.batch.Hosts)) <= limit/100 {
		return
	}
	for _, h := range left {
		w.Ledger.Halt(h, cause)
	}
	const why = "more hosts failed than max_fail_percentage allows"
	w.reportDropped(t, left, why)
	w.Stream.Send(event.Event{Type: event.TypeHalt, Message: why})
	w.shared.halted.Store(true)
}

func (w *walker) reportDropped(t *turn.Task, hosts []*ledger.Host, why string) {
	if len(hosts) > 0 {
		w.Stream.Send(event.Event{Type: event.TypeDropped, Row: t.Step.Row, Task: t.Title, Hosts: ledger.Names(hosts), Message: why})
	}
}

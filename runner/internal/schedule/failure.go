package schedule

import (
	"cmp"
	"fmt"
	"slices"

	"playhead/runner/event"
	"playhead/runner/internal/config"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/turn"
)

// spread fails the rest of the batch, where run_once, any_errors_fatal or max_fail_percentage say so.
func (w *walker) spread(t *turn.Task, cause *ledger.Cell, cells []*ledger.Cell) {
	if cause.Unfinished {
		return // the stop ends the others too
	}
	if t.Play().Strategy.Independent() {
		w.tellOtherWalkers(t, cause)
		return
	}
	fatal, failsAll := w.isFatal(t), w.failsAll(t)
	// Ansible fails the others once for each of the two reasons.
	times := 0
	if failsAll {
		times++
	}
	if t.Once == ledger.RunOnce && !cause.Total().Unreachable {
		times++
	}
	if times > 0 {
		why := "any_errors_fatal"
		if !fatal {
			why = "the task runs once for all"
		}
		if cause.Fails() {
			why = cause.Host.Name + " failed, and " + why
		} else {
			why = cause.Host.Name + " is unreachable, which ignore_unreachable does not excuse, and " + why
		}
		dropped := w.failOthers(cause, cells, times, failsAll)
		if failsAll && slices.ContainsFunc(dropped, mayBeRescued) {
			why += "; even after a rescue they are left out of later plays"
		}
		w.reportDropped(t, dropped, why)
	}
	w.checkLimit(t, cause)
}

// tellOtherWalkers passes on the one failure that spreads under free: that of a run_once task, if no rescue takes it.
func (w *walker) tellOtherWalkers(t *turn.Task, cause *ledger.Cell) {
	if t.Once == ledger.RunOnce && cause.Host.Failing() && !mayBeRescued(cause.Host) {
		w.hasHeard = true
		w.shared.failedOnce.CompareAndSwap(nil, cause)
	}
}

func (w *walker) isFatal(t *turn.Task) bool {
	fatal, _ := t.Flag(playbook.AnyErrorsFatal, t.Scope, w.Config.Flag(config.AnyErrorsFatal))
	return fatal || t.WrittenAsText(playbook.AnyErrorsFatal)
}

// failsAll reports whether one host's trouble at a task is that of the whole batch.
func (w *walker) failsAll(t *turn.Task) bool {
	return (w.isFatal(t) || t.Once != ledger.ForEach || t.LastWorker != nil) && !sparesOthers(t)
}

// ignoredInVain gives a cell whose host is unreachable and fails the batch, in spite of ignore_unreachable, or nil.
func (w *walker) ignoredInVain(t *turn.Task, cells []*ledger.Cell) *ledger.Cell {
	i := slices.IndexFunc(cells, func(c *ledger.Cell) bool { return c.Total().Unreachable })
	if i < 0 || !w.failsAll(t) {
		return nil
	}
	return cells[i]
}

func mayBeRescued(h *ledger.Host) bool { return h.State() == ledger.Failing && h.Position.Rescuable() }

// failOthers fails, so many times, the hosts that have not failed at this task. It gives those that were healthy.
// A host that fails when it has failed already loses the next section, rescue or always, of the block that it is in.
func (w *walker) failOthers(cause *ledger.Cell, cells []*ledger.Cell, times int, forGood bool) (dropped []*ledger.Host) {
	failedHere := map[*ledger.Host]bool{}
	for _, c := range cells {
		failedHere[c.Host] = c.Fails()
		if forGood && c.Fails() && c.Total().Unreachable {
			w.shared.lostTwice++
			w.Ledger.FailUnreachable(c.Host)
		}
	}
	failedHere[cause.Host] = cause.Fails()
	ahead := w.Ledger.Ahead(cause)
	for _, h := range w.batch.Hosts {
		if failedHere[h] || h.Out() {
			continue
		}
		if isHeldInSameBlock(h, cause) {
			w.Ledger.Release(h) // the failure takes it to the rescue, where it is in step again
		}
		switch position := &h.Position; {
		case h.Failing() && w.inLateRescue > 0:
		case h.Failing():
			position.LoseSections(w.blockAround(h), times)
		case position.SparedAt != 0 && position.SparedAt == h.Row():
		case h.Active() && ahead[h.Name], isHeld(h):
			position.FailsWith = cmp.Or(position.FailsWith, cause)
		case h.State() != ledger.Ended:
			position.LoseSections(w.blockAround(h), times-1)
			w.Ledger.FailBecauseOf(h, cause, position.LosesOnlyRescue())
			dropped = append(dropped, h)
		}
		if forGood {
			w.Ledger.FailLater(h, cause)
		}
	}
	return dropped
}

// failAtNewWork fails the hosts that were held, or were ahead of another's failure, once they have come to where they were when it happened.
// It gives the other hosts.
func (w *walker) failAtNewWork(s *outline.Step, hosts []*ledger.Host) []*ledger.Host {
	if cause := w.shared.failedOnce.Load(); cause != nil && !w.hasHeard && w.inAlways == 0 && len(hosts) > 0 {
		w.hasHeard = true
		hosts[0].Position.FailsWith = cause // under free a walker has one host
	}
	var spared []*ledger.Host
	for _, h := range hosts {
		cause := h.Position.FailsWith
		if cause == nil || !h.Active() || w.Ledger.FinishedBefore(s.ID, h, cause) {
			spared = append(spared, h)
			continue
		}
		h.Position.FailsWith = nil
		w.Ledger.FailBecauseOf(h, cause, false)
		why := fmt.Sprintf("%s failed at '%s', which fails the whole batch", cause.Host.Name, cause.Title)
		w.Stream.Send(event.Event{Type: event.TypeDropped, Row: s.Row, Task: s.Title(), Hosts: []string{h.Name}, Message: why})
	}
	return spared
}

// blockAround gives the block that directly holds a host's last task, or nil.
func (w *walker) blockAround(h *ledger.Host) *playbook.Node {
	last := w.batch.Step(h.Row())
	if last == nil {
		return nil
	}
	if outer := outsideHandlers(last).Parent; outer != nil && outer.Node().Kind == playbook.Block {
		return outer.Node()
	}
	return nil
}

// sparesOthers reports whether ignore_errors keeps the trouble of one host, even an unreachable one, from the rest.
func sparesOthers(t *turn.Task) bool {
	ignores, _ := t.Flag(playbook.IgnoreErrors, t.Scope, false) // the host that failed has reported a bad one
	return ignores || t.WrittenAsText(playbook.IgnoreErrors)
}

func (w *walker) reportDropped(t *turn.Task, hosts []*ledger.Host, why string) {
	if len(hosts) > 0 {
		w.Stream.Send(event.Event{Type: event.TypeDropped, Row: t.Step.Row, Task: t.Title, Hosts: ledger.Names(hosts), Message: why})
	}
}

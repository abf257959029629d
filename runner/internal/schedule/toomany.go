package schedule

import (
	"playhead/runner/event"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/turn"
)

// This file ends a play in which more hosts have failed than max_fail_percentage allows.

// pastLimit is the failure that took a batch past the limit.
type pastLimit struct {
	task   *turn.Task
	cause  *ledger.Cell
	halted map[*ledger.Host]bool // those that it has failed so far
}

func (w *walker) checkLimit(t *turn.Task, cause *ledger.Cell) {
	limit := w.batch.Play.MaxFail
	if limit < 0 || w.pastLimit != nil {
		return
	}
	lost := ledger.Only(w.batch.Hosts, func(h *ledger.Host) bool { return h.Listing() == ledger.Lost })
	if float64(len(lost)+w.shared.lostTwice)/float64(len(w.batch.Hosts)) > limit/100 {
		w.pastLimit = &pastLimit{t, cause, map[*ledger.Host]bool{}}
	}
}

// haltIfPastLimit fails the rest of a batch that is past the limit. cells are those of the last task. As in Ansible, a host that
// failed there and has somewhere to go, by ignore_errors, a rescue or an always section, is spared until the end of its next task.
func (w *walker) haltIfPastLimit(cells []*ledger.Cell) {
	past := w.pastLimit
	if past == nil {
		return
	}
	spared := map[*ledger.Host]bool{}
	for _, c := range cells {
		isLost := c.Host.Listing() == ledger.Lost || w.Ledger.FailsLater(c.Host) != nil
		if c.Total().Failed && c.Host.State() < ledger.Ended && !isLost {
			spared[c.Host] = true
		}
	}
	var left []*ledger.Host
	for _, h := range w.batch.Hosts {
		switch {
		case spared[h] || past.halted[h] || h.State() >= ledger.Ended:
		case h.Listed():
			past.halted[h] = true
			w.Ledger.Halt(h, past.cause)
			left = append(left, h)
		case h.Failing():
			h.Position.LoseSections(w.blockAround(h), 1)
		}
	}
	const why = "more hosts failed than max_fail_percentage allows"
	w.reportDropped(past.task, left, why)
	if len(spared) > 0 {
		return
	}
	w.pastLimit = nil
	w.Stream.Send(event.Event{Type: event.TypeHalt, Message: why})
	w.shared.halted.Store(true)
}

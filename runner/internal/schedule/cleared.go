package schedule

import (
	"slices"

	"playhead/runner/internal/ledger"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/turn"
)

// After meta: clear_host_errors some hosts go on in the same play, from about where they stopped. Each is held until
// the walker passes that place. If it has passed already, they get a walk of their own once the others have finished.

// fromTheStart is the place of a host that was unreachable before the batch began.
const fromTheStart = -1

func clearHostErrors(w *walker, t *turn.Task, _ []*ledger.Host) {
	w.Ledger.ClearErrors(w.batch.Hosts)
	if !t.Play().Strategy.Independent() { // where the other hosts belong to other walkers
		w.shared.lostTwice = 0
		w.holdCleared(w.batch)
	}
}

func isHeld(h *ledger.Host) bool { return h.Position.HeldUntil != 0 }

// isHeldInSameBlock reports whether a host has fallen behind within the block whose rescue takes another's failure.
func isHeldInSameBlock(h *ledger.Host, cause *ledger.Cell) bool {
	rescues := cause.Host.Position.Rescues
	isBehind := h.Position.HeldUntil > 0 && h.Position.HeldUntil < cause.Row
	return isBehind && len(rescues) > 0 && slices.Equal(h.Position.Rescues, rescues)
}

func (s *Scheduler) holdCleared(b *outline.Batch) {
	for _, h := range ledger.Only(b.Hosts, s.Ledger.Cleared) {
		last := b.Step(h.Row())
		if last == nil && s.Ledger.IsAlsoFailed(h) {
			continue // like any host that failed in an earlier play, it is back after this batch
		}
		if last == nil {
			s.Ledger.Hold(h, fromTheStart)
		} else if place := goesOnAfter(h, last); place != nil {
			if hasFailedAt(h, last) && !hasAlwaysAhead(outsideHandlers(last)) {
				h.Position.SparedAt = last.Row
			}
			s.Ledger.Hold(h, place.Row)
		}
	}
}

// withHeld adds to a walk's hosts those that clear_host_errors has brought back since it began.
func (w *walker) withHeld(hosts []*ledger.Host) []*ledger.Host {
	if w.batch.Play.Strategy.Independent() || !slices.ContainsFunc(w.batch.Hosts, isHeld) {
		return hosts
	}
	isWalking := map[*ledger.Host]bool{}
	for _, h := range hosts {
		isWalking[h] = true
	}
	return ledger.Only(w.batch.Hosts, func(h *ledger.Host) bool { return isWalking[h] || isHeld(h) })
}

// leftBehind gives the hosts that need another walk.
func (s *Scheduler) leftBehind(b *outline.Batch) []*ledger.Host {
	s.holdCleared(b)
	hosts := ledger.Only(b.Hosts, isHeld)
	for _, h := range hosts {
		if h.Position.HeldUntil == fromTheStart {
			s.Ledger.Release(h)
		}
	}
	return hosts
}

// goesOnAfter gives the step after which a cleared host goes on, or nil if it does not. A failure costs the host the rest
// of the innermost block, and the rest of the play if that block lies in no other.
func goesOnAfter(h *ledger.Host, last *outline.Step) *outline.Step {
	failedThere := hasFailedAt(h, last)
	last = outsideHandlers(last)
	if !failedThere {
		return last
	}
	siblings := last.Siblings()
	outermost := last
	if block := last.Parent; block != nil && block.Node().Kind == playbook.Block {
		switch {
		case block.Rescue != nil && slices.Contains(block.Tasks, last):
			return nil // the rescue takes it all the same
		case hasAlwaysAhead(last):
			return siblings[len(siblings)-1]
		}
		outermost, last = block, siblings[len(siblings)-1]
	} else {
		// In any other list, Ansible makes a block of the tasks between two written blocks.
		for _, next := range siblings[slices.Index(siblings, last)+1:] {
			if kind := next.Node().Kind; kind == playbook.Block || kind == playbook.RoleUse {
				break
			}
			last = next
		}
	}
	if isTopLevel(outermost) {
		return nil
	}
	return last
}

func hasFailedAt(h *ledger.Host, s *outline.Step) bool {
	return h.Failing() && h.Position.FailedAt == s.Row
}

// hasAlwaysAhead reports whether the block that directly holds a step has an always section still to come.
func hasAlwaysAhead(s *outline.Step) bool {
	return s.Parent != nil && s.Parent.Always != nil && !slices.Contains(s.Parent.Always, s)
}

// outsideHandlers gives, for a step of a handler, the meta task or the flush that ran it. Any other step it gives as it is.
func outsideHandlers(s *outline.Step) *outline.Step {
	if !s.Node().IsHandler {
		return s
	}
	for s.Node().Kind != playbook.Flush {
		s = s.Parent
	}
	for _, other := range s.Batch.Steps() {
		if other.Flush == s {
			return other
		}
	}
	return s
}

// isTopLevel reports whether only listed roles lie around a step. force_handlers wraps the whole play in blocks.
func isTopLevel(s *outline.Step) bool {
	for outer := s.Parent; outer != nil; outer = outer.Parent {
		if outer.Node().Kind != playbook.RoleUse {
			return false
		}
	}
	return !s.Batch.Play.ForceHandlers || s == s.Batch.Gather
}

// isHeldInside reports whether a host is to go on from a place inside a step.
func isHeldInside(h *ledger.Host, s *outline.Step) bool {
	if h.Position.HeldUntil <= 0 {
		return false
	}
	for outer := s.Batch.Step(h.Position.HeldUntil).Parent; outer != nil; outer = outer.Parent {
		if outer == s {
			return true
		}
	}
	return false
}

// passed lets the hosts go on that were held until a step.
func (w *walker) passed(s *outline.Step, hosts []*ledger.Host) {
	for _, h := range hosts {
		if h.Position.HeldUntil == s.Row {
			w.Ledger.Release(h)
		}
	}
}

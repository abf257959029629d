package ledger

import (
	"cmp"
	"slices"

	"playhead/runner/event"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
)

// This file has every change of a host's State and Listing.

func (h *Host) setState(state State) { h.state.Store(int32(state)) }

func (l *Ledger) setListing(h *Host, listing Listing) {
	h.listing.Store(int32(listing))
	l.listings.Add(1)
}

// BeginPlay takes out again the hosts that RememberUnreachable has seen: clear_host_errors brings those back for one play only.
func (l *Ledger) BeginPlay() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for h := range l.unreachable {
		h.setState(Unreachable)
		l.setListing(h, Unlisted)
	}
}

// BeginBatch gives hosts a clean slate.
func (l *Ledger) BeginBatch(hosts []*Host) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for h := range l.failLater {
		if h.State() == Unreachable {
			l.alsoFailed[h] = true
		}
		if !h.Out() {
			h.setState(Failed)
			l.setListing(h, Unlisted)
		}
	}
	clear(l.failLater)
	for i, h := range hosts {
		h.Position, h.unfinished = Position{Order: i}, Unfinished{}
		h.ran, h.done, h.leaving, h.notifications, h.pending = nil, nil, nil, nil, nil
	}
}

// EndBatch makes the failures that nothing has rescued final.
func (l *Ledger) EndBatch(hosts []*Host) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, h := range hosts {
		switch {
		case l.forgiven[h]:
			delete(l.forgiven, h)
			delete(l.alsoFailed, h)
			h.setState(Active)
			l.journal.add(&entry{Forgiven: h.Name})
		case h.Failing():
			h.setState(Failed)
		case !h.Out():
			h.setState(Active)
		}
		if h.State() == Unreachable {
			l.endedUnreachable = append(l.endedUnreachable, h)
		}
		if h.Out() {
			l.setListing(h, Unlisted)
		} else {
			l.setListing(h, Listed)
		}
	}
}

// RememberUnreachable keeps the hosts that are unreachable now out of every later play.
func (l *Ledger) RememberUnreachable() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, h := range l.endedUnreachable {
		if h.State() == Unreachable {
			l.unreachable[h] = true
		}
	}
	l.endedUnreachable = nil
}

// ClearErrors does the work of clear_host_errors. The hosts that do not go on in this batch are back after it.
func (l *Ledger) ClearErrors(hosts []*Host) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, h := range hosts {
		l.forgiven[h] = l.forgiven[h] || !h.Listed() || h.Failing() || h.suspended > 0
		delete(l.failLater, h)
		if h.Listing() == Lost {
			l.setListing(h, Unlisted)
		}
	}
}

// Cleared reports whether a host is held up by nothing but trouble that clear_host_errors has cleared.
func (l *Ledger) Cleared(h *Host) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.forgiven[h] && (h.Failing() || h.State() == Unreachable)
}

// Hold makes a host wait until the walker has passed a row.
func (l *Ledger) Hold(h *Host, row int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	h.setState(Ended)
	h.Position.HeldUntil = row
	h.unfinished.Failure, h.unfinished.Because = nil, ""
}

// Release lets a host go on after Hold.
func (l *Ledger) Release(h *Host) {
	l.mu.Lock()
	defer l.mu.Unlock()
	h.setState(Active)
	h.Position.HeldUntil = 0
}

// FailLater marks a host that Ansible counts as failed from the next batch on, even if a rescue takes it in this one.
func (l *Ledger) FailLater(h *Host, cause *Cell) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.failLater[h] = cause
	l.setListing(h, Lost)
}

// FailsLater gives the cause for which FailLater has marked a host, or nil.
func (l *Ledger) FailsLater(h *Host) *Cell {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.failLater[h]
}

// FailUnreachable marks an unreachable host that Ansible counts as failed too, until clear_host_errors.
func (l *Ledger) FailUnreachable(h *Host) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.alsoFailed[h] = true
}

// IsAlsoFailed reports whether an unreachable host counts as failed too.
func (l *Ledger) IsAlsoFailed(h *Host) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.alsoFailed[h]
}

// Reach notes that hosts have come to a task.
func (l *Ledger) Reach(hosts []*Host, row int) {
	for _, h := range hosts {
		h.row.Store(int64(row))
	}
}

// FailBecauseOf fails a host because another has failed. If doomed, no rescue takes it.
func (l *Ledger) FailBecauseOf(h *Host, cause *Cell, doomed bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.fail(h, cause, doomed)
}

func (l *Ledger) fail(h *Host, cause *Cell, doomed bool) {
	delete(l.forgiven, h)
	h.Position.FailedAt = h.Row()
	if h.unfinished.Failure == nil {
		h.unfinished.Failure = cause.Place()
		if cause.Host != h {
			h.unfinished.Because = cause.Host.Name
		}
	}
	if doomed {
		h.setState(Unrescuable)
	} else {
		h.setState(Failing)
	}
	hasCleanup := h.Position.Always > 0 || h.Position.FlushAhead && len(h.notifications)+len(h.pending) > 0
	switch {
	case h.Position.Rescuable() && !doomed && (cause.Host != h || !cause.Fails()):
		return
	case h.Position.Rescuable() && !doomed:
		failed := cause.lastTurn()
		source := cause.source("the failed task", failed)
		h.Vars.Put(vars.Set, "ansible_failed_result", cause.Result(), source)
		h.Vars.Put(vars.Set, "ansible_failed_task", cause.failedTask(), source)
		return
	case !h.Position.Rescuable() && !hasCleanup:
		l.setListing(h, Lost)
	default:
		l.setListing(h, Unlisted)
	}
	if !cause.Unfinished {
		l.pickUpHere(h, cause.Host == h)
	}
}

// FailInclude fails a host whose file or role is missing. As in Ansible the recap counts it, rescued or not.
func (l *Ledger) FailInclude(failure *Cell) {
	l.mu.Lock()
	defer l.mu.Unlock()
	h := failure.Host
	h.tally.Failed++
	l.fail(h, failure, false)
	if h.Listed() {
		l.setListing(h, Unlisted)
	}
}

// CountInclude counts one file or role that a host has included.
func (l *Ledger) CountInclude(h *Host) {
	l.mu.Lock()
	defer l.mu.Unlock()
	h.tally.OK++
}

// Halt fails a host because too many others have.
func (l *Ledger) Halt(h *Host, cause *Cell) {
	l.mu.Lock()
	defer l.mu.Unlock()
	h.setState(Failing)
	if h.unfinished.Failure == nil {
		h.unfinished.Failure, h.unfinished.Because = cause.Place(), cause.Host.Name
	}
}

// Drop takes a host out of the run at the operator's word, as failed. It runs no rescue or always.
func (l *Ledger) Drop(h *Host, at Place) {
	l.mu.Lock()
	defer l.mu.Unlock()
	h.tally.Failed++
	l.drop(h, &at)
}

func (l *Ledger) drop(h *Host, at *Place) {
	delete(l.forgiven, h)
	if h.unfinished.Failure == nil {
		h.unfinished.Failure = at
	}
	h.setState(Failed)
	l.setListing(h, Lost)
	l.pickUpHere(h, true)
}

// Rescue reports whether a block's rescue takes the host, which is then active again.
func (l *Ledger) Rescue(h *Host) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if h.State() != Failing {
		return false
	}
	h.setState(Active)
	delete(l.forgiven, h)
	l.HandleFailure(h)
	return true
}

// Rescued notes that a host has come to the end of a rescue.
func (l *Ledger) Rescued(h *Host) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if h.Active() && h.Listed() && h.unfinished.StoppedAt == nil {
		h.unfinished.Failure, h.unfinished.Because = nil, ""
	}
}

// Suspend sets a host's failure aside so that it can clean up, and gives what Restore takes.
func (l *Ledger) Suspend(h *Host) State {
	l.mu.Lock()
	defer l.mu.Unlock()
	before := h.State()
	if h.Failing() {
		h.setState(Active)
		h.suspended++
	}
	return before
}

// Restore sends a failure that was set aside on its way again.
func (l *Ledger) Restore(h *Host, before State) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if before != Failing && before != Unrescuable {
		return
	}
	h.suspended--
	switch {
	case h.Out():
	case l.forgiven[h] && !h.Failing():
		h.unfinished.Failure, h.unfinished.Because = nil, ""
	case h.State() == Ended:
		h.setState(Failed)
	default:
		h.setState(max(before, h.State()))
	}
}

// EndHost does the work of meta: end_host.
func (l *Ledger) EndHost(h *Host) {
	l.mu.Lock()
	defer l.mu.Unlock()
	h.setState(Ended)
	l.setListing(h, Unlisted)
}

// CutRescue fails a host that leaves the play before its rescue is through. A resumed run takes it through the block again.
func (l *Ledger) CutRescue(h *Host) {
	l.mu.Lock()
	defer l.mu.Unlock()
	h.setState(Failed)
	l.setListing(h, Unlisted)
	l.pickUpHere(h, true)
}

// LeaveOut ends the play for a host that a resumed run's --limit does not take.
func (l *Ledger) LeaveOut(h *Host, at Place) {
	l.mu.Lock()
	defer l.mu.Unlock()
	h.setState(Ended)
	h.unfinished.StoppedAt, h.unfinished.LeftOut = &at, true
}

// Interrupt notes the first task that a stop has kept a host from.
func (l *Ledger) Interrupt(h *Host, at Place) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if h.unfinished.StoppedAt == nil {
		h.unfinished.StoppedAt = &at
	}
}

// Unfinished gives what happened to a host in its batch.
func (l *Ledger) Unfinished(h *Host) Unfinished {
	l.mu.Lock()
	defer l.mu.Unlock()
	unfinished := h.unfinished
	unfinished.Delegated = slices.Concat(unfinished.Delegated, l.delegatedAhead(h.Name))
	return unfinished
}

// EndRole does the work of meta: end_role.
func (l *Ledger) EndRole(h *Host, role *playbook.Role) {
	l.mu.Lock()
	defer l.mu.Unlock()
	h.setState(Leaving)
	h.leaving = role
}

// LeaveRole notes that a host has come to the end of a role. Unless that completes the role, the host may run it again.
func (l *Ledger) LeaveRole(h *Host, role *playbook.Role, completes bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if h.State() == Leaving && h.leaving == role {
		h.setState(Active)
	}
	if unsure, ran := h.ran[role.Identity]; ran && completes && h.Active() {
		noteRole(&h.done, role, cmp.Or(unsure, h.Position.Possible()))
	}
}

// noteRole adds a role to a set, in which what is sure stays so.
func noteRole(roles *map[string]string, role *playbook.Role, unsure string) {
	if _, known := (*roles)[role.Identity]; !known || unsure == "" {
		put(roles, role.Identity, unsure)
	}
}

// HasDone reports whether a host has been through a node's role in this play, and so skips the node. In a plan that
// may be unsure.
func (l *Ledger) HasDone(h *Host, n *playbook.Node) (done, sure bool) {
	if n.Role == nil || n.Role.AllowDuplicates || n.IsHandler {
		return false, false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	unsure, done := h.done[n.Role.Identity]
	return done, done && unsure == ""
}

// count tallies a cell, and changes its host's state by it.
func (l *Ledger) count(c *Cell) {
	h, total := c.Host, c.Total()
	if role := c.Node.Role; role != nil && !total.Skipped && !total.Unreachable {
		noteRole(&h.ran, role, c.Unsure)
	}
	if c.Dropped {
		h.tally.Failed++
		l.drop(h, c.Place())
		return
	}
	switch c.Status() {
	case event.Skipped:
		h.tally.Skipped++
	case event.Unreachable:
		h.tally.Unreachable++
		delete(l.forgiven, h)
		h.unfinished.Failure, h.unfinished.Because = c.Place(), ""
		h.setState(Unreachable)
		l.setListing(h, Unlisted)
		l.pickUpHere(h, true)
	case event.Rescued:
		h.tally.Rescued++
		l.fail(h, c, false)
	case event.Failed:
		if h.Position.CountsAsRescued {
			h.tally.Rescued++
		} else {
			h.tally.Failed++
		}
		l.fail(h, c, false)
	case event.Ignored:
		h.tally.Ignored++
		h.tally.OK++
	default:
		if !c.Node.IsInclude() { // which counts once for each thing that it brings in
			h.tally.OK++
		}
	}
	if total.countsAsChanged() {
		h.tally.Changed++
	}
}

func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

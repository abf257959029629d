package schedule

import (
	"sync/atomic"

	"playhead/runner/internal/ledger"
	"playhead/runner/internal/lifetime"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
)

// playState is what the walkers of one play have found out for each other.
type playState struct {
	halted    atomic.Bool // too many hosts failed
	endsBatch atomic.Bool
	endsPlay  atomic.Bool
	// failedOnce is, under free, the first failure of a run_once task in this batch. Each walker fails its own host for it.
	failedOnce atomic.Pointer[ledger.Cell]
	// lostTwice is how many hosts of this batch were unreachable at a task that fails all. Ansible counts each as two.
	lostTwice int
	endsRun   bool   // once the play is over
	mayEnd    string // in a plan, why the play may have ended in an earlier batch
}

// batch takes one batch of a play through its outline.
func (s *Scheduler) batch(p *outline.Play, number int, shared *playState) ending {
	b, err := p.Begin(number)
	if err != nil {
		s.Life.Abort(err, p.Written.Root, lifetime.ExitFor(err))
		return endsPlaybook
	}
	shared.endsBatch.Store(false)
	shared.failedOnce.Store(nil)
	shared.lostTwice = 0
	if shared.mayEnd != "" {
		mayMiss(b.Hosts, nil, shared.mayEnd)
	}
	s.Performer.BeginBatch(b)
	hosts := active(b.Hosts)
	walk := func(hosts []*ledger.Host) {
		w := &walker{Scheduler: s, batch: b, shared: shared}
		w.sections(hosts)
		w.haltIfPastLimit(nil)
	}
	for going := hosts; ; {
		if p.Strategy.Independent() {
			s.Performer.Independently(b, going, walk)
		} else {
			walk(going)
		}
		going = s.leftBehind(b)
		if len(going) == 0 || shared.halted.Load() || shared.endsBatch.Load() || s.Life.Ending() {
			break
		}
	}
	s.Performer.EndBatch(b)
	s.Ledger.EndBatch(b.Hosts)
	if !shared.endsPlay.Load() { // after end_play, Ansible lets the next play's clear_host_errors bring them back for good
		s.Ledger.RememberUnreachable()
	}

	// The operator who drops a host means the others to go on.
	lost := ledger.Only(hosts, func(h *ledger.Host) bool {
		return (h.Out() || s.Ledger.FailsLater(h) != nil) && !s.Life.Host(h.Name).Dropped()
	})
	countedTwice := shared.lostTwice + len(ledger.Only(lost, func(h *ledger.Host) bool {
		return h.State() == ledger.Unreachable && s.Ledger.FailsLater(h) != nil
	}))
	switch {
	case shared.halted.Load() && shared.lostTwice > 0 && number < len(p.Batches):
		// Having counted a host twice, Ansible does not see that the whole batch is lost, and goes through the later ones.
		shared.halted.Store(false)
		shared.endsRun = true
	case shared.halted.Load():
		return endsHalted
	case shared.endsPlay.Load() && shared.endsRun:
		return endsPlaybook
	case shared.endsPlay.Load():
		return endsPlay
	case len(lost) > 0 && len(lost)+countedTwice == len(b.Hosts):
		return endsPlaybook
	}
	return goesOn
}

func active(hosts []*ledger.Host) []*ledger.Host { return ledger.Only(hosts, (*ledger.Host).Active) }

// mayMiss is ledger.Position.MayMiss for several hosts.
func mayMiss(hosts []*ledger.Host, until *playbook.Node, reason string) {
	for _, h := range hosts {
		h.Position.MayMiss(until, reason)
	}
}

func leave(hosts []*ledger.Host, n *playbook.Node) {
	for _, h := range hosts {
		h.Position.Leave(n)
	}
}

package schedule

import (
	"slices"
	"sync/atomic"

	"playhead/runner/internal/job"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/lifetime"
	"playhead/runner/internal/outline"
)

// verdicts is what the walkers of one batch have found out for each other.
type verdicts struct {
	halted    atomic.Bool // too many hosts failed
	endsBatch atomic.Bool
	endsPlay  atomic.Bool
}

// batch takes one batch of a play through its outline.
func (s *Scheduler) batch(p *outline.Play, number int) ending {
	b, err := p.Begin(number)
	if err != nil {
		s.life.Abort(err, p.Written.Root, lifetime.ExitFor(err))
		return endsBook
	}
	s.ledger.ReportEarlierFixes("", 0)
	s.crew.Session.ListBreaks()
	s.crew.Executor.ForgetFailures()
	s.crew.Seer.BatchBegins(b)

	hosts, shared := ledger.Only(b.Hosts, (*ledger.Host).Active), &verdicts{}
	s.walkAll(b, hosts, shared)
	s.ledger.EndBatch(b.Hosts)
	s.undone.AfterBatch(b)

	// The operator who drops a host means the others to go on.
	lost := ledger.Only(hosts, func(h *ledger.Host) bool { return h.Out() && !s.life.Host(h.Name).Dropped() })
	switch {
	case shared.halted.Load():
		return endsHalted
	case len(lost) > 0 && len(lost) == len(b.Hosts):
		return endsBook
	case shared.endsPlay.Load():
		return endsPlay
	}
	return goesOn
}

func (s *Scheduler) walkAll(b *outline.Batch, hosts []*ledger.Host, shared *verdicts) {
	strategy := b.Play.Strategy
	if !strategy.Independent() {
		w := &walker{run: s, batch: b, shared: shared}
		w.through(slices.Clone(hosts))
		return
	}
	var permit job.Permit
	if strategy == outline.HostPinned {
		permit = s.crew.Fork()
	}
	s.crew.FanOut(len(hosts), permit, func(i int) {
		w := &walker{run: s, batch: b, shared: shared}
		w.through([]*ledger.Host{hosts[i]})
	})
}

package schedule

import (
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/outline"
	"playhead/runner/steer"
)

func (w *walker) block(s *outline.Step, hosts []*ledger.Host) {
	if s.Rescue == nil && s.Always == nil {
		w.walk(s.Tasks, hosts)
		return
	}
	starts := make(map[*ledger.Host]ledger.Mark, len(hosts))
	for _, h := range hosts {
		starts[h] = w.run.ledger.Mark(h)
	}
	if s.Always == nil {
		w.rescue(s, hosts, starts)
		return
	}
	work := func() {
		w.rescue(s, hosts, starts)
		w.markCleaning(hosts, starts)
	}
	w.regardless(hosts, work, func() {
		w.cleaning++
		w.walk(s.Always, hosts)
		w.cleaning--
	})
}

// markCleaning sends a resumed run back to a block's start for each host whose always section is about to clean up
// after work that it will not finish.
func (w *walker) markCleaning(hosts []*ledger.Host, starts map[*ledger.Host]ledger.Mark) {
	if w.run.life.Mode() > steer.Cleanup || w.shared.halted.Load() || w.shared.endsBatch.Load() {
		return // the section does not run
	}
	for _, h := range hosts {
		leaving := h.State() == ledger.Unrescuable || h.State() == ledger.Failing && h.Position.Rescues == 0
		if leaving || !h.Out() && w.run.ledger.Unfinished(h).StoppedAt != nil && w.run.life.Stopped() {
			w.run.ledger.GoBack(h, starts[h])
		}
	}
}

// rescue walks a block's tasks, and then its rescue with the hosts that failed.
func (w *walker) rescue(s *outline.Step, hosts []*ledger.Host, starts map[*ledger.Host]ledger.Mark) {
	if s.Rescue == nil {
		w.walk(s.Tasks, hosts)
		return
	}
	for _, h := range hosts {
		h.Position.Rescues++
	}
	w.walk(s.Tasks, hosts)
	var rescued, outermost []*ledger.Host
	for _, h := range hosts {
		h.Position.Rescues--
		if h.State() == ledger.Failing && w.over() {
			w.interrupt(s.Rescue[0], []*ledger.Host{h})
		} else if w.run.ledger.Rescue(h) {
			rescued = append(rescued, h)
		}
	}
	for _, h := range rescued {
		if h.Position.InRescue == nil {
			h.Position.InRescue, outermost = new(starts[h]), append(outermost, h)
		}
	}
	w.walk(s.Rescue, rescued)
	for _, h := range outermost {
		h.Position.InRescue = nil
		w.run.ledger.Rescued(h)
	}
}

// regardless does work, and then cleans up even for the hosts that failed, whose failure then goes on its way.
func (w *walker) regardless(hosts []*ledger.Host, work, clean func()) {
	for _, h := range hosts {
		h.Position.Always++
	}
	work()
	before := make([]ledger.State, len(hosts))
	for i, h := range hosts {
		h.Position.Always--
		before[i] = w.run.ledger.Suspend(h)
	}
	clean()
	for i, h := range hosts {
		w.run.ledger.Restore(h, before[i])
	}
}

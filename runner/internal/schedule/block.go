package schedule

import (
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
)

func (w *walker) block(s *outline.Step, hosts []*ledger.Host) {
	if s.Rescue == nil && s.Always == nil {
		w.walk(s.Tasks, hosts)
		return
	}
	for first := range outline.Tasks(s.Tasks) { // so that no rescue undoes a block which its host has not begun
		hosts = w.failAtNewWork(first, hosts)
		break
	}
	starts := make(ledger.Marks, len(hosts))
	for _, h := range hosts {
		starts[h] = w.Ledger.Mark(h)
	}
	if s.Always == nil {
		w.rescue(s, hosts, starts)
		return
	}
	outer := make(map[*ledger.Host]*ledger.Mark, len(hosts))
	for _, h := range hosts {
		outer[h] = h.Position.InCleanup
		h.Position.Always++
	}
	work := func() {
		w.rescue(s, hosts, starts)
		w.markCleanup(hosts, starts)
		for _, h := range hosts {
			h.Position.Always--
		}
	}
	w.withCleanup(hosts, work, func() {
		var cleaning []*ledger.Host
		for _, h := range hosts {
			if !h.Position.SkipsSection(s.Node()) {
				cleaning = append(cleaning, h)
			}
		}
		w.inAlways++
		w.walk(s.Always, cleaning)
		w.inAlways--
	})
	for _, h := range hosts {
		h.Position.InCleanup = outer[h]
	}
}

// markCleanup tells the ledger of each host whose always section is about to clean up after work that it will not finish.
func (w *walker) markCleanup(hosts []*ledger.Host, starts ledger.Marks) {
	if w.Life.Forbids(true) || w.shared.halted.Load() || w.shared.endsBatch.Load() {
		return // the section does not run
	}
	for _, h := range hosts {
		leaving := h.State() == ledger.Unrescuable || h.State() == ledger.Failing && !h.Position.Rescuable()
		if leaving || !h.Out() && w.Ledger.Unfinished(h).StoppedAt != nil && w.Life.Stopped() {
			w.Ledger.BeginCleanup(h, starts[h])
		} else if h.Failing() {
			w.Ledger.HandleFailure(h)
		}
	}
}

// rescue walks a block's tasks, and then its rescue with the hosts that failed.
func (w *walker) rescue(s *outline.Step, hosts []*ledger.Host, starts ledger.Marks) {
	if s.Rescue == nil {
		w.walk(s.Tasks, hosts)
		return
	}
	for _, h := range hosts {
		h.Position.Rescues = append(h.Position.Rescues, s.Node())
	}
	w.walk(s.Tasks, hosts)
	rescued, waiting := w.chooseRescued(s, hosts)
	w.walkRescue(s, rescued, starts)

	// A failure in the rescue can spread to the hosts that wait for its end, and these then take the rescue too.
	rescued, waiting = w.chooseRescued(s, waiting)
	leaveRescuable(waiting...)
	if len(rescued) > 0 {
		w.inLateRescue++
		w.walkRescue(s, rescued, starts)
		w.inLateRescue--
	}
}

// chooseRescued gives the hosts that take a block's rescue now, and those that are healthy and wait.
func (w *walker) chooseRescued(s *outline.Step, hosts []*ledger.Host) (rescued, waiting []*ledger.Host) {
	for _, h := range hosts {
		switch {
		case h.Position.SkipsSection(s.Node()):
		case w.Predicts && h.Active():
			mayHaveFailed(h, s.Node())
			rescued = append(rescued, h)
		case h.State() == ledger.Failing && w.over():
			w.interrupt(s.Rescue[0], []*ledger.Host{h})
		case w.Ledger.Rescue(h) || isHeld(h):
			rescued = append(rescued, h)
		case h.Active():
			waiting = append(waiting, h)
			continue
		}
		leaveRescuable(h)
	}
	return rescued, waiting
}

// leaveRescuable notes that the innermost rescue around some hosts can no longer take them.
func leaveRescuable(hosts ...*ledger.Host) {
	for _, h := range hosts {
		h.Position.Rescues = h.Position.Rescues[:len(h.Position.Rescues)-1]
	}
}

func (w *walker) walkRescue(s *outline.Step, hosts []*ledger.Host, starts ledger.Marks) {
	var outermost []*ledger.Host
	for _, h := range hosts {
		if h.Position.InRescue == nil {
			h.Position.InRescue = new(starts[h])
			outermost = append(outermost, h)
		}
	}
	w.walk(s.Rescue, hosts)
	if w.Predicts {
		leave(hosts, s.Node())
	}
	for _, h := range outermost {
		h.Position.InRescue = nil
		w.Ledger.Rescued(h)
	}
}

// mayHaveFailed readies a host for the rescue of a block, in a plan.
func mayHaveFailed(h *ledger.Host, block *playbook.Node) {
	h.Vars.ForgetUnsure()
	for _, name := range []string{"ansible_failed_task", "ansible_failed_result"} {
		h.Vars.Put(vars.Set, name, vars.Unknown{From: "a task that may fail"}, &vars.Source{Origin: "the failed task"})
	}
	h.Position.MayMiss(block, "it runs only if a task of the block fails")
}

// withCleanup does work, and then cleans up even for the hosts that failed, whose failure then goes on its way.
func (w *walker) withCleanup(hosts []*ledger.Host, work, clean func()) {
	work()
	before := make([]ledger.State, len(hosts))
	for i, h := range hosts {
		before[i] = w.Ledger.Suspend(h)
		if w.Predicts {
			h.Vars.ForgetUnsure()
		}
	}
	clean()
	for i, h := range hosts {
		w.Ledger.Restore(h, before[i])
	}
}

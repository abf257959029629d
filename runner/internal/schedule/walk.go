package schedule

import (
	"playhead/runner/internal/playbook"
)

// walker takes some hosts through a batch's outline in step with each other.
type walker struct {
	*batch
	pinned   *permit // under host_pinned, the fork that its host keeps
	cleaning int     // how many always sections it is in
}

// over reports whether the walker should start nothing more.
func (w *walker) over() bool {
	ending := Ending(w.ending.Load())
	return w.halted || w.ended.Load() || ending > Cleanup || ending == Cleanup && w.cleaning == 0
}

func (w *walker) through(hosts []*host) {
	if w.gather != nil {
		w.walk([]*step{w.gather}, only(hosts, func(h *host) bool { return w.gathering != "smart" || !h.vars.Gathered() }))
	}
	for _, section := range w.sections {
		if section.flush == nil {
			continue
		}
		began := only(hosts, (*host).active)
		steps, flush := func() { w.walk(section.steps, began) }, func() { w.flush(section.flush, began) }
		if w.forceHandlers {
			regardless(began, steps, flush)
		} else {
			steps()
			flush()
		}
	}
}

func (w *walker) walk(steps []*step, hosts []*host) {
	for _, s := range steps {
		if hosts = only(hosts, (*host).active); len(hosts) == 0 || w.over() {
			return
		}
		n := s.node()
		if !n.Holds() {
			w.perform(s, hosts)
			continue
		}
		for _, h := range hosts {
			h.entered = append(h.entered, n)
		}
		switch n.Kind {
		case playbook.Block:
			w.block(s, hosts)
		case playbook.RoleUse:
			w.role(s, hosts)
		default:
			w.walk(s.tasks, hosts)
		}
		for _, h := range hosts {
			h.entered = h.entered[:max(0, len(h.entered)-1)]
		}
	}
}

func (w *walker) block(s *step, hosts []*host) {
	if s.always == nil {
		w.rescue(s, hosts)
		return
	}
	regardless(hosts, func() { w.rescue(s, hosts) }, func() {
		w.cleaning++
		w.walk(s.always, hosts)
		w.cleaning--
	})
}

// rescue walks a block's tasks, and then its rescue with the hosts that failed.
func (w *walker) rescue(s *step, hosts []*host) {
	if s.rescue == nil {
		w.walk(s.tasks, hosts)
		return
	}
	for _, h := range hosts {
		h.rescuers++
	}
	w.walk(s.tasks, hosts)
	var rescued []*host
	for _, h := range hosts {
		if h.rescuers--; h.failing && !h.doomed && !h.gone && !w.over() {
			h.failing, rescued = false, append(rescued, h)
		}
	}
	w.walk(s.rescue, rescued)
}

// regardless does work, and then cleans up even for the hosts that failed, whose failure then goes on its way.
func regardless(hosts []*host, work, clean func()) {
	for _, h := range hosts {
		h.cleaners++
	}
	work()
	type state struct{ failing, doomed bool }
	before := make([]state, len(hosts))
	for i, h := range hosts {
		before[i], h.failing, h.doomed = state{h.failing, h.doomed}, false, false
		h.cleaners--
	}
	clean()
	for i, h := range hosts {
		h.failing, h.doomed = h.failing || before[i].failing, h.doomed || before[i].doomed
	}
}

func (w *walker) role(s *step, hosts []*host) {
	role := s.node().Role
	w.walk(s.tasks, hosts)
	for _, h := range hosts {
		if h.leaving == role {
			h.leaving = nil
		}
		if h.active() && h.ran[role.Identity] {
			mark(&h.done, role.Identity)
		}
	}
}

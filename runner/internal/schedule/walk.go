package schedule

import (
	"slices"

	"playhead/runner/internal/ledger"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
)

// walker takes some hosts through a batch's outline in step with each other.
type walker struct {
	*Scheduler
	batch    *outline.Batch
	shared   *playState
	inAlways int // how many always sections it is in
	// inLateRescue is how many rescues it walks for the second time. In Ansible, the hosts that failed before are through their always by then.
	inLateRescue int
	hasHeard     bool // of playState.failedOnce

	pastLimit *pastLimit // set until the hosts that are spared for now have been halted too
}

// over reports whether the walker should start nothing more.
func (w *walker) over() bool {
	return w.shared.halted.Load() || w.shared.endsBatch.Load() || w.Life.Forbids(w.inAlways > 0)
}

// sections walks the whole batch: facts, then each section with its handlers.
func (w *walker) sections(hosts []*ledger.Host) {
	if gather := w.batch.Gather; gather != nil {
		w.walk([]*outline.Step{gather}, ledger.Only(hosts, w.gathers))
	}
	for _, section := range w.batch.Sections {
		if section.Flush == nil {
			continue
		}
		began := ledger.Only(hosts, func(h *ledger.Host) bool { return h.Active() || isHeld(h) })
		steps := func() {
			setFlushAhead(began, w.batch.Play.ForceHandlers)
			for i := range section.Steps {
				w.walk(section.Steps[i:i+1], began)
				hosts = w.withHeld(hosts)
				began = w.withHeld(began)
			}
			setFlushAhead(began, false)
		}
		var behind []*ledger.Host
		flush := func() {
			w.haltIfPastLimit(nil)
			if !w.batch.Play.Outline.Tags.SkipImplicit() {
				behind = w.flushSection(section.Flush, began)
			}
		}
		if w.batch.Play.ForceHandlers {
			w.withCleanup(began, steps, flush)
		} else {
			steps()
			flush()
		}
		w.passed(section.Flush, began)
		for _, h := range active(behind) {
			w.Ledger.Hold(h, section.Flush.Row)
		}
	}
}

func setFlushAhead(hosts []*ledger.Host, ahead bool) {
	for _, h := range hosts {
		h.Position.FlushAhead = ahead
	}
}

func (w *walker) gathers(h *ledger.Host) bool {
	lacksFacts := h.Vars.Facts().Value(vars.GatheredFact) != true
	return w.batch.Play.Gathering == outline.Always || isHeld(h) || lacksFacts || w.Ledger.Past().Finished(w.batch.Gather.ID, h.Name)
}

func (w *walker) walk(steps []*outline.Step, hosts []*ledger.Host) {
	for _, s := range steps {
		going, anyHeld := active(hosts), slices.ContainsFunc(hosts, isHeld)
		if len(going) == 0 && !anyHeld {
			return
		}
		if w.over() {
			w.interrupt(s, going)
			return
		}
		if anyHeld {
			going = ledger.Only(hosts, func(h *ledger.Host) bool { return h.Active() || isHeldInside(h, s) })
		}
		switch {
		case len(going) == 0:
		case s.IsTask():
			w.task(s, going)
		default:
			w.enter(s, going)
		}
		w.passed(s, hosts)
	}
}

// task performs a task, and takes held hosts back into what it has included for them.
func (w *walker) task(s *outline.Step, hosts []*ledger.Host) {
	if !slices.ContainsFunc(hosts, isHeld) {
		w.perform(s, hosts, nil)
		return
	}
	held := ledger.Only(hosts, isHeld)
	w.perform(s, active(hosts), nil)
	for _, included := range s.Unfolded() {
		w.walk([]*outline.Step{included}, included.HostsAmong(held))
	}
}

// interrupt notes, if it is a stop that keeps hosts from a step, the first task that they miss.
func (w *walker) interrupt(s *outline.Step, hosts []*ledger.Host) {
	if !w.Life.Stopped() {
		return
	}
	for first := range outline.Tasks([]*outline.Step{s}) {
		for _, h := range hosts {
			w.Ledger.Interrupt(h, first.Place())
		}
		return
	}
}

// enter walks a step that holds others.
func (w *walker) enter(s *outline.Step, hosts []*ledger.Host) {
	n := s.Node()
	for _, h := range hosts {
		h.Position.Entered = append(h.Position.Entered, n)
	}
	if n.Kind == playbook.Block {
		w.block(s, hosts)
	} else {
		w.walk(s.Tasks, hosts)
	}
	for _, h := range hosts {
		h.Position.Entered = h.Position.Entered[:max(0, len(h.Position.Entered)-1)]
		h.Position.Leave(n)
		if n.Kind == playbook.RoleUse {
			w.Ledger.LeaveRole(h, n.Role, !w.batch.Play.Outline.Tags.SkipImplicit())
		}
	}
	if n.Kind == playbook.RoleUse && len(active(hosts)) > 0 {
		w.haltIfPastLimit(nil) // to Ansible, the end of a role is a task
	}
}

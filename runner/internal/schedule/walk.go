package schedule

import (
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
)

// walker takes some hosts through a batch's outline in step with each other.
type walker struct {
	run      *Scheduler
	batch    *outline.Batch
	shared   *verdicts
	cleaning int // how many always sections it is in
}

// over reports whether the walker should start nothing more.
func (w *walker) over() bool {
	return w.shared.halted.Load() || w.shared.endsBatch.Load() || w.run.life.Forbids(w.cleaning > 0)
}

func (w *walker) through(hosts []*ledger.Host) {
	if gather := w.batch.Gather; gather != nil {
		w.walk([]*outline.Step{gather}, ledger.Only(hosts, w.gathers))
	}
	for _, section := range w.batch.Sections {
		if section.Flush == nil {
			continue
		}
		began := ledger.Only(hosts, (*ledger.Host).Active)
		steps := func() { w.walk(section.Steps, began) }
		flush := func() { w.flush(section.Flush, began) }
		if w.batch.Play.ForceHandlers {
			w.regardless(began, steps, flush)
		} else {
			steps()
			flush()
		}
	}
	w.dropAsked(nil, ledger.Only(hosts, (*ledger.Host).Active))
}

func (w *walker) gathers(h *ledger.Host) bool {
	return w.batch.Play.Gathering == outline.Always || !h.Vars.Gathered() || w.run.ledger.Past().Finished(w.batch.Gather.ID, h.Name)
}

func (w *walker) walk(steps []*outline.Step, hosts []*ledger.Host) {
	for _, s := range steps {
		hosts = ledger.Only(hosts, (*ledger.Host).Active)
		if len(hosts) == 0 {
			return
		}
		if w.over() {
			w.interrupt(s, hosts)
			return
		}
		if s.IsTask() {
			w.perform(s, hosts, ledger.Mark{})
		} else {
			w.enter(s, hosts)
		}
	}
}

// interrupt notes, if it is a stop that keeps hosts from a step, the first task that they miss.
func (w *walker) interrupt(s *outline.Step, hosts []*ledger.Host) {
	if !w.run.life.Stopped() {
		return
	}
	for first := range outline.Tasks([]*outline.Step{s}) {
		for _, h := range hosts {
			w.run.ledger.Interrupt(h, placeOf(first))
		}
		return
	}
}

func placeOf(s *outline.Step) ledger.Place { return ledger.Place{Row: s.Row, Title: s.Title()} }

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
		if n.Kind == playbook.RoleUse {
			w.run.ledger.LeaveRole(h, n.Role)
		}
	}
}

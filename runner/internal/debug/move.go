package debug

import (
	"context"
	"errors"
	"slices"

	"playhead/runner/event"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/lib/lists"
	"playhead/runner/lib/wait"
	"playhead/runner/steer"
	"playhead/templating"
)

// This file sends hosts to another task. A move is written to the journal; the run is then built again from that.

// Rewind is why the operator has had the run built again.
type Rewind struct {
	Kind, Text string         // as in the rewind event
	Batch      *outline.Batch // in which the run goes on
}

// moves is what a session remembers of its moves.
type moves struct {
	pending  *Rewind
	reshaped bool // a reload has seen edits that only a rewind takes up
}

// Exclusively does some work while no request is being carried out.
func (s *Session) Exclusively(work func() error) error {
	s.commanding.Lock()
	defer s.commanding.Unlock()
	return work()
}

// TakeRewind gives the reason for a rewind, or nil if it was not the operator's. It is for Exclusively.
func (s *Session) TakeRewind() *Rewind {
	pending := s.moves.pending
	s.moves.pending = nil
	return pending
}

// rewind lets every host go, to start nothing more until the run has been built again.
func (s *Session) rewind(why *Rewind, stops bool, focus string) bool {
	s.moves.pending, s.moves.reshaped = why, false
	s.run.Life.SetRewinding(true)
	s.mu.Lock()
	defer s.mu.Unlock()
	if stops {
		return s.releaseAll(Abandon, stepping, focus)
	}
	return s.releaseAll(Abandon, running, focus)
}

// move is a back or a jump that is being worked out.
type move struct {
	*ledger.Mover
	ended  bool
	hosts  []*ledger.Host  // of the target's batch
	steps  []*outline.Step // every task so far, batch after batch
	here   int             // the place among them of the task that the run is at; their number once it has ended
	begun  bool            // that task has done something already
	target int
	focus  string
	alone  bool // only the host in focus moves
}

func cellAt(step *outline.Step, h *ledger.Host) ledger.CellID {
	return ledger.CellID{Step: step.ID, Host: h.Name}
}

func (m *move) to() *outline.Step { return m.steps[m.target] }

// startMove finds where the run is, and where a request sends it. Unless it fails, the caller must finish the move.
func (s *Session) startMove(r steer.Move) (*move, error) {
	if s.run.IsUndo {
		return nil, &templating.Error{Msg: "an undo cannot be moved", Hint: "once it has ended, 'playhead undo' takes it back"}
	}
	m := &move{ended: wait.IsClosed(s.run.Ended)}
	batches, all := s.run.Outline.Batches()
	if len(batches) == 0 || !all {
		return nil, errors.New("a run can be moved only from its first task to its thousandth batch")
	}
	for _, b := range batches {
		m.steps = append(m.steps, b.InOrder()...)
	}
	m.here = len(m.steps)
	if !m.ended {
		if err := s.locate(m, r); err != nil {
			return nil, err
		}
	}
	var err error
	if m.Mover, err = s.run.Ledger.BeginMove(m.ended); err != nil {
		return nil, err
	}
	if err = s.aim(m, r); err == nil {
		err = s.run.Outline.CheckFiles(m.to().Batch)
	}
	if err != nil {
		m.Finish(false)
		return nil, err
	}
	return m, nil
}

// locate finds the task at which the selected host waits.
func (s *Session) locate(m *move, r steer.Move) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.isAtRest() {
		return &templating.Error{Msg: errNotStopped.Error(), Hint: "'pause' stops it"}
	}
	p := s.first()
	if len(r.Hosts) > 0 && s.point(r.Hosts[0]) != nil {
		p = s.point(r.Hosts[0])
	} else if len(r.Hosts) > 0 && p.apart() {
		return errors.New(r.Hosts[0] + " is not at this stop; select one that is, such as: host " + p.host())
	}
	m.focus, m.alone = p.host(), p.apart() && !r.All
	m.here = slices.Index(m.steps, p.Task.Task.Step)
	m.begun = p.After || p.Task.Index > 0
	return nil
}

// hostsIn gives the hosts of a batch that the move takes.
func (m *move) hostsIn(b *outline.Batch) []*ledger.Host {
	return ledger.Only(b.Hosts, func(h *ledger.Host) bool { return !m.alone || h.Name == m.focus })
}

// ran reports whether any moving host has done anything at a step.
func (m *move) ran(s *outline.Step) bool {
	return slices.ContainsFunc(m.hostsIn(s.Batch), func(h *ledger.Host) bool {
		id := cellAt(s, h)
		return m.Past().Record(id).Ran() || m.Past().Unanswered(id)
	})
}

// cellsFromTarget lists the cells that going to an earlier task takes back.
func (m *move) cellsFromTarget() []ledger.CellID {
	past := m.Past()
	var cells []ledger.CellID
	taken, known := map[ledger.CellID]bool{}, map[event.StepKey]bool{}
	for i, s := range m.steps {
		known[s.ID] = true
		if i < m.target {
			continue
		}
		for _, h := range m.hostsIn(s.Batch) {
			if id := cellAt(s, h); past.Tried(id) || past.Jumped(id) {
				cells, taken[id] = append(cells, id), true
			}
		}
	}
	// A host may have got further before the run was resumed, to steps that the outline does not have yet.
	further := map[string]bool{}
	for _, id := range past.Cells() {
		further[id.Host] = further[id.Host] || taken[id]
		if further[id.Host] && !known[id.Step] {
			cells = append(cells, id)
		}
	}
	return cells
}

// finishMove makes a move that is in the journal take effect.
func (s *Session) finishMove(m *move, kind string, moved *steer.Moved) steer.Reply {
	moved.Done, moved.Resume = true, m.ended
	m.Finish(true)
	if m.ended {
		s.run.Restorer.Store.Close()
		return steer.Reply{Moved: moved}
	}
	batch := m.to().Batch
	return steer.Reply{Moved: moved, Released: s.rewind(&Rewind{Kind: kind, Text: moved.Task, Batch: batch}, moved.Stops, m.focus)}
}

func (s *Session) describeMove(m *move) *steer.Moved {
	to := m.to()
	title := to.Title()
	if n := to.Node(); n.Kind == playbook.Meta && n.Name == nil {
		title += ": " + n.MetaAction()
	}
	return &steer.Moved{Task: s.run.Stream.Hide(title), Pos: s.run.Stream.Place(to.Node().Pos), Hosts: ledger.Names(m.hosts)}
}

func (s *Session) move(ctx context.Context, r steer.Move) (steer.Reply, error) {
	m, err := s.startMove(r)
	if err != nil {
		return steer.Reply{}, err
	}
	if r.Jump {
		return s.jump(m, r), nil
	}
	return s.back(ctx, m, r), nil
}

func (s *Session) jump(m *move, r steer.Move) steer.Reply {
	moved, to := s.describeMove(m), m.to()
	s.mu.Lock()
	moved.Stops = r.Stop || !m.ended && s.pace != running
	s.mu.Unlock()
	over := m.cellsOnTheWay(moved)
	if r.DryRun {
		m.Finish(false)
		return steer.Reply{Moved: moved}
	}
	if m.target <= m.here {
		s.keepPendingHandlers(m)
		m.JumpBack(m.cellsFromTarget(), to.ID)
	}
	for host, names := range m.Past().Notified(over) { // a cell may have made changes without being finished
		m.Owe(ledger.CellID{Step: to.ID, Host: host}, names)
	}
	m.JumpOver(over)
	return s.finishMove(m, event.RewoundByJump, moved)
}

// cellsOnTheWay lists the cells before the target that are still to be done, and counts their tasks.
func (m *move) cellsOnTheWay(moved *steer.Moved) (cells []ledger.CellID) {
	if !m.ended && m.target <= m.here {
		return nil
	}
	for i, step := range m.steps[:m.target] {
		if step.Batch != m.to().Batch || step.Node().IsHandler || !m.ended && i < m.here {
			continue
		}
		before := len(cells)
		for _, h := range step.HostsAmong(m.hosts) {
			if !m.Past().Finished(step.ID, h.Name) {
				cells = append(cells, cellAt(step, h))
			}
		}
		if len(cells) > before && !step.InRescue() {
			moved.Over++
		}
	}
	return cells
}

// cellsHere lists the moving hosts' cells at the task where the run is, or none once it has ended.
func (m *move) cellsHere() []ledger.CellID {
	if m.ended {
		return nil
	}
	step := m.steps[m.here]
	return lists.Map(m.hostsIn(step.Batch), func(h *ledger.Host) ledger.CellID { return cellAt(step, h) })
}

// keepPendingHandlers sees that the handlers which have yet to run still do, although the tasks that notified them are taken back.
func (s *Session) keepPendingHandlers(m *move) {
	current := s.run.Outline.Current()
	from := m.to()
	if from.Batch != current && len(current.InOrder()) > 0 {
		from = current.InOrder()[0]
	}
	notifiedHere := m.Past().Notified(m.cellsHere()) // which do not count until the task has ended on every host
	for _, h := range m.hostsIn(current) {
		names, handlers := s.run.Ledger.Owed(h)
		names = append(names, notifiedHere[h.Name]...)
		for _, handler := range handlers {
			names = append(names, handler.NameToNotify(handler.Qualify(handler.Title())))
		}
		m.Owe(cellAt(from, h), names)
	}
}

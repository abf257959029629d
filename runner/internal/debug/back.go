package debug

import (
	"context"
	"slices"

	"playhead/runner/event"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/undo"
	"playhead/runner/steer"
)

// back returns to before a task: it restores the files that were written since, and takes those cells back.
func (s *Session) back(ctx context.Context, m *move, r steer.Move) steer.Reply {
	moved, cells := s.describeMove(m), m.cellsFromTarget()
	moved.Stops = true
	changes, stands := s.changesOf(m.Past(), cells)
	owed := m.handlersThatRan(moved)

	s.run.Executor.ForgetFailures()
	for _, c := range changes {
		if !c.Undoable() {
			moved.Remains = listChange(moved.Remains, c.Machine(), "'"+c.Task+"'", c.Reason)
		}
	}
	lasting := slices.Clone(moved.Remains)
	for _, f := range s.run.Restorer.Preview(ctx, changes) {
		s.listPath(moved, f.Change, f.Path, f.Fate, f.Detail)
	}
	if r.DryRun || len(moved.Remains) > 0 && !r.Anyway {
		m.Finish(false)
		return steer.Reply{Moved: moved}
	}

	// If the run is killed while files are being restored, a resume does these tasks again and takes them for changes.
	for host, names := range owed {
		m.Owe(ledger.CellID{Step: m.to().ID, Host: host}, names)
	}
	m.Redo(cells)
	s.restore(context.WithoutCancel(ctx), moved, changes, lasting, stands)
	m.Forget(slices.DeleteFunc(cells, func(id ledger.CellID) bool { return stands[id] }))
	return s.finishMove(m, event.RewoundBack, moved)
}

// changesOf lists the changes that the latest attempts at some cells have made. It also gives the cells of which a change
// will stand in any case: one that cannot be undone, or one of an earlier attempt.
func (s *Session) changesOf(past *ledger.Past, cells []ledger.CellID) (changes []undo.Change, stands map[ledger.CellID]bool) {
	chosen := make(map[ledger.CellID]bool, len(cells))
	for _, id := range cells {
		chosen[id] = true
	}
	stands = map[ledger.CellID]bool{}
	for _, c := range s.run.Restorer.Store.Changes() {
		id := cellOfChange(c)
		if c.Restored || !chosen[id] {
			continue
		}
		isLatest := c.ID > past.MovedAfter(id)
		if isLatest {
			changes = append(changes, c)
		}
		_, counts := past.Changed(id, c.Item)
		stands[id] = stands[id] || isLatest && !c.Undoable() || !isLatest && counts
	}
	return changes, stands
}

func cellOfChange(c undo.Change) ledger.CellID { return ledger.CellID{Step: c.Step, Host: c.Host} }

// handlersThatRan gives, by host, the names by which to notify again the handlers that have run since the target.
func (m *move) handlersThatRan(moved *steer.Moved) map[string][]string {
	owed := map[string][]string{}
	if m.to().Node().IsHandler { // what notified them stands
		return owed
	}
	for _, step := range m.steps[m.target:] {
		name := step.NameToNotify()
		if name == "" || step.Batch != m.to().Batch {
			continue
		}
		for _, h := range m.hosts {
			if !m.Past().Record(cellAt(step, h)).Ran() {
				continue
			}
			owed[h.Name] = append(owed[h.Name], name)
			if !slices.Contains(moved.Handlers, step.Title()) {
				moved.Handlers = append(moved.Handlers, step.Title())
			}
		}
	}
	return owed
}

func (s *Session) listPath(moved *steer.Moved, c undo.Change, path string, fate undo.Fate, detail string) {
	path, detail = s.run.Stream.Hide(path), s.run.Stream.Hide(detail)
	switch {
	case fate == undo.Restored:
		moved.Restored = listChange(moved.Restored, c.Machine(), path, detail)
	case !fate.Done():
		moved.Remains = listChange(moved.Remains, c.Machine(), path, detail)
	}
}

// listChange adds a machine to the line that says the same of others, or adds a line.
func listChange(list []steer.Change, machine, what, detail string) []steer.Change {
	i := slices.IndexFunc(list, func(c steer.Change) bool { return c.What == what && c.Detail == detail })
	if i < 0 {
		return append(list, steer.Change{Machines: []string{machine}, What: what, Detail: detail})
	}
	if at, listed := slices.BinarySearch(list[i].Machines, machine); !listed {
		list[i].Machines = slices.Insert(list[i].Machines, at, machine)
	}
	return list
}

// restore puts the files back, and corrects what moved says if any was not. It adds the cells of those to stands.
func (s *Session) restore(ctx context.Context, moved *steer.Moved, changes []undo.Change, lasting []steer.Change, stands map[ledger.CellID]bool) {
	moved.Remains = lasting
	for _, result := range s.run.Restorer.Restore(ctx, changes) {
		if result.Fate.Done() {
			continue
		}
		stands[cellOfChange(result.Change)] = true
		s.listPath(moved, result.Change, result.Path, result.Fate, result.Detail)
		for i, line := range moved.Restored {
			if line.What == s.run.Stream.Hide(result.Path) {
				moved.Restored[i].Machines = slices.DeleteFunc(line.Machines, func(name string) bool { return name == result.Change.Machine() })
			}
		}
	}
	moved.Restored = slices.DeleteFunc(moved.Restored, func(line steer.Change) bool { return len(line.Machines) == 0 })
	s.run.Executor.TimePassed()
}

package ledger

import (
	"errors"
	"slices"

	"playhead/runner/event"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// This file moves hosts to another place in the run. Each move is only written down: it takes effect when the ledger is
// next built from the journal.

// Redo takes cells back. One that made a change counts as changed when it is done again, and notifies again.
func (l *Ledger) Redo(cells []CellID) { l.void(voidEntry{Cells: cells}) }

// Forget takes cells back as if they had never run.
func (l *Ledger) Forget(cells []CellID) {
	l.void(voidEntry{Cells: cells, Forget: true})
}

// JumpBack is Forget, except that the cells' hosts have their variables from a step on, and that the end of the run
// still reports their changes.
func (l *Ledger) JumpBack(cells []CellID, to event.StepKey) {
	l.void(voidEntry{Cells: cells, Forget: true, KeepAt: to})
}

func (l *Ledger) void(e voidEntry) {
	if len(e.Cells) > 0 {
		e.LatestChange = l.LatestChange()
		l.writeMove(&entry{Void: &e})
	}
}

// JumpOver leaves cells out of the run, but for those that are finished.
func (l *Ledger) JumpOver(cells []CellID) {
	if len(cells) > 0 {
		l.writeMove(&entry{Jumped: cells})
	}
}

// Owe makes a host notify some names when it comes to a step.
func (l *Ledger) Owe(at CellID, names []string) {
	if len(names) > 0 {
		l.journal.add(&entry{Owed: &owedEntry{Cell: at, Names: names}})
	}
}

// Accept writes down the differences that the operator has chosen to go on with, so that no later resume asks again.
func (l *Ledger) Accept(keys []string) {
	if len(keys) > 0 {
		l.writeMove(&entry{Accepted: keys})
	}
}

func (l *Ledger) writeMove(e *entry) {
	if l.journal != nil {
		l.journal.syncTo(l.journal.add(e))
	}
}

// Arrive gives hosts that have come to a step what the operator left for them there: variables, and handlers to run.
func (l *Ledger) Arrive(step event.StepKey, hosts []*Host) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.unrestored) > 0 {
		l.restoreFixes(step, hosts)
	}
	if len(l.past.kept)+len(l.past.owed) == 0 {
		return
	}
	for _, h := range hosts {
		id := CellID{step, h.Name}
		oldestFirst := func(a, b keptCell) int { return int(a.record.serial - b.record.serial) }
		for _, kept := range slices.SortedFunc(slices.Values(l.past.kept[id]), oldestFirst) {
			l.giveKept(h, kept)
		}
		for _, n := range l.past.owed[id] {
			h.notify(n)
		}
	}
}

// giveKept gives a host the variables of a cell that it has jumped back over.
func (l *Ledger) giveKept(h *Host, kept keptCell) {
	written := l.past.Written(kept.step)
	c := &Cell{
		Host: h, Title: written.Title, Node: &playbook.Node{Pos: templating.Pos(written.Pos)},
		Turns: kept.record.Turns(), Looped: kept.record.looped,
	}
	for _, t := range c.Turns {
		if t.Effects.FactsTo == "" {
			c.give(h.Vars, t.Effects)
		} else {
			c.give(l.store.Host(t.Effects.FactsTo), t.Effects)
		}
	}
	if name := c.Turns[0].recalled.Register; name != "" {
		h.Vars.Put(vars.Set, name, c.Result(), c.source("register", c.lastTurn()))
	}
}

// ErrNoJournal refuses a move in a run that cannot be built again.
var ErrNoJournal = errors.New("this run has no journal, so it cannot be moved")

// Mover writes down one move of the operator's.
type Mover struct {
	*Ledger // only to write to; its Past is all that the journal held when the move began
	finish  func(moved bool)
}

// BeginMove is for a run that waits at a stop, or one that has ended. Call Finish after it.
func (l *Ledger) BeginMove(ended bool) (*Mover, error) {
	if l.journal == nil {
		return nil, ErrNoJournal
	}
	if !ended {
		past, err := l.journal.Read()
		// What the walkers do on their way out is not to count.
		return &Mover{&Ledger{LatestChange: l.LatestChange, journal: l.journal, past: past}, l.journal.Pause}, err
	}
	journal, past, wasGone, err := l.journal.reopen()
	finish := func(moved bool) { journal.Close(moved || !wasGone) }
	return &Mover{&Ledger{LatestChange: l.LatestChange, journal: journal, past: past}, finish}, err
}

// Finish ends a move, which may have come to nothing.
func (m *Mover) Finish(moved bool) { m.finish(moved) }

package ledger

import (
	"playhead/runner/event"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// This file is what the walker tells the journal about the run's shape, and what it asks back when the run is resumed.

// Mark is a moment in one host's way through the run.
type Mark struct{ after serial }

// Mark gives the moment that a host has reached.
func (l *Ledger) Mark(h *Host) Mark {
	l.mu.Lock()
	defer l.mu.Unlock()
	return Mark{h.last}
}

// GoBack makes a resumed run do again all that a host has done since the start of a block, because the block's
// clean-up may have undone it.
func (l *Ledger) GoBack(h *Host, start Mark) {
	l.journal.add(&entry{Back: &backEntry{Host: h.Name, After: start.after, Block: true}})
}

// pickUpHere makes a resumed run go on where a host has left the run, and forget what it did on the way out.
func (l *Ledger) pickUpHere(h *Host) {
	if start := h.Position.InRescue; start != nil {
		l.GoBack(h, *start)
		return
	}
	l.journal.add(&entry{Back: &backEntry{Host: h.Name, After: h.last}})
}

// KeepExtra writes down the values of -e that a resumed run was given.
func (l *Ledger) KeepExtra(values []string) {
	if values != nil {
		l.journal.add(&entry{Extra: values})
	}
}

// RestoreFixes gives hosts what the operator had set or gathered. A variable that is given anew loses its override.
func (l *Ledger) RestoreFixes(givenAnew func(name string) bool) {
	for _, set := range l.past.sets {
		h := l.store.Host(set.Host)
		if set.Facts {
			gather(h, set.values)
			continue
		}
		for key, value := range set.values.All() {
			if name := templating.Str(key); !givenAnew(name) {
				h.Put(vars.Override, name, value, &vars.Source{Origin: setInDebugger, Hidden: set.Hidden})
			}
		}
	}
}

// Past is what the journal held when the run was resumed.
func (l *Ledger) Past() *Past { return l.past }

// KeepAnswers writes down what a play's vars_prompt was told.
func (l *Ledger) KeepAnswers(play event.Key, answers *templating.Dict) {
	if answers.Len() == 0 {
		return
	}
	l.journal.add(&entry{Answers: play, values: []any{answers}})
	l.journal.write()
}

// KeepBatches writes down a play's hosts, whose order may have been shuffled.
func (l *Ledger) KeepBatches(play event.Key, batches [][]*Host) {
	kept := &playEntry{Key: play}
	for _, hosts := range batches {
		kept.Batches = append(kept.Batches, Names(hosts))
	}
	l.journal.add(&entry{Play: kept})
}

// Written is a step as the playbook had it, so that a resumed run can tell what has been edited.
type Written struct {
	Key    event.Key
	Digest string // empty for a step that is gone
	Title  string
	Pos    event.Pos
}

// KeepOutline writes down steps that the journal does not have yet in this form.
func (l *Ledger) KeepOutline(steps []Written) { l.journal.addOutline(steps) }

// Begun is a task that hosts have reached, with what was rendered for them all.
type Begun struct {
	Step  event.StepKey
	Title string
	Once  Once
	// Hosts is set if the task runs once or may change a machine.
	Hosts   []string
	Changes bool
}

// Once says whether one host does a task for all.
type Once int

// The ways in which a task runs once.
const (
	ForEach  Once = iota
	RunOnce       // by the keyword
	ByNature      // as meta: end_play does
	Unshared      // as pause does: the other hosts do not receive its result
)

// Begin writes down that hosts have reached a task. If it may change a machine, Begin first waits until their last
// such task is safe on disk, so that a power cut leaves at most two of each host's tasks in doubt.
func (l *Ledger) Begin(b Begun, hosts []*Host) {
	if l.journal == nil {
		return
	}
	if b.Once != ForEach || b.Changes {
		b.Hosts = Names(hosts)
	}
	b.Title = l.stream.Hide(b.Title) // a resumed run does not render it, and so would not know its secrets
	l.journal.begin(&b)
}

// End writes down that hosts are through a task, without waiting for the disk.
func (l *Ledger) End() { l.journal.writeSoon() }

// Recall fills in a cell that an earlier run finished, and reports whether there is one that is newer than since.
func (l *Ledger) Recall(c *Cell, since Mark) bool {
	r := l.past.cells[cellID{c.Step, c.Host.Name}]
	if r == nil || !r.finished() || r.serial < since.after {
		return false
	}
	c.recalled, c.serial, c.Looped = r, r.serial, r.looped
	for _, item := range r.order {
		l.Commit(c, r.turns[item].turn)
	}
	return true
}

// RecallTurn gives an item that an earlier run finished, of a loop that it did not finish, or nil.
func (l *Ledger) RecallTurn(c *Cell, item string) *Turn {
	r := l.past.cells[cellID{c.Step, c.Host.Name}]
	if r == nil || r.finished() || item == "" || !c.Slow {
		return nil
	}
	if t, ok := r.turns[item]; ok && !t.final {
		return t.turn
	}
	return nil
}

// InFlight reports whether an earlier run may have sent a turn, and never heard how it ended. Ask once for each turn.
func (l *Ledger) InFlight(c *Cell, item string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	id := turnID{Step: c.Step, Host: c.Host.Name, Item: item}
	_, sent := l.past.sent[id]
	return l.past.doubts(id) || sent
}

// ReportEarlierFixes lists the mends that were made at a step before the run was resumed. The step "" has those of no step.
func (l *Ledger) ReportEarlierFixes(step event.StepKey, row int) {
	l.mu.Lock()
	mends := l.past.told[step]
	delete(l.past.told, step)
	l.mu.Unlock()
	for _, e := range mends {
		l.postEarlier(row, *e)
	}
}

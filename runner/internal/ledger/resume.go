package ledger

import (
	"cmp"

	"playhead/runner/event"
	"playhead/runner/lib/lists"
	"playhead/templating"
)

// This file is what the walker tells the journal about the run's shape, and what it asks back when the run is resumed.

// Mark is a moment in one host's way through the run.
type Mark struct{ after serial }

// Marks has a moment for each of some hosts.
type Marks map[*Host]Mark

// Latest gives the last of the moments of some hosts.
func (m Marks) Latest(hosts []*Host) Mark {
	var latest Mark
	if m == nil {
		return latest
	}
	for _, h := range hosts {
		latest.after = max(latest.after, m[h].after)
	}
	return latest
}

// Mark gives the moment that a host has reached.
func (l *Ledger) Mark(h *Host) Mark {
	l.mu.Lock()
	defer l.mu.Unlock()
	return Mark{h.last}
}

// BeginCleanup says that a host will not finish a block, and is about to run its always section. A resumed run goes on where
// the host stopped, or at the block's start if the section sends anything that may undo the block's work.
func (l *Ledger) BeginCleanup(h *Host, start Mark) {
	l.journal.forgetFromNow(h.Name)
	h.Position.InCleanup = &start
}

// HandleFailure says that a rescue or an always section begins for a host that has failed, so that a resumed run goes on with that.
func (l *Ledger) HandleFailure(h *Host) { l.journal.add(&entry{Handled: h.Name}) }

// goBack makes a resumed run do again all that a host has done since the start of a block.
func (l *Ledger) goBack(h *Host, start Mark) {
	l.journal.add(&entry{Back: &backEntry{Host: h.Name, After: start.after, Block: true}})
}

// pickUpHere makes a resumed run go on where a host has left the run, and forget what it does on the way out. What it
// finished in earlier attempts stands. A host in a rescue goes back to the block's start, since the rescue may have undone
// the block, unless its own failure led there and only another host's keeps it from finishing the rescue.
func (l *Ledger) pickUpHere(h *Host, ownFailure bool) {
	if start := h.Position.InRescue; start != nil && (ownFailure || h.unfinished.Because != "") {
		l.goBack(h, *start)
		return
	}
	l.journal.forgetFromNow(h.Name)
}

// KeepExtra writes down the values of -e that a resumed run was given.
func (l *Ledger) KeepExtra(values []string) {
	if values != nil {
		l.journal.add(&entry{Extra: values})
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
	l.journal.add(&entry{Play: &playEntry{Key: play, Batches: lists.Map(batches, Names)}})
}

// Written is a step as the playbook had it, so that a resumed run can tell what has been edited.
type Written struct {
	Key    event.Key
	Digest string    // of a task
	Parent event.Key // of a step that holds others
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
	Handler bool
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

// Recall fills in a cell that the journal has, and reports whether it has one that is newer than since.
func (l *Ledger) Recall(c *Cell, since Mark) bool {
	if !l.Recalls(c, since) {
		return false
	}
	r := l.past.cells[c.ID()]
	if r.outdated {
		c.replaces = r.serial
		return false
	}
	c.recalled, c.serial, c.Looped = r, r.serial, r.looped
	for _, item := range r.order {
		l.Commit(c, r.get(item).turn)
	}
	return true
}

// Recalls reports whether the journal has the whole of a cell, from after since.
func (l *Ledger) Recalls(c *Cell, since Mark) bool {
	r := l.past.cells[c.ID()]
	return r.counts() && r.serial >= since.after
}

// Ahead gives, by name, the hosts that earlier attempts had taken further than they are now, before a cell ended.
func (l *Ledger) Ahead(c *Cell) map[string]bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	ahead := map[string]bool{}
	for id, r := range l.past.cells {
		if h := l.hosts[id.Host]; h != nil && h.last < r.serial && r.serial < c.serial && r.Finished() {
			ahead[id.Host] = true
		}
	}
	return ahead
}

// FinishedBefore reports whether an earlier attempt had taken a host through a step before a cell ended.
func (l *Ledger) FinishedBefore(step event.StepKey, h *Host, c *Cell) bool {
	r := l.past.recordFor(step, h.Name)
	return r.Finished() && r.serial < c.serial
}

// Outdate has a finished cell that needs no host done again, since it would now give something else. The cell keeps
// its place among the host's others.
func (l *Ledger) Outdate(c *Cell) { l.past.cells[c.ID()].outdated = true }

// Replaces gives the record of an outdated cell that c is done in place of, or nil.
func (l *Ledger) Replaces(c *Cell) *Record {
	if c.replaces == 0 {
		return nil
	}
	return l.past.cells[c.ID()]
}

// RecallTurn gives an item that an earlier run finished, of a loop that it did not finish, or nil.
func (l *Ledger) RecallTurn(c *Cell, item string) *Turn {
	r := l.past.recordFor(c.Step, c.Host.Name)
	if r.Finished() || item == "" || !c.Slow {
		return nil
	}
	return r.Turn(item)
}

// InFlight reports whether an earlier run may have sent a turn, and never heard how it ended. Ask once for each turn.
func (l *Ledger) InFlight(c *Cell, item string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	id := turnID{Step: c.Step, Host: c.Host.Name, Item: item}
	// A task that runs once may have been sent for a host that is now left out.
	_, sent := l.past.sent[turnID{Step: c.Step, Host: cmp.Or(l.past.Doer(c.Step), id.Host), Item: item}]
	return l.past.doubts(id) || sent
}

// ReportEarlierFixes lists the fixes that were made at a step before the run was resumed. The step "" has those of no step.
func (l *Ledger) ReportEarlierFixes(step event.StepKey, row int) {
	if len(l.past.told[step]) == 0 || !l.markReported(step) {
		return
	}
	for _, e := range l.past.told[step] {
		l.postEarlier(row, *e)
	}
}

// markReported notes that clients have a step's fixes, and reports whether that is news.
func (l *Ledger) markReported(step event.StepKey) bool {
	_, known := l.reported.LoadOrStore(step, true)
	return !known
}

package ledger

import (
	"slices"
	"strings"

	"playhead/runner/event"
)

// This file remembers the work that the operator went back over and that was not undone, for the recap and "Left undone".

// try is what a cell had done when it was taken back.
type try struct {
	step      event.StepKey
	changed   bool
	delegated []Place
	jumped    bool // over, so that no later back restores it
}

// noteTry is for a cell that is about to be taken back.
func (p *Past) noteTry(id CellID, void *voidEntry) {
	tries := p.tries[id.Host]
	isJump := void.KeepAt != ""
	if void.Forget && !isJump {
		p.tries[id.Host] = slices.DeleteFunc(tries, func(t try) bool { return t.step == id.Step && !t.jumped })
		return
	}
	if t := p.tryOf(id); t.changed || t.delegated != nil {
		tries = append(tries, t)
	}
	for i := range tries {
		if isJump && tries[i].step == id.Step {
			tries[i].jumped = true
		}
	}
	p.tries[id.Host] = tries
}

func (p *Past) tryOf(id CellID) try {
	t := try{step: id.Step}
	r, begun := p.cells[id], p.begun[id.Step]
	if r == nil || !p.mayChange(id.Step) {
		return t
	}
	for turn := range r.each {
		e := turn.Effects
		t.changed = t.changed || e.Verdict.countsAsChanged()
		done := Place{Title: begun.Title, Machine: e.Machine, Changed: e.Verdict.Changed, step: id.Step, serial: r.serial, takenBack: p.entries}
		done.Once = begun.Once != ForEach
		if e.ranOnDelegate() && !slices.Contains(t.delegated, done) {
			t.delegated = append(t.delegated, done)
		}
	}
	slices.SortFunc(t.delegated, func(a, b Place) int { return strings.Compare(a.Machine, b.Machine) })
	return t
}

// meetEarlierTries makes a cell's earlier tries part of its host's batch. It needs the ledger's lock, as do the next two.
func (l *Ledger) meetEarlierTries(c *Cell) {
	left := &c.Host.unfinished
	for _, t := range l.past.tries[c.Host.Name] {
		if t.step == c.Step {
			l.metAgain[c.ID()] = c.Total().countsAsChanged()
			left.Delegated = append(left.Delegated, t.delegated...)
		}
	}
}

// uncountedChanges is how many of a host's tasks made a change only in an earlier try.
func (l *Ledger) uncountedChanges(host string) int {
	steps := map[event.StepKey]bool{}
	for _, t := range l.past.tries[host] {
		if t.changed && !l.metAgain[CellID{t.step, host}] {
			steps[t.step] = true
		}
	}
	return len(steps)
}

func (l *Ledger) delegatedAhead(host string) []Place {
	var places []Place
	for _, t := range l.past.tries[host] {
		if _, met := l.metAgain[CellID{t.step, host}]; !met {
			places = append(places, t.delegated...)
		}
	}
	return places
}

// DelegatedAhead lists what earlier tries did for a host on other machines, at tasks that it has not come to again.
func (l *Ledger) DelegatedAhead(host string) []Place {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.delegatedAhead(host)
}

// Ran reports whether a delegated task has run for the host. An earlier try counts until its delegate is changed again:
// to have enabled a host says nothing once it has been drained a second time.
func (u Unfinished) Ran(step event.StepKey) bool {
	return slices.ContainsFunc(u.Delegated, func(done Place) bool {
		isLater := func(other Place) bool {
			return other.Changed && other.Machine == done.Machine && other.serial > done.takenBack
		}
		return done.step == step && (done.takenBack == 0 || !slices.ContainsFunc(u.Delegated, isLater))
	})
}

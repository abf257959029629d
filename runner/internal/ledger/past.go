package ledger

import (
	"maps"
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/templating"
)

// Past is a journal folded into what still stands: the cells that are not to be done again, and those in doubt.
type Past struct {
	Extra   []string
	Outline map[event.Key]Written
	Answers map[event.Key]*templating.Dict
	Batches map[event.Key][][]string

	entries serial
	routes  routes
	vaults  map[string]bool
	cells   map[cellID]*recorded
	begun   map[event.StepKey]*Begun
	doers   map[event.StepKey]string // who did a task that runs once
	sent    map[turnID]serial
	sets    []pastSet
	mends   map[cellID]Fix
	told    map[event.StepKey][]*event.Event
	trouble map[event.Key]bool // the steps at which a host that goes on had failed

	// These are about the process that wrote last.
	boot   string
	closed bool
	backs  map[string]backEntry
	last   map[string]event.StepKey // by host, the last task that may have changed a machine

	// After a power cut: by host, how many more of its cells may have been sent although the journal does not say so.
	unsynced map[string]int
	doubted  map[cellID]bool
}

type cellID struct {
	step event.StepKey
	host string
}

type pastSet struct {
	setEntry
	values *templating.Dict
}

// recorded is what the journal has of one cell.
type recorded struct {
	serial   serial
	turns    map[string]recordedTurn
	order    []string // of the turns, once the cell has ended
	looped   bool
	summary  *event.Event
	forgiven bool
}

type recordedTurn struct {
	turn  *Turn
	final bool
}

// failed reports whether the cell's host left the run by it.
func (r *recorded) failed() bool {
	return !r.forgiven && slices.ContainsFunc(r.order, func(item string) bool { return r.turns[item].final })
}

func (r *recorded) finished() bool { return r.order != nil && !r.failed() }

func (r *recorded) troubled() bool {
	for _, t := range r.turns {
		if v := t.turn.Effects.Verdict; v.Trouble() && !v.Ignored {
			return true
		}
	}
	return false
}

func newPast() *Past {
	return &Past{
		Outline: map[event.Key]Written{}, Answers: map[event.Key]*templating.Dict{}, Batches: map[event.Key][][]string{},
		routes: routes{}, vaults: map[string]bool{}, cells: map[cellID]*recorded{}, begun: map[event.StepKey]*Begun{}, doers: map[event.StepKey]string{},
		sent: map[turnID]serial{}, mends: map[cellID]Fix{}, told: map[event.StepKey][]*event.Event{}, trouble: map[event.Key]bool{},
		backs: map[string]backEntry{}, last: map[string]event.StepKey{}, unsynced: map[string]int{}, doubted: map[cellID]bool{},
	}
}

func (p *Past) take(e *entry) {
	p.entries++
	switch {
	case e.Sitting != nil:
		p.endSitting(e.Sitting.Boot)
	case e.Vaults != nil:
		p.vaults[e.Vaults[0]] = true
	case e.Extra != nil:
		p.Extra = append(p.Extra, e.Extra...)
	case e.Answers != "":
		p.Answers[e.Answers] = e.value(0)
	case e.Play != nil:
		p.Batches[e.Play.Key] = e.Play.Batches
	case e.Outline != nil:
		for _, written := range e.Outline {
			p.Outline[written.Key] = written
		}
	case e.Begun != nil:
		p.takeBegun(e.Begun)
	case e.Sent != nil:
		p.takeSent(*e.Sent)
	case e.Answered != nil:
		delete(p.sent, *e.Answered)
	case e.Turn != nil:
		p.takeTurn(e)
	case e.End != nil:
		p.takeEnd(e.End)
	case e.Back != nil:
		p.takeBack(*e.Back)
	case e.Forgiven != "":
		p.forgive(e.Forgiven)
	case e.Set != nil:
		p.sets = append(p.sets, pastSet{*e.Set, e.value(0)})
	case e.Mend != nil:
		p.mends[cellID{e.Mend.Step, e.Mend.Host}] = Fix{Args: e.value(0), Delegate: e.Mend.Delegate}
	case e.Told != nil:
		p.told[e.Told.Step] = append(p.told[e.Told.Step], e.Told)
	case e.Closed:
		p.closed = true
	}
}

func (p *Past) takeBegun(b *Begun) {
	p.begun[b.Step] = b
	if !b.Changes {
		return
	}
	for _, host := range b.Hosts {
		p.last[host] = b.Step
	}
}

func (p *Past) takeSent(id turnID) {
	p.sent[id] = p.entries
	if r := p.cells[cellID{id.Step, id.Host}]; r != nil {
		delete(r.turns, id.Item)
		r.order = nil
	}
}

func (p *Past) cell(step event.StepKey, host string) *recorded {
	id := cellID{step, host}
	if p.cells[id] == nil {
		p.cells[id] = &recorded{turns: map[string]recordedTurn{}}
	}
	if b := p.begun[step]; b != nil && b.Once != ForEach {
		p.doers[step] = host
	}
	p.cells[id].serial = p.entries
	return p.cells[id]
}

var onlyTurn = []string{""}

func (p *Past) takeTurn(e *entry) {
	id := e.Turn.ID
	delete(p.sent, id)
	p.routes.restore(id.Host, &e.Turn.Told)
	r := p.cell(id.Step, id.Host)
	r.turns[id.Item] = recordedTurn{e.turn(p.entries), e.Turn.Final}
	r.order, r.looped, r.summary = nil, false, nil
	if id.Item == "" {
		r.order = onlyTurn
		p.heardOf(id.Step, id.Host)
	}
}

func (p *Past) takeEnd(end *endEntry) {
	r := p.cell(end.Step, end.Host)
	if !slices.ContainsFunc(end.Items, func(item string) bool { return r.turns[item].turn == nil }) {
		r.order, r.looped, r.summary = end.Items, true, end.Summary
		p.heardOf(end.Step, end.Host)
	}
}

// heardOf counts a cell off a host's doubts from an earlier power cut, since the operator has dealt with it.
func (p *Past) heardOf(step event.StepKey, host string) {
	if p.unsynced[host] > 0 && p.last[host] == step {
		p.unsynced[host]--
	}
}

func (p *Past) takeBack(back backEntry) {
	if earlier, ok := p.backs[back.Host]; ok {
		back.After, back.Block = min(back.After, earlier.After), back.Block || earlier.Block
	}
	p.backs[back.Host] = back
}

func (p *Past) forgive(host string) {
	delete(p.backs, host)
	for id, r := range p.cells {
		if id.host == host {
			r.forgiven = true
		}
	}
}

// endSitting applies what the last process left for the next: hosts go back, and a power cut leaves doubts.
func (p *Past) endSitting(boot string) {
	if !p.closed && (boot != p.boot || boot == "") {
		for host, step := range p.last {
			p.unsynced[host] = 2
			if r := p.cells[cellID{step, host}]; r != nil && r.order != nil {
				p.unsynced[host] = 1
			}
		}
	}
	clear(p.trouble)
	for id, r := range p.cells {
		void := p.voids(id, r)
		if r.failed() || (void || r.order == nil) && r.troubled() {
			p.trouble[keyOf(id.step)] = true
		}
		if void {
			delete(p.cells, id)
		}
	}
	maps.DeleteFunc(p.sent, func(id turnID, at serial) bool {
		back := p.backs[id.Host]
		return back.Block && at > back.After
	})
	p.boot, p.closed = boot, false
	clear(p.backs)
	clear(p.last)
}

// voids reports whether a host goes back to before a cell. A task that ran once stands while any of its hosts does not.
func (p *Past) voids(id cellID, r *recorded) bool {
	goesBack := func(host string) bool {
		back, ok := p.backs[host]
		return ok && r.serial > back.After && (back.Block || r.order != nil)
	}
	if b := p.begun[id.step]; b != nil && b.Once != ForEach && r.finished() {
		return !slices.ContainsFunc(b.Hosts, func(host string) bool { return !goesBack(host) })
	}
	return goesBack(id.host)
}

// doubts reports whether a power cut may have lost the record of a turn. It needs the ledger's lock.
func (p *Past) doubts(id turnID) bool {
	cell := cellID{id.Step, id.Host}
	if p.unsynced[id.Host] > 0 && !p.doubted[cell] {
		p.unsynced[id.Host]--
		p.doubted[cell] = true
	}
	return p.doubted[cell]
}

func keyOf(step event.StepKey) event.Key {
	key, _, _ := strings.Cut(string(step), ".")
	return event.Key(key)
}

// Begun gives a task as an earlier run rendered it, or nil.
func (p *Past) Begun(step event.StepKey) *Begun { return p.begun[step] }

// Finished reports whether a host has done a task, or for one that runs once whether any host has.
func (p *Past) Finished(step event.StepKey, host string) bool {
	if doer, once := p.doers[step]; once {
		host = doer
	}
	r := p.cells[cellID{step, host}]
	return r != nil && r.finished()
}

// Doer names the host that did, or began, a task that runs once, or is empty.
func (p *Past) Doer(step event.StepKey) string {
	for id := range p.sent {
		if id.Step == step {
			return id.Host
		}
	}
	return p.doers[step]
}

// Fix gives what the operator had changed in a cell.
func (p *Past) Fix(c *Cell) Fix { return p.mends[cellID{c.Step, c.Host.Name}] }

// Progress is how far a run had got with its steps, whichever the batch.
type Progress struct {
	// Finished has the steps that some host has done, and that none has failed at or has in flight.
	Finished map[event.Key]bool
	// Included has what each include brought in for one host or another.
	Included map[event.Key][][]*Include
}

// Progress sums the cells up by step.
func (p *Past) Progress() Progress {
	progress := Progress{Finished: map[event.Key]bool{}, Included: map[event.Key][][]*Include{}}
	for id, r := range p.cells {
		if !r.finished() {
			continue
		}
		key := keyOf(id.step)
		progress.Finished[key] = true
		var included []*Include
		for _, item := range r.order {
			if in := r.turns[item].turn.Effects.Include; in != nil {
				included = append(included, in)
			}
		}
		if included != nil {
			progress.Included[key] = append(progress.Included[key], included)
		}
	}
	for key := range p.trouble {
		delete(progress.Finished, key)
	}
	for id := range p.sent {
		delete(progress.Finished, keyOf(id.Step))
	}
	return progress
}

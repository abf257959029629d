package ledger

import (
	"cmp"
	"slices"

	"playhead/runner/event"
)

// This file folds a journal's entries into a Past.

func (p *Past) take(e *entry) {
	p.entries++
	switch {
	case e.Sitting != nil:
		p.endAttempt(e.Sitting.Boot)
	case e.Vaults != nil:
		p.vaults[e.Vaults[0]] = true
	case e.Extra != nil:
		p.Extra = append(p.Extra, e.Extra...)
	case e.Answers != "":
		p.Answers[e.Answers] = e.value(0)
	case e.Play != nil:
		p.Batches[e.Play.Key] = e.Play.Batches
	case e.Outline != nil:
		p.takeOutline(e.Outline)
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
	case e.Handled != "":
		delete(p.unhandled, e.Handled)
	case e.Set != nil:
		p.sets = append(p.sets, pastSet{*e.Set, e.value(0), p.entries})
	case e.Mend != nil:
		p.fixes[CellID{e.Mend.Step, e.Mend.Host}] = Fix{Args: e.value(0), Delegate: e.Mend.Delegate}
	case e.Told != nil:
		p.told[e.Told.Step] = append(p.told[e.Told.Step], e.Told)
	case e.Void != nil:
		p.takeVoid(e.Void)
	case e.Owed != nil:
		for _, name := range e.Owed.Names {
			p.owed[e.Owed.Cell] = append(p.owed[e.Owed.Cell], notification{name, p.entries})
		}
	case e.Jumped != nil:
		for _, id := range e.Jumped {
			p.jumped[id] = true
		}
	case e.Accepted != nil:
		for _, key := range e.Accepted {
			p.Accepted[key] = true
		}
	case e.Closed:
		p.closed = true
	}
}

func (p *Past) takeOutline(steps []Written) {
	for _, written := range steps {
		if _, known := p.Outline[written.Key]; !known && written.Parent != "" {
			p.holders[written.Parent] = append(p.holders[written.Parent], written.Key)
		}
		p.Outline[written.Key] = written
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
	p.handOver(CellID{id.Step, id.Host})
	p.sent[id] = p.entries
	if r := p.cells[CellID{id.Step, id.Host}]; r != nil {
		p.noteChange(id, r.get(id.Item).turn)
		r.set(id.Item, recordedTurn{})
		r.order = nil
	}
}

// noteChange remembers whether a turn that is being taken back had changed anything. t may be nil.
func (p *Past) noteChange(id turnID, t *Turn) {
	if t != nil && (t.Effects.Verdict.Changed || t.Effects.Verdict.Skipped && t.Effects.Notify != nil) && p.mayChange(id.Step) {
		p.changed[id] = t.Effects.Notify
	}
}

func (p *Past) mayChange(step event.StepKey) bool {
	return p.begun[step] != nil && p.begun[step].Changes
}

// touch gives the record of a cell that an entry is about. at is the cell's place in the run.
func (p *Past) touch(id CellID, at serial) *Record {
	p.handOver(id)
	if p.cells[id] == nil {
		p.cells[id] = &Record{}
	}
	delete(p.cleaned, id)
	r := p.cells[id]
	r.serial = cmp.Or(at, p.entries)
	r.recent = true
	r.forgiven = false
	return r
}

// handOver makes a host the one that does a task which runs once. What another host had begun of it becomes this one's.
func (p *Past) handOver(to CellID) {
	if b := p.begun[to.Step]; b == nil || b.Once == ForEach {
		return
	}
	from := CellID{to.Step, p.Doer(to.Step)}
	p.doers[to.Step] = to.Host
	if from == to || from.Host == "" {
		return
	}
	if r := p.cells[from]; r != nil && !r.Finished() {
		p.cells[to] = r
		delete(p.cells, from)
	}
	for id, at := range p.sent {
		if id.Step == from.Step && id.Host == from.Host {
			delete(p.sent, id)
			p.sent[turnID{Step: to.Step, Host: to.Host, Item: id.Item}] = at
		}
	}
}

var onlyTurn = []string{""}

func (p *Past) takeTurn(e *entry) {
	kept, id := e.Turn, e.Turn.ID
	p.routes.restore(id.Host, &kept.Told)
	kept.Told.setAside(p.results)
	p.Unchecked = p.Unchecked || kept.Given == ""
	r := p.touch(CellID{id.Step, id.Host}, kept.At)
	delete(p.sent, id)
	t := e.turn(p.entries)
	stopped := kept.Held && kept.Verdict.Trouble() && !kept.Verdict.Ignored
	r.set(id.Item, recordedTurn{turn: t, final: kept.Final, held: stopped})
	if kept.Told.Status == event.Rescued && kept.Given != "" { // format 1 does not say when a rescue begins
		p.unhandled[id.Host] = append(p.unhandled[id.Host], id)
	}
	r.order, r.looped, r.summary = nil, false, nil
	r.loopAnswers = cmp.Or(t.LoopAnswers, r.loopAnswers)
	if id.Item == "" {
		r.order = onlyTurn
		p.settleDoubt(id.Step, id.Host)
	}
}

func (p *Past) takeEnd(end *endEntry) {
	r := p.touch(CellID{end.Step, end.Host}, end.At)
	if !slices.ContainsFunc(end.Items, func(item string) bool { return r.get(item).turn == nil }) {
		r.order, r.looped, r.summary = end.Items, true, end.Summary
		p.settleDoubt(end.Step, end.Host)
	}
}

// settleDoubt notes that a task's result is known, so that one fewer may have been lost in an earlier power cut.
func (p *Past) settleDoubt(step event.StepKey, host string) {
	if p.unsynced[host] > 0 && p.last[host] == step {
		p.unsynced[host]--
	}
}

func (p *Past) takeBack(back backEntry) {
	pending := pendingBack{back, p.entries}
	if earlier, ok := p.backs[back.Host]; ok {
		pending.After = min(back.After, earlier.After)
		pending.Block = back.Block || earlier.Block
		pending.since = earlier.since
	}
	p.backs[back.Host] = pending
}

func (p *Past) forgive(host string) {
	delete(p.backs, host)
	for id, r := range p.cells {
		if id.Host == host {
			r.forgiven = true
		}
	}
}

// takeVoid takes cells back, and with them the failures that came since the first of them.
func (p *Past) takeVoid(void *voidEntry) {
	first := p.entries
	all := make(map[CellID]bool, len(void.Cells))
	for _, id := range void.Cells {
		all[id] = true
		if r := p.cells[id]; r != nil {
			first = min(first, r.serial)
		}
		if void.KeepAt != "" {
			p.keep(id, void.KeepAt)
		}
		p.noteTry(id, void)
		p.void(id)
		p.moved[id] = void.LatestChange
		delete(p.jumped, id)
	}
	for id := range all {
		if p.backs[id.Host].since > first {
			delete(p.backs, id.Host)
		}
	}
	p.voidSent(func(id turnID, _ serial) bool { return all[CellID{id.Step, id.Host}] })
	if !void.Forget {
		return
	}
	for id := range p.changed {
		if all[CellID{id.Step, id.Host}] {
			delete(p.changed, id)
		}
	}
}

// keep sets a cell's variables aside for when its hosts come to a step.
func (p *Past) keep(id CellID, at event.StepKey) {
	if target := (CellID{at, id.Host}); id != target && p.kept[id] != nil {
		p.kept[target] = append(p.kept[target], p.kept[id]...)
	}
	r := p.cells[id]
	if r == nil || r.order == nil {
		return
	}
	hosts := []string{id.Host}
	if b := p.begun[id.Step]; b != nil && b.Once == RunOnce {
		hosts = b.Hosts
	}
	for _, host := range hosts {
		p.kept[CellID{at, host}] = append(p.kept[CellID{at, host}], keptCell{id.Step, r})
	}
}

func (p *Past) void(id CellID) {
	r := p.cells[id]
	if r == nil {
		return
	}
	for t := range r.each {
		p.noteChange(turnID{Step: id.Step, Host: id.Host, Item: t.Item}, t)
	}
	p.voided[id] = true
	delete(p.cells, id)
}

// voidSent lets turns that were in flight be sent again unasked. Each may have made a change.
func (p *Past) voidSent(chosen func(id turnID, at serial) bool) {
	for id, at := range p.sent {
		if chosen(id, at) {
			p.changed[id] = slices.Clip(p.changed[id])
			p.voided[CellID{id.Step, id.Host}] = true
			delete(p.sent, id)
		}
	}
}

// endAttempt applies what the last process left for the next: hosts go back, and a power cut leaves doubts.
func (p *Past) endAttempt(boot string) {
	if !p.closed && (boot != p.boot || boot == "") {
		for host, step := range p.last {
			p.unsynced[host] = 2
			if r := p.cells[CellID{step, host}]; r != nil && r.order != nil {
				p.unsynced[host] = 1
			}
		}
	}
	p.retryUnhandled()
	for id, r := range p.cells {
		r.recent = false
		if !p.goesBackBefore(id, r) {
			continue
		}
		if back := p.backs[id.Host]; back.Block && r.serial > back.since && r.Ran() {
			p.cleaned[id] = r.serial
		}
		p.void(id)
	}
	p.voidSent(func(id turnID, at serial) bool { return p.backs[id.Host].Block && at > p.backs[id.Host].After })
	p.boot, p.closed = boot, false
	clear(p.backs)
	clear(p.last)
}

// retryUnhandled makes a failure that nothing has been done about yet like any other: a resumed run tries its task again.
func (p *Past) retryUnhandled() {
	for _, ids := range p.unhandled {
		for _, id := range ids {
			r := p.cells[CellID{id.Step, id.Host}]
			if t := r.Turn(id.Item); t != nil && t.recalled.Status == event.Rescued {
				r.set(id.Item, recordedTurn{turn: t, final: true})
			}
		}
	}
	clear(p.unhandled)
}

// goesBackBefore reports whether a host goes back to before a cell. A task that ran once, and well, stands while any of its hosts does not.
func (p *Past) goesBackBefore(id CellID, r *Record) bool {
	goesBack := func(host string) bool {
		back, ok := p.backs[host]
		return ok && r.serial > back.After && (back.Block || r.order != nil)
	}
	if b := p.begun[id.Step]; b != nil && b.Once != ForEach && r.Finished() && !r.troubled() {
		return !slices.ContainsFunc(b.Hosts, func(host string) bool { return !goesBack(host) })
	}
	return goesBack(id.Host)
}

package ledger

import (
	"cmp"
	"slices"

	"playhead/runner/event"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/runner/lib/fqcn"
	"playhead/templating"
)

// A cell's effects reach the run in three steps. Commit takes each turn as it ends. Finish gives the host what it has
// learned. Apply, once every host has finished the task, does what concerns the others, in the order of the play.

// Sending must be called before a turn that may change a machine is sent. If the run dies now, the outcome is unknown.
func (l *Ledger) Sending(c *Cell, item string) {
	if start := c.Host.Position.InCleanup; start != nil {
		l.goBack(c.Host, *start)
	}
	l.journal.add(&entry{Sent: &turnID{Step: c.Step, Host: c.Host.Name, Item: item}})
	l.journal.write()
}

// Answered says that an attempt under `until` has ended, so that nothing is in flight until the next.
func (l *Ledger) Answered(c *Cell, item string) {
	l.journal.add(&entry{Answered: &turnID{Step: c.Step, Host: c.Host.Name, Item: item}})
	l.journal.write()
}

// NoteResult writes down a result that does not count yet, so that a run which dies at a stop does not call it unknown.
func (l *Ledger) NoteResult(c *Cell, t *Turn) {
	if c.Slow && !t.Unknown {
		e := turnEntryOf(c, t)
		e.Turn.Held = true
		l.journal.add(e)
		l.journal.write()
	}
}

// Commit adds a turn to its cell.
func (l *Ledger) Commit(c *Cell, t *Turn) {
	if c.Slow && l.journal.listens() && t.recalled == nil && !t.Unknown {
		t.serial = l.journal.add(turnEntryOf(c, t))
		l.journal.write()
	}
	c.forgetOverwritten(t.Effects)
	c.Turns = append(c.Turns, t)
	if !c.Buffered {
		l.post(c)
	}
}

// forgetOverwritten lets go of the last item's variables if this one sets them all again, so that a loop which grows
// a fact does not keep every stage of it.
func (c *Cell) forgetOverwritten(next *Effects) {
	if next.Vars == nil || c.Slow {
		return
	}
	for _, t := range slices.Backward(c.Turns) {
		last := t.Effects
		if last.Vars == nil {
			continue
		}
		for name := range last.Vars.All() {
			if _, again := next.Vars.Get(name); !again {
				return
			}
		}
		if last.FactsTo == next.FactsTo && (last.Facts == nil || next.Facts != nil) {
			last.Vars, last.Facts = nil, nil
		}
		return
	}
}

func (l *Ledger) post(c *Cell) {
	for _, t := range c.Turns[c.posted:] {
		if t.recalled != nil {
			l.postEarlier(c.Row, t.recalled.event(c))
		} else if t.Event != nil {
			l.stream.Post(t.Event)
		}
	}
	c.posted = len(c.Turns)
}

func (l *Ledger) postEarlier(row int, e event.Event) {
	e.Row, e.Earlier = row, true
	l.stream.Send(e)
}

// Finish ends a cell that has at least one turn. summary is the event of a loop's end, or nil.
func (l *Ledger) Finish(c *Cell, summary *emit.Masked) {
	if c.recalled == nil && !c.Unfinished {
		l.journalEnd(c, summary)
		l.journal.writeIfLong()
	}
	l.giveResults(c, c.Host)
	l.post(c)
	switch {
	case summary != nil:
		l.stream.Post(summary)
	case c.recalled != nil && c.recalled.summary != nil:
		l.postEarlier(c.Row, *c.recalled.summary)
	}
}

func (l *Ledger) journalEnd(c *Cell, summary *emit.Masked) {
	if !l.journal.listens() {
		return
	}
	var items []string
	for _, t := range c.Turns {
		if t.Unknown {
			return
		}
		if !c.Slow {
			t.serial = l.journal.add(turnEntryOf(c, t))
		}
		c.serial = t.serial
		items = append(items, t.Item)
	}
	if c.Looped {
		c.serial = l.journal.add(&entry{End: &endEntry{Step: c.Step, Host: c.Host.Name, Items: items, Summary: summary.Stored(), At: c.replaces}})
	}
	c.serial = cmp.Or(c.replaces, c.serial)
	if c.Looped && c.Slow {
		l.journal.write()
	}
}

// giveResults gives a host a cell's facts, but for those meant for a delegate, and its registered result.
func (l *Ledger) giveResults(c *Cell, h *Host) {
	if !c.Total().Trouble() { // one failed item costs a loop all its facts
		for _, t := range c.Turns {
			if t.Effects.FactsTo == "" {
				c.give(h.Vars, t.Effects)
			}
		}
	}
	for _, name := range c.Node.Registers() {
		h.Vars.Put(vars.Set, name, c.registered(name), c.source("register", c.lastTurn()))
	}
}

func (c *Cell) give(to *vars.Host, e *Effects) {
	if e.Facts != nil {
		to.AddFacts(e.Facts, c.source("facts from "+e.Module, e))
	}
	if e.Gathered {
		to.MarkGathered()
	}
	if e.Gathered && fqcn.Base(c.Node.Action) == "gather_facts" {
		to.AddFacts(templating.DictOf(vars.GatheredFact, true), c.source("facts from "+e.Module, e))
	}
	if e.Vars == nil {
		return
	}
	kind, source := vars.Set, c.source(e.Module, e)
	if e.Templates {
		kind = vars.Included
	}
	for key, value := range e.Vars.All() {
		if pos := e.Vars.KeyPos(key); e.Templates && pos.File != "" {
			source = new(*source)
			source.Origin, source.Pos = e.Module, pos
		}
		to.Put(kind, templating.Str(key), value, source)
	}
}

// Sharing is who else a cell's result is for, when its task runs once.
type Sharing struct {
	Covered []*Host // receive its facts and its registered result
	Stats   []*Host // receive its figures, if those are kept for each host
	Batch   []*Host // its work on a delegate was done for all of these
}

// Apply makes a finished cell count.
func (l *Ledger) Apply(c *Cell, with Sharing) {
	for _, h := range with.Covered {
		l.giveResults(c, h)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	c.Host.last = max(c.Host.last, c.serial)
	total := c.Total()
	l.meetEarlierTries(c)
	for _, t := range c.Turns {
		l.share(c, t.Effects, total, with)
	}
	if c.Node.Kind != playbook.Meta || total.Trouble() {
		l.count(c)
	}
}

// share applies what a turn does beyond its own host: a delegate's facts, the inventory and the run's figures.
func (l *Ledger) share(c *Cell, e *Effects, total Verdict, with Sharing) {
	if e.ranOnDelegate() {
		done := Place{Row: c.Row, Title: c.Title, Machine: e.Machine, Changed: e.Verdict.Changed, step: c.Step, serial: c.serial}
		done.Once = with.Batch != nil
		c.Host.unfinished.noteDelegated(done)
		for _, h := range with.Batch {
			h.unfinished.noteDelegated(done)
		}
	}
	if total.Trouble() {
		return
	}
	if e.FactsTo != "" {
		c.give(l.store.Host(e.FactsTo), e)
	}
	if e.Join != nil {
		e.Join.Apply(l.store.Inventory())
		l.joins = append(l.joins, e.Join)
	}
	if e.Stats == nil {
		return
	}
	owners := []string{"_run"}
	if e.Stats.PerHost && with.Stats != nil {
		owners = Names(with.Stats)
	} else if e.Stats.PerHost {
		owners = []string{c.Host.Name}
	}
	for _, owner := range owners {
		if l.stats[owner] == nil {
			l.stats[owner] = templating.NewDict()
		}
		e.Stats.AddTo(l.stats[owner])
	}
}

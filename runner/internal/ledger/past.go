package ledger

import (
	"maps"
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/runner/lib/spill"
	"playhead/templating"
)

// Past is a journal folded into what still stands: the cells that are not to be done again, and those in doubt.
// fold.go builds it.
type Past struct {
	Extra    []string
	Outline  map[event.Key]Written
	Answers  map[event.Key]*templating.Dict
	Batches  map[event.Key][][]string
	Accepted map[string]bool
	// Unchecked says that some turns are of format 1, which does not say what a task was given.
	Unchecked bool

	entries serial
	routes  routes
	results *spill.Store
	vaults  map[string]bool
	holders map[event.Key][]event.Key // by their parent, the blocks, roles and imports of Outline
	cells   map[CellID]*Record
	begun   map[event.StepKey]*Begun
	doers   map[event.StepKey]string // who did a task that runs once
	sent    map[turnID]serial
	sets    []pastSet
	fixes   map[CellID]Fix
	told    map[event.StepKey][]*event.Event

	// These are about cells that were taken back.
	voided  map[CellID]bool
	moved   map[CellID]int      // see MovedAfter
	changed map[turnID][]string // the turns that had made a change, or may have, each with the names that it notified
	cleaned map[CellID]serial   // the cells that ran in a block's clean-up, which the host is to go back before
	kept    map[CellID][]keptCell
	owed    map[CellID][]notification
	jumped  map[CellID]bool
	tries   map[string][]try // by host, the oldest first

	// These are about the process that wrote last.
	boot      string
	closed    bool
	unhandled map[string][]turnID // by host, the failures that a rescue was to take, and has not begun on
	backs     map[string]pendingBack
	last      map[string]event.StepKey // by host, the last task that may have changed a machine

	// After a power cut: by host, how many more of its cells may have been sent although the journal does not say so.
	unsynced map[string]int
	doubted  map[CellID]bool
}

type pastSet struct {
	setEntry
	values *templating.Dict
	serial serial
}

// keptCell is a cell that the operator has jumped back over.
type keptCell struct {
	step   event.StepKey
	record *Record
}

// pendingBack is where a host will go back to when the run is resumed.
type pendingBack struct {
	backEntry
	since serial // the first entry that said so
}

func newPast() *Past {
	return &Past{
		Outline: map[event.Key]Written{}, Answers: map[event.Key]*templating.Dict{}, Batches: map[event.Key][][]string{}, Accepted: map[string]bool{},
		routes: routes{}, results: &spill.Store{}, vaults: map[string]bool{}, holders: map[event.Key][]event.Key{}, cells: map[CellID]*Record{},
		begun: map[event.StepKey]*Begun{}, doers: map[event.StepKey]string{},
		sent: map[turnID]serial{}, fixes: map[CellID]Fix{}, told: map[event.StepKey][]*event.Event{},
		voided: map[CellID]bool{}, moved: map[CellID]int{}, changed: map[turnID][]string{}, cleaned: map[CellID]serial{}, kept: map[CellID][]keptCell{},
		owed: map[CellID][]notification{}, jumped: map[CellID]bool{}, tries: map[string][]try{},
		unhandled: map[string][]turnID{}, backs: map[string]pendingBack{}, last: map[string]event.StepKey{}, unsynced: map[string]int{}, doubted: map[CellID]bool{},
	}
}

// doubts reports whether a power cut may have lost the record of a turn. It needs the ledger's lock.
func (p *Past) doubts(id turnID) bool {
	cell := CellID{id.Step, id.Host}
	if p.unsynced[id.Host] > 0 && !p.doubted[cell] {
		p.unsynced[id.Host]--
		p.doubted[cell] = true
	}
	return p.doubted[cell]
}

// Written gives a step as the playbook had it when a host last came to it.
func (p *Past) Written(step event.StepKey) Written {
	key, _, _ := strings.Cut(string(step), ".")
	return p.Outline[event.Key(key)]
}

// Holders lists the steps under a parent that held other steps.
func (p *Past) Holders(parent event.Key) []event.Key { return p.holders[parent] }

// Begun gives a task as an earlier run rendered it, or nil.
func (p *Past) Begun(step event.StepKey) *Begun { return p.begun[step] }

// Record gives what the journal has of a cell, or nil.
func (p *Past) Record(id CellID) *Record { return p.cells[id] }

// Cells lists the cells that have a record, the oldest first.
func (p *Past) Cells() []CellID {
	return slices.SortedFunc(maps.Keys(p.cells), func(a, b CellID) int { return int(p.cells[a].serial - p.cells[b].serial) })
}

func (p *Past) recordFor(step event.StepKey, host string) *Record {
	if doer, once := p.doers[step]; once {
		host = doer
	}
	return p.cells[CellID{step, host}]
}

// Finished reports whether a host has done a task, or for one that runs once whether any host has.
func (p *Past) Finished(step event.StepKey, host string) bool {
	return p.recordFor(step, host).Finished()
}

// Counts is Finished, but is also true of a failure that was not taken back since this process saw it.
func (p *Past) Counts(step event.StepKey, host string) bool { return p.recordFor(step, host).counts() }

// Doer names the host that did, or began, a task that runs once, or is empty.
func (p *Past) Doer(step event.StepKey) string { return p.doers[step] }

// Unanswered reports whether some turn of a cell was sent, and no answer came.
func (p *Past) Unanswered(cell CellID) bool {
	for id := range p.sent {
		if id.Step == cell.Step && id.Host == cell.Host {
			return true
		}
	}
	return false
}

// Tried reports whether a host has ever begun a cell, whatever became of that.
func (p *Past) Tried(id CellID) bool { return p.cells[id] != nil || p.voided[id] || p.Unanswered(id) }

// MovedAfter gives the ID of the newest change that had been made when a cell was last taken back, or 0. The cell's changes
// up to that one belong to earlier attempts at it.
func (p *Past) MovedAfter(id CellID) int { return p.moved[id] }

// Fix gives what the operator had changed in a cell.
func (p *Past) Fix(c *Cell) Fix { return p.fixes[c.ID()] }

// Changed reports whether a turn that is to be done again had made a change, and gives the names that it had notified.
func (p *Past) Changed(cell CellID, item string) (notified []string, changed bool) {
	id := turnID{Step: cell.Step, Host: cell.Host, Item: item}
	if r := p.cells[cell]; r != nil && r.get(item).final && r.get(item).turn.Effects.Verdict.Changed {
		return p.changed[id], true
	}
	notified, changed = p.changed[id]
	return notified, changed
}

// Notified gives by host the names that were notified by changes in some cells, even by those of an unfinished loop or of an earlier try.
func (p *Past) Notified(cells []CellID) map[string][]string {
	names := map[string][]string{}
	wanted := map[CellID]bool{}
	for _, id := range cells {
		wanted[id] = true
		if p.cells[id] == nil {
			continue
		}
		for t := range p.cells[id].each {
			if v := t.Effects.Verdict; v.Changed && !v.Trouble() {
				names[id.Host] = append(names[id.Host], t.Effects.Notify...)
			}
		}
	}
	for id, notified := range p.changed {
		if wanted[CellID{id.Step, id.Host}] {
			names[id.Host] = append(names[id.Host], notified...)
		}
	}
	for host, all := range names {
		slices.Sort(all)
		names[host] = slices.Compact(all)
	}
	return names
}

// CleanedUp gives, for a cell that ran in the clean-up of a block to which its host goes back, a number for that attempt.
// For any other cell it gives 0.
func (p *Past) CleanedUp(id CellID) int { return int(p.cleaned[id]) }

// AnyCleanedUp reports whether CleanedUp knows of any cell.
func (p *Past) AnyCleanedUp() bool { return len(p.cleaned) > 0 }

// Jumped reports whether the operator has jumped over a cell, which has not been done since.
func (p *Past) Jumped(id CellID) bool { return p.jumped[id] && !p.Counts(id.Step, id.Host) }

package state

import (
	"maps"
	"slices"

	"playhead/runner/event"
	"playhead/runner/lib/lists"
)

// Attempt is what a cell held before the operator went back over it.
type Attempt struct {
	State State
	Turns []Turn
}

type attemptKey struct {
	step event.StepKey
	host string
}

// EarlierAttempts lists what a cell held each time that it was taken back, the oldest first.
func (p Place) EarlierAttempts() []Attempt {
	if p.Row == nil || p.Host == nil {
		return nil
	}
	return p.Row.Play.run.takenBack[p.attemptKey()]
}

// WentBack reports whether the operator went back over any cell, whose changes the counts then leave out.
func (r *Run) WentBack() bool { return len(r.takenBack) > 0 }

func (p Place) attemptKey() attemptKey { return attemptKey{p.Row.Key.In(p.Host.Batch), p.Host.Name} }

// rewind takes away a batch and all that came after it. The run then sends again what still stands of it.
func (r *Run) rewind(to *event.Play) {
	index := slices.IndexFunc(r.Plays, func(p *Play) bool { return to != nil && p.Key == to.Key })
	if index < 0 {
		return
	}
	r.justTaken = map[attemptKey]bool{}
	for _, later := range r.Plays[index+1:] {
		later.takeBack(1)
	}
	r.Plays = r.Plays[:index+1]
	p := r.Plays[index]
	p.takeBack(to.Batch)
	p.Batch, p.Over, p.At, p.rewound = to.Batch-1, false, nil, true
	r.Recap, r.Undone = nil, nil
	r.Shape++
}

// takeBack empties the cells of a batch and the later ones, and takes out the rows that only those had.
func (p *Play) takeBack(batch int) {
	run := p.run
	hosts := lists.Filter(p.Members, func(h *Host) bool { return h.Batch >= batch })
	for _, h := range hosts {
		if h.LeftAt != nil {
			h.totals.status = OK
		}
		h.Out, h.Done, h.At, h.LeftAt, h.Pending, h.idle = false, false, nil, nil, nil, 0
	}
	for _, rows := range p.known {
		for _, row := range rows {
			row.takeBack(hosts)
			maps.DeleteFunc(row.ids, func(of, id int) bool {
				if of >= batch {
					delete(run.rows, id)
					delete(run.inner, id)
					delete(run.included, id)
				}
				return of >= batch
			})
		}
	}
	isGone := func(row *Row) bool { return len(row.ids) == 0 }
	p.top = slices.DeleteFunc(p.top, isGone)
	for _, rows := range p.known {
		for _, row := range rows {
			row.Inner = slices.DeleteFunc(row.Inner, isGone)
		}
	}
	p.outline = nil
	p.moves++
}

func (r *Row) takeBack(hosts []*Host) {
	run := r.Play.run
	for _, h := range hosts {
		c := r.Cell(h)
		if c.State == None && c.Turns == nil {
			continue
		}
		if turns := c.Turns; len(turns) > 0 {
			key := Place{r, h}.attemptKey()
			run.takenBack[key] = append(run.takenBack[key], Attempt{State: turns[len(turns)-1].State, Turns: turns})
			run.justTaken[key] = true
		}
		fixes := c.Fixes
		c = r.set(h, None)
		*c = blank
		if fixes != nil {
			c.extra().Fixes = fixes
		}
	}
	taken := func(h *Host) bool { return hosts != nil && h.Batch >= hosts[0].Batch }
	for delegate, visitors := range r.Visitors {
		r.Visitors[delegate] = slices.DeleteFunc(visitors, taken)
	}
	if r.Slowest != nil && taken(r.Slowest) {
		r.Slowest = nil
	}
}

// noteStands forgets the attempt of a cell that the last rewind emptied, and that the run has sent again as it was.
func (r *Run) noteStands(p Place) {
	if key := p.attemptKey(); r.justTaken[key] {
		delete(r.justTaken, key)
		r.takenBack[key] = r.takenBack[key][:len(r.takenBack[key])-1]
	}
}

// putInOrder places a row of a rewound play after those of its siblings that the batch has met so far.
func (p *Play) putInOrder(row *Row, siblings []*Row) []*Row {
	siblings = slices.DeleteFunc(siblings, func(other *Row) bool { return other == row })
	at := 0
	for i, other := range siblings {
		if other.ids[p.Batch] != 0 {
			at = i + 1
		}
	}
	return slices.Insert(siblings, at, row)
}

package state

import (
	"slices"

	"playhead/runner/event"
)

// This file folds the events that give a run its shape: plays, batches and rows.

func (r *Run) endPlay() {
	if p := r.Current(); p != nil && !r.Info.Plan {
		r.endBatch(p)
		p.Over = true
	}
}

func (r *Run) endBatch(p *Play) {
	if r.Info.Plan {
		return
	}
	p.moves++
	for _, h := range p.Active() {
		h.Done = true
	}
	for _, row := range p.Outline() {
		if !row.Live() {
			continue
		}
		for _, h := range p.Active() {
			row.abandon(h)
		}
	}
}

func (r *Row) abandon(h *Host) {
	switch s := r.Cell(h).State; {
	case s == Queued:
		r.set(h, None)
	case s.Busy():
		c := r.set(h, Unknown)
		if last := len(c.Turns) - 1; last >= 0 && c.Turns[last].State.Busy() {
			c.Turns[last].State = Unknown
		}
	}
}

// begin starts a play, or its next batch.
func (r *Run) begin(e *event.Play) {
	if e == nil {
		return
	}
	p := r.Current()
	if p != nil && e.Batch > p.Batch && (e.Pos == p.Pos || p.rewound) && e.Key == p.Key {
		p.Pos = e.Pos
		r.endBatch(p)
	} else {
		r.endPlay()
		p = &Play{
			Playbook: e.Playbook, Key: e.Key, Pos: e.Pos, Index: len(r.Plays),
			run: r, strategy: e.Strategy, byName: map[string]*Host{}, known: map[identity][]*Row{},
		}
		r.Plays = append(r.Plays, p)
	}
	p.Name = e.Name
	p.Number, p.Plays = e.Number, e.Plays
	p.Batch = max(e.Batch, 1)
	p.Batches = e.Batches
	p.At = nil
	for _, name := range e.Hosts {
		p.join(name, p.Batch).Groups = e.Groups[name]
	}
	rest := e.All
	for i, size := range e.Sizes {
		size = min(max(size, 0), len(rest))
		for _, name := range rest[:size] {
			p.join(name, max(i+1, p.Batch))
		}
		rest = rest[size:]
	}
	for _, name := range e.Out {
		if h := p.Host(name); h != nil {
			h.Out = true
		}
	}
	p.moves++
	r.Shape++
}

func (r *Run) addRows(rows []event.Row) {
	p := r.Current()
	if p == nil {
		return
	}
	for _, fresh := range rows {
		row := r.rows[fresh.ID]
		if row == nil {
			row = r.place(p, fresh)
		} else { // it was reloaded
			row.Title, row.constantArrow = titleOf(fresh), nil
		}
		fresh.ID = row.ID
		row.Row = fresh
		row.Version++
	}
	p.outline = nil
	r.Shape++
}

// place finds the row that an earlier batch had for this one, or adds it to the outline.
func (r *Run) place(p *Play, fresh event.Row) *Row {
	outer := r.rows[fresh.Parent]
	if outer != nil && outer.Play != p {
		outer = nil
	}
	id := identify(outer, fresh)
	at := slices.IndexFunc(p.known[id], func(known *Row) bool { return known.ids[p.Batch] == 0 })
	if at < 0 {
		row := &Row{Row: fresh, Play: p, Outer: outer, Title: titleOf(fresh), ids: map[int]int{}}
		at, p.known[id] = len(p.known[id]), append(p.known[id], row)
		if outer == nil {
			p.top = append(p.top, row)
		} else {
			outer.Inner = append(outer.Inner, row)
		}
	}
	row := p.known[id][at]
	switch {
	case p.rewound && outer == nil:
		p.top = p.putInOrder(row, p.top)
	case p.rewound:
		outer.Inner = p.putInOrder(row, outer.Inner)
	}
	if p.rewound && len(row.ids) == 0 {
		row.ID, row.Title = fresh.ID, titleOf(fresh)
	}
	row.ids[p.Batch], r.rows[fresh.ID] = fresh.ID, row
	if outer != nil && outer.Kind == event.RowInclude {
		r.inner[fresh.Parent] = append(r.inner[fresh.Parent], row)
		r.matchIncluded(fresh.Parent, len(r.inner[fresh.Parent])-1)
	}
	return row
}

// matchIncluded pairs one of an include's rows with its `included` event. They come in the same order.
func (r *Run) matchIncluded(id, i int) {
	if i < min(len(r.inner[id]), len(r.included[id])) {
		r.inner[id][i].restrict(r.included[id][i])
	}
}

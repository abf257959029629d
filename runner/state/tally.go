package state

import (
	"cmp"
	"slices"

	"playhead/runner/event"
)

// Counts is how many hosts are in each state.
type Counts [States]int

// Total leaves out the hosts that have nothing here.
func (c *Counts) Total() (n int) {
	for _, count := range c[None+1:] {
		n += count
	}
	return n
}

// Worst is the state that matters most among them.
func (c *Counts) Worst() State {
	for s := States - 1; s > None; s-- {
		if c[s] > 0 {
			return s
		}
	}
	return None
}

// Settled counts those that have their outcome.
func (c *Counts) Settled() (n int) {
	for s, count := range c {
		if State(s).Settled() {
			n += count
		}
	}
	return n
}

// Tally is how all of a play's hosts stand at a row.
type Tally struct {
	Counts
	DelegateGroups []DelegateGroup // the largest first
	Home           int             // how many run it themselves, if any delegates it

	version, moves int
}

// DelegateGroup is the hosts that send a task to one machine.
type DelegateGroup struct {
	Counts
	To    *Host // nil if it is not known yet
	Facts bool
	Flow  event.Flow
}

const largeTally = 100_000 // cells

// Tally counts a row's cells, or with within each host's worst in the row and all inside it. It is kept until
// something changes, since a frame asks for many.
func (r *Row) Tally(within bool) *Tally {
	rows, slot := []*Row{r}, 0
	if within {
		rows, slot = r.Span(), 1
	}
	version, moves := len(rows)+len(r.Play.Members), r.Play.moves
	behind := r.isBehind()
	if behind {
		moves = -1
	}
	if behind || len(rows)*len(r.Play.Members) <= largeTally { // a larger one is counted again only as the hosts move on
		for _, row := range rows {
			version += row.Version
		}
	}
	if t := r.tallies[slot]; t == nil || t.version != version || t.moves != moves {
		r.tallies[slot] = count(r.Play, rows)
		r.tallies[slot].version, r.tallies[slot].moves = version, moves
	}
	return r.tallies[slot]
}

// isBehind reports whether no host is still to come to the row.
func (r *Row) isBehind() bool {
	p := r.Play
	return p.Over || p.InStep() && p.Batch >= p.Batches && len(p.run.holds) == 0 && p.At != nil && p.At.Order >= r.End
}

func count(p *Play, rows []*Row) *Tally {
	t, worst := &Tally{}, make([]State, len(p.Members))
	var delegated []*Row
	for _, row := range rows {
		row.raise(worst, len(rows) > 1)
		if row.Delegated() || row.Holds > 0 {
			delegated = append(delegated, row)
		}
	}
	for _, s := range worst {
		t.Counts[s]++
	}
	if delegated == nil {
		return t
	}
	places := map[*Host]int{}
	var links []Link
	for i, h := range p.Members {
		links = links[:0]
		for _, row := range delegated {
			links = row.appendLinks(links, h)
		}
		if len(links) == 0 && worst[i] > Skipped {
			t.Home++
		}
		for _, l := range links {
			at, known := places[l.To]
			if !known {
				at = len(t.DelegateGroups)
				places[l.To], t.DelegateGroups = at, append(t.DelegateGroups, DelegateGroup{To: l.To, Facts: l.Facts, Flow: l.Flow})
			}
			t.DelegateGroups[at].Counts[l.State]++
		}
	}
	slices.SortStableFunc(t.DelegateGroups, func(a, b DelegateGroup) int { return cmp.Compare(b.Total(), a.Total()) })
	return t
}

// raise makes each host's entry at least its state in this row.
func (r *Row) raise(worst []State, within bool) {
	if !r.HasCells() {
		return
	}
	stateOf := r.State
	if within {
		stateOf = r.stateWithin
	}
	for i, h := range r.Play.Members {
		if c := r.cells.read(i); r.Holds == 0 && c.State.Settled() {
			worst[i] = max(worst[i], c.State)
		} else if worst[i] <= Covered || c != &blank { // a coming task raises nothing else
			worst[i] = max(worst[i], stateOf(h))
		}
	}
}

package grid

import (
	"slices"

	"playhead/runner/event"
	"playhead/runner/state"
)

// fold is what the operator chose for a row that holds others.
type fold int

const (
	automatic fold = iota // open, but in a long run only its eventful rows are shown
	open
	closed
)

const (
	longRun    = 30 // rows
	longHolder = 6  // tasks
	nearby     = 2  // rows on each side of the cursor that are shown while it moves
)

func (g *Grid) isClosed(row *state.Row) bool { return g.folds[row.ID] == closed }

// summarises reports whether a row's cells stand for all that is inside it.
func (g *Grid) summarises(row *state.Row) bool { return g.isClosed(row) || g.partial[row] }

// refresh chooses the rows of a frame.
func (g *Grid) refresh() {
	g.filter.update(g.run)
	g.layouts = map[*state.Play]*layout{}
	g.drawings = map[*state.Row]*drawing{}
	g.partial = nil
	g.measure()
	if g.text != nil {
		g.list(g.text.hidden)
		return
	}
	g.list(nil)
	if g.filter != nil || g.down || len(g.entries) <= max(longRun, g.budget) {
		return
	}
	all := slices.Clone(g.entries)
	hidden := g.uneventful(all)
	g.hide(hidden)
	spare := g.budget
	for i := 0; i < len(g.entries) && spare > 0; i++ {
		spare -= g.entryHeight(i)
	}
	g.reveal(hidden, all, spare)
	g.hide(hidden)
}

func (g *Grid) measure() {
	if g.shape == g.run.Shape {
		return
	}
	g.shape = g.run.Shape
	for _, p := range g.run.Plays[g.measured:] {
		g.label, g.measured = max(g.label, playTitle(p).Width()-numberWidth), p.Index
		for _, row := range p.Outline() {
			g.label = max(g.label, g.title(row, wide).Width())
		}
	}
}

// list makes the entries of every row that is neither hidden, nor inside a closed one, nor left out by the filter.
func (g *Grid) list(hidden map[*state.Row]bool) {
	g.entries = g.entries[:0]
	for _, p := range g.run.Plays {
		heading, end := len(g.entries), 0
		g.entries = append(g.entries, entry{play: p})
		for _, row := range p.Outline() {
			if row.Order < end || hidden[row] || !g.filter.keepsRow(row) || row.IsEmptyInclude() && (g.still || row != g.Cursor().Row) {
				continue
			}
			g.entries = append(g.entries, entry{p, row})
			if g.isClosed(row) {
				end = row.End
			}
		}
		isIdle := g.run.Info.Plan && !g.still && len(g.run.Plays) > 1 && (len(p.Members) == 0 || len(p.Outline()) == 0)
		if isIdle || g.filter != nil && len(g.entries) == heading+1 {
			g.entries = g.entries[:heading]
		}
	}
}

func (g *Grid) hide(hidden map[*state.Row]bool) {
	g.partial = map[*state.Row]bool{}
	clear(g.drawings)
	for row := range hidden {
		for outer := row.Outer; outer != nil && !g.partial[outer]; outer = outer.Outer {
			g.partial[outer] = true
		}
	}
	g.list(hidden)
}

// uneventful finds the rows that a long run leaves out.
func (g *Grid) uneventful(all []entry) map[*state.Row]bool {
	hidden, cursor := map[*state.Row]bool{}, g.Cursor().Row
	for _, e := range all {
		switch {
		case e.row == nil:
		case e.row == cursor && !g.still || g.isEventful(e.row) || !g.mayHide(e.row):
			show(hidden, e.row)
		default:
			hidden[e.row] = true
		}
	}
	return hidden
}

func (g *Grid) mayHide(row *state.Row) bool {
	inLong := false
	for outer := row.Outer; outer != nil; outer = outer.Outer {
		if g.folds[outer.ID] == open {
			return false
		}
		inLong = inLong || outer.Tasks >= longHolder
	}
	return inLong && row.Depth > 0
}

func (g *Grid) isEventful(row *state.Row) bool {
	changed := row.Count[state.Changed] > 0 && (len(row.Play.Members) <= fewHosts || row.Kind == event.RowHandler || g.run.Info.Check)
	delegated := row.Visitors != nil || row.Delegated() && row.Count.Total() == 0
	return changed || delegated || row.WentWrong() || row.HasMessages || row.Live() || row.Hazards > 0 || row.Fixed || g.hasBreak(row) || g.Marked[row] != nil
}

// show takes a row and those around it off the hidden ones, and says how many that were.
func show(hidden map[*state.Row]bool, row *state.Row) (n int) {
	for ; row != nil; row = row.Outer {
		if hidden[row] {
			delete(hidden, row)
			n++
		}
	}
	return n
}

// action finds the entry around which rows are shown: the last task that the cursor was on, or else the first that failed.
func (g *Grid) action(all []entry) int {
	if row := g.Cursor().Row; row != nil && !g.still && !row.HasChildren() {
		g.anchor = row.ID
	}
	anchor := g.run.Row(g.anchor)
	return max(0, slices.IndexFunc(all, func(e entry) bool { return e.row != nil && (e.row == anchor || anchor == nil && e.row.WentWrong()) }))
}

// reveal spends the spare lines on the rows that are nearest to the action.
func (g *Grid) reveal(hidden map[*state.Row]bool, all []entry, spare int) {
	action, always := g.action(all), 0
	if row := all[action].row; g.stepped || row != nil && row.Live() {
		always = nearby
	}
	for distance := 0; distance < len(all) && (spare > 0 || distance <= always); distance++ {
		for _, i := range []int{action - distance, action + distance} {
			if i >= 0 && i < len(all) && (spare > 0 || distance <= always) {
				spare -= show(hidden, all[i].row)
			}
		}
	}
}

// Open folds or unfolds the selected row, or unfolds the selected hosts. It reports whether there was any.
func (g *Grid) Open() bool {
	at := g.Cursor()
	if i := g.groupOf(at.Host); g.down && i >= 0 && len(g.groups[i]) > 1 {
		for _, h := range g.groups[i] {
			g.apart[h.Name] = true
		}
		return true
	}
	switch {
	case at.Row == nil || !at.Row.HasChildren():
		return false
	case g.summarises(at.Row):
		g.folds[at.Row.ID] = open
	default:
		g.folds[at.Row.ID] = closed
	}
	return true
}

// FoldAll folds like hosts again if any were unfolded. Otherwise it goes round: all that is left out is shown, every
// role and include is closed, and the grid chooses again.
func (g *Grid) FoldAll() {
	if g.down && len(g.apart) > 0 {
		clear(g.apart)
		return
	}
	to := closed
	if len(g.partial) > 0 {
		to = open
	}
	if slices.ContainsFunc(g.entries, func(e entry) bool { return e.row != nil && g.isClosed(e.row) }) {
		to = automatic
	}
	clear(g.folds)
	for _, row := range g.run.Rows() {
		isUnit := row.Kind == event.RowRole || row.Kind == event.RowInclude || row.Kind == event.RowImport
		if row.HasChildren() && (isUnit || to == open) {
			g.folds[row.ID] = to
		}
	}
	if row := g.Cursor().Row; row != nil {
		g.Follow(row)
	}
}

// Package grid draws the hosts against the tasks, either way round, and owns the cursor and the folds.
// Only what is in view is drawn.
package grid

import (
	"slices"
	"time"

	"playhead/runner/event"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/state"
)

// Grid is the view of a run. It names rows and hosts rather than pointing at them, so that it outlives a
// replay's going back.
type Grid struct {
	run    *state.Run
	filter *Filter
	row    int
	host   string
	folded map[int]bool
	apart  map[string]bool // hosts that are not folded with their like
	turned bool            // the operator chose the orientation
	down   bool            // hosts are rows
	still  bool            // printed once, with no cursor

	clock    time.Duration // the run's, in the frame being drawn
	entries  []entry
	shape    int // of the run, when entries were made
	label    int // the widest label so far, so that the columns only ever move right
	measured int // the first batch whose labels may still change
	top      int // the first entry in view, tasks down
	scroll   struct{ column, task, group int }
	groups   []group // as last drawn
	targets  []target
}

// entry is a row, or with no row a batch's heading.
type entry struct {
	batch *state.Batch
	row   *state.Row
}

// target is a part of the screen that a click selects.
type target struct {
	x, end, y, height int
	row               *state.Row
	host              *state.Host
}

// New gives a grid with nothing selected.
func New(run *state.Run) *Grid {
	return &Grid{run: run, folded: map[int]bool{}, apart: map[string]bool{}}
}

// Show points the grid at another fold of the same run.
func (g *Grid) Show(run *state.Run) {
	g.run, g.entries, g.measured = run, nil, 0
	g.SetFilter(g.filter)
}

// Batch is the batch that the cursor is in, or nil before the first.
func (g *Grid) Batch() *state.Batch {
	if row := g.run.Row(g.row); row != nil {
		return row.Batch
	}
	return g.run.Current()
}

// Cursor is the selected cell. Its row or host is nil while there is none.
func (g *Grid) Cursor() state.Place {
	b := g.Batch()
	if b == nil {
		return state.Place{}
	}
	p := state.Place{Row: g.run.Row(g.row), Host: b.Host(g.host)}
	if p.Row == nil && len(b.Outline()) > 0 {
		p.Row = b.Outline()[0]
	}
	if p.Host == nil && len(b.Machines) > 0 {
		p.Host = b.Machines[0]
	}
	return p
}

// Select moves the cursor, unfolding whatever hides the place.
func (g *Grid) Select(p state.Place) {
	if p.Row != nil {
		g.row = p.Row.ID
		for outer := p.Row.Outer; outer != nil; outer = outer.Outer {
			if g.folded[outer.ID] {
				delete(g.folded, outer.ID)
				g.entries = nil
			}
		}
	}
	if p.Host != nil {
		g.host = p.Host.Name
	}
}

// Follow moves the cursor to a row, or to the fold that hides it.
func (g *Grid) Follow(row *state.Row) {
	g.row = row.ID
	for outer := row.Outer; outer != nil; outer = outer.Outer {
		if g.folded[outer.ID] {
			g.row = outer.ID
		}
	}
}

func (g *Grid) refresh() {
	if g.filter.update(g.run) || g.shape != g.run.Shape {
		g.entries = nil
	}
	if g.entries != nil {
		return
	}
	g.shape = g.run.Shape
	for _, b := range g.run.Batches {
		heading := len(g.entries)
		g.entries = append(g.entries, entry{batch: b})
		var hiding *state.Row
		for _, row := range b.Outline() {
			if hiding != nil && row.Within(hiding) || !g.filter.keepsRow(row) {
				continue
			}
			if g.entries = append(g.entries, entry{b, row}); g.folded[row.ID] {
				hiding = row
			}
		}
		if g.filter != nil && len(g.entries) == heading+1 {
			g.entries = g.entries[:heading]
		}
	}
	for _, b := range g.run.Batches[g.measured:] {
		g.label, g.measured = max(g.label, batchTitle(b).Width()-numberWidth), b.Index
		for _, row := range b.Outline() {
			g.label = max(g.label, g.title(row).Width()+marks(row).Width())
		}
	}
}

// at gives the index of the cursor's entry, or of the nearest that the filter leaves, or -1.
func (g *Grid) at() int {
	row := g.Cursor().Row
	if row == nil {
		return len(g.entries) - 1
	}
	i, _ := slices.BinarySearchFunc(g.entries, row, func(e entry, row *state.Row) int {
		switch {
		case e.batch != row.Batch:
			return e.batch.Index - row.Batch.Index
		case e.row == nil:
			return -1
		}
		return e.row.Order - row.Order
	})
	return min(i, len(g.entries)-1)
}

// MoveTask moves the cursor by so many rows, across batches too.
func (g *Grid) MoveTask(by int) {
	g.refresh()
	step, from := 1, g.at()
	if by < 0 {
		step, by = -1, -by
	}
	if from >= 0 && g.entries[from].row != g.Cursor().Row && step > 0 {
		from--
	}
	for i := from + step; i >= 0 && i < len(g.entries) && by > 0; i += step {
		if row := g.entries[i].row; row != nil && (!g.down || g.isColumn(row)) {
			g.row, by = row.ID, by-1
		}
	}
}

// MoveHost moves the cursor by so many hosts, or by so many lines when like hosts are folded.
func (g *Grid) MoveHost(by int) {
	p := g.Cursor()
	if p.Host == nil {
		return
	}
	hosts := g.hosts(g.Batch())
	at := slices.Index(hosts, p.Host)
	if g.down {
		g.group(p)
		hosts, at = nil, g.groupOf(p.Host)
		for _, group := range g.groups {
			hosts = append(hosts, group[0])
		}
		for _, h := range g.Batch().Machines[len(g.Batch().Hosts):] {
			if h == p.Host {
				at = len(hosts)
			}
			hosts = append(hosts, h)
		}
	}
	if len(hosts) > 0 {
		g.host = hosts[min(max(at+by, 0), len(hosts)-1)].Name
	}
}

// Move moves the cursor on the screen.
func (g *Grid) Move(right, down int) {
	if g.down {
		right, down = down, right
	}
	if down != 0 {
		g.MoveTask(down)
	}
	if right != 0 {
		g.MoveHost(right)
	}
}

// MoveBatch goes to the start of another batch.
func (g *Grid) MoveBatch(by int) {
	if b := g.Batch(); b != nil {
		for i := b.Index + by; i >= 0 && i < len(g.run.Batches); i += by {
			if rows := g.run.Batches[i].Outline(); len(rows) > 0 {
				g.row = rows[0].ID
				return
			}
		}
	}
}

// Open folds or unfolds the selected row, or unfolds the selected hosts. It reports whether there was any.
func (g *Grid) Open() bool {
	p := g.Cursor()
	if i := g.groupOf(p.Host); g.down && i >= 0 && len(g.groups[i]) > 1 {
		for _, h := range g.groups[i] {
			g.apart[h.Name] = true
		}
		return true
	}
	if p.Row == nil || len(p.Row.Inner) == 0 {
		return false
	}
	g.folded[p.Row.ID], g.entries = !g.folded[p.Row.ID], nil
	return true
}

// FoldAll folds like hosts again if any were unfolded. Otherwise it folds every role and include, or
// unfolds them.
func (g *Grid) FoldAll() {
	if g.down && len(g.apart) > 0 {
		clear(g.apart)
		return
	}
	g.entries = nil
	for _, folded := range g.folded {
		if folded {
			clear(g.folded)
			return
		}
	}
	for _, b := range g.run.Batches {
		for _, row := range b.Outline() {
			g.folded[row.ID] = len(row.Inner) > 0 && slices.Contains([]event.RowKind{event.RowRole, event.RowInclude, event.RowImport}, row.Kind)
		}
	}
	if row := g.Cursor().Row; row != nil {
		g.Follow(row)
	}
}

// Turn swaps rows and columns.
func (g *Grid) Turn() { g.turned, g.down = true, !g.down }

// Click selects what was drawn at a place, and reports whether it was selected already.
func (g *Grid) Click(x, y int) (again bool) {
	before := g.Cursor()
	for _, t := range g.targets {
		if x >= t.x && x < t.end && y >= t.y && y < t.y+t.height {
			g.Select(state.Place{Row: t.row, Host: t.host})
			again = g.Cursor() == before
		}
	}
	return again
}

// hosts lists the machines that the filter leaves.
func (g *Grid) hosts(b *state.Batch) []*state.Host {
	if g.filter == nil {
		return b.Machines
	}
	return slices.DeleteFunc(slices.Clone(b.Machines), func(h *state.Host) bool { return !h.Delegate && !g.filter.keepsHost(b, h) })
}

// Height begins a frame at a moment of the run's clock. It chooses the orientation for a width, and
// says how many lines the grid would use, up to limit.
func (g *Grid) Height(width, limit int, clock time.Duration) int {
	g.clock = clock
	g.refresh()
	b := g.Batch()
	if b == nil || len(g.entries) == 0 {
		return min(2, limit)
	}
	if !g.turned {
		g.down = !g.fits(b, width)
	}
	if g.down {
		g.group(g.Cursor())
		return min(limit, downHeading+len(g.groups)+pinnedLimit)
	}
	total := 0
	layouts := layouts{}
	for i := 0; i < len(g.entries) && total < limit; i++ {
		total += g.entryHeight(i, layouts, width)
	}
	return min(total, limit)
}

// Draw draws the frame that Height began.
func (g *Grid) Draw(c paint.Canvas) {
	g.targets = g.targets[:0]
	switch {
	case g.Batch() == nil && g.run.Over:
		c.Put(2, 0, paint.Dim.Text("No play began."))
	case g.Batch() == nil:
		c.Put(2, 0, paint.Dim.Text("Waiting for the first play…"))
	case len(g.entries) == 0:
		c.Put(2, 0, paint.Dim.Text("Nothing matches the filter. Esc clears it."))
	case g.down:
		g.drawDown(c)
	default:
		g.drawAcross(c)
	}
}

// Print draws the whole run, tasks down, with no cursor.
func Print(run *state.Run, width int) paint.Canvas {
	g := New(run)
	g.turned, g.still = true, true
	c := paint.NewCanvas(width, g.Height(width, 1<<20, 0))
	g.Draw(c)
	return c
}

// window moves the start of a view of so many items just enough to hold one of them and a margin.
func window(start, size, total, at int) int {
	margin := min(2, (size-1)/2)
	if at >= 0 {
		start = min(max(start, at+margin+1-size), at-margin)
	}
	return max(0, min(start, total-size))
}

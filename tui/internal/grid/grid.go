// Package grid draws the hosts against the tasks, either way round, and owns the cursor and the folds.
// Only what is in view is drawn.
package grid

import (
	"cmp"
	"slices"
	"time"

	"playhead/runner/event"
	"playhead/runner/lib/lists"
	"playhead/runner/state"
	"playhead/tui/internal/paint"
)

// Grid is the view of a run. It names rows and hosts rather than pointing at them, so that it outlives a
// replay's going back.
type Grid struct {
	// Marked, if set, picks out the cells that differ from another run's.
	Marked map[*state.Row][]*state.Host

	run     *state.Run
	filter  *Filter
	row     int
	anchor  int  // the last task that the cursor was on
	stepped bool // the operator moved it there a row at a time
	host    string
	whole   bool // the cursor is on the fleet's column, wherever there is one
	folds   map[int]fold
	pinned  []string
	apart   map[string]bool // hosts that are not folded with their like
	down    bool            // hosts are rows
	still   bool            // printed once, with no cursor
	text    *planText       // set while a plan is printed

	// The frame being drawn.
	clock         time.Duration
	width, budget int
	entries       []entry
	partial       map[*state.Row]bool // some of what is inside is left out
	layouts       map[*state.Play]*layout
	drawings      map[*state.Row]*drawing
	groups        []group
	targets       []target

	shape    int // of the run, when label was measured
	label    int // the widest label so far, so that the columns only ever move right
	measured int // the first play whose labels may still change
	top      int // the first entry in view, tasks down
	scroll   struct{ task, group int }
}

// entry is a row, or with no row a play's heading.
type entry struct {
	play *state.Play
	row  *state.Row
}

// target is a part of the screen that a click selects.
type target struct {
	x, end, y, height int
	row               *state.Row
	host              *state.Host
	whole             bool
}

// New gives a grid with nothing selected.
func New(run *state.Run) *Grid {
	return &Grid{run: run, whole: true, width: 80, budget: 20, folds: map[int]fold{}, apart: map[string]bool{}}
}

// Show points the grid at another fold of the same run.
func (g *Grid) Show(run *state.Run) {
	g.run = run
	g.measured = 0
	g.shape = 0
	g.SetFilter(g.filter)
}

// Replace shows another plan of the same playbooks. The cursor and the folds stay with their tasks, where it has those.
func (g *Grid) Replace(run *state.Run) {
	type name struct{ play, row event.Key }
	ids := map[name]int{}
	first := 0
	for _, row := range run.Rows() {
		ids[name{row.Play.Key, row.Key}] = row.ID
		if first == 0 && len(row.Play.Members) > 0 {
			first = row.ID
		}
	}
	renumber := func(id int) int {
		if old := g.run.Row(id); old != nil {
			return ids[name{old.Play.Key, old.Key}]
		}
		return 0
	}
	folds := map[int]fold{}
	for id, f := range g.folds {
		folds[renumber(id)] = f
	}
	g.folds = folds
	g.row = cmp.Or(renumber(g.row), first)
	g.anchor = renumber(g.anchor)
	g.label, g.top = 0, 0
	g.Show(run)
}

// Play is the play that the cursor is in, or nil before the first.
func (g *Grid) Play() *state.Play {
	if row := g.run.Row(g.row); row != nil {
		return row.Play
	}
	return g.run.Current()
}

// Cursor is the selected cell. Its host is nil on the fleet's column, and either is nil while there is none.
func (g *Grid) Cursor() state.Place {
	p := g.Play()
	if p == nil {
		return state.Place{}
	}
	at := state.Place{Row: g.run.Row(g.row)}
	if at.Row == nil && len(p.Outline()) > 0 {
		at.Row = p.Outline()[0]
	}
	if !g.whole || g.down || !g.isFleet(p, g.width) {
		at.Host = g.Host()
	}
	return at
}

// HostCursor is Cursor, but on the fleet's column it has the host that stands for the fleet.
func (g *Grid) HostCursor() state.Place { return state.Place{Row: g.Cursor().Row, Host: g.Host()} }

// Host is the selected machine, or on the fleet's column the one that stands for it. It is nil if the play has none.
func (g *Grid) Host() *state.Host {
	p := g.Play()
	if p == nil {
		return nil
	}
	if h := p.Host(g.host); h != nil {
		return h
	}
	if p.IsPlanned() && len(p.Members) > 0 {
		return p.Members[0]
	}
	if hosts := p.Active(); len(hosts) > 0 {
		return hosts[0]
	}
	return nil
}

// Select moves the cursor, unfolding whatever hides the place. What the place leaves nil stays as it is.
func (g *Grid) Select(p state.Place) {
	if p.Row != nil {
		g.row, g.stepped = p.Row.ID, false
		for outer := p.Row.Outer; outer != nil; outer = outer.Outer {
			if g.folds[outer.ID] == closed {
				delete(g.folds, outer.ID)
			}
		}
	}
	if p.Host != nil {
		g.host, g.whole = p.Host.Name, false
	}
}

// SelectFleet moves the cursor to the fleet's column. Where there is none, it stays on its host.
func (g *Grid) SelectFleet() { g.whole = true }

// Follow moves the cursor to a row, or to the fold that hides it.
func (g *Grid) Follow(row *state.Row) {
	g.row = row.ID
	for outer := row.Outer; outer != nil; outer = outer.Outer {
		if g.folds[outer.ID] == closed && !outer.Unlisted() {
			g.row = outer.ID
		}
	}
}

// Pin gives the selected host a column of its own beside the fleet's, or takes it away. It reports which.
func (g *Grid) Pin(h *state.Host) bool {
	if i := slices.Index(g.pinned, h.Name); i >= 0 {
		g.pinned = slices.Delete(g.pinned, i, i+1)
		return false
	}
	g.pinned = append(g.pinned, h.Name)
	return true
}

// at gives the index of the cursor's entry, or of the nearest that the filter leaves, or -1.
func (g *Grid) at() int {
	row := g.Cursor().Row
	if row == nil {
		return len(g.entries) - 1
	}
	i, _ := slices.BinarySearchFunc(g.entries, row, func(e entry, row *state.Row) int {
		switch {
		case e.play != row.Play:
			return e.play.Index - row.Play.Index
		case e.row == nil:
			return -1
		}
		return e.row.Order - row.Order
	})
	return min(i, len(g.entries)-1)
}

// Move moves the cursor on the screen.
func (g *Grid) Move(right, down int) {
	g.refresh()
	switch {
	case g.Play() == nil:
	case g.down && right != 0:
		g.moveTask(right)
	case g.down:
		g.moveAmong(g.leadersDown(), down)
	case down != 0:
		g.moveTask(down)
	default:
		hosts := lists.Map(g.layout(g.Play()).columns, func(c column) *state.Host { return c.host })
		g.moveAmong(hosts, right)
	}
}

func (g *Grid) moveTask(by int) {
	g.stepped = by == 1 || by == -1
	if g.stepped && g.stepIntoHidden(by) {
		return
	}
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

// stepIntoHidden goes from a task to the next one in the same holder, even if that was left out.
func (g *Grid) stepIntoHidden(by int) bool {
	row := g.Cursor().Row
	if row == nil || row.HasChildren() || len(g.partial) == 0 {
		return false
	}
	outline, next := row.Play.Outline(), row.Order+by
	if next < 0 || next >= len(outline) || outline[next].Outer != row.Outer {
		return false
	}
	g.row = outline[next].ID
	return true
}

// moveAmong takes nil for the fleet.
func (g *Grid) moveAmong(hosts []*state.Host, by int) {
	if len(hosts) == 0 {
		return
	}
	to := hosts[min(max(slices.Index(hosts, g.Cursor().Host)+by, 0), len(hosts)-1)]
	g.whole = true
	g.Select(state.Place{Host: to})
}

// MoveHost goes through all the hosts that the filter leaves, whether or not they have a column.
func (g *Grid) MoveHost(by int) {
	if p := g.Play(); p != nil {
		g.moveAmong(g.members(p), by)
	}
}

// MovePlay goes to the start of another play.
func (g *Grid) MovePlay(by int) {
	p := g.Play()
	if p == nil {
		return
	}
	for i := p.Index + by; i >= 0 && i < len(g.run.Plays); i += by {
		if rows := g.run.Plays[i].Outline(); len(rows) > 0 {
			g.row = rows[0].ID
			return
		}
	}
}

// Turn swaps rows and columns.
func (g *Grid) Turn() { g.down = !g.down }

// Click selects what was drawn at a place, and reports whether it was selected already.
func (g *Grid) Click(x, y int) (again bool) {
	before := g.Cursor()
	for _, t := range g.targets {
		if x >= t.x && x < t.end && y >= t.y && y < t.y+t.height {
			g.Select(state.Place{Row: t.row, Host: t.host})
			g.whole = g.whole || t.whole
			again = g.Cursor() == before
		}
	}
	return again
}

// members lists the hosts that the filter leaves.
func (g *Grid) members(p *state.Play) []*state.Host {
	if g.filter == nil {
		return p.Members
	}
	return lists.Filter(p.Members, func(h *state.Host) bool { return g.filter.keepsHost(p, h) })
}

// CanShrink reports whether the grid can give up a part of the width and keep its hosts' columns.
func (g *Grid) CanShrink(width, part int) bool {
	return !slices.ContainsFunc(g.run.Plays, func(p *state.Play) bool { return g.isFleet(p, width-part) && !g.isFleet(p, width) })
}

// Height begins a frame at a moment of the run's clock, and says how many lines the grid would use, up to limit.
// What is uneventful in a long play is left out until the rest fits in budget.
func (g *Grid) Height(width, budget, limit int, clock time.Duration) int {
	g.clock = clock
	g.width = width
	g.budget = budget
	g.refresh()
	if g.Play() == nil || len(g.entries) == 0 {
		return min(2, limit)
	}
	if g.down {
		g.group(g.Cursor())
		return min(limit, downHeading+len(g.groups)+pinnedLimit)
	}
	total := 0
	for i := 0; i < len(g.entries) && total < limit; i++ {
		total += g.entryHeight(i)
	}
	return min(total, limit)
}

// Draw draws the frame that Height began.
func (g *Grid) Draw(c paint.Canvas) {
	g.targets = g.targets[:0]
	switch {
	case g.Play() == nil && g.run.Over:
		c.Put(2, 0, paint.Dim.Text("No play began."))
	case g.Play() == nil && g.run.Info.Plan:
	case g.Play() == nil:
		c.Put(2, 0, paint.Dim.Text("Waiting for the first play…"))
	case len(g.entries) == 0 && g.filter == nil:
		c.Put(2, 0, paint.Dim.Text("These hosts and tags leave no task."))
	case len(g.entries) == 0:
		c.Put(2, 0, paint.Dim.Text("Nothing matches the filter. Esc clears it."))
	case g.down:
		g.drawDown(c)
	default:
		g.drawAcross(c)
	}
}

// Print draws the whole run, tasks down, with no cursor. With a budget, a long play is shortened to about so many lines.
// It also gives the row that each line belongs to.
func Print(run *state.Run, width, budget int) (paint.Canvas, map[int]*state.Row) {
	if budget == 0 {
		budget = endlessLines
	}
	g := New(run)
	g.still = true
	c := paint.NewCanvas(width, g.Height(width, budget, endlessLines, 0))
	g.Draw(c)
	rows := map[int]*state.Row{}
	for _, t := range g.targets {
		for y := range t.height {
			rows[t.y+y] = t.row
		}
	}
	return c, rows
}

// window moves the start of a view of so many items just enough to hold one of them and a margin.
func window(start, size, total, at int) int {
	margin := min(2, (size-1)/2)
	if at >= 0 {
		start = min(max(start, at+margin+1-size), at-margin)
	}
	return max(0, min(start, total-size))
}

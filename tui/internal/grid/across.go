package grid

import (
	"fmt"
	"slices"
	"strconv"

	"playhead/runner/event"
	"playhead/runner/lib/lists"
	"playhead/runner/lib/textwidth"
	"playhead/runner/state"
	"playhead/tui/internal/arrows"
	"playhead/tui/internal/paint"
)

// drawing is one row, laid out.
type drawing struct {
	rowArrows
	above    int // lines that have only the row's name
	marginAt int
	margin   paint.Line
	below    []paint.Line // what the margin has no room for
}

func (d *drawing) height() int { return d.above + len(d.Lines) + len(d.below) }

func (g *Grid) drawing(row *state.Row) *drawing {
	if d := g.drawings[row]; d != nil {
		return d
	}
	l := g.layout(row.Play)
	d := &drawing{rowArrows: g.rowArrows(row, l), marginAt: l.end}
	if l.divider > 0 { // the delegates' columns are free beyond the last arrow
		d.marginAt = l.divider + dividerWidth
		for _, a := range slices.Concat(d.Lines...) {
			d.marginAt = max(d.marginAt, l.columns[a.Head].x+2)
		}
	}
	if g.needsOwnLine(row) {
		d.above = 1
	}
	g.addNotes(d, row, l)
	g.drawings[row] = d
	return d
}

func (g *Grid) headingHeight(p *state.Play) int {
	if g.layout(p).pattern != "" {
		return 2
	}
	return 1
}

func (g *Grid) entryHeight(i int) int {
	e := g.entries[i]
	if e.row != nil {
		return g.drawing(e.row).height()
	}
	return g.headingHeight(e.play) + min(i, 1)
}

// earliest is the first entry that may be at the top while the one at last is in view.
func (g *Grid) earliest(last, height int) int {
	top, used := last, g.entryHeight(last)
	for ; top > 0; top-- {
		e := g.entries[top-1]
		rows := used
		if e.row != nil {
			rows += g.entryHeight(top - 1)
		}
		if rows+g.headingHeight(e.play) > height {
			break
		}
		used += g.entryHeight(top - 1)
	}
	return top
}

func (g *Grid) drawAcross(c paint.Canvas) {
	at, end := g.at(), len(g.entries)-1
	if !g.still {
		g.top = min(max(g.top, g.earliest(min(at+c.H/4, end), c.H)), max(at-1, 0), g.earliest(end, c.H))
		g.top = max(g.top, g.earliest(at, c.H))
	}
	y := g.drawHeading(c, 0, g.entries[g.top].play)
	for i := g.top; i < len(g.entries) && y < c.H; i++ {
		switch e := g.entries[i]; {
		case e.row != nil:
			y += g.drawRow(c, y, e.row)
		case i > g.top:
			y += 1 + g.drawHeading(c, y+1, e.play)
		}
	}
}

func (g *Grid) drawHeading(c paint.Canvas, y int, p *state.Play) (height int) {
	l := g.layout(p)
	if l.pattern == "" {
		c.Put(1, y, playTitle(p).Cut(l.label-2)...)
	} else {
		pattern := paint.Dim.Text(paint.CutMiddle(l.pattern, c.W*2/3))
		x := max(min(l.label+1, c.W-1-textwidth.Of(pattern.Text)), 1)
		c.Put(1, y, playTitle(p).Cut(x-3)...)
		c.Put(x, y, pattern)
		y++
	}
	if len(p.Members) == 0 {
		c.Put(l.label+1, y, paint.Dim.Text("no hosts matched"))
	}
	g.drawRules(c, y, l)
	for i, column := range l.columns {
		c.Put(column.start+1, y, g.columnName(p, column))
		g.targets = append(g.targets, target{column.start, l.endOf(i), y, 1, nil, column.host, column.host == nil})
	}
	if l.omitted > 0 {
		c.Put(l.end+1, y, paint.Dim.Text("+"+event.Count(l.omitted, "delegate")))
	}
	return g.headingHeight(p)
}

func (g *Grid) columnName(p *state.Play, c column) paint.Span {
	h, name := c.host, paint.Plain.Text(c.name)
	if h == nil {
		name.Text = fmt.Sprint("all ", len(p.Members))
	}
	switch {
	case h == g.Cursor().Host && p == g.Play() && !g.still:
		return paint.Blue.Strong(name.Text)
	case h == nil:
	case h.Out:
		name.Fg = paint.Red
	case !h.Member() || h.Batch != p.Batch && !p.Over && !g.still && !p.IsPlanned():
		name.Fg = paint.Dim
	}
	return name
}

// drawRules marks where each batch begins, and the machines that are only delegates.
func (g *Grid) drawRules(c paint.Canvas, y int, l *layout) {
	for i := 1; i < len(l.columns); i++ {
		before, h := l.columns[i-1].host, l.columns[i].host
		if before.Member() && h.Member() && before.Batch != h.Batch {
			c.Put(l.columns[i].start-1, y, paint.Rule.Text("│"))
		}
	}
	if l.divider > 0 {
		c.Put(l.divider, y, paint.Rule.Text("┆"))
	}
}

func (g *Grid) drawRow(c paint.Canvas, y int, row *state.Row) int {
	l, d, cursor := g.layout(row.Play), g.drawing(row), g.Cursor()
	selected := row == cursor.Row && !g.still
	for i := 0; selected && i < d.height(); i++ {
		c.Shade(0, c.W, y+i, paint.Band)
	}
	g.targets = append(g.targets, target{0, c.W, y, d.height(), row, nil, false})
	g.drawLabel(c, y, row, l)
	y += d.above
	for i := 0; i < len(d.Lines) && (g.text == nil || row.HasCells()); i++ {
		g.drawRules(c, y+i, l)
	}
	xs := lists.Map(l.columns, func(c column) int { return c.x })
	d.Draw(c, y, xs, g.clock)
	for i, column := range l.columns {
		from, to := column.x-1, column.x+2
		if column.host == nil {
			g.drawFleet(c, y, row, l, d)
			from, to = column.start, column.x+l.count+1
		} else {
			g.drawCell(c, y, row, l, d, i)
		}
		if selected && column.host == cursor.Host {
			c.Shade(from, to, y+d.lineOf(i), paint.Spot)
		}
		g.targets = append(g.targets, target{column.start, l.endOf(i), y, d.height(), row, column.host, column.host == nil})
	}
	c.Put(d.marginAt, y, d.margin.Cut(c.W-d.marginAt-1)...)
	for i, line := range d.below {
		c.Put(belowAt(row), y+len(d.Lines)+i, line.Cut(c.W-belowAt(row)-1)...)
	}
	return d.height()
}

func (g *Grid) drawLabel(c paint.Canvas, y int, row *state.Row, l *layout) {
	if row.Number > 0 {
		c.PutRight(numberWidth-2, y, paint.Line{paint.Faint.Text(strconv.Itoa(row.Number))})
	}
	if g.hasBreak(row) {
		c.Put(1, y, paint.Red.Text("●"))
	}
	if row.Live() {
		c.Put(numberWidth-2, y, paint.Blue.Strong("▸"))
	}
	if g.text != nil {
		c.Put(max(c.Put(numberWidth, y, g.title(row, wide)...)+1, l.label-1), y, g.flag(row))
		return
	}
	c.Put(numberWidth, y, g.title(row, l.label-numberWidth-1)...)
	c.Put(l.label-1, y, g.flag(row))
}

func (g *Grid) drawCell(c paint.Canvas, y int, row *state.Row, l *layout, d *drawing, i int) {
	h, x := l.columns[i].host, l.columns[i].x
	for _, line := range d.Glyphs[i] {
		c.Put(x, y+line, g.glyph(row, h))
	}
	room := l.pitch - 1
	if len(d.all) > 0 {
		room = l.pitch - 2 // an arrowhead may follow
	}
	if d.Crowded(i) || i+1 < len(l.columns) && d.EndsAtHome(i+1) {
		room = min(room, l.pitch-3)
	}
	y += d.lineOf(i)
	switch after := g.suffix(row, h); {
	case d.unknown[i]:
		c.Put(x+1, y, paint.Dim.Text("↗?"))
	case d.undrawn[i]:
		c.Put(x+1, y, paint.Violet.Text("↗"))
	case after.Text != "" && !d.Crowded(i) && textwidth.Of(after.Text) <= room:
		c.Put(x+1, y, paint.Gap(min(1, room-textwidth.Of(after.Text)-1)), after)
	}
}

// drawFleet draws the bar of all hosts, and on each arrow that leaves it a count of the hosts that take that arrow.
func (g *Grid) drawFleet(c paint.Canvas, y int, row *state.Row, l *layout, d *drawing) {
	t, fleet := row.Tally(g.summarises(row)), l.columns[0]
	c.Put(fleet.start+1, y+d.lineOf(0), bar(&t.Counts, len(row.Play.Members), l.bar)...)
	for _, line := range d.Glyphs[0] {
		counts, onArrow := &t.Counts, false
		if i := slices.IndexFunc(d.Lines[line], func(a arrows.Arrow) bool { return a.From(0) }); i >= 0 {
			to := l.columns[d.Lines[line][i].Head].host
			counts, onArrow = &t.DelegateGroups[slices.IndexFunc(t.DelegateGroups, func(b state.DelegateGroup) bool { return b.To == to })].Counts, true
		}
		end := c.Put(fleet.x, y+line, g.count(counts, l.count, onArrow)...)
		if !onArrow && (d.undrawn[0] || d.unknown[0]) {
			c.Put(end-1, y+line, paint.Violet.Text("↗"))
		}
	}
}

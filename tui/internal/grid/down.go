package grid

import (
	"fmt"
	"slices"
	"strconv"

	"playhead/tui/internal/arrows"
	"playhead/tui/internal/mark"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/state"
)

const (
	downHeading = 2 // the selected task's name, and the numbers
	pinnedLimit = 3
)

// isColumn reports whether a row has glyphs to show when tasks are columns.
func (g *Grid) isColumn(row *state.Row) bool { return row.HasCells() || g.folded[row.ID] }

// gutter gives the selected task's arrows, whose heads are indexes into delegates, and how many delegates
// are left out. Tails are lines of the canvas.
func (g *Grid) gutter(p state.Place) (all []arrows.Arrow, delegates []*state.Host, omitted int) {
	if p.Row == nil || g.folded[p.Row.ID] {
		return nil, nil, 0
	}
	index := map[*state.Host]int{}
	for i, hosts := range g.groups {
		from := hosts[0]
		if g.stateOf(p.Row, from) == state.Covered {
			continue
		}
		for _, link := range p.Row.Links(from) {
			if link.To == nil {
				continue
			}
			if _, ok := index[link.To]; !ok {
				index[link.To], all, delegates = len(all), append(all, arrows.Arrow{Head: len(all)}), append(delegates, link.To)
			}
			if len(hosts) > 1 && p.Row.Live() {
				link.State = hosts.tally(p.Row).worst
			}
			a := &all[index[link.To]]
			a.Tails = append(a.Tails, arrows.Tail{At: i, State: link.State})
		}
	}
	if len(all) > pinnedLimit {
		selected := g.groupOf(p.Host)
		all = slices.DeleteFunc(all, func(a arrows.Arrow) bool { return !a.From(selected) })
		all = all[:min(len(all), pinnedLimit)]
	}
	return all, delegates, len(delegates) - len(all)
}

func (g *Grid) drawDown(c paint.Canvas) {
	b, cursor := g.Batch(), g.Cursor()
	all, delegates, omitted := g.gutter(cursor)
	var pinned []*state.Host
	for _, a := range all {
		pinned = append(pinned, delegates[a.Head])
	}
	if h := cursor.Host; h != nil && !h.Member && !slices.Contains(pinned, h) {
		pinned = append(pinned, h)
	}
	lines := max(0, min(len(g.groups), c.H-downHeading-len(pinned)))
	g.scroll.group = window(g.scroll.group, lines, len(g.groups), g.groupOf(cursor.Host))
	shown := g.groups[g.scroll.group:][:lines]

	left := arrows.GutterWidth(pinnedLimit) + 1
	names, nameWidth := make([]paint.Line, len(shown)), 8
	for i, hosts := range shown {
		if names[i] = (paint.Line{paint.Plain.Text(hosts.name())}); len(hosts) > 1 {
			names[i] = append(names[i], paint.Dim.Text(" ×"+strconv.Itoa(len(hosts))))
		}
		nameWidth = max(nameWidth, names[i].Width())
	}
	for _, h := range pinned {
		nameWidth = max(nameWidth, paint.Width(h.Name))
	}
	nameWidth = min((nameWidth+3)/4*4, c.W/3) // in steps, so that the columns seldom move
	columns := g.columns(b, left+nameWidth+2, c.W)
	g.drawNumbers(c, cursor, columns, omitted)

	for i, hosts := range shown {
		y, selected := downHeading+i, slices.Contains(hosts, cursor.Host)
		if selected {
			c.Shade(0, c.W, y, paint.Band)
			names[i][0].Style = paint.Style{Fg: paint.Blue, Bold: true}
		} else if hosts[0].Out {
			names[i][0].Fg = paint.Red
		}
		c.Put(left, y, append(names[i][:1:1].Cut(nameWidth-names[i][1:].Width()), names[i][1:]...)...)
		g.targets = append(g.targets, target{0, c.W, y, 1, nil, hosts[0]})
		for k, row := range columns.rows {
			c.Put(columns.x(k), y, g.groupGlyph(row, hosts))
			if selected && row == cursor.Row {
				c.Shade(columns.x(k)-1, columns.x(k)+2, y, paint.Spot)
			}
		}
		x := columns.x(len(columns.rows)) + 1
		c.Put(x, y, g.groupRemark(b, cursor, hosts, omitted > 0).Cut(c.W-x-1)...)
	}
	for i, h := range pinned {
		y := downHeading + lines + i
		name := paint.Violet.Text(h.Name)
		if h == cursor.Host && !h.Member {
			c.Shade(0, c.W, y, paint.Band)
			name = paint.Blue.Strong(h.Name)
		}
		c.Put(left, y, paint.Line{name}.Cut(nameWidth)...)
		g.targets = append(g.targets, target{0, c.W, y, 1, nil, h})
		for k, row := range columns.rows {
			if row == cursor.Row && i < len(all) {
				c.Put(columns.x(k), y, all[i].Pad())
			} else if row.Visitors[h] != nil {
				c.Put(columns.x(k), y, paint.Faint.Text("◆"))
			}
		}
	}
	for k, row := range columns.rows {
		g.targets = append(g.targets, target{columns.x(k) - columns.pitch + 2, columns.x(k) + 2, 1, c.H, row, nil})
	}
	for _, a := range all {
		for i := range a.Tails {
			a.Tails[i].At -= g.scroll.group
		}
	}
	arrows.Gutter(c.Rows(downHeading, c.H), left-1, lines, all, g.clock)
	if hidden := len(g.groups) - lines; hidden > 0 {
		c.Put(left, 1, paint.Faint.Text(fmt.Sprintf("↑%d ↓%d", g.scroll.group, hidden-g.scroll.group)))
	}
}

// columns is the tasks in view, hosts down.
type columns struct {
	rows        []*state.Row
	left, pitch int
}

func (c columns) x(i int) int { return c.left + i*c.pitch + c.pitch - 2 }

func (g *Grid) columns(b *state.Batch, left, width int) columns {
	c := columns{left: left, pitch: 2}
	for _, e := range g.entries {
		if e.batch == b && e.row != nil && g.isColumn(e.row) {
			c.rows, c.pitch = append(c.rows, e.row), max(c.pitch, len(strconv.Itoa(e.row.Number))+1)
		}
	}
	if len(c.rows)*3 <= (width-left)/2 {
		c.pitch = max(c.pitch, 3)
	}
	shown := min(len(c.rows), max(1, (width-left-width/4)/c.pitch))
	g.scroll.task = window(g.scroll.task, shown, len(c.rows), slices.Index(c.rows, g.Cursor().Row))
	c.rows = c.rows[g.scroll.task:][:shown]
	return c
}

func (g *Grid) drawNumbers(c paint.Canvas, cursor state.Place, columns columns, omitted int) {
	for k, row := range columns.rows {
		number := paint.Faint.Text(strconv.Itoa(row.Number))
		switch {
		case g.folded[row.ID]:
			number = paint.Blue.Text("▸")
		case row == cursor.Row:
			number = paint.Blue.Strong(number.Text)
		case row.Live():
			number = paint.Plain.Strong(number.Text)
		}
		c.PutRight(columns.x(k)+1, 1, paint.Line{number})
		if c.Put(columns.x(k), 0, g.flag(row)); g.hasBreak(row) {
			c.Put(columns.x(k), 0, paint.Red.Text("●"))
		}
	}
	if cursor.Row == nil {
		return
	}
	title := append(paint.Line{paint.Blue.Strong(strconv.Itoa(cursor.Row.Number) + " ")}, g.title(cursor.Row)[1:]...)
	if title = append(title, marks(cursor.Row)...); cursor.Row.Number == 0 {
		title = title[1:]
	}
	x := columns.x(len(columns.rows)) + 1
	c.Put(x, 1, title.Cut(c.W-x-1)...)
	if omitted > 0 {
		c.Put(x, 0, paint.Violet.Text("↗ "+mark.Count(omitted, "more delegate")))
	}
	c.Put(1, 0, batchTitle(cursor.Row.Batch).Cut(columns.left-2)...)
}

// groupGlyph is the hosts' common glyph, or a bar of their progress while they differ.
func (g *Grid) groupGlyph(row *state.Row, hosts group) paint.Span {
	if len(hosts) == 1 || !row.Live() || g.folded[row.ID] {
		return g.glyph(row, hosts[0])
	}
	switch t := hosts.tally(row); {
	case t.done > 0 && t.done < len(hosts):
		return paint.Cyan.Text(string([]rune("▁▂▃▄▅▆▇")[7*t.done/len(hosts)]))
	case t.worst != state.None:
		return mark.Moving(t.worst, g.clock)
	}
	return g.glyph(row, hosts[0])
}

func (g *Grid) groupRemark(b *state.Batch, cursor state.Place, hosts group, nameDelegates bool) paint.Line {
	var line paint.Line
	h := hosts[0]
	if cursor.Row != nil {
		for _, link := range cursor.Row.Links(h) {
			if link.To == nil {
				line = append(line, paint.Dim.Text("→ ?  "))
			} else if nameDelegates {
				line = append(line, paint.Violet.Text("→ "+link.To.Name+"  "))
			}
		}
	}
	row := h.At
	if row == nil {
		return line
	}
	if t := hosts.tally(row); len(hosts) > 1 && t.busy > 0 {
		return append(line, paint.Dim.Text(fmt.Sprintf("%d done, %d running", t.done, t.busy)))
	}
	for _, earlier := range b.Outline() {
		if h.Out && earlier.Cell(h).State.Fatal() {
			row = earlier
			break
		}
	}
	if after := suffix(row, h, g.clock); after.Text != "" && len(hosts) == 1 {
		line = append(line, after, paint.Gap(2))
	}
	return append(line, remark(row, h))
}

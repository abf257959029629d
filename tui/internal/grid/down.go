package grid

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"playhead/runner/event"
	"playhead/runner/lib/lists"
	"playhead/runner/state"
	"playhead/tui/internal/arrows"
	"playhead/tui/internal/mark"
	"playhead/tui/internal/paint"
)

const (
	downHeading = 2 // the selected task's name, and the numbers
	pinnedLimit = 3
)

// isColumn reports whether a row has glyphs to show when tasks are columns.
func (g *Grid) isColumn(row *state.Row) bool { return row.HasCells() || g.isClosed(row) }

// gutter gives the selected task's arrows, whose heads are indexes into delegates, and how many delegates
// are left out. Tails are lines of the canvas.
func (g *Grid) gutter(p state.Place) (all []arrows.Arrow, delegates []*state.Host, omitted int) {
	if p.Row == nil || g.isClosed(p.Row) {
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
				counts := hosts.tally(p.Row)
				link.State = counts.Worst()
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
	play, cursor := g.Play(), g.Cursor()
	all, delegates, omitted := g.gutter(cursor)
	pinned := lists.Map(all, func(a arrows.Arrow) *state.Host { return delegates[a.Head] })
	if h := cursor.Host; h != nil && !h.Member() && !slices.Contains(pinned, h) {
		pinned = append(pinned, h)
	}
	lines := max(0, min(len(g.groups), c.H-downHeading-len(pinned)))
	g.scroll.group = window(g.scroll.group, lines, len(g.groups), g.groupOf(cursor.Host))
	shown := g.groups[g.scroll.group:][:lines]

	short := downNames(play)
	names := make([]paint.Line, len(shown))
	for i, hosts := range shown {
		names[i] = paint.Line{paint.Plain.Text(hosts.name(short))}
		if len(hosts) > 1 {
			names[i] = append(names[i], paint.Dim.Text(" ×"+strconv.Itoa(len(hosts))))
		}
	}
	columns := g.columns(play)
	left := arrows.GutterWidth(pinnedLimit) + 1
	nameWidth := columns.left - left - 2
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
		g.targets = append(g.targets, target{0, c.W, y, 1, nil, hosts[0], false})
		for k, row := range columns.rows {
			c.Put(columns.x(k), y, g.groupGlyph(row, hosts))
			if selected && row == cursor.Row {
				c.Shade(columns.x(k)-1, columns.x(k)+2, y, paint.Spot)
			}
		}
		x := columns.x(len(columns.rows)) + 1
		c.Put(x, y, g.groupNote(play, cursor, hosts, omitted > 0).Cut(c.W-x-1)...)
	}
	for i, h := range pinned {
		y := downHeading + lines + i
		name := paint.Violet.Text(short.Of(h))
		if h == cursor.Host && !h.Member() {
			c.Shade(0, c.W, y, paint.Band)
			name = paint.Blue.Strong(short.Of(h))
		}
		c.Put(left, y, paint.Line{name}.Cut(nameWidth)...)
		g.targets = append(g.targets, target{0, c.W, y, 1, nil, h, false})
		for k, row := range columns.rows {
			if row == cursor.Row && i < len(all) {
				c.Put(columns.x(k), y, all[i].Pad())
			} else if row.Visitors[h] != nil {
				c.Put(columns.x(k), y, paint.Rule.Text("◆"))
			}
		}
	}
	for k, row := range columns.rows {
		g.targets = append(g.targets, target{columns.x(k) - columns.pitch + 2, columns.x(k) + 2, 1, c.H, row, nil, false})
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

func downNames(play *state.Play) *state.Names {
	if names := play.Names(state.Familiar); names.Widest <= nameMost {
		return names
	}
	return play.Names(state.Distinct)
}

func (g *Grid) columns(play *state.Play) columns {
	nameWidth := max(6, downNames(play).Widest)
	if len(play.Members) > fewHosts {
		nameWidth += 2 + 2*len(strconv.Itoa(len(play.Members))) // for a range and a count
	}
	width := g.width
	left := arrows.GutterWidth(pinnedLimit) + 3 + min(nameWidth, width/3)
	c := columns{left: left, pitch: 2}
	for _, e := range g.entries {
		if e.play == play && e.row != nil && g.isColumn(e.row) {
			c.rows, c.pitch = append(c.rows, e.row), max(c.pitch, len(strconv.Itoa(e.row.Number))+1)
		}
	}
	if len(c.rows)*3 <= (width-left)/2 {
		c.pitch = max(c.pitch, 3)
	}
	shown := min(len(c.rows), max(1, (width-left-width/3)/c.pitch))
	g.scroll.task = window(g.scroll.task, shown, len(c.rows), slices.Index(c.rows, g.Cursor().Row))
	c.rows = c.rows[g.scroll.task:][:shown]
	return c
}

func (g *Grid) drawNumbers(c paint.Canvas, cursor state.Place, columns columns, omitted int) {
	free := columns.x(len(columns.rows)) // on the first line, up to the first sign
	for k, row := range columns.rows {
		if g.flag(row).Text != "" || g.hasBreak(row) {
			free = min(free, columns.x(k))
		}
		number := paint.Faint.Text(strconv.Itoa(row.Number))
		switch {
		case g.isClosed(row):
			number = paint.Blue.Text("▸")
		case row == cursor.Row:
			number = paint.Blue.Strong(number.Text)
		case row.Live():
			number = paint.Plain.Strong(number.Text)
		}
		c.PutRight(columns.x(k)+1, 1, paint.Line{number})
		c.Put(columns.x(k), 0, g.flag(row))
		if g.hasBreak(row) {
			c.Put(columns.x(k), 0, paint.Red.Text("●"))
		}
	}
	if cursor.Row == nil {
		return
	}
	x := columns.x(len(columns.rows)) + 1
	if cursor.Row.Number > 0 {
		x = c.Put(x, 1, paint.Blue.Strong(strconv.Itoa(cursor.Row.Number)+" "))
	}
	c.Put(x, 1, g.title(cursor.Row, c.W-x-1+indent(cursor.Row))[1:]...)
	if omitted > 0 {
		c.Put(x, 0, paint.Violet.Text("↗ "+event.Count(omitted, "more delegate")))
	}
	heading := playTitle(cursor.Row.Play)
	if pattern := downNames(cursor.Row.Play).Pattern; pattern != "" {
		heading = paint.Line{paint.Dim.Text(paint.CutMiddle(pattern, free-2))}
	}
	c.Put(1, 0, heading.Cut(free-2)...)
}

// groupGlyph is the hosts' common glyph, or a bar of their progress while they differ.
func (g *Grid) groupGlyph(row *state.Row, hosts group) paint.Span {
	if len(hosts) == 1 || !row.Live() || g.isClosed(row) {
		return g.glyph(row, hosts[0])
	}
	switch counts := hosts.tally(row); {
	case counts.Settled() > 0 && counts.Settled() < len(hosts):
		return paint.Cyan.Text(string([]rune("▁▂▃▄▅▆▇")[7*counts.Settled()/len(hosts)]))
	case counts.Worst() != state.None:
		return mark.Moving(counts.Worst(), g.clock)
	}
	return g.glyph(row, hosts[0])
}

func (g *Grid) groupNote(play *state.Play, cursor state.Place, hosts group, nameDelegates bool) paint.Line {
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
	if counts := hosts.tally(row); len(hosts) > 1 && counts[state.Running] > 0 {
		return append(line, paint.Dim.Text(fmt.Sprintf("%d done, %d running", counts.Settled(), counts[state.Running])))
	}
	row = cmp.Or(h.LeftAt, row)
	if after := g.suffix(row, h); after.Text != "" && len(hosts) == 1 {
		line = append(line, after, paint.Gap(2))
	}
	switch c := row.Cell(h); {
	case c.Shown().Busy():
		return append(line, paint.Dim.Text(firstLine(c.Activity())))
	case c.Shown().Fatal():
		return append(line, paint.Dim.Text(fmt.Sprintf("at %d ", row.Number)), paint.Red.Text(firstLine(c.Summary(play))))
	case cursor.Row != nil:
		return append(line, paint.Cyan.Text(firstLine(cursor.Row.Cell(h).Summary(play))))
	}
	return line
}

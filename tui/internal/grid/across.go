package grid

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"playhead/runner/event"
	"playhead/tui/internal/arrows"
	"playhead/tui/internal/mark"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/state"
)

const (
	numberWidth  = 7  // a breakpoint, a row's number and the playhead
	labelLeast   = 22 // what a row's name keeps when the hosts need room
	labelMost    = 52
	columnLeast  = 7 // a glyph, a few characters about it, and an arrowhead
	columnMost   = 18
	dividerWidth = 2
)

// layout is the columns of one batch that are in view.
type layout struct {
	hosts      []*state.Host
	names      []string
	xs         []int // of the glyphs
	starts     []int // of the columns, and where the last ends
	label      int   // where the first column may begin
	divider    int   // 0 if there is none
	left, more int   // how many hosts are out of view on each side
}

type layouts map[*state.Batch]*layout

func columnWidth(name string) int { return min(max(paint.Width(name)+2, columnLeast), columnMost) }

func (g *Grid) fits(b *state.Batch, width int) bool {
	hosts := g.hosts(b)
	room := width - numberWidth - min(g.label+3, labelLeast) - dividerWidth
	if len(hosts)*columnLeast > room {
		return false
	}
	name := shortNames(hosts)
	for _, h := range hosts {
		room -= columnWidth(name(h))
	}
	return room >= 0
}

// layout chooses the columns. When not all fit, the hosts scroll and the delegates stay.
func (g *Grid) layout(b *state.Batch, known layouts, width int) *layout {
	if l := known[b]; l != nil {
		return l
	}
	all := g.hosts(b)
	l, name := &layout{hosts: all}, shortNames(all)
	known[b] = l
	if !g.fits(b, width) {
		split := len(all)
		for split > 0 && !all[split-1].Member {
			split--
		}
		members, outside := all[:split], all[split:]
		widest := columnLeast
		for _, h := range all {
			widest = max(widest, columnWidth(h.Name))
		}
		room := max(2, (width-numberWidth-min(g.label+3, labelLeast+8)-dividerWidth-16)/widest)
		selected := g.Cursor().Host
		pinned := min(len(outside), room/2)
		outside = outside[window(0, pinned, len(outside), slices.Index(outside, selected)):][:pinned]
		shown := min(len(members), room-pinned)
		if b == g.Batch() && !g.still {
			g.scroll.column = window(g.scroll.column, shown, len(members), slices.Index(members, selected))
			l.left = g.scroll.column
		}
		l.hosts = slices.Concat(members[l.left:][:shown], outside)
		l.more = len(all) - len(l.hosts) - l.left
	}
	need := dividerWidth
	for _, h := range l.hosts {
		l.names = append(l.names, name(h))
		need += columnWidth(name(h))
	}
	if l.left+l.more > 0 {
		need += 16
	}
	l.label = numberWidth + max(4, min(max(g.label+3, labelLeast*2/3), labelMost, width-numberWidth-need))
	x := l.label
	air := min(max((width-l.label-need-width/4)/max(len(l.hosts), 1), 0), 2) // the margin keeps a quarter
	for i, h := range l.hosts {
		if !h.Member && l.divider == 0 {
			l.divider, x = x, x+dividerWidth
		}
		w := columnWidth(l.names[i])
		l.starts, l.xs = append(l.starts, x), append(l.xs, x+1+min(2, (min(paint.Width(l.names[i]), w-2)-1)/2))
		x += w + air
	}
	for i := 1; i < len(l.xs); i++ { // each glyph has room for its suffix
		l.xs[i] = max(l.xs[i], l.xs[i-1]+columnLeast)
	}
	l.starts = append(l.starts, x)
	return l
}

// sketch is one row's arrows, and what could not be drawn.
type sketch struct {
	arrows.Row
	undrawn map[int]bool // columns with a delegation that has no line
	unknown map[int]bool // columns whose delegate is not known yet
	facts   bool
}

func (g *Grid) sketch(row *state.Row, l *layout) sketch {
	s := sketch{undrawn: map[int]bool{}, unknown: map[int]bool{}}
	var all []arrows.Arrow
	columns := make([]arrows.Column, len(l.hosts))
	for column, h := range l.hosts {
		shown := g.stateOf(row, h)
		if shown != state.None {
			columns[column] = arrows.Home
		}
		if g.folded[row.ID] {
			continue
		}
		from := h
		if shown == state.Covered {
			from = standIn(row, h)
		}
		for _, link := range row.Links(from) {
			head := slices.Index(l.hosts, link.To)
			if head != column {
				columns[column] = arrows.Away
			}
			switch {
			case shown == state.Covered && (head < 0 || head == column):
				continue
			case link.To == nil:
				s.unknown[column] = true
				continue
			case head < 0:
				s.undrawn[column] = true
				continue
			}
			i := slices.IndexFunc(all, func(a arrows.Arrow) bool { return a.Head == head && a.Flow == link.Flow })
			if i < 0 {
				i, all = len(all), append(all, arrows.Arrow{Head: head, Flow: link.Flow})
			}
			all[i].Tails, s.facts = append(all[i].Tails, arrows.Tail{At: column, State: link.State}), s.facts || link.Facts
		}
	}
	s.Row = arrows.Across(all, columns, slices.Index(l.hosts, g.Cursor().Host))
	for _, a := range s.Omitted {
		for _, t := range a.Tails {
			s.undrawn[t.At] = true
		}
	}
	return s
}

func (g *Grid) entryHeight(i int, known layouts, width int) int {
	switch e := g.entries[i]; {
	case e.row != nil:
		return len(g.sketch(e.row, g.layout(e.batch, known, width)).Lines)
	case i == 0:
		return 1
	}
	return 2
}

func (g *Grid) drawAcross(c paint.Canvas) {
	known := layouts{}
	// earliest is the first entry that may be at the top while the one at last is in view.
	earliest := func(last int) int {
		top, used := last, g.entryHeight(last, known, c.W)
		for ; top > 0; top-- {
			heading := 1
			if used += g.entryHeight(top-1, known, c.W); g.entries[top-1].row == nil {
				heading = 1 - g.entryHeight(top-1, known, c.W)
			}
			if used+heading > c.H {
				break
			}
		}
		return top
	}
	if at, end := g.at(), len(g.entries)-1; !g.still {
		g.top = min(max(g.top, earliest(min(at+c.H/4, end))), max(at-1, 0), earliest(end))
		g.top = max(g.top, earliest(at))
	}
	first, y := g.entries[g.top], 1
	g.drawHeading(c, 0, first.batch, g.layout(first.batch, known, c.W))
	for i := g.top; i < len(g.entries) && y < c.H; i++ {
		e := g.entries[i]
		switch l := g.layout(e.batch, known, c.W); {
		case e.row != nil:
			y += g.drawRow(c, y, e.row, l)
		case i > g.top:
			g.drawHeading(c, y+1, e.batch, l)
			y += 2
		}
	}
}

func (g *Grid) drawHeading(c paint.Canvas, y int, b *state.Batch, l *layout) {
	c.Put(1, y, batchTitle(b).Cut(l.label-2)...)
	if len(b.Hosts) == 0 {
		c.Put(l.label+1, y, paint.Dim.Text("no hosts matched"))
	}
	for i, h := range l.hosts {
		name := paint.Dim.Text(l.names[i])
		switch {
		case h == g.Cursor().Host && !g.still:
			name = paint.Blue.Strong(name.Text)
		case h.Out:
			name.Fg = paint.Red
		case h.Member:
			name.Fg = paint.Plain
		}
		if room := l.starts[i+1] - l.starts[i] - 2; paint.Width(name.Text) > columnMost-2 {
			name.Text = cutMiddle(name.Text, min(room, columnMost-2))
		}
		c.Put(l.starts[i]+1, y, name)
		g.targets = append(g.targets, target{l.starts[i], l.starts[i+1], y, 1, nil, h})
	}
	if l.divider > 0 {
		c.Put(l.divider, y, paint.Faint.Text("┆"))
	}
	if l.left > 0 {
		c.PutRight(l.label, y, paint.Line{paint.Dim.Text(fmt.Sprintf(" ←%d", l.left))})
	}
	if l.more > 0 {
		c.Put(l.starts[len(l.hosts)]+1, y, paint.Dim.Text(fmt.Sprintf("+%d more", l.more)))
	}
}

// cutMiddle shortens a host's name, whose end is usually what tells it from its neighbours.
func cutMiddle(name string, width int) string {
	runes := []rune(name)
	tail := string(runes[len(runes)-min(len(runes), width/4):])
	return paint.Line{{Text: name}}.Cut(width - paint.Width(tail))[0].Text + tail
}

func (g *Grid) drawRow(c paint.Canvas, y int, row *state.Row, l *layout) int {
	s, cursor := g.sketch(row, l), g.Cursor()
	height, selected := len(s.Lines), row == cursor.Row && !g.still
	for i := 0; selected && i < height; i++ {
		c.Shade(0, c.W, y+i, paint.Band)
	}
	g.targets = append(g.targets, target{0, c.W, y, height, row, nil})
	if g.hasBreak(row) {
		c.Put(1, y, paint.Red.Text("●"))
	}
	if row.Number > 0 {
		c.PutRight(numberWidth-2, y, paint.Line{paint.Faint.Text(strconv.Itoa(row.Number))})
	}
	if row.Live() {
		c.Put(numberWidth-2, y, paint.Blue.Strong("▸"))
	}
	after := marks(row)
	c.Put(numberWidth, y, append(g.title(row).Cut(l.label-numberWidth-2-after.Width()), after...)...)
	c.Put(l.label-1, y, g.flag(row))
	for i := 0; l.divider > 0 && i < height; i++ {
		c.Put(l.divider, y+i, paint.Faint.Text("┆"))
	}

	s.Draw(c, y, l.xs, g.clock)
	for column, h := range l.hosts {
		x := l.xs[column]
		for _, line := range s.Glyphs[column] {
			c.Put(x, y+line, g.glyph(row, h))
		}
		line := y
		if lines := s.Glyphs[column]; lines != nil {
			line += lines[0]
		} else if i := slices.IndexFunc(s.Lines, func(as []arrows.Arrow) bool {
			return slices.ContainsFunc(as, func(a arrows.Arrow) bool { return a.Head == column })
		}); i >= 0 {
			line += i
		}
		switch after := suffix(row, h, g.clock); {
		case s.unknown[column]:
			c.Put(x+1, line, paint.Dim.Text("↗?"))
		case s.undrawn[column]:
			c.Put(x+1, line, paint.Violet.Text("↗"), after)
		case after.Text != "" && !s.Crowded(column):
			c.Put(x+1, line, paint.Line{paint.Gap(min(1, columnLeast-3-paint.Width(after.Text))), after}...)
		}
		if selected && h == cursor.Host {
			c.Shade(x-1, x+2, line, paint.Spot)
		}
		g.targets = append(g.targets, target{l.starts[column], l.starts[column+1], y, height, row, h})
	}
	x := l.starts[len(l.hosts)]
	if l.divider > 0 { // the delegates' columns are free beyond the last arrow
		x = l.divider + dividerWidth
		for _, a := range slices.Concat(s.Lines...) {
			x = max(x, l.xs[a.Head]+2)
		}
	}
	c.Put(x, y, g.margin(row, l, s).Cut(c.W-x-1)...)
	return height
}

// margin says what the row's glyphs and lines cannot.
func (g *Grid) margin(row *state.Row, l *layout, s sketch) paint.Line {
	var line paint.Line
	say := func(span paint.Span) {
		if span.Text != "" {
			line = append(line, span, paint.Gap(2))
		}
	}
	if g.folded[row.ID] {
		return nil
	}
	if s.facts {
		say(paint.Violet.Text("facts"))
	}
	if len(s.undrawn) > 0 || l.left+l.more > 0 {
		say(paint.Violet.Text(destinations(row)))
	}
	if i := slices.IndexFunc(row.Forecast, func(a event.Arrow) bool { return a.Delegate == "" }); i >= 0 && len(s.unknown) > 0 {
		say(paint.Dim.Text("? " + row.Forecast[i].Written))
	}
	if g.still && slices.ContainsFunc(row.Forecast, func(a event.Arrow) bool { return a.Maybe }) {
		say(paint.Dim.Text("if it runs"))
	}
	hosts := l.hosts
	if h := g.Cursor().Host; slices.Contains(hosts, h) {
		hosts = append([]*state.Host{h}, hosts...)
	}
	for _, h := range hosts {
		if words := remark(row, h); words.Text != "" {
			say(words)
			break
		}
	}
	return line
}

// destinations counts a row's delegations, for when not all of them are drawn.
func destinations(row *state.Row) string {
	counts := map[string]int{}
	for delegate, hosts := range row.Visitors {
		counts[delegate.Name] = len(hosts)
	}
	for _, a := range row.Forecast {
		if a.Delegate != "" && !row.Batch.Over {
			counts[a.Delegate] = max(counts[a.Delegate], len(a.Hosts))
		}
	}
	var parts []string
	for name, n := range counts {
		parts = append(parts, fmt.Sprintf("%d→%s", n, name))
	}
	if len(parts) > 2 {
		return "↗ " + mark.Count(len(parts), "delegate")
	}
	slices.SortFunc(parts, cmp.Compare)
	return strings.Join(parts, " ")
}

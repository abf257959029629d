package tui

import (
	"slices"
	"strings"

	"playhead/runner/lib/textwidth"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
)

// list is one part of the home screen. Its page has a line for each thing that it lists.
type list struct {
	*pane.Viewer
	search string // in lower case
	area   area   // in the last frame
}

func newList(name string, page func(pane.Focus) pane.Page) *list {
	return &list{Viewer: &pane.Viewer{Kind: &pane.Kind{Name: name, Make: page, Subject: pane.OfRun}}}
}

// keeps reports whether one of some texts has what is searched for.
func (l *list) keeps(texts ...string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(strings.ToLower(text), l.search) })
}

// selected takes what a list's page was made from.
func selected[T any](l *list, all []T) (one T, found bool) {
	if l.Cursor() >= len(all) {
		return one, false
	}
	return all[l.Cursor()], true
}

func (l *list) load(width int) { l.Load(pane.Focus{Width: width - pane.Margin}) }

// draw takes a note to follow the list's name.
func (l *list) draw(c paint.Canvas, at area, focused bool, note string) {
	l.area = at
	c = at.of(c)
	name, rule := paint.Dim.Strong(" "+l.Name+" "), paint.Rule.Text("─")
	if focused {
		name, rule.Fg = paint.Blue.Badge(l.Name), paint.Blue
	}
	c.Repeat(0, c.W, 0, rule)
	x := c.Put(1, 0, name)
	if note != "" {
		x = c.Put(x, 0, paint.Line{paint.Dim.Text(" " + note + " ")}.Cut(c.W-x-1)...)
	}
	if l.search != "" {
		c.Put(x, 0, paint.Yellow.Text(" /"+l.search+" "))
	}
	l.Draw(c.Rows(1, c.H), focused)
}

const columnGap, narrowColumn = 2, 14

// table lines up columns. While they do not fit, the flexible one gives way, and once that is narrow the widest.
func table(rows [][]paint.Span, width, flexible int) []paint.Line {
	var widths []int
	for _, row := range rows {
		for i, span := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], min(textwidth.Of(span.Text), width))
		}
	}
	total := -columnGap
	for _, w := range widths {
		total += w + columnGap
	}
	for ; total > max(width, columnGap*len(widths)); total-- {
		if widths[flexible] > narrowColumn {
			widths[flexible]--
		} else {
			widths[slices.Index(widths, slices.Max(widths))]--
		}
	}
	lines := make([]paint.Line, len(rows))
	for y, row := range rows {
		for i, span := range row {
			if i != flexible { // it may be a path
				span.Text = paint.CutStart(span.Text, widths[i])
			}
			lines[y] = append(lines[y], paint.Line{span}.Fit(widths[i])...)
			if i+1 < len(row) {
				lines[y] = append(lines[y], paint.Gap(columnGap))
			}
		}
	}
	return lines
}

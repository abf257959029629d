// Package pane is what the panes share. A pane is a function from the selected cell to a page
// of lines; a Viewer scrolls that page and keeps its cursor and folds.
package pane

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"playhead/runner/event"
	"playhead/runner/state"
	"playhead/tui/internal/mark"
	"playhead/tui/internal/paint"
)

// Page is a pane's content.
type Page struct {
	Title  []Line // stays in view
	Lines  []Line
	Anchor int // the line to show first, or Tail

	readBack int // bytes of results
}

// mostReadBack bounds a page that shows many large results.
const mostReadBack = 8 << 20

// Whole gives a turn with all of its result, unless the page has other large ones already.
func (p *Page) Whole(t state.Turn) state.Turn {
	if p.readBack > 0 && p.readBack+t.SetAside() > mostReadBack {
		return t
	}
	p.readBack += t.SetAside()
	return t.Whole()
}

// Tail anchors a page at its end, as it grows.
const Tail = -1

// Line is one line of a page.
type Line struct {
	Text  paint.Line
	Right paint.Line // at the right edge
	Bg    paint.Color
	Fold  string      // what Enter folds or unfolds
	Goto  state.Place // or what it selects
	Pos   event.Pos   // what `e` edits, and in the Source pane where `b` sets a breakpoint

	whole     string     // the text that was wrapped from here on, if any
	lead      paint.Line // and what stood before it
	continues bool       // it is the rest of the line above
}

// Add appends a line.
func (p *Page) Add(spans ...paint.Span) { p.Lines = append(p.Lines, Line{Text: spans}) }

// Say appends text of any length, wrapped to a width, with lead before its first line.
func (p *Page) Say(width int, lead paint.Line, text paint.Span) {
	indent := paint.Line{paint.Gap(lead.Width())}
	for _, line := range paint.Lines(text.Text) {
		first := len(p.Lines)
		p.wrap(width, lead, indent, paint.Span{Text: line, Style: text.Style})
		p.Lines[first].lead, lead = lead, indent
	}
}

// Quote appends text with a bar before each line. The bar is no part of what is copied.
func (p *Page) Quote(width int, bar paint.Line, text paint.Span) {
	for _, line := range paint.Lines(text.Text) {
		p.wrap(width, bar, bar, paint.Span{Text: line, Style: text.Style})
	}
}

func (p *Page) wrap(width int, lead, indent paint.Line, text paint.Span) {
	for i, part := range paint.Wrap(text.Text, max(width-lead.Width(), 12)) {
		line := Line{Text: append(slices.Clip(lead), paint.Span{Text: part, Style: text.Style}), Bg: text.Bg, whole: text.Text, continues: i > 0}
		p.Lines, lead = append(p.Lines, line), indent
	}
}

// Heading appends a line that names what follows.
func (p *Page) Heading(text string) {
	p.Space()
	p.Add(paint.Dim.Strong(text))
}

// Unwrapped gives the page as lines of any length, for a pager or the clipboard.
func (p *Page) Unwrapped() (lines []paint.Line) {
	for _, line := range slices.Concat(p.Title, p.Lines) {
		text := line.Text
		if line.whole != "" {
			text = append(slices.Clip(line.lead), paint.Span{Text: line.whole, Style: text[len(text)-1].Style})
		}
		if line.Right.Width() > 0 {
			text = slices.Concat(text, paint.Line{paint.Gap(2)}, line.Right)
		}
		if !line.continues {
			lines = append(lines, text)
		}
	}
	return lines
}

// Space appends an empty line, unless the page is empty or ends in one.
func (p *Page) Space() {
	if len(p.Lines) > 0 && p.Lines[len(p.Lines)-1].Text != nil {
		p.Add()
	}
}

// Problem appends an error with its place and its way out.
func (p *Page) Problem(width int, problem *event.Problem) {
	p.Say(width, nil, paint.Red.Text(problem.Message))
	if problem.Excerpt != "" {
		p.Say(width, append(Where(problem.Pos), paint.Rule.Text(" │ ")), paint.Plain.Text(strings.TrimSpace(problem.Excerpt)))
	} else if problem.Pos.File != "" {
		p.Add(Where(problem.Pos)...)
	}
	if problem.Hint != "" {
		p.Say(width, paint.Line{paint.Cyan.Strong("hint ")}, paint.Plain.Text(problem.Hint))
	}
	p.Say(width, nil, paint.Faint.Text(strings.Join(problem.Chain, ", ")))
}

// Or gives the page, or if it has no lines one that says why.
func (p Page) Or(width int, why string) Page {
	if len(p.Lines) == 0 {
		p.Say(width, nil, paint.Dim.Text(why))
	}
	return p
}

// Where writes a place in a file.
func Where(pos event.Pos) paint.Line { return paint.Line{paint.Dim.Text(pos.String())} }

// Task names a row by its number.
func Task(row *state.Row) string { return strconv.Itoa(row.Number) + " " + row.Title }

// Item heads one turn of a loop.
func Item(t state.Turn) paint.Line {
	line := paint.Line{mark.Glyph(t.State), paint.Dim.Text(fmt.Sprintf(" %d/%d ", t.Item.Index+1, t.Item.Count)), paint.Plain.Strong(t.Item.Label)}
	if t.Delegate != nil {
		line = append(line, paint.Violet.Text(" → "+t.Delegate.Name))
	}
	return line
}

// FoldSign is the sign of a fold.
func FoldSign(open bool) paint.Span {
	if open {
		return paint.Faint.Text("▾ ")
	}
	return paint.Blue.Text("▸ ")
}

// Planned words a cell's state in a plan.
func Planned(s state.State) string {
	switch s {
	case state.Possible:
		return "may run"
	case state.Coming:
		return "will run"
	case state.Covered:
		return "another host runs it once for all"
	}
	return "will not run"
}

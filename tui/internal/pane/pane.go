// Package pane is what the panes below the grid share. A pane is a function from the selected cell to a page
// of lines; a Viewer scrolls that page and keeps its cursor and folds.
package pane

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"playhead/runner/event"
	"playhead/tui/internal/mark"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/state"
)

// Focus is what a pane is to show. Row and Host are nil until a play has begun.
type Focus struct {
	state.Place
	Run    *state.Run
	Width  int
	Clock  time.Duration
	Search string
	Live   Live // nil in a replay

	toggled map[string]bool
}

// Live answers from a running process. A question that has no answer yet is sent off, and the page is made
// again when the answer is in.
type Live interface {
	Variables(host string, path []string) (list []event.Variable, ready bool, err error)
	Route(row int, host string) (route *event.Route, ready bool, err error)
}

// Open reports whether a fold is open.
func (f Focus) Open(fold string, atFirst bool) bool { return f.toggled[fold] != atFirst }

// Page is a pane's content.
type Page struct {
	Title  Line // stays in view
	Lines  []Line
	Anchor int // the line to show first, or Tail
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
	Pos   event.Pos   // where `b` sets a breakpoint
}

// Add appends a line.
func (p *Page) Add(spans ...paint.Span) { p.Lines = append(p.Lines, Line{Text: spans}) }

// Say appends text of any length, wrapped to a width, with lead before its first line.
func (p *Page) Say(width int, lead paint.Line, text paint.Span) {
	indent := lead.Width()
	for _, line := range paint.Lines(text.Text) {
		for _, part := range paint.Wrap(line, max(width-indent, 12)) {
			p.Add(append(lead[:len(lead):len(lead)], paint.Span{Text: part, Style: text.Style})...)
			lead = paint.Line{paint.Gap(indent)}
		}
	}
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
		p.Say(width, append(Where(problem.Pos), paint.Faint.Text(" │ ")), paint.Plain.Text(strings.TrimSpace(problem.Excerpt)))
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

// Turns gives the selected cell's turns.
func (f Focus) Turns() []state.Turn {
	if f.Row == nil {
		return nil
	}
	return f.Row.Cell(f.Host).Outcomes(f.Row.Batch)
}

// Page begins a page about the selected cell.
func (f Focus) Page() Page {
	if f.Row == nil || f.Host == nil {
		return Page{}
	}
	title := paint.Line{paint.Blue.Strong(f.Host.Name)}
	for i, link := range f.Row.Links(f.Host) {
		name := "?"
		if link.To != nil {
			name = link.To.Name
		}
		if i > 2 {
			title = append(title, paint.Violet.Text(", …"))
			break
		}
		title = append(title, paint.Violet.Text([]string{" → ", ", "}[min(i, 1)]), paint.Violet.Strong(name))
	}
	kind, name := f.Row.Label()
	if kind != "" {
		name = kind + " " + name
	}
	title = slices.Concat(title, paint.Line{paint.Gap(3), paint.Plain.Strong(name)}.Cut(f.Width*2/5), paint.Line{paint.Gap(3)})
	c := f.Row.Cell(f.Host)
	switch s := f.Row.State(f.Host); {
	case !f.Row.HasCells() || !f.Host.Member:
	case s.Busy():
		title = append(title, mark.Word(s), paint.Dim.Text(" for "+mark.Age(max(0, f.Clock-c.Began))))
	case s == state.Held:
		title = append(title, paint.Blue.Text("about to run"))
	case c.Hold != nil:
		title = append(title, mark.Word(s), paint.Dim.Text(", not counted yet"))
	case c.Took > 0:
		title = append(title, mark.Word(s), paint.Dim.Text(" in "+mark.Took(c.Took)))
	default:
		title = append(title, mark.Word(s))
	}
	return Page{Title: Line{Text: title, Right: Where(f.Row.Pos)}}
}

// Item heads one turn of a loop.
func Item(t state.Turn) paint.Line {
	line := paint.Line{mark.Glyph(t.State), paint.Dim.Text(fmt.Sprintf(" %d/%d ", t.Item.Index+1, t.Item.Count)), paint.Plain.Strong(t.Item.Label)}
	if t.Delegate != nil {
		line = append(line, paint.Violet.Text(" → "+t.Delegate.Name))
	}
	return line
}

// Twist is the sign of a fold.
func Twist(open bool) paint.Span {
	if open {
		return paint.Faint.Text("▾ ")
	}
	return paint.Blue.Text("▸ ")
}

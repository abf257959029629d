package panes

import (
	"cmp"
	"fmt"
	"strconv"

	"playhead/runner/event"
	"playhead/runner/state"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
)

// Source has the file around the selected task, with its breakpoints.
var Source = &pane.Kind{
	Name: "Source", Make: sourcePage, Subject: pane.OfCell,
	Claim: func(pane.Focus) pane.Claim { return pane.Something },
}

// sourcePage shows the selected row's file.
func sourcePage(f pane.Focus) pane.Page {
	page := f.Page()
	if f.Row == nil {
		return page
	}
	file, first, last := f.Row.Pos.File, f.Row.Pos.Line, max(f.Row.Pos.Line, f.Row.EndLine)
	if problem := ErrorPos(f.Place); problem.File != file && f.Run.Sources[problem.File] != "" {
		file = problem.File
		first = problem.Line
		last = problem.Line
		page.Title[len(page.Title)-1].Right = pane.Where(problem)
	}
	breaks := map[int]bool{}
	for _, b := range f.Run.Breaks {
		if b.Pos.File == file {
			breaks[b.Pos.Line] = true
		}
		for _, id := range b.Rows {
			if row := f.Run.Row(id); row != nil && row.Pos.File == file && b.Pos.File != file {
				breaks[row.Pos.Line] = true
			}
		}
	}
	lines := highlight(f.Run.Sources[file])
	digits := len(strconv.Itoa(len(lines)))
	for i, text := range lines {
		n := i + 1
		gutter := paint.Line{paint.Gap(2), paint.Faint.Text(fmt.Sprintf("%*d", digits, n)), paint.Rule.Text(" │ ")}
		if breaks[n] {
			gutter[0] = paint.Red.Text("● ")
		}
		if n >= first && n <= last {
			gutter[1].Fg, gutter[2] = paint.Blue, paint.Blue.Text(" ▌ ")
		}
		page.Lines = append(page.Lines, pane.Line{Text: append(gutter, text...), Pos: event.Pos{File: file, Line: n}})
	}
	page.Anchor = max(0, first-1)
	return page.Or(f.Width, cmp.Or(sealed(f), "This row has no source."))
}

// ErrorPos is where a cell's error lies, which may be in a template. If it has none, it is where the task is.
func ErrorPos(at state.Place) event.Pos {
	for _, t := range at.Cell().Outcomes(at.Row.Play) {
		if t.Problem != nil && t.Problem.Pos.File != "" && t.Problem.Pos.File != at.Row.Pos.File {
			return t.Problem.Pos
		}
	}
	return at.Row.Pos
}

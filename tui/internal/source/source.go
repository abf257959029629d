// Package source is the Source pane: the file around the selected task, with its breakpoints.
package source

import (
	"fmt"
	"strconv"

	"playhead/runner/event"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
)

// Page shows the selected row's file.
func Page(f pane.Focus) pane.Page {
	page := f.Page()
	if f.Row == nil {
		return page
	}
	file, first, last := f.Row.Pos.File, f.Row.Pos.Line, max(f.Row.Pos.Line, f.Row.EndLine)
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
	lines := Highlight(f.Run.Sources[file])
	digits := len(strconv.Itoa(len(lines)))
	for i, text := range lines {
		n := i + 1
		gutter := paint.Line{paint.Gap(2), paint.Faint.Text(fmt.Sprintf("%*d", digits, n)), paint.Faint.Text(" │ ")}
		if breaks[n] {
			gutter[0] = paint.Red.Text("● ")
		}
		if n >= first && n <= last {
			gutter[1].Fg, gutter[2] = paint.Blue, paint.Blue.Text(" ▌ ")
		}
		page.Lines = append(page.Lines, pane.Line{Text: append(gutter, text...), Pos: event.Pos{File: file, Line: n}})
	}
	page.Anchor = max(0, first-1)
	return page.Or(f.Width, "This row has no source.")
}

// Package diff is the Diff pane: what a task changed in a file.
package diff

import (
	"strings"

	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
)

// Page shows the selected cell's diffs.
func Page(f pane.Focus) pane.Page {
	page := f.Page()
	for _, t := range f.Turns() {
		if t.Detail == nil || t.Detail.Diff == "" {
			continue
		}
		if t.Item != nil {
			page.Space()
			page.Add(pane.Item(t)...)
		}
		Add(&page, f.Width, t.Detail.Diff)
	}
	return page.Or(f.Width, "No diff. A run with --diff keeps one for each file that it changes; at a stop, p previews the task's.")
}

// Add appends a unified diff.
func Add(page *pane.Page, width int, diff string) {
	for _, line := range paint.Lines(diff) {
		style := paint.Style{Fg: paint.Dim}
		switch {
		case strings.HasPrefix(line, "--- "), strings.HasPrefix(line, "+++ "):
			style = paint.Style{Bold: true}
		case strings.HasPrefix(line, "@@"):
			style.Fg = paint.Cyan
		case strings.HasPrefix(line, "+"):
			style = paint.Style{Fg: paint.Green, Bg: paint.Added}
		case strings.HasPrefix(line, "-"):
			style = paint.Style{Fg: paint.Red, Bg: paint.Removed}
		}
		for _, part := range paint.Wrap(line, width) {
			page.Lines = append(page.Lines, pane.Line{Text: paint.Line{{Text: part, Style: style}}, Bg: style.Bg})
		}
	}
}

// Package output is the Output pane: what a command prints, as it prints it.
package output

import (
	"encoding/json"

	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
	"playhead/tui/internal/state"
)

// Page shows the selected cell's output.
func Page(f pane.Focus) pane.Page {
	page := f.Page()
	if f.Row == nil {
		return page
	}
	page.Anchor = pane.Tail
	show := func(chunk state.Chunk) {
		bar, color := paint.Faint, paint.Plain
		if chunk.Stderr {
			bar, color = paint.Red, paint.Orange
		}
		for _, line := range paint.Lines(chunk.Text) {
			for _, part := range paint.Wrap(line, f.Width-2) {
				page.Add(bar.Text("▏ "), color.Text(part))
			}
		}
	}
	live, turns := f.Row.Cell(f.Host).Output, f.Turns()
	for i, t := range turns {
		var printed struct{ Stdout, Stderr string }
		_ = json.Unmarshal(t.Result, &printed) // a module may give these names other types
		chunks := []state.Chunk{{Text: printed.Stdout}, {Text: printed.Stderr, Stderr: true}}
		if i == len(turns)-1 && live != nil {
			chunks = live
		} else if printed.Stdout+printed.Stderr == "" {
			continue
		}
		if t.Item != nil {
			page.Add(pane.Item(t)...)
		}
		for _, chunk := range chunks {
			show(chunk)
		}
	}
	if s := f.Row.State(f.Host); s.Ahead() || s.Busy() {
		return page.Or(f.Width, "Nothing printed yet.")
	}
	return page.Or(f.Width, "Nothing was printed.")
}

package panes

import (
	"playhead/runner/event"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
	"playhead/tui/internal/state"
)

// AddUndone appends what a failed or stopped run leaves, and how to go on with it.
func AddUndone(page *pane.Page, width int, run *state.Run) {
	if run.Undone == nil {
		return
	}
	page.Space()
	page.Add(paint.Orange.Strong("Left undone"))
	nameWidth := 0
	for _, u := range run.Undone.Undone {
		nameWidth = max(nameWidth, min(paint.Width(event.Names(u.Hosts)), 24))
	}
	for _, u := range run.Undone.Undone {
		names := event.Names(u.Hosts)
		if paint.Width(names) > nameWidth {
			page.Say(width, paint.Line{paint.Gap(2)}, paint.Blue.Text(names))
			names = ""
		}
		page.Say(width, paint.Line{paint.Gap(2), paint.Blue.Text(names)}.Fit(nameWidth+5), paint.Plain.Text(u.Text))
	}
	if run.Undone.Command != "" {
		page.Add(paint.Plain.Text("To go on from here: "), paint.Cyan.Strong(run.Undone.Command))
	}
}

package panes

import (
	"strings"

	"playhead/runner/event"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
)

// Console has the debugger's answers, and the run's notices and errors.
var Console = &pane.Kind{Name: "Console", Make: consolePage, Subject: pane.OfRun}

// consolePage shows the latest of what was said.
func consolePage(f pane.Focus) pane.Page {
	const kept = 200
	page := pane.Page{Anchor: pane.Tail}
	AddAttempts(&page, f.Width, f.Run)
	page.Say(f.Width, paint.Line{paint.Yellow.Strong("notice ")}, paint.Plain.Text(f.Run.NotNative()))
	first := max(0, len(f.Run.Log)-kept)
	end := len(f.Run.Log)
	if f.Run.Undone != nil {
		end = max(first, f.Run.UndoneAt)
	}
	for _, e := range f.Run.Log[first:end] {
		if e.Kind != event.NoticeNotNative {
			AddLogEntry(&page, f.Width, e)
		}
	}
	AddUndone(&page, f.Width, f.Run)
	for _, e := range f.Run.Log[end:] {
		AddLogEntry(&page, f.Width, e)
	}
	return page.Or(f.Width, "Answers to debugger commands appear here. Try : and then why, print, where or help.")
}

// AddLogEntry appends one answer, notice or error.
func AddLogEntry(page *pane.Page, width int, e event.Event) {
	switch e.Type {
	case event.TypeAnswer:
		page.Say(width, paint.Line{paint.Blue.Strong("› ")}, paint.Blue.Text(e.Command))
	case event.TypeNotice:
		if e.Pos.File != "" {
			e.Message = e.Pos.String() + ": " + e.Message
		}
		page.Say(width, paint.Line{paint.Yellow.Strong("notice ")}, paint.Plain.Text(e.Message))
	case event.TypeHalt:
		page.Say(width, nil, paint.Red.Text(e.Message))
	}
	switch {
	case e.Problem != nil:
		page.Problem(width, e.Problem)
	case strings.Contains(e.Text, "\n@@ "):
		AddDiff(page, width, 0, e.Text)
	default:
		page.Say(width, paint.Line{paint.Gap(2)}, paint.Plain.Text(e.Text))
	}
}

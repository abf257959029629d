// Package hazards is the Hazards pane: each mistake in delegation that the run has shown, and its fix.
package hazards

import (
	"playhead/runner/event"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
	"playhead/tui/internal/source"
	"playhead/tui/internal/state"
)

// Page lists the hazards, beginning at the selected row's.
func Page(f pane.Focus) pane.Page {
	var page pane.Page
	anchored := false
	for _, e := range f.Run.Hazards {
		page.Space()
		first, place := len(page.Lines), Place(f.Run, e)
		if f.Row != nil && e.Row == f.Row.ID && !anchored {
			page.Anchor, anchored = first, true
		}
		page.Lines = append(page.Lines, pane.Line{
			Text: paint.Line{paint.Orange.Strong("! " + e.Kind), paint.Gap(3), paint.Plain.Strong(e.Task)}, Right: pane.Where(e.Pos),
		})
		page.Say(f.Width, paint.Line{paint.Gap(2)}, paint.Plain.Text(e.Message))
		lead := paint.Green.Strong("  fix ")
		for _, line := range source.Highlight(e.Fix) {
			page.Add(append(paint.Line{lead, paint.Faint.Text("│ ")}, line...)...)
			lead = paint.Gap(6)
		}
		for i := first; i < len(page.Lines); i++ {
			page.Lines[i].Goto, page.Lines[i].Pos = place, e.Pos
		}
	}
	return page.Or(f.Width, "No hazards. When a delegation goes one of the classic wrong ways, it is explained here, with its fix.")
}

// Place is the cell that a hazard is about.
func Place(run *state.Run, e event.Event) state.Place {
	p := state.Place{Row: run.Row(e.Row)}
	if p.Row != nil && len(e.Hosts) > 0 {
		p.Host = p.Row.Batch.Host(e.Hosts[0])
	}
	return p
}

package panes

import (
	"playhead/runner/event"
	"playhead/runner/state"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
)

// Hazards has each mistake that the run has shown, and its fix.
var Hazards = &pane.Kind{
	Name: "Hazards", Make: hazardsPage, Subject: pane.OfRow,
	Count: func(f pane.Focus) int { return len(f.Run.Hazards) },
}

// hazardsPage lists the hazards, beginning at the selected row's.
func hazardsPage(f pane.Focus) pane.Page {
	var page pane.Page
	anchored := false
	for _, e := range f.Run.Hazards {
		page.Space()
		first, place := len(page.Lines), HazardPlace(f.Run, e)
		if f.Row != nil && place.Row == f.Row && !anchored {
			page.Anchor, anchored = first, true
		}
		page.Lines = append(page.Lines, pane.Line{
			Text: paint.Line{paint.Orange.Strong("! " + e.Kind), paint.Gap(3), paint.Plain.Strong(e.Task)}, Right: pane.Where(e.Pos),
		})
		page.Say(f.Width, paint.Line{paint.Gap(2)}, paint.Plain.Text(e.Message))
		lead := paint.Green.Strong("  fix ")
		for _, line := range highlight(e.Fix) {
			page.Add(append(paint.Line{lead, paint.Rule.Text("│ ")}, line...)...)
			lead = paint.Gap(6)
		}
		for i := first; i < len(page.Lines); i++ {
			page.Lines[i].Goto, page.Lines[i].Pos = place, e.Pos
		}
	}
	return page.Or(f.Width, "No hazards. When a playbook goes one of the classic wrong ways, it is explained here, with its fix.")
}

// HazardPlace is the cell that a hazard is about.
func HazardPlace(run *state.Run, e event.Event) state.Place {
	p := state.Place{Row: run.Row(e.Row)}
	if p.Row != nil && len(e.Hosts) > 0 {
		p.Host = p.Row.Play.Host(e.Hosts[0])
	}
	return p
}

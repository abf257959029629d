package tui

import (
	"playhead/runner/console"
	"playhead/runner/state"
	"playhead/tui/internal/mark"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
)

// legend pairs each sign in the grid with its meaning.
func legend() []paint.Line {
	var lines []paint.Line
	meanings := map[state.State]string{state.Possible: ": only the run can tell", state.Covered: " by run_once", state.Dropped: " for another's failure", state.Held: " before the task"}
	for _, s := range []state.State{
		state.Coming, state.Possible, state.Running, state.Retrying, state.Held, state.OK, state.Changed, state.Skipped, state.Covered,
		state.Failed, state.Unreachable, state.Ignored, state.Rescued, state.Dropped, state.Unknown,
	} {
		lines = append(lines, paint.Line{mark.Glyph(s), paint.Plain.Text(s.String() + meanings[s])})
	}
	return append(lines,
		paint.Line{paint.Violet.Text("─▶◆"), paint.Plain.Text("was delegated")},
		paint.Line{paint.Dim.Text("╌▷◇"), paint.Plain.Text("will be delegated")},
		paint.Line{paint.Violet.Text("═▶"), paint.Plain.Text("files move this way")},
		paint.Line{paint.Violet.Text("↗"), paint.Plain.Text("arrow not drawn")},
		paint.Line{paint.Dim.Text("↗?"), paint.Plain.Text("delegate not known yet")},
		paint.Line{paint.Blue.Strong("‖"), paint.Plain.Text("stopped after the task")},
		paint.Line{paint.Red.Text("●"), paint.Plain.Text("breakpoint")},
		paint.Line{paint.Orange.Strong("!"), paint.Plain.Text("hazard")},
		paint.Line{paint.Yellow.Text("→"), paint.Plain.Text("notified this handler")},
		paint.Line{paint.Green.Text("━━"), paint.Plain.Text("all hosts, by state")},
		paint.Line{paint.Blue.Text("✎"), paint.Plain.Text("fixed")},
		paint.Line{paint.Dim.Text("py"), paint.Plain.Text("not a native module")},
	)
}

func (m *model) helpPage(f pane.Focus) pane.Page {
	var page pane.Page
	heading := func(text string) {
		page.Space()
		page.Add(paint.Plain.Strong(text))
	}
	heading("Signs")
	signs := legend()
	across := max(1, f.Width/38)
	down := (len(signs) + across - 1) / across
	for y := range down {
		var line paint.Line
		for i := y; i < len(signs); i += down {
			line = append(line, append(paint.Line{paint.Gap(2), signs[i][0]}.Fit(6), signs[i][1]).Fit(38)...)
		}
		page.Add(line...)
	}
	var section section
	for _, b := range bindings() {
		if !m.offers(b) {
			continue
		}
		if b.section != section {
			section = b.section
			heading(string(section))
		}
		page.Say(f.Width, paint.Line{paint.Gap(2), paint.Blue.Strong(b.shown)}.Fit(14), paint.Plain.Text(b.help))
	}
	if m.client != nil && m.plan == nil {
		heading("Commands, after :")
		for _, c := range console.Commands() {
			page.Say(f.Width, paint.Line{paint.Gap(2), paint.Cyan.Text(c.Usage())}.Fit(24), paint.Plain.Text(c.Help))
		}
	}
	return page
}

package panes

import (
	"slices"

	"playhead/runner/event"
	"playhead/runner/lib/textwidth"
	"playhead/runner/state"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
)

// AddUndone appends what a failed or stopped run leaves, and how to go on with it.
func AddUndone(page *pane.Page, width int, run *state.Run) { addUndone(page, width, run, event.Names) }

// AddUndoneBriefly is AddUndone with the names that the grid shows.
func AddUndoneBriefly(page *pane.Page, width int, run *state.Run) {
	addUndone(page, width, run, func(hosts []string) string {
		short := slices.Clone(hosts[:min(len(hosts), 5)])
		for i, name := range short {
			if p := run.Current(); p != nil && p.Host(name) != nil {
				short[i] = p.Names(state.Distinct).Of(p.Host(name))
			}
		}
		return event.Names(append(short, hosts[len(short):]...))
	})
}

func addUndone(page *pane.Page, width int, run *state.Run, names func([]string) string) {
	if run.Undone == nil {
		return
	}
	page.Space()
	page.Add(paint.Orange.Strong("Left undone"))
	const beside = 28 // a longer list of names has a line of its own
	nameWidth, last := 0, ""
	for _, u := range run.Undone.Undone {
		nameWidth = max(nameWidth, textwidth.Of(names(u.Hosts)))
	}
	for _, u := range run.Undone.Undone {
		who := paint.Line{paint.Gap(2), paint.Blue.Text(names(u.Hosts))}
		switch {
		case nameWidth <= beside:
			page.Say(width, who.Fit(nameWidth+5), paint.Plain.Text(u.Text))
			continue
		case who.String() != last:
			page.Add(who...)
		}
		last = who.String()
		page.Say(width, paint.Line{paint.Gap(4)}, paint.Plain.Text(u.Text))
	}
	if run.Undone.Command != "" {
		page.Add(paint.Plain.Text("To go on from here: "), paint.Cyan.Strong(run.Undone.Command))
	}
}

// Package panes has a file for each pane. A pane knows nothing of the others, or of where it is drawn.
package panes

import "playhead/tui/internal/pane"

// All is the panes in the order of their tabs. The digits choose the first ten, from 0. Of equal claims, the earlier wins.
var All = []*pane.Kind{
	Hosts,
	Route,
	Result,
	Output,
	Diff,
	Variables,
	Source,
	Hazards,
	Timing,
	Console,
}

// sealed says why a recording has nothing to show, if that is the reason.
func sealed(f pane.Focus) string {
	if f.Run.Sealed == "" {
		return ""
	}
	return "In this recording, " + f.Run.Sealed + "."
}

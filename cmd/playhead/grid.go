package main

import (
	"io"

	"playhead/runner"
	"playhead/runner/event"
	"playhead/tui"
)

// showGrid shows a run, or with no run a recording, until the operator leaves.
func showGrid(events <-chan event.Event, run *runner.Run, stdout io.Writer) (exit int, err error) {
	if run == nil {
		return tui.Show(events, nil, stdout)
	}
	return tui.Show(events, run, stdout)
}

package main

import (
	"context"
	"os"

	"playhead/runner/steer"
	"playhead/tui"
)

// shell gives what opens a shell on this terminal from the debugger's prompt, or nil if there is no terminal.
func (s *settings) shell(handle steer.Handle) func(context.Context, steer.Cell) error {
	if !s.Interactive || !onTerminal(os.Stdout) {
		return nil
	}
	return func(ctx context.Context, cell steer.Cell) error {
		return tui.Shell(ctx, handle, cell)
	}
}

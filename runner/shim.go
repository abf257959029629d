package runner

import (
	"playhead/runner/console"
	"playhead/runner/steer"
)

// StopMode is what the grid calls steer.StopMode.
type StopMode = steer.StopMode

// The grid's names for the stop modes.
const (
	Cleanup = steer.Cleanup
	Drain   = steer.Drain
	Kill    = steer.Kill
)

// Command is a console.Command as the grid reads it.
type Command struct {
	Name, Short, Argument, Usage, Help string
	TakesAll                           bool
}

// Commands is console.Commands as the grid reads it.
func Commands() []Command {
	var commands []Command
	for _, c := range console.Commands() {
		commands = append(commands, Command{c.Name, c.Short, c.Argument, c.Usage(), c.Help, c.TakesAll})
	}
	return commands
}

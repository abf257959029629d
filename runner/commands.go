package runner

import "playhead/runner/internal/debug"

// Command describes one debugger command.
type Command struct {
	Name     string
	Short    string // empty if it has no short form
	Argument string // what follows the name, such as "SPEC"
	Usage    string
	Help     string
	TakesAll bool // `all` may come before it
}

// Commands lists the debugger's commands, for completion, help and the manual.
func Commands() []Command {
	var commands []Command
	for _, c := range debug.Commands() {
		commands = append(commands, Command{c.Name, c.Short, c.Argument, c.Usage(), c.Help, c.TakesAll})
	}
	return commands
}

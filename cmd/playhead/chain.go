package main

import (
	"context"
	"errors"
	"slices"

	"playhead/tui"

	"github.com/spf13/cobra"
)

// commandLine is one command of a chain, in which each screen may name the next.
type commandLine struct {
	args       []string // without the program's name
	start      []string // the command line that first started this run; nil if it was not started in this chain
	fromScreen bool
}

// nextCommand is a command that is to follow this one, once it has let go of its run.
type nextCommand commandLine

func (nextCommand) Error() string { return "another command is to follow" }

// signalled is an exitStatus after which no screen is to open.
type signalled exitStatus

func (s signalled) Error() string { return s.Unwrap().Error() }
func (s signalled) Unwrap() error { return exitStatus(s) }

type commandLineKey struct{}

func lineOf(command *cobra.Command) commandLine {
	return command.Context().Value(commandLineKey{}).(commandLine)
}

// ended is the last command of a chain.
type ended struct {
	command   *cobra.Command
	err       error
	hadScreen bool
}

// executeChain runs a command and all that follow it.
func executeChain(line commandLine) ended {
	for {
		root, screens := rootCommand(), tui.ScreensShown()
		if command, _, _ := root.Find(line.args); line.start == nil && slices.Contains([]string{"run", "demo", "exec"}, command.Name()) {
			line.start = line.args
		}
		root.SetArgs(line.args)
		command, err := root.ExecuteContextC(context.WithValue(context.Background(), commandLineKey{}, line))
		next, follows := errors.AsType[nextCommand](err)
		if !follows {
			return ended{command, err, tui.ScreensShown() > screens}
		}
		line = commandLine(next)
	}
}

package main

import (
	"errors"
	"os"

	"playhead/tui"
)

// showHome goes back and forth between the home screen and the commands that are chosen there.
func showHome(onRuns bool) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	home, environment := tui.NewHome(dir, onRuns, askPassword), os.Environ()
	for {
		args, err := home.Show(os.Stdout)
		if err != nil || args == nil {
			return err
		}
		last := executeChain(commandLine{args: args, fromScreen: true})
		status := last.report(args)
		if _, isSignalled := errors.AsType[signalled](last.err); isSignalled {
			return exitStatus(status)
		}
		if !last.hadScreen { // the home screen would cover what it printed
			tui.DiscardTyped()
			if _, err := askTerminal("Press Enter to go back. ", false); err != nil {
				return exitStatus(status)
			}
		}
		setEnvironment(environment) // a resume takes on its run's own, and its directory
		if err := os.Chdir(dir); err != nil {
			return err
		}
	}
}

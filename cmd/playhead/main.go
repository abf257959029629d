// Playhead runs Ansible playbooks in a live grid, and lets an operator stop, inspect, fix and go on.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"playhead/cmd/playhead/internal/quietterm"
	"playhead/runner/agent"
	"playhead/runner/askpass"
	"playhead/runner/event"
	"playhead/runner/history"
	"playhead/runner/report"
)

// version is set by the Makefile. A plain `go install` has the module's own.
var version string

// exitStatus ends the program with a status, once all has been said.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

const (
	exitError exitStatus = event.ExitError
	exitUsage exitStatus = event.ExitUsage
)

// asAnsibleFlag is the hidden flag that stands for the name ansible-playbook.
const asAnsibleFlag = "as-ansible-playbook"

// usageError is an error in the command line.
type usageError struct{ error }

// argumentCount refuses fewer or more arguments with some advice.
func argumentCount(least, most int, advice string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return usageError{errors.New(advice)}
		}
		return nil
	}
}

var atMostOneRun = argumentCount(0, 1, "name one run")

func main() {
	quietterm.Restore()
	agent.Main()
	askpass.Main()
	// A closed pipe or socket fails one write, and never the run. Commands would inherit an ignored signal, so it is caught.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	limitGrowth(usualGrowth)
	os.Exit(execute(filepath.Base(os.Args[0]), programArguments()))
}

func execute(name string, args []string) int {
	if name == ansibleName {
		var err error
		if args, err = ansiblesArguments(args); err != nil {
			fmt.Fprintln(os.Stderr, "playhead:", report.Harmless(err.Error()))
			return int(exitUsage)
		}
		if slices.Contains(args, "--version") {
			printAnsiblesVersion()
			return 0
		}
	}
	return executeChain(commandLine{args: append([]string{}, args...)}).report(args) // cobra takes nil for the process's own
}

// report says why a command failed, unless it has done so itself, and gives its exit status.
func (e ended) report(args []string) int {
	command, err := e.command, e.err
	root := command.Root()
	if status, said := errors.AsType[exitStatus](err); said || err == nil {
		return int(status)
	}
	if errors.Is(err, syscall.EPIPE) { // the reader has all that it wants
		return 0
	}
	fmt.Fprintln(os.Stderr, "playhead:", report.Harmless(err.Error()))
	if _, misused := errors.AsType[usageError](err); misused || command == root {
		if command == root && slices.ContainsFunc(args, isYAML) {
			fmt.Fprintln(os.Stderr, "To run a playbook, begin with 'playhead run'.")
		}
		fmt.Fprintf(os.Stderr, "See '%s --help'.\n", command.CommandPath())
		return int(exitUsage)
	}
	return int(exitError)
}

func isYAML(path string) bool { return filepath.Ext(path) == ".yml" || filepath.Ext(path) == ".yaml" }

func rootCommand() *cobra.Command {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		version = info.Main.Version
	}
	root := &cobra.Command{
		Use:           "playhead",
		Short:         "Run Ansible playbooks in a live grid, with a debugger",
		Long:          "playhead runs Ansible playbooks unchanged, draws the run as a grid with an arrow from each host to its\ndelegate, and lets you step, break, inspect, fix and go on. Try 'playhead demo'.\nOn a terminal, playhead alone shows this directory's playbooks, runs and hosts.",
		Version:       version,
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE: func(command *cobra.Command, _ []string) error {
			if !hasScreen() {
				return command.Help()
			}
			return showHome(false)
		},
		PersistentPreRun: func(*cobra.Command, []string) { history.Expire() },
	}
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return usageError{err} })
	root.AddCommand(runCommand(), execCommand(), whyCommand(), resumeCommand(), undoCommand(), againCommand(), attachCommand(), planCommand(), runsCommand(), replayCommand(), diffCommand(), exportCommand(), dapCommand(), demoCommand(), docCommand(), manCommand())
	root.AddCommand(leftToAnsible("vault"), leftToAnsible("galaxy"), leftToAnsible("inventory"))
	return root
}

// Playhead runs Ansible playbooks in a live grid, and lets an operator stop, inspect, mend and go on.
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
	"playhead/cmd/playhead/internal/report"
	"playhead/runner/agent"
)

// version is set by the Makefile. A plain `go install` has the module's own.
var version string

// exitStatus ends the program with a status, once all has been said.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

const (
	exitError exitStatus = 1
	exitUsage exitStatus = 2
)

// usageError is a fault in the command line.
type usageError struct{ error }

func main() {
	quietterm.Restore()
	agent.Main()
	// A closed pipe or socket fails one write, and never the run. Commands would inherit an ignored signal, so it is caught.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	os.Exit(execute(filepath.Base(os.Args[0]), os.Args[1:]))
}

func execute(name string, args []string) int {
	root := rootCommand()
	if name == "ansible-playbook" {
		args = append([]string{"run", "--ui", "plain"}, args...)
	}
	root.SetArgs(args)
	command, err := root.ExecuteC()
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
		Long:          "playhead runs Ansible playbooks unchanged, draws the run as a grid with an arrow from each host to its\ndelegate, and lets you step, break, inspect, mend and go on. Try 'playhead demo'.",
		Version:       version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return usageError{err} })
	root.AddCommand(runCommand(), planCommand(), runsCommand(), replayCommand(), diffCommand(), exportCommand(), demoCommand(), docCommand(), manCommand())
	return root
}

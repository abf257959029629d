package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"playhead/cmd/playhead/internal/demo"
	"playhead/runner/history"
)

func demoCommand() *cobra.Command {
	var s settings
	var mistake, keep bool
	var pace float64
	command := &cobra.Command{
		Use:     "demo [flags]",
		Short:   "Run a rolling deploy on SSH hosts inside this process",
		Long:    "Run a rolling deploy on eight SSH hosts that this process starts on the loopback address.\nIt needs no root, sshd, Python or network, reads none of your configuration, and keeps nothing\nunless you give --keep or --detach.",
		Example: "  playhead demo\n  playhead demo --step\n  playhead demo --mistake\n  playhead demo --detach --step; playhead attach\n  playhead demo --keep --mistake --ui plain; playhead resume --break failed",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 || s.Inventory != nil {
				return usageError{errors.New("the demo brings its own playbook and inventory; use 'playhead run' for yours")}
			}
			return nil
		},
		PreRunE: s.resolve,
		RunE: func(command *cobra.Command, _ []string) error {
			if !command.Flags().Changed("pace") && s.ui != "tui" && !s.detach {
				pace /= 10
			}
			if mistake && s.ui == "tui" && !slices.Contains(s.Breaks, "failed") {
				s.Breaks = append(s.Breaks, "failed")
			}
			s.ephemeral = !keep && !s.detach
			return s.run(func() (func(), error) {
				stage, err := demo.NewStage(&s.Options, pace, mistake)
				return func() { stage.Close(history.HasJournal(s.Number)) }, err
			})
		},
	}
	command.Flags().BoolVar(&mistake, "mistake", false, "put a delegation mistake in the playbook, to find and fix; the grid stops where it bites")
	command.Flags().BoolVar(&keep, "keep", false, "keep the run as any other is kept, to try attach, resume and replay on it")
	command.Flags().Float64Var(&pace, "pace", 1, "how many `SECONDS` a slow task takes in the grid; a tenth of that without it")
	s.declareDebugger(command)
	s.declare(command)
	return command
}

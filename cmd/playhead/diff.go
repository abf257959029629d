package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"playhead/runner/history"
	"playhead/tui"
)

func diffCommand() *cobra.Command {
	var s settings
	command := &cobra.Command{
		Use:     "diff [RUN RUN]",
		Short:   "Show what went differently in two runs, and why",
		Long:    "Compare two recorded runs, by default the last two of this directory's last playbook. One RUN is compared with the\nrun of its playbook before it. The status is 1 if they differ.",
		Example: "  playhead diff\n  playhead diff 41 42",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 2 || s.ui == "json" {
				return usageError{errors.New("name at most two runs; --ui is auto, tui or plain")}
			}
			return nil
		},
		PreRunE: s.resolve,
		RunE: func(command *cobra.Command, args []string) error {
			paths, err := pairToCompare(args)
			if err != nil {
				return err
			}
			var runs [2]tui.Recorded
			for i, path := range paths {
				reader, err := s.openRecording(path)
				if err != nil {
					return err
				}
				runs[i] = tui.Recorded{Name: history.NameOf(path), Events: reader.Events(command.Context(), false)}
			}
			differ, err := tui.Compare(runs[0], runs[1], s.ui == "tui", os.Stdout)
			if err == nil && differ {
				return exitError
			}
			return err
		},
	}
	command.Flags().StringVar(&s.ui, "ui", "auto", "auto, tui or plain; auto is the grid on a terminal and plain otherwise")
	s.declareVault(command)
	return command
}

// pairToCompare gives the earlier run's file, and the later one's.
func pairToCompare(args []string) (paths [2]string, err error) {
	if len(args) == 2 {
		if paths[0], err = history.RecordingOf(args[0]); err != nil {
			return paths, err
		}
		args = args[1:]
	}
	if paths[1], err = history.FindRecording(args); err != nil || paths[0] != "" {
		return paths, err
	}
	paths[0], err = history.Previous(paths[1])
	return paths, err
}

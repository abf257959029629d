package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"playhead/runner/event"
	"playhead/runner/history"
	"playhead/runner/recording"
	"playhead/runner/report"
	"playhead/tui"
)

func replayCommand() *cobra.Command {
	s := settings{replaying: true}
	var following, list bool
	command := &cobra.Command{
		Use:     "replay [flags] [RUN]",
		Short:   "Open a recorded run, or watch one that is still going",
		Long:    "Open a recorded run in the grid, by default the last one of this directory. Nothing is evaluated or run, and neither the\nplaybook nor the inventory is needed.",
		Example: "  playhead replay\n  playhead replay --list\n  playhead replay --follow nightly.jsonl",
		Args: func(_ *cobra.Command, args []string) error {
			switch {
			case len(args) > 1:
				return usageError{errors.New("name one recording")}
			case list && (following || len(args) > 0 || s.ui != "auto"):
				return usageError{errors.New("--list takes no file and no other flag")}
			}
			return nil
		},
		PreRunE: s.resolve,
		RunE: func(command *cobra.Command, args []string) error {
			if list {
				return listRecordings()
			}
			path, err := history.FindRecording(args)
			if err != nil {
				return err
			}
			return s.replay(command.Context(), path, following)
		},
	}
	s.declareUI(command)
	command.Flags().BoolVar(&following, "follow", false, "go on showing a run that is still going, until it ends")
	command.Flags().BoolVar(&list, "list", false, "list the recorded runs, the newest first")
	s.declareVault(command)
	return command
}

func (s *settings) replay(ctx context.Context, path string, following bool) error {
	reader, err := s.openRecording(path)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	events := reader.Events(ctx, following || s.ui == "tui")
	if s.ui == "tui" {
		return s.replayInGrid(events, path)
	}
	w, exit := s.writer(), exitError
	for e := range events {
		w.Write(e)
		if e.Type == event.TypeEnd {
			exit = exitStatus(*e.Exit)
		}
		if len(events) == 0 {
			if err := w.Flush(); err != nil {
				return err
			}
		}
	}
	if err := w.Flush(); err != nil {
		return err
	}
	switch {
	case reader.Damaged():
		return exitError
	case following:
		return exit
	}
	return nil
}

func (s *settings) replayInGrid(events <-chan event.Event, path string) error {
	run := history.Kept(path)
	s.Number = run.Number
	ending, err := tui.Replay(events, run, os.Stdout)
	if err != nil {
		return err
	}
	return s.afterScreen(ending)
}

func listRecordings() error {
	paths, err := recording.Kept()
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "BEGAN\tOUTCOME\tPLAYBOOKS\tFILE")
	for _, path := range paths {
		if run, err := recording.Summarize(path); err != nil {
			fmt.Fprintf(table, "\tunreadable\t\t%s\n", path)
		} else {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", run.Began.Local().Format("2006-01-02 15:04:05"), run.Outcome(), report.Harmless(strings.Join(run.Playbooks, " ")), path)
		}
	}
	return table.Flush()
}

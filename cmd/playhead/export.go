package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"playhead/runner/event"
	"playhead/runner/history"
	"playhead/runner/recording"
	"playhead/runner/report"
	"playhead/tui"
)

// exporter writes a run's events in one format.
type exporter func(<-chan event.Event, io.Writer) error

var exporters = map[string]exporter{"html": tui.HTML, "junit": writeJUnit}

func exportCommand() *cobra.Command {
	var s settings
	var format, file string
	var full bool
	command := &cobra.Command{
		Use:     "export [RUN] --format html|junit",
		Short:   "Write a run as a web page, or as JUnit XML",
		Long:    "Write a recorded run, by default the last one of this directory, as one web page with no outside resources, or as\nthe JUnit XML that CI systems read. It holds only what the run printed, unless --full is given.",
		Example: "  playhead export --format html -o run.html\n  playhead export 42 --format junit -o results.xml",
		Args:    atMostOneRun,
		RunE: func(command *cobra.Command, args []string) error {
			write := exporters[format]
			if write == nil {
				return usageError{errors.New("give --format html or --format junit")}
			}
			path, err := history.FindRecording(args)
			if err != nil {
				return err
			}
			if _, err := recording.Summarize(file); err == nil {
				return fmt.Errorf("%s is a recording, and is not written over", file)
			}
			document, err := s.export(command.Context(), path, full, write)
			if err != nil {
				return err
			}
			if file != "" {
				return saveExport(file, document, full)
			}
			_, err = os.Stdout.Write(document)
			return err
		},
	}
	command.Flags().StringVar(&format, "format", "", "`html` or junit")
	command.Flags().BoolVar(&full, "full", false, "also what the run did not print: all results, output and diffs")
	command.Flags().StringVarP(&file, "output", "o", "", "write this `FILE` in place of standard output")
	_ = command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions([]string{"html", "junit"}, cobra.ShellCompDirectiveNoFileComp))
	s.declareVault(command)
	return command
}

func (s *settings) export(ctx context.Context, path string, full bool, write exporter) ([]byte, error) {
	open := recording.Open
	if full {
		open = s.openRecording
	}
	reader, err := open(path)
	if err != nil {
		return nil, err
	}
	var sealed error
	events := make(chan event.Event, 512)
	go func() {
		defer close(events)
		public := report.NewPublic()
		for e := range reader.Events(ctx, false) {
			keep := true
			switch {
			case e.Kind == event.KindSealed:
				sealed, keep = errors.New(e.Message), false
			case !full:
				e, keep = public.Of(&e)
			}
			if keep {
				event.Send(ctx, events, &e)
			}
		}
	}()
	var document bytes.Buffer
	switch err := write(events, &document); {
	case err != nil:
		return nil, err
	case full && sealed != nil:
		return nil, fmt.Errorf("--full: %w", sealed)
	case reader.Damaged():
		return nil, fmt.Errorf("%s is damaged; 'playhead replay' shows where", path)
	}
	return document.Bytes(), nil
}

func writeJUnit(events <-chan event.Event, out io.Writer) error {
	junit := report.NewJUnit(report.JUnitOptions{})
	for e := range events {
		junit.Write(e)
	}
	return junit.Finish(out)
}

// saveExport leaves a full export to its owner alone, even if it replaces a file that others could read.
func saveExport(path string, document []byte, full bool) error {
	if !full {
		return os.WriteFile(path, document, 0o644)
	}
	if old, err := os.Stat(path); err == nil && old.Mode().IsRegular() {
		if err := os.Chmod(path, 0o600); err != nil {
			return err
		}
	}
	return os.WriteFile(path, document, 0o600)
}

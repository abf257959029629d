package main

import (
	"github.com/spf13/cobra"

	"playhead/cmd/playhead/internal/recording"
	"playhead/runner"
	"playhead/runner/event"
)

// recorder is the flags that say where a run is recorded.
type recorder struct {
	file string
	off  bool
}

func (r *recorder) declare(command *cobra.Command) {
	command.Flags().StringVar(&r.file, "record", "", "record the whole run in clear in this `FILE`, in place of a sealed one in the state folder")
	command.Flags().BoolVar(&r.off, "no-record", false, "do not record the run")
}

// record gives a run's events, which are recorded as they pass.
func (s *settings) record(command *cobra.Command, run *runner.Run) <-chan event.Event {
	events := run.Events()
	runsNothing := s.list != runner.Listing{} || s.syntaxCheck
	if runsNothing {
		return events
	}
	events = writeReports(events, s.Options)
	if s.recorder.off || s.recorder.file == "" && command.Name() == "demo" {
		return events
	}
	return recording.Record(events, recording.Options{File: s.recorder.file, Playhead: version, Vaults: run.OpenedVaults})
}

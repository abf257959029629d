package main

import (
	"maps"

	"github.com/spf13/cobra"

	"playhead/runner"
	"playhead/runner/event"
	"playhead/runner/recording"
)

// recorder is the flags that say where a run is recorded.
type recorder struct {
	file string
	off  bool
}

func (r *recorder) declare(command *cobra.Command) {
	command.Flags().StringVar(&r.file, "record", "", "record the whole run in clear in this `FILE`, in place of a sealed one in the state directory")
	command.Flags().BoolVar(&r.off, "no-record", false, "do not record the run")
}

// The names under which a journal keeps these flags.
const (
	fileNote = "record"
	offNote  = "no-record"
)

// note adds the flags to what the run's journal keeps.
func (r *recorder) note(notes map[string]string) map[string]string {
	all := map[string]string{fileNote: r.file}
	if r.off {
		all[offNote] = "true"
	}
	maps.Copy(all, notes)
	return all
}

// recall has a resumed run recorded as it was before, unless a flag says otherwise.
func (r *recorder) recall(notes map[string]string) {
	if *r == (recorder{}) {
		r.file, r.off = notes[fileNote], notes[offNote] != ""
	}
}

// record passes a run's events on, and writes them to its recording and to the reports that its configuration asks for.
func (s *settings) record(run *runner.Run, events <-chan event.Event) <-chan event.Event {
	events = writeReports(events, s.Options)
	if s.recorder.off || s.recorder.file == "" && s.ephemeral {
		return events
	}
	options := recording.Options{File: s.recorder.file, Number: s.Number, Playhead: version, Vaults: run.OpenedVaults}
	if s.Resume != nil {
		return recording.RecordResumed(events, options)
	}
	return recording.Record(events, options)
}

package main

import (
	"maps"
	"os"
	"slices"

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
	options := recording.Options{File: s.recorder.file, Number: s.Number, Playhead: version, Vaults: run.OpenedVaults, Invocation: s.invocation(run), Earlier: s.earlier}
	if s.Resume != nil {
		return recording.RecordResumed(events, options)
	}
	return recording.Record(events, options)
}

// invocation is how the run was started, with the -e of each resume. It is nil for one that `again` cannot repeat.
func (s *settings) invocation(run *runner.Run) *recording.Invocation {
	var v *recording.Invocation
	given := s.ExtraVars
	switch {
	case s.earlier != nil:
		var err error
		if v, err = s.earlier.Invocation(); err != nil {
			return nil
		}
		given = s.MoreExtraVars
	case s.flags == nil:
		return nil
	default:
		v = &recording.Invocation{Playbooks: s.Playbooks, Flags: maps.Clone(s.flags)}
		v.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return !isRepeatedVariable(variable) })
		delete(v.Flags, extraVarsFlag)
		if s.AdHoc != nil {
			v.Pattern = s.AdHoc.Pattern
		}
	}
	if v.Flags == nil {
		v.Flags = flagValues{}
	}
	extra := run.StoreExtraVars(given)
	v.Flags[extraVarsFlag] = append(v.Flags[extraVarsFlag], extra.Values...)
	v.Withheld = append(v.Withheld, extra.Withheld...)
	v.Shown = append(v.Shown, extra.Shown...)
	return v
}

package history

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"

	"playhead/runner/event"
	"playhead/runner/lib/lists"
	"playhead/runner/recording"
)

var errNoRuns = errors.New("no run has been recorded yet; 'playhead run' records each one, or name a FILE")

// FindRecording gives the file of the RUN among args, or with none that of this directory's newest run, or else of any.
func FindRecording(args []string) (string, error) {
	if len(args) > 0 {
		return RecordingOf(args[0])
	}
	runs, err := recording.List()
	if err != nil {
		return "", err
	}
	if len(runs) == 0 {
		return "", errNoRuns
	}
	here, _ := os.Getwd()
	for _, run := range runs {
		if s, err := recording.Summarize(run.Path); err == nil && s.WorkDir == here {
			return run.Path, nil
		}
	}
	return runs[0].Path, nil
}

// RecordingOf takes a run's number, or a file.
func RecordingOf(name string) (string, error) {
	number, err := strconv.Atoi(name)
	if err != nil {
		return name, nil
	}
	runs, err := recording.List()
	if err != nil {
		return "", err
	}
	if run, found := lists.Find(runs, func(e recording.Entry) bool { return e.Number == number }); found {
		return run.Path, nil
	}
	if _, err := os.Stat(name); err == nil {
		return name, nil
	}
	return "", fmt.Errorf("there is no recording of run %d; 'playhead runs' shows those that are kept", number)
}

// Previous finds the last run of the same playbooks in the same directory.
func Previous(path string) (string, error) {
	later, err := recording.Summarize(path)
	if err != nil {
		return "", err
	}
	runs, err := recording.List()
	if err != nil {
		return "", err
	}
	for _, run := range runs {
		s, err := recording.Summarize(run.Path)
		if err == nil && s.Undoes == 0 && s.Began.Before(later.Began) && s.Dir == later.Dir && later.Undoes == 0 && slices.Equal(s.Playbooks, later.Playbooks) {
			return run.Path, nil
		}
	}
	return "", fmt.Errorf("no earlier run of the same playbook is kept to compare %s with; name two from 'playhead runs'", NameOf(path))
}

// LastAlike gives the events of the last run that went well with the same playbooks, directory, tags and mode, or nil.
func LastAlike(ctx context.Context, run event.Run) <-chan event.Event {
	const largest = 32 << 20       // reading more would slow the run that asks
	entries, _ := recording.List() // then there is none
	for _, entry := range entries {
		s, err := recording.Summarize(entry.Path)
		wentWell := err == nil && s.Exit != nil && *s.Exit == event.ExitOK && !s.Resumed && !s.AdHoc && s.Undoes == 0 && run.Undoes == 0
		sameWork := slices.Equal(s.Playbooks, run.Playbooks) && slices.Equal(s.Tags, run.Tags) && slices.Equal(s.SkipTags, run.SkipTags)
		if !wentWell || !sameWork || s.Dir != run.Dir || s.Check != run.Check || entry.Number == run.Number {
			continue
		}
		if info, err := os.Stat(entry.Path); err != nil || info.Size() > largest {
			return nil
		}
		if reader, err := recording.Open(entry.Path); err == nil {
			return reader.Events(ctx, false)
		}
	}
	return nil
}

// NameOf gives "run 42" for a recording that has a number, and otherwise its path.
func NameOf(path string) string {
	if entry, found := entryOf(path); found {
		return fmt.Sprint("run ", entry.Number)
	}
	return path
}

func entryOf(path string) (entry recording.Entry, found bool) {
	entries, _ := recording.List() // then it is not there
	return lists.Find(entries, func(e recording.Entry) bool { return e.Path == path })
}

// NumberOf gives the number of a RUN, which may be a recording's file.
func NumberOf(name string) (int, error) {
	if number, err := strconv.Atoi(name); err == nil {
		return number, nil
	}
	summary, err := recording.Summarize(name)
	if err == nil && summary.Number == 0 {
		err = fmt.Errorf("%s is of a run that has no number here", name)
	}
	return summary.Number, err
}

// FindLive finds the RUN among args if it is going on, or with none the newest that was started in a directory.
func FindLive(ctx context.Context, args []string, here string) (LiveRun, error) {
	fits := func(run LiveRun) bool { return run.WorkDir == here }
	missing := errors.New("no run that was started in this directory is going on; 'playhead runs' lists the others")
	if len(args) > 0 {
		number, err := NumberOf(args[0])
		if err != nil {
			return LiveRun{}, err
		}
		fits = func(run LiveRun) bool { return run.Number == number }
		missing = fmt.Errorf("run %d is not going on; 'playhead runs' says how it ended, and whether it can be resumed", number)
	}
	if run, found := lists.Find(Live(ctx), fits); found {
		return run, nil
	}
	return LiveRun{}, missing
}

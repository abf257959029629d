package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"playhead/cmd/playhead/internal/demo"
	"playhead/runner"
	"playhead/runner/history"
	"playhead/runner/recording"
)

func resumeCommand() *cobra.Command {
	var s settings
	var redo, keep bool
	command := &cobra.Command{
		Use:   "resume [flags] [RUN]",
		Short: "Go on with a run that failed, was stopped or was killed",
		Long: "Go on with a run that failed, was stopped or was killed, by default the newest such run that was started in this\n" +
			"directory. Finished tasks are not run again, and what they registered and notified is as it was.",
		Example: "  playhead resume\n  playhead resume 42 -e release=1.4.3 --break failed",
		Args:    atMostOneRun,
		PreRunE: s.resolve,
		RunE: func(command *cobra.Command, args []string) (err error) {
			if s.Number, err = history.FindResumable(args); err != nil {
				return err
			}
			if redo {
				s.Stale = runner.Redo
			}
			if keep {
				s.Stale = runner.Keep
			}
			return s.run(s.reopen)
		},
	}
	s.declareDebugger(command)
	s.declareUI(command)
	f := command.Flags()
	f.SortFlags = false
	f.StringArrayVarP(&s.MoreExtraVars, "extra-vars", "e", nil, "more `VARS`, which outrank those that the run was given")
	f.StringVarP(&s.MoreLimit, "limit", "l", "", "go on with only the hosts of this `PATTERN`; the others can be resumed later")
	f.BoolVar(&redo, "redo", false, "take hosts again through the finished tasks whose inputs have changed")
	f.BoolVar(&keep, "accept-edits", false, "go on although inputs have changed, and leave finished tasks as they are")
	f.BoolVar(&s.IgnoreLaterRuns, "ignore-later-runs", false, "go on although a later run has changed some of the same hosts")
	command.MarkFlagsMutuallyExclusive("redo", "accept-edits")
	s.declareForks(command)
	s.declarePasswords(command)
	return command
}

// reopen takes up the journal, and makes this process what the run's first one was.
func (s *settings) reopen() (cleanUp func(), err error) {
	path, err := recording.JournalPath(s.Number)
	if err != nil {
		return nil, err
	}
	earlier, err := runner.Reopen(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.New("it has no journal: it ended well, ran no task, or has expired after 7 days")
	}
	if err == nil {
		err = s.enter(earlier.Saved)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot resume run %d: %w", s.Number, err)
	}
	s.Resume = earlier
	limitGrowth(usualGrowth / 2) // the journal stays in memory beside the log
	s.LaterRuns = laterRuns(s.Number, earlier.Saved)
	s.recorder.recall(s.Notes)
	if !demo.IsStaged(&s.Options) {
		return noSetup()
	}
	stage, err := demo.Restage(&s.Options)
	return func() { stage.Close(history.HasJournal(s.Number)) }, err
}

// laterRuns lists the other runs that have changed hosts since one began.
func laterRuns(number int, saved runner.Saved) []runner.LaterRun {
	var runs []runner.LaterRun
	for _, other := range history.ChangesSince(context.Background(), number, saved.Began, saved.WorkDir) {
		name := fmt.Sprintf("Run %d of %s", other.Number, strings.Join(other.Playbooks, ", "))
		runs = append(runs, runner.LaterRun{Name: name, Version: other.Latest.String(), Changed: other.Hosts})
	}
	return runs
}

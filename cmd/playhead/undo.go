package main

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"playhead/runner"
	"playhead/runner/history"
	"playhead/runner/recording"
)

func undoCommand() *cobra.Command {
	var s settings
	var undo runner.Undo
	command := &cobra.Command{
		Use:   "undo [flags] [RUN]",
		Short: "Put back the files that a run changed",
		Long: "Put back the files, links and directories that a run changed, and run the handlers that those changes notified. RUN is\n" +
			"by default the newest run of this directory that changed anything, and is not an undo itself. It first shows what it\n" +
			"will restore, what has changed since and is left alone, and what cannot be undone.",
		Example: "  playhead undo\n  playhead undo 42 --check\n  playhead undo 42 --limit web2 --yes",
		Args:    atMostOneRun,
		RunE: func(command *cobra.Command, args []string) (err error) {
			if s.Check && s.ui == "auto" {
				s.ui = "plain"
			}
			if err := s.resolve(command, args); err != nil {
				return err
			}
			if command.Flags().Changed("limit") && strings.TrimSpace(undo.Limit) == "" || slices.Contains(undo.Tasks, "") {
				return usageError{errors.New("--limit or --task is empty; give it a value, or leave it out to undo everything")}
			}
			if undo.Run, err = history.FindUndoable(args); err != nil {
				return err
			}
			if undo.Changes, err = recording.ChangesPath(undo.Run); err != nil {
				return err
			}
			earlier, err := runner.ReadUndoable(undo.Changes)
			if errors.Is(err, fs.ErrNotExist) {
				err = errors.New("no changes of it are kept: it changed nothing, had --no-record, or has expired")
			}
			if err != nil {
				return fmt.Errorf("cannot undo run %d: %w", undo.Run, err)
			}
			s.ephemeral = s.Check
			return s.run(func() (func(), error) { return func() {}, s.becomeUndo(undo, earlier) })
		},
	}
	f := command.Flags()
	f.SortFlags = false
	f.StringVarP(&undo.Limit, "limit", "l", "", "undo only the tasks of the hosts of this `PATTERN`")
	f.StringArrayVar(&undo.Tasks, "task", nil, "undo only the tasks of this `NAME`, which may have wildcards")
	f.BoolVarP(&s.Check, "check", "C", false, "only show what would be restored")
	f.BoolVarP(&undo.Approved, "yes", "y", false, "restore without asking")
	f.BoolVarP(&s.Diff, "diff", "D", false, "show how files change, with --yes too")
	f.StringArrayVarP(&s.ExtraVars, "extra-vars", "e", nil, "more `VARS` for the handlers, which outrank those that the run was given")
	f.CountVarP(&s.Verbosity, "verbose", "v", "print results in full; repeat for more")
	s.declareUI(command)
	s.declareForks(command)
	s.declareDebugger(command)
	_ = f.MarkHidden("review") // it was declared just now; an undo begins with a review of its own
	s.declarePasswords(command)
	return command
}

// becomeUndo makes this process what the run's own was, but for what chose its tasks and how it was shown.
func (s *settings) becomeUndo(undo runner.Undo, earlier runner.Saved) error {
	s.makePathsAbsolute()
	undo.Limit = absoluteAfterAt(undo.Limit)
	now := s.Options
	if err := s.enter(earlier); err != nil {
		return fmt.Errorf("cannot undo run %d: %w", undo.Run, err)
	}
	undo.Withheld, undo.IsUnfinished = earlier.Withheld, history.HasJournal
	o := &s.Options
	o.Undo, o.Number, o.Notes = &undo, now.Number, nil
	o.ExtraVars = slices.Concat(o.ExtraVars, now.ExtraVars)
	o.Check, o.Diff, o.Verbosity = now.Check, now.Diff, now.Verbosity
	o.Limit, o.StartAtTask = "", ""
	o.Tags, o.SkipTags = nil, nil
	o.Review, o.ConfirmEach = now.Review, false
	return nil
}

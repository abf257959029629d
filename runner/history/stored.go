package history

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"playhead/runner"
	"playhead/runner/recording"
)

// This file finds the journals from which runs are resumed, and the lists of changes from which they are undone.

// fileKind names a run's file of one of those two kinds.
type fileKind func(number int) (string, error)

// numbered lists the runs that have some kind of file, the newest first.
func numbered(pathOf fileKind) []int {
	first, _ := pathOf(0) // without a state directory there are none
	entries, _ := os.ReadDir(filepath.Dir(first))
	var numbers []int
	for _, entry := range entries {
		if number, err := strconv.Atoi(strings.TrimSuffix(entry.Name(), filepath.Ext(first))); err == nil {
			numbers = append(numbers, number)
		}
	}
	slices.SortFunc(numbers, func(a, b int) int { return b - a })
	return numbers
}

// FindResumable gives the number of the RUN among args, or with none that of this directory's newest run with a journal.
func FindResumable(args []string) (int, error) {
	isHere := func(number int, here string) bool { return dirOf(number) == here }
	return findStored(args, recording.JournalPath, isHere, "no run that was started in this directory is left to resume")
}

// FindUndoable gives the number of the RUN among args, or with none that of this directory's newest run that changed anything.
// An undo has to be named, so that typing the command twice does not bring back what the first took away.
func FindUndoable(args []string) (int, error) {
	isHere := func(number int, here string) bool {
		path, _ := recording.ChangesPath(number)
		saved, err := runner.ReadUndoable(path)
		if err != nil { // so that the cause is reported, and no older run taken
			saved.WorkDir = dirOf(number)
		}
		return saved.WorkDir == here && saved.Options.Undo == nil
	}
	return findStored(args, recording.ChangesPath, isHere, "no run of the last 7 days that was started in this directory has changes to undo")
}

func findStored(args []string, pathOf fileKind, isHere func(number int, here string) bool, none string) (int, error) {
	if len(args) > 0 {
		return NumberOf(args[0])
	}
	here, err := os.Getwd()
	if err != nil {
		return 0, err
	}
	for _, number := range numbered(pathOf) {
		if isHere(number, here) {
			return number, nil
		}
	}
	return 0, errors.New(none + "; 'playhead runs' lists the others")
}

// dirOf asks the recording if the journal does not open, so that the cause of that is reported and no older run taken.
func dirOf(number int) string {
	path, _ := recording.JournalPath(number)
	if saved, err := runner.ReadSaved(path); err == nil {
		return saved.WorkDir
	}
	path, _ = RecordingOf(strconv.Itoa(number))
	summary, _ := recording.Summarize(path)
	return summary.WorkDir
}

// HasJournal reports whether a run has left a journal to resume from.
func HasJournal(number int) bool { return exists(recording.JournalPath, number) }

func exists(pathOf fileKind, number int) bool {
	path, _ := pathOf(number)
	_, err := os.Stat(path)
	return number > 0 && err == nil
}

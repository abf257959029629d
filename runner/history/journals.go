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

// numbered lists the runs that have some kind of file, the newest first.
func numbered(pathOf func(number int) (string, error)) []int {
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
	if len(args) > 0 {
		return NumberOf(args[0])
	}
	here, err := os.Getwd()
	if err != nil {
		return 0, err
	}
	for _, number := range numbered(recording.JournalPath) {
		if dirOf(number) == here {
			return number, nil
		}
	}
	return 0, errors.New("no run that was started in this directory is left to resume; 'playhead runs' lists the others")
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

func exists(pathOf func(number int) (string, error), number int) bool {
	path, _ := pathOf(number)
	_, err := os.Stat(path)
	return number > 0 && err == nil
}

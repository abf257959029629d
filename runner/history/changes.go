package history

import (
	"errors"
	"os"

	"playhead/runner"
	"playhead/runner/recording"
)

// HasChanges reports whether a run has left a list of its changes, from which it can be undone.
func HasChanges(number int) bool { return exists(recording.ChangesPath, number) }

// FindUndoable gives the number of the RUN among args, or with none that of this directory's newest run that changed anything.
// An undo has to be named, so that typing the command twice does not bring back what the first took away.
func FindUndoable(args []string) (int, error) {
	if len(args) > 0 {
		return NumberOf(args[0])
	}
	here, err := os.Getwd()
	if err != nil {
		return 0, err
	}
	for _, number := range numbered(recording.ChangesPath) {
		path, _ := recording.ChangesPath(number)
		saved, err := runner.ReadUndoable(path)
		if err != nil { // so that the cause is reported, and no older run taken
			saved.WorkDir = dirOf(number)
		}
		if saved.WorkDir == here && saved.Options.Undo == nil {
			return number, nil
		}
	}
	return 0, errors.New("no run of the last 7 days that was started in this directory has changes to undo; 'playhead runs' lists the others")
}

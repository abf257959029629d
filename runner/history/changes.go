package history

import (
	"os"
	"time"

	"playhead/runner"
	"playhead/runner/recording"
)

// MaxChanges bounds the size of all that is kept to undo runs. The oldest runs lose theirs first.
const MaxChanges = 1 << 30

func expireChanges() {
	var total int64
	for _, number := range numbered(recording.ChangesPath) {
		path, _ := recording.ChangesPath(number)
		info, err := os.Stat(path)
		if err != nil {
			continue
		}
		if total += info.Size(); total > MaxChanges || time.Since(info.ModTime()) > runner.ChangesLife {
			recording.RemoveIdle(path)
		}
	}
}

// HasChanges reports whether a run has left a list of its changes, from which it can be undone.
func HasChanges(number int) bool {
	path, _ := recording.ChangesPath(number)
	_, err := os.Stat(path)
	return number > 0 && err == nil
}

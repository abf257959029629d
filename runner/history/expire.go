package history

import (
	"math"
	"os"
	"time"

	"playhead/runner/internal/ledger"
	"playhead/runner/internal/undo"
	"playhead/runner/recording"
)

// maxChanges bounds the size of all that is kept to undo runs. The oldest runs lose theirs first.
const maxChanges = 1 << 30

// Expire deletes what is too old to resume or to undo a run from, since it holds secrets. A run that has waited at a stop for
// that long keeps its own.
func Expire() {
	expire(recording.JournalPath, ledger.Life, math.MaxInt64)
	expire(recording.ChangesPath, undo.Life, maxChanges)
}

func expire(pathOf fileKind, life time.Duration, mostBytes int64) {
	var total int64
	for _, number := range numbered(pathOf) {
		path, _ := pathOf(number)
		info, err := os.Stat(path)
		if err != nil {
			continue
		}
		if total += info.Size(); total > mostBytes || time.Since(info.ModTime()) > life {
			recording.RemoveIdle(path)
		}
	}
}

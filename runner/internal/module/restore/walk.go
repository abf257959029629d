package restore

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/wire"
)

// Tree is the paths of one machine: the real ones, or a picture of them in which a restore is tried out.
type Tree interface {
	Lock(directory string) (unlock func(), err error)
	Look(wire.Name) (Entry, error)
	Revert(*wire.PathWrite) error
}

// Walk takes writes back, the last one first, and gives the outcome of each one's path.
func Walk(writes []wire.PathWrite, tree Tree) []Outcome {
	first := map[wire.Name]*wire.PathWrite{}
	for i := range slices.Backward(writes) {
		first[writes[i].Path] = &writes[i]
	}
	fates := map[wire.Name]Outcome{}
	for i := range slices.Backward(writes) {
		w := &writes[i]
		later, begun := fates[w.Path]
		original, isBackup := fates[w.BackupOf]
		switch {
		case begun && later.Fate != Restored:
		case isBackup && original.Fate == Failed:
			fates[w.Path] = original
		case isBackup && original.Fate == LeftAlone:
			fates[w.Path] = Outcome{LeftAlone, "it is the backup of a file that was not restored"}
		default:
			if outcome := revert(w, first[w.Path], tree); !begun || outcome.Fate != AsBefore {
				fates[w.Path] = outcome
			}
		}
	}
	outcomes := make([]Outcome, len(writes))
	for i, w := range writes {
		outcomes[i] = fates[w.Path]
	}
	return outcomes
}

// revert takes one write back. first is the earliest write to the same path.
func revert(w, first *wire.PathWrite, tree Tree) Outcome {
	unlock, err := tree.Lock(filepath.Dir(string(w.Path)))
	if err != nil {
		return failure(err)
	}
	defer unlock()
	now, err := tree.Look(w.Path)
	switch {
	case err != nil:
		return failure(err)
	case now.Misplaced && first.Before.Kind == wire.Absent && now.Kind == wire.Absent:
		return Outcome{Fate: AsBefore}
	case now.Misplaced:
		return Outcome{LeftAlone, "its directory is gone, or is now a link"}
	case w.Matches(now.PathState, w.After):
	case first.Matches(now.PathState, first.Before):
		return Outcome{Fate: AsBefore}
	default:
		return Outcome{LeftAlone, changedSince(w.After, now.PathState)}
	}
	if err := tree.Revert(w); errors.Is(err, host.ErrNotEmpty) {
		return Outcome{LeftAlone, "it holds other files now"}
	} else if err != nil {
		return failure(err)
	}
	if now, err = tree.Look(w.Path); err != nil {
		return failure(err)
	}
	if what := now.Difference(w.Before); what != "" {
		return Outcome{Failed, "its " + what + " could not be set back by this account"}
	}
	return Outcome{Fate: Restored}
}

func changedSince(left, now wire.PathState) string {
	switch {
	case now.Kind == wire.Absent:
		return "it has been removed since"
	case left.Kind == wire.Absent:
		return "it has been made again since"
	}
	return "its " + cmp.Or(now.Difference(left), "time") + " has changed since"
}

func failure(err error) Outcome {
	return Outcome{Failed, strings.ToValidUTF8(host.SystemWords(err.Error()), "?")}
}

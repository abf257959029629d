package undo

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"playhead/runner/internal/forks"
	"playhead/runner/internal/module/restore"
	"playhead/runner/internal/wire"
)

// Forecast is what restoring would do to one path, over all the changes to it. Its texts come from a host.
type Forecast struct {
	Change Change // the newest
	Path   string
	Fate   Fate
	// Detail says what would be set back, such as "content, mode 0600 → 0644", or else why nothing would.
	Detail string
	Diff   string // unified, from what is there now to what would be

	past map[int]bool // the IDs of the changes that the path is back from already
}

// Preview looks at the paths of some changes, as Restore would find them, and changes nothing. It costs a round trip for
// each account on each machine.
func (r *Restorer) Preview(ctx context.Context, changes []Change) []Forecast {
	machines := byMachine(r.Store.pending(changes))
	forecasts := make([][]Forecast, len(machines))
	forks.Each(len(machines), mostMachines, func(i int) { forecasts[i] = r.previewMachine(ctx, machines[i]) })
	return slices.Concat(forecasts...)
}

func (r *Restorer) previewMachine(ctx context.Context, changes []Change) []Forecast {
	var forecasts []*Forecast
	byPath := map[wire.Name]*Forecast{}
	secret := map[wire.Name]bool{}
	for _, c := range slices.Backward(changes) {
		for _, path := range slices.Backward(c.Paths) {
			if byPath[path] == nil {
				byPath[path] = &Forecast{Change: c, Path: string(path), Fate: AsBefore, past: map[int]bool{}}
				forecasts = append(forecasts, byPath[path])
			}
			secret[path] = secret[path] || c.Secret
		}
	}
	now := r.look(ctx, forecasts)
	writes, err := r.Store.writesOf(changes)
	if err != nil {
		writes = make([][]wire.PathWrite, len(changes))
		for _, f := range forecasts {
			f.Fate, f.Detail = Failed, err.Error()
		}
	}

	dropPastWrites(changes, writes, now, byPath)
	then := maps.Clone(now)
	for _, ofChange := range slices.Backward(writes) {
		for i, outcome := range restore.Walk(ofChange, then) {
			if f := byPath[ofChange[i].Path]; f.Fate.Done() && outcome.Fate != AsBefore {
				f.Fate, f.Detail = outcome.Fate, outcome.Detail
			}
		}
	}

	var all []Forecast
	for _, f := range forecasts {
		path := wire.Name(f.Path)
		what, diff := describe(f.Path, now[path], then[path], secret[path])
		switch {
		case f.Fate == Restored:
			f.Detail, f.Diff = what, diff
		case f.Fate == LeftAlone && !now[path].Misplaced && now[path].Difference(then[path].PathState) != "":
			// Something that cannot be undone came between two changes, so it goes back only part of the way.
			all = append(all, Forecast{Change: f.Change, Path: f.Path, Fate: Restored, Detail: what + ", in part", Diff: diff, past: f.past})
			f.Detail = "it goes back only as far as a change that was not kept"
		}
		all = append(all, *f)
	}
	return all
}

// look asks for each path as the account that changed it last.
func (r *Restorer) look(ctx context.Context, forecasts []*Forecast) picture {
	byAccount := map[string][]*Forecast{}
	for _, f := range forecasts {
		account := f.Change.Taken.Account()
		byAccount[account] = append(byAccount[account], f)
	}
	now := picture{}
	for _, asked := range byAccount {
		var paths []wire.Name
		for _, f := range asked {
			paths = append(paths, wire.Name(f.Path))
		}
		var seen restore.Seen
		link, err := r.link(&asked[0].Change)
		if err == nil {
			_, err = call(ctx, link, wire.Request{Module: restore.LookName}, paths, &seen)
		}
		if err == nil && len(seen.Entries) != len(paths) {
			err = errWrongPaths
		}
		for i, path := range paths {
			if err != nil {
				now[path] = restore.Entry{Problem: err.Error()}
			} else {
				now[path] = seen.Entries[i]
			}
		}
	}
	return now
}

// dropPastWrites leaves out what an earlier undo has taken back already, and what the run itself has, such as a temporary
// file that it made and removed.
func dropPastWrites(changes []Change, writes [][]wire.PathWrite, now picture, byPath map[wire.Name]*Forecast) {
	backFrom := map[wire.Name]int{} // the index of the oldest change before which the path was as it is now
	replaced := map[wire.Name]int{} // and of the newest that put something else there
	for i := range changes {
		seen := map[wire.Name]bool{}
		for _, w := range writes[i] {
			if _, found := backFrom[w.Path]; !found && !seen[w.Path] && isExactly(now[w.Path], w.Before) {
				backFrom[w.Path] = i
			}
			if seen[w.Path] = true; w.How == wire.ReplacePath {
				replaced[w.Path] = i
			}
		}
	}
	// A directory that still has to be taken away and made again takes with it all that is inside.
	for _, path := range slices.Sorted(maps.Keys(backFrom)) {
		for above := path; above != "/"; {
			above = wire.Name(filepath.Dir(string(above)))
			last, wasReplaced := replaced[above]
			from, isBack := backFrom[above]
			if wasReplaced && last >= backFrom[path] && (!isBack || from > last) {
				delete(backFrom, path)
				break
			}
		}
	}
	for i, c := range changes {
		writes[i] = slices.DeleteFunc(writes[i], func(w wire.PathWrite) bool {
			from, isBack := backFrom[w.Path]
			byPath[w.Path].past[c.ID] = isBack && i >= from
			return isBack && i >= from
		})
	}
}

func isExactly(now restore.Entry, was wire.PathState) bool {
	sameFile := now.Kind != wire.RegularFile || now.Modified == was.Modified && now.Links == was.Links
	return now.Problem == "" && now.Difference(was) == "" && sameFile
}

package undo

import (
	"context"
	"slices"
	"strings"

	"playhead/runner/internal/action"
	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/restore"
	"playhead/runner/internal/wire"
	"playhead/templating"
)

// This file runs the tasks of a proposal that has been approved, and counts what comes of them.

// Run is the action of one host's cell. It gives a module's result.
func (p *Proposal) Run(ctx context.Context, cell []Change, task *action.Task) (*templating.Dict, error) {
	ofChanges, err := p.restorer.Store.writesOf(cell)
	if err != nil {
		return nil, err
	}
	var writes []wire.PathWrite
	for i := range cell {
		writes = append(writes, slices.DeleteFunc(ofChanges[i], func(w wire.PathWrite) bool { return !p.wants(&cell[i], w.Path) })...)
	}
	if writes == nil {
		task.Kept = &wire.Kept{}
		return templating.DictOf("changed", false, "msg", "nothing to restore"), nil
	}
	outcomes, kept, err := send(ctx, task.Link, writes, task.Keep)
	if task.Keep != wire.KeepNothing {
		task.Kept = kept
	}
	if err != nil {
		return nil, err
	}
	return p.resultOf(cell, writes, outcomes, task.Diff), nil
}

func (p *Proposal) resultOf(cell []Change, writes []wire.PathWrite, outcomes []restore.Outcome, withDiff bool) *templating.Dict {
	p.mu.Lock()
	defer p.mu.Unlock()
	restored, leftAlone := []any{}, []any{}
	var warnings, diffs []any
	var failures []string
	seen := map[wire.Name]bool{}
	for i, w := range slices.Backward(writes) {
		if seen[w.Path] {
			continue
		}
		seen[w.Path] = true
		at, path, outcome := place{cell[0].Taken.Machine, string(w.Path)}, printable(string(w.Path)), outcomes[i]
		switch f := p.byPlace[at]; outcome.Fate {
		case Restored:
			restored = append(restored, path)
			if f.Diff != "" && p.fates[at] == "" {
				diffs = append(diffs, templating.DictOf("prepared", f.Diff))
			}
		case LeftAlone:
			leftAlone = append(leftAlone, path)
			if p.fates[at] != LeftAlone {
				warnings = append(warnings, path+" on "+cell[0].Machine()+" was left alone: "+outcome.Detail)
			}
		case Failed:
			failures = append(failures, "cannot restore "+path+": "+outcome.Detail)
		}
		if earlier := p.fates[at]; outcome.Fate != AsBefore && (earlier != LeftAlone || outcome.Fate == Failed) {
			p.fates[at] = outcome.Fate
		}
	}

	result := templating.DictOf("changed", len(restored) > 0, "restored", restored, "left_alone", leftAlone)
	if warnings != nil {
		result.Set("warnings", warnings)
	}
	if withDiff {
		result.Set("diff", diffs)
	} else {
		result.Set(host.AsideDiffKey, diffs)
	}
	if failures != nil {
		result.Set("failed", true)
		result.Set("msg", strings.Join(failures, "\n"))
	}
	return result
}

// Tally counts paths by what has become of them.
type Tally struct {
	Restored, LeftAlone int
	Remaining           int // declined, failed or not reached
	NotUndone           int // changes, not paths
}

// Tally counts what this process has done.
func (p *Proposal) Tally() (t Tally) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for at, f := range p.byPlace {
		switch fate := p.fates[at]; {
		case fate == Restored:
			t.Restored++
		case fate == LeftAlone:
			t.LeftAlone++
		case f.Fate != AsBefore:
			t.Remaining++
		}
	}
	for _, c := range p.changes {
		if !c.Undoable() {
			t.NotUndone++
		}
	}
	return t
}

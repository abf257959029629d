package undo

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"

	"playhead/runner/internal/wire"
)

// Proposal is an undo of some changes whose paths have been looked at. It runs the restoring tasks once it is approved, and
// counts what comes of them.
type Proposal struct {
	restorer  *Restorer
	changes   []Change
	forecasts []Forecast
	byPlace   map[place]*Forecast
	groups    [][]*Forecast   // of the event's Restores
	declined  map[string]bool // digests of paths

	mu    sync.Mutex // guards fates
	fates map[place]Fate
}

// Propose looks at the paths of some changes, which are in the order of writing.
func (r *Restorer) Propose(ctx context.Context, changes []Change) *Proposal {
	p := &Proposal{restorer: r, changes: changes, forecasts: r.Preview(ctx, changes), byPlace: map[place]*Forecast{}, fates: map[place]Fate{}}
	for i := range p.forecasts {
		f := &p.forecasts[i]
		if p.byPlace[f.place()] == nil { // one that goes back in part is listed twice
			p.byPlace[f.place()] = f
		}
		if f.Fate == LeftAlone {
			p.fates[f.place()] = LeftAlone
		}
	}
	return p
}

func (f *Forecast) place() place { return place{f.Change.Taken.Machine, f.Path} }

// HasWork reports whether anything is left to restore, or may be.
func (p *Proposal) HasWork() bool {
	return slices.ContainsFunc(p.forecasts, func(f Forecast) bool { return f.Fate == Restored || f.Fate == Failed })
}

// Troubled reports whether a path has changed since, or cannot be looked at.
func (p *Proposal) Troubled() bool {
	return slices.ContainsFunc(p.forecasts, func(f Forecast) bool { return !f.Fate.Done() })
}

// Restoring lists the changes of which something would be restored.
func (p *Proposal) Restoring() []Change {
	return slices.DeleteFunc(slices.Clone(p.changes), func(c Change) bool {
		return c.Restored || !slices.ContainsFunc(c.Paths, func(path wire.Name) bool {
			f := p.byPlace[place{c.Taken.Machine, string(path)}]
			return f != nil && f.Fate != LeftAlone && p.wants(&c, path)
		})
	})
}

// wants reports whether a change's writes to a path are to be taken back.
func (p *Proposal) wants(c *Change, path wire.Name) bool {
	f := p.byPlace[place{c.Taken.Machine, string(path)}]
	return f != nil && !f.past[c.ID] && !p.declined[pathDigest(c.Taken.Machine, path)]
}

// Approval is the operator's word on a proposal. It is stored as JSON, so do not change the names.
type Approval struct {
	Declined []string `json:"declined,omitempty"` // digests of paths
}

// ReadAnswer understands the answer to event.AsksToUndo. It gives nil for anything that is not clearly a yes.
func (p *Proposal) ReadAnswer(answer string) *Approval {
	words := strings.Fields(strings.ReplaceAll(strings.ToLower(answer), ",", " "))
	if len(words) == 0 || words[0] != "y" && words[0] != "yes" {
		return nil
	}
	kept := map[place]bool{}
	for _, word := range words[1:] {
		number, err := strconv.Atoi(word)
		if err != nil || number < 1 || number > len(p.groups) {
			return nil
		}
		for _, f := range p.groups[number-1] {
			kept[f.place()] = true
		}
	}
	approval := &Approval{}
	if len(kept) == 0 {
		return approval
	}
	for at := range p.byPlace {
		if !kept[at] {
			approval.Declined = append(approval.Declined, pathDigest(at.machine, wire.Name(at.path)))
		}
	}
	return approval
}

// Approve leaves out what the operator has declined.
func (p *Proposal) Approve(a *Approval) {
	p.declined = map[string]bool{}
	for _, digest := range a.Declined {
		p.declined[digest] = true
	}
}

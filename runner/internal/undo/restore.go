package undo

import (
	"cmp"
	"context"
	"slices"

	"playhead/runner/internal/forks"
	"playhead/runner/internal/module/restore"
	"playhead/runner/internal/transport"
	"playhead/runner/internal/wire"
)

// mostMachines is how many machines are looked at or restored together.
const mostMachines = 50

// Fate says what became, or would become, of a path.
type Fate = restore.Fate

// The fates.
const (
	Restored  = restore.Restored
	AsBefore  = restore.AsBefore
	LeftAlone = restore.LeftAlone
	Failed    = restore.Failed
)

// Result is the fate of one path of one change. Its texts come from a host.
type Result struct {
	Change Change
	Path   string
	Fate   Fate
	Detail string // what has changed since, or the error
}

// Restorer takes a store's changes back over a run's connections.
type Restorer struct {
	Store *Store
	Pool  *transport.Pool
	// Reach gives the endpoint of a change that another process made, whose passwords the store lacks.
	Reach func(*Change) (transport.Endpoint, error)
}

func (r *Restorer) link(c *Change) (transport.Link, error) {
	r.Store.mu.Lock()
	known := r.Store.byID[c.ID-1].endpoint
	r.Store.mu.Unlock()
	if known != nil {
		return r.Pool.Link(*known), nil
	}
	endpoint, err := r.Reach(c)
	return r.Pool.Link(endpoint), err
}

// Restore takes back those of some changes that can be undone and have not been, and marks the paths that are then as they
// were. Each machine's go newest first, and machines go side by side. The results are newest first too.
func (r *Restorer) Restore(ctx context.Context, changes []Change) []Result {
	machines := byMachine(r.Store.pending(changes))
	results := make([][]Result, len(machines))
	r.Pool.ForgetFailures()
	forks.Each(len(machines), mostMachines, func(i int) {
		for _, together := range slices.Backward(cellsOf(machines[i])) {
			results[i] = append(results[i], r.restoreAndMark(ctx, together)...)
		}
	})
	return slices.Concat(results...)
}

// pending gives those of some changes that are still to be restored, in the order of writing.
func (s *Store) pending(changes []Change) []Change {
	wanted := make(map[int]bool, len(changes))
	for _, c := range changes {
		wanted[c.ID] = true
	}
	return slices.DeleteFunc(s.Changes(), func(c Change) bool { return !wanted[c.ID] || !c.Undoable() || c.Restored })
}

func byMachine(changes []Change) (machines [][]Change) {
	places := map[string]int{}
	for _, c := range changes {
		place, known := places[c.Taken.Machine]
		if !known {
			place = len(machines)
			places[c.Taken.Machine] = place
			machines = append(machines, nil)
		}
		machines[place] = append(machines[place], c)
	}
	return machines
}

// cellsOf joins the neighbours that one request can take back, such as a loop's items.
func cellsOf(changes []Change) (cells [][]Change) {
	for _, c := range changes {
		if n := len(cells); n > 0 && fits(cells[n-1], c) {
			cells[n-1] = append(cells[n-1], c)
		} else {
			cells = append(cells, []Change{c})
		}
	}
	return cells
}

// fits reports whether a change can go in one request with some others, which can then be undone in its turn.
func fits(cell []Change, c Change) bool {
	paths := len(c.Paths)
	for _, other := range cell {
		paths += len(other.Paths)
	}
	first := cell[0]
	sameWay := first.Host == c.Host && first.Machine() == c.Machine() && first.Taken.Account() == c.Taken.Account()
	return first.Step == c.Step && sameWay && paths <= wire.MaxKeptPaths
}

func (r *Restorer) restoreAndMark(ctx context.Context, cell []Change) []Result {
	writes, err := r.Store.writesOf(cell)
	link, linkErr := r.link(&cell[0])
	var outcomes []restore.Outcome
	if err = cmp.Or(err, linkErr); err == nil {
		outcomes, _, err = send(ctx, link, slices.Concat(writes...), wire.KeepNothing)
	}
	if err != nil {
		var results []Result
		for _, c := range slices.Backward(cell) {
			for _, path := range c.Paths {
				results = append(results, Result{c, string(path), Failed, err.Error()})
			}
		}
		return results
	}

	var results []Result
	for i, c := range cell {
		var done []wire.Name
		seen := map[wire.Name]bool{}
		for j, w := range writes[i] {
			if seen[w.Path] {
				continue
			}
			seen[w.Path] = true
			results = append(results, Result{c, string(w.Path), outcomes[j].Fate, outcomes[j].Detail})
			if outcomes[j].Fate.Done() {
				done = append(done, w.Path)
			}
		}
		outcomes = outcomes[len(writes[i]):]
		if done != nil {
			r.Store.add(&record{ID: c.ID, Restored: done})
		}
	}
	slices.Reverse(results)
	return results
}

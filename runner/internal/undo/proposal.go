package undo

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"playhead/runner/event"
	"playhead/runner/internal/action"
	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/restore"
	"playhead/runner/internal/wire"
	"playhead/templating"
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

// grouping gathers the hosts of which the same is true.
type grouping struct {
	groups []event.UndoGroup
	places map[[4]string]int
	listed map[listing]bool
}

type listing struct {
	group int
	host  string
}

func (g *grouping) add(host string, group event.UndoGroup) int {
	if g.places == nil {
		g.places, g.listed = map[[4]string]int{}, map[listing]bool{}
	}
	key := [4]string{group.Path, group.Task, group.Text, group.Diff}
	i, known := g.places[key]
	if !known {
		i = len(g.groups)
		g.places[key] = i
		g.groups = append(g.groups, group)
	}
	if !g.listed[listing{i, host}] {
		g.listed[listing{i, host}] = true
		g.groups[i].Hosts = append(g.groups[i].Hosts, host)
	}
	return i
}

func (g *grouping) sorted() []event.UndoGroup {
	for _, group := range g.groups {
		slices.Sort(group.Hosts)
	}
	return g.groups
}

// Describe groups the paths as a review does. handlers has the titles of those that will run.
func (p *Proposal) Describe(handlers []string, withDiffs bool) *event.Undo {
	var restores, leftAlone, unseen, notUndone grouping
	hidden := map[[2]string][]string{} // by machine and error, the paths that could not be looked at
	p.groups = nil
	for i := range p.forecasts {
		f := &p.forecasts[i]
		group := event.UndoGroup{Path: printable(f.Path), Text: f.Detail}
		switch f.Fate {
		case Restored:
			group.Diff = f.Diff
			if number := restores.add(f.Change.Machine(), group); number < len(p.groups) {
				p.groups[number] = append(p.groups[number], f)
			} else {
				p.groups = append(p.groups, []*Forecast{f})
			}
		case LeftAlone:
			leftAlone.add(f.Change.Machine(), group)
		case Failed:
			cause := [2]string{f.Change.Machine(), f.Detail}
			hidden[cause] = append(hidden[cause], group.Path)
		}
	}
	for _, cause := range slices.SortedFunc(maps.Keys(hidden), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		unseen.add(cause[0], event.UndoGroup{Path: event.Names(hidden[cause]), Text: cause[1]})
	}
	for _, c := range p.changes {
		why := c.Module + ": " + c.Reason
		if c.Handler && slices.Contains(handlers, c.Task) {
			why = "a handler, which runs again"
		}
		if !c.Undoable() {
			notUndone.add(c.Machine(), event.UndoGroup{Task: c.Task, Text: why})
		}
	}
	u := &event.Undo{Restores: restores.sorted(), LeftAlone: leftAlone.sorted(), Unseen: unseen.sorted(), NotUndone: notUndone.sorted(), Handlers: handlers}
	for i := 0; i < len(u.Restores) && !withDiffs; i++ {
		u.Restores[i].Diff = ""
	}
	return u
}

// printable keeps a host's name for a file on one line.
func printable(path string) string {
	if !utf8.ValidString(path) || strings.ContainsFunc(path, unicode.IsControl) {
		return strconv.Quote(path)
	}
	return path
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
	chosen := map[int]bool{}
	for _, word := range words[1:] {
		number, err := strconv.Atoi(word)
		if err != nil || number < 1 || number > len(p.groups) {
			return nil
		}
		chosen[number-1] = true
	}
	approval := &Approval{}
	if len(chosen) == 0 {
		return approval
	}
	kept := map[place]bool{}
	for number := range chosen {
		for _, f := range p.groups[number] {
			kept[f.place()] = true
		}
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

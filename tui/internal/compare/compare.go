// Package compare finds what went differently in two runs, and the inputs that differed there.
package compare

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"playhead/runner/event"
	"playhead/runner/lib/lists"
	"playhead/runner/state"
)

// Report is how a later run differs from an earlier one.
type Report struct {
	Differences          []*Difference // in the order of the later run
	HostsCame, HostsWent []string
	HostsNotReached      []string     // by the later run, which ended before their turn
	HostsReached         []string     // by the later run only
	TasksWent            []*state.Row // of the earlier run
	Slower               []Slower

	endsDiffer bool // only one of the runs was stopped part-way
}

// Difference is one way in which a task went differently, for some hosts.
type Difference struct {
	Row     *state.Row // of the later run
	Hosts   []*state.Host
	Effects []Change
	Causes  []Change
	weight  weight
}

// Change is one thing as it was, and as it is.
type Change struct {
	What          string
	Before, After Value
	Diff          string // unified, if it is a file whose text both runs recorded
	isResult      bool   // it is what an earlier task registered
}

// Value is one side of a change.
type Value struct {
	Text   string
	Origin string
	Pos    event.Pos
}

// Slower is a task that took much longer.
type Slower struct {
	Row           *state.Row
	Before, After time.Duration
}

// weight is how likely a difference is to be what the operator is looking for.
type weight int

const (
	settling  weight = iota // what the earlier run changed is now in order
	harmless                // the task was edited or read other values, and did the same
	following               // it went differently only because an earlier task did
	telling
)

// A task is much slower if it takes twice as long, and at least this much longer.
const noticeable = time.Second

// Runs compares two runs. Hosts go by their names, and tasks by theirs and by what holds them.
func Runs(before, after *state.Run) *Report {
	c := comparer{before: newSide(before), after: newSide(after), aliases: aliases{pids: map[[2]string]string{}}}
	r := &Report{HostsCame: onlyIn(after, before), HostsWent: onlyIn(before, after)}
	r.endsDiffer = c.before.wasStopped() != c.after.wasStopped()
	r.HostsNotReached, r.HostsReached = reachedOnlyBy(before, after), reachedOnlyBy(after, before)
	earlier, gone := matchRows(before, after)
	for _, row := range gone {
		neverBegun := endedEarly(after) && row.Play.Index >= len(after.Plays)
		if row.Count.Total() > 0 && !neverBegun {
			r.TasksWent = append(r.TasksWent, row)
		}
	}
	for _, row := range after.Tasks() {
		old := earlier[row]
		r.Differences = append(r.Differences, c.row(old, row)...)
		if old == nil || old.Slowest == nil {
			continue
		}
		if was, is := old.Cell(old.Slowest).Took, row.Cell(row.Slowest).Took; is >= 2*was && is-was >= noticeable {
			r.Slower = append(r.Slower, Slower{row, was, is})
		}
	}
	slices.SortStableFunc(r.Slower, func(a, b Slower) int { return cmp.Compare(b.After-b.Before, a.After-a.Before) })
	return r
}

// Any reports whether the runs differ at all.
func (r *Report) Any() bool {
	return r.endsDiffer || len(r.Differences)+len(r.HostsNotReached)+len(r.HostsReached)+len(r.HostsCame)+len(r.HostsWent)+len(r.TasksWent)+len(r.Slower) > 0
}

// Lead is the first difference that tells something. It is nil if another part of the report tells more.
func (r *Report) Lead() *Difference {
	least := settling
	if len(r.HostsCame)+len(r.HostsWent)+len(r.TasksWent)+len(r.Slower) > 0 {
		least = harmless
	}
	for w := telling; w >= least; w-- {
		if lead, found := lists.Find(r.Differences, func(d *Difference) bool { return d.weight == w }); found {
			return lead
		}
	}
	return nil
}

func onlyIn(run, other *state.Run) []string {
	return lists.Filter(slices.Sorted(maps.Keys(run.Totals)), func(host string) bool { return other.Totals[host] == nil })
}

func endedEarly(run *state.Run) bool { return run.Exit == nil || *run.Exit != event.ExitOK }

// reachedOnlyBy lists the hosts whose turn came in one run, and which were still waiting when the other ended.
func reachedOnlyBy(run, other *state.Run) []string {
	last := other.Current()
	if last == nil || !endedEarly(other) || last.Index >= len(run.Plays) {
		return nil
	}
	return state.NamesOf(lists.Filter(last.Members, func(h *state.Host) bool {
		return !hasBegun(h) && !h.Out && hasBegun(run.Plays[last.Index].Host(h.Name))
	}))
}

func hasBegun(h *state.Host) bool { return h != nil && h.At != nil }

// neverCame reports whether a run ended before a host came to a task.
func (s side) neverCame(at state.Place) bool {
	if at.Row == nil || at.Cell().State != state.None || !endedEarly(s.run) || at.Row.Play != s.run.Current() {
		return false
	}
	return at.Host.At == nil || at.Host.At.Order < at.Row.Order && (at.Host.Batch == at.Row.Play.Batch && s.wasStopped())
}

func (s side) wasStopped() bool { return s.run.Exit == nil || *s.run.Exit == event.ExitStopped }

type comparer struct {
	before, after side
	aliases       aliases
}

// row compares each host's cells, and groups the hosts that differ alike. old is nil if the earlier run lacks the task.
func (c *comparer) row(old, row *state.Row) (all []*Difference) {
	edits := c.edits(old, row)
	groups := map[string]*Difference{}
	for _, h := range row.Play.Members {
		was := state.Place{Row: old}
		if old != nil {
			was.Host = old.Play.Host(h.Name)
		}
		if c.before.run.Totals[h.Name] == nil || old != nil && !was.Host.Member() || c.before.neverCame(was) {
			continue
		}
		is := state.Place{Row: row, Host: h}
		if c.after.neverCame(is) {
			continue
		}
		d := c.cell(was, is, edits)
		if d == nil {
			continue
		}
		key := fmt.Sprint(d.Effects, d.Causes)
		if groups[key] == nil {
			groups[key], all = d, append(all, d)
		}
		groups[key].Hosts = append(groups[key].Hosts, h)
	}
	return all
}

// edits gives the lines of the task that are written differently.
func (c *comparer) edits(old, row *state.Row) []Change {
	if old == nil {
		return nil
	}
	was, is := c.before.source(old), c.after.source(row)
	if len(was) == 0 || len(is) == 0 {
		return nil
	}
	removed, added := lacking(was, is), lacking(is, was)
	var changes []Change
	for i := range max(len(removed), len(added)) {
		change := Change{What: "source"}
		if i < len(removed) {
			change.Before = removed[i]
		}
		if i < len(added) {
			change.After = added[i]
		}
		changes = append(changes, change)
	}
	return changes
}

func lacking(lines, others []Value) []Value {
	return lists.Filter(lines, func(line Value) bool {
		return !slices.ContainsFunc(others, func(other Value) bool { return other.Text == line.Text })
	})
}

// source gives a task's lines, without its indentation and comments.
func (s side) source(row *state.Row) (lines []Value) {
	if row.Pos == row.Play.Pos { // the gathering of facts has no lines of its own
		return nil
	}
	file := s.lines(row.Pos.File)
	for n := max(row.Pos.Line, 1); n <= min(max(row.EndLine, row.Pos.Line), len(file)); n++ {
		text := strings.TrimPrefix(strings.TrimSpace(file[n-1]), "- ")
		if text != "" && text[0] != '#' {
			lines = append(lines, Value{Text: text, Pos: event.Pos{File: row.Pos.File, Line: n}})
		}
	}
	return lines
}

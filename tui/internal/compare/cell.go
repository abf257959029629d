package compare

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"playhead/runner/event"
	"playhead/runner/lib/lists"
	"playhead/runner/state"
)

const (
	aboutStatus   = "status"
	aboutDelegate = "delegate"
)

// cell compares one host at one task, and gives nil if nothing differs. was has no row if the task is new.
func (c *comparer) cell(was, is state.Place, edits []Change) *Difference {
	old, now := was.Cell(), is.Cell()
	if old.State == state.None && (now.State == state.None || was.Host != nil && was.Host.Out) || now.State == state.None && is.Host.Out {
		return nil // where a host left the play is a difference already
	}
	d := &Difference{Row: is.Row, weight: telling}
	if old.State != now.State {
		d.Effects = []Change{{What: aboutStatus, Before: Value{Text: old.State.String()}, After: Value{Text: now.State.String()}}}
	}
	if was.Row == nil {
		if is.Row.Kind != event.RowHandler {
			d.Causes = []Change{{What: "task", Before: Value{Text: "not there"}, After: Value{Text: is.Row.Title, Pos: is.Row.Pos}}}
		}
		return d
	}
	if old.State == now.State && edits == nil && slices.EqualFunc(old.Turns, now.Turns, sameTurn) {
		return nil
	}
	c.aliases.learn(was, is)
	differing := func(of func(*state.Cell) facts) []Change { return c.changes(of(old), of(now), is.Host.Name) }
	bothRan := ran(old) && ran(now)
	if bothRan {
		d.Effects = append(d.Effects, differing(outcomes)...)
	} else if says := now.Summary(is.Row.Play); says != "" {
		d.Effects = append(d.Effects, Change{What: "message", After: Value{Text: says}})
	}
	d.Causes = slices.Concat(inBoth(differing(reads)), edits, c.withDiffs(inBoth(differing(files))))
	if bothRan {
		d.Causes = append(d.Causes, differing(routes)...)
	}
	if bothRan && d.Causes == nil { // they follow from the other causes, if there is any
		d.Causes = inBoth(differing(arguments))
	}
	d.Causes = append(d.Causes, c.newlyRead(old, now, d)...)
	switch {
	case d.Effects == nil && d.Causes == nil:
		return nil
	case d.Causes == nil && (old.State == state.Changed && now.State == state.OK || is.Row.Kind == event.RowHandler && now.State == state.None):
		d.weight = settling
	case d.Effects == nil && files(now).names == nil && differing(routes) == nil && differing(arguments) == nil:
		d.weight = harmless
	case d.Causes != nil && !slices.ContainsFunc(d.Causes, func(c Change) bool { return !c.isResult }):
		d.weight = following
	}
	return d
}

func ran(c *state.Cell) bool { return c.State.Settled() && c.State > state.Skipped }

// sameTurn is the quick way out for the many cells that are exactly alike.
func sameTurn(a, b state.Turn) bool {
	x, y := a.Recorded(), b.Recorded()
	return a.State == b.State && a.Delegate.NameOr("") == b.Delegate.NameOr("") && bytes.Equal(a.Result, b.Result) && (a.Route == nil || b.Route == nil || *a.Route == *b.Route) &&
		bytes.Equal(x.Args, y.Args) && slices.Equal(x.Reads, y.Reads) && slices.Equal(x.Files, y.Files)
}

// facts is what is known of a cell, by a name for each thing, in order.
type facts struct {
	names   []string
	values  map[string]Value
	results map[string]bool // the names that are of registered results
}

// add joins the values that the items of a loop give one name.
func (f *facts) add(name string, v Value) {
	known, ok := f.values[name]
	switch {
	case v.Text == "", known.Text == v.Text:
	case ok:
		known.Text += "\n" + v.Text
		f.values[name] = known
	case f.values == nil:
		f.names, f.values = []string{name}, map[string]Value{name: v}
	default:
		f.names, f.values[name] = append(f.names, name), v
	}
}

func (c *comparer) changes(was, is facts, host string) (changes []Change) {
	for _, name := range lists.Unique(slices.Concat(is.names, was.names)) {
		before, after := was.values[name], is.values[name]
		if !c.alike(before.Text, after.Text, host) {
			changes = append(changes, Change{What: name, Before: before, After: after, isResult: is.results[name]})
		}
	}
	return changes
}

// inBoth leaves out what only one run recorded, as when its task was skipped before it read more.
func inBoth(changes []Change) []Change { return lists.Filter(changes, Change.isInBoth) }

func (c Change) isInBoth() bool { return c.Before.Text != "" && c.After.Text != "" }

// newlyRead gives the variables that only one run had, such as one with a default that -e now sets. They count only
// where the task went differently, and both runs recorded what it read.
func (c *comparer) newlyRead(old, now *state.Cell, d *Difference) []Change {
	recorded := func(c *state.Cell) bool { return len(c.Turns) > 0 && c.Turns[0].Inputs != nil }
	wentElsewhere := slices.ContainsFunc(d.Causes, func(c Change) bool { return c.What == aboutDelegate }) // and so read the other delegate's
	if d.Effects == nil && d.Causes == nil || wentElsewhere || !recorded(old) || !recorded(now) {
		return nil
	}
	return slices.DeleteFunc(c.changes(reads(old), reads(now), ""), Change.isInBoth)
}

func outcomes(c *state.Cell) (f facts) {
	for _, t := range c.Turns {
		status := t.ExitStatus()
		stdout, stderr := t.Printed()
		f.add("exit status", Value{Text: string(status)})
		f.add("stdout", Value{Text: stdout})
		f.add("stderr", Value{Text: stderr})
		f.add("message", Value{Text: t.Message()})
		if t.State.WentWrong() && status == nil {
			f.add("error", Value{Text: t.Cause()})
		}
	}
	return f
}

// reads leaves out the task's own result, which its changed_when or until may read.
func reads(c *state.Cell) facts {
	f := facts{results: map[string]bool{}}
	wrote := state.Wrote(c.Turns)
	for _, v := range state.Read(c.Turns) {
		root, _, _ := strings.Cut(v.Name, ".")
		isOwn := slices.ContainsFunc(wrote, func(w event.Variable) bool { return w.Name == root && w.Origin == event.Registered })
		if !isOwn && !clock.MatchString(v.Name) {
			f.add("variable "+v.Name, Value{v.Value, v.Origin, v.Pos})
			f.results["variable "+v.Name] = strings.HasPrefix(v.Origin, event.Registered)
		}
	}
	return f
}

// withDiffs adds to each change of a file how its text differs, if both runs recorded that.
func (c *comparer) withDiffs(changes []Change) []Change {
	for i, change := range changes {
		path := change.After.Pos.File
		was, is := c.before.run.Sources[path], c.after.run.Sources[path]
		if was != "" && is != "" {
			changes[i].Diff = udiff.Unified("was", "now", was, is)
		}
	}
	return changes
}

func files(c *state.Cell) (f facts) {
	const shown = 12
	for _, t := range c.Turns {
		for _, file := range t.Recorded().Files {
			f.add("file "+file.Path, Value{Text: "checksum " + file.Digest[:min(len(file.Digest), shown)], Pos: event.Pos{File: file.Path}})
		}
	}
	return f
}

func routes(c *state.Cell) (f facts) {
	setting := func(s event.Setting) Value { return Value{s.Value, s.Origin, s.Pos} }
	for _, t := range c.Turns {
		r := cmp.Or(t.Route, &event.Route{})
		f.add(aboutDelegate, Value{Text: t.Delegate.NameOr("none"), Pos: r.Delegate.Pos})
		if t.Delegate == nil {
			f.add("address", setting(r.Address))
		}
		f.add("login", setting(r.User))
		if r.Become.Value == "true" {
			f.add("become", setting(r.BecomeUser))
		}
	}
	return f
}

func arguments(c *state.Cell) (f facts) {
	for _, t := range c.Turns {
		names, fields := state.Members(t.Recorded().Args)
		for _, name := range names {
			f.add("argument "+strings.Replace(name, "_raw_params", "cmd", 1), Value{Text: state.Text(fields[name])})
		}
		if t.Item != nil {
			f.add("items", Value{Text: t.Item.Label})
		}
	}
	return f
}

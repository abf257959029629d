package undo

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"playhead/runner/event"
)

// This file groups a proposal for the operator to read.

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
	notifies := map[string]bool{} // by host
	for _, c := range p.Restoring() {
		notifies[c.Host] = notifies[c.Host] || len(c.Notified) > 0
	}
	for _, c := range p.changes {
		why := c.Module + ": " + c.Reason
		if c.Handler && notifies[c.Host] && slices.Contains(handlers, c.Task) {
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

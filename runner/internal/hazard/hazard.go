// Package hazard recognises the classic mistakes of a playbook. It only looks: a hazard never changes a result.
//
// A false alarm costs more than a miss, so each check stays silent unless it is sure.
package hazard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"playhead/runner/event"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/route"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// SilenceVariable names the kinds that a task, block, role or play does not want to hear of.
const SilenceVariable = "playhead_silence"

// Task is a task in one batch, as the checks see it.
type Task struct {
	Node   *playbook.Node
	Pos    templating.Pos // where the hazard is to be shown
	Traits spec.Traits
	Hosts  int
	Row    int
	Title  string
	Scope  *vars.Scope // of any of its hosts
	Env    *templating.Env
	Batch  int
	Free   bool // each host goes at its own pace
	AtOnce bool // more than one host may work on it at a time
	Once   bool // it has run_once

	Planned bool // no run will say more of it
}

// Visit is what one host is about to do for one item.
type Visit struct {
	Host  string
	Scope *vars.Scope
	Route *route.Route
	Args  *templating.Dict // nil if they cannot all be known
	Known *templating.Dict // those of them that can

	RouteErr error
	Skipped  bool // its condition is false
	Unsure   bool // its condition cannot be known yet

	// Content renders the file that a template task would write.
	Content func() (string, error)
}

// Turn is what one host's turn does to variables and handlers.
type Turn struct {
	Host     string
	Scope    *vars.Scope
	Sets     *templating.Dict // by set_fact
	Notifies []string         // if it changes anything
	Handlers Handlers
	// HandlersFinal says that a name which none of them has would end the run.
	HandlersFinal bool
}

// Handlers is a play's handlers.
type Handlers interface {
	All() []*playbook.Node
	Matching(name string) []*playbook.Node
	ImportNamed(name string) *playbook.Node
}

// Watcher remembers enough of a run to see a hazard that spans hosts or batches.
type Watcher struct {
	Store    *vars.Store
	Stream   *emit.Stream
	Silenced []string

	ranOnceFor sync.Map // a run_once task's *playbook.Node → the host for which it first ran

	mu       sync.Mutex
	reported map[finding]int // the row in which each was first seen
	claims   map[claim]*claimants
}

type finding struct {
	kind string
	pos  templating.Pos
}

// report sends a hazard, once for each task. It returns the kind if this row is the one that has it, so that
// a stop can gather all its hosts, and otherwise "".
func (w *Watcher) report(t *Task, kind string, hosts []string, fix, format string, a ...any) string {
	if w.silent(t, kind) {
		return ""
	}
	w.mu.Lock()
	key := finding{kind, t.Pos}
	row, seen := w.reported[key]
	if !seen {
		if w.reported == nil {
			w.reported = map[finding]int{}
		}
		w.reported[key], row = t.Row, t.Row
	}
	w.mu.Unlock()
	if !seen {
		w.Stream.Send(event.Event{
			Type: event.TypeHazard, Kind: kind, Row: t.Row, Task: t.Title, Hosts: hosts, Pos: w.Stream.Place(t.Pos),
			Message: fmt.Sprintf(format, a...), Fix: fix,
		})
	}
	if row != t.Row {
		return ""
	}
	return kind
}

func (w *Watcher) silent(t *Task, kind string) bool {
	kinds := slices.Clone(w.Silenced)
	if d, ok := t.Scope.Winner(SilenceVariable); ok {
		v, _ := t.Env.Render(d.Value, t.Scope)
		for _, item := range playbook.List(v) {
			kinds = append(kinds, strings.FieldsFunc(templating.Str(item), func(r rune) bool { return r == ',' || r == ' ' })...)
		}
	}
	return slices.Contains(kinds, kind) || slices.Contains(kinds, "all")
}

// Before looks at what hosts are about to do. It returns, by host, the kind of a hazard that concerns it.
func (w *Watcher) Before(t *Task, visits []Visit) map[string]string {
	found := map[string]string{}
	note := func(kind string, hosts ...string) {
		for _, host := range hosts {
			if kind != "" {
				found[host] = kind
			}
		}
	}
	var sure []Visit
	for _, v := range visits {
		if v.RouteErr != nil {
			note(w.delegateBeforeWhen(t, v), v.Host)
			continue
		}
		if v.Skipped || v.Route.Connect() != nil {
			continue
		}
		for _, c := range table {
			if c.visit != nil {
				note(c.visit(w, t, v), v.Host)
			}
		}
		if !v.Unsure {
			sure = append(sure, v)
		}
	}
	for _, c := range table {
		if c.allVisits != nil {
			kind, hosts := c.allVisits(w, t, sure)
			note(kind, hosts...)
		}
	}
	return found
}

// Written looks at a task as it is written, and gives the kind of a hazard.
func (w *Watcher) Written(t *Task) (kind string) {
	for _, c := range table {
		if c.task != nil {
			kind = cmp.Or(c.task(w, t), kind)
		}
	}
	return kind
}

// After looks at a turn, and gives the kind of a hazard.
func (w *Watcher) After(t *Task, turn Turn) (kind string) {
	for _, c := range table {
		if c.turn != nil {
			kind = cmp.Or(c.turn(w, t, turn), kind)
		}
	}
	return kind
}

// SharingTraits are the traits of the modules that can go wrong when several hosts run them on one machine.
const SharingTraits = spec.EditsFile | spec.WritesFile | spec.RunsCommand | spec.GathersFacts

func text(args *templating.Dict, names ...string) string {
	if v := playbook.First(args, names...); v != nil {
		return templating.Str(v)
	}
	return ""
}

// machine names a route's end for a sentence.
func machine(rt *route.Route) string {
	if rt.Endpoint.Local {
		return "the controller"
	}
	return rt.Machine()
}

// Package hazard recognises the classic mistakes of delegation. It only looks: a hazard never changes a result.
//
// A false alarm costs more than a miss, so each check stays silent unless it is sure.
package hazard

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"playhead/runner/event"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/route"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// The kinds. Their names are stable.
const (
	SharedFile         = "shared-file"
	OverwrittenFile    = "overwritten-file"
	FactsNotGathered   = "facts-not-gathered"
	FactsOnWrongHost   = "facts-on-wrong-host"
	WrongMachine       = "wrong-machine"
	UnknownDelegate    = "unknown-delegate"
	DelegateBeforeWhen = "delegate-before-when"
	BecomeOnController = "become-on-controller"
	RepeatedOnDelegate = "repeated-on-delegate"
	HandlerElsewhere   = "handler-elsewhere"
	RunOnceRepeats     = "run-once-repeats"
	RunOnceSkipped     = "run-once-skipped"
	HostsDropped       = "hosts-dropped"
)

// Kinds lists them all.
var Kinds = []string{
	SharedFile, OverwrittenFile, FactsNotGathered, FactsOnWrongHost, WrongMachine, UnknownDelegate, DelegateBeforeWhen,
	BecomeOnController, RepeatedOnDelegate, HandlerElsewhere, RunOnceRepeats, RunOnceSkipped, HostsDropped,
}

// SilenceVariable names the kinds that a task, block, role or play does not want to hear of.
const SilenceVariable = "playhead_silence"

// Task is a task in one batch, as the checks see it.
type Task struct {
	Node   *playbook.Node
	Row    int
	Title  string
	Scope  *vars.Scope // of any of its hosts
	Env    *templating.Env
	Batch  int
	Free   bool // each host goes at its own pace
	AtOnce bool // more than one host may work on it at a time
	Once   bool // it has run_once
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

// Watcher remembers enough of a run to see a hazard that spans hosts or batches.
type Watcher struct {
	Store    *vars.Store
	Stream   *emit.Stream
	Silenced []string

	mu       sync.Mutex
	reported map[finding]int // the row in which each was first seen
	claims   map[claim]*claimants
}

type finding struct {
	kind string
	pos  templating.Pos
}

// Count is how many hazards were reported.
func (w *Watcher) Count() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.reported)
}

// report sends a hazard, once for each task. It returns the kind if this row is the one that has it, so that
// a stop can gather all its hosts, and otherwise "".
func (w *Watcher) report(t *Task, kind string, hosts []string, fix, format string, a ...any) string {
	if w.silent(t, kind) {
		return ""
	}
	w.mu.Lock()
	key := finding{kind, t.Node.Pos}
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
			Type: event.TypeHazard, Kind: kind, Row: t.Row, Task: t.Title, Hosts: hosts, Pos: w.Stream.Place(t.Node.Pos),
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

// Foresee looks at what hosts are about to do. It returns, by host, the kind of a hazard that concerns it.
func (w *Watcher) Foresee(t *Task, visits []Visit) map[string]string {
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
		for _, check := range []func(*Task, Visit) string{w.unknownDelegate, w.wrongMachine, w.becomeOnController, w.factsOnWrongHost} {
			note(check(t, v), v.Host)
		}
		if !v.Unsure {
			sure = append(sure, v)
		}
	}
	for _, check := range []func(*Task, []Visit) (string, []string){w.sharedFile, w.overwrittenFile, w.repeatedOnDelegate, w.runOnceRepeats} {
		kind, hosts := check(t, sure)
		note(kind, hosts...)
	}
	return found
}

// Wants reports whether the checks need a task's rendered arguments.
func Wants(n *playbook.Node) bool {
	name := n.Module.Name
	return n.IsHandler || slices.Contains(editors, name) || slices.Contains(writers, name) || slices.Contains(commands, name) || IsSetup(name)
}

// IsSetup reports whether a module gathers a machine's facts.
func IsSetup(module string) bool { return module == "setup" || module == "gather_facts" }

func text(args *templating.Dict, names ...string) string {
	for _, name := range names {
		if v, _ := args.Get(name); v != nil {
			return templating.Str(v)
		}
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

// public gives text from a task's arguments, unless the task hides them.
func public(t *Task, text, otherwise string) string {
	if t.Node.MayHide() {
		return otherwise
	}
	return emit.Cut(text, 80)
}

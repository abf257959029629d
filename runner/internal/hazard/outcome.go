package hazard

import (
	"errors"
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/runner/internal/route"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// These checks are about what a task has done, or failed to do.

// MissingFact says which fact of which host an error asked for, if it did.
func MissingFact(err error) (host *vars.Host, fact string) {
	placed, ok := errors.AsType[*templating.Error](err)
	if !ok || placed.Missing == nil {
		return nil, ""
	}
	scope, ok := placed.Missing.Owner.(*vars.Scope)
	path := placed.Missing.Path
	if !ok || scope.Host() == nil || len(path) == 0 {
		return nil, ""
	}
	if len(path) == 2 && path[0] == "ansible_facts" {
		return scope.Host(), path[1]
	}
	if len(path) == 1 && vars.IsFact(path[0]) {
		return scope.Host(), path[0]
	}
	return nil, ""
}

// Undefined looks at a template's failure. gathered says whether a host has facts by then.
func (w *Watcher) Undefined(t *Task, host string, err error, gathered func(*vars.Host) bool) string {
	owner, fact := MissingFact(err)
	if owner == nil || gathered(owner) {
		return ""
	}
	if owner.Name == host {
		return w.report(t, FactsNotGathered, []string{host}, "gather_facts: true", "%s reads its fact %s, but none were gathered for it.", host, fact)
	}
	return w.report(t, FactsNotGathered, []string{host},
		"- setup:\n  delegate_to: "+owner.Name+"\n  delegate_facts: true\n  run_once: true",
		"%s reads the fact %s of %s, for which none were gathered.", host, fact, owner.Name)
}

// Handler is a notified handler, and where it will run.
type Handler struct {
	Title  string
	Placed bool // it has a delegate_to of its own
	Route  *route.Route
}

// Notified looks at the handlers that a changed task notifies.
func (w *Watcher) Notified(t *Task, rt *route.Route, handlers []Handler) string {
	if !rt.Delegated() || rt.Endpoint.Local || t.Node.Module.Hostless || t.Node.Module.Name == "synchronize" || t.Node.Module.Name == "fetch" || len(handlers) == 0 {
		return ""
	}
	// A handler with a delegate of its own was placed on purpose.
	if slices.ContainsFunc(handlers, func(h Handler) bool { return h.Placed || h.Route.Identity() == rt.Identity() }) {
		return ""
	}
	delegate := rt.Delegate.Value
	if rt.Delegate.Written != "" && !strings.Contains(rt.Delegate.Written, "item") {
		delegate = `"` + rt.Delegate.Written + `"`
	}
	return w.report(t, HandlerElsewhere, []string{rt.Host}, "# on the handler:\ndelegate_to: "+delegate,
		"The task changes %s, but its handler '%s' runs on %s.", rt.Machine(), handlers[0].Title, handlers[0].Route.Machine())
}

// OnceSkipped reports a run_once task that the first host's condition skipped, though other's is true.
func (w *Watcher) OnceSkipped(t *Task, first, other string) string {
	return w.report(t, RunOnceSkipped, []string{first, other}, "# run_once asks only the first host; drop it, and let when pick the one host:\nrun_once: false",
		"The task is skipped for everyone because its when is false for %s, though it is true for %s.", first, other)
}

// DroppedByOnce reports hosts that leave the play because a run_once task failed for another.
func (w *Watcher) DroppedByOnce(t *Task, first string, others []string) string {
	return w.report(t, HostsDropped, others, "# to let them go on and decide for themselves:\nignore_errors: true\nregister: outcome",
		"The run_once task failed for %s, which takes %s out of the play too, with no failure in the recap.", first, event.Names(others))
}

// DroppedByDelegate reports a host that leaves the play because its delegate cannot be reached.
func (w *Watcher) DroppedByDelegate(t *Task, host, delegate string) string {
	return w.report(t, HostsDropped, []string{host}, "ignore_unreachable: true",
		"The delegate %s is unreachable, but it is each host that delegates to it, such as %s, that is counted so and leaves the run.", delegate, host)
}

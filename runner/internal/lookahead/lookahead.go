// Package lookahead lists the tasks that lie ahead in a run, for forecasts, probes, the checks before a run and the
// list of what is left undone. It executes nothing, and is given nothing that can reach a host.
package lookahead

import (
	"iter"
	"slices"

	"playhead/runner/internal/ledger"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/turn"
)

// Task is a step that lies ahead.
type Task struct {
	Step  *outline.Step
	Hosts []*ledger.Host // those that may reach it
	// Certain says that they do reach it, unless a task before it fails.
	Certain bool
	// Guarded says that a task before it is there to stop hosts, as assert is.
	Guarded  bool
	InRescue bool
}

// From yields a task and those that follow it in its batch. Writes gains what each sets once it has been yielded, so it
// always holds what is still to be set before the current one. first may be nil, for the start of the batch.
func From(b *outline.Batch, first *outline.Step, hosts []*ledger.Host, writes *Writes) iter.Seq[Task] {
	return func(yield func(Task) bool) {
		l := &look{first: first, hosts: hosts, writes: writes, yield: yield, roles: map[string]bool{}}
		l.visit(b.Top, false)
	}
}

type look struct {
	first  *outline.Step // nil once it has been reached
	hosts  []*ledger.Host
	writes *Writes
	yield  func(Task) bool

	mayEnd, guarded bool
	roles           map[string]bool // those that hosts will have been through, by identity
}

// visit reports whether to go on.
func (l *look) visit(steps []*outline.Step, inRescue bool) bool {
	for _, s := range steps {
		if s == l.first {
			l.first = nil
		}
		if l.first == nil && s.IsTask() && !l.task(s, inRescue) {
			return false
		}
		if !l.visit(s.Unfolded(), inRescue) || !l.visit(s.Tasks, inRescue) || !l.visit(s.Rescue, true) || !l.visit(s.Always, inRescue) {
			return false
		}
		if s.Flush != nil && !l.visit([]*outline.Step{s.Flush}, inRescue) {
			return false
		}
		if l.first == nil {
			l.leave(s)
		}
	}
	return true
}

func (l *look) task(s *outline.Step, inRescue bool) bool {
	n := s.Node()
	repeatsRole := n.Role != nil && !n.Role.AllowDuplicates && l.roles[n.Role.Identity]
	t := Task{Step: s, Hosts: s.HostsAmong(l.hosts), Guarded: l.guarded, InRescue: inRescue}
	t.Hosts = s.Batch.Play.WithoutFinishedRole(n, t.Hosts)
	t.Certain = !l.mayEnd && !inRescue && !repeatsRole
	if len(t.Hosts) == 0 {
		return true
	}
	if !l.yield(t) {
		return false
	}
	l.pass(n)
	if n.IsInclude() && len(s.Unfolded()) == 0 { // nothing is known of what it holds
		l.mayEnd, l.guarded = true, true
	}
	return true
}

func (l *look) pass(n *playbook.Node) {
	l.writes.Add(n)
	l.mayEnd = l.mayEnd || n.Meta.Ends
	l.guarded = l.guarded || IsGuard(n)
}

func (l *look) leave(s *outline.Step) {
	switch n := s.Node(); n.Kind {
	case playbook.RoleUse:
		l.roles[n.Role.Identity] = true
	case playbook.Flush:
		for _, handler := range s.Batch.Play.Handlers.All() {
			l.pass(handler)
		}
	}
}

// IsGuard reports whether a task is there to stop a host that must not go on.
func IsGuard(n *playbook.Node) bool {
	if turn.Traits(n.Module).Has(spec.Guards) || n.Module.Name == "validate_argument_spec" || n.Get(playbook.Until) != nil {
		return true
	}
	conditions := n.Values(playbook.FailedWhen)
	return conditions != nil && !slices.Contains(conditions, any(false))
}

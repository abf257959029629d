package hazard

import (
	"cmp"
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/runner/internal/playbook"
	"playhead/templating"
)

// PlayCannotSee reports a keyword of a play, which is t, that reads a variable which only hosts have.
func (w *Watcher) PlayCannotSee(t *Task, keyword, variable string, holders []string) string {
	return w.report(t, PlayCannotSee, holders, keyword+": \"{{ hostvars['"+holders[0]+"']."+variable+" }}\"\n# or define "+variable+" in the play's vars, or with -e",
		"The inventory defines '%s' for %s, but %s cannot see it, because it is worked out without any host's variables.", variable, holders[0], keyword)
}

// BatchEndsRun reports a play in batches whose max_fail_percentage says that all may fail.
func (w *Watcher) BatchEndsRun(t *Task) string {
	return w.report(t, BatchEndsRun, nil, "# to go on after a failed batch, put the tasks in a block with:\nrescue:\n  - meta: end_host",
		"The run ends when every host of one batch has failed, and no max_fail_percentage changes that.")
}

// DecidedByFirst reports a meta task that is done for all hosts or for none, though their conditions differ.
func (w *Watcher) DecidedByFirst(t *Task, first string, firstHolds bool, others []string) string {
	action := t.Node.MetaAction()
	const fix = "# to ask each host, and end only those for which it is true:\nmeta: end_host"
	hosts := append([]string{first}, others...)
	if firstHolds {
		return w.report(t, FirstHostDecides, hosts, fix,
			"%s asks only the first host: its when is true for %s, so it ends %s too, for which it is false.", action, first, event.Names(others))
	}
	return w.report(t, FirstHostDecides, hosts, fix,
		"%s asks only the first host: its when is false for %s, so nobody leaves, though it is true for %s.", action, first, event.Names(others))
}

const surviveFix = "# to wait for a host, use wait_for_connection; to make a lost connection a failure:\nignore_unreachable: true\nregister: outcome\n# and then:\n- fail:\n  when: outcome is unreachable"

// untilReachable finds a task that means to wait for its host.
func (w *Watcher) untilReachable(t *Task) string {
	if t.Node.Get(playbook.Until) == nil || t.Node.Module.Hostless || !t.Planned {
		return ""
	}
	if !strings.Contains(templating.Repr(t.Node.Values(playbook.Until)), "reachable") {
		return ""
	}
	return w.report(t, UnreachableEscapes, nil, surviveFix, "until and retries do not cover a lost connection: an unreachable host is not tried again.")
}

// Escaped reports the guards that do nothing for a host which could not be reached.
func (w *Watcher) Escaped(t *Task, host string, ofPlay []string) string {
	var guards []string
	if t.Node.Get(playbook.Until) != nil || t.Node.Get(playbook.Retries) != nil {
		guards = append(guards, "retries")
	}
	var rescue, always bool
	for inner := range t.Node.Lineage() {
		if block := inner.Parent; block != nil {
			rescue = rescue || block.Rescue != nil && slices.Contains(block.Tasks, inner)
			always = always || block.Always != nil && !slices.Contains(block.Always, inner)
		}
	}
	if rescue {
		guards = append(guards, "rescue")
	}
	if always {
		guards = append(guards, "always")
	}
	guards = append(guards, ofPlay...)
	if guards == nil {
		return ""
	}
	return w.report(t, UnreachableEscapes, []string{host}, surviveFix,
		"%s is unreachable, and a lost connection is not covered by %s.", host, strings.Join(guards, ", nor by "))
}

// Refused reports, in a plan, what would stop the run before it starts.
func (w *Watcher) Refused(problem *event.Problem) {
	t := &Task{Pos: templating.Pos(problem.Pos), Scope: w.Store.Scope(nil), Env: &templating.Env{NoEffects: true}}
	w.report(t, RunIsRefused, nil, "# "+cmp.Or(problem.Hint, "install what it needs"), "The run would not start: %s.", problem.Message)
}

// OtherRun reports that another run is at work on a host, and whether that is heard.
func (w *Watcher) OtherRun(t *Task, host, message string) bool {
	w.report(t, OtherRun, []string{host}, "# to leave such a host alone:\nplayhead run --exclusive …", "%s", message)
	return !w.silent(t, OtherRun)
}

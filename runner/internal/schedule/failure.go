package schedule

import (
	"playhead/runner/event"
	"playhead/runner/internal/config"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// fail starts a host on its way out through the blocks, because of this job.
func (j *job) fail(h *host) {
	j.amend(func() { h.failing, h.lost = true, h.rescuers+h.cleaners == 0 })
	if h.rescuers == 0 || h.doomed {
		j.remove(h, true)
		return
	}
	source := j.source("the failed task", j.total)
	h.vars.Put(vars.Set, "ansible_failed_result", j.total.result, source)
	h.vars.Put(vars.Set, "ansible_failed_task", j.described(), source)
}

// described is the task as ansible_failed_task shows it.
func (j *job) described() *templating.Dict {
	n := j.node
	tags, _ := j.tags(n)
	name := ""
	if n.Name != nil {
		name = title(n.Name, quiet(j.env), j.turn.scope)
	}
	d := templating.DictOf("name", name, "action", n.Action, "args", overlaid(j.turn.args), "tags", vars.Strings(tags))
	for _, key := range []playbook.Key{playbook.DelegateTo, playbook.Register, playbook.Become, playbook.BecomeUser, playbook.IgnoreErrors, playbook.RunOnce} {
		v, _ := j.keyword(key, j.turn.scope)
		d.Set(key.String(), v)
	}
	return d
}

// spread fails the rest of the batch, where run_once, any_errors_fatal or max_fail_percentage say so.
func (t *task) spread(cause *job) {
	fatal, _ := t.flag(playbook.AnyErrorsFatal, t.scope, t.Config.Flag(config.AnyErrorsFatal))
	fatal = t.misread(playbook.AnyErrorsFatal, t.unrendered(playbook.AnyErrorsFatal), fatal, "in this keyword, even a template,")
	left := only(t.batch.hosts, func(h *host) bool { return h != cause.host && !h.gone && !h.removed.Load() })
	doomed := t.once && !cause.total.unreachable && !t.bypasses()
	if doomed || (fatal || t.once) && !t.sparesOthers() {
		dropped := only(left, func(h *host) bool { return !h.failing || doomed })
		for _, h := range dropped {
			h.doomed = doomed
			cause.fail(h)
		}
		why := "any_errors_fatal"
		if !fatal {
			why = "the task runs once for all"
		}
		t.drop(dropped, cause.host.name+" failed, and "+why)
	}
	failed := only(t.batch.hosts, func(h *host) bool { return h.lost })
	if t.maxFail >= 0 && float64(len(failed))/float64(len(t.batch.hosts)) > t.maxFail/100 {
		left = only(left, func(h *host) bool { return !h.removed.Load() })
		for _, h := range left {
			h.failing = true
		}
		const why = "more hosts failed than max_fail_percentage allows"
		t.drop(left, why)
		t.Stream.Send(event.Event{Type: event.TypeHalt, Message: why})
		t.halted = true
	}
}

// sparesOthers reports whether ignore_errors keeps the trouble of one host, even an unreachable one, from the rest.
func (t *task) sparesOthers() bool {
	ignores, _ := t.flag(playbook.IgnoreErrors, t.scope, false)
	return t.misread(playbook.IgnoreErrors, t.unrendered(playbook.IgnoreErrors), ignores, "when it decides whether the other hosts stop,")
}

// bypasses reports whether the task runs once by its nature, and not by run_once.
func (t *task) bypasses() bool { return t.once && !t.runOnce }

func (t *task) drop(hosts []*host, why string) {
	if len(hosts) > 0 {
		t.Stream.Send(event.Event{Type: event.TypeDropped, Row: t.step.row, Task: t.title, Hosts: names(hosts), Message: why})
	}
}

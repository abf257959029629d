package schedule

import (
	"errors"

	"playhead/runner/event"
	"playhead/runner/internal/debug"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/module"
	"playhead/runner/internal/playbook"
	"playhead/templating"
)

// This file is a job as the debugger sees it.

const onTrouble = debug.OnTrouble

// pass lets the debugger stop the job: before its turn, or with an outcome after it.
func (j *job) pass(o *outcome) debug.Verdict {
	if o != nil {
		return j.passAs(o, o.status(j.rescuable()))
	}
	if ready := j.turn.ready; ready != nil && ready.skipped {
		return j.passAs(nil, event.Skipped)
	}
	return j.passAs(nil, "")
}

func (j *job) passAs(o *outcome, status event.Status) debug.Verdict {
	if j.quick {
		return debug.Proceed
	}
	t := j.turn
	p := &debug.Point{
		Job: j, Host: j.host.name, Order: j.host.order, Node: j.node, Row: j.step.row, Title: j.title, After: o != nil, Status: status,
		Delegated: t.route != nil && t.route.Delegated(), Free: j.free(),
	}
	if o != nil {
		p.Hazard, p.Debugger = o.hazard, j.debugger(t.scope)
	} else if j.index == 0 {
		p.Hazard = j.hazard
	}
	if o == nil && status != event.Skipped {
		p.Entered, j.host.entered = j.host.entered, nil
	}
	if p.Debugger == "" && !j.Session.Armed() {
		return debug.Proceed
	}
	j.pending, j.status = o, status
	defer func() { j.pending = nil }()
	return j.Session.Pass(p)
}

// Subject implements debug.Job.
func (j *job) Subject() *debug.Subject {
	t := j.turn
	s := &debug.Subject{
		Host: j.host.name, Task: j.title, Module: t.module.Name, Play: j.name, Status: string(j.status),
		Groups: j.Store.Inventory().GroupNames(j.host.name), Args: debug.PlainMap(t.args), Result: map[string]any{},
	}
	s.Tags, _ = j.tags(j.node)
	if role := j.node.Role; role != nil {
		s.Role, s.Task = role.Name, s.Task[min(len(s.Task), len(j.node.Qualify(""))):]
	}
	if t.route != nil && t.route.Delegated() {
		s.Delegate, s.Delegated = t.route.Machine(), true
	}
	if j.loop != nil {
		s.Item = debug.Plain(j.loop.items[j.index])
	}
	if o := j.pending; o != nil {
		s.Result, s.Duration = debug.PlainMap(o.result), o.duration.Seconds()
	}
	return s
}

// Hold implements debug.Job.
func (j *job) Hold() event.Hold {
	t := j.turn
	hold := event.Hold{Host: j.host.name, Row: j.step.row, Task: j.title, Pos: j.Stream.Place(j.node.Pos), Item: t.item}
	if t.route != nil {
		hold.Route = t.route.Record()
	}
	if t.args != nil && !t.hidden {
		hold.Args = emit.JSON(emit.HideByName(t.args))
	}
	if o := j.pending; o != nil {
		hold.Status, hold.Result, hold.Detail, hold.Problem = j.status, j.shown(o), j.detail(o), j.problem(o)
	} else if t.ready != nil {
		ready := *t.ready
		ready.turn = t
		hold.Problem = j.problem(&ready)
	}
	return hold
}

// View implements debug.Job. After the task, its result is there under the name that registers it, and as `result`.
func (j *job) View() debug.View {
	t := j.turn
	view := debug.View{Node: j.node, Scope: t.scope, Env: j.env, Hidden: t.hidden}
	if t.route != nil {
		view.Routes = []*event.Route{t.route.Record()}
	}
	if o := j.pending; o != nil {
		gained := j.gains(o)
		if _, taken := t.scope.Winner("result"); !taken {
			gained.Set("result", o.result)
		}
		view.Scope = t.scope.With(gained)
	}
	return view
}

// Yield implements debug.Job.
func (j *job) Yield() (resume func()) {
	held := *j.permit
	if j.pinned != nil {
		held[0] = j.pinned[0]
	}
	held.give()
	return held.take
}

// Mend implements debug.Job.
func (j *job) Mend(m debug.Mend) {
	if m.Node != nil {
		j.form = j.formOf(m.Node)
	}
	if m.Delegate != "" {
		j.delegate = m.Delegate
	}
	j.mended = overlaid(j.mended, j.freeForm(m.Args))
	// A result that waits keeps its own turn; this one is what a retry will do.
	j.turn = j.prepare()
}

// freeForm lets `arg cmd=…` replace a command that was written without that name.
func (j *job) freeForm(args *templating.Dict) *templating.Dict {
	if command := field(args, "cmd"); command != nil && field(j.node.Args, playbook.RawParams) != nil {
		return templating.DictOf(playbook.RawParams, command)
	}
	return args
}

// Preview implements debug.Job.
func (j *job) Preview() (string, error) {
	t := *j.turn
	spec, native := module.Lookup(t.module.Name)
	switch {
	case t.ready != nil && t.ready.err != nil:
		return "", t.ready.err
	case t.ready != nil:
		return j.host.name + ": the task would be skipped", nil
	case t.module.Hostless:
		return j.host.name + ": " + t.module.Name + " changes nothing on any machine", nil
	case native && !spec.CheckMode:
		return "", errors.New(t.module.Name + " cannot say what it would change without doing it")
	}
	t.check, t.diff = true, true
	o := j.call(j.ctx, &t)
	said := j.host.name + ": "
	switch {
	case o.trouble() && t.hidden:
		return said + "would fail, and no_log hides why", nil
	case o.trouble():
		return said + "would fail: " + templating.Str(field(o.result, "msg")), nil
	case o.skipped:
		return said + t.module.Name + " cannot say what it would change without doing it", nil
	case !o.changed:
		return said + "nothing would change", nil
	case t.hidden:
		return said + "would change, and no_log hides how", nil
	}
	return said + "would change\n" + emit.Diff(field(o.result, "diff"), j.diffContext), nil
}

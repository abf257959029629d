package schedule

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/runner/internal/debug"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/hazard"
	"playhead/runner/internal/playbook"
	"playhead/templating"
)

func (j *job) send(e *event.Event) {
	if j.quick {
		j.untold = append(j.untold, e)
		return
	}
	j.Stream.Send(*e)
}

func (j *job) cell(kind event.Type, t *turn) *event.Event {
	e := &event.Event{Type: kind, Row: j.step.row, Task: j.title, Host: j.host.name, Item: t.item}
	if t.route != nil {
		e.Delegate = t.route.Shown()
	}
	return e
}

func (j *job) progress(t *turn, line string) {
	e := j.cell(event.TypeProgress, t)
	e.Text = line
	j.send(e)
}

func (j *job) rescuable() bool { return j.host.rescuers > 0 }

func (j *job) tell(o *outcome) {
	e := j.cell(event.TypeResult, o.turn)
	e.Status, e.Duration = o.status(j.rescuable()), o.duration
	e.Result, e.Detail, e.Problem = j.shown(o), j.detail(o), j.problem(o)
	if rt := o.turn.route; rt != nil && !o.started {
		e.Route = rt.Record()
	}
	j.send(e)
}

func (j *job) tellRetry(o *outcome, left int) {
	e := j.cell(event.TypeRetry, o.turn)
	e.Result, e.RetriesLeft = j.shown(o), left
	j.send(e)
}

func (j *job) tellLoop() {
	o := j.total
	e := &event.Event{Type: event.TypeLoop, Row: j.step.row, Task: j.title, Host: j.host.name, Status: o.status(j.rescuable()), Duration: o.duration}
	e.Result = emit.JSON(templating.DictOf("changed", o.changed, "msg", field(o.result, "msg")))
	if o.unreachable {
		e.Detail = &event.Detail{Unreachable: true}
	}
	// Items may have gone to different delegates, so a failed loop names its own as it is written.
	if written := j.node.Get(playbook.DelegateTo); written != nil && o.trouble() && templating.Str(written.Value) != j.host.name {
		e.Text = templating.Str(written.Value)
	}
	j.send(e)
}

// shown is a result as Ansible would print it.
func (j *job) shown(o *outcome) json.RawMessage {
	if o.turn.hidden {
		return emit.JSON(templating.DictOf("censored", "the output has been hidden due to the fact that 'no_log: true' was specified for this result", "changed", o.changed))
	}
	verbosity := j.verbosity
	left := []string{"failed", "skipped", "warnings", "deprecations", "invocation", "diff", "exception"}
	switch name := o.turn.module.Name; {
	case name == "debug" && field(o.result, "msg") != nil && !o.skipped:
		return emit.JSON(templating.DictOf("msg", field(o.result, "msg")))
	case name == "debug":
		if msg, ok := o.result.Get("msg"); ok {
			return emit.JSON(templating.DictOf("msg", msg))
		}
		left = append(left, "changed", "skip_reason", "ansible_loop_var", "ansible_index_var", "ansible_loop")
	case hazard.IsSetup(name) && verbosity < 3, name == "include_vars" && verbosity < 1:
		left = append(left, "ansible_facts") // large, and there for the asking
	}
	result := templating.NewDict()
	for key, value := range o.result.All() {
		if name, _ := key.(string); !slices.Contains(left, name) && !strings.HasPrefix(name, "_ansible_") {
			result.Set(key, value)
		}
	}
	if o.effect.Vars != nil && field(result, "ansible_facts") != nil {
		result.Set("ansible_facts", emit.HideByName(o.effect.Vars))
	}
	if added := field(result, "add_host"); added != nil {
		result.Set("add_host", emit.HideByName(added))
	}
	return emit.JSON(result)
}

func (j *job) detail(o *outcome) *event.Detail {
	t := o.turn
	d := &event.Detail{
		Silent: j.node.Kind != playbook.Task && !o.skipped && !o.trouble() || j.endsRun(o),
		Show:   o.effect.Show, Hidden: t.hidden, Unreachable: o.unreachable,
	}
	if t.route != nil && o.err == nil {
		d.Via = t.route.Via
	}
	if j.once && len(j.hosts) > 1 {
		d.Covers = names(j.hosts[1:])
	}
	if t.diff && !t.hidden && o.changed {
		d.Diff = emit.Diff(field(o.result, "diff"), j.diffContext)
	}
	if o.condition != nil {
		d.Skip = j.explainSkip(o.condition, t)
	}
	if !d.Show && !d.Silent && !d.Hidden && !d.Unreachable && d.Via == "" && d.Covers == nil && d.Diff == "" && d.Skip == nil {
		return nil
	}
	return d
}

// explainSkip gives a false condition with the values that it read.
func (j *job) explainSkip(condition any, t *turn) *event.Skip {
	skip := &event.Skip{Condition: templating.Str(condition)}
	text, ok := condition.(*templating.Text)
	if !ok {
		return skip
	}
	skip.Pos = j.Stream.Place(text.Pos())
	if t.hidden {
		return skip
	}
	view := debug.View{Scope: t.scope, Env: j.env}
	for _, name := range templating.Names(text) {
		v := event.Variable{Name: name, Value: "undefined"}
		if root, _, _ := strings.Cut(name, "."); name == root && (root == "hostvars" || root == "vars" || root == "groups" || root == "ansible_facts") {
			continue // too large to say anything
		}
		if value, err := view.Guarded(name); err == nil {
			v.Value = debug.Brief(j.Stream, value)
		} else if errors.Is(err, templating.ErrEffect) {
			v.Value = "(from a lookup that is not run twice)"
		}
		skip.Values = append(skip.Values, v)
	}
	return skip
}

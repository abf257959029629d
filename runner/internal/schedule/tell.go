package schedule

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/runner/internal/debug"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/hazard"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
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
		Show: o.effect.Show, Silent: j.node.Kind != playbook.Task && !o.skipped && !o.trouble(), Hidden: t.hidden, Unreachable: o.unreachable,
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

// problem places a failure that is not the module's own.
func (j *job) problem(o *outcome) *event.Problem {
	if o.err == nil || o.unreachable {
		return nil
	}
	p := j.Stream.Problem(o.err, j.node, j.host.name)
	if o.turn.hidden && !isUndefined(o.err) {
		p.Message, p.Hint = "the task failed, and no_log hides why", ""
		return p
	}
	if owner, fact := hazard.MissingFact(o.err); owner != nil && !owner.Gathered() {
		p.Message = fmt.Sprintf("'%s' is not among %s's facts, because none were gathered for %s", fact, owner.Name, owner.Name)
		p.Hint = "gather them first, with gather_facts: true or the setup module"
		if owner != j.host.vars {
			p.Hint = "gather first with setup, delegate_to: " + owner.Name + ", delegate_facts: true"
		}
	} else if placed, ok := errors.AsType[*templating.Error](o.err); ok && placed.Missing != nil && len(placed.Missing.Path) == 1 {
		name := placed.Missing.Name
		if owner, ok := placed.Missing.Owner.(*vars.Scope); ok {
			if p.Hint = cmp.Or(j.elsewhere(o, owner, name), p.Hint); owner.Lacks(name) != "" {
				p.Message = owner.Host().Name + " has no variable '" + name + "'"
			}
		} else if strings.HasPrefix(p.Message, "hostvars[") {
			p.Message = "hostvars has no host named '" + name + "'"
		}
	}
	return p
}

// elsewhere says which other host holds a variable that owner lacks.
func (j *job) elsewhere(o *outcome, owner *vars.Scope, name string) string {
	holders := j.Store.Holders(name)
	if rt := o.turn.route; rt != nil && rt.Delegated() && owner.Host() == j.host.vars {
		if _, has := rt.Vars.Winner(name); has {
			return fmt.Sprintf("the delegate %s has '%s', but a delegated task uses %s's variables; write hostvars['%s'].%s", rt.Target, name, j.host.name, rt.Target, name)
		}
	}
	if holders == nil {
		holders = j.Store.Declarers(name)
	}
	if holders == nil {
		return ""
	}
	return fmt.Sprintf("'%s' is held by %s; write hostvars['%s'].%s", name, event.Names(holders), holders[0], name)
}

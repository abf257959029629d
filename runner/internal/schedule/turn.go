package schedule

import (
	"errors"
	"fmt"
	"strings"

	"playhead/runner/event"
	"playhead/runner/internal/config"
	"playhead/runner/internal/hazard"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/route"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// turn is a task made ready for one host and one item. Nothing has been sent.
type turn struct {
	scope  *vars.Scope
	locals *templating.Dict // the loop's variables
	item   *event.Item
	route  *route.Route // nil if the task ended before it had one
	module playbook.Module
	args   *templating.Dict

	hidden, check, diff bool

	routeErr error
	ready    *outcome // set if the turn is over without running: it is skipped, or cannot be rendered
}

const censored = "(censored due to no_log)"

// prepare makes the job's current turn. At the first it also works out the loop.
func (j *job) prepare() *turn {
	scope, err := j.frame.Scope(j.host.vars)
	if j.trace != nil {
		scope = scope.Traced(j.trace)
	}
	t := &turn{scope: scope.With(j.carried), module: j.node.Module, hidden: j.node.MayHide()}
	if err == nil && j.index == 0 {
		err = j.openLoop(t)
	}
	if err == nil && t.ready == nil {
		err = j.render(t)
	}
	if err != nil {
		t.ready = failure(err)
	}
	if t.hidden && t.item != nil {
		t.item.Label = censored
	}
	return t
}

func (j *job) openLoop(t *turn) error {
	if j.loop = nil; j.node.Loop == nil {
		return nil
	}
	l, err := j.expand(t.scope)
	switch {
	case isUndefined(err):
		// A loop over something undefined is no fault if the task's condition leaves it out.
		if ok, condition, whenErr := j.holds(j.node.Values(playbook.When), t.scope); !ok && whenErr == nil {
			t.ready = skipping(condition)
			return nil
		}
		t.route, _ = j.Router.Decide(j.node, t.scope, j.env, j.delegate)
	case err == nil && len(l.items) == 0:
		t.ready = judged(templating.DictOf("skipped", true, "skipped_reason", "No items in the list", "results", []any{}))
		t.ready.result.Delete("failed")
	case err == nil:
		j.loop = l
	}
	return err
}

func isUndefined(err error) bool {
	placed, ok := errors.AsType[*templating.Error](err)
	return ok && placed.Missing != nil
}

// render follows Ansible's order: the delegate, then the condition, then all the rest.
func (j *job) render(t *turn) (err error) {
	var labelErr error
	if j.loop != nil {
		t.locals = j.loop.variables(j.index)
		t.scope = t.scope.With(t.locals)
		t.item, labelErr = j.item(j.loop, j.index, t.scope)
	}
	if t.route, t.routeErr = j.Router.Decide(j.node, t.scope, j.env, j.delegate); t.routeErr != nil {
		return t.routeErr
	}
	t.route.RunOnce = j.once && !j.free()
	t.scope = t.scope.Otherwise(t.route.Implied)
	hidden, hideErr := j.flag(playbook.NoLog, t.scope, j.Config.Flag(config.NoLog))
	t.hidden = hidden || hideErr != nil

	ok, condition, err := j.holds(j.node.Values(playbook.When), t.scope)
	if err = first(err, labelErr); err != nil {
		return err
	}
	if !ok {
		t.ready = skipping(condition)
		return nil
	}
	if j.node.Dynamic != nil {
		if t.module, err = j.resolve(t.scope); err != nil {
			return err
		}
	}
	if err := first(hideErr, j.placeFacts(t)); err != nil {
		return err
	}
	if !t.module.Hostless || t.route.Delegated() {
		if err := t.route.Connect(); err != nil && !t.module.Hostless {
			t.routeErr = err
			return err
		}
	}
	var checkErr, diffErr error
	t.check, checkErr = j.flag(playbook.CheckMode, t.scope, j.Check)
	t.diff, diffErr = j.flag(playbook.Diff, t.scope, j.Config.Flag(config.Diff))
	if t.args, err = j.arguments(t); t.module.Name == "synchronize" {
		if t.route.Flow = event.ToHost; templating.Str(field(t.args, "mode")) == "pull" {
			t.route.Flow = event.FromHost
		}
	}
	return first(checkErr, diffErr, err)
}

func first(errs ...error) error {
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

func (j *job) resolve(scope *vars.Scope) (playbook.Module, error) {
	name, err := j.env.Render(j.node.Dynamic, scope)
	if err != nil {
		return playbook.Module{}, err
	}
	module, err := j.Loader.Resolve(templating.Str(name), j.node)
	if err != nil {
		err = fmt.Errorf("the action '%s': %w", templating.Str(name), err)
	}
	return module, err
}

// placeFacts decides which host receives the task's facts.
func (j *job) placeFacts(t *turn) error {
	there, err := j.flag(playbook.DelegateFacts, t.scope, false)
	if j.node.Loop != nil && t.route.Delegate.Value != "" {
		there = j.misread(playbook.DelegateFacts, j.unrendered(playbook.DelegateFacts), there, "in a loop")
	}
	name := t.module.Name
	switch {
	case there && t.route.Delegate.Value != "":
		t.route.FactsTo = t.route.Target
	case hazard.IsSetup(name) || name == "set_fact" || name == "include_vars" || name == "getent" || strings.HasSuffix(name, "_facts"):
		t.route.FactsTo = j.host.name
	}
	return err
}

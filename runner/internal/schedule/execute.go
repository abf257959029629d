package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"playhead/runner/event"
	"playhead/runner/internal/action"
	"playhead/runner/internal/action/control"
	"playhead/runner/internal/config"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/transport"
	"playhead/templating"
)

var errTimedOut = errors.New("timed out")

// takesTime reports whether a module waits on a machine or on the operator.
func takesTime(m playbook.Module) bool { return !m.Hostless || m.Name == "pause" }

// execute runs a turn's module once.
func (j *job) execute(t *turn) *outcome {
	if j.node.Kind != playbook.Task {
		return j.statement(t)
	}
	limit, err := j.number(playbook.Timeout, t.scope, float64(j.Config.Number(config.TaskTimeout)))
	if err != nil {
		return failure(err)
	}
	ctx := j.ctx
	if t.module.Hostless {
		ctx = j.patience()
	}
	if limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, time.Duration(limit*float64(time.Second)), errTimedOut)
		defer cancel()
	}
	started := takesTime(t.module)
	if started {
		e := j.cell(event.TypeStart, t)
		e.Route = t.route.Record()
		j.send(e)
	}
	o := j.call(ctx, t)
	switch cause := context.Cause(ctx); {
	case !o.trouble() || cause == nil:
	case errors.Is(cause, errTimedOut):
		o = failure(fmt.Errorf("the task did not end within its timeout of %v seconds", limit))
		o.result.Set("timedout", templating.DictOf("period", int(limit)))
	default:
		o = failure(errStopped)
	}
	o.started = started
	return o
}

func (j *job) call(ctx context.Context, t *turn) *outcome {
	if t.module.Hostless {
		return j.callHere(ctx, t)
	}
	result, err := j.callThere(ctx, t)
	if lost, ok := errors.AsType[*transport.UnreachableError](err); ok && t.route.Delegated() {
		err = fmt.Errorf("the delegate %s is unreachable: %w", t.route.Machine(), lost)
	}
	if err != nil {
		return failure(err)
	}
	for _, warning := range playbook.List(field(result, "warnings")) {
		if !t.hidden {
			j.Stream.Warn(templating.Str(warning))
		}
	}
	return judged(result)
}

func (j *job) callHere(ctx context.Context, t *turn) *outcome {
	c := &control.Call{
		Module: t.module.Name, Args: t.args, Host: j.host.name, Scope: t.scope, Env: j.env, Inventory: j.Store.Inventory(), Stream: j.Stream,
		Say: func(line string) { j.progress(t, line) }, Verbosity: j.verbosity, TaskFile: j.node.Pos.File, Merge: j.Store.Merge,
	}
	if j.node.Role != nil {
		c.RolePath = j.node.Role.Path
	}
	effect, err := control.Run(ctx, c)
	if err != nil {
		return failure(err)
	}
	if control.Once(c.Module) && effect.Join != nil {
		effect.Join(c.Inventory) // now, so that the loop's next item finds the host there
	}
	o := judged(effect.Result)
	o.effect = effect
	return o
}

func (j *job) callThere(ctx context.Context, t *turn) (*templating.Dict, error) {
	env, err := j.environment(t.scope)
	async, asyncErr := j.number(playbook.Async, t.scope, 0)
	if err = first(err, asyncErr); err != nil {
		return nil, err
	}
	call := &action.Task{
		Module: t.module.Name, Args: t.args, Host: j.host.name, Check: t.check, Diff: t.diff, Env: env,
		Vars: t.scope, Templar: j.env, Link: j.Pool.Link(t.route.Endpoint),
		Delegated: t.route.Delegate.Value != "", Own: t.route.OwnEndpoint, Pool: j.Pool,
	}
	if async > 0 || call.Module == "async_status" {
		if dir := t.route.Setting(config.AsyncDir, "ansible_async_dir"); dir != "" {
			env["ANSIBLE_ASYNC_DIR"] = dir
		}
	}
	if shell := t.route.Setting(config.Shell, "ansible_shell_executable"); shell != "" && call.Module == "shell" {
		call.Args = overlaid(templating.DictOf("executable", shell), call.Args)
	}
	if !t.hidden {
		output := j.Stream.Output(*j.cell(event.TypeOutput, t))
		defer output.Close()
		call.Output = output.Write
	}
	run := action.Run
	if t.module.Foreign {
		run = func(ctx context.Context, call *action.Task) (*templating.Dict, error) {
			return j.Foreign(ctx, j.node, t.route, call)
		}
	}
	if async <= 0 {
		return run(ctx, call)
	}
	if t.check {
		return nil, errors.New("a task with async cannot run in check mode; give it check_mode: false, or leave it out with when")
	}
	call.Async = int(async)
	started, err := run(ctx, call)
	if err != nil || field(started, "ansible_job_id") == nil {
		return started, err
	}
	return j.await(ctx, t, call, started)
}

// statement is the result of an include or a meta task, whose work is done once all hosts have theirs.
func (j *job) statement(t *turn) *outcome {
	result := templating.DictOf("changed", false)
	if j.node.IsInclude() {
		rest := t.args.Clone()
		if j.node.Kind == playbook.IncludeTasks {
			result.Set("include", cmp.Or(field(rest, playbook.RawParams), field(rest, "file")))
			rest.Delete(playbook.RawParams)
			rest.Delete("file")
		}
		rest.Delete("apply")
		result.Set("include_args", rest)
	}
	return &outcome{result: result}
}

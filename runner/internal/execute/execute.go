// Package execute runs a prepared turn: inside playhead, or on the machine that its route names. It is the only part
// of the core that contacts a host.
package execute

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
	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/route"
	"playhead/runner/internal/transport"
	"playhead/runner/internal/turn"
	"playhead/templating"
)

// Foreign runs a module that is not native.
type Foreign func(context.Context, *playbook.Node, *route.Route, *action.Task) (*templating.Dict, error)

// Executor runs the turns of one run. It is safe for concurrent use.
type Executor struct {
	project   *outline.Outline
	pool      *transport.Pool
	foreign   Foreign
	ahead     *action.Ahead
	files     control.Files
	verbosity int
}

// New takes a project whose configuration is loaded.
func New(project *outline.Outline, pool *transport.Pool, foreign Foreign) *Executor {
	return &Executor{project: project, pool: pool, foreign: foreign, ahead: action.NewAhead(project.Stream.Hide), verbosity: project.Config.Number(config.Verbosity)}
}

// ForgetFailures lets machines that could not be reached be tried again.
func (x *Executor) ForgetFailures() { x.pool.ForgetFailures() }

// TimePassed says that the run has waited, so that what was seen of any host before may no longer hold.
func (x *Executor) TimePassed() { x.pool.NoteChange() }

var errTimedOut = errors.New("timed out")

// Run runs a turn's module once. If ctx ends first, the outcome fails with the context's cause.
func (x *Executor) Run(ctx context.Context, s *turn.HostTask, t *turn.Prepared) *turn.Outcome {
	if s.Node.Kind != playbook.Task {
		return x.statement(s, t)
	}
	limit, err := s.Number(playbook.Timeout, t.Scope, float64(x.project.Config.Number(config.TaskTimeout)))
	if err != nil {
		return t.Failure(err)
	}
	if limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, time.Duration(limit*float64(time.Second)), errTimedOut)
		defer cancel()
	}
	started := turn.TakesTime(t.Module)
	if started {
		e := s.Event(event.TypeStart, t)
		e.Route = t.Route.Record()
		x.project.Stream.Send(*e)
	}
	o := x.call(ctx, s, t)
	switch cause := context.Cause(ctx); {
	case cause == nil || !o.Verdict.Trouble():
	case errors.Is(cause, errTimedOut):
		o = t.Failure(fmt.Errorf("the task did not end within its timeout of %v seconds", limit))
		o.Result.Set("timedout", templating.DictOf("period", int(limit)))
	default:
		o = t.Failure(cause)
	}
	o.Started = started
	return o
}

func (x *Executor) call(ctx context.Context, s *turn.HostTask, t *turn.Prepared) *turn.Outcome {
	if t.Module.Hostless {
		return x.runHostless(ctx, s, t)
	}
	call, err := x.request(ctx, s, t)
	if err != nil {
		return t.Failure(err)
	}
	if !t.Hidden {
		output := x.project.Stream.Output(*s.Event(event.TypeOutput, t))
		defer output.Close()
		call.Output = output.Write
	}
	call.Ahead = x.ahead
	result, err := x.sendAndWait(ctx, s, t, call)
	x.project.Stream.TakeReported(result)
	o := outcome(t, result, err)
	s.CheckOutput(o)
	for _, warning := range playbook.List(result.Value("warnings")) {
		if !t.Hidden {
			x.project.Stream.Warn(templating.Str(warning))
		}
	}
	return o
}

// RunUnreported runs a turn for the operator. It sends no event, and takes none of the task's keywords but its environment.
func (x *Executor) RunUnreported(ctx context.Context, s *turn.HostTask, t *turn.Prepared) *turn.Outcome {
	if t.Module.Hostless {
		return x.runHostless(ctx, s, t)
	}
	call, err := x.request(ctx, s, t)
	if err != nil {
		return t.Failure(err)
	}
	result, err := x.send(ctx, s, t, call)
	x.project.Stream.TakeReported(result)
	return outcome(t, result, err)
}

func outcome(t *turn.Prepared, result *templating.Dict, err error) *turn.Outcome {
	if lost, ok := errors.AsType[*transport.UnreachableError](err); ok && t.Delegated() {
		err = fmt.Errorf("the delegate %s is unreachable: %w", t.Route.Machine(), lost)
	}
	if err != nil {
		return t.Failure(err)
	}
	kept := result.Value(host.AsideDiffKey)
	result.Delete(host.AsideDiffKey)
	o := t.Outcome(result)
	o.RecordedDiff = kept
	return o
}

func (x *Executor) runHostless(ctx context.Context, s *turn.HostTask, t *turn.Prepared) *turn.Outcome {
	n, store := s.Node, x.project.Store
	c := &control.Call{
		Module: t.Module.Name, Args: t.Args, Host: s.Host.Name, Scope: t.Scope, Env: s.Renderer.Within(ctx).Env, Inventory: store.Inventory(),
		Stream: x.project.Stream, Say: func(line string) { x.progress(s, t, line) }, Verbosity: x.verbosity, TaskFile: n.Pos.File, Merge: store.Merge,
		Files: &x.files,
	}
	if n.Role != nil {
		c.RolePath = n.Role.Path
	}
	effect, err := control.Run(ctx, c)
	if turn.TakesTime(t.Module) {
		x.TimePassed()
	}
	if err != nil {
		return t.Failure(err)
	}
	o := t.Outcome(effect.Result)
	o.Control = effect
	return o
}

func (x *Executor) progress(s *turn.HostTask, t *turn.Prepared, line string) {
	e := s.Event(event.TypeProgress, t)
	e.Text = line
	x.project.Stream.Send(*e)
}

// request makes a turn into a module's call.
func (x *Executor) request(ctx context.Context, s *turn.HostTask, t *turn.Prepared) (*action.Task, error) {
	f, rt := s.Renderer.Within(ctx), t.Route
	env, err := f.Environment(t.Scope)
	if err != nil {
		return nil, err
	}
	call := &action.Task{
		Module: t.Module.Name, Args: t.Args, Host: s.Host.Name, Check: t.Check, Diff: t.Diff, Env: env, AnyBytes: !x.project.Config.Flag(config.StrictUTF8),
		Vars: t.Scope, Templar: f.Env, Link: x.pool.Link(rt.Endpoint).During(string(s.Task.Step.ID)),
		Delegated: rt.Delegate.Value != "", Own: rt.OwnEndpoint, Pool: x.pool, KeepDiff: t.KeepsDiff,
	}
	call.Foreign = func(ctx context.Context, call *action.Task) (*templating.Dict, error) {
		return x.foreign(ctx, f.Node, rt, call)
	}
	if f.Node.Get(playbook.Async) != nil || call.Module == "async_status" {
		if dir := rt.Setting(config.AsyncDir, "ansible_async_dir"); dir != "" {
			env["ANSIBLE_ASYNC_DIR"] = dir
		}
	}
	if turn.Traits(t.Module).Has(spec.TakesPython) {
		call.Python = rt.Setting(config.Python, "ansible_python_interpreter")
	}
	if call.Module == "shell" {
		if shell := rt.Setting(config.Shell, "ansible_shell_executable"); shell != "" {
			call.Args = turn.Overlaid(templating.DictOf("executable", shell), call.Args)
		}
	}
	return call, nil
}

func (x *Executor) send(ctx context.Context, s *turn.HostTask, t *turn.Prepared, call *action.Task) (*templating.Dict, error) {
	if t.Module.Foreign {
		defer x.pool.NoteChangeBy(string(s.Task.Step.ID)) // an action plugin may do its work on the controller
		return x.foreign(ctx, s.Node, t.Route, call)
	}
	return action.Run(ctx, call)
}

// statement is the outcome of an include or a meta task, whose work is done once all hosts have theirs.
func (x *Executor) statement(s *turn.HostTask, t *turn.Prepared) *turn.Outcome {
	n, result := s.Node, templating.DictOf("changed", false)
	if n.Kind == playbook.Meta && n.MetaAction() == "reset_connection" && t.Route.Connect() == nil {
		x.pool.Link(t.Route.Endpoint).Reset()
	}
	if n.Kind == playbook.Meta && n.MetaAction() == "refresh_inventory" {
		x.TimePassed() // it may run scripts
	}
	if !n.IsInclude() {
		return &turn.Outcome{Turn: t, Result: result}
	}
	rest := t.Args.Clone()
	if n.Kind == playbook.IncludeTasks {
		result.Set("include", cmp.Or(rest.Value(playbook.RawParams), rest.Value("file")))
		rest.Delete(playbook.RawParams)
		rest.Delete("file")
	}
	rest.Delete("apply")
	result.Set("include_args", rest)
	return &turn.Outcome{Turn: t, Result: result}
}

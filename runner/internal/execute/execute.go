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
	"playhead/runner/internal/emit"
	"playhead/runner/internal/launch"
	"playhead/runner/internal/lifetime"
	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/restore"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/route"
	"playhead/runner/internal/transport"
	"playhead/runner/internal/turn"
	"playhead/runner/internal/vars"
	"playhead/runner/internal/wire"
	"playhead/templating"
)

// Executor runs the turns of one run. It is safe for concurrent use.
type Executor struct {
	// Keep says what a turn's module is to keep for an undo. It may be nil.
	Keep func(*turn.HostTask, *turn.Prepared) wire.Keep
	// Restore is the action of an undo's own tasks.
	Restore func(context.Context, *playbook.Node, *action.Task) (*templating.Dict, error)

	config    *config.Config
	stream    *emit.Stream
	store     *vars.Store
	pool      *transport.Pool
	ansible   Ansible
	ahead     *action.Ahead
	files     control.Files
	pauses    control.Pauses
	verbosity int
}

// New takes the router's configuration, variables and stream as its own.
func New(router *route.Router, life *lifetime.Run, pool *transport.Pool, ansible Ansible) *Executor {
	return &Executor{
		config: router.Config, stream: router.Stream, store: router.Store, pool: pool, ansible: ansible,
		ahead: action.NewAhead(life.Survive), verbosity: router.Config.Number(config.Verbosity),
	}
}

// EndPauses ends the timed pause tasks that are under way, and reports whether there were any.
func (x *Executor) EndPauses() bool { return x.pauses.End() }

// ForgetFailures lets machines that could not be reached be tried again.
func (x *Executor) ForgetFailures() { x.pool.ForgetFailures() }

// TimePassed says that the run has waited, so that what was seen of any host before may no longer hold.
func (x *Executor) TimePassed() { x.pool.NoteChange() }

var errTimedOut = errors.New("timed out")

// Run runs a call's module once. If ctx ends first, the outcome fails with the context's cause.
func (x *Executor) Run(ctx context.Context, c *Call) *turn.Outcome {
	s, t := c.Task, c.Turn
	if s.Node.Kind != playbook.Task {
		return x.statement(s, t)
	}
	limit, err := s.Number(playbook.Timeout, t.Scope, float64(x.config.Number(config.TaskTimeout)))
	if err != nil {
		return t.Failure(err)
	}
	if limit < 0 {
		return t.Failure(fmt.Errorf("the timeout is %g seconds; write 0 for no limit", limit))
	}
	if limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, time.Duration(limit*float64(time.Second)), errTimedOut)
		defer cancel()
	}
	started := turn.TakesTime(t.Module)
	if started && !c.started {
		c.started = true
		e := s.Event(event.TypeStart, t)
		e.Route = t.Route.Record()
		x.stream.Send(e)
	}
	o := x.call(ctx, c)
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

func (x *Executor) call(ctx context.Context, c *Call) *turn.Outcome {
	s, t := c.Task, c.Turn
	switch {
	case t.Module.Hostless:
		return x.runHostless(ctx, s, t)
	case c.Err != nil:
		return t.Failure(c.Err)
	case !t.Hidden:
		output := x.stream.Output(s.Event(event.TypeOutput, t))
		defer output.Close()
		c.action.Output = output.Write
	}
	result, err := x.sendAndWait(ctx, c)
	x.stream.TakeReported(result)
	o := outcome(t, result, err)
	o.Kept = c.action.Kept
	s.CheckOutput(o)
	s.AddInvocation(o)
	if t.Hidden {
		return o
	}
	for _, warning := range playbook.Texts(result.Value("warnings")) {
		x.stream.Warn(warning)
	}
	for _, deprecation := range playbook.List(result.Value("deprecations")) {
		if about, _ := deprecation.(*templating.Dict); about != nil {
			x.stream.Warn("deprecated: " + templating.Str(about.Value("msg")))
		}
	}
	return o
}

// Evaluate gives the outcome of a turn that needs no host and waits for nothing. It has no effect.
func (x *Executor) Evaluate(ctx context.Context, s *turn.HostTask, t *turn.Prepared) *turn.Outcome {
	if s.Node.Kind != playbook.Task {
		return statementOutcome(s, t)
	}
	return x.runHostless(ctx, s, t)
}

// RunUnreported runs a turn for the operator. It sends no event, and takes none of the task's keywords but its environment.
func (x *Executor) RunUnreported(ctx context.Context, s *turn.HostTask, t *turn.Prepared) *turn.Outcome {
	if t.Module.Hostless {
		return x.runHostless(ctx, s, t)
	}
	c := x.Build(s, t)
	if c.Err != nil {
		return t.Failure(c.Err)
	}
	result, err := x.send(ctx, c, nil)
	x.stream.TakeReported(result)
	return outcome(t, result, err)
}

// Predict asks a call's module what it would do, and changes nothing. The outcome is skipped if it cannot say.
func (x *Executor) Predict(ctx context.Context, c *Call) *turn.Outcome {
	trial := *c.Turn
	trial.Check, trial.Diff = true, true
	switch {
	case c.Err != nil:
		return trial.Failure(c.Err)
	case trial.Module.Foreign || trial.Route.ByAnsible != "": // which skips itself in check mode if it must
		return x.RunUnreported(ctx, c.Task, &trial)
	}
	result, err := c.request.Probe(ctx)
	if errors.Is(err, launch.ErrNoAgent) {
		return x.RunUnreported(ctx, c.Task, &trial)
	}
	if result == nil && err == nil {
		return trial.SkippedByOperator()
	}
	return outcome(&trial, result, err)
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
	n, store := s.Node, x.store
	c := &control.Call{
		Module: t.Module.Name, Args: t.Args, Host: s.Host.Name, Inventory: store.Inventory(),
		Scope: t.Scope.Otherwise(t.Route.ImpliedInAction), Env: s.Renderer.Within(ctx).Env,
		Stream: x.stream, Say: func(line string) { x.Progress(s, t, line) }, Verbosity: x.verbosity, TaskFile: n.Pos.File, Merge: store.Merge,
		Files: &x.files, Pauses: &x.pauses,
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

// Progress says a line about a turn that is under way.
func (x *Executor) Progress(s *turn.HostTask, t *turn.Prepared, line string) {
	e := s.Event(event.TypeProgress, t)
	e.Text = line
	x.stream.Send(e)
}

// send makes the call. ahead may be nil.
func (x *Executor) send(ctx context.Context, c *Call, ahead *action.Ahead) (*templating.Dict, error) {
	c.action.Templar = c.Task.Renderer.Within(ctx).Env
	if c.Turn.Module == (playbook.Module{Name: restore.Name}) {
		return x.Restore(ctx, c.Task.Node, c.action)
	}
	return x.byAgentOrAnsible(ctx, c, c.action, func() (*templating.Dict, error) {
		if c.Turn.Module.Foreign {
			defer x.pool.NoteChangeBy(string(c.Task.Task.Step.ID)) // an action plugin may do its work on the controller
			return c.action.Foreign(ctx, c.action)
		}
		return c.request.Send(ctx, ahead)
	})
}

// statement is the outcome of an include or a meta task, whose work is done once all hosts have theirs.
func (x *Executor) statement(s *turn.HostTask, t *turn.Prepared) *turn.Outcome {
	n := s.Node
	if n.Kind == playbook.Meta && n.MetaAction() == "reset_connection" && t.Route.Connect() == nil {
		x.reset(s.Env.Stopping(), s, t)
	}
	if n.Kind == playbook.Meta && n.MetaAction() == "refresh_inventory" {
		x.TimePassed() // it may run scripts
	}
	return statementOutcome(s, t)
}

func statementOutcome(s *turn.HostTask, t *turn.Prepared) *turn.Outcome {
	n, result := s.Node, templating.DictOf("changed", false)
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

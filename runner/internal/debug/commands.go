package debug

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"playhead/runner/event"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/forks"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/module"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/turn"
	"playhead/runner/internal/view"
	"playhead/runner/steer"
	"playhead/templating"
)

// This file has the requests that reach a host outside the playbook's own course.

// target is a cell's route, with what its task would be rendered from. It shares nothing that changes with a job.
type target struct {
	hostTask *turn.HostTask
	turn     *turn.Prepared
}

// targetOf works out the way to where a cell's task runs. It needs commanding.
func (s *Session) targetOf(ctx context.Context, c cell, delegate string) (target, error) {
	if c.step == nil {
		return target{}, errors.New(c.host.Name + " has reached no task yet; select one of its cells")
	}
	var at *turn.Prepared
	if c.point != nil {
		_, at = c.point.Job.Turn()
	} else {
		quiet, err := s.run.Preparer.Previewer().Task(c.step, []*ledger.Host{c.host})
		if err != nil {
			return target{}, err
		}
		at = quiet.For(c.host).Prepare()
	}
	task, err := s.run.Preparer.Standalone(ctx, c.step.Batch, c.step.Node(), c.host)
	if err != nil {
		return target{}, err
	}
	if delegate == "" && c.point != nil && at.Route != nil {
		delegate = at.Route.Delegate.Value
	}
	hostTask := task.For(c.host)
	hostTask.Fix(ledger.Fix{Delegate: delegate})
	t := &turn.Prepared{Scope: task.Scope.With(at.Locals), Module: at.Module, Args: at.Args, Check: at.Check}
	if t.Route, err = hostTask.Route(t.Scope); err != nil {
		return target{}, err
	}
	t.Scope = t.Scope.Otherwise(t.Route.Implied)
	return target{hostTask, t}, t.Route.Connect()
}

// targetsOf gives the route of each cell that a request names, and lists what is about to be done among the run's fixes.
func (s *Session) targetsOf(ctx context.Context, r steer.Run, fix string) ([]target, error) {
	s.commanding.Lock()
	defer s.commanding.Unlock()
	names := r.Hosts
	if r.All {
		points, err := s.targets(r.Target)
		if err != nil {
			return nil, err
		}
		names = hostsOf(points)
	}
	if len(names) == 0 {
		names = []string{""}
	}
	var all []target
	byRow := map[int][]string{}
	for _, name := range names {
		c, err := s.cellOf(name, r.Row)
		if err != nil {
			return nil, err
		}
		delegate := r.Delegate
		if r.OnHosts {
			delegate = c.host.Name
		}
		one, err := s.targetOf(ctx, c, delegate)
		if err != nil {
			return nil, err
		}
		all, byRow[c.step.Row] = append(all, one), append(byRow[c.step.Row], c.host.Name)
	}
	for row, hosts := range byRow {
		s.report(row, event.Event{Hosts: hosts, Kind: event.FixCommand, Text: fix})
	}
	s.run.Executor.ForgetFailures()
	return all, nil
}

// Shell joins a terminal to a shell by a cell's route.
func (s *Session) Shell(ctx context.Context, role steer.Role, c steer.Cell, terminal steer.Terminal) (int, error) {
	if role < steer.Steers {
		return 0, ErrWatching
	}
	all, err := s.targetsOf(ctx, steer.Run{Target: c.Target(), Delegate: c.Delegate}, "shell")
	if err != nil {
		return 0, err
	}
	return s.run.Executor.Shell(ctx, all[0].hostTask, all[0].turn, terminal)
}

func (s *Session) runModule(ctx context.Context, r steer.Run) (steer.Reply, error) {
	fix := "!" + emit.HideAssignments(r.Arguments)
	if r.Module != "" {
		fix = strings.TrimSpace("run " + r.Module + " " + emit.HideAssignments(r.Arguments))
	}
	all, err := s.targetsOf(ctx, r, fix)
	if err != nil {
		return steer.Reply{}, err
	}
	for _, one := range all {
		if err := s.useModule(one, r); err != nil {
			return steer.Reply{}, err
		}
	}
	reply := steer.Reply{Results: make([]steer.Result, len(all)), Fix: s.run.Stream.Hide(fix)}
	forks.Each(len(all), s.run.Forks.Size(), func(i int) {
		defer s.run.Life.Survive(nil)
		reply.Results[i] = s.result(all[i].hostTask, s.run.Executor.RunUnreported(ctx, all[i].hostTask, all[i].turn))
	})
	return reply, nil
}

// useModule puts the operator's module and arguments in place of the task's.
func (s *Session) useModule(one target, r steer.Run) error {
	t, f := one.turn, one.hostTask.Renderer
	if r.Module == "" {
		args := templating.DictOf("cmd", r.Arguments)
		if directory := t.Args.Value("chdir"); directory != nil {
			args.Set("chdir", directory)
		}
		t.Module, t.Args, t.Check = playbook.Module{Name: "shell"}, args, false
		return nil
	}
	found, err := s.run.Loader.Resolve(r.Module, f.Node)
	if err != nil {
		return &templating.Error{Msg: r.Module + ": " + err.Error(), Hint: templating.DidYouMean(r.Module, s.run.Loader.ModuleNames())}
	}
	declared, native := module.Lookup(found.Name)
	written, err := typedArguments(r.Arguments, native && declared.FreeForm)
	if err != nil {
		return err
	}
	t.Module, t.Diff = found, true
	t.Args, err = one.hostTask.Typed(found, written, t.Scope)
	return err
}

func typedArguments(text string, freeForm bool) (*templating.Dict, error) {
	if !strings.HasPrefix(text, "{") || strings.HasPrefix(text, "{{") {
		return playbook.Pairs(templating.Trust(text, templating.Pos{}), freeForm)
	}
	doc, err := templating.ParseYAML([]byte(text), "", nil)
	args, _ := doc.(*templating.Dict)
	return args, err
}

// result words an outcome for the operator.
func (s *Session) result(hostTask *turn.HostTask, o *turn.Outcome) steer.Result {
	stream := s.run.Stream
	result := steer.Result{Host: hostTask.Host.Name, Status: o.Verdict.Status(false)}
	if o.Turn.Route != nil {
		result.Machine = o.Turn.Route.Machine()
	}
	if o.Turn.Hidden {
		result.Output = "no_log hides the rest"
		return result
	}
	result.Output = stream.Hide(output(&stream.Secrets, o))
	if o.Verdict.Changed {
		result.Diff = stream.Hide(hostTask.Diff(o.Result.Value("diff")))
	}
	return result
}

func output(secrets *emit.Secrets, o *turn.Outcome) string {
	stdout, ran := templating.AsString(o.Result.Value("stdout"))
	stderr, _ := templating.AsString(o.Result.Value("stderr"))
	printed := strings.Trim(stdout+"\n"+stderr, "\n")
	rc := templating.Str(cmp.Or(o.Result.Value("rc"), any(0)))
	switch {
	case ran && rc != "0":
		return strings.TrimLeft(printed+"\n(exit status "+rc+")", "\n")
	case o.Verdict.Trouble() || o.Verdict.Skipped && o.Result.Value("msg") != nil:
		return o.Message()
	case ran:
		return printed
	}
	rest := o.Result.Clone()
	for _, key := range []string{"changed", "failed", "diff", "invocation"} {
		rest.Delete(key)
	}
	budget := 20_000
	return string(templating.JSON(view.Clip(secrets, rest, &budget), templating.JSONStyle{Indent: 2, Sort: true}))
}

func (s *Session) preview(ctx context.Context, r steer.Preview) (steer.Reply, error) {
	points, err := s.targets(r.Target)
	if err != nil {
		return steer.Reply{}, err
	}
	var reply steer.Reply
	for _, p := range points {
		hostTask, t := p.Job.Turn()
		switch {
		case t.Err() != nil:
			return steer.Reply{}, t.Err()
		case t.Ready != nil:
			reply.Results = append(reply.Results, steer.Result{Host: p.host(), Status: event.Skipped})
		case t.Module.Hostless:
			reply.Results = append(reply.Results, steer.Result{Host: p.host(), Status: event.OK})
		default:
			o := s.run.Executor.Predict(ctx, s.run.Executor.Build(hostTask, t))
			if o.Verdict.Skipped {
				return steer.Reply{}, errors.New(t.Module.Name + " cannot say what it would change without doing it")
			}
			reply.Results = append(reply.Results, s.result(hostTask, o))
		}
	}
	return reply, nil
}

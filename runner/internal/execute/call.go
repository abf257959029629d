package execute

import (
	"context"
	"runtime"

	"playhead/runner/internal/action"
	"playhead/runner/internal/config"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/transport"
	"playhead/runner/internal/turn"
	"playhead/templating"
)

// Call is a turn with its request built. It can be predicted and then run, with nothing rendered twice.
type Call struct {
	Task *turn.HostTask
	Turn *turn.Prepared
	Err  error // why it cannot be sent

	started bool            // its start event was sent; a host may refuse a call at first, for another run's sake
	action  *action.Task    // nil for a module that needs no host
	request *action.Request // nil for those, and for one that is not native
}

// Build finds and renders a turn's files, and contacts no host.
func (x *Executor) Build(s *turn.HostTask, t *turn.Prepared) *Call {
	return x.build(s, t, action.Build)
}

func (x *Executor) build(s *turn.HostTask, t *turn.Prepared, makeRequest func(*action.Task) (*action.Request, error)) *Call {
	c := &Call{Task: s, Turn: t}
	if t.Module.Hostless {
		return c
	}
	c.action, c.Err = x.actionTask(s, t)
	chooseAnsible(t, runtime.GOOS)
	// What a run finds out about a host must not change a call's digest.
	needsRequest := t.Route.ByAnsible == "" || t.Route.LacksAgent || t.Module.Name == "template"
	if c.Err == nil && !t.Module.Foreign && needsRequest {
		c.request, c.Err = makeRequest(c.action)
	}
	return c
}

// Carry has the call announce the run on its host. The claim may be nil.
func (c *Call) Carry(claim *transport.Claim) {
	if c.action != nil {
		c.action.Link = c.action.Link.With(claim)
	}
}

// AskAboutOthers takes a claim to a host by itself. The answer is in the claim.
func (x *Executor) AskAboutOthers(ctx context.Context, e transport.Endpoint, claim *transport.Claim) {
	x.pool.Link(e).With(claim).AskAboutOthers(ctx)
}

func (x *Executor) actionTask(s *turn.HostTask, t *turn.Prepared) (*action.Task, error) {
	f, rt := s.Renderer, t.Route
	env, err := f.Environment(t.Scope)
	if err != nil {
		return nil, err
	}
	call := &action.Task{
		Module: t.Module.Name, Args: t.Args, Host: s.Host.Name, Check: t.Check, Diff: t.Diff, Env: env, AnyBytes: !x.config.Flag(config.StrictUTF8),
		Vars: t.Scope.Otherwise(rt.ImpliedInAction), Templar: f.Env, Link: x.pool.Link(rt.Endpoint).During(string(s.Task.Step.ID)),
		Delegated: rt.Delegate.Value != "", Own: rt.OwnEndpoint, Pool: x.pool, KeepDiff: t.KeepsDiff,
		MachineVars: rt.Vars, BackEndDefaults: t.BackEndDefaults,
	}
	if x.Keep != nil {
		call.Keep = x.Keep(s, t)
	}
	call.Foreign = func(ctx context.Context, call *action.Task) (*templating.Dict, error) {
		return x.ansible.Run(ctx, f.Node, rt, call)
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

package execute

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"playhead/runner/internal/action"
	"playhead/runner/internal/launch"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/route"
	"playhead/runner/internal/turn"
	"playhead/templating"
)

// Ansible runs the modules that are not native, and whole tasks where no agent can run.
type Ansible interface {
	HasAnsible() bool
	Run(context.Context, *playbook.Node, *route.Route, *action.Task) (*templating.Dict, error)
	RunWhole(context.Context, *playbook.Node, *route.Route, *action.Task) (*templating.Dict, error)
}

// portable are the native modules that rely on nothing of Linux.
var portable = strings.Fields(`assemble async_status blockinfile command copy fetch file find get_url git ini_file lineinfile ping raw replace
	script shell slurp stat synchronize tempfile template unarchive uri wait_for wait_for_connection`)

// chooseAnsible hands a turn to Ansible if the controller is its machine, and is not Linux.
func chooseAnsible(t *turn.Prepared, system string) {
	if system != "linux" && t.Route.Endpoint.Local && !t.Module.Foreign && !slices.Contains(portable, t.Module.Name) {
		t.Route.ByAnsible = cmp.Or(t.Route.ByAnsible, "playhead's own "+t.Module.Name+" is for Linux")
	}
}

// byAgentOrAnsible does a task by the agent where there can be one, and otherwise by Ansible.
func (x *Executor) byAgentOrAnsible(ctx context.Context, c *Call, task *action.Task, byAgent func() (*templating.Dict, error)) (*templating.Dict, error) {
	rt := c.Turn.Route
	if rt.ByAnsible == "" {
		result, err := byAgent()
		if !errors.Is(err, launch.ErrNoAgent) || !x.ansible.HasAnsible() {
			return result, err
		}
		why, _, _ := strings.Cut(err.Error(), ";")
		rt.NoteNoAgent(why)
		x.stream.Warn(rt.Machine() + " gets its tasks through Ansible's own plugins, with no live output, probes or undo: " + rt.ByAnsible)
	}
	defer x.pool.NoteChangeBy(string(c.Task.Task.Step.ID))
	if task.Module == "template" && c.request != nil {
		asCopy, remove, err := c.request.AsCopy()
		if err != nil {
			return nil, err
		}
		defer remove()
		task = asCopy
	}
	return x.ansible.RunWhole(ctx, c.Task.Node, rt, task)
}

// reset does the work of meta: reset_connection.
func (x *Executor) reset(ctx context.Context, s *turn.HostTask, t *turn.Prepared) {
	x.pool.Link(t.Route.Endpoint).Reset()
	t.Route.ForgetNoAgent()
	if t.Route.ByAnsible == "" {
		return
	}
	task := &action.Task{Module: "meta", Args: templating.NewDict(), Host: s.Host.Name, Templar: s.Env}
	if _, err := x.ansible.RunWhole(ctx, s.Node, t.Route, task); err != nil {
		x.stream.Warn("the connection to " + t.Route.Machine() + " was not reset: " + err.Error())
	}
}

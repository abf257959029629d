package action

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"playhead/runner/internal/module/host"
	"playhead/templating"
)

// Request is a task with its files found and rendered. Building it contacts no host. The same one can then be probed
// and sent, so that what a review has shown is what the host gets.
type Request struct {
	task *Task
	request
	queued *queued // see Queue
}

// Build does the controller's half of a task.
func Build(t *Task) (*Request, error) {
	build := builders[t.Module]
	if build == nil {
		build = asWritten
	}
	built, err := build(t)
	return &Request{task: t, request: built}, err
}

// Run builds a task and sends it.
func Run(ctx context.Context, t *Task) (*templating.Dict, error) {
	r, err := Build(t)
	if err != nil {
		return nil, err
	}
	return r.Send(ctx, nil)
}

// RunStep runs a native module on a task's route, and not under async. Its failure is an error.
func RunStep(ctx context.Context, t Task, module string, args *templating.Dict) error {
	t.Module, t.Args, t.Async = module, args, 0
	result, err := Run(ctx, &t)
	if err == nil && isSet(result, "failed") {
		return errors.New(textOf(result, "msg"))
	}
	return err
}

// Send runs the task, unless ahead has its result already. ahead may be nil. An error fails the task with its message,
// except that a *transport.UnreachableError makes the host unreachable.
func (r *Request) Send(ctx context.Context, ahead *Ahead) (*templating.Dict, error) {
	t := r.task
	if run := multiStep[t.Module]; run != nil {
		return run(ctx, t)
	}
	reply, err := r.reply(ctx, ahead)
	if err != nil {
		return nil, err
	}
	result, err := t.decode(reply)
	if name := textOf(result, host.HandOverKey); name != "" {
		t.Kept = nil
		reason := textOf(result, "msg")
		result, err = t.handOver(ctx, name)
		if err != nil && reason != "" {
			err = fmt.Errorf("%s, so the task was handed to Ansible's module: %w", reason, err)
		}
	}
	return result, err
}

func (r *Request) reply(ctx context.Context, ahead *Ahead) (json.RawMessage, error) {
	if r.queued != nil {
		return r.AwaitQueued()
	}
	request := r.request
	r.place = nil // a place is for one call
	defer request.place.End()
	if reply := ahead.take(ctx, r); reply != nil {
		return reply, nil
	}
	return r.task.call(ctx, request)
}

// handOver runs one of Ansible's modules in the place of a native one that has declined the task.
func (t *Task) handOver(ctx context.Context, name string) (*templating.Dict, error) {
	full := host.AnsibleModule(name)
	switch {
	case full == "":
		return nil, fmt.Errorf("the host's answer to %s names a module that playhead hands no task to", t.Module)
	case t.Foreign == nil:
		return nil, fmt.Errorf("on this host the task needs Ansible's own %s", full)
	}
	handed := *t
	handed.Module, handed.Args = full, t.argsWithout("use_backend")
	if t.Module == "package" || t.Module == "service" {
		handed.Args.Delete("use")
		switch defaults := t.BackEndDefaults.Value(name).(type) {
		case string:
			return nil, errors.New(defaults)
		case *templating.Dict:
			handed.Args = templating.Merge(defaults, handed.Args)
		}
	}
	return t.Foreign(ctx, &handed)
}

// Checksums lists the controller's files that the request sends, each with a digest of its content.
func (r *Request) Checksums() []string {
	offers := r.offers
	if r.task.Module == "script" {
		offers = r.task.scriptFile()
	}
	sums := make([]string, len(offers))
	for i, o := range offers {
		sums[i] = o.name + " " + o.sha1
	}
	return sums
}

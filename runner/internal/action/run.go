package action

import (
	"context"
	"fmt"

	"playhead/runner/internal/module/host"
	"playhead/templating"
)

// Run runs one module call. An error fails the task with its message, except that a
// *transport.UnreachableError makes the host unreachable.
func Run(ctx context.Context, t *Task) (*templating.Dict, error) {
	run := actions[t.Module]
	if run == nil {
		run = remote
	}
	result, err := run(ctx, t)
	if err != nil {
		return result, err
	}
	if name := textOf(result, host.HandOverKey); name != "" {
		reason := textOf(result, "msg")
		result, err = t.handOver(ctx, name)
		if err != nil && reason != "" {
			err = fmt.Errorf("%s, so the task was handed to Ansible's module: %w", reason, err)
		}
		return result, err
	}
	return result, nil
}

// handOver runs one of Ansible's modules in the place of a native one that has declined the task.
func (t *Task) handOver(ctx context.Context, name string) (*templating.Dict, error) {
	full := host.AnsibleModule(name)
	switch {
	case full == "":
		return nil, fmt.Errorf("the host's answer to %s names a module that playhead hands no task to", t.Module)
	case t.mode != running:
		return skipped(full + " is not native, so it is not asked what it would do"), nil
	case t.Foreign == nil:
		return nil, fmt.Errorf("on this host the task needs Ansible's own %s", full)
	}
	handed := *t
	handed.Module, handed.Args = full, t.argsWithout("use_backend")
	if t.Module == "package" || t.Module == "service" {
		handed.Args.Delete("use")
	}
	return t.Foreign(ctx, &handed)
}

// Has reports whether a module has a half on the controller.
func Has(module string) bool { return actions[module] != nil }

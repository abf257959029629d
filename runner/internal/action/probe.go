package action

import (
	"context"

	"playhead/runner/internal/module"
	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
	"playhead/templating"
)

// MayProbe reports whether a native module can be asked what it would do with some arguments. A command can only if
// creates or removes may keep it from running.
func MayProbe(name string, args *templating.Dict) bool {
	traits := module.TraitsOf(name)
	if traits.Has(spec.RunsCommand) && traits.Has(spec.Settles) {
		return isSet(args, "creates") || isSet(args, "removes")
	}
	return traits.Probeable() && multiStep[name] == nil
}

// MayProbeAhead reports whether a probe's answer could also stand as the task's result.
func MayProbeAhead(name string, args *templating.Dict) bool {
	return module.TraitsOf(name).Has(spec.Settles) && MayProbe(name, args)
}

// Probe asks the module what it would do, and touches nothing. The result is as in check mode with diffs, and is nil if
// the module must act to find out. Errors are those of Send.
func (r *Request) Probe(ctx context.Context) (*templating.Dict, error) {
	if !MayProbe(r.task.Module, r.task.Args) {
		return nil, nil
	}
	asking, probe := *r.task, r.request
	asking.Diff, asking.Async, asking.Output = true, 0, nil
	probe.probe = true
	result, err := asking.send(ctx, probe)
	if err != nil {
		return nil, err
	}
	wouldRun := module.TraitsOf(asking.Module).Has(spec.RunsCommand) && isSet(result, "changed")
	if wouldRun || isSet(result, "skipped") || isSet(result, host.HandOverKey) {
		return nil, nil
	}
	result.Delete(host.WouldTouchKey)
	return result, nil
}

// CancelJob stops an async job that t started, and waits a few seconds at most for its end.
// Give it a context that is still live.
func CancelJob(ctx context.Context, t *Task, id any) error {
	return RunStep(ctx, *t, "async_status", templating.DictOf("jid", id, "mode", "cleanup", "_cancel", true))
}

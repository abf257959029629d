package action

import (
	"context"
	"errors"

	"playhead/runner/internal/module"
	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/transport"
	"playhead/templating"
)

// Verdict is a probe's answer to "would this task change anything?".
type Verdict int

const (
	// CannotTell is for a command, a module that is not native, and any other that must act to find out.
	CannotTell Verdict = iota
	// NoChange is for a task that finds nothing to do, or only reads.
	NoChange
	// WouldChange comes with the diff in the result, if the module makes one.
	WouldChange
	// WouldFail comes with the reason in the result. Run for real, the task may change something before it fails.
	WouldFail
)

// Prediction is what a probe found.
type Prediction struct {
	Verdict Verdict
	Result  *templating.Dict // as in check mode with diffs; nil if the host was not asked
	Mark    transport.Mark   // taken before the host was asked: see Pool.ChangedSince
}

// Probe asks a native module what the task would do, and touches nothing. Errors are those of Run.
func Probe(ctx context.Context, t *Task) (Prediction, error) {
	if !t.probeable() {
		return Prediction{}, nil
	}
	asking := *t
	asking.mode, asking.Diff, asking.Async, asking.Output = probing, true, 0, nil
	mark := t.Link.Pool().Mark()
	result, err := Run(ctx, &asking)
	if err != nil {
		return Prediction{}, err
	}
	result.Delete(host.WouldTouchKey)
	return Prediction{Verdict: verdictOf(t.Module, result), Result: result, Mark: mark}, nil
}

// probeable is true of a command only if creates or removes may keep it from running.
func (t *Task) probeable() bool {
	if t.Module == "command" || t.Module == "shell" {
		return isSet(t.Args, "creates") || isSet(t.Args, "removes")
	}
	return module.TraitsOf(t.Module).Probeable()
}

func verdictOf(name string, result *templating.Dict) Verdict {
	traits := module.TraitsOf(name)
	switch {
	case traits.Has(spec.OnlyReads):
		return NoChange
	case isSet(result, "skipped"):
		return CannotTell
	case isSet(result, "failed"):
		return WouldFail
	case !isSet(result, "changed"):
		return NoChange
	case traits.Has(spec.RunsCommand):
		return CannotTell
	}
	return WouldChange
}

// CancelJob stops an async job that t started, and waits a few seconds at most for its end.
// Give it a context that is still live.
func CancelJob(ctx context.Context, t *Task, id any) error {
	asking := *t
	asking.Module, asking.Async = "async_status", 0
	asking.Args = templating.DictOf("jid", id, "mode", "cleanup", "_cancel", true)
	result, err := remote(ctx, &asking)
	if err == nil && isSet(result, "failed") {
		return errors.New(textOf(result, "msg"))
	}
	return err
}

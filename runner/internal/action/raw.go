package action

import (
	"context"
	"errors"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/transport"
	"playhead/runner/internal/vars"
	"playhead/runner/lib/shlex"
	"playhead/templating"
)

type rawOptions struct {
	Command    string `opt:"_raw_params"`
	Executable string `opt:"executable" help:"The shell to use instead of the login shell."`
}

var rawModule = spec.Declare[rawOptions](spec.Spec{
	Name: "raw", Summary: "Run text with the login shell, and no agent.",
	Traits: spec.RunsCommand,
})

func raw(ctx context.Context, t *Task, o *rawOptions) (*templating.Dict, error) {
	if o.Command == "" {
		return nil, errors.New("no command given")
	}
	if o.Executable != "" {
		o.Command = o.Executable + " -c " + shlex.Quote(o.Command)
	}
	result, err := t.runRaw(ctx, o.Command)
	if err == nil && len(t.Env) > 0 {
		result.Set("warnings", []any{"raw does not use the environment keyword"})
	}
	return result, err
}

func (t *Task) runRaw(ctx context.Context, line string) (*templating.Dict, error) {
	if t.Async > 0 {
		return nil, errors.New("async is not supported for " + t.Module)
	}
	out, err := t.Link.Raw(ctx, line, nil, transport.Streams{Output: t.Output})
	cut := errors.Is(err, transport.ErrOutputCut)
	if err != nil && !cut {
		return nil, err
	}
	stdout, stderr := string(out.Stdout), string(out.Stderr)
	result := templating.DictOf("changed", true, "rc", out.Status,
		"stdout", stdout, "stdout_lines", vars.Strings(host.Lines(stdout)), "stderr", stderr, "stderr_lines", vars.Strings(host.Lines(stderr)))
	if cut {
		result.Set(host.OutputCutKey, true)
	}
	if out.Status != 0 {
		result.Set("failed", true)
		result.Set("msg", "non-zero return code")
	}
	return result, nil
}

package schedule

import (
	"errors"
	"strings"
	"time"

	"playhead/runner/event"
	"playhead/runner/internal/action/control"
	"playhead/runner/internal/transport"
	"playhead/templating"
)

// outcome is how one turn ended, or a whole loop.
type outcome struct {
	result *templating.Dict // as register keeps it
	turn   *turn
	effect control.Outcome

	changed, failed, skipped, unreachable bool
	ignored                               bool
	err                                   error // the cause of a failure that is not the module's own

	condition any // the one that was false
	started   bool
	finished  bool
	duration  time.Duration
	hazard    string
	notify    []string
}

// judged reads a module's result, which it then owns.
func judged(result *templating.Dict) *outcome {
	o := &outcome{result: result}
	o.changed, o.skipped = templating.Truth(field(result, "changed")), templating.Truth(field(result, "skipped"))
	failed, said := result.Get("failed")
	if rc := field(result, "rc"); !said && rc != nil {
		failed = templating.Str(rc) != "0"
	}
	o.failed = templating.Truth(failed)
	result.Set("changed", o.changed)
	result.Set("failed", o.failed)
	for _, stream := range []string{"stdout", "stderr"} {
		if text, ok := field(result, stream).(string); ok && field(result, stream+"_lines") == nil && field(result, "user_input") == nil {
			result.Set(stream+"_lines", lines(text))
		}
	}
	return o
}

func lines(text string) []any {
	list := []any{}
	for line := range strings.Lines(strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")) {
		list = append(list, strings.TrimSuffix(line, "\n"))
	}
	return list
}

func skipping(condition any) *outcome {
	o := judged(templating.DictOf("changed", false, "skipped", true, "skip_reason", "Conditional result was False", "false_condition", condition))
	o.condition = condition
	o.result.Delete("failed")
	return o
}

func failure(err error) *outcome {
	if _, lost := errors.AsType[*transport.UnreachableError](err); lost {
		return &outcome{result: templating.DictOf("changed", false, "unreachable", true, "msg", err.Error()), unreachable: true, err: err}
	}
	o := judged(templating.DictOf("changed", false))
	o.fail(err)
	return o
}

func (o *outcome) fail(err error) {
	message := err.Error()
	if placed, ok := errors.AsType[*templating.Error](err); ok {
		message = strings.Replace(message, placed.Error(), placed.Msg, 1)
	}
	o.failed, o.err = true, err
	o.result.Set("failed", true)
	o.result.Set("msg", message)
}

func (o *outcome) trouble() bool { return o.failed || o.unreachable }

// status names the outcome. rescuable says that a block around the task has a rescue.
func (o *outcome) status(rescuable bool) event.Status {
	switch {
	case o.trouble() && o.ignored:
		return event.Ignored
	case o.unreachable:
		return event.Unreachable
	case o.failed && rescuable:
		return event.Rescued
	case o.failed:
		return event.Failed
	case o.skipped:
		return event.Skipped
	case o.changed:
		return event.Changed
	}
	return event.OK
}

// combined is the outcome of a loop.
func combined(items []*outcome) *outcome {
	total := &outcome{skipped: true, ignored: true, turn: items[len(items)-1].turn}
	results := make([]any, len(items))
	for i, o := range items {
		results[i] = o.result
		total.changed, total.skipped = total.changed || o.changed, total.skipped && o.skipped
		total.failed, total.unreachable = total.failed || o.failed, total.unreachable || o.unreachable
		total.ignored = total.ignored && (o.ignored || !o.trouble())
		total.duration += o.duration
	}
	total.result = templating.DictOf("results", results, "skipped", total.skipped, "msg", "All items completed", "changed", total.changed)
	switch {
	case total.unreachable:
		total.result.Set("unreachable", true)
	case total.failed:
		total.result.Set("failed", true)
		total.result.Set("msg", "One or more items failed")
	case total.skipped:
		total.result.Set("msg", "All items skipped")
	}
	return total
}

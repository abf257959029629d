package turn

import (
	"errors"
	"strings"
	"time"

	"playhead/runner/internal/action/control"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/transport"
	"playhead/runner/internal/wire"
	"playhead/templating"
)

// Outcome is how one turn ended. It does not count until the ledger has its Effects.
type Outcome struct {
	Turn         *Prepared
	Verdict      ledger.Verdict
	Result       *templating.Dict // as register keeps it
	Err          error            // the cause of a failure that is not the module's own
	Control      control.Outcome  // of a module that runs inside playhead
	Registered   *templating.Dict // the variables of a register that is a mapping
	RecordedDiff any              // the diff of a turn that KeepsDiff
	Kept         *wire.Kept       // what a native module has kept for an undo; nil unless it was asked to, and answered

	Started  bool // a start event was sent
	Unknown  bool // the work was sent, and no answer came
	Duration time.Duration
	Notify   []string

	condition   any  // the one that was false
	lackedFacts bool // it read a fact of a host that had none
}

// Outcome reads a module's result, which it then owns.
func (t *Prepared) Outcome(result *templating.Dict) *Outcome {
	o := &Outcome{Turn: t, Result: result}
	failed, said := result.Get("failed")
	if rc := result.Value("rc"); !said && rc != nil {
		failed = templating.Str(rc) != "0"
	}
	o.Verdict = ledger.Verdict{
		Changed: templating.Truth(result.Value("changed")), Skipped: templating.Truth(result.Value("skipped")), Failed: templating.Truth(failed),
	}
	result.Set("changed", o.Verdict.Changed)
	result.Set("failed", o.Verdict.Failed)
	for _, keys := range [][2]string{{"stdout", "stdout_lines"}, {"stderr", "stderr_lines"}} {
		text, ok := result.Value(keys[0]).(string)
		if ok && result.Value(keys[1]) == nil && result.Value("user_input") == nil {
			result.Set(keys[1], lines(text))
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

func (t *Prepared) skipping(condition any) *Outcome {
	o := t.Outcome(templating.DictOf("changed", false, "skipped", true, "skip_reason", "Conditional result was False", "false_condition", condition))
	o.condition = condition
	o.Result.Delete("failed")
	return o
}

// SkippedByOperator is the outcome of the debugger's skip.
func (t *Prepared) SkippedByOperator() *Outcome {
	return t.Outcome(templating.DictOf("changed", false, "skipped", true, "skip_reason", "skipped in the debugger"))
}

// Failure is the outcome of an error.
func (t *Prepared) Failure(err error) *Outcome {
	if lost, ok := errors.AsType[*transport.UnreachableError](err); ok {
		result := templating.DictOf("changed", false, "unreachable", true, "msg", err.Error())
		return &Outcome{Turn: t, Verdict: ledger.Verdict{Unreachable: true}, Result: result, Err: err, Unknown: lost.OutcomeUnknown}
	}
	o := t.Outcome(templating.DictOf("changed", false))
	o.Fail(err)
	return o
}

// Fail turns an outcome into a failure.
func (o *Outcome) Fail(err error) {
	message := err.Error()
	if placed, ok := errors.AsType[*templating.Error](err); ok {
		message = strings.Replace(message, placed.Error(), placed.Msg, 1)
	}
	o.Verdict.Failed, o.Err = true, err
	o.Result.Set("failed", true)
	o.Result.Set("msg", message)
}

// Message is the result's msg.
func (o *Outcome) Message() string { return templating.Str(o.Result.Value("msg")) }

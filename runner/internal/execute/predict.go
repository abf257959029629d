package execute

import (
	"context"

	"playhead/runner/internal/action"
	"playhead/runner/internal/turn"
)

// Predict asks a turn's module what it would do, and changes nothing. The outcome is skipped if it cannot say.
func (x *Executor) Predict(ctx context.Context, s *turn.HostTask, t *turn.Prepared) *turn.Outcome {
	trial := *t
	trial.Check, trial.Diff = true, true
	if t.Module.Foreign { // which skips itself in check mode if it must
		return x.RunUnreported(ctx, s, &trial)
	}
	call, err := x.request(ctx, s, t)
	if err != nil {
		return trial.Failure(err)
	}
	predicted, err := action.Probe(ctx, call)
	if err == nil && predicted.Verdict == action.CannotTell {
		return trial.SkippedByOperator()
	}
	return outcome(&trial, predicted.Result, err)
}

package job

import (
	"playhead/runner/event"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/turn"
	"playhead/templating"
)

// change is what a prediction says, in a form that can be compared with a later one.
type change struct {
	cause         event.Cause
	before, after string
}

func changeOf(predicted *turn.Outcome) change {
	v := predicted.Verdict
	if v.Skipped || v.Failed || turn.Traits(predicted.Turn.Module).Has(spec.RunsCommand) {
		return change{cause: event.Guess}
	}
	c := change{cause: event.Review}
	for _, part := range playbook.List(predicted.Result.Value("diff")) {
		diff, _ := part.(*templating.Dict)
		c.before += templating.Repr(diff.Value("before"))
		c.after += templating.Repr([]any{diff.Value("after"), diff.Value("prepared")})
	}
	return c
}

// review stops the job before a turn that would change its host, and again if the change is then no longer the one that
// was approved.
func (j *job) review() phase {
	var approved change
	for j.runner.Session.Reviewing() && j.turn.MayChange() {
		var predicted *turn.Outcome
		interrupted := j.cancellable(func() { predicted = j.runner.Executor.Predict(j.waiting(), j.build()) })
		v, now := predicted.Verdict, changeOf(predicted)
		switch {
		case interrupted != nil:
			return j.interrupt(interrupted)
		case j.runner.Life.Forbids(j.at.InAlways):
			return j.abandon()
		case v.Unreachable:
			predicted.Turn, predicted.Unknown = j.turn, false
			j.turn.Ready = predicted
			return executing
		case !v.Changed && !v.Skipped && !v.Failed, now == approved:
			return executing
		}
		next := j.obeyBefore(j.stopForReview(predicted, now.cause), executing)
		if next != executing || now.cause == event.Guess {
			return next
		}
		approved = now
	}
	return executing
}

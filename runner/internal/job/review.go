package job

import (
	"playhead/runner/event"
	"playhead/runner/internal/debug"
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
// was approved. Unless the verdict goes ahead, the job is then no longer at work.
func (j *job) review() debug.Verdict {
	var approved change
	for asked := 0; j.runner.Session.Reviewing() && j.turn.MayChange(); asked++ {
		predicted := j.runner.Executor.Predict(j.waiting(), j.task, j.turn)
		v, now := predicted.Verdict, changeOf(predicted)
		switch {
		case j.waiting().Err() != nil:
			return debug.Proceed // to where the stop or the cancel is dealt with
		case v.Unreachable:
			predicted.Turn, predicted.Unknown = j.turn, false
			j.turn.Ready = predicted
			return debug.Proceed
		case !v.Changed && !v.Skipped && !v.Failed:
			return debug.Proceed
		case now == approved:
			return debug.Proceed
		case asked > 1 && now.cause == approved.cause && now.before == approved.before:
			return debug.Proceed // it writes something new each time, such as the time of day
		}
		if interrupted := j.end(); interrupted != nil {
			j.begin()
			j.life.Cancel()
			return debug.Proceed
		}
		verdict := j.stopForReview(predicted, now.cause)
		if !goesAhead(verdict) {
			return verdict
		}
		j.begin()
		if now.cause == event.Guess {
			break
		}
		approved = now
	}
	return debug.Proceed
}

package job

import (
	"crypto/sha256"
	"slices"
	"strings"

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
// was approved.
func (j *job) review() phase {
	var approved change
	for j.runner.Session.Reviewing() && j.turn.MayChange() && !j.neverReportsChange() {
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
		case !v.Changed && !v.Skipped && !v.Failed, now == approved, j.runner.Session.IsApproved(j.comparable(predicted)):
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

// neverReportsChange reports whether the task's author has said, with changed_when: false, that it only looks.
func (j *job) neverReportsChange() bool {
	return slices.Contains(j.task.Node.Values(playbook.ChangedWhen), any(false))
}

// comparable describes a predicted turn by its machine, its account, its arguments and its diff, less the host's own name.
func (j *job) comparable(predicted *turn.Outcome) debug.Change {
	route := j.turn.Route.Record()
	parts := []any{route.Machine(), route.Become.Value, route.BecomeUser.Value, j.turn.Args, j.task.Diff(predicted.Result.Value("diff"))}
	text := strings.ReplaceAll(templating.Repr(parts), j.cell.Host.Name, "\x00")
	return debug.Change{Task: j.task.Task.Step.Key, Digest: sha256.Sum256([]byte(text))}
}

package job

import (
	"cmp"
	"context"
	"time"

	"playhead/runner/event"
	"playhead/runner/internal/action/control"
	"playhead/runner/internal/debug"
	"playhead/runner/internal/lifetime"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/turn"
)

// retryPolicy is a task's until, retries and delay.
type retryPolicy struct {
	until   []any
	retries int // 0 if the task runs once
	delay   time.Duration
}

func (j *job) retryPolicy() (retryPolicy, error) {
	f, scope := j.task.Renderer, j.turn.Scope
	retries, err := f.Number(playbook.Retries, scope, 3)
	delay, delayErr := f.Number(playbook.Delay, scope, 5)
	p := retryPolicy{until: f.Node.Values(playbook.Until), delay: time.Duration(max(delay, 0) * float64(time.Second))}
	if p.until != nil || f.Node.Get(playbook.Retries) != nil {
		p.retries = max(0, int(retries))
	}
	return p, cmp.Or(err, delayErr)
}

// attempts runs the turn until its `until` is met. A verdict other than Proceed is the operator's, given between two.
func (j *job) attempts() (*result, debug.Verdict) {
	if j.turn.Ready != nil {
		return &result{outcome: j.turn.Ready}, debug.Proceed
	}
	p, err := j.retryPolicy()
	if err != nil {
		return &result{outcome: j.turn.Failure(err)}, debug.Proceed
	}
	began := time.Now()
	for attempt := 1; j.turn.Ready == nil; attempt++ {
		r := j.execute()
		r.outcome.Duration = time.Since(began)
		if j.isLastAttempt(r.outcome, p, attempt) {
			return r, debug.Proceed
		}
		if verdict, over := j.betweenAttempts(r, p, attempt); over {
			return r, verdict
		}
	}
	return &result{outcome: j.turn.Ready}, debug.Proceed // as a mend has left it
}

func (j *job) execute() *result {
	r := &result{sent: j.turn.MayChange()}
	ctx := j.life.Work()
	j.task.Within(ctx)
	if j.turn.Module.Hostless {
		ctx = j.waiting()
	}
	if ctx.Err() != nil {
		return &result{outcome: j.turn.Failure(context.Cause(ctx))}
	}
	if r.sent {
		j.ledger().Sending(j.cell, j.task.ItemID())
	}
	r.outcome = j.runner.Executor.Run(ctx, j.task, j.turn)
	return r
}

// isLastAttempt judges an attempt, and reports whether it is the last.
func (j *job) isLastAttempt(o *turn.Outcome, p retryPolicy, attempt int) bool {
	if o.Err != nil {
		return true
	}
	if p.retries > 0 {
		o.Result.Set("attempts", attempt)
	}
	j.task.ApplyConditions(o)
	if p.retries == 0 || o.Err != nil {
		return true
	}
	met, _, err := j.task.Holds(p.until, j.task.ScopeAfter(o))
	switch {
	case err != nil:
		o.Fail(err)
	case met && (p.until != nil || !o.Verdict.Failed):
	case attempt > p.retries:
		o.Exhausted(p.retries)
	default:
		return false
	}
	return true
}

// betweenAttempts tells of an attempt that did not do, and waits. It reports whether there is to be no other.
func (j *job) betweenAttempts(r *result, p retryPolicy, attempt int) (verdict debug.Verdict, over bool) {
	o := r.outcome
	if r.sent {
		j.ledger().Answered(j.cell, j.task.ItemID())
		r.sent = false
	}
	o.Result.Set("retries", p.retries+1)
	e := j.task.Event(event.TypeRetry, o.Turn)
	e.Result, e.RetriesLeft = j.task.Shown(o), p.retries+1-attempt
	j.stream().Send(*e)

	switch verdict := j.stopRetrying(r); verdict {
	case debug.Proceed:
	case debug.Abandon:
		o.Fail(lifetime.ErrStopped)
		return verdict, true
	default:
		o.Verdict.Failed = true
		return verdict, true
	}
	defer j.runner.Executor.TimePassed()
	if err := control.Sleep(j.waiting(), p.delay); err != nil {
		o.Fail(err)
		return debug.Proceed, true
	}
	return debug.Proceed, false
}

package job

import (
	"cmp"
	"context"
	"time"

	"playhead/runner/event"
	"playhead/runner/internal/debug"
	"playhead/runner/internal/execute"
	"playhead/runner/internal/lifetime"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/turn"
	"playhead/runner/internal/undo"
	"playhead/runner/lib/wait"
)

// retryPolicy is a task's until, retries and delay.
type retryPolicy struct {
	until   []any
	retries int // 0 if the task runs once
	delay   time.Duration
}

func (j *job) retryPolicy() (retryPolicy, error) {
	n, scope := j.task.Node, j.turn.Scope
	until := n.Values(playbook.Until)
	usual := 0.0
	if until != nil {
		usual = 3
	}
	retries, err := j.task.Number(playbook.Retries, scope, usual)
	delay, delayErr := j.task.Number(playbook.Delay, scope, turn.DefaultDelay)
	p := retryPolicy{until: until, retries: max(0, int(retries)), delay: time.Duration(max(delay, 0) * float64(time.Second))}
	return p, cmp.Or(err, delayErr)
}

// execute makes one attempt.
func (j *job) execute() phase {
	if j.attempt == 0 && j.queued == nil && j.runner.Life.Forbids(j.at.InAlways) { // a stop may have cut the turn's lookups short
		return j.abandon()
	}
	if j.turn.Ready != nil {
		j.noteInputs()
		j.result = j.withInputs(&result{outcome: j.turn.Ready})
		return ended
	}
	last, heldBack := true, false
	interrupted := j.cancellable(func() {
		if j.attempt == 0 {
			j.task.Within(j.life.Work())
			j.noteInputs()
			// A template may have read a variable of the environment that the operator must be asked about.
			if heldBack = j.queued == nil && j.runner.Life.Rewinding(); heldBack {
				return
			}
		}
		attempt := undo.Attempt{Task: j.task, After: j.runner.Changes.Latest()}
		if j.queued != nil {
			attempt.After = j.queued.after
		}
		j.result = j.send()
		last = j.isLastAttempt(j.result.outcome)
		j.withInputs(j.result)
		if j.result.sent {
			attempt.Outcome, attempt.Last = j.result.outcome, last
			attempt.Stopped = j.life.Work().Err() != nil
			j.result.change = j.runner.Changes.Note(attempt)
		}
	})
	interrupted = j.onceCaughtUp(interrupted)
	switch {
	case heldBack:
		return j.abandon()
	case interrupted != nil && (j.result.outcome.Verdict.Trouble() || !last):
		return j.interrupt(interrupted)
	case last:
		j.result.interrupted = interrupted
		return ended
	}
	return retrying
}

func (j *job) send() *result {
	if j.attempt++; j.attempt == 1 {
		var err error
		if j.retry, err = j.retryPolicy(); err != nil {
			return &result{outcome: j.turn.Failure(err)}
		}
		j.firstTry = time.Now()
	}
	ctx := j.life.Work()
	j.task.Within(ctx)
	if j.turn.Module.Hostless {
		ctx = j.waiting()
	}
	if j.queued != nil {
		return j.takeQueuedResult()
	}
	if ctx.Err() != nil {
		return &result{outcome: j.turn.Failure(context.Cause(ctx))}
	}
	call := j.build()
	j.call = nil // another attempt renders its files again
	r := &result{sent: j.turn.MayChange() && call.Err == nil}
	if r.sent {
		j.runner.Ledger.Sending(j.cell, j.task.ItemID())
	}
	r.outcome = j.runAmongOthers(ctx, call, r)
	r.outcome.Duration = time.Since(j.firstTry)
	return r
}

// build gives the request of the current turn, which is made once.
func (j *job) build() *execute.Call {
	if j.call == nil || j.call.Turn != j.turn {
		j.call = j.runner.Executor.Build(j.task, j.turn)
	}
	return j.call
}

// isLastAttempt applies changed_when, failed_when and until to an outcome.
func (j *job) isLastAttempt(o *turn.Outcome) bool {
	p := j.retry
	if o.Err != nil {
		return true
	}
	if p.retries > 0 {
		o.Result.Set("attempts", j.attempt)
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
	case j.attempt > p.retries:
		o.Exhausted(p.retries)
	default:
		return false
	}
	return true
}

// betweenAttempts reports an attempt that did not meet its until, and waits.
func (j *job) betweenAttempts() phase {
	r, o := j.result, j.result.outcome
	if r.sent {
		j.runner.Ledger.Answered(j.cell, j.task.ItemID())
		r.sent = false
	}
	o.Result.Set("retries", j.retry.retries+1)
	e := j.task.Event(event.TypeRetry, o.Turn)
	e.Result, e.RetriesLeft = j.task.Shown(o), j.retry.retries+1-j.attempt
	report := func() { j.runner.Stream.Send(e) }
	if j.mayStop() {
		report()
		report = func() {}
		switch verdict := j.stopRetrying(r); verdict {
		case debug.Proceed:
		case debug.Abandon:
			o.Fail(lifetime.ErrStopped)
			return ended
		default:
			o.Verdict.Failed = true
			return j.obeyAfter(verdict)
		}
	}
	var err error
	interrupted := j.cancellable(func() {
		report() // only now, so that a client which cancels on this event finds the job at work
		err = wait.Sleep(j.waiting(), j.retry.delay)
	})
	j.runner.Executor.TimePassed()
	switch {
	case interrupted != nil:
		return j.interrupt(interrupted)
	case err != nil:
		o.Fail(err)
		return ended
	}
	return executing
}

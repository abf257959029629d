package job

import (
	"errors"

	"playhead/runner/internal/debug"
	"playhead/runner/internal/lifetime"
)

// take does the current turn, and again for as long as the operator asks. It gives nil if the run ends first.
// r is the result of a turn that has run already, and has only to pass the stop after it.
func (j *job) take(r *result) *result {
	verdict := debug.Proceed
	if r == nil {
		r, verdict = j.before()
	}
	ignore := false
	for {
		tried := verdict == debug.Try
		ignore = ignore || verdict == debug.Ignore
		if r == nil && goesAhead(verdict) {
			r, verdict = j.work()
		}
		if r != nil && verdict == debug.Proceed {
			r, verdict = j.after(r, tried)
		}
		switch {
		case verdict == debug.Retry || verdict == debug.Try:
			j.runner.Executor.ForgetFailures()
			j.begin()
			r, j.turn = nil, j.task.Prepare()
		case verdict == debug.Skip:
			return j.skipped()
		case verdict == debug.Drop:
			return j.dropped(r)
		case r == nil:
			return nil
		default:
			j.complete(r)
			r.outcome.Verdict.Ignored = r.outcome.Verdict.Ignored || ignore || verdict == debug.Ignore
			return r
		}
	}
}

func goesAhead(v debug.Verdict) bool { return v != debug.Skip && v != debug.Drop && v != debug.Abandon }

// before lets the debugger stop the job ahead of its turn. It gives a result only if the operator has ended the turn
// while it was being prepared. Unless the verdict goes ahead, the job is then no longer at work.
func (j *job) before() (*result, debug.Verdict) {
	if !j.mayStop() && !j.inFlight && !j.life.Dropped() {
		return nil, debug.Proceed
	}
	if interrupted := j.end(); interrupted != nil {
		return &result{outcome: j.turn.Failure(interrupted), interrupted: interrupted}, debug.Proceed
	}
	if j.life.Dropped() {
		return nil, debug.Drop
	}
	verdict := j.stopBefore()
	if goesAhead(verdict) {
		j.inFlight = false
		j.begin()
	}
	return nil, verdict
}

// end says that the job is no longer at work, and gives the operator's interruption if there was one.
func (j *job) end() error {
	interrupted := j.life.End()
	j.task.Within(j.life.Work())
	return interrupted
}

// work reviews and runs the turn. It gives no result if the turn was not run.
func (j *job) work() (*result, debug.Verdict) {
	if verdict := j.review(); !goesAhead(verdict) {
		return nil, verdict
	}
	if j.runner.Life.Forbids(j.at.Cleaning) { // a stop may have cut the turn's lookups short
		_ = j.end() // the stop outranks a cancel
		return nil, debug.Abandon
	}
	r, verdict := j.attempts()
	r.interrupted = j.end()
	o := r.outcome
	if r.interrupted != nil && o.Verdict.Trouble() {
		r.outcome = j.turn.Failure(r.interrupted)
		r.outcome.Started, r.outcome.Duration = o.Started, o.Duration
	}
	j.cell.Unfinished = errors.Is(r.outcome.Err, lifetime.ErrStopped)
	return r, verdict
}

// after lets the debugger stop the job on its result, which does not count yet.
func (j *job) after(r *result, tried bool) (*result, debug.Verdict) {
	switch {
	case errors.Is(r.interrupted, lifetime.ErrDropped):
		return r, debug.Drop
	case r.interrupted != nil && j.quick:
		j.parked = r
		return nil, debug.Abandon
	}
	j.complete(r)
	return r, j.stopAfter(r, tried)
}

// complete adds to a result, once, what the task and the hazards say of it.
func (j *job) complete(r *result) {
	if r.complete {
		return
	}
	r.complete = true
	cause := r.outcome.Err
	j.task.Complete(r.outcome)
	if j.cell.Unfinished {
		r.outcome.Fail(cause) // whatever else the stop has cut short
		r.outcome.Verdict.Ignored = false
	}
	r.broke = j.task.Loops() && r.interrupted == nil && !j.cell.Unfinished && j.task.Breaks(r.outcome)
	r.hazard = j.runner.Seer.Hindsight(j.task, r.outcome)
}

// skipped is the result of the debugger's skip. A task that may have run before the run was resumed still notifies
// its handlers: a restart too many does less harm than one that is lost.
func (j *job) skipped() *result {
	r := &result{outcome: j.turn.SkippedByOperator()}
	j.complete(r)
	if j.inFlight {
		r.outcome.Notify, _ = j.task.Notifications(j.turn.Scope) // the earlier run would have failed by a bad name
	}
	return r
}

// dropped is the result of the debugger's drop. Work that has gone well still counts, and the walker drops the host.
func (j *job) dropped(r *result) *result {
	if r == nil {
		r = &result{outcome: j.turn.Failure(lifetime.ErrDropped), sent: j.inFlight}
		r.outcome.Unknown = j.inFlight
	}
	j.complete(r)
	if r.outcome.Verdict.Trouble() {
		j.cell.Dropped, r.interrupted, r.outcome.Verdict.Ignored = true, lifetime.ErrDropped, false
	}
	return r
}

package job

import (
	"errors"
	"time"

	"playhead/runner/internal/debug"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/lifetime"
	"playhead/runner/internal/vars"
	"playhead/runner/lib/wait"
)

// phase is where a job is in its current turn. Each has a method that gives the next.
type phase int

const (
	preparing  phase = iota // rendering the turn
	ready                   // the debugger may stop it before anything is sent
	reviewing               // under review, it asks what it would change
	executing               // one attempt
	retrying                // between two attempts, under until
	ended                   // the debugger may stop it on a result that does not count yet
	committing              // the result goes to the ledger
	finished                // no turn follows
)

func (j *job) step() phase {
	switch j.phase {
	case preparing:
		return j.prepare()
	case ready:
		return j.beforeTurn()
	case reviewing:
		return j.review()
	case executing:
		return j.execute()
	case retrying:
		return j.betweenAttempts()
	case ended:
		return j.afterTurn()
	}
	return j.commit()
}

// prepare renders the current turn, unless the journal has it.
func (j *job) prepare() phase {
	over := j.at.Over()
	if over && j.withdraw != nil {
		j.withdraw()
	}
	if j.hostIsAhead() {
		return j.takeQueued()
	}
	if over {
		return j.abandon()
	}
	j.current = current{}
	var earlier *ledger.Turn
	interrupted := j.cancellable(func() {
		j.turn = j.open()
		if earlier = j.runner.Ledger.RecallTurn(j.cell, j.task.ItemID()); earlier != nil {
			return
		}
		if j.task.Index > 0 && j.task.Pause() > 0 {
			_ = wait.Sleep(j.waiting(), j.task.Pause()) // a later phase finds out why it was cut short
			j.runner.Executor.TimePassed()
		}
		j.task.Render(j.turn)
	})
	if earlier != nil {
		return j.add(earlier, j.turn.Scope, earlier.Broke)
	}
	if j.permit != nil { // from here on, it is started or stopped at
		j.silentSince.Store(0)
	}
	j.inFlight = j.turn.MayChange() && j.runner.Ledger.InFlight(j.cell, j.task.ItemID())
	if j.inFlight {
		j.runner.Changes.NoteInFlight(j.task, j.turn)
	}
	if interrupted != nil {
		return j.interrupt(interrupted)
	}
	return ready
}

// abandon ends the job with nothing more sent, because the run is ending.
func (j *job) abandon() phase {
	j.cell.Unfinished = true
	return finished
}

// interrupt fails the turn with the operator's cancel or drop.
func (j *job) interrupt(cause error) phase {
	r := &result{outcome: j.turn.Failure(cause), interrupted: cause, sent: j.inFlight}
	r.outcome.Unknown = j.inFlight
	if before := j.result; before != nil {
		r.sent, r.outcome.Started, r.outcome.Duration = before.sent, before.outcome.Started, before.outcome.Duration
	}
	j.result = r
	return ended
}

func (j *job) beforeTurn() phase {
	if !j.mayStop() && !j.inFlight {
		return reviewing
	}
	return j.obeyBefore(j.stopBefore(), reviewing)
}

// obeyBefore follows the operator's word at a stop before the turn is sent.
func (j *job) obeyBefore(verdict debug.Verdict, next phase) phase {
	switch verdict {
	case debug.Skip:
		return j.skip()
	case debug.Drop:
		return j.interrupt(lifetime.ErrDropped)
	case debug.Abandon:
		return j.abandon()
	case debug.Try, debug.Ignore:
		j.told = verdict
	}
	j.mayHaveRun = j.mayHaveRun || j.inFlight
	j.inFlight = false
	return next
}

func (j *job) afterTurn() phase {
	r := j.result
	j.cell.Unfinished = errors.Is(r.outcome.Err, lifetime.ErrStopped)
	if j.cell.Unfinished && r.heldBack {
		return j.abandon()
	}
	j.complete(r)
	if errors.Is(r.interrupted, lifetime.ErrDropped) {
		return j.obeyAfter(debug.Drop)
	}
	if j.hostIsAhead() && !r.outcome.Verdict.Trouble() {
		return committing
	}
	return j.obeyAfter(j.stopAfter(r))
}

// obeyAfter follows the operator's word on a result.
func (j *job) obeyAfter(verdict debug.Verdict) phase {
	r := j.result
	switch verdict {
	case debug.Retry, debug.Try:
		return j.again(verdict)
	case debug.Skip:
		return j.skip()
	case debug.Abandon:
		if j.runner.Life.Rewinding() { // the journal has the result as one that did not count
			return j.abandon()
		}
	}
	j.complete(r)
	v := &r.outcome.Verdict
	v.Ignored = v.Ignored || verdict == debug.Ignore || j.told == debug.Ignore
	// Work that has gone well still counts, and the host is dropped before its next task.
	if verdict == debug.Drop && v.Trouble() {
		j.cell.Dropped, r.interrupted, v.Ignored = true, lifetime.ErrDropped, false
	}
	return committing
}

// again prepares the turn anew, from what is known now.
func (j *job) again(verdict debug.Verdict) phase {
	j.runner.Executor.ForgetFailures()
	j.current, j.cell.Unfinished = current{told: verdict, mayHaveRun: j.mayHaveRun || j.result.sent && j.result.outcome.Unknown}, false
	if interrupted := j.cancellable(j.prepareAgain); interrupted != nil {
		return j.interrupt(interrupted)
	}
	return reviewing
}

// skip is the debugger's.
func (j *job) skip() phase {
	j.result = &result{outcome: j.turn.SkippedByOperator()}
	j.mayHaveRun = j.mayHaveRun || j.inFlight
	j.complete(j.result)
	return committing
}

// complete adds to a result, once, what the task and the hazards say of it.
func (j *job) complete(r *result) {
	if r.complete {
		return
	}
	r.complete = true
	cause := r.outcome.Err
	j.task.Complete(r.outcome)
	if notified, changed := j.runner.Ledger.Past().Changed(j.cell.ID(), j.task.ItemID()); changed || j.mayHaveRun {
		j.task.KeepChange(r.outcome, notified)
	}
	if j.cell.Unfinished {
		r.outcome.Fail(cause) // whatever else the stop has cut short
		r.outcome.Verdict.Ignored = false
	}
	if v := r.outcome.Verdict; v.Changed && !v.Trouble() {
		j.runner.Changes.Notify(r.change, j.task, r.outcome.Notify)
	}
	r.broke = j.task.Loops() && r.interrupted == nil && !j.cell.Unfinished && j.task.Breaks(r.outcome)
	if r.broke || j.task.Last() {
		j.task.Register(r.outcome)
	}
	r.hazard = j.runner.Inspector.After(j.task, r.outcome)
}

func (j *job) commit() phase {
	r, o := j.result, j.result.outcome
	j.took += o.Duration
	cutShort := r.interrupted != nil && o.Verdict.Trouble() && !o.Verdict.Ignored
	t := j.record(r)
	j.loopAnswers = nil
	return j.add(t, o.Turn.Scope, r.broke || cutShort || j.cell.Unfinished)
}

// add makes a turn count, and goes on to the next item if there is one.
func (j *job) add(t *ledger.Turn, scope *vars.Scope, last bool) phase {
	j.cell.Looped = j.task.Loops()
	last = last || j.task.Last()
	if !last {
		j.task.Carry(t.Effects, scope)
	}
	j.runner.Ledger.Commit(j.cell, t)
	if last {
		return finished
	}
	j.task.Index++
	j.cell.Buffered = j.cell.Buffered && time.Since(j.began) < longestBuffered
	return preparing
}

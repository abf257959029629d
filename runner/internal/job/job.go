package job

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"playhead/runner/event"
	"playhead/runner/internal/action/control"
	"playhead/runner/internal/debug"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/lifetime"
	"playhead/runner/internal/turn"
)

// job is one host's work on one task. It belongs to its goroutine, and to the debugger while it waits at a stop.
type job struct {
	runner  *Runner
	at      Place
	task    *turn.HostTask
	cell    *ledger.Cell
	life    *lifetime.Host
	permit  Permit
	keyword debug.Keyword
	hazard  string // foreseen for this host

	quick  bool    // it cannot be stopped at
	parked *result // where a quick job was when the operator cancelled it

	turn     *turn.Prepared // the current one
	inFlight bool           // an earlier run may have sent it
	shown    held           // at a stop
	took     time.Duration

	silentSince atomic.Int64 // in Unix nanoseconds, while it works and no event has said so; otherwise 0
}

// result is an outcome with what the job knows of it.
type result struct {
	outcome     *turn.Outcome
	interrupted error // by the operator
	sent        bool  // it may have changed a machine
	broke       bool  // break_when ends the loop here
	hazard      string
	complete    bool
}

// heldBack is how long a quick job may keep its results to itself, so that a slow loop shows its items as they end.
const heldBack = 300 * time.Millisecond

func (c *Runner) newJob(t *turn.Task, cell *ledger.Cell, at Place) *job {
	j := &job{runner: c, at: at, task: t.For(cell.Host), cell: cell, life: c.Life.Host(cell.Host.Name)}
	j.task.Fix(c.Project.Ledger.Past().Fix(cell))
	return j
}

func (j *job) ledger() *ledger.Ledger { return j.runner.Project.Ledger }
func (j *job) stream() *emit.Stream   { return j.runner.Project.Stream }

func (j *job) run() {
	defer j.runner.Life.Survive(j.cell.Node)
	began := time.Now()
	if j.parked == nil {
		j.silentSince.Store(began.UnixNano())
	}
	defer j.silentSince.Store(0)
	for more := true; more; {
		if j.at.Over() {
			j.cell.Unfinished, j.parked = true, nil
			return
		}
		more = j.next()
		if more {
			j.task.Index++
			j.cell.Buffered = j.cell.Buffered && time.Since(began) < heldBack
		}
	}
}

// next does one turn, and reports whether another follows.
func (j *job) next() bool {
	r := j.parked
	j.parked = nil
	if r == nil {
		j.begin()
		if earlier := j.open(); earlier != nil {
			_ = j.life.End() // there was nothing to cancel
			j.cell.Looped = true
			j.task.Carry(earlier.Effects, j.turn.Scope)
			j.ledger().Commit(j.cell, earlier)
			return !earlier.Broke && !j.task.Last()
		}
	}
	r = j.take(r)
	if r == nil {
		j.cell.Unfinished = j.parked == nil
		return false
	}
	return j.commit(r)
}

// begin makes the job one that the operator can cancel, and whose lookups end with any stop.
func (j *job) begin() {
	j.life.Begin()
	j.task.Within(j.waiting())
}

func (j *job) waiting() context.Context { return j.life.Waiting(j.at.Cleaning) }

// open prepares the current turn, unless the journal has it.
func (j *job) open() *ledger.Turn {
	s := j.task
	j.turn = s.Open()
	if earlier := j.ledger().RecallTurn(j.cell, s.ItemID()); earlier != nil {
		return earlier
	}
	if s.Index > 0 && s.Pause() > 0 {
		_ = control.Sleep(j.waiting(), s.Pause()) // take finds out why it was cut short
		j.runner.Executor.TimePassed()
	}
	s.Render(j.turn)
	if !j.quick { // from here on, it is started or stopped at
		j.silentSince.Store(0)
	}
	j.inFlight = j.turn.MayChange() && j.ledger().InFlight(j.cell, s.ItemID())
	return nil
}

// commit makes a turn's result count, and reports whether another turn follows.
func (j *job) commit(r *result) bool {
	s, o := j.task, r.outcome
	t := j.record(r)
	j.cell.Looped = s.Loops()
	j.took += o.Duration
	if s.Loops() && !s.Last() {
		s.Carry(t.Effects, o.Turn.Scope)
	}
	j.ledger().Commit(j.cell, t)
	ended := r.interrupted != nil && o.Verdict.Trouble() && !o.Verdict.Ignored
	return !r.broke && !ended && !s.Last() && !j.cell.Unfinished
}

// record is a result as the ledger takes it.
func (j *job) record(r *result) *ledger.Turn {
	s, o := j.task, r.outcome
	t := &ledger.Turn{
		Item: s.ItemID(), Effects: s.Effects(o), Event: j.stream().Mask(s.ResultEvent(o, j.status(o))),
		Unknown: o.Unknown && !o.Verdict.Ignored || errors.Is(o.Err, lifetime.ErrStopped), Sent: r.sent, Broke: r.broke,
	}
	if o.Started {
		t.Route = j.stream().HideRoute(o.Turn.Route.Record())
	}
	return t
}

func (j *job) status(o *turn.Outcome) event.Status {
	return o.Verdict.Status(j.cell.Host.Position.Rescues > 0 && !j.cell.Dropped)
}

// finish hands the cell to the ledger, however far the job has got.
func (j *job) finish() {
	c := j.cell
	if c.Unfinished && j.runner.Life.Stopped() {
		for _, h := range j.task.Task.Represented(c.Host) {
			j.ledger().Interrupt(h, *c.Place())
		}
	}
	if c.Turns == nil {
		return
	}
	var summary *emit.Masked
	if c.Looped {
		e := j.task.LoopEvent(c)
		e.Duration = j.took
		summary = j.stream().Mask(e)
	}
	j.ledger().Finish(c, summary)
}

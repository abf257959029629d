package job

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"playhead/runner/event"
	"playhead/runner/internal/debug"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/execute"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/lifetime"
	"playhead/runner/internal/schedule"
	"playhead/runner/internal/turn"
	"playhead/templating"
)

// job is one host's work on one task. It belongs to its goroutine, and to the debugger while it waits at a stop.
type job struct {
	runner  *Runner
	at      schedule.Place
	task    *turn.HostTask
	cell    *ledger.Cell
	life    *lifetime.Host
	permit  *permit // nil while it runs inline
	keyword debug.Keyword
	hazard  string // found for this host before the task
	began   time.Time
	took    time.Duration

	phase       phase
	loopAnswers *templating.Dict // until a turn has taken them to the journal
	current

	queue    []*queuedItem      // later items that the host has been sent
	withdraw context.CancelFunc // takes back those that have not begun
	oneByOne bool               // no more items are to be queued
	pending  error              // the operator's cancel or drop, until the job has caught up with its host

	silentSince atomic.Int64 // in Unix nanoseconds, while it works and no event has said so; otherwise 0
}

// current is what a job knows of the turn that it is at.
type current struct {
	turn       *turn.Prepared
	call       *execute.Call // built for a review, so that what was shown is what is sent
	queued     *queuedItem   // set if it was rendered and sent before its turn
	result     *result
	attempt    int // under until, from 1
	firstTry   time.Time
	retry      retryPolicy
	inFlight   bool // an earlier run may have sent it
	mayHaveRun bool // the same, and the operator has had it sent again
	inputs     inputs
	told       debug.Verdict // Try or Ignore, if the operator has said so of the result to come
	shown      held          // at a stop
}

// inputs is what the journal keeps of how a turn was rendered.
type inputs struct {
	given    string
	answers  *templating.Dict
	fixCount int64 // the ledger's, when the turn was sent
}

// result is an outcome with what the job knows of it.
type result struct {
	outcome     *turn.Outcome
	interrupted error // by the operator
	sent        bool  // it may have changed a machine
	heldBack    bool  // by another run, so that it has not begun
	broke       bool  // break_when ends the loop here
	hazard      string
	complete    bool
	change      int    // its ID in the store of changes, or 0
	inputs      inputs // empty if the operator decided the outcome
}

// longestBuffered is how long an inline job may keep its results to itself, so that a slow loop shows its items as they end.
const longestBuffered = 300 * time.Millisecond

func (r *Runner) newJob(t *turn.Task, cell *ledger.Cell, at schedule.Place) *job {
	j := &job{runner: r, at: at, task: t.For(cell.Host), cell: cell, life: r.Life.Host(cell.Host.Name)}
	j.task.Fix(r.Ledger.Past().Fix(cell))
	return j
}

// run takes the job through its phases, until it has finished or, inline, must wait at a stop.
func (j *job) run() {
	next := finished
	defer func() { j.phase = next }() // so that a panic finishes it
	defer j.runner.Life.Survive(j.cell.Node)
	defer j.silentSince.Store(0)
	if j.phase == preparing {
		j.began = time.Now()
		j.silentSince.Store(j.began.UnixNano())
	}
	for j.phase != finished && (j.permit != nil || !j.needsStop()) {
		j.phase = j.step()
	}
	next = j.phase
}

// needsStop reports whether the job is about to stop on a turn that the operator has cancelled.
func (j *job) needsStop() bool {
	return j.phase == ended && errors.Is(j.result.interrupted, lifetime.ErrCancelled)
}

// cancellable does work that the operator may end with cancel or drop, and gives that interruption if there was one.
func (j *job) cancellable(work func()) error {
	j.life.Begin()
	j.task.Within(j.waiting())
	work()
	interrupted := j.life.End()
	j.task.Within(j.runner.Life.Work())
	return interrupted
}

// waiting is the context of what any stop ends.
func (j *job) waiting() context.Context { return j.life.Waiting(j.at.InAlways) }

// record is a result as the ledger takes it.
func (j *job) record(r *result) *ledger.Turn {
	o, stream := r.outcome, j.runner.Stream
	t := &ledger.Turn{Item: j.task.ItemID(), Effects: j.task.Effects(o), Sent: r.sent, Broke: r.broke}
	t.Given, t.Answers, t.LoopAnswers = r.inputs.given, r.inputs.answers, j.loopAnswers
	if t.Given == "" || r.inputs.fixCount != j.runner.Ledger.FixCount() {
		t.Given = ledger.Unchecked
	}
	t.Event = stream.Mask(j.task.ResultEvent(o, j.status(o)))
	t.Unknown = o.Unknown && !o.Verdict.Ignored || errors.Is(o.Err, lifetime.ErrStopped)
	if o.Started {
		t.Route = stream.HideRoute(o.Turn.Route.Record())
	}
	return t
}

func (j *job) status(o *turn.Outcome) event.Status {
	return o.Verdict.Status(j.cell.Host.Position.Rescuable() && !j.cell.Dropped)
}

// finish hands the cell to the ledger, however far the job has got.
func (j *job) finish() {
	j.emptyQueue()
	j.task.Env.PluginState.Close()
	c, r := j.cell, j.runner
	if c.Unfinished && r.Life.Stopped() {
		for _, h := range j.task.Task.Represented(c.Host) {
			r.Ledger.Interrupt(h, *c.Place())
		}
	}
	if c.Turns == nil {
		return
	}
	var summary *emit.Masked
	if c.Looped {
		e := j.task.LoopEvent(c)
		e.Duration = j.took
		summary = r.Stream.Mask(e)
	}
	r.Ledger.Finish(c, summary)
}

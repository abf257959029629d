package job

import (
	"cmp"

	"playhead/runner/event"
	"playhead/runner/internal/debug"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/turn"
	"playhead/runner/internal/view"
)

// This file is a job as the debugger sees it.

// held is what a job shows while it waits at a stop.
type held struct {
	status    event.Status
	result    *result       // after the turn
	predicted *turn.Outcome // under review
}

func (j *job) mayStop() bool { return j.permit != nil && j.runner.Session.Armed() }

func (j *job) stopBefore() debug.Verdict {
	p, position := &debug.Point{}, &j.cell.Host.Position
	if j.inFlight {
		p.Forced = event.InFlight
	}
	if j.task.Index == 0 {
		p.Hazard = j.hazard
	}
	if j.turn.Skipped() {
		p.Status = event.Skipped
	} else {
		p.Entered, position.Entered = position.Entered, nil
	}
	return j.pass(p, held{status: p.Status})
}

func (j *job) stopForReview(predicted *turn.Outcome, cause event.Cause) debug.Verdict {
	return j.pass(&debug.Point{Forced: cause, Change: j.comparable(predicted)}, held{predicted: predicted})
}

func (j *job) stopRetrying(r *result) debug.Verdict {
	return j.pass(&debug.Point{After: true, Status: event.Retrying}, held{status: event.Retrying, result: r})
}

func (j *job) stopAfter(r *result) debug.Verdict {
	tried := j.told == debug.Try
	if !j.mayStop() && j.keyword.When == "" && !tried && r.interrupted == nil {
		return debug.Proceed
	}
	p := &debug.Point{After: true, Status: j.status(r.outcome), Hazard: r.hazard, Keyword: j.keyword}
	if r.interrupted != nil {
		p.Forced = event.Cancelled
	} else if tried {
		p.Forced = event.Tried
	}
	return j.pass(p, held{status: p.Status, result: r})
}

func (j *job) pass(p *debug.Point, shown held) debug.Verdict {
	p.Job, p.Task, p.Delegated = j, j.task, j.turn.Delegated()
	j.shown = shown
	defer func() { j.shown = held{} }()
	return j.runner.Session.Pass(p)
}

// Subject implements debug.Job.
func (j *job) Subject() *debug.Subject {
	t, n, task := j.turn, j.task.Node, j.task.Task
	s := &debug.Subject{
		Host: j.cell.Host.Name, Task: task.Title, Module: t.Module.Name, Play: task.Play().Name, Status: string(j.shown.status), Tags: task.Step.Tags,
		Groups: j.runner.Store.Inventory().GroupNames(j.cell.Host.Name),
		Item:   debug.Plain(j.task.Item()), Args: debug.PlainMap(t.Args), Result: map[string]any{},
	}
	if n.Role != nil {
		s.Role, s.Task = n.Role.Name, s.Task[min(len(s.Task), len(n.Qualify(""))):]
	}
	if t.Delegated() {
		s.Delegate, s.Delegated = t.Route.Machine(), true
	}
	if r := j.shown.result; r != nil {
		s.Result, s.Duration = debug.PlainMap(r.outcome.Result), r.outcome.Duration.Seconds()
	}
	return s
}

// Hold implements debug.Job.
func (j *job) Hold() event.Hold {
	s, t := j.task, j.turn
	hold := event.Hold{Host: s.Host.Name, Row: j.cell.Row, Task: j.cell.Title, Pos: j.runner.Stream.Place(s.Node.Pos), Item: t.Item}
	if t.Route != nil {
		hold.Route = t.Route.Record()
	}
	if t.Args != nil && !t.Hidden {
		hold.Args = emit.JSON(emit.HideByName(s.ShownArgs(t)))
	}
	switch predicted := j.shown.predicted; {
	case j.shown.result != nil:
		o := j.shown.result.outcome
		hold.Status, hold.Result, hold.Detail, hold.Problem = j.shown.status, s.Shown(o), s.Detail(o), s.Problem(o)
		hold.Inputs = s.Inputs(o)
	case t.Ready != nil:
		hold.Problem = s.Problem(t.Ready)
	case predicted != nil:
		hold.Detail = s.Detail(predicted)
		if predicted.Verdict.Failed {
			hold.Result = s.Shown(predicted)
		}
	}
	return hold
}

// View implements debug.Job. After the task, its result is there under the name that registers it, and as `result`.
func (j *job) View() view.View {
	s, t := j.task, j.turn
	env := *s.Env
	env.Memory, env.OnEnv = nil, nil
	v := view.View{Node: s.Node, Scope: t.Scope.Traced(nil), Env: &env, Hidden: t.Hidden}
	if r := j.shown.result; r != nil {
		gained := s.Gained(r.outcome)
		if _, taken := v.Scope.Winner("result"); !taken {
			gained.Set("result", r.outcome.Result)
		}
		v.Scope = v.Scope.With(gained)
	}
	return v
}

// Turn implements debug.Job.
func (j *job) Turn() (*turn.HostTask, *turn.Prepared) { return j.task, j.turn }

// Writes implements debug.Job.
func (j *job) Writes(name string) bool {
	_, writes := j.task.Writes(j.shown.result.outcome).Get(name)
	return writes
}

// Yield implements debug.Job.
func (j *job) Yield() (resume func()) {
	if r := j.shown.result; r != nil && j.shown.status != event.Retrying {
		j.runner.Ledger.NoteResult(j.cell, j.record(r))
	}
	permit := *j.permit
	permit.fork = cmp.Or(permit.fork, j.runner.Forks) // under host_pinned, the one that its walker holds
	permit.give()
	return func() {
		j.runner.Executor.TimePassed()
		permit.take()
	}
}

// Fix implements debug.Job. A result that waits keeps its own turn; this one is what a retry will do.
func (j *job) Fix(m ledger.Fix) {
	if m != (ledger.Fix{}) {
		j.runner.Ledger.FixCell(j.cell, j.task.Fix(m))
	}
	j.task.Reload()
	j.prepareAgain()
}

package job

import (
	"slices"
	"sync/atomic"

	"playhead/runner/internal/config"
	"playhead/runner/internal/debug"
	"playhead/runner/internal/forks"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/schedule"
	"playhead/runner/internal/turn"
	"playhead/templating"
)

// work does the cells that are left to do, and waits for all. It gives those that have a result.
func (r *Runner) work(t *turn.Task, cells []*ledger.Cell, at schedule.Place) []*ledger.Cell {
	var jobs []*job
	for _, cell := range cells {
		if cell.Earlier() {
			r.Ledger.Finish(cell, nil)
		} else {
			jobs = append(jobs, r.newJob(t, cell, at))
		}
	}
	if jobs != nil {
		r.Checker.NoteWork()
		r.launch(t, jobs)
	} else if t.Once == ledger.RunOnce {
		r.Inspector.Before(t, nil) // so that it is known to run again in a later batch
	}
	return slices.DeleteFunc(cells, func(cell *ledger.Cell) bool { return cell.Turns == nil })
}

func (r *Runner) launch(t *turn.Task, jobs []*job) {
	hazards, keyword := r.Inspector.Before(t, nil), r.debuggerKeyword(t)
	for _, j := range jobs {
		j.hazard, j.keyword = hazards[j.cell.Host.Name], keyword
	}
	begun := ledger.Begun{Step: t.Step.ID, Title: t.Title, Changes: turn.MayChange(t.Node.Module), Handler: t.Node.IsHandler}
	if !t.Play().Strategy.Independent() { // where every host does the task, whatever it says
		begun.Once = t.Once
	}
	r.Ledger.Begin(begun, t.Hosts)
	defer r.Ledger.End()
	stopReporting := r.reportSlowJobs(jobs)
	defer stopReporting()
	if neverWaits(t.Node) && keyword.When == "" && !r.Session.Armed() {
		jobs = r.runInline(jobs)
	}
	allowed := r.permitFor(t)
	stopLogins := r.Prober.start(t, len(jobs))
	r.fanOut(len(jobs), allowed, func(i int) {
		j := jobs[i]
		j.permit, j.cell.Buffered = &allowed, false
		j.run()
		j.finish()
	})
	stopLogins()
	r.Prober.learn(t, slices.ContainsFunc(jobs, func(j *job) bool { return j.cell.Turns != nil && j.cell.Total().Changed }))
}

func neverWaits(n *playbook.Node) bool {
	repeats := n.Get(playbook.Until) != nil || n.Get(playbook.Retries) != nil
	pauses := n.Loop != nil && n.Loop.Control.Value("pause") != nil
	return !turn.TakesTime(n.Module) && !repeats && !pauses && n.Get(playbook.Throttle) == nil
}

// runInline shares jobs among a few goroutines, and reports them in the order of the play. Such a job has no permit, and
// cannot wait at a stop. So one that the operator cancels is given back, to go on as any other.
func (r *Runner) runInline(jobs []*job) (cancelled []*job) {
	forks.Each(len(jobs), r.Forks.Size(), func(i int) {
		j := jobs[i]
		j.run()
		if j.phase == finished {
			j.current = current{} // or every host's turn would stay in memory until the last has ended
		}
	})
	for _, j := range jobs {
		if j.phase == finished {
			j.finish()
		} else {
			cancelled = append(cancelled, j)
		}
	}
	return cancelled
}

func (r *Runner) debuggerKeyword(t *turn.Task) debug.Keyword {
	keyword := debug.Keyword{EvenIgnored: !r.Config.Flag(config.DebuggerSparesIgnored)}
	if v, _ := t.Keyword(playbook.Debugger, t.Scope); v != nil { // one that cannot be rendered stops nothing
		keyword.When = templating.Str(v)
	} else if t.Play().Strategy == outline.Debug || r.Config.Flag(config.TaskDebugger) {
		keyword.When = debug.OnTrouble
	}
	return keyword
}

// permit is a host's right to work: one of the run's forks, and a place in a task's throttle. Either may be nil.
type permit struct{ fork, throttle *forks.Limit }

func (r *Runner) permitFor(t *turn.Task) permit {
	p := permit{throttle: t.Step.Throttle(func() int {
		size, _ := t.Number(playbook.Throttle, t.Scope, 0) // a bad one fails each turn
		return int(size)
	})}
	switch {
	case t.Play().Strategy == outline.HostPinned: // the host holds a fork already
	case onlyReads(t.Node) && !r.Forks.SetByUser():
		p.fork = r.Prober.wide
	default:
		p.fork = r.Forks
	}
	return p
}

func (p permit) take() {
	p.fork.Take()
	p.throttle.Take()
}

func (p permit) give() {
	p.fork.Give()
	p.throttle.Give()
}

// fanOut does so many pieces of work side by side, each with the permit. It starts them in order, and waits for all.
func (r *Runner) fanOut(count int, p permit, work func(i int)) {
	if count == 1 {
		p.take()
		defer p.give()
		work(0)
		return
	}
	// The last to end stays busy on the caller's behalf, so that no stop is announced in between.
	var left atomic.Int64
	left.Store(int64(count) + 1)
	allEnded := make(chan struct{})
	end := func() {
		if left.Add(-1) == 0 {
			close(allEnded)
		} else {
			r.Session.Idle()
		}
	}
	for i := range count {
		p.take()
		r.Session.Busy()
		go func() {
			defer end()
			defer p.give()
			defer r.Life.Survive(nil)
			work(i)
		}()
	}
	end()
	<-allEnded
}

// Package job does one task for its hosts. A job is one host's work on it: it prepares each turn, lets the debugger
// stop before and after, has the turn executed, and hands its effects to the ledger.
package job

import (
	"slices"
	"sync/atomic"

	"playhead/runner/internal/config"
	"playhead/runner/internal/debug"
	"playhead/runner/internal/execute"
	"playhead/runner/internal/foresee"
	"playhead/runner/internal/forks"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/lifetime"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/turn"
	"playhead/templating"
)

// Runner is what all the jobs of a run work with.
type Runner struct {
	Project  *outline.Outline
	Life     *lifetime.Run
	Forks    *forks.Limit
	Executor *execute.Executor
	Seer     *foresee.Seer
	Prober   *Prober
	Session  *debug.Session
}

// Place is what a walker knows about the place of a task.
type Place struct {
	Over     func() bool // the walker is to start nothing more
	Cleaning bool        // it is in an always section
	Pinned   bool        // under host_pinned, its host holds a fork already
	// Notified is, for a handler, its latest notification. A result that the journal has from before then does not count.
	Notified ledger.Mark
}

// Recall gives a cell for each host that does a task, filled in for those that finished it before the run was resumed.
func (c *Runner) Recall(t *turn.Task, at Place) []*ledger.Cell {
	n := t.Node
	cells := make([]*ledger.Cell, len(t.Workers()))
	for i, h := range t.Workers() {
		cells[i] = &ledger.Cell{Host: h, Step: t.Step.ID, Row: t.Step.Row, Title: t.Title, Node: n, Slow: turn.TakesTime(n.Module), Buffered: true}
		c.Project.Ledger.Recall(cells[i], at.Notified)
	}
	return cells
}

// Work does the cells that are left to do, and waits for all. It gives those that have a result.
func (c *Runner) Work(t *turn.Task, cells []*ledger.Cell, at Place) []*ledger.Cell {
	var jobs []*job
	for _, cell := range cells {
		if cell.Earlier() {
			c.Project.Ledger.Finish(cell, nil)
		} else {
			jobs = append(jobs, c.newJob(t, cell, at))
		}
	}
	if jobs != nil {
		c.launch(t, jobs, at)
	}
	return slices.DeleteFunc(cells, func(cell *ledger.Cell) bool { return cell.Turns == nil })
}

func (c *Runner) launch(t *turn.Task, jobs []*job, at Place) {
	n, book := t.Node, c.Project.Ledger
	hazards, keyword := c.Seer.Hazards(t), c.keyword(t)
	for _, j := range jobs {
		j.hazard, j.keyword = hazards[j.cell.Host.Name], keyword
	}
	begun := ledger.Begun{Step: t.Step.ID, Title: t.Title, Changes: turn.MayChange(n.Module)}
	if !t.Play().Strategy.Independent() { // where every host does the task, whatever it says
		begun.Once = t.Once
	}
	book.Begin(begun, t.Hosts)
	defer book.End()
	defer c.reportSlowJobs(jobs)()
	if isQuick(n) && keyword.When == "" && !c.Session.Armed() {
		jobs = c.launchQuick(jobs)
	}
	permit := Permit{throttle: t.Step.Throttle(func() int {
		size, _ := t.Number(playbook.Throttle, t.Scope, 0) // a bad one sets no limit
		return int(size)
	})}
	if !at.Pinned {
		permit.fork = c.Forks
		if onlyLooks(n) && !c.Forks.SetByUser() {
			permit.fork = c.Prober.wide
		}
	}
	defer c.scout(t, jobs)()
	c.FanOut(len(jobs), permit, func(i int) {
		j := jobs[i]
		j.permit, j.quick, j.cell.Buffered = permit, false, false
		j.run()
		j.finish()
	})
}

// isQuick reports whether a task never waits for anything.
func isQuick(n *playbook.Node) bool {
	repeats := n.Get(playbook.Until) != nil || n.Get(playbook.Retries) != nil
	pauses := n.Loop != nil && n.Loop.Control.Value("pause") != nil
	return !turn.TakesTime(n.Module) && !repeats && !pauses && n.Get(playbook.Throttle) == nil
}

// launchQuick shares jobs among a few goroutines, and tells of them in the order of the play. Such a job cannot wait at
// a stop, so one that the operator cancels is given back, to go on as any other.
func (c *Runner) launchQuick(jobs []*job) (cancelled []*job) {
	forks.Each(len(jobs), c.Forks.Size(), func(i int) {
		jobs[i].quick = true
		jobs[i].run()
	})
	for _, j := range jobs {
		if j.parked != nil {
			cancelled = append(cancelled, j)
		} else {
			j.finish()
		}
	}
	return cancelled
}

func (c *Runner) keyword(t *turn.Task) debug.Keyword {
	settings := c.Project.Config
	keyword := debug.Keyword{EvenIgnored: !settings.Flag(config.DebuggerSparesIgnored)}
	if v, _ := t.Keyword(playbook.Debugger, t.Scope); v != nil { // one that cannot be rendered stops nothing
		keyword.When = templating.Str(v)
	} else if t.Play().Strategy == outline.Debug || settings.Flag(config.TaskDebugger) {
		keyword.When = debug.OnTrouble
	}
	return keyword
}

// Permit is a host's right to work: one of the run's forks, and a place in a task's throttle. Either may be nil.
type Permit struct{ fork, throttle *forks.Limit }

// Fork is the permit of a host that holds a fork for as long as it works.
func (c *Runner) Fork() Permit { return Permit{fork: c.Forks} }

func (p Permit) take() {
	p.fork.Take()
	p.throttle.Take()
}

func (p Permit) give() {
	p.fork.Give()
	p.throttle.Give()
}

// FanOut does so many pieces of work side by side, each with the permit. It starts them in order, and waits for all.
func (c *Runner) FanOut(count int, permit Permit, work func(i int)) {
	if count == 1 {
		permit.take()
		defer permit.give()
		work(0)
		return
	}
	// The last to end stays busy on the caller's behalf, so that no stop is announced in between.
	var left atomic.Int64
	left.Store(int64(count) + 1)
	finished := make(chan struct{})
	end := func() {
		if left.Add(-1) == 0 {
			close(finished)
		} else {
			c.Session.Idle()
		}
	}
	for i := range count {
		permit.take()
		c.Session.Busy()
		go func() {
			defer end()
			defer permit.give()
			defer c.Life.Survive(nil)
			work(i)
		}()
	}
	end()
	<-finished
}

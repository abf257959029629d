package job

import (
	"context"
	"sync"
	"time"

	"playhead/runner/internal/action"
	"playhead/runner/internal/execute"
	"playhead/runner/internal/forks"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/lifetime"
	"playhead/runner/internal/lookahead"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/transport"
	"playhead/runner/internal/turn"
)

const (
	// wideForks is how many hosts are logged in to and read from together, unless the operator has chosen the forks.
	wideForks = 50
	// mostProbes bounds the probes that one host is sent at once, and mostInAll those of all hosts.
	mostProbes, mostInAll = 128, 8192
	// unchangedNeeded is how many tasks must find nothing to do, after one that did, before probing begins again.
	unchangedNeeded = 3
	// probeTimeout is how long a task is held up for one host's answers.
	probeTimeout = 2 * time.Second
)

// Prober goes ahead of the jobs: it logs in to hosts, and probes the coming tasks, so that a run which has little to
// change waits for few round trips. It changes no result, and tells a host nothing of a task that may not run there.
// It is for plays whose hosts keep in step, and so for one goroutine at a time.
type Prober struct {
	previewer turn.Previewer
	executor  *execute.Executor
	life      *lifetime.Run
	forks     *forks.Limit
	wide      *forks.Limit
	reviewing func() bool

	reach     int // how many turns of a host to probe; it doubles while nothing changes
	unchanged int // tasks since the last that had something to do
	mark      transport.Mark
	sent      time.Time
	probed    map[*outline.Step]bool // since mark and sent
	loggedIn  map[*ledger.Host]bool
}

// NewProber expects a run to have nothing to change, until it is shown otherwise. It does not probe while reviewing.
func NewProber(previewer turn.Previewer, executor *execute.Executor, life *lifetime.Run, limit *forks.Limit, reviewing func() bool) *Prober {
	return &Prober{
		previewer: previewer, executor: executor, life: life, forks: limit, wide: forks.NewLimit(wideForks), reviewing: reviewing,
		reach: mostProbes, unchanged: unchangedNeeded, loggedIn: map[*ledger.Host]bool{},
	}
}

// onlyReads reports whether a task may go wide, since it can change no host.
func onlyReads(n *playbook.Node) bool {
	traits := turn.Traits(n.Module)
	return !n.Module.Hostless && traits.Has(spec.OnlyReads) && !traits.Has(spec.Waits)
}

// mayProbe reports whether a probe's answer could stand as a task's result.
func mayProbe(n *playbook.Node) bool {
	plain := n.Kind == playbook.Task && !n.Module.Foreign && n.Get(playbook.Throttle) == nil && n.Get(playbook.Async) == nil
	return plain && action.MayProbeAhead(n.Module.Name, n.Args)
}

func (p *Prober) serves(t *turn.Task) bool {
	return !t.Play().Strategy.Independent() && t.Node.Kind == playbook.Task && !t.Node.Module.Hostless
}

// start sends what can go ahead of a task's jobs. It gives the function to call when they have ended.
func (p *Prober) start(t *turn.Task, jobs int) (stop func()) {
	stop = func() {}
	if !p.serves(t) {
		return stop
	}
	if jobs > p.forks.Size() && !p.forks.SetByUser() && !onlyReads(t.Node) && t.Node.Get(playbook.Throttle) == nil {
		stop = p.logIn(t)
	}
	stale := p.executor.ChangedSince(p.mark) || time.Since(p.sent) > action.AnswerLife
	if mayProbe(t.Node) && p.unchanged >= unchangedNeeded && (stale || !p.probed[t.Step]) && !p.reviewing() {
		p.probe(t)
	}
	return stop
}

// learn takes in whether a task that has ended changed anything.
func (p *Prober) learn(t *turn.Task, changed bool) {
	if !p.serves(t) || !mayProbe(t.Node) || onlyReads(t.Node) {
		return
	}
	p.unchanged++
	if changed {
		p.unchanged, p.reach = 0, 8
	}
}

// logIn connects, in the background, to the hosts that are about to wait for a fork.
func (p *Prober) logIn(t *turn.Task) (stop func()) {
	var turns []*turn.Prepared
	quiet := t.Quiet()
	for _, h := range t.Workers() {
		if p.loggedIn[h] {
			continue
		}
		first := quiet.For(h).Prepare()
		p.loggedIn[h] = !first.Skipped()
		if first.Unknown.Whether()+first.Unknown.Connection == "" {
			turns = append(turns, first)
		}
	}
	ctx, cancel := context.WithCancel(p.life.Waiting())
	var logins sync.WaitGroup
	logins.Go(func() {
		forks.Each(len(turns), wideForks, func(i int) {
			defer p.life.Survive(t.Node)
			p.executor.LogIn(ctx, turns[i])
		})
	})
	return func() {
		cancel()
		logins.Wait()
	}
}

// coming is a task that some hosts have yet to take.
type coming struct {
	task    *turn.Task
	workers map[*ledger.Host]bool
}

// probe sends each host its probes for this task and the next ones. If every host has a fork, this task's first turn
// is left out and nothing is waited for, so that no round trip is ever added.
func (p *Prober) probe(t *turn.Task) {
	quiet := t.Quiet()
	hosts := ledger.Only(t.Hosts, func(h *ledger.Host) bool { return p.executor.CanReachAhead(quiet.For(h).Prepare()) })
	if len(hosts) == 0 {
		return
	}
	reach := max(1, min(p.reach, mostInAll/len(hosts)))
	p.reach = min(2*p.reach, mostProbes)
	p.mark, p.sent, p.probed = p.executor.Mark(), time.Now(), map[*outline.Step]bool{}
	tasks := p.comingTasks(t, reach)
	width := wideForks
	if p.forks.SetByUser() {
		width = p.forks.Size()
	}
	ctx, waitsForForks := p.life.Waiting(), len(t.Hosts) > p.forks.Size()
	forks.Each(len(hosts), width, func(i int) {
		defer p.life.Survive(t.Node)
		answers := p.probeHost(ctx, hosts[i], tasks, reach, !waitsForForks)
		if waitsForForks {
			await(ctx, answers)
		}
	})
}

// comingTasks lists the tasks from t on, as far as a guard, a condition whose inputs are not in yet, or a task that is
// sure to void the answers.
func (p *Prober) comingTasks(t *turn.Task, reach int) (tasks []coming) {
	const mostSteps = 4 * mostProbes
	var writes lookahead.Writes
	previewer := p.previewer.Apart()
	turns, steps := 0, 0
	for next := range lookahead.From(t.Step.Batch, t.Step, t.Hosts, &writes) {
		n := next.Step.Node()
		if steps++; turns >= reach || steps > mostSteps || next.Guarded || n.IsInclude() || !next.Certain && !next.InRescue {
			break
		}
		if next.InRescue || n.Kind != playbook.Task {
			continue
		}
		task, _ := previewer.Task(next.Step, next.Hosts) // its turn reports the error
		if task == nil {
			break
		}
		task.Source = writes.Clone().Source
		first := task.For(task.Hosts[0])
		runs := false
		unknown := first.Try(func() (err error) {
			runs, _, err = task.When(task.Scope.Tracked(first.Tracker))
			return err
		})
		if unknown != "" || runs && !mayProbe(n) && !onlyReads(n) && turn.TakesTime(n.Module) {
			break
		}
		if !mayProbe(n) {
			continue
		}
		workers := map[*ledger.Host]bool{}
		for _, h := range task.Workers() {
			workers[h] = true
		}
		tasks = append(tasks, coming{task, workers})
		p.probed[next.Step] = true
		turns += turnsOf(task)
	}
	return tasks
}

func turnsOf(t *turn.Task) int {
	if t.Node.Loop == nil {
		return 1
	}
	items, _ := t.LoopItems(t.Scope) // a loop that cannot be known yet is not probed
	return len(items)
}

func (p *Prober) probeHost(ctx context.Context, h *ledger.Host, tasks []coming, reach int, butFirst bool) (answers []<-chan struct{}) {
	most := 2 * reach // the last task's loop is better probed whole
	for i, next := range tasks {
		if !next.workers[h] {
			continue
		}
		hostTask := next.task.For(h)
		hostTask.TrackPrivate()
		for ; most > 0 && ctx.Err() == nil; hostTask.Index++ {
			most--
			prepared := hostTask.Prepare()
			if prepared.Unknown.When != "" || prepared.Err() != nil {
				return answers // the host may get no further
			}
			if isFirst := i == 0 && hostTask.Index == 0; !isFirst || !butFirst {
				answers = append(answers, p.executor.ProbeAhead(ctx, hostTask, prepared))
			}
			if hostTask.Last() || next.task.LoopDependsOnResults() {
				break
			}
		}
	}
	return answers
}

func await(ctx context.Context, answers []<-chan struct{}) {
	limit := time.After(probeTimeout)
	for _, answered := range answers {
		if answered == nil {
			continue
		}
		select {
		case <-answered:
		case <-limit:
			return
		case <-ctx.Done():
			return
		}
	}
}

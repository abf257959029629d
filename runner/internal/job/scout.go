package job

import (
	"context"
	"slices"
	"sync"
	"time"

	"playhead/runner/internal/action"
	"playhead/runner/internal/forks"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/transport"
	"playhead/runner/internal/turn"
)

const (
	// wideForks is how many hosts are logged in to and looked at together, unless the operator has chosen the forks.
	wideForks = 50
	// mostProbes bounds the probes that one host is sent at once, and mostInAll those of all hosts.
	mostProbes, mostInAll = 128, 8192
	// calmNeeded is how many tasks must find nothing to do, after one that did, before probing begins again.
	calmNeeded = 3
	// probePatience is how long a task is held up for one host's answers.
	probePatience = 2 * time.Second
)

// Prober goes ahead of the jobs: it logs in to hosts, and probes the coming tasks, so that a run which has little to
// change waits for few round trips. It changes no result. It is for plays whose hosts keep in step, and so for one
// goroutine at a time.
type Prober struct {
	looker turn.Previewer
	wide   *forks.Limit

	reach   int // how many turns of a host to probe; it doubles while nothing changes
	calm    int // tasks since the last that had something to do
	mark    transport.Mark
	sent    time.Time
	probed  map[*outline.Step]bool // since mark and sent
	greeted map[*ledger.Host]bool
}

// NewProber expects a run to have nothing to change, until it is shown otherwise.
func NewProber(looker turn.Previewer) *Prober {
	return &Prober{looker: looker, wide: forks.NewLimit(wideForks), reach: mostProbes, calm: calmNeeded, greeted: map[*ledger.Host]bool{}}
}

// onlyLooks reports whether a task may go wide, since it can change no host.
func onlyLooks(n *playbook.Node) bool {
	traits := turn.Traits(n.Module)
	return !n.Module.Hostless && traits.Has(spec.OnlyReads) && !traits.Has(spec.Waits)
}

// maySettle reports whether a probe's answer could stand as a task's result.
func maySettle(n *playbook.Node) bool {
	traits := turn.Traits(n.Module)
	if traits.Has(spec.RunsCommand) && n.Args.Value("creates") == nil && n.Args.Value("removes") == nil {
		return false
	}
	return n.Kind == playbook.Task && traits.Has(spec.Settles) && n.Get(playbook.Throttle) == nil && n.Get(playbook.Async) == nil
}

// scout starts what can go ahead of a task's jobs. It gives the function to call when they have ended.
func (c *Runner) scout(t *turn.Task, jobs []*job) (ended func()) {
	n, s := t.Node, c.Prober
	if t.Play().Strategy.Independent() || n.Kind != playbook.Task || n.Module.Hostless {
		return func() {}
	}
	crowded := len(jobs) > c.Forks.Size()
	stopGreeting := func() {}
	if crowded && !c.Forks.SetByUser() && !onlyLooks(n) && n.Get(playbook.Throttle) == nil {
		stopGreeting = c.greet(t, jobs)
	}
	stale := c.Executor.ChangedSince(s.mark) || time.Since(s.sent) > action.AnswerLife
	if maySettle(n) && s.calm >= calmNeeded && (stale || !s.probed[t.Step]) && !c.Session.Reviewing() {
		c.probe(t, len(t.Hosts) > c.Forks.Size())
	}
	return func() {
		stopGreeting()
		if maySettle(n) && !onlyLooks(n) {
			s.learn(slices.ContainsFunc(jobs, func(j *job) bool { return j.cell.Turns != nil && j.cell.Total().Changed }))
		}
	}
}

func (s *Prober) learn(changed bool) {
	s.calm++
	if changed {
		s.calm, s.reach = 0, 8
	}
}

// greet logs in, in the background, to the hosts that are about to wait for a fork.
func (c *Runner) greet(t *turn.Task, jobs []*job) (stop func()) {
	var turns []*turn.Prepared
	for _, j := range jobs {
		if h := j.cell.Host; !c.Prober.greeted[h] {
			first := t.Quiet().For(h).Prepare()
			c.Prober.greeted[h], turns = !first.Skipped(), append(turns, first)
		}
	}
	ctx, cancel := context.WithCancel(c.Life.Waiting())
	var greeting sync.WaitGroup
	greeting.Go(func() { forks.Each(len(turns), wideForks, func(i int) { c.Executor.LogIn(ctx, turns[i]) }) })
	return func() {
		cancel()
		greeting.Wait()
	}
}

// coming is a task that some hosts have yet to take.
type coming struct {
	task    *turn.Task
	workers map[*ledger.Host]bool
}

// probe sends each host its probes for this task and the next ones. If every host has a fork, this task's first turn
// is left out and nothing is waited for, so that no round trip is ever added.
func (c *Runner) probe(t *turn.Task, crowded bool) {
	s, quiet := c.Prober, t.Quiet()
	hosts := ledger.Only(t.Hosts, func(h *ledger.Host) bool { return c.Executor.MayProbe(quiet.For(h).Prepare()) })
	if len(hosts) == 0 {
		return
	}
	reach := max(1, min(s.reach, mostInAll/len(hosts)))
	s.reach = min(2*s.reach, mostProbes)
	s.mark, s.sent, s.probed = c.Executor.Mark(), time.Now(), map[*outline.Step]bool{}
	tasks := c.comingTasks(t, reach)
	width := wideForks
	if c.Forks.SetByUser() {
		width = c.Forks.Size()
	}
	ctx := c.Life.Waiting()
	forks.Each(len(hosts), width, func(i int) {
		defer c.Life.Survive(t.Node)
		answers := c.probeHost(ctx, hosts[i], tasks, reach, !crowded)
		if crowded {
			await(ctx, answers)
		}
	})
}

// comingTasks lists the tasks that are worth probing now: up to the first that is sure to void the answers.
func (c *Runner) comingTasks(t *turn.Task, reach int) (tasks []coming) {
	const mostSteps = 4 * mostProbes
	turns, steps := 0, 0
	for step, hosts := range outline.From(t.Step, t.Hosts) {
		n := step.Node()
		steps++
		if turns >= reach || steps > mostSteps || n.IsInclude() {
			break
		}
		if len(hosts) == 0 || !turn.TakesTime(n.Module) || n.Kind != playbook.Task {
			continue
		}
		task, _ := c.Prober.looker.Task(step, hosts) // its turn reports the fault
		if task == nil || !maySettle(n) && !onlyLooks(n) && sureToRun(task) {
			break
		}
		if !maySettle(n) {
			continue
		}
		workers := map[*ledger.Host]bool{}
		for _, h := range task.Workers() {
			workers[h] = true
		}
		tasks = append(tasks, coming{task, workers})
		c.Prober.probed[step] = true
		turns += turnsOf(task)
	}
	return tasks
}

// sureToRun judges a task by its first host, as things stand.
func sureToRun(t *turn.Task) bool {
	holds, _, err := t.When(t.Scope)
	return holds && err == nil
}

func turnsOf(t *turn.Task) int {
	if t.Node.Loop == nil {
		return 1
	}
	items, _ := t.Items(t.Scope) // a loop that cannot be known yet is not probed
	return len(items)
}

func (c *Runner) probeHost(ctx context.Context, h *ledger.Host, tasks []coming, reach int, butFirst bool) (answers []<-chan struct{}) {
	most := 2 * reach // the last task's loop is better probed whole
	for i, next := range tasks {
		if !next.workers[h] {
			continue
		}
		for hostTask := next.task.For(h); most > 0 && ctx.Err() == nil; hostTask.Index++ {
			most--
			prepared := hostTask.Prepare()
			if !butFirst || i > 0 || hostTask.Index > 0 {
				answers = append(answers, c.Executor.ProbeAhead(ctx, hostTask, prepared))
			}
			if hostTask.Last() {
				break
			}
		}
	}
	return answers
}

func await(ctx context.Context, answers []<-chan struct{}) {
	limit := time.After(probePatience)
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

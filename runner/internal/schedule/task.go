package schedule

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"

	"playhead/runner/event"
	"playhead/runner/internal/action/control"
	"playhead/runner/internal/config"
	"playhead/runner/internal/hazard"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// task is one step, as some hosts take it together.
type task struct {
	*walker
	step *step
	form
	hosts []*host
	scope *vars.Scope // the first host's
	title string      // rendered, with its role
	once  bool

	runOnce  bool // the keyword says true
	unshared bool // it runs once, and the other hosts do not receive its result
}

// form is a node with what its templates need. A reload gives a job another.
type form struct {
	node  *playbook.Node
	frame *vars.Frame
	env   *templating.Env
}

func (p *play) formOf(n *playbook.Node) form { return form{n, p.vars.Frame(n), p.envOf(n)} }

// newTask readies a step for some hosts. It runs nothing, if env is quiet.
func (w *walker) newTask(s *step, f form, hosts []*host) (*task, error) {
	t := &task{walker: w, step: s, form: f, hosts: hosts}
	var err error
	if t.scope, err = f.frame.Scope(hosts[0].vars); err != nil {
		return nil, err
	}
	n := f.node
	if t.title = n.Title(); n.Name != nil && t.title == templating.Str(n.Name) {
		t.title = title(n.Name, f.env, t.scope)
	}
	t.title = n.Qualify(t.title)
	asked, err := f.keyword(playbook.RunOnce, t.scope)
	if err == nil {
		t.runOnce, err = f.asFlag(playbook.RunOnce, asked, false)
	}
	t.once = f.misread(playbook.RunOnce, asked, t.runOnce, "without '| bool'")
	t.unshared = !t.runOnce && (t.once || n.Module.Name == "add_host")
	t.once = t.once || control.Once(n.Module.Name) || n.Kind == playbook.Meta && !slices.Contains(perHostMeta, n.MetaAction())
	return t, err
}

var expressions = regexp.MustCompile(`(?s)\{\{.*?\}\}`)

// title renders a name. What cannot be worked out shows as a marker, and fails nothing.
func title(name any, env *templating.Env, scope *vars.Scope) string {
	v, err := env.Render(name, scope)
	if err == nil {
		return templating.Str(v)
	}
	text, ok := name.(*templating.Text)
	if !ok {
		return templating.Str(name)
	}
	faults := 0
	return expressions.ReplaceAllStringFunc(text.String(), func(piece string) string {
		v, err := env.Render(templating.Trust(piece, text.Pos()), scope)
		if cause, ok := errors.AsType[*templating.Error](err); ok {
			faults++
			return control.Marker(faults, cause)
		}
		return templating.Str(v)
	})
}

func (w *walker) perform(s *step, hosts []*host) {
	n := s.node()
	if role := n.Role; role != nil && !role.AllowDuplicates && !n.IsHandler {
		hosts = only(hosts, func(h *host) bool { return !h.done[role.Identity] })
	}
	if len(hosts) == 0 {
		return
	}
	t, err := w.newTask(s, w.formOf(n), hosts)
	if err != nil {
		w.abort(err, n, exitFor(err))
		return
	}
	s.begun.Store(true)
	for _, h := range hosts {
		h.at.Store(s)
	}
	w.Stream.Send(event.Event{Type: event.TypeTask, Row: s.row, Task: t.title, Hosts: names(hosts)})
	jobs := t.launch()
	// A breakpoint on a block or a role waits for the first task in it that runs.
	if slices.ContainsFunc(jobs, func(j *job) bool { return j.total == nil || !j.total.skipped }) {
		for _, h := range hosts {
			h.entered = nil
		}
	}
	t.settle(slices.DeleteFunc(jobs, func(j *job) bool { return j.total == nil }))
}

// workers is the hosts that do the task themselves.
func (t *task) workers() []*host {
	if t.once {
		return t.hosts[:1]
	}
	return t.hosts
}

func (t *task) throttle() chan struct{} {
	t.step.once.Do(func() {
		if limit, _ := t.number(playbook.Throttle, t.scope, 0); limit > 0 {
			t.step.throttle = make(chan struct{}, int(limit))
		}
	})
	return t.step.throttle
}

func (t *task) launch() []*job {
	hazards := t.foresee(nil)
	hosts := t.workers()
	jobs := make([]*job, len(hosts))
	for i, h := range hosts {
		jobs[i] = t.newJob(h)
		jobs[i].hazard = hazards[h.name]
	}
	if t.quick() {
		t.launchQuick(jobs)
		return jobs
	}
	byHost := make(map[*host]*job, len(jobs))
	for _, j := range jobs {
		byHost[j.host] = j
	}
	t.fanOut(hosts, t.pinned == nil, t.throttle(), func(h *host, held *permit) {
		j := byHost[h]
		j.permit = held
		j.run()
		j.learn(h)
	})
	return jobs
}

// quick reports whether the task neither waits for anything nor can be stopped at.
func (t *task) quick() bool {
	n := t.node
	return !takesTime(n.Module) && n.Get(playbook.Until) == nil && n.Get(playbook.Retries) == nil &&
		n.Get(playbook.Throttle) == nil && (n.Loop == nil || field(n.Loop.Control, "pause") == nil) &&
		!t.Session.Armed() && t.debugger(t.scope) == ""
}

// launchQuick shares the jobs among a few goroutines, and tells of them in the order of the play.
func (t *task) launchQuick(jobs []*job) {
	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1)) - 1; i < len(jobs); i = int(next.Add(1)) - 1 {
			jobs[i].quick = true
			jobs[i].run()
		}
	}
	var helpers sync.WaitGroup
	for range min(len(jobs), cap(t.forks)) - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
	for _, j := range jobs {
		for _, e := range j.untold {
			t.Stream.Send(*e)
		}
		j.untold = nil
		j.learn(j.host)
	}
}

// debugger is the task's `debugger:` keyword, or what the strategy or the configuration says in its place.
func (t *task) debugger(scope *vars.Scope) string {
	if v, _ := t.keyword(playbook.Debugger, scope); v != nil {
		return templating.Str(v)
	}
	if t.strategy == "debug" || t.Config.Flag(config.TaskDebugger) {
		return onTrouble
	}
	return ""
}

// patience is the context of what only waits.
func (w *walker) patience() context.Context {
	if w.cleaning > 0 && Ending(w.ending.Load()) == Cleanup {
		return w.ctx
	}
	return w.patient
}

func (t *task) watched() *hazard.Task {
	return &hazard.Task{
		Node: t.node, Row: t.step.row, Title: t.title, Scope: t.scope.Traced(nil), Env: quiet(t.env), Batch: t.ordinal, Free: t.free(),
		Once: t.once && !control.Once(t.node.Module.Name), AtOnce: !t.once && cap(t.forks) > 1 && cap(t.throttle()) != 1,
	}
}

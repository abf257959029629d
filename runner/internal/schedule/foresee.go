package schedule

import (
	"errors"
	"math"
	"slices"

	"playhead/runner/event"
	"playhead/runner/internal/hazard"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// This file shows tasks to the hazards' watcher, before and after they run.

// sight is a turn that was prepared without effects, and how far it can be trusted.
type sight struct {
	*turn
	job   *job
	known *templating.Dict // the arguments that are sure, if some are not

	loopUnsure, routeUnsure, whenUnsure, argsUnsure bool
}

// preview prepares every turn of a host, running nothing. doubt says which values may yet change, and may be nil.
func (t *task) preview(h *host, doubt *doubt) []sight { return t.previewFirst(math.MaxInt, h, doubt) }

func (t *task) previewFirst(most int, h *host, doubt *doubt) []sight {
	j := t.newJob(h)
	j.env = quiet(j.env)
	var sights []sight
	for ; j.index == 0 || j.loop != nil && j.index < len(j.loop.items); j.index++ {
		s := sight{turn: j.prepare(), job: j}
		doubt.weigh(&s)
		if s.route == nil && s.loopUnsure {
			s.route, _ = t.Router.Decide(j.node, s.scope, j.env, "")
		}
		if sights = append(sights, s); s.loopUnsure || len(sights) == most {
			break
		}
	}
	return sights
}

func (s sight) err() error {
	if s.ready == nil {
		return nil
	}
	return s.ready.err
}

func (s sight) skipped() bool {
	return s.ready != nil && s.ready.skipped && !s.whenUnsure && !s.loopUnsure
}

// foresee looks for hazards in a task that is about to run, and gives the kind that concerns each host.
func (t *task) foresee(doubt *doubt) map[string]string {
	n := t.node
	delegated := n.Get(playbook.DelegateTo) != nil
	if n.Kind != playbook.Task || !delegated && !t.once && (!hazard.Wants(n) || len(t.play.hosts) < 2 || !t.crowded()) {
		return nil
	}
	var visits []hazard.Visit
	skipped := true
	for _, h := range t.workers() {
		for _, s := range t.preview(h, doubt) {
			if skipped = skipped && s.skipped(); s.route != nil && !s.routeUnsure && !s.loopUnsure {
				visits = append(visits, s.visit())
			}
		}
	}
	watched := t.watched()
	found := t.Watcher.Foresee(watched, visits)
	for _, other := range t.hosts[len(t.workers()):] {
		if !skipped || !watched.Once || picksOneHost(n) {
			break
		}
		if slices.ContainsFunc(t.preview(other, doubt), func(s sight) bool { return s.ready == nil && !s.whenUnsure }) {
			found[t.hosts[0].name] = t.Watcher.OnceSkipped(watched, t.hosts[0].name, other.name)
			break
		}
	}
	return found
}

// picksOneHost reports whether a task's condition is the usual way to run it in one batch only.
func picksOneHost(n *playbook.Node) bool {
	return slices.ContainsFunc(n.Values(playbook.When), func(condition any) bool {
		text, ok := condition.(*templating.Text)
		return ok && slices.Contains(templating.Names(text), "ansible_play_batch")
	})
}

func (s sight) visit() hazard.Visit {
	j := s.job
	v := hazard.Visit{Host: j.host.name, Scope: s.scope, Route: s.route, Skipped: s.skipped(), Unsure: s.whenUnsure || s.err() != nil && !s.argsUnsure}
	if v.Known = s.known; !s.argsUnsure {
		v.Args, v.Known = s.args, s.args
	}
	if v.RouteErr = s.routeErr; v.RouteErr != nil {
		ok, _, err := j.holds(j.node.Values(playbook.When), s.scope)
		v.Skipped = !ok && err == nil && !s.whenUnsure
	}
	if s.module.Name == "template" && v.Args != nil {
		v.Content = func() (string, error) {
			path, err := j.env.FindFile("templates", templating.Str(field(s.args, "src")))
			if err != nil {
				return "", err
			}
			return j.env.RenderFile(path, s.scope, templating.FileOptions{TrimBlocks: true})
		}
	}
	return v
}

// hindsight looks for a hazard in how a turn ended.
func (j *job) hindsight(o *outcome) string {
	rt := o.turn.route
	others := j.hosts[len(j.workers()):]
	kind := ""
	switch {
	case o.unreachable && !o.ignored && rt != nil && rt.Delegated():
		kind = j.Watcher.DroppedByDelegate(j.watched(), j.host.name, rt.Machine())
	case isUndefined(o.err):
		kind = j.Watcher.Undefined(j.watched(), j.host.name, o.err, (*vars.Host).Gathered)
	case o.changed && !o.trouble() && o.notify != nil && rt != nil && rt.Delegated():
		kind = j.Watcher.Notified(j.watched(), rt, j.handlersOf(o.notify))
	}
	if o.failed && !o.ignored && len(others) > 0 && !j.bypasses() && !errors.Is(o.err, errStopped) && !j.meansToHalt() {
		if dropped := j.Watcher.DroppedByOnce(j.watched(), j.host.name, names(others)); kind == "" {
			kind = dropped
		}
	}
	return kind
}

// meansToHalt reports whether the task is a gate, whose very purpose is to stop every host.
func (j *job) meansToHalt() bool {
	fatal, _ := j.flag(playbook.AnyErrorsFatal, j.turn.scope, false)
	return fatal || j.node.Module.Name == "assert" || j.node.Module.Name == "fail"
}

// handlersOf says where the handlers of some names would run for the job's host.
func (j *job) handlersOf(notified []string) []hazard.Handler {
	var handlers []hazard.Handler
	for _, name := range notified {
		for _, n := range j.answering(name) {
			f := j.formOf(n)
			scope, err := f.frame.Scope(j.host.vars)
			if err != nil || n.Module.Hostless {
				continue
			}
			rt, err := j.Router.Decide(n, scope, quiet(f.env), "")
			if err != nil || rt.Connect() == nil {
				handlers = append(handlers, hazard.Handler{Title: n.Title(), Route: rt})
			}
		}
	}
	return handlers
}

// routes gives a host's route for the first items of a step, as things stand.
func (b *batch) routes(s *step, h *host, most int) []*event.Route {
	f := b.formOf(s.node())
	f.env = quiet(f.env)
	t, err := (&walker{batch: b}).newTask(s, f, []*host{h})
	if err != nil {
		return nil
	}
	var routes []*event.Route
	for _, sight := range t.previewFirst(most, h, nil) {
		if sight.route == nil {
			sight.route, _ = b.Router.Decide(t.node, sight.scope, t.env, "")
		}
		if sight.routeErr == nil && !t.node.Module.Hostless {
			_ = sight.route.Connect() // what cannot be worked out yet stays blank
		}
		routes = append(routes, sight.route.Record())
	}
	return routes
}

package foresee

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"sync"

	"playhead/runner/internal/config"
	"playhead/runner/internal/hazard"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/lifetime"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/turn"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// This file shows tasks to the hazards' watcher, before and after they run.

// Hazards looks at a task that is about to run, and gives the kind of hazard that concerns each host.
func (s *Seer) Hazards(t *turn.Task) map[string]string { return s.hazards(&view{task: t}) }

func (s *Seer) hazards(v *view) map[string]string {
	found := map[string]string{}
	maps.Copy(found, s.routeHazards(v))
	if kind := s.watcher.Written(s.watched(v.task)); kind != "" {
		found[v.task.Hosts[0].Name] = kind
	}
	return found
}

func (s *Seer) routeHazards(v *view) map[string]string {
	if !s.worthALook(v.task) {
		return nil
	}
	t := v.task.Quiet()
	v = &view{task: t, doubt: v.doubt, seen: v.seen}
	var visits []hazard.Visit
	skipped := true
	for _, h := range t.Workers() {
		for _, seen := range v.of(h) {
			skipped = skipped && seen.skipped()
			if seen.turn.Route != nil && !seen.routeUnsure && !seen.loopUnsure {
				visits = append(visits, seen.visit())
			}
		}
	}
	watched := s.watched(t)
	found := s.watcher.Foresee(watched, visits)
	if !skipped || !watched.Once || picksOneHost(t.Node) {
		return found
	}
	first := t.Hosts[0].Name
	for _, other := range t.Hosts[1:] {
		if slices.ContainsFunc(v.of(other), func(s sight) bool { return s.turn.Ready == nil && !s.whenUnsure }) {
			found[first] = s.watcher.OnceSkipped(watched, first, other.Name)
			break
		}
	}
	return found
}

func (s *Seer) worthALook(t *turn.Task) bool {
	n := t.Node
	switch {
	case n.Kind != playbook.Task:
		return false
	case n.Get(playbook.DelegateTo) != nil || t.Once != ledger.ForEach:
		return true
	}
	return (n.IsHandler || turn.Traits(n.Module).Has(hazard.Crowds)) && len(t.Play().Hosts) > 1 && s.crowded(t.Play())
}

// crowded reports whether two of a play's hosts are one machine.
func (s *Seer) crowded(p *outline.Play) bool {
	answer, _ := s.crowds.LoadOrStore(p, sync.OnceValue(func() bool {
		seen := map[string]bool{}
		for _, h := range p.Hosts {
			rt, err := s.looker.Route(p, p.Written.Gather, h.Vars)
			if err != nil || rt.Connect() != nil {
				continue
			}
			if seen[rt.Identity()] {
				return true
			}
			seen[rt.Identity()] = true
		}
		return false
	}))
	return answer.(func() bool)()
}

// picksOneHost reports whether a task's condition is the usual way to run it in one batch only.
func picksOneHost(n *playbook.Node) bool {
	return slices.ContainsFunc(n.Values(playbook.When), func(condition any) bool {
		text, ok := condition.(*templating.Text)
		return ok && slices.Contains(templating.Names(text), "ansible_play_batch")
	})
}

func (s *Seer) watched(t *turn.Task) *hazard.Task {
	t = t.Quiet()
	throttle, _ := t.Number(playbook.Throttle, t.Scope, 0) // the task itself reports a bad one
	once := t.Once != ledger.ForEach
	return &hazard.Task{
		Pos: t.Node.Pos, Traits: turn.Traits(t.Node.Module), Hosts: len(t.Step.Batch.Hosts),
		Node: t.Node, Row: t.Step.Row, Title: t.Title, Scope: t.Scope, Env: t.Env,
		Batch: t.Step.Batch.Number, Free: t.Play().Strategy.Independent(),
		Once: once && !turn.Traits(t.Node.Module).Has(spec.RunsOnce), AtOnce: !once && s.forks.Size() > 1 && throttle != 1,
	}
}

// Hindsight looks for a hazard in how a turn ended, and gives its kind.
func (s *Seer) Hindsight(hostTask *turn.HostTask, o *turn.Outcome) string {
	t, host, v := hostTask.Task, hostTask.Host, o.Verdict
	kind := ""
	switch {
	case v.Unreachable && !v.Ignored && o.Turn.Delegated():
		kind = s.watcher.DroppedByDelegate(s.watched(t), host.Name, o.Turn.Route.Machine())
	case turn.IsUndefined(o.Err):
		kind = s.watcher.Undefined(s.watched(t), host.Name, o.Err, (*vars.Host).Gathered)
	case v.Changed && !v.Trouble() && o.Notify != nil && o.Turn.Delegated():
		kind = s.watcher.Notified(s.watched(t), o.Turn.Route, s.handlersOf(t.Play(), host, o.Notify))
	}
	if !v.Skipped && !v.Trouble() && hostTask.Index == 0 {
		kind = cmp.Or(kind, s.afterOutcome(hostTask, o))
	}
	if !v.Failed || v.Ignored || t.Once != ledger.RunOnce || len(t.Hosts) < 2 || errors.Is(o.Err, lifetime.ErrStopped) || meansToHalt(hostTask, o) {
		return kind
	}
	return cmp.Or(kind, s.watcher.DroppedByOnce(s.watched(t), host.Name, ledger.Names(t.Hosts[1:])))
}

func (s *Seer) afterOutcome(hostTask *turn.HostTask, o *turn.Outcome) string {
	var sets *templating.Dict
	if turn.Traits(o.Turn.Module).Has(spec.SetsNamedVariables) && (o.Turn.Route == nil || o.Turn.Route.FactsTo == hostTask.Host.Name) {
		sets = o.Control.Vars
	}
	n := hostTask.Node
	if sets == nil && n.Get(playbook.Notify) == nil && n.Get(playbook.Register) == nil {
		return ""
	}
	scope, notified := o.Turn.Scope.Traced(nil), o.Notify
	if notified == nil && n.Get(playbook.Notify) != nil {
		notified, _ = hostTask.Renderer.Quiet().Notifications(scope) // one that cannot be rendered is not judged
	}
	// A change has the run itself name a handler that is missing.
	return s.afterTurn(hostTask.Task, hostTask.Host, scope, sets, notified, !o.Verdict.Changed)
}

func (s *Seer) afterTurn(t *turn.Task, h *ledger.Host, scope *vars.Scope, sets *templating.Dict, notified []string, handlersFinal bool) string {
	outranked := func(name any) bool {
		_, is := scope.Outranking(templating.Str(name))
		return is
	}
	if notified == nil && !slices.ContainsFunc(sets.Keys(), outranked) && !outranked(t.Unrendered(playbook.Register)) {
		return ""
	}
	return s.watcher.After(s.watched(t), hazard.Turn{
		Host: h.Name, Scope: scope, Sets: sets, Notifies: notified, Handlers: t.Play().Handlers,
		HandlersFinal: handlersFinal && s.project.Config.Flag(config.MissingHandler),
	})
}

// BatchEnds reports the handlers that its hosts are still owed. A host that was stopped may yet be resumed.
func (s *Seer) BatchEnds(b *outline.Batch) {
	book, handlers := s.project.Ledger, b.Play.Handlers
	waiting := ledger.Only(b.Hosts, func(h *ledger.Host) bool {
		return book.Unfinished(h).StoppedAt == nil && book.HasPendingHandlers(h, handlers.Matching)
	})
	if len(waiting) == 0 || s.project.Store.Magic.Value("ansible_check_mode") == true {
		return
	}
	for _, handler := range handlers.All() {
		owed := book.Pending(waiting, handler)
		if owed == nil {
			continue
		}
		form := turn.RendererOf(b.Play, handler).Quiet()
		scope, _ := form.Frame.Scope(owed[0].Vars) // only for playhead_silence
		t := &hazard.Task{Node: handler, Pos: handler.Pos, Title: handler.Qualify(handler.Title()), Scope: scope, Env: form.Env}
		failure := book.Unfinished(owed[0]).Failure
		if failure != nil {
			t.Row = failure.Row
		}
		s.watcher.Lost(t, ledger.Names(owed), failure != nil && owed[0].Out())
	}
}

// meansToHalt reports whether the task is a gate, whose very purpose is to stop every host.
func meansToHalt(hostTask *turn.HostTask, o *turn.Outcome) bool {
	fatal, _ := hostTask.Renderer.Quiet().Flag(playbook.AnyErrorsFatal, o.Turn.Scope.Traced(nil), false)
	return fatal || turn.Traits(hostTask.Node.Module).Has(spec.Guards)
}

// handlersOf says where the handlers of some names would run for a host.
func (s *Seer) handlersOf(p *outline.Play, h *ledger.Host, notified []string) []hazard.Handler {
	var handlers []hazard.Handler
	for _, name := range notified {
		for _, n := range p.Handlers.Matching(name) {
			rt, err := s.looker.Route(p, n, h.Vars)
			if rt != nil && !n.Module.Hostless && (err != nil || rt.Connect() == nil) {
				handlers = append(handlers, hazard.Handler{Title: n.Title(), Placed: n.Get(playbook.DelegateTo) != nil && n.Get(playbook.DelegateTo).From == n, Route: rt})
			}
		}
	}
	return handlers
}

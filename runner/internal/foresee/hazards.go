package foresee

import (
	"errors"
	"slices"
	"sync"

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
func (s *Seer) Hazards(t *turn.Task) map[string]string { return s.hazards(t, nil) }

func (s *Seer) hazards(t *turn.Task, d *doubt) map[string]string {
	if !s.worthALook(t) {
		return nil
	}
	t = t.Quiet()
	var visits []hazard.Visit
	skipped := true
	for _, h := range t.Workers() {
		for _, seen := range sights(t, h, d) {
			skipped = skipped && seen.skipped()
			if seen.turn.Route != nil && !seen.routeUnsure && !seen.loopUnsure {
				visits = append(visits, seen.visit())
			}
		}
	}
	watched := s.watched(t)
	found := s.watcher.Foresee(watched, visits)
	if !skipped || !watched.Once || picksOneHost(t.Form.Node) {
		return found
	}
	first := t.Hosts[0].Name
	for _, other := range t.Hosts[1:] {
		if slices.ContainsFunc(sights(t, other, d), func(s sight) bool { return s.turn.Ready == nil && !s.whenUnsure }) {
			found[first] = s.watcher.OnceSkipped(watched, first, other.Name)
			break
		}
	}
	return found
}

func (s *Seer) worthALook(t *turn.Task) bool {
	n := t.Form.Node
	switch {
	case n.Kind != playbook.Task:
		return false
	case n.Get(playbook.DelegateTo) != nil || t.Once != ledger.ForEach:
		return true
	}
	return hazard.Wants(n) && len(t.Play().Hosts) > 1 && s.crowded(t.Play())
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
			if seen[rt.Place()] {
				return true
			}
			seen[rt.Place()] = true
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
	throttle, _ := t.Form.Number(playbook.Throttle, t.Scope, 0) // the task itself reports a bad one
	once := t.Once != ledger.ForEach
	return &hazard.Task{
		Node: t.Form.Node, Row: t.Step.Row, Title: t.Title, Scope: t.Scope, Env: t.Form.Env,
		Batch: t.Step.Batch.Number, Free: t.Play().Strategy.Apart(),
		Once: once && !turn.Traits(t.Form.Node.Module).Has(spec.RunsOnce), AtOnce: !once && s.forks.Size() > 1 && throttle != 1,
	}
}

// Hindsight looks for a hazard in how a turn ended, and gives its kind.
func (s *Seer) Hindsight(series *turn.Series, o *turn.Outcome) string {
	t, host, v := series.Task, series.Host, o.Verdict
	kind := ""
	switch {
	case v.Unreachable && !v.Ignored && o.Turn.Delegated():
		kind = s.watcher.DroppedByDelegate(s.watched(t), host.Name, o.Turn.Route.Machine())
	case turn.IsUndefined(o.Err):
		kind = s.watcher.Undefined(s.watched(t), host.Name, o.Err, (*vars.Host).Gathered)
	case v.Changed && !v.Trouble() && o.Notify != nil && o.Turn.Delegated():
		kind = s.watcher.Notified(s.watched(t), o.Turn.Route, s.handlersOf(t.Play(), host, o.Notify))
	}
	if !v.Failed || v.Ignored || t.Once != ledger.RunOnce || len(t.Hosts) < 2 || errors.Is(o.Err, lifetime.ErrStopped) || meansToHalt(series, o) {
		return kind
	}
	dropped := s.watcher.DroppedByOnce(s.watched(t), host.Name, ledger.Names(t.Hosts[1:]))
	if kind == "" {
		return dropped
	}
	return kind
}

// meansToHalt reports whether the task is a gate, whose very purpose is to stop every host.
func meansToHalt(series *turn.Series, o *turn.Outcome) bool {
	fatal, _ := series.Form.Quiet().Flag(playbook.AnyErrorsFatal, o.Turn.Scope.Traced(nil), false)
	return fatal || turn.Traits(series.Form.Node.Module).Has(spec.Guards)
}

// handlersOf says where the handlers of some names would run for a host.
func (s *Seer) handlersOf(p *outline.Play, h *ledger.Host, notified []string) []hazard.Handler {
	var handlers []hazard.Handler
	for _, name := range notified {
		for _, n := range p.Handlers.Answering(name) {
			rt, err := s.looker.Route(p, n, h.Vars)
			if rt != nil && !n.Module.Hostless && (err != nil || rt.Connect() == nil) {
				handlers = append(handlers, hazard.Handler{Title: n.Title(), Route: rt})
			}
		}
	}
	return handlers
}

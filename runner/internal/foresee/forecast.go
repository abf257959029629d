package foresee

import (
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/turn"
	"playhead/templating"
)

// After a task, the first few unsure forecasts among the tasks within the horizon are made again. Each stop makes them
// all again.
const (
	soon    = 3
	horizon = 100
)

// progress is how far the run has got with a step.
type progress struct {
	begun, ended bool
	reached      []*ledger.Host // of what was included: the hosts that included it
}

func (s *Seer) at(step *outline.Step) *progress {
	if s.progress[step] == nil {
		s.progress[step] = &progress{}
	}
	return s.progress[step]
}

// Forecast makes the seer send the arrows of coming tasks from now on.
func (s *Seer) Forecast() {
	if !s.forecasts.Swap(true) {
		s.Refresh()
	}
}

// BatchBegins sends a batch's arrows.
func (s *Seer) BatchBegins(b *outline.Batch) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.batch, s.progress, s.unsure = b, map[*outline.Step]*progress{}, map[*outline.Step]bool{}
	s.forecast(false)
}

// Refresh sends the arrows of all coming tasks again, since what is known has changed.
func (s *Seer) Refresh() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forecast(false)
}

// TaskBegins ends the forecasts of a step.
func (s *Seer) TaskBegins(step *outline.Step) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.at(step).begun = true
	s.noteTags(step)
}

// TaskEnded looks again at unsure forecasts, if the task may have supplied what they wait for.
func (s *Seer) TaskEnded(t *turn.Task) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.at(t.Step)
	again := p.ended
	p.ended = true
	delete(s.unsure, t.Step)
	if again || len(s.unsure) == 0 {
		return
	}
	d := newDoubt()
	d.pass(t.Node, t.Hosts[:1])
	if d.any() {
		s.forecast(true)
	}
}

// Included sends the arrows of what an include has brought in for some hosts.
func (s *Seer) Included(included *outline.Step, hosts []*ledger.Host) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p, b := s.at(included), included.Batch
	p.reached = append(slices.Clip(p.reached), hosts...)
	// Hosts that go at their own pace arrive one by one, so only each doubling is worth another look.
	n := len(p.reached)
	if !s.forecasts.Load() || b.Play.Strategy.Independent() && n&(n-1) != 0 && n != len(b.Hosts) {
		return
	}
	d := newDoubt()
	for step := range outline.Tasks(included.Tasks) {
		if !s.at(step).begun {
			s.sendArrows(step, p.reached, d)
		}
		d.pass(step.Node(), p.reached)
	}
}

// forecast sends the arrows of the tasks that have not begun: all of them, or the next few that were not sure.
func (s *Seer) forecast(onlyUnsure bool) {
	if !s.forecasts.Load() || s.batch == nil {
		return
	}
	d, left, ahead := newDoubt(), soon, 0
	var visit func(steps []*outline.Step, hosts []*ledger.Host)
	visit = func(steps []*outline.Step, hosts []*ledger.Host) {
		for _, step := range steps {
			if onlyUnsure && (left == 0 || ahead == horizon) {
				return
			}
			p, reached := s.at(step), hosts
			if p.reached != nil {
				reached = p.reached
			}
			if step.IsTask() && !p.ended {
				ahead++
				if !p.begun && (!onlyUnsure || s.unsure[step]) {
					left--
					s.sendArrows(step, reached, d)
				}
				d.pass(step.Node(), reached)
			}
			visit(step.Inner(), reached)
		}
	}
	visit(s.batch.Top, s.batch.Hosts)
}

func hasArrows(n *playbook.Node) bool {
	return n.Kind == playbook.Task && n.Get(playbook.DelegateTo) != nil
}

func (s *Seer) sendArrows(step *outline.Step, hosts []*ledger.Host, d *doubt) {
	if !hasArrows(step.Node()) {
		return
	}
	t := s.look(step, hosts)
	if t == nil {
		return
	}
	found := arrows(&view{task: t, doubt: d})
	delete(s.unsure, step)
	if slices.ContainsFunc(found, func(a event.Arrow) bool { return a.Maybe || a.Written != "" }) {
		s.unsure[step] = true
	}
	if len(found) == 1 && found[0].Delegate != "" {
		found[0].Always = isSameForAll(step.Node().Get(playbook.DelegateTo))
	}
	s.project.Stream.Send(event.Event{Type: event.TypeForecast, Row: step.Row, Arrows: found})
}

// isSameForAll reports whether delegate_to is a plain name, or reads only the inventory's groups.
func isSameForAll(delegate any) bool {
	text, ok := delegate.(*templating.Text)
	if !ok || !text.IsTemplate() {
		return true
	}
	return !slices.ContainsFunc(templating.Names(text), func(path string) bool { return !strings.HasPrefix(path+".", "groups.") })
}

// shaft is an arrow without its hosts.
type shaft struct {
	delegate, written string
	maybe, facts      bool
	flow              event.Flow
}

func arrows(v *view) []event.Arrow {
	var found []event.Arrow
	index := map[shaft]int{}
	for _, h := range v.task.Workers() {
		for _, seen := range v.of(h) {
			k, ok := seen.shaft()
			if !ok {
				continue
			}
			i, known := index[k]
			if !known {
				i, index[k] = len(found), len(found)
				found = append(found, event.Arrow{Delegate: k.delegate, Written: k.written, Maybe: k.maybe, Facts: k.facts, Flow: k.flow})
			}
			if from := found[i].Hosts; from == nil || from[len(from)-1] != h.Name {
				found[i].Hosts = append(from, h.Name)
			}
		}
	}
	return found
}

func (s sight) shaft() (shaft, bool) {
	rt := s.turn.Route
	if rt == nil || s.skipped() {
		return shaft{}, false
	}
	k := shaft{delegate: rt.Delegate.Value, maybe: s.whenUnsure || s.loopUnsure, facts: rt.FactsTo != "" && rt.FactsTo != rt.Host, flow: rt.Flow}
	if s.routeUnsure || s.turn.RouteErr != nil && k.delegate == "" || s.loopUnsure && strings.Contains(rt.Delegate.Written, "{") {
		k.delegate, k.written = "", templating.Str(s.hostTask.Unrendered(playbook.DelegateTo))
		return k, true
	}
	return k, rt.Delegated()
}

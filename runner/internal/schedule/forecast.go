package schedule

import (
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/runner/internal/playbook"
	"playhead/templating"
)

// soon is how many unsure forecasts are made again after a task. Each stop makes them all again.
const soon = 3

// forecast sends the arrows of the tasks that have not begun: all of them, or the next few that were not sure.
func (b *batch) forecast(onlyUnsure bool) {
	if !b.Forecasts {
		return
	}
	b.forecasting.Lock()
	defer b.forecasting.Unlock()
	d, left := &doubt{}, soon
	var visit func(steps []*step, hosts []*host)
	visit = func(steps []*step, hosts []*host) {
		for _, s := range steps {
			if onlyUnsure && left == 0 {
				return
			}
			b.outline.Lock()
			unfolded, reached := slices.Clone(s.unfolded), s.reached
			b.outline.Unlock()
			if reached == nil {
				reached = hosts
			}
			if n := s.node(); !n.Holds() && n.Kind != playbook.Flush && !s.settled.Load() {
				if !s.begun.Load() && (!onlyUnsure || s.unsure.Load()) {
					left--
					b.sendArrows(s, reached, d)
				}
				d.pass(n, reached)
			}
			visit(slices.Concat(unfolded, s.tasks, s.rescue, s.always), reached)
		}
	}
	visit(b.top, b.hosts)
}

// forecastAfter looks again at unsure forecasts, if a task may have supplied what they wait for.
func (t *task) forecastAfter(n *playbook.Node) {
	if again := t.step.settled.Swap(true); again || !t.Forecasts || !t.doubtful.Load() {
		return
	}
	d := &doubt{}
	if d.pass(n, t.hosts[:1]); d.names != nil || d.gathered != nil || d.anyName || d.anyFacts || d.inventory {
		t.forecast(true)
	}
}

// forecastInside sends the arrows of what an include has brought in.
func (b *batch) forecastInside(included *step, hosts []*host) {
	if !b.Forecasts {
		return
	}
	b.outline.Lock()
	included.reached = slices.Concat(included.reached, hosts)
	hosts = included.reached
	b.outline.Unlock()
	// Hosts that go at their own pace arrive one by one, so only each doubling is worth another look.
	if n := len(hosts); b.free() && n&(n-1) != 0 && n != len(b.hosts) {
		return
	}
	d := &doubt{}
	for s := range leaves(included.tasks) {
		if !s.begun.Load() {
			b.sendArrows(s, hosts, d)
		}
		d.pass(s.node(), hosts)
	}
}

// leaves yields the steps that hosts take, in order.
func leaves(steps []*step) func(yield func(*step) bool) {
	return func(yield func(*step) bool) {
		for _, s := range steps {
			if n := s.node(); !n.Holds() && n.Kind != playbook.Flush && !yield(s) {
				return
			}
			for inner := range leaves(slices.Concat(s.tasks, s.rescue, s.always)) {
				if !yield(inner) {
					return
				}
			}
		}
	}
}

// lookAhead readies a step for the hosts that are still in the play, running nothing. It may give nil.
func (b *batch) lookAhead(s *step, hosts []*host) *task {
	if hosts = only(hosts, func(h *host) bool { return !h.removed.Load() }); len(hosts) == 0 {
		return nil
	}
	f := b.formOf(s.node())
	f.env = quiet(f.env)
	t, _ := (&walker{batch: b}).newTask(s, f, hosts)
	if t != nil && b.free() {
		t.once = false
	}
	return t
}

func hasArrows(n *playbook.Node) bool {
	return n.Kind == playbook.Task && n.Get(playbook.DelegateTo) != nil
}

func (b *batch) sendArrows(s *step, hosts []*host, d *doubt) {
	if !hasArrows(s.node()) {
		return
	}
	if t := b.lookAhead(s, hosts); t != nil {
		b.Stream.Send(event.Event{Type: event.TypeForecast, Row: s.row, Arrows: t.arrows(d)})
	}
}

func (t *task) arrows(d *doubt) (arrows []event.Arrow) {
	type key struct {
		delegate, written string
		maybe, facts      bool
		flow              event.Flow
	}
	index, unsure := map[key]int{}, false
	for _, h := range t.workers() {
		for _, sight := range t.preview(h, d) {
			rt := sight.route
			if rt == nil || sight.skipped() {
				continue
			}
			k := key{delegate: rt.Delegate.Value, maybe: sight.whenUnsure || sight.loopUnsure, facts: rt.FactsTo != "" && rt.FactsTo != h.name, flow: rt.Flow}
			if sight.routeUnsure || sight.routeErr != nil && k.delegate == "" || sight.loopUnsure && strings.Contains(rt.Delegate.Written, "{") {
				k.delegate, k.written = "", templating.Str(t.node.Get(playbook.DelegateTo).Value)
			} else if !rt.Delegated() {
				continue
			}
			unsure = unsure || k.maybe || k.written != ""
			i, seen := index[k]
			if !seen {
				i, index[k] = len(arrows), len(arrows)
				arrows = append(arrows, event.Arrow{Delegate: k.delegate, Written: k.written, Maybe: k.maybe, Facts: k.facts, Flow: k.flow})
			}
			if from := arrows[i].Hosts; from == nil || from[len(from)-1] != h.name {
				arrows[i].Hosts = append(from, h.name)
			}
		}
	}
	if t.step.unsure.Store(unsure); unsure {
		t.doubtful.Store(true)
	}
	return arrows
}

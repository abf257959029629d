package lookahead

import (
	"playhead/runner/event"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/turn"
	"playhead/templating"
)

// HasArrows reports whether a task may run on another host than its own.
func HasArrows(n *playbook.Node) bool {
	return n.Kind == playbook.Task && n.Get(playbook.DelegateTo) != nil
}

// Arrows gathers one task's arrows, with the hosts that go the same way together.
type Arrows struct {
	List  []event.Arrow
	index map[arrowKey]int
}

type arrowKey struct {
	delegate, written string
	maybe, facts      bool
	flow              event.Flow
}

// Add takes in a previewed turn. possible says that the host may not reach it.
func (a *Arrows) Add(item turn.Item, possible bool) {
	rt := item.Route
	if rt == nil || item.Skipped() {
		return
	}
	key := arrowKey{
		delegate: rt.Delegate.Value, maybe: possible || item.Unknown.Whether() != "",
		facts: rt.FactsTo != "" && rt.FactsTo != rt.Host, flow: rt.Flow,
	}
	if item.Unknown.Route != "" || item.RouteErr != nil && key.delegate == "" {
		key.delegate, key.written = "", templating.Str(item.Task.Unrendered(playbook.DelegateTo))
	} else if !rt.Delegated() {
		return
	}
	i, known := a.index[key]
	if !known {
		if a.index == nil {
			a.index = map[arrowKey]int{}
		}
		i = len(a.List)
		a.index[key] = i
		a.List = append(a.List, event.Arrow{Delegate: key.delegate, Written: key.written, Maybe: key.maybe, Facts: key.facts, Flow: key.flow})
	}
	if hosts := a.List[i].Hosts; hosts == nil || hosts[len(hosts)-1] != rt.Host {
		a.List[i].Hosts = append(hosts, rt.Host)
	}
}

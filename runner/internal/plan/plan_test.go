package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"playhead/runner/event"
	"playhead/runner/internal/execute"
	"playhead/runner/internal/forks"
	"playhead/runner/internal/hazard"
	"playhead/runner/internal/inspect"
	"playhead/runner/internal/outline/outlinetest"
	"playhead/runner/internal/plan"
	"playhead/runner/internal/playbook"
)

// forecastOf says what a plan makes of the task named "it": who skips it, who may run it, and its arrows.
func forecastOf(t *testing.T, tasks string) string {
	p := outlinetest.Tasks(t, tasks)
	previewer := p.Preparer.Previewer()
	watcher := &hazard.Watcher{Store: p.Store, Stream: p.Stream}
	p.Walk(&plan.Planner{
		Outline: p.Outline, Previewer: previewer, Store: p.Store, Ledger: p.Ledger, Stream: p.Stream, Context: t.Context(),
		Inspector:       &inspect.Inspector{Watcher: watcher, Previewer: previewer, Config: p.Config, Ledger: p.Ledger, Forks: forks.NewLimit(1)},
		Run:             execute.New(p.Router, p.Life, nil, nil).Evaluate,
		AnnouncePlugins: func(*playbook.Node) {},
	}, true)
	var said []string
	for _, e := range p.Events() {
		if e.Type != event.TypeForecast || p.Outline.Step(e.Row).Title() != "it" {
			continue
		}
		if e.Skips != nil {
			said = append(said, fmt.Sprint("skips ", e.Skips))
		}
		for _, unsure := range e.Unsure {
			said = append(said, fmt.Sprint("possible ", unsure.Hosts, ": ", unsure.Reason))
		}
		for _, arrow := range e.Arrows {
			said = append(said, fmt.Sprint(arrow.Hosts, " to '", arrow.Delegate, "'"))
		}
	}
	return strings.Join(said, "; ")
}

func TestWhatAPlanIsSureOf(t *testing.T) {
	for name, c := range map[string]struct{ tasks, want string }{
		"a known fact": {
			"[{set_fact: {to: c}}, {name: it, ping: , delegate_to: '{{ to }}', when: inventory_hostname == 'a'}]", "skips [b c]; [a] to 'c'",
		},
		"a result": {
			"[{name: look, stat: {path: /}, register: r}, {name: it, ping: , when: r.stat.exists}]", "possible [a b c]: 'r' comes from the task 'look'",
		},
		"a set_fact that says in words that it is not cacheable": {
			"[{stat: {path: /}, register: r}, {set_fact: 'x=1 y={{ r }} cacheable=no'}, {name: it, ping: , when: ansible_facts.x is defined}]", "skips [a b c]",
		},
		"a fact for a delegate that may be the controller": {
			"[{name: look, stat: {path: /}, register: r}, {name: set, set_fact: {x: 1}, delegate_to: '{{ r.to }}', delegate_facts: true}," +
				" {name: it, ping: , when: hostvars.localhost.x is defined}]", "possible [a b c]: 'x' comes from the task 'set'",
		},
		"a rescue": {
			"[{block: [{ping: }], rescue: [{name: it, ping: }]}]", "possible [a b c]: it runs only if a task of the block fails",
		},
		"a handler that notifies an earlier one": {
			"[{ping: , notify: second}]\n  handlers: [{name: first, ping: }, {name: second, ping: , notify: first}]\n  post_tasks: [{name: it, ping: , run_once: true}]",
			"possible [a b c]: a handler that notifies an earlier one may put the hosts out of step",
		},
		"a task that notifies once, after its first host may have left for the rescue": {
			"[{block: [{ping: }, {ping: , run_once: true, notify: it}], rescue: [{ping: }]}]\n  handlers: [{name: it, ping: }]",
			"possible [a b c]: it runs only if a task that notifies it changes something",
		},
		"a host that has ended": {"[{meta: end_host, when: inventory_hostname == 'b'}, {name: it, ping: }]", "skips [b]"},
		"a host that may have ended": {
			"[{stat: {path: /}, register: r}, {meta: end_host, when: r.stat.exists}, {name: it, ping: }]",
			"possible [a b c]: an earlier end_host may end the host",
		},
	} {
		if got := forecastOf(t, " "+c.tasks); got != c.want {
			t.Errorf("after %s it says: %s\nwant: %s", name, got, c.want)
		}
	}
}

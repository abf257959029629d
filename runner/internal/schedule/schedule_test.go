package schedule_test

import (
	"slices"
	"strings"
	"testing"

	"playhead/runner/internal/ledger"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/outline/outlinetest"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/schedule"
	"playhead/runner/internal/turn"
	"playhead/templating"
)

// script is a performer that runs nothing. A task fails for the hosts that its argument `fails` lists, and changes any other.
type script struct {
	*outlinetest.Project
	done []string // each TASK:HOSTS
}

func (s *script) OpenPlay(e outline.Entry) (*outline.Play, error) {
	play, err := s.Outline.Open(e)
	if err != nil {
		return nil, err
	}
	return play, play.Decide()
}

func (*script) BeginBatch(*outline.Batch) {}
func (*script) EndBatch(*outline.Batch)   {}

func (*script) Independently(_ *outline.Batch, hosts []*ledger.Host, walk func([]*ledger.Host)) {
	for i := range hosts {
		walk(hosts[i : i+1])
	}
}

func (s *script) Perform(step *outline.Step, hosts []*ledger.Host, _ schedule.Place) (*turn.Task, []*ledger.Cell, error) {
	t, err := s.Preparer.Task(s.Life.Work(), step, hosts)
	if err != nil {
		return nil, nil, err
	}
	s.Ledger.Reach(hosts, step.Row)
	var cells []*ledger.Cell
	for _, h := range t.Workers() {
		task, cell := t.For(h), t.Cell(h)
		prepared := task.Prepare()
		outcome := prepared.Ready
		if outcome == nil {
			fails := strings.Contains(templating.Str(prepared.Args.Value("fails")), h.Name)
			outcome = prepared.Outcome(templating.DictOf("changed", true, "failed", fails))
		}
		task.Complete(outcome)
		s.Ledger.Commit(cell, &ledger.Turn{Effects: task.Effects(outcome)})
		s.Ledger.Finish(cell, nil)
		cells = append(cells, cell)
	}
	if t.Node.Kind == playbook.Task {
		s.done = append(s.done, t.Title+":"+strings.Join(ledger.Names(t.Workers()), ""))
	}
	return t, cells, nil
}

func TestWhichHostsReachWhichTask(t *testing.T) {
	const ignoredForA = `{name: one, do: {fails: ab}, ignore_errors: "{{ inventory_hostname == 'a' }}"}`
	for name, c := range map[string]struct {
		keywords, tasks, want string
		exit                  int
	}{
		"a failed host leaves":  {"", "[{name: one, do: {fails: b}}, {name: two, do: }]", "one:abc two:ac", 2},
		"batches":               {"serial: [1, 2]", "[{name: one, do: }, {name: two, do: }]", "one:a two:a one:bc two:bc", 0},
		"a lost batch ends all": {"serial: 1", "[{name: one, do: {fails: b}}]", "one:a one:b", 2},
		"free":                  {"strategy: free", "[{name: one, do: {fails: b}}, {name: two, do: }]", "one:a two:a one:b one:c two:c", 2},
		"run_once":              {"", "[{name: one, do: {fails: a}}, {name: two, do: , run_once: true}]", "one:abc two:b", 2},
		"any_errors_fatal":      {"any_errors_fatal: true", "[{name: one, do: {fails: b}}, {name: two, do: }]", "one:abc", 2},
		"max_fail_percentage":   {"max_fail_percentage: 30", "[{name: one, do: {fails: b}}, {name: two, do: }]", "one:abc", 2},
		"under free, a run_once task fails the hosts that have not finished": {
			"strategy: free", "[{name: one, do: {fails: b}, run_once: true}, {name: two, do: }]", "one:a two:a one:b", 2,
		},
		"rescue and always": {
			"", "[{block: [{name: one, do: {fails: b}}, {name: two, do: }], rescue: [{name: save, do: }], always: [{name: tidy, do: }]}, {name: last, do: }]",
			"one:abc two:ac save:b tidy:abc last:abc", 0,
		},
		"a host that any_errors_fatal fails from a rescue takes it too, and all run the always": {
			"", "[{block: [{name: one, do: {fails: b}}], rescue: [{name: save, do: {fails: abc}, any_errors_fatal: true}], always: [{name: tidy, do: }]}]",
			"one:abc save:b save:ac tidy:abc", 2,
		},
		"handlers run once, in their own order": {
			"handlers: [{name: first, do: }, {name: second, do: }]",
			"[{name: one, do: {fails: c}, notify: [second, first]}, {name: two, do: , notify: first}]", "one:abc two:ab first:ab second:ab", 2,
		},
		"force_handlers": {
			"force_handlers: true\n  handlers: [{name: first, do: }]", "[{name: one, do: , notify: first}, {name: two, do: {fails: c}}]",
			"one:abc two:abc first:abc", 2,
		},
		"max_fail_percentage counts a host that force_handlers has nothing to run for": {
			"force_handlers: true\n  max_fail_percentage: 30", "[{name: one, do: {fails: b}}, {name: two, do: }]", "one:abc", 2,
		},
		"but not one that has a handler to run": {
			"force_handlers: true\n  max_fail_percentage: 30\n  handlers: [{name: first, do: }]",
			"[{name: one, do: , notify: first}, {name: two, do: {fails: b}}, {name: three, do: }]", "one:abc two:abc three:ac first:abc", 2,
		},
		"past max_fail_percentage, a host whose failure was ignored runs one more task": {
			"max_fail_percentage: 30", "[" + ignoredForA + ", {name: two, do: }, {name: three, do: }]", "one:abc two:a", 2,
		},
		"but no handler": {
			"max_fail_percentage: 30\n  handlers: [{name: first, do: }]", "[{name: zero, do: , notify: first}, " + ignoredForA + "]", "zero:abc one:abc", 2,
		},
		"and if that fails, the first task of its rescue": {
			"max_fail_percentage: 30", "[" + ignoredForA + ", {block: [{name: two, do: {fails: a}}], rescue: [{name: save, do: }, {name: more, do: }]}]",
			"one:abc two:a save:a", 2,
		},
		"end_host":   {"", "[{meta: end_host, when: inventory_hostname == 'b'}, {name: one, do: }]", "one:ac", 0},
		"end_play":   {"serial: 1", "[{name: one, do: }, {meta: end_play}, {name: two, do: }]", "one:a", 0},
		"an include": {"", "[{include_tasks: more.yml, when: inventory_hostname != 'a'}, {name: last, do: }]", "more:bc last:abc", 0},
	} {
		t.Run(name, func(t *testing.T) {
			s := &script{Project: outlinetest.Load(t, "- hosts: all\n  gather_facts: false\n  "+c.keywords+"\n  tasks: "+c.tasks+"\n-- more.yml --\n- {name: more, do: }\n")}
			result := s.Walk(s, false)
			if got := strings.Join(s.done, " "); got != c.want || result.Exit != c.exit {
				t.Errorf("got %s, and the status %d\nwant %s, and %d", got, result.Exit, c.want, c.exit)
			}
		})
	}
}

func TestAPerformerThatPredictsIsTakenThroughEveryRescue(t *testing.T) {
	s := &script{Project: outlinetest.Tasks(t, " [{block: [{name: one, do: }], rescue: [{name: save, do: }]}]")}
	s.Walk(s, true)
	if !slices.Equal(s.done, []string{"one:abc", "save:abc"}) {
		t.Error(s.done)
	}
}

func TestARewindStartsNothingMoreNotEvenAnAlways(t *testing.T) {
	s := &script{Project: outlinetest.Tasks(t, " [{block: [{name: one, do: }], always: [{name: tidy, do: }]}]")}
	s.Life.SetRewinding(true)
	if s.Walk(s, false); s.done != nil {
		t.Error(s.done)
	}
}

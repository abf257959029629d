package turn_test

import (
	"slices"
	"testing"

	"playhead/runner/internal/ledger"
	"playhead/runner/internal/outline/outlinetest"
	"playhead/runner/internal/turn"
	"playhead/templating"
)

func TestADelegatedTurnHasItsOwnHostsVariablesAndTheDelegatesAddress(t *testing.T) {
	p := outlinetest.Tasks(t, `
  - {name: drain, command: "drain {{ inventory_hostname }}", delegate_to: "{{ groups.all[2] }}"}
-- host_vars/c.yml --
ansible_host: 192.0.2.3
`)
	prepared := p.Task("drain", "a").Prepare()
	if got := templating.Str(prepared.Args.Value("_raw_params")); got != "drain a" || prepared.Route.Place() != "192.0.2.3:22" {
		t.Errorf("it runs %q on %s", got, prepared.Route.Place())
	}
}

func TestAFalseConditionKeepsTheArgumentsFromBeingRendered(t *testing.T) {
	p := outlinetest.Tasks(t, ` [{name: one, command: "{{ missing }}", when: inventory_hostname == 'b'}]`)
	if !p.Task("one", "a").Prepare().Skipped() {
		t.Error("a does not skip it")
	}
	if err := p.Task("one", "b").Prepare().Err(); !turn.IsUndefined(err) {
		t.Errorf("b gets %v", err)
	}
}

func TestAnItemIsKnownByItsValueWhereverItStands(t *testing.T) {
	p := outlinetest.Tasks(t, ` [{name: one, command: x, loop: "{{ [1, 2, 2] if inventory_hostname == 'a' else [2, 1] }}"}]`)
	ids := func(host string) (ids []string) {
		for task := p.Task("one", host); ; task.Index++ {
			task.Prepare()
			if ids = append(ids, task.ItemID()); task.Last() {
				return ids
			}
		}
	}
	if a, b := ids("a"), ids("b"); !slices.Equal(b, []string{a[1], a[0]}) || a[1] == a[2] {
		t.Errorf("a has %v, and b %v", a, b)
	}
}

func TestATasksKeywordsJudgeItsResult(t *testing.T) {
	for keywords, want := range map[string]ledger.Verdict{
		"tags: none":                              {Changed: true, Failed: true},
		"ignore_errors: true":                     {Changed: true, Failed: true, Ignored: true},
		"register: r, failed_when: r.rc > 3":      {Changed: true},
		"failed_when: false, changed_when: false": {},
	} {
		task := outlinetest.Tasks(t, " [{name: one, command: x, "+keywords+"}]").Task("one", "a")
		o := task.Prepare().Outcome(templating.DictOf("changed", true, "rc", 3))
		task.ApplyConditions(o)
		task.Complete(o)
		if o.Verdict != want {
			t.Errorf("%s gives %+v, want %+v", keywords, o.Verdict, want)
		}
	}
}

func TestAPreviewRunsNoLookupAndSaysSo(t *testing.T) {
	task := outlinetest.Tasks(t, ` [{name: one, command: "{{ lookup('pipe', 'exit 1') }}"}]`).Task("one", "a")
	if prepared := task.Task.Quiet().For(task.Host).Prepare(); prepared.Unknown.Args == "" || prepared.Err() != nil {
		t.Errorf("it is unknown because %q, with the error %v", prepared.Unknown.Args, prepared.Err())
	}
}

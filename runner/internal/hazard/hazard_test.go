package hazard

import (
	"slices"
	"strings"
	"testing"

	"playhead/runner/event"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/vars"
	"playhead/runner/internal/vars/varstest"
	"playhead/templating"
)

// Each kind is tried in a real run, beside its innocent look-alikes, in runner/hazard_test.go.

const project = `
-- hosts --
web1
-- site.yml --
- hosts: all
  vars: {once: "false"}
  tasks:
    - {name: text, ping: , run_once: "{{ once }}"}
    - {name: boolean, ping: , run_once: "{{ once | bool }}"}
    - {name: silenced, ping: , run_once: "{{ once }}", vars: {playhead_silence: "shared-file, text-is-true"}}
    - {name: hidden, ping: , no_log: true}
`

type bench struct {
	*varstest.Project
	watcher *Watcher
}

func newBench(t *testing.T) bench {
	p := varstest.Load(t, project)
	return bench{p, &Watcher{Store: p.Store, Stream: emit.New("", nil, false)}}
}

func (b bench) task(name string, row int) *Task {
	n := b.Task(name)
	return &Task{Node: n, Pos: n.Pos, Row: row, Title: name, Hosts: 2, Scope: b.Scope(name, "web1"), Env: b.Env}
}

func (b bench) reports(t *testing.T) (said []event.Event) {
	b.watcher.Stream.Log.Close()
	for e := range b.watcher.Stream.Log.Subscribe(t.Context(), 1) {
		said = append(said, e)
	}
	return said
}

func TestAHazardIsSaidOnceAndBelongsToItsFirstRow(t *testing.T) {
	b := newBench(t)
	var kinds []string
	for _, row := range []int{1, 1, 2} {
		kinds = append(kinds, b.watcher.Written(b.task("text", row)))
	}
	if !slices.Equal(kinds, []string{TextIsTrue, TextIsTrue, ""}) {
		t.Errorf("the rows got %q", kinds)
	}
	said := b.reports(t)
	if len(said) != 1 || said[0].Kind != TextIsTrue || said[0].Pos.Line != 4 || said[0].Fix == "" {
		t.Errorf("said %+v", said)
	}
}

func TestNothingIsSaidOfAnInnocentOrSilencedTask(t *testing.T) {
	b := newBench(t)
	b.watcher.Written(b.task("boolean", 1))
	b.watcher.Written(b.task("silenced", 2))
	b.watcher.Silenced = []string{"all"}
	b.watcher.Written(b.task("text", 3))
	if said := b.reports(t); said != nil {
		t.Errorf("said %+v", said)
	}
}

func TestASetFactIsInVainOnlyIfItsValueIsLost(t *testing.T) {
	for value, want := range map[string]string{"1.0": "", "2.0": SetInVain} {
		b := newBench(t)
		b.Store.Extra = []vars.Layer{{Origin: "-e", Vars: templating.DictOf("version", "1.0")}}
		task := b.task("boolean", 1)
		if got := b.watcher.After(task, Turn{Host: "web1", Scope: task.Scope, Sets: templating.DictOf("version", value)}); got != want {
			t.Errorf("setting %s gives %q", value, got)
		}
	}
}

func TestTheArgumentsOfANoLogTaskAreNotQuoted(t *testing.T) {
	b := newBench(t)
	if got := shown(b.task("hidden", 1), "/etc/s3cret"); strings.Contains(got, "s3cret") {
		t.Errorf("shown as %q", got)
	}
	if got := shown(b.task("text", 1), "/etc/motd"); got != "/etc/motd" {
		t.Errorf("shown as %q", got)
	}
}

func TestASlipIsNotAnotherName(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want bool
	}{{"lb-main", "lb-mian", true}, {"bastion", "bastoin", true}, {"proxy", "prox", true}, {"db", "lb", false}, {"web", "wiki", false}} {
		if isTypoOf(c.a, c.b) != c.want {
			t.Errorf("%s and %s", c.a, c.b)
		}
	}
}

package runner_test

import (
	"slices"
	"strings"
	"testing"

	"playhead/runner/event"
)

// remoteHosts is only ever planned for, so nothing dials it.
const remoteHosts = "\n-- hosts --\n[web]\nweb1\nweb2\n[balancers]\nlb1\n[db]\ndatabase\n"

// deadHost is on the loopback address, on a port that nothing listens to.
const deadHost = "\n-- hosts --\n[web]\na ansible_connection=local\nb ansible_connection=local\n[db]\ndead ansible_host=127.0.0.1 ansible_port=1\n"

// Each mistake comes with its correct look-alikes, made by replacing a part of it, which must stay silent.
var mistakes = []struct {
	kind, play, task, hosts, says string
	live, liveOnly                bool
	fixed                         [][2]string
}{
	{
		kind: "shared-file", task: `{lineinfile: {path: pool, line: "{{ inventory_hostname }}", create: true}, delegate_to: localhost}`,
		live: true, says: "a, b and c edit pool on the controller",
		fixed: [][2]string{{"delegate_to", "throttle: 1, delegate_to"}, {"path: pool", `path: "{{ inventory_hostname }}"`}, {"delegate_to", "run_once: true, delegate_to"}},
	},
	{
		kind: "overwritten-file", task: `{copy: {dest: last, content: "{{ inventory_hostname }}"}, delegate_to: localhost}`,
		live: true, says: "different content to last",
		fixed: [][2]string{{`content: "{{ inventory_hostname }}"`, "content: same"}, {"dest: last", `dest: "{{ inventory_hostname }}"`}},
	},
	{
		kind: "overwritten-file", task: `{template: {src: last.j2, dest: last, variable_start_string: "[[", variable_end_string: "]]"}, delegate_to: localhost}`,
		hosts: remoteHosts + "-- last.j2 --\n[[ inventory_hostname ]] {{ ansible_play_name }}\n", says: "different content to last",
		fixed: [][2]string{{"[[ inventory_hostname ]] {{ ansible_play_name }}", "{{ inventory_hostname }}"}},
	},
	{
		kind: "facts-not-gathered", task: `{debug: {msg: "{{ hostvars.b.ansible_hostname }}"}}`, live: true, says: "ansible_hostname",
		fixed: [][2]string{{"gather_facts: false", "gather_facts: true"}, {"hostname }}", "hostname | default('') }}"}, {"ansible_hostname", "other_name"}},
	},
	{
		kind: "facts-on-wrong-host", task: `{setup: , delegate_to: database}`, hosts: remoteHosts, says: "The facts of database replace those of web1",
		fixed: [][2]string{{"delegate_to", "delegate_facts: true, delegate_to"}, {"database}", `"{{ inventory_hostname }}"}`}},
	},
	{
		kind: "wrong-machine", play: "connection: local", task: `{ping: , delegate_to: lb1}`, hosts: remoteHosts, says: "runs on the controller",
		fixed: [][2]string{{"to: lb1", "to: localhost"}, {"delegate_to", "connection: ssh, delegate_to"}},
	},
	{
		kind: "wrong-machine", task: `{ping: , delegate_to: lb1}`, hosts: remoteHosts + "[all:vars]\nansible_host={{ inventory_hostname }}.lan\n", says: "reaches web1.lan",
		fixed: [][2]string{{"\nlb1\n", "\nlb1 ansible_host=lb1.lan\n"}},
	},
	{
		kind: "wrong-machine", task: `{ping: , delegate_to: lb1}`, hosts: remoteHosts + "[all:vars]\nansible_host=None\n", says: "null or omitted",
		fixed: [][2]string{{"\nlb1\n", "\nlb1 ansible_host=lb1.lan\n"}},
	},
	{
		kind: "unknown-delegate", task: `{ping: , delegate_to: databsae}`, hosts: remoteHosts, says: "though database is",
		fixed: [][2]string{{"databsae", "database"}, {"databsae", "web3"}, {"databsae", "backup.example.org"}},
	},
	{
		kind: "unknown-delegate", task: `{ping: , delegate_to: balancers}`, hosts: remoteHosts, says: "is a group",
		fixed: [][2]string{{"to: balancers", `to: "{{ groups.balancers[0] }}"`}},
	},
	{
		kind: "unknown-delegate", task: `{ping: , delegate_to: "groups.db[0]"}`, hosts: remoteHosts, says: "no braces",
		fixed: [][2]string{{"groups.db[0]", "{{ groups.db[0] }}"}},
	},
	{
		kind: "delegate-before-when", task: `{ping: , delegate_to: "{{ peer }}", when: peer is defined}`, live: true, says: "although its when is false",
		fixed: [][2]string{{"{{ peer }}", "{{ peer | default(omit) }}"}, {"peer is defined", "true"}},
	},
	{
		kind: "become-on-controller", play: "become: true", task: `{ping: , delegate_to: localhost}`, hosts: remoteHosts, says: "inherits become from the play",
		fixed: [][2]string{{"delegate_to", "become: false, delegate_to"}, {"delegate_to", "become: true, delegate_to"}, {"ping: ", "synchronize: {src: a, dest: b}"}, {"to: localhost", "to: lb1"}},
	},
	{
		kind: "repeated-on-delegate", task: `{command: echo reload, delegate_to: localhost}`, live: true, says: "once for each of a, b and c",
		fixed: [][2]string{{"delegate_to", "run_once: true, delegate_to"}, {"echo reload", `"echo {{ inventory_hostname }}"`}, {"delegate_to", "changed_when: false, delegate_to"}},
	},
	{
		kind: "handler-elsewhere", play: "handlers: [{name: h, ping: }]", hosts: remoteHosts, says: "changes lb1, but its handler 'h' runs on web1",
		task:  `{file: {path: "{{ inventory_hostname }}", state: touch}, delegate_to: lb1, notify: h}`,
		fixed: [][2]string{{"name: h,", "name: h, delegate_to: lb1, run_once: true,"}, {"to: lb1", "to: localhost"}},
	},
	{
		kind: "run-once-repeats", play: "serial: 1", task: `{command: echo migrate, run_once: true}`, live: true, says: "again for b in batch 2",
		fixed: [][2]string{{"serial: 1", "serial: 9"}, {"run_once", `when: "inventory_hostname == ansible_play_hosts_all[0]", run_once`}},
	},
	{
		kind: "run-once-repeats", play: "strategy: free", task: `{command: echo migrate, run_once: true}`, live: true, says: "unless the strategy is linear",
		fixed: [][2]string{{"free", "linear"}},
	},
	{
		kind: "run-once-skipped", task: `{ping: , run_once: true, when: "inventory_hostname == 'b'"}`, live: true, says: "false for a, though it is true for b",
		fixed: [][2]string{{"'b'", "'a'"}, {"'b'", "'nobody'"}, {"run_once: true", "run_once: false"}},
	},
	{
		kind: "hosts-dropped", task: `{command: "false", run_once: true}`, liveOnly: true, says: "takes b and c out of the play",
		fixed: [][2]string{{"run_once", "ignore_errors: true, run_once"}, {"run_once: true", "run_once: false"}, {`command: "false"`, "fail: {msg: gate}"}},
	},
	{
		kind: "hosts-dropped", task: `{ping: , delegate_to: dead}`, hosts: deadHost, liveOnly: true, says: "The delegate dead is unreachable",
		fixed: [][2]string{{"delegate_to", "ignore_unreachable: true, delegate_to"}},
	},
	{
		kind: "empty-is-none", task: `{debug: {msg: "{{ 'run ' ~ app.flag }}"}, vars: {app: {flag: "{{ own }}"}, own: "{% if false %}-v{% endif %}"}}`,
		live: true, says: "'own' (play.yml:5) printed nothing",
		fixed: [][2]string{{"{% endif", "{% else %}{{ '' }}{% endif"}, {"'run ' ~ ", ""}, {`"{{ own }}"`, "null"}},
	},
	{
		kind: "empty-is-none", task: `{copy: {dest: made, content: "{% if false %}-v{% endif %}"}, run_once: true, ignore_errors: true}`, live: true, says: "printed nothing",
		fixed: [][2]string{{"if false", "if true"}},
	},
	{
		kind: "text-is-no-list", task: `{debug: {msg: "{% for p in ports %}{{ p }}{% endfor %}"}, vars: {ports: "[80, 443]"}}`, live: true, says: "'ports' (play.yml:5)",
		fixed: [][2]string{{"in ports", "in ports | from_yaml"}, {`"[80, 443]"`, "[80, 443]"}, {"[80, 443]", "[main]"}},
	},
	{
		kind: "text-is-no-list", task: `{debug: , with_items: "{{ ports }}", vars: {ports: "[80, 443]"}}`, live: true, says: "'ports'",
		fixed: [][2]string{{`"[80, 443]"`, `["[80, 443]"]`}, {`"{{ ports }}"`, `["{{ ports }}"]`}},
	},
	{
		kind: "first-host-decides", task: `{meta: end_play, when: inventory_hostname == 'a'}`, live: true, says: "so it ends b and c too",
		fixed: [][2]string{{"end_play", "end_host"}, {"== 'a'", "!= 'z'"}, {"'a'", "ansible_play_batch.0"}},
	},
	{
		kind: "unreachable-escapes", task: `{ping: , register: up, until: up is reachable}`, hosts: remoteHosts, says: "not tried again",
		fixed: [][2]string{{"reachable", "success"}},
	},
}

func hazardsOf(t *testing.T, text string, plan bool) events {
	t.Helper()
	o := project(t, text)
	o.Plan = plan
	all := play(t, o)
	if failures := all.of(event.TypeError); len(failures) > 0 {
		t.Fatal(failures.story())
	}
	return all.of(event.TypeHazard)
}

func TestEachHazardIsCaughtOnceAndItsLookAlikesAreNot(t *testing.T) {
	for _, m := range mistakes {
		text := "- hosts: web\n  gather_facts: false\n  " + m.play + "\n  tasks:\n  - " + m.task + m.hosts
		for mode, plan := range map[string]bool{"plan": true, "run": false} {
			if plan && m.liveOnly || !plan && !m.live && !m.liveOnly {
				continue
			}
			t.Run(m.kind+"/"+mode, func(t *testing.T) {
				t.Parallel()
				found := hazardsOf(t, text, plan)
				if len(found) != 1 || found[0].Kind != m.kind || found[0].Fix == "" || found[0].Pos.Line != 5 {
					t.Fatalf("found %s", found.json(t))
				}
				contains(t, found[0].Message, m.says)
				silenced := [2]string{"  tasks:", "  vars: {playhead_silence: " + m.kind + "}\n  tasks:"}
				for _, change := range append(slices.Clone(m.fixed), silenced) {
					if found := hazardsOf(t, strings.Replace(text, change[0], change[1], 1), plan); len(found) > 0 {
						t.Errorf("with %q: %s", change[1], found[0].Message)
					}
				}
			})
		}
	}
}

func TestAPlanForeseesArrowsAndHasNoEffect(t *testing.T) {
	t.Parallel()
	o := project(t, `
- hosts: web
  tasks:
  - {command: touch ran, register: found}
  - {ping: , delegate_to: "{{ item }}", loop: [lb1, database]}
  - {ping: , delegate_to: "{{ found.stdout }}"}
  - {ping: , delegate_to: lb1, when: found.rc == 0}
  - {ping: , delegate_to: "{{ lookup('pipe', 'touch ran; echo lb1') }}"}
  - {include_tasks: inner.yml, when: "inventory_hostname == 'web2'"}
-- inner.yml --
- {ping: , delegate_to: web1}`+remoteHosts)
	o.Plan = true
	all := play(t, o)
	var arrows []string
	for _, e := range all.of(event.TypeForecast) {
		for _, a := range e.Arrows {
			arrows = append(arrows, strings.Join(a.Hosts, ",")+">"+a.Delegate+a.Written+map[bool]string{true: "?"}[a.Maybe])
		}
	}
	want := []string{
		"web1,web2>lb1", "web1,web2>database", "web1,web2>{{ found.stdout }}", "web1,web2>lb1?",
		"web1,web2>{{ lookup('pipe', 'touch ran; echo lb1') }}", "web2>web1",
	}
	if !slices.Equal(slices.Compact(arrows), want) {
		t.Errorf("arrows %q, want %q", arrows, want)
	}
	absent(t, o, "ran")
}

func TestAnUndefinedNameSaysWhoHoldsIt(t *testing.T) {
	t.Parallel()
	all := play(t, project(t, `
- hosts: localhost
  gather_facts: false
  tasks: [set_fact: {token: 1}]
- hosts: a
  gather_facts: false
  tasks:
  - {debug: {msg: "{{ only_b }}"}, delegate_to: b, ignore_errors: true}
  - debug: {msg: "{{ token }}"}
-- host_vars/b.yml --
only_b: 1
`))
	contains(t, all.json(t), "the delegate b has 'only_b'", "'token' is held by localhost")
}

func TestRouteNamesEverySource(t *testing.T) {
	t.Parallel()
	o := project(t, `
- hosts: web1
  gather_facts: false
  remote_user: deploy
  become: true
  tasks:
  - block: [{name: drain, ping: , register: drained}]
    delegate_to: "{{ groups.balancers[0] }}"
-- hosts --
web1
[balancers]
lb1 ansible_host=127.0.0.1 ansible_port=1
`)
	o.Step, o.Commands = true, strings.NewReader("route")
	contains(t, strings.Join(strings.Fields(play(t, o).story()), " "),
		"Runs on lb1 delegate_to: {{ groups.balancers[0] }}, from the block play.yml:7",
		"Connects deploy@127.0.0.1:1 address: lb1's ansible_host, from host lb1 hosts:3",
		"user: remote_user, from the play play.yml:3", "Becomes root, by sudo", "Variables web1's", "registered on web1 as drained")
}

func TestPlanKnowsWhoSkips(t *testing.T) {
	o := project(t, tasks(`
    - {ping: , when: inventory_hostname == 'a', register: r}
    - {ping: , when: r is changed}`))
	o.Plan = true
	forecasts := play(t, o).of(event.TypeForecast)
	if len(forecasts) != 2 {
		t.Fatal(forecasts.json(t))
	}
	for _, e := range forecasts {
		if !slices.Equal(e.Skips, []string{"b", "c"}) {
			t.Error(forecasts.json(t))
		}
	}
	if unsure := forecasts[1].Unsure; len(unsure) != 1 || !slices.Equal(unsure[0].Hosts, []string{"a"}) {
		t.Error(forecasts.json(t))
	}
}

func TestHazardsOfPlaysAndIncludes(t *testing.T) {
	const hosts = "\n-- hosts --\n[web]\na\nb\n[web:vars]\nansible_connection=local\nat_once=1\n"
	const inner = "\n-- inner.yml --\n- {debug: {msg: '{{ site }}'}, loop: [logs]}\n"
	const notifies = "tasks: [{command: echo, notify: H, changed_when: n is undefined}, fail: ], handlers: [{name: H, debug: }]"
	for _, m := range []struct {
		kind, play string
		fixed      [][2]string
	}{
		{"play-cannot-see", `serial: "{{ at_once | default(2) }}", tasks: [debug: ]`, [][2]string{{"at_once |", "other |"}, {"at_once |", "hostvars.a.at_once |"}}},
		{"batch-ends-run", "serial: 1, max_fail_percentage: 100, tasks: [debug: ]", [][2]string{{"serial: 1", "serial: 2"}, {"100", "30"}}},
		{"loop-hides-item", `tasks: [{include_tasks: inner.yml, vars: {site: "{{ item }}"}, loop: [shop]}]`, [][2]string{
			{"'{{ site }}'}, loop: [logs]", "'{{ item }}'}, loop: ['{{ site }}']"}, {"loop: [logs]", "loop: [logs], loop_control: {loop_var: dir}"},
		}},
		{"handler-lost", notifies, [][2]string{{", changed_when: n is undefined", ""}, {"n is undefined", "true"}}},
	} {
		t.Run(m.kind, func(t *testing.T) {
			t.Parallel()
			text := "- {hosts: web, gather_facts: false, " + m.play + "}" + hosts + inner
			for _, plan := range []bool{false, m.kind != "handler-lost"} {
				if found := hazardsOf(t, text, plan); len(found) != 1 || found[0].Kind != m.kind {
					t.Errorf("plan %v: found %s", plan, found.json(t))
				}
				for _, change := range m.fixed {
					if found := hazardsOf(t, strings.Replace(text, change[0], change[1], 1), plan); len(found) > 0 {
						t.Errorf("plan %v, with %q: %s", plan, change[1], found[0].Message)
					}
				}
			}
		})
	}
}

func TestAHandlerThatSkipTagsLosesIsReported(t *testing.T) {
	o := project(t, tasks(`
    - {debug: {}, notify: H, changed_when: nothing is undefined}
  handlers: [{name: H, debug: }]`))
	o.SkipTags = []string{"always"}
	found := play(t, o).of(event.TypeHazard)
	if len(found) != 1 || found[0].Kind != event.HazardHandlerLost {
		t.Fatalf("found %s", found.json(t))
	}
	contains(t, found[0].Fix, "--skip-tags always", "flush_handlers")
}

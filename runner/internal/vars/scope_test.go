package vars_test

import (
	"slices"
	"testing"

	"playhead/inventory"
	"playhead/runner/internal/vars"
	"playhead/runner/internal/vars/varstest"
	"playhead/templating"
)

const everyRung = `
-- hosts --
[web]
web1 ip=10.0.0.1
web2 ip=10.0.0.2
[lb]
lb1 ip=10.0.0.9
-- group_vars/all.yml --
x: all
settings: {port: 80, tls: false}
-- group_vars/web.yml --
x: group
settings: {tls: true}
-- host_vars/web1.yml --
x: host
-- more.yml --
x: vars_files
-- roles/app/defaults/main.yml --
x: default
-- roles/app/vars/main.yml --
x: role vars
-- roles/app/tasks/main.yml --
- vars: {x: block}
  block:
    - {name: inside, ping: , vars: {x: task}}
-- site.yml --
- hosts: web
  vars: {x: play, of_play: 1}
  vars_files: [more.yml]
  roles: [{role: app, x: parameter}]
`

var aTask = &vars.Source{Origin: "a task"}

func TestDefinitionsComeInAnsiblesOrder(t *testing.T) {
	p := varstest.Load(t, everyRung)
	p.Store.Extra = []vars.Layer{{Origin: "-e", Vars: templating.DictOf("x", "extra")}}
	web1 := p.Store.Host("web1")
	web1.Put(vars.Override, "x", "debugger", aTask)
	web1.Put(vars.Set, "x", "set_fact", aTask)
	web1.Put(vars.Included, "x", "include_vars", aTask)
	web1.AddFacts(templating.DictOf("x", "fact"), aTask)

	var got []string
	for _, d := range p.Scope("inside", "web1").Definitions("x") {
		got = append(got, templating.Str(d.Value))
	}
	want := []string{
		"debugger", "extra", "parameter", "set_fact", "include_vars", "task", "block", "role vars", "vars_files", "play",
		"fact", "host", "group", "all", "default",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestDictionariesMergeOnlyWhenAsked(t *testing.T) {
	for merge, want := range map[bool]string{false: "{'tls': True}", true: "{'port': 80, 'tls': True}"} {
		p := varstest.LoadWith(t, everyRung, inventory.Options{Merge: merge})
		if got := p.Render("{{ settings }}", p.Scope("inside", "web1")); got != want {
			t.Errorf("merge %v gives %s", merge, got)
		}
	}
}

func TestAFactNeitherSteersAConnectionNorIsATemplate(t *testing.T) {
	p := varstest.Load(t, everyRung)
	p.Store.Host("web1").AddFacts(templating.DictOf(
		"ansible_host", "elsewhere", "ansible_become_user", "root", "ansible_python_interpreter", "/tmp/x",
		"inventory_hostname", "web2", "motd", "{{ 6 * 7 }}",
	), aTask)
	scope := p.Scope("inside", "web1")
	for _, name := range []string{"ansible_host", "ansible_become_user", "ansible_python_interpreter"} {
		if d, defined := scope.Winner(name); defined {
			t.Errorf("%s became %v", name, d.Value)
		}
	}
	if got := p.Render("{{ inventory_hostname }} {{ motd }}", scope); got != "web1 {{ 6 * 7 }}" {
		t.Errorf("got %q", got)
	}
}

func TestADelegateHasItsOwnVariablesAndTheHostsName(t *testing.T) {
	p := varstest.Load(t, everyRung)
	scope := p.Scope("inside", "web1").With(templating.DictOf("item", "a"))
	delegate, err := scope.Delegate(p.Store.Host("lb1"))
	if err != nil {
		t.Fatal(err)
	}
	if got := p.Render("{{ ip }} {{ inventory_hostname }} {{ item }} {{ of_play }}", delegate); got != "10.0.0.9 web1 a 1" {
		t.Errorf("got %q", got)
	}
}

func TestHostvarsLacksThePlayAndSeesEachChange(t *testing.T) {
	p := varstest.Load(t, everyRung)
	const template = "{{ groups.web | map('extract', hostvars, 'ip') | join(' ') }} {{ hostvars.web2.of_play is defined }}"
	expect := func(want string) {
		t.Helper()
		for range 2 { // the second reading is a remembered one
			if got := p.Render(template, p.Scope("inside", "web1")); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	}
	expect("10.0.0.1 10.0.0.2 False")
	p.Store.Host("web2").Put(vars.Set, "ip", "10.9.9.9", aTask)
	expect("10.0.0.1 10.9.9.9 False")
}

func TestReadsAreNotedOnceWithTheirHosts(t *testing.T) {
	p := varstest.Load(t, everyRung)
	var reads vars.Reads
	p.Render("{{ ip }} {{ ip }} {{ hostvars.lb1.ip }} {{ inventory_hostname }}", p.Scope("inside", "web1").Noting(&reads))
	var got []string
	for _, read := range reads.List {
		got = append(got, read.Host.Name+" "+read.Name+"="+templating.Str(read.Value))
	}
	if want := []string{"web1 ip=10.0.0.1", "lb1 ip=10.0.0.9"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestTheFactCacheGetsNothingFromANoLogTask(t *testing.T) {
	var h vars.Host
	h.AddFacts(templating.DictOf("open", 1), aTask)
	h.AddFacts(templating.DictOf("token", "s3cret"), &vars.Source{Hidden: true})
	if got := templating.Repr(h.Kept(func(any) bool { return false })); got != "{'open': 1}" {
		t.Errorf("kept %s", got)
	}
}

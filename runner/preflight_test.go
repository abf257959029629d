package runner_test

import (
	"testing"

	"playhead/runner/event"
)

const pluginFolders = "\n-- filter_plugins/own.py --\n-- test_plugins/own.py --\n-- lookup_plugins/own.py --\n"

func TestAPluginWithoutAnsibleIsNamedBeforeTheRun(t *testing.T) {
	for task, want := range map[string]string{
		"debug: {msg: ['{{ 1 | own }}']}":                    "the filter 'own'",
		"debug: {msg: '{{ 1 if 1 is own else 2 }}'}":         "the test 'own'",
		"debug: {msg: \"{{ lookup('a.b.c') }}\"}":            "the lookup 'a.b.c'",
		"ping:\n      with_community.general.filetree: here": "the lookup 'community.general.filetree'",
	} {
		withTools(t)
		contains(t, playOn(t, project(t, tasks("\n    - ping:\n    - name: the second\n      "+task+pluginFolders)), 4),
			want, "the task 'the second'", "install ansible-core")
	}
}

func TestAPluginThatIsNotReachedNeedsNothing(t *testing.T) {
	withTools(t)
	playOn(t, project(t, tasks(`
    - debug: {msg: '{{ 1 | own }}'}
      when: false
    - debug: {msg: '{{ 1 | own }}'}
      tags: never
    - debug: {msg: '{{ 1 | own }}'}
      loop: []
    - debug: {msg: "{{ 1 if true else 1 | own }} {{ true or 1 is own }} {{ false and lookup('own') }}"}
    - debug: {msg: '{% for x in [] %}{{ x | own }}{% endfor %}{% if false %}{{ 1 | own }}{% endif %}'}
    - block: [ping: ]
      rescue: [debug: {msg: '{{ 1 | own }}'}]
    - meta: end_play
    - debug: {msg: '{{ 1 | own }}'}`+pluginFolders)), 0)
}

func TestAPluginBehindAVariableFailsItsTask(t *testing.T) {
	withTools(t)
	o := project(t, tasks("\n    - debug: var=x\n      vars: {x: '{{ 1 | own }}'}"+pluginFolders))
	contains(t, playOn(t, o, 2), "the filter 'own'", "install ansible-core")
}

func TestPlanListsALookupPlugin(t *testing.T) {
	withTools(t)
	o := project(t, tasks("\n    - debug: {msg: \"{{ lookup('own') }}\"}"+pluginFolders))
	o.Plan = true
	contains(t, playOn(t, o, 0), "the lookup 'own' is not built in")
}

func TestAConnectionPluginInAVariable(t *testing.T) {
	withTools(t, "sh")
	const firstPlay = "- hosts: a\n  gather_facts: false\n  tasks: [ping: ]\n"
	const inventory = "\n-- hosts --\na ansible_connection=local\nwin ansible_connection=winrm\n"
	for name, c := range map[string]struct{ play, refusal string }{
		"gathering":      {"- hosts: all", "'winrm', which the task 'Gathering Facts' uses to reach win"},
		"a task":         {tasks(" [debug: , ping: ]"), "'winrm', which the task 'ping' uses to reach win"},
		"a delegate":     {"- hosts: a\n  tasks: [{ping: , delegate_to: win}]", "to reach its delegate win"},
		"a play's":       {"- hosts: a\n  vars: {ansible_connection: docker}", "'docker'"},
		"in no play":     {"- hosts: a", ""},
		"only delegated": {tasks(" [{ping: , delegate_to: a}, debug: ]"), ""},
		"overridden":     {"- hosts: all\n  vars: {ansible_connection: local}", ""},
		"set first":      {tasks(" [set_fact: ansible_connection=local, ping: ]"), ""},
		"skipped":        {tasks(" [{ping: , when: inventory_hostname == 'a'}]"), ""},
		"run once":       {tasks(" [{ping: , run_once: true}]"), ""},
		"ended":          {tasks(" [{meta: end_host, when: inventory_hostname == 'win'}, ping: ]"), ""},
	} {
		t.Run(name, func(t *testing.T) {
			all := play(t, project(t, firstPlay+c.play+inventory))
			if refused := len(all.of(event.TypeResult)) == 0; refused != (c.refusal != "") || all.exit() != map[bool]int{true: 4}[refused] {
				t.Fatal(all.story())
			}
			contains(t, all.story(), c.refusal)
		})
	}
}

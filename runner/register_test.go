package runner_test

import "testing"

// These follow the changelog of ansible-core 2.21, so no recorded case can have them.

func TestRegisterTakesAMapping(t *testing.T) {
	t.Parallel()
	o := journalled(t, `
- hosts: a
  gather_facts: false
  vars: {count: 1}
  tasks:
  - command: echo hi
    register: {loud: said | upper, said: _task.result.stdout, count: count + 1}
    changed_when: _task.result.stdout != 'hi' or loud != 'HI'
  - command: echo {{ item }}
    loop: [x, y, z]
    loop_control: {break_when: _task.loop_result.results | length == 2}
    when: _task.result.stdout | default('') != 'y'
    register: {last: _task.result.stdout, all: _task.polymorphic_result.results | map(attribute='stdout')}
  - {command: "true", when: false, register: {never: _task.result.stdout}}
  - {name: wrong, command: "true", register: {typo: _task.result.stdoot}, ignore_errors: true}
  - {name: gate, command: test -e ready}
  - {name: show, debug: {msg: "{{ [loud, count, last, all, never, _task is defined] }}"}}
`)
	const want = `{"msg": ["HI", 2, "y", ["x", "y"], null, false]}`
	first := play(t, o)
	contains(t, first.story(), "command: a ok", "wrong: a ignored", "gate: a failed")
	o.write(t, "ready", "")
	contains(t, play(t, reopened(t, o)).story(), want)
}

func TestRegisterRefusesWhatIsNoMapping(t *testing.T) {
	t.Parallel()
	for written, want := range map[string]string{
		"_task": "cannot be registered", "{a-b: x}": "cannot be a variable's name", "{a: [1]}": "needs an expression for 'a'",
	} {
		contains(t, play(t, project(t, tasks("\n    - {ping: , register: "+written+"}"))).story(), want)
	}
}

func TestRescuableDecidesWhatAMissingRoleIs(t *testing.T) {
	t.Parallel()
	for options, exit := range map[string]int{
		"name: absent": 0, "name: absent, rescuable: false": 4,
		"name: there, tasks_from: absent": 4, "name: there, tasks_from: absent, rescuable: true": 0,
	} {
		text := tasks("\n    - {block: [include_role: {"+options+"}], rescue: [debug: ]}") + "\n-- roles/there/tasks/main.yml --\n[]\n"
		play(t, project(t, text)).expectExit(t, exit)
	}
}

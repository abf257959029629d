package runner_test

import (
	"strings"
	"testing"

	"playhead/runner"
	"playhead/runner/event"
	"playhead/runner/steer"
)

func (all events) stale() string {
	var said []string
	for _, e := range all.of(event.TypeNotice) {
		if e.Kind == event.NoticeStale {
			said = append(said, e.Message)
		}
	}
	return strings.Join(said, "\n")
}

var deploy = `
- hosts: all
  gather_facts: false
  serial: 1
  tasks:
  - {name: drain, note(drain), delegate_to: localhost}
  - {name: migrate, shell: "echo migrate >> once.log", run_once: true}
  - {name: settings, template: {src: settings.j2, dest: "./{{ inventory_hostname }}.conf"}, notify: restart}
  - ` + check + `
  - {name: return, note(return), delegate_to: localhost}
  handlers:
  - {name: restart, note(restart)}
-- settings.j2 --
old {{ release }}
-- group_vars/all.yml --
release: 1.4.2
`

func TestAStaleTaskIsShownWithWhatChangedAndTheOperatorChooses(t *testing.T) {
	for name, c := range map[string]struct {
		choice   runner.Choice
		a, b, on string
	}{
		"redo": {runner.Redo, "drain return restart drain return restart", "drain return restart", "new 1.4.3"},
		"keep": {runner.Keep, "drain return restart", "drain return restart", "old 1.4.2"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := journalled(t, deploy)
			o.Explain = true
			play(t, o).expectExit(t, 2)
			o.write(t, "ready", "")
			o.edit(t, "settings.j2", "old", "new")
			o.edit(t, "group_vars/all.yml", "1.4.2", "1.4.3")

			refused := play(t, reopened(t, o))
			refused.expectExit(t, 99)
			contains(t, refused.stale(), "Run 7 finished 'settings' on a and b with other inputs", "was 1.4.2, is 1.4.3   group_vars/all.yml:1", "settings.j2 was edited")
			if len(refused.of(event.TypeStart)) > 0 {
				t.Error("something was sent")
			}

			again := reopened(t, o)
			again.Stale = c.choice
			play(t, again).expectExit(t, 0)
			o.expectLog(t, "a", c.a)
			o.expectLog(t, "b", c.b)
			o.expectLog(t, "once", "migrate migrate migrate") // once for each batch
			o.expectFile(t, "a.conf", c.on)
			o.expectFile(t, "b.conf", c.on)
			o.expectFile(t, "c.conf", "new 1.4.3")
		})
	}
}

func TestAResumedRunSaysThatRunOnceRepeatsInItsNextBatch(t *testing.T) {
	t.Parallel()
	o := journalled(t, `
- hosts: a,b
  gather_facts: false
  serial: 1
  tasks:
  - {name: migrate, command: echo migrate, run_once: true}
  - {stat: {path: ready}, register: ready, failed_when: not ready.stat.exists}
`)
	play(t, o).expectExit(t, 2)
	o.write(t, "ready", "")
	hazards := play(t, reopened(t, o)).of(event.TypeHazard)
	if len(hazards) != 1 || hazards[0].Kind != "run-once-repeats" {
		t.Errorf("the hazards are %v", hazards)
	}
}

func TestWhatIsRandomOrHasEffectsIsNotAskedAgain(t *testing.T) {
	t.Parallel()
	o := journalled(t, tasks(`
  - {set_fact: {token: "{{ 1000000000 | random }}", order: "{{ range(30) | shuffle }}", seen: "{{ 'ready' is exists }}"}}
  - {copy: {dest: ./token, content: "{{ token }} {{ order }} {{ seen }} {{ now() }} {{ 'x' | password_hash }} {{ lookup('pipe', 'echo asked >> pipe.log; date +%N') }}"}}
  - {note({{ item }}), loop: "{{ query('lines', 'echo listed >> pipe.log; echo one') }}"}
  - {template: {src: dated.j2, dest: ./dated}}
  - `+check+`
-- dated.j2 --
{{ template_run_date }} {{ lookup('random_choice', *range(1000)) }}
`))
	o.Limit = "b"
	play(t, o).expectExit(t, 2)
	o.write(t, "ready", "")
	play(t, reopened(t, o)).expectExit(t, 0)
	o.expectLog(t, "pipe", "asked listed")
	o.expectLog(t, "b", "one")
}

func TestEachKindOfChangedInputIsNoticed(t *testing.T) {
	const project = `
  - {include_vars: ports.yml}
  - {name: guard, assert: {that: port < 9000}}
  - {name: listen, note({{ port }})}
  - {name: sites, note({{ item }}), loop: "{{ sites }}"}
  - {name: optional, note(optional), when: wanted}
  - {name: run, script: run.sh}
  - ` + check + `
-- ports.yml --
port: 80
-- run.sh --
#!/bin/sh
true
-- group_vars/all.yml --
{sites: [shop, blog], wanted: false}
-- hosts --
a
b
[all:vars]
ansible_connection=local
`
	for says, edit := range map[string][3]string{
		"port   was 80, is 8080":         {"ports.yml", "80", "8080"},
		"'guard' on a and b":             {"ports.yml", "80", "9090"},
		"it has a new item, wiki":        {"group_vars/all.yml", "blog", "blog, wiki"},
		"an item that it ran for is":     {"group_vars/all.yml", ", blog", ""},
		"it was skipped, and would now":  {"group_vars/all.yml", "false", "true"},
		"finished 'run' on a and b":      {"run.sh", "true", ":"},
		"other hosts than when it began": {"hosts", "b\n", "b\nd\n"},
		"it now notifies":                {"play.yml", "name: listen,", "name: listen, notify: other,"},
	} {
		t.Run(says, func(t *testing.T) {
			t.Parallel()
			o := journalled(t, tasks(project))
			o.Explain = true
			play(t, o).expectExit(t, 2)
			o.write(t, "ready", "")
			o.edit(t, edit[0], edit[1], edit[2])
			refused := play(t, reopened(t, o))
			refused.expectExit(t, 99)
			contains(t, refused.stale(), says)
		})
	}
}

func TestAChangedEnvironmentIsAskedAboutBeforeItIsUsed(t *testing.T) {
	t.Setenv("RELEASE", "1.4")
	o := journalled(t, tasks("\n  - "+check+"\n  - {note({{ release }}), when: inventory_hostname == 'b'}\n  vars: {release: \"{{ lookup('env', 'RELEASE') }}\"}\n"))
	play(t, o).expectExit(t, 2)
	o.write(t, "ready", "")
	t.Setenv("RELEASE", "latest")
	refused := play(t, reopened(t, o))
	refused.expectExit(t, 99)
	contains(t, refused.stale(), "the environment variable RELEASE")
	o.expectLog(t, "b", "")
}

func TestATaskThatOnlyANewResultMakesStaleIsAskedAboutInTheRun(t *testing.T) {
	t.Parallel()
	o := journalled(t, tasks(`
  - `+check+`
  - {name: port, command: "echo {{ inventory_hostname }}80", register: port}
  - {name: pool, copy: {dest: ./pool, content: "{{ hostvars | dict2items | map(attribute='value.port.stdout', default='') | join }}"}, run_once: true}
  - {note(done)}
`))
	o.Limit = "a,b"
	play(t, o).expectExit(t, 2)
	o.expectFile(t, "pool", "a80")
	o.write(t, "ready", "")
	again := reopened(t, o)
	again.Commands = strings.NewReader("redo")
	all := play(t, again)
	all.expectExit(t, 0)
	if asked := all.of(event.TypeQuestion); len(asked) != 1 {
		t.Errorf("it asked %d times", len(asked))
	}
	o.expectFile(t, "pool", "a80b80")
	o.expectLog(t, "b", "done")
}

func TestGoingBackOverATaskKeepsItsChangeAndItsHandler(t *testing.T) {
	t.Parallel()
	o := journalled(t, tasks(`
  - block:
    - {copy: {content: new, dest: ./schema}, register: schema, notify: restart}
    - {shell: test -e ready && echo migrate >> b.log, when: schema is changed}
    always: [{note(tidy)}]
  handlers: [{name: restart, note(restart)}]
`))
	o.Limit = "b"
	play(t, o).expectExit(t, 2)
	o.write(t, "ready", "")
	play(t, reopened(t, o)).expectExit(t, 0)
	o.expectLog(t, "b", "tidy migrate tidy restart")
}

func TestRedoRunsAStaleHandlerThatNothingNotifiesAgain(t *testing.T) {
	t.Parallel()
	o := journalled(t, `
- hosts: b
  gather_facts: false
  tasks: [{name: schema, copy: {content: new, dest: ./schema}, notify: restart}]
  handlers: [{name: restart, note(restart-{{ unit }})}]
- hosts: b
  gather_facts: false
  tasks: [{shell: test -e ready}]
-- group_vars/all.yml --
unit: old
`)
	play(t, o).expectExit(t, 2)
	o.write(t, "ready", "")
	o.edit(t, "group_vars/all.yml", "old", "new")
	again := reopened(t, o)
	again.Stale = runner.Redo
	play(t, again).expectExit(t, 0)
	o.expectLog(t, "b", "restart-old restart-new")
}

func TestAnAlwaysThatUndidADrainMakesResumeAskWhereToStart(t *testing.T) {
	for choice, want := range map[runner.Choice]string{runner.Redo: "out up in out up in", runner.Keep: "out up in up in"} {
		o := journalled(t, tasks(`
  - {name: drain, note(out), delegate_to: localhost}
  - block: [{note(up)}, `+check+`]
    always: [{name: return, note(in), delegate_to: localhost}]
`))
		o.Limit = "b"
		play(t, o).expectExit(t, 2)
		o.write(t, "ready", "")
		contains(t, play(t, reopened(t, o)).stale(), "On b, the always task 'return' may have undone 'drain'")
		again := reopened(t, o)
		again.Stale = choice
		play(t, again).expectExit(t, 0)
		o.expectLog(t, "b", want)
	}
}

func TestOneHostsFailureInAResumeLeavesAnothersWorkFinished(t *testing.T) {
	t.Parallel()
	o := journalled(t, tasks(`
  - `+check+`
  - {command: "test -e second -o {{ inventory_hostname }} != b", any_errors_fatal: true}
  - {note(migrate), notify: reboot}
  handlers: [{name: reboot, note(reboot)}]
`))
	play(t, o).expectExit(t, 2)
	o.write(t, "ready", "")
	play(t, reopened(t, o)).expectExit(t, 2)
	o.write(t, "second", "")
	play(t, reopened(t, o)).expectExit(t, 0)
	o.expectLog(t, "a", "migrate reboot")
	o.expectLog(t, "b", "migrate reboot")
}

func TestAFatalFailureReachesAHostThatIsAheadOnlyAtItsNextNewTask(t *testing.T) {
	t.Parallel()
	o := journalled(t, tasks(`
  - command: test -e ready
  - block: [{note(deploy), notify: restart}, {command: "test -e second -o {{ inventory_hostname }} != b", any_errors_fatal: true}]
    rescue: [{note(rollback)}, {fail: }]
  - note(migrate)
  - command: "test -e second -o {{ inventory_hostname }} != c"
  handlers: [{name: restart, note(restart)}]
`))
	play(t, o).expectExit(t, 2)
	o.write(t, "ready", "")
	limited := reopened(t, o)
	limited.MoreLimit = "a,c"
	play(t, limited).expectExit(t, 2)
	play(t, reopened(t, o)).expectExit(t, 2)
	o.write(t, "second", "")
	play(t, reopened(t, o)).expectExit(t, 0)
	o.expectLog(t, "a", "deploy migrate restart")
	o.expectLog(t, "b", "deploy rollback deploy migrate restart")
	o.expectLog(t, "c", "deploy migrate restart")
}

func TestTasksWithNoNameAreKnownAgainAfterAnEdit(t *testing.T) {
	t.Parallel()
	o := journalled(t, tasks("\n  - block:\n    - {note(one)}\n    - {note(two)}\n  - "+check+"\n"))
	o.Limit = "b"
	play(t, o).expectExit(t, 2)
	o.write(t, "ready", "")
	o.edit(t, "play.yml", "  - block:\n", "  - block:\n    - {ping: }\n    - {shell: echo new >> b.log}\n")
	again := reopened(t, o)
	again.Stale = runner.Keep
	play(t, again).expectExit(t, 0)
	o.expectLog(t, "b", "one two new")
}

func TestALaterRunOnTheSameHostsNeedsAWordOfItsOwn(t *testing.T) {
	t.Parallel()
	o := journalled(t, rollout)
	play(t, o).expectExit(t, 2)
	o.write(t, "ready", "")
	resume := func(ignore bool, changed ...string) events {
		again := reopened(t, o)
		again.Stale, again.IgnoreLaterRuns = runner.Redo, ignore
		again.LaterRuns = []runner.LaterRun{{Name: "Run 8 of site.yml", Changed: changed}}
		return play(t, again)
	}
	refused := resume(false, "c", "elsewhere")
	refused.expectExit(t, 99)
	contains(t, refused.stale(), "Run 8 of site.yml has changed some of the same hosts since, and going on may undo that:\n  c")
	resume(true, "c").expectExit(t, 0)
}

func TestAFailureWhoseRescueHasNotBegunIsTriedAgain(t *testing.T) {
	t.Parallel()
	o := scripted(t, tasks("\n  - block: ["+check+", {name: next, note(next)}]\n    rescue: [{note(rollback)}, {fail: }]\n"), "next", "quit")
	play(t, o).expectExit(t, 99)
	o.write(t, "ready", "")
	play(t, reopened(t, o)).expectExit(t, 0)
	o.expectLog(t, "b", "next")
}

func TestARunOnceTaskInFlightIsNotSentAgainForAnotherHost(t *testing.T) {
	t.Parallel()
	o := journalled(t, tasks(`
  - shell: "echo {{ item }} >> once.log; test {{ item }} = x -o -e ready || { echo began; sleep 600; }"
    loop: [x, y]
    run_once: true
`))
	watch(t, o, func(run *operator, e event.Event) {
		if e.Type == event.TypeOutput {
			run.Stop(steer.Kill)
		}
	})
	o.write(t, "ready", "")
	resume := func(commands string) events {
		again := reopened(t, o)
		again.MoreLimit, again.Commands = "c", strings.NewReader(commands)
		return play(t, again)
	}
	resume("").expectExit(t, 99)
	resume("skip").expectExit(t, 0)
	o.expectLog(t, "once", "x y")
}

func TestARunOnceTaskThatFailedIsTriedAgainAfterItsRescue(t *testing.T) {
	t.Parallel()
	o := journalled(t, tasks(`
  - block: [{command: test -e ready, run_once: true}]
    rescue: [{note(rollback)}, {fail: }]
`))
	play(t, o).expectExit(t, 2)
	o.write(t, "ready", "")
	play(t, reopened(t, o)).expectExit(t, 0)
}

package runner_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"playhead/runner/event"
	"playhead/runner/steer"
)

// debugged runs with commands separated by " | ". No breakpoint means --step.
func debugged(t *testing.T, text, limit, commands string, breaks ...string) events {
	t.Helper()
	t.Parallel()
	o := project(t, text)
	o.Limit, o.Step, o.Breaks, o.Commands = limit, breaks == nil, breaks, strings.NewReader(strings.ReplaceAll(commands, " | ", "\n"))
	return play(t, o)
}

var twoTasks = tasks(`
  - {name: one, ping: }
  - {name: two, ping: }
`)

func TestOneStopGathersEveryHostEvenWithOneFork(t *testing.T) {
	t.Parallel()
	o := project(t, twoTasks)
	o.Forks, o.Breaks, o.Commands = 1, []string{"two if host != 'b'"}, strings.NewReader("continue\r\n")
	play(t, o).expect(t, `
one: a ok
one: b ok
one: c ok
two: b ok
STOP a before two; c before two;
two: a ok
two: c ok
a ok=2 failed=0 skipped=0 ignored=0; b ok=2 failed=0 skipped=0 ignored=0; c ok=2 failed=0 skipped=0 ignored=0;
exit 0`)
}

func TestARunNeverPassesAStopUnattended(t *testing.T) {
	debugged(t, twoTasks, "a", "print 1 + 1", "play.yml:5").expect(t, `
one: a ok
STOP a before two;
> 2
a ok=1 failed=0 skipped=0 ignored=0;
exit 99`)
}

func TestStepRunsOneHostAndNextTheRest(t *testing.T) {
	debugged(t, twoTasks, "a,b", "host b | step | next | all skip").expect(t, `
STOP a before one; b before one;
one: b ok
STOP a before one;
one: a ok
STOP a before two; b before two;
two: a skipped
two: b skipped
a ok=1 failed=0 skipped=1 ignored=0; b ok=1 failed=0 skipped=1 ignored=0;
exit 0`)
}

var including = tasks(`
  - {name: inc, include_tasks: inner.yml}
  - {name: last, ping: }
-- inner.yml --
- {name: loop, debug: {msg: "{{ item }}"}, loop: [x, y]}
- {name: inner, ping: }
`)

func TestStepEntersIncludesAndLoopsAndFinishLeaves(t *testing.T) {
	debugged(t, including, "a", "step | step | where | finish | continue").expect(t, `
STOP a before inc;
inc: a ok
STOP a[x] before loop;
loop: a[x] ok {"msg": "x"}
STOP a[y] before loop;
> a is at
  task     loop  inner.yml:1
  include  inc   play.yml:4
  play     all   play.yml:1
loop: a[y] ok {"msg": "y"}
inner: a ok
STOP a before last;
last: a ok
a ok=4 failed=0 skipped=0 ignored=0;
exit 0`)
}

func TestOneStepOpensAnIncludeAndKeepsTheSelectedHost(t *testing.T) {
	debugged(t, including, "a,b", "host b | step | step | quit").of(event.TypeStop).expect(t, `
STOP a before inc; b before inc;
STOP a[x] before loop; b[x] before loop;
STOP a[x] before loop; b[y] before loop;`)
}

func TestNextStepsOverAnInclude(t *testing.T) {
	stops := debugged(t, including, "a", "next | quit").of(event.TypeStop)
	stops.expect(t, "STOP a before inc;\nSTOP a before last;")
}

func TestBreakInADynamicIncludeOnOneItem(t *testing.T) {
	all := debugged(t, including, "a", "until last | continue", `inner.yml:1 if item == "y"`)
	all.of(event.TypeStop).expect(t, "STOP a[y] before loop;\nSTOP a before last;")
	if notices := all.of(event.TypeNotice); len(notices) > 0 {
		t.Errorf("the breakpoint was not recognised: %s", notices[0].Message)
	}
}

func TestAMendedFailureCountsOnce(t *testing.T) {
	all := debugged(t, tasks(`
  - {name: check, assert: {that: n > 1, quiet: true}, vars: {n: 0}}
  - {name: show, debug: {var: n}}
`), "", "set n=5 | retry | ignore | retry | continue", "failed")
	all.expect(t, `
STOP a after check; b after check; c after check;
> a: set n=5
check: a ok
STOP b after check; c after check;
check: b ignored
STOP c after check;
STOP c after check;
check: c failed
show: a ok {"n": 5}
show: b ok {"n": "<< error 1 - 'n' is undefined >>"}
a ok=2 failed=0 skipped=0 ignored=0; b ok=2 failed=0 skipped=0 ignored=1; c ok=0 failed=1 skipped=0 ignored=0;
exit 2`)
	if fixes := all.of(event.TypeFix); len(fixes) != 2 || fixes[0].Text != "set n=5" || fixes[1].Text != "ignore" {
		t.Errorf("mends: %s", fixes.json(t))
	}
}

func TestArgAndDelegateLastForOneTask(t *testing.T) {
	debugged(t, tasks(`
  - {name: one, debug: {msg: old}}
  - {name: two, debug: {msg: old}}
`), "a", "arg msg={{ inventory_hostname }}! | delegate b | continue").of(event.TypeResult).expect(t, `
one: a ok on b {"msg": "a!"}
two: a ok {"msg": "old"}`)
}

func TestSetChangesTheLoopThatIsAboutToStart(t *testing.T) {
	debugged(t, tasks(`
  - {name: each, debug: {msg: "{{ item }}"}, loop: "{{ missing }}"}
`), "a", "set missing=[1, 2] | retry", "failed").of(event.TypeResult).expect(t, `
each: a[1] ok {"msg": 1}
each: a[2] ok {"msg": 2}`)
}

func TestABlockBreakpointWaitsForTheFirstTaskThatRuns(t *testing.T) {
	debugged(t, tasks(`
  - name: outer
    block:
    - {name: never, ping: , when: false}
    - block: [{name: nested, ping: , when: false}]
    - {name: each, ping: , loop: [x, y, z], when: item != "x"}
    - {name: last, ping: }
`), "a,b", "c", "outer").of(event.TypeStop).expect(t, "STOP a[y] before each; b[y] before each;")
}

func TestNextUnderFreeEndsTheTaskOnEveryHost(t *testing.T) {
	debugged(t, `
- hosts: all
  gather_facts: false
  strategy: free
  tasks:
  - {name: each, ping: , loop: "{{ range(1 if inventory_hostname == 'a' else 200) | list }}"}
  - {name: last, ping: }
`, "a,b", "next | quit").of(event.TypeStop).expect(t, "STOP a[0] before each; b[0] before each;\nSTOP a before last; b before last;")
}

func TestABreakpointOnIncludeRoleStopsOnce(t *testing.T) {
	debugged(t, tasks(`
  - {name: inc, include_role: {name: r}}
-- roles/r/tasks/main.yml --
- {name: inner, ping: }
`), "a", "c | c", "play.yml:4").of(event.TypeStop).expect(t, "STOP a before inc;")
}

func TestAMistypedArgumentCanBeTakenAway(t *testing.T) {
	debugged(t, twoTasks, "a", "arg dta=x | arg dta={{ omit }} | c").of(event.TypeResult).expect(t, "one: a ok\ntwo: a ok")
}

func TestWhySaysWhereARegisteredTaskRan(t *testing.T) {
	answer := debugged(t, tasks(`
  - {ping: , register: r, delegate_to: b}
  - {name: here, ping: }
`), "a", "why r | c", "here").of(event.TypeAnswer)[0].Text
	if !strings.HasPrefix(answer, "r on a is") || !strings.Contains(answer, "register, run on b") {
		t.Error(answer)
	}
}

func TestStopsInHandlersRetriesAndOnBlocks(t *testing.T) {
	debugged(t, tasks(`
  - name: outer
    block:
    - {name: first, ping: , changed_when: true, notify: h}
    - {name: poll, ping: , register: r, until: r.attempts == 2, delay: 0}
  handlers:
  - {name: h, ping: }
`), "a", "c | c | c", "play.yml:4", `if status == "retrying"`, "h").of(event.TypeStop).expect(t, `
STOP a before first;
STOP a after poll;
STOP a before h;`)
}

func TestEveryStrategyStops(t *testing.T) {
	for _, strategy := range []string{"free", "host_pinned"} {
		t.Run(strategy, func(t *testing.T) {
			o := project(t, strings.Replace(twoTasks, "  tasks:", "  strategy: "+strategy+"\n  tasks:", 1))
			o.Forks, o.Breaks, o.Commands = 2, []string{`two if host == "b"`}, strings.NewReader("print inventory_hostname\ncontinue")
			all := play(t, o)
			all.of(event.TypeAnswer).expect(t, "> b")
			if all.exit() != 0 || len(all.of(event.TypeResult)) != 6 {
				t.Error(all.story())
			}
		})
	}
}

func TestDebuggerKeyword(t *testing.T) {
	debugged(t, tasks(`
  - {name: quiet, fail: , debugger: on_skipped, ignore_errors: true}
  - {name: loud, fail: {msg: oops}, debugger: on_failed}
`), "a", "print result.msg | skip", "unreachable").expect(t, `
quiet: a ignored
STOP a after loud;
> oops
loud: a skipped
a ok=1 failed=0 skipped=1 ignored=1;
exit 0`)
}

func TestWhyListsEveryDefinition(t *testing.T) {
	debugged(t, `
- hosts: a
  gather_facts: false
  vars: {v: play}
  roles: [r]
-- roles/r/defaults/main.yml --
v: default
-- roles/r/tasks/main.yml --
- set_fact: {v: fact}
- {name: here, ping: }
-- group_vars/web.yml --
v: group
`, "", "why v | c", "r : here").of(event.TypeAnswer).expect(t, `
> v on a is "fact"
  wins   set_fact            roles/r/tasks/main.yml:1     "fact"
  loses  play vars           play.yml:3                   "play"
  loses  group_vars of web   group_vars/web.yml:1         "group"
  loses  defaults of role r  roles/r/defaults/main.yml:1  "default"`)
}

func TestPreviewChangesNothing(t *testing.T) {
	all := debugged(t, tasks("\n  - copy: {dest: out, content: \"new\\n\"}\n-- out --\nold\n"), "a", "preview | quit")
	contains(t, all.story(), "would change", "-old\n+new")
	if text, _ := os.ReadFile(filepath.Join(all[0].Run.Dir, "out")); string(text) != "old\n" {
		t.Errorf("the file holds %q", text)
	}
}

func TestReloadThenRetry(t *testing.T) {
	t.Parallel()
	text := tasks("\n  - name: say\n    debug: {msg: \"{{ nope }}\"}\n")
	o := project(t, strings.Replace(text, "  tasks:", "  serial: 2\n  tasks:", 1))
	o.Steered, o.Breaks = true, []string{"failed"}
	fixed := false
	all := watch(t, o, func(run *operator, e event.Event) {
		if e.Type != event.TypeStop || fixed {
			return
		}
		fixed = true
		old, _ := os.ReadFile(o.Playbooks[0])
		if err := os.WriteFile(o.Playbooks[0], []byte(strings.Replace(string(old), "{{ nope }}", "mended", 1)), 0o644); err != nil {
			t.Error(err)
		}
		run.Command("reload")
		run.Command("all retry")
	})
	all.of(event.TypeResult).expect(t, `
say: a ok {"msg": "mended"}
say: b ok {"msg": "mended"}
say: c ok {"msg": "mended"}`)
}

func TestReloadReadsVarsFilesAgain(t *testing.T) {
	o := project(t, "- hosts: a\n  gather_facts: false\n  vars_files: [v.yml]\n  tasks: [{name: say, debug: {msg: '{{ x }}'}}]\n-- v.yml --\ny: 1\n")
	o.Steered, o.Breaks = true, []string{"failed"}
	watch(t, o, func(run *operator, e event.Event) {
		if e.Type != event.TypeStop {
			return
		}
		if err := os.WriteFile(o.Dir+"/v.yml", []byte("x: mended"), 0o644); err != nil {
			t.Error(err)
		}
		for _, command := range []string{"reload", "delete 1", "retry"} {
			run.Command(command)
		}
	}).of(event.TypeResult).expect(t, `say: a ok {"msg": "mended"}`)
}

func TestArgRefusesASlip(t *testing.T) {
	all := debugged(t, tasks(" [{name: run, command: {cmd: 'true', chdri: /}}]"), "a", "arg craetes=/ | arg chdri={{ omit }} | continue", "run")
	contains(t, all.of(event.TypeAnswer).json(t), "command has no option 'craetes'", "did you mean 'creates'?")
	all.of(event.TypeResult).expect(t, "run: a changed")
}

func TestGatherThenRetry(t *testing.T) {
	all := debugged(t, tasks(`
  - {name: read, debug: {msg: "{{ hostvars.b.ansible_system | length > 0 }}"}}
`), "a", "gather b | retry", "hazard")
	all.of(event.TypeResult).expect(t, `read: a ok {"msg": true}`)
	contains(t, all.of(event.TypeStop).json(t), "none were gathered for b")
	contains(t, all.of(event.TypeHolds).json(t), "none were gathered for b") // the same stop, after the gather
}

func TestBadConditionsAreRefusedBeforeAnythingRuns(t *testing.T) {
	for spec, want := range map[string]string{
		`if hots == "a"`: "did you mean 'host'?", `if host > 1`: "^", `failed if status == "faild"`: `did you mean "failed"?`,
	} {
		o := project(t, twoTasks)
		o.Breaks = []string{spec}
		all := play(t, o)
		contains(t, all.story(), want)
		if all.exit() != 2 || len(all.of(event.TypePlay)) > 0 {
			t.Error(all.story())
		}
	}
}

func TestAConditionThatFailsStopsAndSaysWhy(t *testing.T) {
	all := debugged(t, twoTasks, "a", "quit", "one if vars.nothing.deep > 1")
	contains(t, all.of(event.TypeStop).json(t), "whose condition failed")
}

func TestTheThreeWaysToStop(t *testing.T) {
	for mode, want := range map[steer.StopMode]string{
		steer.Drain: "wait: a changed", steer.Cleanup: "wait: a changed\ntidy: a ok", steer.Kill: "wait: a failed",
	} {
		o := project(t, tasks(`
  - block:
    - {name: wait, shell: "echo ready; while [ ! -e go ]; do sleep 0.01; done"}
    - {name: never, ping: }
    always:
    - {name: tidy, ping: }
`))
		o.Limit = "a"
		all := watch(t, o, func(run *operator, e event.Event) {
			if e.Type != event.TypeOutput {
				return
			}
			run.Stop(mode)
			if mode != steer.Kill {
				if err := os.WriteFile(filepath.Join(o.Dir, "go"), nil, 0o644); err != nil {
					t.Error(err)
				}
			}
		})
		all.of(event.TypeResult).expect(t, want)
		if all.exit() != 99 {
			t.Errorf("exit %d", all.exit())
		}
	}
}

func TestQuestionsAreAsked(t *testing.T) {
	t.Parallel()
	o := project(t, `
- hosts: all
  gather_facts: false
  vars_prompt: [{name: said, private: false}]
  tasks:
  - {pause: {prompt: again}, register: p, run_once: true}
  - {name: show, debug: {msg: "{{ said }} {{ p.user_input }}"}, when: inventory_hostname == 'c'}
`)
	o.Interactive = true
	all := watch(t, o, func(run *operator, e event.Event) {
		if e.Type == event.TypeQuestion {
			run.Answer("{{ 1 + 1 }}")
		}
	})
	contains(t, all.story(), `show: c ok {"msg": "{{ 1 + 1 }} {{ 1 + 1 }}"}`)
}

package runner_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"playhead/runner/console"
	"playhead/runner/event"
	"playhead/runner/steer"
)

// atFirst runs commands when the first event of a kind comes, and more at each stop.
func atFirst(t *testing.T, o setup, kind event.Type, commands string, atStops ...string) events {
	t.Helper()
	o.Steered = true
	run := func(operator *operator, lines string) {
		for line := range strings.SplitSeq(lines, " | ") {
			operator.Command(line)
		}
	}
	return watch(t, o, func(operator *operator, e event.Event) {
		switch {
		case e.Type == kind && commands != "":
			lines := commands
			commands = ""
			run(operator, lines)
		case e.Type == event.TypeStop && len(atStops) > 0:
			run(operator, atStops[0])
			atStops = atStops[1:]
		case e.Type == event.TypeStop:
			operator.Stop(steer.Drain)
		}
	})
}

func TestCancelEndsOneHostsWorkOfAnyKind(t *testing.T) {
	const hang = `touch began; test {{ inventory_hostname }} != b || sleep 600`
	for name, task := range map[string]string{
		"command":      `shell: "` + hang + `"`,
		"async job":    `shell: "` + hang + `", async: 900, poll: 1`,
		"loop":         `shell: "` + hang + `", loop: [1, 2]`,
		"wait_for":     `wait_for: {path: "{{ 'never' if inventory_hostname == 'b' else '/' }}"}`,
		"until":        `ping: , until: inventory_hostname != 'b', retries: 9, delay: 600`,
		"lookup":       `debug: {msg: "{{ lookup('pipe', 'sleep ' ~ (600 if inventory_hostname == 'b' else 0)) }}"}`,
		"in arguments": `ping: {data: "x{{ lookup('pipe', 'sleep ' ~ (600 if inventory_hostname == 'b' else 0)) }}"}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := journalled(t, tasks("\n  - {name: hang, "+task+"}\n  - {note(after)}\n"))
			o.Steered = true
			all := watch(t, o, func(run *operator, e event.Event) {
				switch {
				case e.Type == event.TypeTask && e.Task == "hang":
					for run.console.ExecuteAt(t.Context(), steer.Cell{Host: "b"}, "cancel").Answer.Problem != nil {
						continue // until b has begun
					}
				case e.Type == event.TypeStop:
					run.Command("continue")
				}
			})
			all.of(event.TypeStop)[0:1].expect(t, "STOP b"+label(all.of(event.TypeStop)[0].Item)+" after hang;")
			contains(t, all.of(event.TypeStop).json(t), `"cause":"cancel"`, "the operator cancelled the task")
			all.expectExit(t, 2)
			o.expectLog(t, "a", "after")
			o.expectLog(t, "b", "")
		})
	}
}

func TestDropTakesOneHostOutWithoutItsRescue(t *testing.T) {
	text := `
- hosts: all
  gather_facts: false
  serial: 1
  tasks:
  - block: [{name: one, note(one)}, {name: two, note(two)}]
    rescue: [{note(rescue)}]
`
	for name, c := range map[string]struct{ spec, log string }{"at its stop": {`two if host == "b"`, "one"}, "before its batch": {`two if host == "a"`, ""}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := journalled(t, text)
			o.Breaks, o.Commands = []string{c.spec}, strings.NewReader("host b\ndrop\ncontinue")
			all := play(t, o)
			all.expectExit(t, 2)
			contains(t, all.story(), "failed=1")
			o.expectLog(t, "b", c.log)
			o.expectLog(t, "c", "one two")
			play(t, reopened(t, o)).expectExit(t, 0)
			o.expectLog(t, "b", "one two")
		})
	}
}

func TestQuitAfterBatchStopsAtTheSafePointAndCanBeTakenBack(t *testing.T) {
	for commands, exit := range map[string]int{"quit after batch\ncontinue": 99, "quit after batch\nstay\ncontinue": 0} {
		o := journalled(t, rollout)
		o.write(t, "ready", "")
		o.Breaks, o.Commands = []string{`write if host == "a"`}, strings.NewReader(commands)
		all := play(t, o)
		all.expectExit(t, exit)
		o.expectLog(t, "a", "drain write return0 restart")
		if exit == 99 && all.undone() != "b,c: not reached\nplayhead resume 7" {
			t.Error(all.undone())
		}
	}
}

func TestForksTakesEffectWhileHostsWait(t *testing.T) {
	t.Parallel()
	o := project(t, tasks(` [{shell: "touch {{ inventory_hostname }}; until [ -e a -a -e b -a -e c ]; do sleep 0.01; done"}]`))
	o.Forks = 1
	atFirst(t, o, event.TypeStart, "forks 3").expectExit(t, 0)
}

func TestTryStaysOnTheResult(t *testing.T) {
	debugged(t, tasks("\n  - {name: check, assert: {that: n > 1, quiet: true}, vars: {n: 0}}\n  - {name: last, ping: }\n"), "a",
		"try | set n=5 | try | print result.failed | continue", "failed").expect(t, `
STOP a after check;
STOP a after check;
> a: set n=5
STOP a after check;
> false
check: a ok
last: a ok
a ok=2 failed=0 skipped=0 ignored=0;
exit 0`)
}

func TestACommandRunsByTheCellsRouteAndTouchesNoVariable(t *testing.T) {
	all := debugged(t, tasks(`
  - {name: here, command: {cmd: "true", chdir: sub}, environment: {STAGE: "{{ 'rare' if inventory_hostname == 'b' else 'usual' }}"}, register: r}
-- sub/marker --
`), "", "all !echo $STAGE '{{.Name}}'; ls | run setup filter=ansible_system | run debug var=1+1 | print [ansible_system is defined, r is defined] | !exit 3 | run pnig | continue", "here")
	all.of(event.TypeAnswer)[:1].expect(t, "> b: ok\nrare {{.Name}}\nmarker\na and c: ok\nusual {{.Name}}\nmarker")
	contains(t, all.story(), `"ansible_system": "`, `"1+1": 2`, "> [false, false]", "> a: failed\n(exit status 3)")
	contains(t, all.of(event.TypeAnswer).json(t), "did you mean 'ping'?")
	contains(t, all.of(event.TypeFix).json(t), "!exit 3")
}

func TestTheDebuggerStillAnswersAfterTheEnd(t *testing.T) {
	t.Parallel()
	o := project(t, tasks(" [{name: only, set_fact: {v: 1}, delegate_to: b}]"))
	o.Limit, o.Steered, o.Linger = "a", true, true
	said := ""
	watch(t, o, func(run *operator, e event.Event) {
		if e.Type != event.TypeEnd {
			return
		}
		defer run.Release()
		for _, line := range []string{"print v + 1", "why v", "!echo there"} {
			said += run.Command(line).Answer.Text + "\n"
		}
	})
	contains(t, said, "2\n", "wins  set_fact", "a → b: ok\nthere")
}

var reviewed = tasks(`
  - {name: same, copy: {dest: same, content: "same\n"}}
  - {name: look, stat: {path: same}}
  - {name: write, copy: {dest: "{{ inventory_hostname }}.conf", content: "new\n"}}
  - {name: run, note(ran)}
-- same --
same
-- a.conf --
old
-- b.conf --
old
-- c.conf --
new
`)

func TestReviewStopsOnlyBeforeChanges(t *testing.T) {
	t.Parallel()
	o := journalled(t, reviewed)
	o.Review, o.Commands = true, strings.NewReader("continue\napprove\nskip\nall approve")
	all := play(t, o)
	stops := all.of(event.TypeStop)
	stops.expect(t, "STOP a before write; b before write;\nSTOP b before write;\nSTOP a before run; b before run; c before run;")
	contains(t, stops.json(t), `-old\n+new`, `"cause":"review"`, `"cause":"guess"`, "echo ran")
	contains(t, all.story(), "a's change waits for review", "write: a changed", "write: b skipped", "exit 0")
	if text, _ := os.ReadFile(filepath.Join(o.Dir, "b.conf")); string(text) != "old\n" {
		t.Errorf("a declined change was made: %q", text)
	}
}

func TestReviewAsksAgainIfTheHostHasChanged(t *testing.T) {
	t.Parallel()
	o := journalled(t, reviewed)
	o.Limit, o.Review = "a", true
	stops := atFirst(t, o, "", "", "!echo other > a.conf | approve", "approve", "skip").of(event.TypeStop)
	stops.expect(t, "STOP a before write;\nSTOP a before write;\nSTOP a before run;")
	contains(t, stops[1:].json(t), `-other\n+new`)
}

func TestReloadReadsEveryChangedFile(t *testing.T) {
	t.Parallel()
	o := project(t, `
- hosts: a
  gather_facts: false
  vars: {own: old}
  roles: [r]
  tasks: [{name: later, debug: {msg: old}}]
-- roles/r/tasks/main.yml --
- {name: say, debug: {msg: "{{ [own, group, host, fallback, fixed] }}"}}
-- roles/r/defaults/main.yml --
fallback: old
-- roles/r/vars/main.yml --
fixed: old
-- group_vars/web.yml --
group: old
-- host_vars/a.yml --
host: old
`)
	o.Steered, o.Breaks = true, []string{"say"}
	watch(t, o, func(run *operator, e event.Event) {
		if e.Type != event.TypeStop {
			return
		}
		o.edit(t, "group_vars/web.yml", "old", "[")
		if run.Command("reload").Answer.Problem == nil {
			t.Error("a broken file was taken up")
		}
		o.edit(t, "group_vars/web.yml", "[", "old")
		for _, file := range []string{"play.yml", "play.yml", "roles/r/defaults/main.yml", "roles/r/vars/main.yml", "group_vars/web.yml", "host_vars/a.yml"} {
			o.edit(t, file, "old", "new")
		}
		run.Command("reload")
		run.Command("continue")
	}).of(event.TypeResult).expect(t, `
r : say: a ok {"msg": ["new", "new", "new", "new", "new"]}
later: a ok {"msg": "new"}`)
}

var layered = tasks(`
  - {name: grow, set_fact: {memory: 8}}
  - {name: show, debug: {msg: "{{ app }}"}}
-- group_vars/web.yml --
app:
  name: "{{ inventory_hostname }}"
  cache:
    size: "{{ sizes.large * memory }}"
sizes: {large: 64}
`)

func TestWhyFollowsAPathDownToLiterals(t *testing.T) {
	debugged(t, layered, "a", "why app.cache.size | why ansible_host | c", "show").of(event.TypeAnswer).expect(t, `
> app.cache.size on a is 512
  wins  group_vars of web  group_vars/web.yml:4  "{{ sizes.large * memory }}"
  sizes.large is 64
    wins  group_vars of web  group_vars/web.yml:5  64
  memory is 8
    wins  set_fact  play.yml:4  8
> ansible_host on a is "a"
  wins  implied by the route    "a"`)
}

func TestSetTakesAPathAndBreakSetFindsAWriter(t *testing.T) {
	all := debugged(t, layered, "a", "set app.cache.size=1 | set app.name.x=1 | c", "set memory")
	contains(t, all.story(), "STOP a after grow;", "a str is in the way", `{"msg": {"cache": {"size": 1}, "name": "a"}}`)
}

func TestTheWordsOfAnsiblesDebuggerWork(t *testing.T) {
	debugged(t, tasks(" [{name: check, command: 'test {{ n }} = 2', vars: {n: 0}, debugger: on_failed}]"), "a",
		"p task.args | p task_vars['n'] | p result._result['rc'] | p host | task_vars['n'] = 1 | update_task | redo | task.args['cmd'] = 'true' | r", "unreachable").expect(t, `
STOP a after check;
> {"_raw_params": "test 0 = 2"}
> 0
> 1
> a
> a: set n=1
> a: reload
STOP a after check;
> a: arg cmd='true'
check: a changed
a ok=1 failed=0 skipped=0 ignored=0;
exit 0`)
}

func TestABreakpointThatCanMatchNothingIsRefused(t *testing.T) {
	static := "\n  - {name: 'deploy {{ inventory_hostname }}', ping: }\n  - {name: rare, ping: , tags: never}\n  - {name: two, ping: }\n"
	dynamic := static + "  - {include_tasks: '{{ inventory_hostname }}.yml', when: false}\n"
	for _, c := range []struct{ tasks, spec, want string }{
		{static, "tow", "did you mean 'two'?\nexit 2"},
		{static, "other.yml:4", "exit 2"},
		{static, "rare", "exit 2"},
		{static, `failed if host == "d"`, "exit 2"},
		{static, "deploy b", "STOP b before deploy"},
		{dynamic, "play.yml:99", "exit 2"},
		{dynamic, "tow", "exit 0"},
	} {
		o := project(t, strings.Replace(tasks(c.tasks), "  tasks:", "  serial: 1\n  tasks:", 1))
		o.Breaks = []string{c.spec}
		all := play(t, o)
		contains(t, all.story(), c.want)
		if notices := all.of(event.TypeNotice); all.exit() == 0 && len(notices) != 1 || all.exit() == 2 && len(all.of(event.TypePlay)) > 0 {
			t.Errorf("%s: %s%s", c.spec, all.story(), notices.json(t))
		}
	}
}

func TestAResultThatIsThrownAwayLeavesNoTrace(t *testing.T) {
	contains(t, debugged(t, tasks(`
  - {add_host: {name: ghost}}
  - {name: show, debug: {msg: "{{ 'ghost' in groups.all }}"}}
`), "a", "skip", "changed").story(), `{"msg": false}`)
}

func TestAStopEndsALookup(t *testing.T) {
	for _, mode := range []steer.StopMode{steer.Cleanup, steer.Drain, steer.Kill} {
		o := journalled(t, tasks(` [{name: waits, shell: "echo {{ lookup('pipe', 'test -e ready || sleep 600; echo x') }} >> a.log"}]`))
		o.edit(t, "play.yml", "test -e ready", "test -e "+o.Dir+"/ready")
		o.Limit = "a"
		watch(t, o, func(run *operator, e event.Event) {
			if e.Type == event.TypeTask {
				run.Stop(mode)
			}
		}).expectExit(t, 99)
		o.write(t, "ready", "")
		play(t, reopened(t, o)).expectExit(t, 0)
		o.expectLog(t, "a", "x")
	}
}

func TestAnsiblesQuestionBeforeEachTask(t *testing.T) {
	t.Parallel()
	o := journalled(t, tasks(" [{note(1)}, {note(2)}, {note(3)}, {note(4)}, {note(5)}]"))
	o.ConfirmEach = true
	answers := []string{"n", "y", "", "c"}
	watch(t, o, func(run *operator, e event.Event) {
		if e.Type == event.TypeQuestion {
			run.Answer(answers[0])
			answers = answers[1:]
		}
	}).expectExit(t, 0)
	o.expectLog(t, "a", "2 4 5")
}

func TestEachClientHasItsOwnSelectionAndAnswers(t *testing.T) {
	t.Parallel()
	o := project(t, twoTasks)
	o.Steered, o.Breaks = true, []string{"two"}
	var theirs events
	ours := watch(t, o, func(run *operator, e event.Event) {
		if e.Type != event.TypeStop {
			return
		}
		guest, watcher := run.Connect(steer.Steers), console.New(run.Connect(steer.Watches), nil)
		defer guest.Close()
		other := console.New(guest, nil)
		other.Execute(t.Context(), "host c")
		other.Execute(t.Context(), "print 'guest ' + inventory_hostname")
		run.Command("print 'owner ' + inventory_hostname")
		for _, line := range []string{"continue", "quit", "print 1", "!true", "set x=1"} {
			if watcher.Execute(t.Context(), line).Answer.Problem == nil {
				t.Errorf("a watcher could %s", line)
			}
		}
		stale := other.ExecuteAt(t.Context(), steer.Cell{Host: "a", Row: e.Row - 1}, "skip")
		contains(t, stale.Answer.Message, "a is stopped at another task")
		run.Command("continue")
		for e := range guest.Subscribe(t.Context()) {
			theirs = append(theirs, e)
		}
	})
	ours.of(event.TypeAnswer).expect(t, "> owner a")
	theirs.of(event.TypeAnswer)[:1].expect(t, "> guest c")
	if strings.Contains(theirs.json(t), "owner a") || len(theirs.of(event.TypeResult)) != 6 {
		t.Error(theirs.story())
	}
}

func TestAResultSaysWhatItReadAndWrote(t *testing.T) {
	t.Parallel()
	o := project(t, layered+"db_password: hidden-value\n")
	o.edit(t, "play.yml", "{{ app }}", "{{ app }} {{ db_password | length }}")
	o.Limit, o.Explain = "a", true
	results := play(t, o).of(event.TypeResult)
	contains(t, results[:1].json(t), `"wrote":[{"name":"memory","value":"8","origin":"set_fact"`)
	contains(t, results[1:].json(t), `{"name":"memory","value":"8","origin":"set_fact","pos":{"file":"play.yml","line":4`, `"name":"sizes"`, `{"name":"db_password","value":"********"`)
}

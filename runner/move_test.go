package runner_test

import (
	"strings"
	"testing"

	"playhead/runner/event"
	"playhead/runner/state"
	"playhead/runner/steer"
)

var writing = tasks(`
  - {name: first, copy: {content: one, dest: "./{{ inventory_hostname }}.conf"}}
  - {name: learn, set_fact: {stage: "{{ stage | default(0) + 1 }}"}}
  - {name: second, copy: {content: "two {{ stage }}", dest: "./{{ inventory_hostname }}.conf"}, notify: restart, register: wrote}
  - {name: shared, lineinfile: {path: ./pool, line: "{{ inventory_hostname }}", create: true}, delegate_to: localhost, throttle: 1}
  - {name: last, debug: {msg: "{{ stage }} {{ wrote.changed }}"}}
  handlers:
  - {name: restart, note(restart)}
`)

func scripted(t *testing.T, text, breakpoint string, commands ...string) setup {
	o := journalled(t, text)
	o.Breaks, o.Commands = []string{breakpoint}, strings.NewReader(strings.Join(commands, "\n"))
	return o
}

func (all events) answers() string {
	var said []string
	for _, e := range all.of(event.TypeAnswer) {
		if e.Problem != nil {
			e.Text = e.Problem.Error()
		}
		said = append(said, e.Text)
	}
	return strings.Join(said, "\n")
}

func (all events) stoppedAt() string {
	var tasks []string
	for _, e := range all.of(event.TypeStop) {
		tasks = append(tasks, e.Task)
	}
	return strings.Join(tasks, " ")
}

func (all events) folded() *state.Run {
	run := state.New()
	for i := range all {
		run.Fold(&all[i])
	}
	return run
}

func TestBackRestoresFilesVariablesAndPendingHandlers(t *testing.T) {
	t.Parallel()
	o := scripted(t, writing, "last", "back learn", "print stage is defined", "quit")
	all := play(t, o)
	all.expectExit(t, 99)
	contains(t, all.answers(), "a, b and c: back before 'learn'", "Restored   localhost", "false")
	o.expectFile(t, "a.conf", "one")
	o.expectFile(t, "pool", "(none)")
	if strings.Contains(all.undone(), "restart") {
		t.Error("the handler is still pending:", all.undone())
	}

	// A run that was moved and then ended resumes from where it was sent.
	last := play(t, reopened(t, o))
	last.expectExit(t, 0)
	contains(t, last.story(), `{"msg": "1 True"}`)
	o.expectFile(t, "c.conf", "two 1")
	o.expectLog(t, "c", "restart")
}

func TestBackAndContinueEndsAsAnUninterruptedRunDoes(t *testing.T) {
	t.Parallel()
	whole := play(t, journalled(t, writing))
	o := scripted(t, writing, "last", "back", "back", "back", "back", "back", "continue", "continue")
	all := play(t, o)
	all.expectExit(t, 0)
	if want := "last shared second learn first last"; all.stoppedAt() != want {
		t.Errorf("it stopped at: %s\nwant: %s", all.stoppedAt(), want)
	}
	contains(t, all.answers(), "no task of this batch has run yet")
	if got, want := all.of(event.TypeRecap).json(t), whole.of(event.TypeRecap)[0].Recap[0]; all.of(event.TypeRecap)[0].Recap[0] != want {
		t.Errorf("the recap is %s, want %+v", got, want)
	}
	o.expectLog(t, "a", "restart")

	run := all.folded()
	if run.Count != whole.folded().Count || len(run.Plays) != 1 {
		t.Errorf("the grid counts %v in %d plays, want %v", run.Count, len(run.Plays), whole.folded().Count)
	}
	p := run.Plays[0]
	if tries := (state.Place{Row: p.Outline()[2], Host: p.Members[0]}).EarlierAttempts(); len(tries) != 1 || tries[0].State != state.Changed {
		t.Errorf("the earlier attempts at 'second' are %v", tries)
	}
}

func TestBackNamesWhatItCannotUndoAndTakesAnyway(t *testing.T) {
	t.Parallel()
	o := scripted(t, tasks(`
  - {name: write, copy: {content: new, dest: ./conf}, notify: restart}
  - {name: install, shell: {cmd: echo install >> a.log; touch installed, creates: installed}, notify: reload}
  - {meta: flush_handlers}
  - {name: last, ping: }
  handlers: [{name: restart, note(restart)}, {name: reload, note(reload)}]
`), "last", "back write", "back write anyway", "skip", "continue", "continue")
	o.Limit = "a"
	all := play(t, o)
	all.expectExit(t, 0)
	contains(t, all.answers(), "nothing was done", "Cannot be undone   a   'install'", "'back write anyway' goes back", "The handler 'restart' will run again")
	o.expectFile(t, "conf", "(none)")
	o.expectLog(t, "a", "install restart reload restart reload")
}

func TestBackLeavesAFileThatHasChangedSince(t *testing.T) {
	t.Parallel()
	o := scripted(t, writing, "last", "!echo mine > a.conf", "back first", "back first anyway", "quit")
	contains(t, play(t, o).answers(), "Cannot be undone   a   ", "Not undone   a   ")
	o.expectFile(t, "a.conf", "mine")
	o.expectFile(t, "b.conf", "(none)")
}

func TestBackBringsBackAHostThatFailedOnTheWayAndNoOther(t *testing.T) {
	t.Parallel()
	o := scripted(t, tasks(`
  - {name: early, assert: {that: inventory_hostname != 'c'}}
  - {name: gate, assert: {that: "inventory_hostname != 'b' or open is defined"}}
  - {name: last, note(last)}
`), "last", "back gate", "all set open=1", "continue", "continue")
	all := play(t, o)
	all.expectExit(t, 2)
	o.expectLog(t, "b", "last")
	o.expectLog(t, "c", "")
	contains(t, all.story(), "b ok=3 failed=0", "c ok=0 failed=1")
}

func TestUnderFreeBackMovesOnlyTheSelectedHost(t *testing.T) {
	t.Parallel()
	o := scripted(t, strings.Replace(writing, "gather_facts", "strategy: free\n  gather_facts", 1), "last")
	o.Step, o.Commands = true, strings.NewReader("next\nnext\nnext\nhost b\nback first\nquit")
	play(t, o).expectExit(t, 99)
	o.expectFile(t, "a.conf", "two 1")
	o.expectFile(t, "b.conf", "(none)")
}

func TestUnderFreeAllBackReachesATaskThatOnlyOtherHostsHaveRun(t *testing.T) {
	t.Parallel()
	o := scripted(t, strings.Replace(writing, "gather_facts", "strategy: free\n  gather_facts", 1), "last")
	o.Step, o.Commands = true, strings.NewReader("next\nnext\nnext\nhost b\nback first\nall back second\nquit")
	play(t, o).expectExit(t, 99)
	o.expectFile(t, "a.conf", "one")
	o.expectFile(t, "b.conf", "(none)")
}

func TestBackInALaterBatchLeavesTheEarlierOnesAlone(t *testing.T) {
	t.Parallel()
	o := scripted(t, strings.Replace(writing, "gather_facts", "serial: 1\n  gather_facts", 1), "last if host == 'b'", "back first", "continue", "continue")
	all := play(t, o)
	all.expectExit(t, 0)
	for _, host := range []string{"a", "b", "c"} {
		o.expectLog(t, host, "restart")
	}
	if run := all.folded(); run.Count[state.Changed] != 12 || len(run.Plays) != 1 {
		t.Errorf("the grid counts %v", run.Count)
	}
}

var counting = tasks(`
  - {name: one, note(one{{ two.rc if two is defined else '' }})}
  - {name: two, note(two), register: two, notify: restart, when: two is not defined}
  - {name: three, note(three)}
  - {name: four, note(four)}
  handlers: [{name: restart, note(restart)}]
`)

func TestJumpBackKeepsResultsAndPendingHandlers(t *testing.T) {
	t.Parallel()
	o := scripted(t, counting, "three", "jump one", "continue")
	play(t, o).expectExit(t, 0)
	o.expectLog(t, "a", "one two one0 three four restart")
}

func TestAJumpOutOfALoopKeepsWhatItsItemsNotified(t *testing.T) {
	t.Parallel()
	loop := tasks(`
  - {name: each, note({{ item }}), loop: [x, y], notify: restart}
  - {name: last, note(last)}
  handlers: [{name: restart, note(restart)}]
`)
	for _, first := range []string{"print item", "jump each", "back each anyway"} {
		o := scripted(t, loop, "each", "continue", first, "jump last", "continue")
		play(t, o).expectExit(t, 0)
		o.expectLog(t, "a", "x last restart")
	}
}

func TestTasksThatWereJumpedOverAreListedAndStayLeftOut(t *testing.T) {
	t.Parallel()
	o := scripted(t, counting, "two", "break four", "jump four", "quit")
	contains(t, play(t, o).undone(), "a,b,c: jumped over 'two'", "a,b,c: jumped over 'three'")
	last := play(t, reopened(t, o))
	last.expectExit(t, 0)
	contains(t, last.undone(), "jumped over 'three'")
	o.expectLog(t, "a", "one four")
}

func TestAPlaceThatCannotBeGoneToIsRefused(t *testing.T) {
	t.Parallel()
	o := scripted(t, tasks("\n  - {name: one, ping: }\n  - block: [{name: two, ping: }]\n    rescue: [{name: save, ping: }]\n"), "one",
		"back two", "jump tow", "jump save", "jump failed", "continue")
	all := play(t, o)
	all.expectExit(t, 0)
	contains(t, all.answers(), "'two' has not run yet", "'tow' matches no task", "part of a rescue", "by a task's name")
}

func TestReloadTakesAddedRemovedAndMovedTasks(t *testing.T) {
	t.Parallel()
	o := journalled(t, tasks(`
  - {name: one, note(one)}
  - {name: inc, include_tasks: inner.yml}
-- inner.yml --
- {note(two)}
- {name: three, note(three)}
- {name: four, note(four)}
- {name: five, note(five)}
`))
	o.Limit, o.Steered, o.Breaks = "a", true, []string{"three"}
	good := "- shell: echo new >> a.log\n- {shell: \"echo two >> {{ inventory_hostname }}.log\"}\n- {name: five, shell: echo five >> a.log}\n- {name: four, shell: echo four >> a.log}\n"
	all := watch(t, o, func(run *operator, e event.Event) {
		if e.Type != event.TypeStop {
			return
		}
		var request steer.Request = steer.Continue{}
		if e.Task == "three" {
			request = steer.Reload{}
			for _, bad := range []string{"- {name: [", good + "- {no_such_module: }\n"} {
				o.write(t, "inner.yml", bad)
				if _, err := run.Do(t.Context(), request); err == nil {
					t.Errorf("reload took %q", bad)
				}
			}
			o.write(t, "inner.yml", good)
		}
		if _, err := run.Do(t.Context(), request); err != nil {
			t.Error(err)
		}
	})
	all.expectExit(t, 0)
	o.expectLog(t, "a", "one two new five four")
	var titles []string
	for _, row := range all.folded().Plays[0].Outline() {
		titles = append(titles, strings.Fields(row.Title)[0])
	}
	if got, want := strings.Join(titles, " "), "one inc shell: shell: five four"; got != want {
		t.Errorf("the grid has the rows: %s\nwant: %s", got, want)
	}
}

func TestARunThatHasEndedWellCanBeSentBackAndResumed(t *testing.T) {
	t.Parallel()
	o := journalled(t, writing)
	o.Linger, o.Steered, o.Limit = true, true, "a"
	watch(t, o, func(run *operator, e event.Event) {
		if e.Type != event.TypeEnd {
			return
		}
		<-run.Ended()
		reply, err := run.Do(t.Context(), steer.Move{Spec: "second", Anyway: true})
		if err != nil || !reply.Moved.Resume {
			t.Errorf("back gave %+v, %v", reply.Moved, err)
		}
		run.Release()
	}).expectExit(t, 0)
	o.expectFile(t, "a.conf", "one")
	play(t, reopened(t, o)).expectExit(t, 0)
	o.expectFile(t, "a.conf", "two 1")
	o.expectLog(t, "a", "restart restart")
}

func TestAPasswordThatWasSetOutlastsAMove(t *testing.T) {
	t.Parallel()
	o := scripted(t, writing, "last", "set ansible_become_password=typed-at-a-stop", "back", "print ansible_become_password | length", "quit")
	contains(t, play(t, o).answers(), "15")
}

var draining = tasks(`
  - {name: start, ping: }
  - {name: drain, file: {path: "./{{ inventory_hostname }}.out", state: directory}, delegate_to: localhost, register: drained}
  - {name: deploy, assert: {that: broken is undefined}}
  - {name: enable, file: {path: "./{{ inventory_hostname }}.out", state: absent}, delegate_to: localhost}
  - {name: last, debug: {msg: "{{ drained.changed }}"}}
`)

func TestGoingBackDoesNotForgetAChangeThatStands(t *testing.T) {
	t.Parallel()
	const halfDone = "a: 'drain' ran for it on localhost, and 'enable' did not\n"
	twoPlays := tasks("\n  - {name: early, ping: }\n") + draining
	for name, c := range map[string]struct {
		text, stop, commands, undone string
		changed                      int
	}{
		"quit before it":     {draining, "deploy", "break start;jump start;quit", halfDone, 1},
		"ok the second time": {draining, "deploy", "jump start;set broken=1;continue", halfDone, 1},
		"jump, then back":    {draining, "deploy", "jump start;back start;quit", halfDone, 1},
		"to an earlier play": {twoPlays, "deploy", "break early;jump early;quit", "a: 'drain' ran for it on localhost\n", 1},
		"enabled":            {draining, "last", "break start;jump start;quit", "a: 'drain' and 'enable' ran for it on localhost\n", 2},
		"drained again":      {draining, "last", "break deploy;jump start;quit", "and 'enable' did not run after the last change there", 2},
		"to the end":         {draining, "deploy", "jump start;continue", "", 2},
		"restored":           {draining, "deploy", "back drain;quit", "", 0},
	} {
		t.Run(name, func(t *testing.T) {
			o := scripted(t, c.text, c.stop, strings.Split(c.commands, ";")...)
			o.Limit = "a"
			all := play(t, o)
			contains(t, all.undone(), c.undone)
			if c.undone == "" && strings.Contains(all.undone(), "ran for it") {
				t.Error("left undone:", all.undone())
			}
			if got := all.of(event.TypeRecap)[0].Recap[0]; got.Changed != c.changed || got.OK < got.Changed {
				t.Errorf("the recap is %+v, want %d changed", got, c.changed)
			}
			if name == "to the end" {
				contains(t, all.story(), `{"msg": false}`)
			}
		})
	}
}

func TestAResumedRunKnowsOfADrainThatWasJumpedBackOver(t *testing.T) {
	t.Parallel()
	o := scripted(t, draining, "deploy", "break start", "jump start", "quit")
	play(t, o).expectExit(t, 99)
	again := reopened(t, o)
	again.Breaks, again.Commands = []string{"deploy"}, strings.NewReader("quit")
	contains(t, play(t, again).undone(), "a,b,c: 'drain' ran for it on localhost, and 'enable' did not")
}

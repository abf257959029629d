package runner_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"playhead/runner"
	"playhead/runner/event"
	"playhead/runner/steer"
)

var notes = regexp.MustCompile(`note\((.*?)\)`)

// journalled is a project whose runs keep a journal. In its tasks, note(WORD) adds a word to the host's log.
func journalled(t testing.TB, text string) setup {
	o := project(t, notes.ReplaceAllString(text, `shell: "echo $1 >> {{ inventory_hostname }}.log"`))
	o.Journal, o.Number = filepath.Join(t.TempDir(), "7.journal"), 7
	return o
}

// reopened gives the options that resume a run.
func reopened(t testing.TB, first setup) setup {
	t.Helper()
	earlier, err := runner.Reopen(first.Journal)
	if err != nil {
		t.Fatal(err)
	}
	o := setup{Options: earlier.Options}
	o.Resume, o.Journal = earlier, first.Journal
	return o
}

func (o setup) write(t testing.TB, name, text string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(o.Dir, name), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func (o setup) edit(t testing.TB, name, old, now string) {
	t.Helper()
	text, _ := os.ReadFile(filepath.Join(o.Dir, name))
	if !strings.Contains(string(text), old) {
		t.Fatalf("%s has no %q", name, old)
	}
	o.write(t, name, strings.Replace(string(text), old, now, 1))
}

func (o setup) expectLog(t testing.TB, host, want string) {
	t.Helper()
	text, _ := os.ReadFile(filepath.Join(o.Dir, host+".log"))
	if got := strings.Join(strings.Fields(string(text)), " "); got != want {
		t.Errorf("%s did: %s\nwant:  %s", host, got, want)
	}
}

func (o setup) expectFile(t testing.TB, name, want string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(o.Dir, name))
	if err != nil {
		text = []byte("(none)")
	}
	if got := strings.TrimSpace(string(text)); got != want {
		t.Errorf("%s has %q, want %q", name, got, want)
	}
}

func (all events) undone() string {
	var lines []string
	for _, e := range all.of(event.TypeUndone) {
		for _, u := range e.Undone {
			lines = append(lines, strings.Join(u.Hosts, ",")+": "+u.Text)
		}
		lines = append(lines, e.Command)
	}
	return strings.Join(lines, "\n")
}

func (all events) expectExit(t testing.TB, want int) {
	t.Helper()
	if all.exit() != want {
		t.Fatalf("the run was:\n%s\n\nwant exit %d", all.story(), want)
	}
}

const check = `{name: check, command: "test -e ready -o {{ inventory_hostname }} != b"}`

var rollout = `
- hosts: all
  gather_facts: false
  serial: 1
  tasks:
  - {name: drain, note(drain), delegate_to: localhost}
  - {name: write, note(write), notify: restart, register: written}
  - ` + check + `
  - {name: return, note(return{{ written.rc }}), delegate_to: localhost}
  handlers:
  - {name: restart, note(restart)}
`

func TestLeftUndoneNamesWhatRanOnceOnADelegate(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		drainOnce, enableOnce bool
		passes, want          string
	}{
		"all fail":             {true, true, "false", "a,b,c: 'drain' ran for it on localhost, and 'enable' did not\na,b,c: failed at 'deploy'"},
		"the others finish":    {true, true, "inventory_hostname != 'a'", "a: failed at 'deploy'"},
		"each enables itself":  {true, false, "inventory_hostname != 'b'", "b: 'drain' ran for it on localhost, and 'enable' did not\nb: failed at 'deploy'"},
		"none is left for it":  {false, true, "false", "a,b,c: 'drain' ran for it on localhost, and 'enable' did not\na,b,c: failed at 'deploy'"},
		"another host enables": {false, true, "inventory_hostname != 'a'", "a: failed at 'deploy'\na: 'drain' and 'enable' ran for it on localhost"},
	} {
		t.Run(name, func(t *testing.T) {
			all := play(t, project(t, tasks(fmt.Sprintf(`
  - {name: drain, command: "true", delegate_to: localhost, run_once: %t}
  - {name: deploy, assert: {that: "%s"}}
  - {name: enable, command: "true", delegate_to: localhost, run_once: %t}
`, c.drainOnce, c.passes, c.enableOnce))))
			if got := strings.TrimSpace(all.undone()); got != c.want {
				t.Errorf("left undone:\n%s\n\nwant:\n%s", got, c.want)
			}
		})
	}
}

func TestAFailedRolloutSaysWhatIsLeftAndGoesOnFromThere(t *testing.T) {
	t.Parallel()
	o := journalled(t, rollout)
	first := play(t, o)
	first.expectExit(t, 2)
	if want := `b: 'drain' ran for it on localhost, and 'return' did not
b: failed at 'check'
b: the handler 'restart' never ran
c: not reached
playhead resume 7`; first.undone() != want {
		t.Errorf("left undone:\n%s\n\nwant:\n%s", first.undone(), want)
	}
	play(t, reopened(t, o)).expectExit(t, 2)
	o.write(t, "ready", "")
	last := play(t, reopened(t, o))
	last.expectExit(t, 0)
	for _, host := range []string{"a", "b", "c"} {
		o.expectLog(t, host, "drain write return0 restart")
	}
	contains(t, last.story(), "a ok=5 failed=0 skipped=0 ignored=0; b ok=5 failed=0 skipped=0 ignored=0; c ok=5")
	if results := last.of(event.TypeResult); len(results) != 15 || !results[0].Earlier || results[14].Earlier {
		t.Errorf("the whole run is not there:\n%s", last.story())
	}
	if _, err := os.Stat(o.Journal); err == nil {
		t.Error("the journal of a run that ended well is kept")
	}
}

func TestAResumedHostGoesBackToTheBlockWhoseCleanUpHasRun(t *testing.T) {
	for name, c := range map[string]struct{ cleanUp, want string }{
		"always":          {"always: [{note(tidy)}]", "before start tidy start end tidy after"},
		"failed rescue":   {"rescue: [{note(undo)}, {fail: }]", "before start undo start end after"},
		"rescue not used": {"when: true", "before start end after"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := journalled(t, tasks("\n  - {note(before)}\n  - block: [{note(start)}, "+check+", {note(end)}]\n    "+c.cleanUp+"\n  - {note(after)}\n"))
			play(t, o).expectExit(t, 2)
			o.write(t, "ready", "")
			play(t, reopened(t, o)).expectExit(t, 0)
			o.expectLog(t, "b", c.want)
		})
	}
}

func TestAStopThatCleansUpGoesBackToItsBlock(t *testing.T) {
	t.Parallel()
	o := journalled(t, tasks("\n  - {note(before)}\n  - block: [{note(start)}, {name: end, note(end)}]\n    always: [{note(tidy)}]\n"))
	o.Limit, o.Steered, o.Breaks = "a", true, []string{"end"}
	watch(t, o, func(run *operator, e event.Event) {
		if e.Type == event.TypeStop {
			run.Stop(steer.Cleanup)
		}
	}).expectExit(t, 99)
	play(t, reopened(t, o)).expectExit(t, 0)
	o.expectLog(t, "a", "before start tidy start end tidy")
}

func TestOnlyTheFailedItemsOfALoopRunAgain(t *testing.T) {
	t.Parallel()
	o := journalled(t, tasks(`
  - {shell: "test {{ item }} != y -o -e ready && echo {{ item }} >> a.log", loop: "{{ items }}", register: all}
  - {note({{ all.results | length }})}
-- group_vars/all.yml --
items: [x, y, z]
`))
	o.Limit = "a"
	play(t, o).expectExit(t, 2)
	o.write(t, "ready", "")
	o.write(t, "group_vars/all.yml", "items: [w, x, y, z]")
	play(t, reopened(t, o)).expectExit(t, 0)
	o.expectLog(t, "a", "x z w y 4")
}

func TestATaskThatRanOnceIsNotSentAgainButAHandlerNotifiedSinceIs(t *testing.T) {
	t.Parallel()
	o := journalled(t, tasks(`
  - {name: check, command: "test -e ready -o {{ inventory_hostname }} != a"}
  - {note(migrate), run_once: true, register: once}
  - {note(saw{{ once.rc }}), notify: reload}
  handlers:
  - {name: reload, note(reload), run_once: true}
`))
	play(t, o).expectExit(t, 2)
	o.write(t, "ready", "")
	play(t, reopened(t, o)).expectExit(t, 0)
	o.expectLog(t, "b", "migrate saw0 reload reload")
	o.expectLog(t, "a", "saw0")
}

var hanging = tasks(`
  - {name: slow, shell: "echo slow >> a.log; echo began; test -e ready || sleep 600", notify: restart}
  - {note(after)}
  handlers: [{name: restart, note(restart)}]
`)

func killedInFlight(t *testing.T) setup {
	o := journalled(t, hanging)
	o.Limit = "a"
	all := watch(t, o, func(run *operator, e event.Event) {
		if e.Type == event.TypeOutput {
			run.Stop(steer.Kill)
		}
	})
	contains(t, all.undone(), "a: stopped during 'slow', whose outcome is unknown")
	o.write(t, "ready", "")
	return o
}

func TestATaskInFlightIsSentAgainOnlyAtTheOperatorsWord(t *testing.T) {
	for commands, want := range map[string]string{"retry": "slow slow after restart", "skip": "slow after restart"} {
		t.Run(commands, func(t *testing.T) {
			t.Parallel()
			o := killedInFlight(t)
			play(t, reopened(t, o)).expectExit(t, 99)
			again := reopened(t, o)
			again.Commands = strings.NewReader("continue\nnext\nstep\nignore\nuntil failed")
			all := play(t, again)
			if refusals := strings.Count(all.story(), "may already have run"); refusals != 5 || all.exit() != 99 {
				t.Error(all.story())
			}
			o.expectLog(t, "a", "slow")
			again = reopened(t, o)
			again.Commands = strings.NewReader(commands)
			play(t, again).expectExit(t, 0)
			o.expectLog(t, "a", want)
		})
	}
}

func TestAnswersMendsAndOrderAreAsTheyWere(t *testing.T) {
	t.Parallel()
	o := journalled(t, `
- hosts: all
  gather_facts: false
  order: shuffle
  vars_prompt: [{name: said, private: false}]
  tasks:
  - {name: first, ping: }
  - {name: gate, command: test -e ready}
  - {name: mended, note(unmended)}
  - {name: last, debug: {msg: "{{ [said, chosen, ansible_play_batch] }}"}, run_once: true}
`)
	o.Interactive, o.Breaks = true, []string{"first", "mended"}
	o.write(t, "ready", "")
	o.Commands = strings.NewReader("all set chosen=5\ncontinue\nall arg cmd=echo mended >> a.log\nquit")
	first := watch(t, o, func(run *operator, e event.Event) {
		if e.Type == event.TypeQuestion {
			run.Answer("{{ 1 + 1 }}")
		}
	})
	first.expectExit(t, 99)
	last := play(t, reopened(t, o))
	order := `"` + strings.Join(first.of(event.TypePlay)[0].Play.Hosts, `", "`) + `"`
	contains(t, last.story(), `{"msg": ["{{ 1 + 1 }}", 5, [`+order+`]]}`)
	o.expectLog(t, "a", "mended mended mended")
	if fixes := last.of(event.TypeFix); len(fixes) != 2 || !fixes[0].Earlier || fixes[0].Row == 0 {
		t.Errorf("mends: %s", fixes.json(t))
	}
}

func TestAHostsTextIsStillDataAfterAResume(t *testing.T) {
	t.Parallel()
	o := journalled(t, tasks(`
  - {command: cat hostile, register: read}
  - {set_fact: {kept: "{{ read.stdout }}"}}
  - {include_vars: lazy.yml}
  - {command: test -e ready}
  - {name: show, debug: {msg: "{{ [read.stdout, kept, lazy] }}"}}
-- hostile --
{{ 6 * 7 }}
-- lazy.yml --
lazy: "{{ 2 * 2 }}"
`))
	o.Limit = "a"
	play(t, o).expectExit(t, 2)
	o.write(t, "ready", "")
	contains(t, play(t, reopened(t, o)).story(), `["{{ 6 * 7 }}", "{{ 6 * 7 }}", 4]`)
}

var edited = tasks(`
  - {name: one, note(one)}
  - {name: inc, include_tasks: inner.yml}
  - ` + check + `
  - {name: last, note(last)}
-- inner.yml --
- {name: two, note(two)}
`)

func TestEditsToTheFinishedPartAreNamedAndAskedAbout(t *testing.T) {
	for name, c := range map[string]struct{ file, old, now, says, log string }{
		"unfinished":  {"play.yml", "echo last", "echo mended", "", "one two mended"},
		"the failure": {"play.yml", "test -e", "test -f", "", "one two last"},
		"a comment":   {"play.yml", "  - {name: one", "  # why\n\n  - {name: one", "", "one two last"},
		"altered":     {"inner.yml", "echo two", "echo 2", "inner.yml:1: Run 7 finished 'two' on b with other inputs than it would have now:\n  the task was edited", "one two last"},
		"added":       {"play.yml", "  - {name: inc", "  - {name: new, shell: echo new >> b.log}\n  - {name: inc", "play.yml:5: 'new' is new", "one two new last"},
		"removed":     {"play.yml", "  - {name: one", "  # {name: one", "play.yml:4: 'one' is gone", "one two last"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := journalled(t, edited)
			o.Limit = "b"
			play(t, o).expectExit(t, 2)
			o.edit(t, c.file, c.old, c.now)
			if c.says != "" {
				refused := play(t, reopened(t, o))
				refused.expectExit(t, 99)
				notice := refused.of(event.TypeNotice)[0]
				contains(t, notice.Pos.String()+": "+notice.Message, c.says)
				o.expectLog(t, "b", "one two")
				accepting := reopened(t, o)
				accepting.Commands = strings.NewReader("yes")
				play(t, accepting).expectExit(t, 2)
			}
			o.write(t, "ready", "")
			play(t, reopened(t, o)).expectExit(t, 0)
			o.expectLog(t, "b", c.log)
		})
	}
}

func TestAResumedRunTakesNewVariablesAndALimit(t *testing.T) {
	t.Parallel()
	o := journalled(t, tasks("\n  - {assert: {that: v != 'old'}}\n  - {note({{ v }})}\n"))
	o.ExtraVars = []string{"v=old"}
	play(t, o).expectExit(t, 2)
	again := reopened(t, o)
	again.MoreExtraVars, again.MoreLimit = []string{"v=new"}, "b"
	all := play(t, again)
	all.expectExit(t, 0)
	contains(t, all.undone(), "a,c: left out by --limit", "playhead resume 7")
	o.expectLog(t, "a", "")
	play(t, reopened(t, o)).expectExit(t, 0)
	o.expectLog(t, "a", "new")
	o.expectLog(t, "b", "new")
}

func TestAJournalHoldsNoPasswordAndNothingInClear(t *testing.T) {
	t.Parallel()
	o := journalled(t, tasks("\n  - {set_fact: {token: token-in-a-fact}, no_log: true}\n  - {command: test -e ready}\n"))
	o.ExtraVars = []string{"ansible_become_password=become-secret other=kept-value"}
	play(t, o).expectExit(t, 2)
	text, _ := os.ReadFile(o.Journal)
	info, _ := os.Stat(o.Journal)
	if strings.Contains(string(text), "token-in-a-fact") || strings.Contains(string(text), "kept-value") || info.Mode().Perm() != 0o600 {
		t.Errorf("the journal has mode %v, and holds %q", info.Mode(), text)
	}
	again := reopened(t, o)
	if saved := fmt.Sprint(again.Resume.Saved); strings.Contains(saved, "become-secret") || !strings.Contains(saved, "kept-value") {
		t.Errorf("the journal keeps %s", saved)
	}
	contains(t, play(t, again).story(), "a password is never stored")
	o.write(t, "ready", "")
	again = reopened(t, o)
	again.MoreExtraVars = []string{"ansible_become_password=become-secret"}
	play(t, again).expectExit(t, 0)
}

func TestAJournalThatCannotBeUsedIsRefusedWithTheCause(t *testing.T) {
	for cause, spoil := range map[string]func(t *testing.T, path string, text []byte){
		"another process": func(t *testing.T, path string, _ []byte) {
			held, _ := runner.Reopen(path)
			t.Cleanup(held.Close)
		},
		"expired": func(_ *testing.T, path string, _ []byte) {
			_ = os.Chtimes(path, time.Time{}, time.Now().Add(-8*24*time.Hour))
		},
		"damaged": func(_ *testing.T, path string, text []byte) {
			text[len(text)*2/3] ^= 1
			_ = os.WriteFile(path, text, 0o600)
		},
		"newer playhead": func(_ *testing.T, path string, _ []byte) {
			_ = os.WriteFile(path, []byte("playhead journal 3\n"), 0o600)
		},
		"another account": func(t *testing.T, _ string, _ []byte) {
			t.Setenv("XDG_DATA_HOME", t.TempDir())
			play(t, journalled(t, twoTasks))
		},
	} {
		t.Run(cause, func(t *testing.T) {
			o := journalled(t, rollout)
			play(t, o)
			text, _ := os.ReadFile(o.Journal)
			spoil(t, o.Journal, text)
			if _, err := runner.ReadSaved(o.Journal); cause == "damaged" && err == nil {
				contains(t, play(t, reopened(t, o)).story(), cause, "exit 1")
				return
			}
			_, err := runner.Reopen(o.Journal)
			contains(t, fmt.Sprint(err), cause)
		})
	}
}

func TestARunWhoseJournalCannotBeWrittenWarnsAndGoesOn(t *testing.T) {
	t.Parallel()
	o := journalled(t, rollout)
	o.Journal = filepath.Join(o.Playbooks[0], "journal")
	all := play(t, o)
	all.expectExit(t, 2)
	contains(t, all.of(event.TypeNotice).json(t), "cannot be resumed")
	if strings.Contains(all.undone(), "resume") {
		t.Error(all.undone())
	}
}

func BenchmarkResumeOfManyCells(b *testing.B) {
	const hosts, steps = 1000, 100
	text := ""
	for i := range steps {
		text += fmt.Sprintf("\n  - {name: t%d, set_fact: {v%[1]d: '{{ inventory_hostname }}'}, register: r}", i)
	}
	o := journalled(b, tasks(text+fmt.Sprintf("\n  - {fail: , run_once: true}\n-- hosts --\nh[1:%d]\n", hosts)))
	o.Explain = true
	finish := func(o setup) {
		run, err := runner.Start(b.Context(), o.Options)
		if err != nil {
			b.Fatal(err)
		}
		results := 0
		for e := range run.Subscribe(b.Context()) {
			if e.Type == event.TypeResult {
				results++
			}
		}
		if results != hosts*steps+1 {
			b.Fatalf("%d results", results)
		}
	}
	finish(o)
	for b.Loop() {
		finish(reopened(b, o))
	}
}

func TestLeftUndoneNamesTheHostsThatARescueDoesNotBringBack(t *testing.T) {
	const first = `
  - block: [{name: migrate, fail: , when: inventory_hostname == 'a', any_errors_fatal: true}]
    rescue: [debug: ]
`
	all := play(t, project(t, tasks(first)+tasks(" [debug: ]")))
	all.expectExit(t, 2)
	contains(t, all.undone(), "b,c: left out of later plays in spite of the rescue, because a failed at 'migrate'")

	alone := play(t, project(t, tasks(first)))
	alone.expectExit(t, 0)
	if got := strings.TrimSpace(alone.undone()); got != "" {
		t.Errorf("with no later play, left undone: %s", got)
	}
}

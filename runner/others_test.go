package runner_test

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"playhead/runner/event"
)

// whilePaused runs a function while a run of a project waits at a stop, having done its first task.
func whilePaused(t *testing.T, o setup, meanwhile func()) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("runs are announced only on Linux")
	}
	o.Steered, o.Breaks, o.Number = true, []string{"second"}, 41
	watch(t, o, func(run *operator, e event.Event) {
		if e.Type == event.TypeStop {
			meanwhile()
			run.Command("continue")
		}
	})
}

const twoCommands = `
    - {name: first, shell: "echo {{ word | default('one') }} >> {{ inventory_hostname }}.log"}
    - {name: second, command: "true"}
`

func TestASecondRunHearsOfTheFirst(t *testing.T) {
	o := project(t, tasks(twoCommands))
	first := o
	first.Limit = "a"
	whilePaused(t, first, func() {
		all := play(t, o)
		hazards := all.of(event.TypeHazard)
		if len(hazards) != 1 || hazards[0].Kind != "other-run" || all.exit() != 0 {
			t.Fatal(all.json(t))
		}
		contains(t, hazards[0].Message, "run 41 of ", " is at work on a: play.yml, since ")

		exclusive := o
		exclusive.Exclusive, exclusive.ExtraVars = true, []string{"word=two"}
		contains(t, play(t, exclusive).story(), "first: a failed\nfirst: b changed", "exit 2")
		if log, _ := os.ReadFile(filepath.Join(o.Dir, "a.log")); string(log) != "one\none\n" {
			t.Errorf("a's log is %q", log)
		}
	})
	if all := play(t, o); len(all.of(event.TypeHazard)) > 0 {
		t.Errorf("a run that has ended is still announced: %s", all.json(t))
	}
}

func TestAnExclusiveRunDoesNotDrainABusyHost(t *testing.T) {
	o := project(t, tasks(twoCommands+`
-- drains.yml --
- {hosts: "a,b", gather_facts: false, tasks: [{name: drain, shell: "echo {{ inventory_hostname }} >> drained", delegate_to: localhost}]}
`))
	first := o
	first.Limit = "a"
	whilePaused(t, first, func() {
		o.Exclusive, o.Playbooks = true, []string{filepath.Join(o.Dir, "drains.yml")}
		all := play(t, o)
		if drained, _ := os.ReadFile(filepath.Join(o.Dir, "drained")); string(drained) != "b\n" || all.exit() != 2 {
			t.Errorf("drained %q:\n%s", drained, all.story())
		}
	})
}

const drainThenDeploy = `
-- deploy.yml --
- hosts: a
  gather_facts: false
  tasks:
    - {name: drain, shell: "echo drained >> a.log", delegate_to: localhost}
    - {assert: {that: true}, tags: [never, guard]}
    - {name: deploy, shell: "echo deployed >> a.log"}
`

func TestTheGridAsksAboutAnotherRunBeforeADrain(t *testing.T) {
	// Past a guard the run may never come to the host, so it does not log in early.
	for tags, want := range map[string]string{"all": "one", "all,guard": "one drained"} {
		o := project(t, tasks(twoCommands+drainThenDeploy))
		whilePaused(t, o, func() {
			o.Playbooks, o.Tags = []string{filepath.Join(o.Dir, "deploy.yml")}, []string{tags}
			o.Steered, o.Interactive = true, true
			all := watch(t, o, func(run *operator, e event.Event) {
				if e.Type == event.TypeQuestion {
					o.expectLog(t, "a", want)
					run.Answer("g")
				}
			})
			if len(all.of(event.TypeQuestion)) != 1 {
				t.Errorf("with %s:\n%s", tags, all.story())
			}
			o.expectLog(t, "a", "one drained deployed")
		})
	}
}

func TestAStopAtTheQuestionAboutAnotherRunIsNoFailure(t *testing.T) {
	o := project(t, tasks(twoCommands+drainThenDeploy))
	whilePaused(t, o, func() {
		o.Playbooks = []string{filepath.Join(o.Dir, "deploy.yml")}
		o.Steered, o.Interactive = true, true
		all := watch(t, o, func(run *operator, e event.Event) {
			if e.Type == event.TypeQuestion {
				run.Command("quit")
			}
		})
		failed := slices.ContainsFunc(all.of(event.TypeResult), func(e event.Event) bool { return e.Status.Failure() })
		if failed || all.exit() != event.ExitStopped {
			t.Error(all.story())
		}
		o.expectLog(t, "a", "one")
	})
}

func TestABreakpointOnHazardsStopsForAnotherRun(t *testing.T) {
	for commands, want := range map[string]string{"": "one", "breaks\nquit": "one", "breaks\ncontinue": "one drained deployed"} {
		o := project(t, tasks(twoCommands+drainThenDeploy))
		whilePaused(t, o, func() {
			o.Playbooks = []string{filepath.Join(o.Dir, "deploy.yml")}
			o.Breaks, o.Commands = []string{"hazard"}, strings.NewReader(commands)
			if all := play(t, o); (all.exit() == event.ExitStopped) != (want == "one") {
				t.Errorf("after %q:\n%s", commands, all.story())
			}
			o.expectLog(t, "a", want)
		})
	}
}

func TestWhatDoesNotCountAsAnotherRun(t *testing.T) {
	o := project(t, tasks(twoCommands+`
-- delegates.yml --
- {hosts: b, gather_facts: false, tasks: [{command: "true", delegate_to: a}]}
-- reads.yml --
- {hosts: a, gather_facts: false, tasks: [{stat: {path: /}}]}
-- raw.yml --
- {hosts: a, gather_facts: false, tasks: [{raw: "true"}]}
`))
	first := o
	first.Limit = "a"
	o.Exclusive = true
	whilePaused(t, first, func() {
		for name, want := range map[string]int{"delegates.yml": 0, "reads.yml": 0, "raw.yml": 2, "play.yml": 0} {
			second := o
			second.Playbooks, second.Check = []string{filepath.Join(o.Dir, name)}, name == "play.yml"
			if all := play(t, second); all.exit() != want {
				t.Errorf("%s:\n%s", name, all.story())
			}
		}
	})
}

func TestARunThatLingersIsNoLongerAtWork(t *testing.T) {
	o := project(t, tasks(twoCommands))
	lingering(t, o)
	o.Exclusive = true
	const tries = 20 // the announcement is taken back without a wait for the hosts
	for range tries {
		if play(t, o).exit() == 0 {
			return
		}
	}
	t.Error("it is still announced")
}

package runner_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"playhead/runner/event"
	"playhead/runner/internal/wire"
	"playhead/runner/steer"
)

// The tests of this file run loops over SSH, where their items are sent together.

func TestALoopsItemsShareARoundTrip(t *testing.T) {
	t.Parallel()
	const count = 20
	for name, task := range map[string]string{
		"command": `shell: "echo ./item{{ item }}"`,
		"copy":    `copy: {dest: "./item{{ item }}", content: "{{ item }}"}, register: made, notify: nothing`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := project(t, tasks(fmt.Sprintf(`
  - shell: "true"
  - {%s, loop: "{{ range(%d) | list }}"}
  handlers: [{name: nothing, debug: }]`, task, count)))
			countedHost(t, o).muteBetween("./item", fmt.Sprint("./item", count-1), 1)
			play(t, o).expectExit(t, 0)
		})
	}
}

func TestAnItemThatDependsOnTheOneBeforeWaitsForIt(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ task, log string }{
		"its result":         {`shell: "echo {{ item }}{{ out.stdout | default('') }} | tee -a far.log", register: out`, "a ba cba"},
		"through a variable": {`shell: "echo {{ item }}{{ last }} | tee -a far.log", register: out, vars: {last: "{{ out.stdout | default('') }}"}`, "a ba cba"},
		"by a lookup's name": {`shell: "echo {{ item }}{{ lookup('vars', 'out', default={}).stdout | default('') }} | tee -a far.log", register: out`, "a ba cba"},
		"its condition":      {`note({{ item }}), register: out, when: out is not defined or out is not changed`, "a c"},
		"its file":           {`shell: "echo {{ item }}{{ lookup('pipe', 'cat far.log 2>/dev/null | wc -l') }} >> far.log"`, "a0 b1 c2"},
		"break_when":         {`note({{ item }}), loop_control: {break_when: item == 'b'}`, "a b"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := journalled(t, tasks("\n  - {"+c.task+", loop: [a, b, c]}"))
			countedHost(t, o)
			play(t, o).expectExit(t, 0)
			o.expectLog(t, "far", c.log)
		})
	}
}

func TestALookupInAnItemRunsOnce(t *testing.T) {
	t.Parallel()
	o := journalled(t, tasks(`
  - {shell: "echo {{ lookup('pipe', 'echo ' ~ item ~ ' | tee -a pipe.log') }} >> far.log", loop: [a, b, c]}`))
	countedHost(t, o)
	play(t, o).expectExit(t, 0)
	o.expectLog(t, "pipe", "a b c")
	o.expectLog(t, "far", "a b c")
}

// heldLoop is a loop whose second item prints, and then waits for the file "ready".
func heldLoop(t *testing.T) (setup, *turns) {
	o := journalled(t, tasks(`
  - name: items
    shell: "echo {{ item }} >> far.log; test {{ item }} != b || { echo began; until test -e ready; do sleep 0.01; done; }"
    loop: [a, b, c, d]`))
	o.Steered = true
	counted := countedHost(t, o)
	counted.muteBetween("echo a", "echo d", 1)
	return o, counted
}

// awaitRefusals waits until the host has said of so many calls that it will not begin them.
func (t *turns) awaitRefusals(count int) {
	refusal := regexp.MustCompile(fmt.Sprintf(`(?s)\x%02x.{4}\x00{3}\x%02x\x00{4}`, wire.Failed, wire.NotBegun))
	for found := 0; found < count; time.Sleep(time.Millisecond) {
		t.mu.Lock()
		found = len(refusal.FindAll(t.said, -1))
		t.mu.Unlock()
	}
}

func TestAPauseTakesEffectBetweenItems(t *testing.T) {
	t.Parallel()
	o, counted := heldLoop(t)
	all := watch(t, o, func(run *operator, e event.Event) {
		switch e.Type {
		case event.TypeOutput:
			run.Command("pause")
			counted.awaitRefusals(2)
			o.write(t, "ready", "")
		case event.TypeStop:
			o.expectLog(t, "far", "a b")
			run.Command("continue")
		}
	})
	all.of(event.TypeStop).expect(t, "STOP far[c] before items;")
	o.expectLog(t, "far", "a b c d")
}

func TestCancelEndsALoopAtTheItemThatRuns(t *testing.T) {
	t.Parallel()
	o, _ := heldLoop(t)
	all := watch(t, o, func(run *operator, e event.Event) {
		switch e.Type {
		case event.TypeOutput:
			run.console.ExecuteAt(t.Context(), steer.Cell{Host: "far"}, "cancel")
		case event.TypeStop:
			run.Command("continue")
		}
	})
	all.expectExit(t, 2)
	contains(t, all.story(), "items: far[a] changed", "STOP far[b] after items;")
	o.expectLog(t, "far", "a b")
}

func TestAfterAKillOnlyTheItemsThatMayHaveRunAreAskedAbout(t *testing.T) {
	t.Parallel()
	o, _ := heldLoop(t)
	watch(t, o, func(run *operator, e event.Event) {
		if e.Type == event.TypeOutput {
			run.Stop(steer.Kill)
		}
	})
	o.expectLog(t, "far", "a b")
	o.write(t, "ready", "")
	again := reopened(t, o)
	again.Commands = strings.NewReader("skip")
	all := play(t, again)
	all.expectExit(t, 0)
	all.of(event.TypeStop).expect(t, "STOP far[b] before items;")
	o.expectLog(t, "far", "a b c d")
}

func TestAFailedItemIsStoppedAtBeforeTheNextRuns(t *testing.T) {
	t.Parallel()
	for name, task := range map[string]string{
		"by its status":  `shell: "echo {{ item }} >> far.log; test {{ item }} != b"`,
		"by failed_when": `note({{ item }}), failed_when: item == 'b'`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := journalled(t, tasks("\n  - {"+task+", loop: [a, b, c]}"))
			countedHost(t, o)
			o.Steered, o.Breaks = true, []string{"failed"}
			all := watch(t, o, func(run *operator, e event.Event) {
				if e.Type == event.TypeStop {
					o.expectLog(t, "far", "a b")
					run.Command("continue")
				}
			})
			if len(all.of(event.TypeStop)) != 1 {
				t.Error(all.story())
			}
			o.expectLog(t, "far", "a b c")
		})
	}
}

func TestOutputAndResultsComeItemByItem(t *testing.T) {
	t.Parallel()
	o := project(t, tasks(` [{shell: "echo {{ item }}", loop: [a, b, c, d], when: item != 'c'}]`))
	countedHost(t, o)
	o.Steered = true
	var order []string
	for _, e := range play(t, o) {
		if e.Type == event.TypeResult || e.Type == event.TypeOutput {
			order = append(order, string(e.Type)+label(e.Item)+strings.TrimSpace(e.Text))
		}
	}
	want := "output[a]a result[a] output[b]b result[b] result[c] output[d]d result[d]"
	if got := strings.Join(order, " "); got != want {
		t.Errorf("the events were %s\nwant %s", got, want)
	}
}

func TestALoopThatWritesOneFileIsUndoneToItsStart(t *testing.T) {
	t.Parallel()
	o := kept(t, project(t, tasks(` [{lineinfile: {path: pool, line: "{{ item }}"}, loop: [a, b, c]}]
-- pool --
first
`)))
	countedHost(t, o)
	play(t, o).expectExit(t, 0)
	o.expectFile(t, "pool", "first\na\nb\nc")
	play(t, undoOf(t, o)).expectExit(t, 0)
	o.expectFile(t, "pool", "first")
}

// randomLoop has items that fail, are skipped, and change what later ones look at.
func randomLoop(r *rand.Rand, number int) string {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	const path = `own/{{ inventory_hostname }}`
	task := pick(
		`lineinfile: {path: "`+path+`a", line: "{{ item }}", create: true}`,
		`copy: {dest: "`+path+`{{ item }}", content: "{{ index }}"}`,
		`copy: {src: "`+path+`{{ item }}", dest: "`+path+`a", remote_src: true, mode: "0600"}`,
		`file: {path: "`+path+`{{ item }}", state: `+pick("absent", "file")+`}`,
		`shell: "echo {{ last.rc | default(9) }} >> `+path+`a; test -e `+path+`{{ item }}"`,
		`shell: "echo {{ item }} >> `+path+`b; test {{ item }} != c"`,
		`slurp: {src: "`+path+`{{ item }}"}`,
		`command: "echo {{ 1 / index }}"`,
	)
	keyword := pick("when: item != 'b'", "when: last is not defined or last is changed", "failed_when: item == 'a'", "changed_when: false", "no_log: false")
	items := []string{pick("a", "b", "c"), pick("a", "b", "c"), pick("a", "b", "c"), pick("a", "b", "c")}
	return fmt.Sprintf("  - {name: t%d, %s, %s, loop: [%s], register: last, ignore_errors: true, loop_control: {index_var: index, CONTROL}}\n",
		number, task, keyword, strings.Join(items, ", "))
}

func TestSendingItemsTogetherChangesNoResult(t *testing.T) {
	t.Parallel()
	for seed := range uint64(4) {
		r := rand.New(rand.NewPCG(seed, 33))
		var tasks string
		for i := range 15 {
			tasks += randomLoop(r, i)
		}
		together := playOnFarHosts(t, "", strings.ReplaceAll(tasks, "CONTROL", "extended: false"), 0)
		oneByOne := playOnFarHosts(t, "", strings.ReplaceAll(tasks, "CONTROL", "break_when: false"), 0)
		expectSameRun(t, tasks, together, oneByOne)
		contains(t, together, "t14")
	}
}

func TestIgnoreErrorsCoversABadBreakWhen(t *testing.T) {
	t.Parallel()
	written := "\n    - {name: wrong, debug: , loop: [1, 2], loop_control: {break_when: nope}, ignore_errors: true}\n    - {name: next, debug: }"
	contains(t, play(t, project(t, tasks(written))).story(), "next: a ok")
}

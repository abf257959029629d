package main

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"

	"playhead/runner/cases"
	"playhead/runner/event"
)

var everyCase = flag.Bool("every-case", false, "play every recorded case in the property tests, not a sample")

// someCases gives the recorded cases about the run's course: all of them, or a seeded sample.
func someCases(t *testing.T, sample int) []cases.Case {
	all := slices.DeleteFunc(cases.All(t), func(c cases.Case) bool {
		const hostsRace = "language/strategy-free-lets-a-fast-host-run-ahead" // one waits for another, which a stop holds back
		return c.Name == hostsRace || !slices.Contains([]string{"core", "language", "delegation"}, filepath.Dir(c.Name))
	})
	if *everyCase {
		return all
	}
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return all[:sample]
}

const everything = `# hosts: servera serverb serverc
# loopback: yes
-- play.yml --
- hosts: all
  gather_facts: false
  serial: [1, 2]
  roles: [base, base]
  tasks:
    - {name: migrate, shell: "echo migrate >> log; echo v7", run_once: true, register: schema, delegate_to: servera}
    - block:
        - {name: each, shell: "echo {{ item }} >> log", loop: [x, y, x, z], register: each, notify: restart, loop_control: {break_when: "item == 'x' and each.cmd and i == 2", index_var: i}}
        - {name: breaks, shell: "echo breaks >> log; false", when: inventory_hostname == 'serverb'}
      rescue: [{name: rescue, shell: "echo {{ ansible_failed_task.name }} rescued >> log"}]
      always: [{name: tidy, shell: "echo tidy >> log"}]
    - {include_tasks: inner.yml, loop: [1, 2]}
    - {group_by: {key: "made_{{ schema.stdout }}"}}
    - {set_stats: {data: {done: 1}}}
  handlers:
    - {name: restart, shell: "echo restart {{ each.results | length }} {{ sum }} >> log"}
- hosts: made_v7
  gather_facts: false
  strategy: free
  tasks:
    - {name: last, shell: "echo {{ schema.stdout }} {{ sum }} {{ greeting }} >> log"}
-- inner.yml --
- set_fact: {sum: "{{ sum | default(0) + item }}"}
- include_vars: more.yml
-- more.yml --
greeting: "hello {{ inventory_hostname }}"
-- roles/base/tasks/main.yml --
- {name: base, shell: "echo base >> log"}
-- after.sh --
for host in servera serverb serverc; do ssh $host cat log; done
`

// resumesOtherwise gives the cases that a resumed run tells differently, each with how.
var resumesOtherwise = map[string]string{
	"language/files-that-the-run-itself-rewrites":                 "it reads its files as they are now",
	"language/one-play-writes-variable-files-for-the-next":        "it reads its files as they are now",
	"language/refresh-inventory-keeps-added-hosts-and-used-files": "it reads its files as they are now",
	"delegation/failed-host-still-serves-as-a-delegate":           "the failed host is back, so it asks about a task that went elsewhere",
	"language/failure-in-a-rescue-spreads":                        "a host that another's failure reaches in a rescue stops earlier",
	"language/cleared-host-resumes-after-an-import":               "a meta task that two hosts reach in turn is shown twice for the last",
	"language/conditions-and-registers-in-odd-places":             "it masks the arguments of a no_log task in other tasks too",
	"language/order-prompts-pause-and-stats":                      "it masks the None of a private prompt that nobody answered",
}

// A run is ended at every point before and after a host's task or item, by SIGKILL or by quit, and resumed each time.
func TestARunThatIsEndedAnywhereResumesToTheSameEnd(t *testing.T) {
	for _, c := range append(someCases(t, 6), cases.Parse("everything", everything)) {
		t.Run(c.Name, func(t *testing.T) {
			if how := resumesOtherwise[c.Name]; how != "" {
				t.Skip(how)
			}
			t.Parallel()
			wholeLab, lab := c.Start(t), c.Start(t)
			start := append([]string{"run", "--forks", "1"}, c.Args()...)
			whole := drive(t, wholeLab, start, func(d *driven, _ event.Event) { d.say("continue") })
			if !slices.ContainsFunc(whole.events, func(e event.Event) bool { return e.Type == event.TypeTask }) {
				return // it has no point to end at
			}
			attempts := endEverywhere(t, lab, start)
			last := attempts[len(attempts)-1]

			failed, again := failedHosts(whole.events), false
			sent := map[string]int{}
			for _, d := range attempts {
				countSent(sent, d.events)
			}
			once := countSent(map[string]int{}, whole.events)
			rescued := rescuedTurns(whole.events) // which are tried again if the run ends before their rescue
			for turn, times := range sent {
				host, _, _ := strings.Cut(turn, " ")
				again = again || times > once[turn]
				if times > once[turn] && !failed[host] && !rescued[turn] {
					t.Errorf("%s was sent %d times, and %d in an uninterrupted run", turn, times, once[turn])
				}
			}
			want, got := story(whole.events, wholeLab), story(last.events, lab)
			if again { // a failed host has been tried again: it has left its marks twice, and may have fared better
				want, got = healthyTallies(whole.events, failed), healthyTallies(last.events, failed)
			} else {
				want, got = append(want, wholeLab.After()...), append(got, lab.After()...)
			}
			if !slices.Equal(got, want) {
				t.Errorf("after %d sittings:\n%s%s", len(attempts), diff.Diff("uninterrupted", lines(want), "resumed", lines(got)), &last.stderr)
			}
		})
	}
}

func lines(list []string) []byte { return []byte(strings.Join(list, "\n") + "\n") }

// endEverywhere steps through a run, and ends its process at each stop that is new.
func endEverywhere(t *testing.T, lab *cases.Lab, args []string) (attempts []*driven) {
	random, seen := rand.New(rand.NewPCG(3, 4)), map[string]bool{}
	for ended := true; ended; args = []string{"resume"} {
		ended = false
		attempts = append(attempts, drive(t, lab, append(slices.Clip(args), "--step", "--break", `if status != "retrying"`), func(d *driven, stop event.Event) {
			hold := stop.Stop.Holds[slices.IndexFunc(stop.Stop.Holds, func(h event.Hold) bool { return h.Host == stop.Host })]
			point := fmt.Sprint(stop.Step, hold.Host, hold.Item, hold.After)
			switch {
			case hold.Cause == event.InFlight:
				t.Errorf("%s is in doubt for %s, although nothing was in flight", hold.Task, hold.Host)
				d.say("skip")
			case seen[point] || ended:
				d.say("step")
			case random.IntN(2) == 0:
				ended = true
				d.say("quit")
			default:
				ended = true
				_ = d.process.Process.Kill()
			}
			seen[point] = true
		}))
	}
	return attempts
}

func countSent(sent map[string]int, events []event.Event) map[string]int {
	for _, e := range events {
		if e.Type == event.TypeStart {
			sent[turnOf(e)]++
		}
	}
	return sent
}

func rescuedTurns(events []event.Event) map[string]bool {
	rescued := map[string]bool{}
	for _, e := range events {
		if e.Type == event.TypeResult && e.Status == event.Rescued {
			rescued[turnOf(e)] = true
		}
	}
	return rescued
}

func turnOf(e event.Event) string {
	index := -1
	if e.Item != nil {
		index = e.Item.Index
	}
	return fmt.Sprint(e.Host, " ", e.Task, " ", e.Step, " ", index)
}

func failedHosts(events []event.Event) map[string]bool {
	failed := map[string]bool{}
	for _, e := range events {
		if e.Status == event.Failed || e.Status == event.Unreachable || e.Type == event.TypeDropped {
			for _, host := range append(slices.Clip(e.Hosts), e.Host) {
				failed[host] = true
			}
		}
	}
	return failed
}

func healthyTallies(events []event.Event, failed map[string]bool) (tallies []string) {
	for _, e := range events {
		for _, tally := range e.Recap {
			if !failed[tally.Host] {
				tallies = append(tallies, fmt.Sprint(tally))
			}
		}
	}
	return tallies
}

var fleeting = regexp.MustCompile(`(\d{4}-\d\d-\d\d )?\d+:\d\d:\d\d\.\d+|\bj\d+\.\d+|[0-9a-f]{16,}…?`)

// story is each cell's status, the arguments that it ran with, the variables that it set and what it printed; and last the
// recap and the exit status.
func story(events []event.Event, lab *cases.Lab) []string {
	cells, end := map[string]string{}, ""
	for _, e := range events {
		switch e.Type {
		case event.TypeResult:
			told := string(e.Status) + " " + e.Delegate
			if e.Detail != nil && e.Detail.Show {
				told += " " + string(e.Result)
			}
			for _, v := range wrote(e) {
				told += " " + v.Name + "=" + v.Value
			}
			cells[fmt.Sprint(e.Task, " ", e.Host, " ", e.Item)] += told + "; "
		case event.TypeRecap:
			end += fmt.Sprint(e.Recap, string(e.Stats))
		case event.TypeEnd:
			end += fmt.Sprint(" exit ", *e.Exit)
		}
	}
	var told []string
	for _, cell := range slices.Sorted(maps.Keys(cells)) {
		told = append(told, fleeting.ReplaceAllString(strings.ReplaceAll(cell+": "+cells[cell], filepath.Dir(lab.Dir), ""), ""))
	}
	return append(told, end)
}

// wrote is a result's arguments and variables, but for a registered result, which is cut short where its times are.
func wrote(e event.Event) []event.Variable {
	if e.Inputs == nil {
		return nil
	}
	set := slices.DeleteFunc(slices.Clone(e.Inputs.Wrote), func(v event.Variable) bool { return v.Origin == "register" })
	return append(set, event.Variable{Name: "args", Value: string(e.Inputs.Args)})
}

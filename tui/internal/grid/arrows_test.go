package grid

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"playhead/runner/event"
	"playhead/runner/state"
	"playhead/tui/internal/paint"
)

// routes is a set of "host>delegate".
type routes map[string]bool

// randomTask folds one task whose hosts run in random places, some of them in a loop and some only foreseen.
// With batches, the task is in a rollout, and the hosts of all but the last batch have finished it.
func randomTask(random *rand.Rand, count, batches int) (*state.Run, routes) {
	var hosts []string
	for i := range count {
		hosts = append(hosts, string([]rune{'h' + rune(i/10), '0' + rune(i%10)}))
	}
	machines := append(slices.Clone(hosts[:min(count, 8)]), "d0", "d1", "d2")
	random.Shuffle(len(machines), func(i, j int) { machines[i], machines[j] = machines[j], machines[i] })
	machines = machines[:1+random.IntN(len(machines))]

	run, want := state.New(), routes{}
	groups := slices.Collect(slices.Chunk(hosts, (count+batches-1)/batches))
	for i, batch := range groups {
		play := &event.Play{Name: "p", Strategy: "free", Hosts: batch, Batch: i + 1, Batches: len(groups)}
		run.Fold(&event.Event{Type: event.TypePlay, Play: play, Rows: []event.Row{{ID: i + 1, Kind: event.RowTask, Name: "t"}}})
		randomBatch(random, run, i+1, i+1 < len(groups), batch, machines, want)
	}
	return run, want
}

func randomBatch(random *rand.Rand, run *state.Run, row int, finished bool, hosts, machines []string, want routes) {
	var forecast []event.Arrow
	for _, host := range hosts {
		turns, phase := 1+random.IntN(3)/2*random.IntN(3), random.IntN(3)
		if finished {
			phase = 2
		}
		for i := range turns {
			e := event.Event{Type: event.TypeResult, Row: row, Host: host, Status: event.Changed}
			if turns > 1 {
				e.Item = &event.Item{Index: i, Count: turns}
			}
			if to := machines[random.IntN(len(machines))]; to != host && random.IntN(5) > 0 {
				e.Delegate, want[host+">"+to] = to, true
			}
			switch {
			case phase == 0 && e.Delegate != "":
				forecast = append(forecast, event.Arrow{Hosts: []string{host}, Delegate: e.Delegate})
			case phase == 1 && turns == 1:
				e.Type, e.Status = event.TypeStart, ""
				fallthrough
			case phase > 0:
				run.Fold(&e)
			}
		}
		if phase > 0 && turns > 1 {
			run.Fold(&event.Event{Type: event.TypeLoop, Row: row, Host: host, Status: event.Changed})
		}
	}
	run.Fold(&event.Event{Type: event.TypeForecast, Row: row, Arrows: forecast})
}

func picture(g *Grid, width int) [][]rune {
	c := paint.NewCanvas(width, g.Height(width, 30, 30, 0))
	g.Draw(c)
	var lines [][]rune
	for line := range strings.SplitSeq(c.Render(paint.Theme{Bare: true}), "\n") {
		lines = append(lines, []rune(fmt.Sprintf("%-*s", width, line)))
	}
	return lines
}

const hostGlyphs = "○✱⠋"

// readAcross follows each arrowhead back along its line, as an eye would.
func readAcross(lines [][]rune) (got routes, marked, home []string) {
	hostAt := func(x int) string { return string(lines[0][x : x+2]) }
	got = routes{}
	for _, line := range lines[1:] {
		for x, r := range line {
			if r == '↗' && strings.ContainsRune(hostGlyphs, line[x-1]) {
				marked = append(marked, hostAt(x-1))
			}
			step := map[rune]int{'▶': -1, '▷': -1, '◀': 1, '◁': 1}[r]
			head := x - step
			if step != 0 && strings.ContainsRune(hostGlyphs, line[head-step]) { // the delegate's own task
				head -= step
				home = append(home, hostAt(head))
			}
			for at := x + step; step != 0 && line[at] != ' '; at += step {
				if strings.ContainsRune(hostGlyphs, line[at]) {
					got[hostAt(at)+">"+hostAt(head)] = true
				}
			}
		}
	}
	return got, marked, home
}

// readDown follows each arrowhead left to its corner and then up its lane.
func readDown(lines [][]rune) routes {
	got := routes{}
	for y, line := range lines {
		head := slices.IndexFunc(line, func(r rune) bool { return r == '▶' || r == '▷' })
		if head < 0 {
			continue
		}
		name := func(y int) string { return string(lines[y][head+2 : head+4]) }
		lane := slices.Index(line, '└')
		for at := y - 1; strings.ContainsRune("│╎─╌┌├┬┼", lines[at][lane]); at-- {
			if strings.ContainsRune("┌├┬┼", lines[at][lane]) && !slices.Contains(lines[at][lane:head+1], ' ') {
				got[name(at)+">"+name(y)] = true
			}
		}
	}
	return got
}

func TestArrowsReadBackAsTheirRoutes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	crowded := 0
	for range 1500 {
		run, want := randomTask(random, 1+random.IntN(8), 1+random.IntN(3))
		members := run.Current().Members
		selected := members[random.IntN(len(members))]
		for _, down := range []bool{false, true} {
			g := New(run)
			g.down = down
			g.Select(state.Place{Host: selected})
			lines := picture(g, 160)
			var got routes
			var marked, home []string
			if down {
				got = readDown(lines)
			} else {
				got, marked, home = readAcross(lines)
			}
			fail := func(why, route string) {
				var text []string
				for _, line := range lines {
					text = append(text, strings.TrimRight(string(line), " "))
				}
				t.Fatalf("%s %s; with %s selected the routes are %v\n%s", route, why, selected.Name, slices.Sorted(maps.Keys(want)), strings.Join(text, "\n"))
			}
			for route := range got {
				if !want[route] {
					fail("is drawn, but is no route", route)
				}
			}
			for route := range want {
				host, delegate, _ := strings.Cut(route, ">")
				named := slices.ContainsFunc(lines, func(line []rune) bool {
					return strings.Contains(string(line[:12]), host) && strings.Contains(string(line), "→ "+delegate)
				})
				switch {
				case slices.Contains(home, host):
					fail("reads as a task that stays on its host", route)
				case got[route]:
				case host == selected.Name:
					fail("is the selected host's, but is not drawn", route)
				case down && !named || !down && !slices.Contains(marked, host):
					fail("is neither drawn nor marked", route)
				default:
					crowded++
				}
			}
		}
	}
	if crowded == 0 {
		t.Error("no task had more arrows than lanes")
	}
}

// In a fleet, the hosts that have a column read back as ever. An arrow from the fleet's column goes to a delegate of
// some host, and its count is of just those hosts.
func TestAFleetsArrowsReadBackAsItsRoutes(t *testing.T) {
	random := rand.New(rand.NewPCG(11, 12))
	counted := regexp.MustCompile(`[○✱⠋] (?:\d+/)?(\d+) `)
	drawn := 0
	for range 400 {
		run, want := randomTask(random, 40+random.IntN(40), 1+random.IntN(3))
		members := run.Current().Members
		g, selected := New(run), members[random.IntN(len(members))]
		if random.IntN(2) == 0 {
			g.Select(state.Place{Host: selected})
		}
		lines := picture(g, 120)
		var text []string
		for _, line := range lines {
			text = append(text, string(line))
		}
		fleet := g.layout(run.Current()).columns[0]
		senders := map[string]int{}
		for route := range want {
			senders[route[3:]]++
		}
		for _, line := range lines[1:] {
			match := counted.FindStringSubmatch(string(line[fleet.x : fleet.x+8]))
			if match == nil {
				continue
			}
			rest := line[fleet.x+len([]rune(match[0])):]
			copy(line, []rune(strings.Repeat(" ", len(line)-len(rest))))
			if head := slices.IndexFunc(rest, func(r rune) bool { return r == '▶' || r == '▷' }); head >= 0 && !slices.Contains(rest[:head], ' ') {
				x := len(line) - len(rest) + head + 1
				if strings.ContainsRune(hostGlyphs, line[x+1]) {
					x++
				}
				drawn++
				if to := string(lines[0][x : x+2]); match[1] != fmt.Sprint(senders[to]) {
					t.Fatalf("%d hosts go to %s in\n%s", senders[to], to, strings.Join(text, "\n"))
				}
			}
		}
		got, marked, _ := readAcross(lines)
		for route := range got {
			if !want[route] {
				t.Fatalf("%s is no route in\n%s", route, strings.Join(text, "\n"))
			}
		}
		for route := range want {
			hasColumn := g.layout(run.Current()).index(run.Current().Host(route[:2])) >= 0
			if hasColumn && !got[route] && (!slices.Contains(marked, route[:2]) || route[:2] == g.Cursor().Host.NameOr("")) {
				t.Fatalf("%s is not shown in\n%s", route, strings.Join(text, "\n"))
			}
		}
	}
	if drawn < 400 {
		t.Errorf("only %d arrows left a fleet's column", drawn)
	}
}

func TestGroupNames(t *testing.T) {
	for names, want := range map[string]string{
		"web08 web09 web10":                 "web[08:10]",
		"web9 web10":                        "web[9:10]",
		"web1.dc2.example web2.dc2.example": "web[1:2].dc2.example",
		"10.0.0.4 10.0.0.5":                 "10.0.0.[4:5]",
		"web1 web3":                         "web1…3",
		"web1 db2":                          "web1 …",
		"alpha beta":                        "alpha …",
	} {
		var hosts group
		for name := range strings.FieldsSeq(names) {
			hosts = append(hosts, &state.Host{Name: name})
		}
		if got := hosts.name(&state.Names{}); got != want {
			t.Errorf("%s are named %s, not %s", names, got, want)
		}
	}
}

func TestAStopOnTheWayToADelegateNeedsNoExtraLine(t *testing.T) {
	run := state.New()
	play := &event.Play{Hosts: []string{"a"}, All: []string{"a", "b", "c"}, Sizes: []int{1, 1, 1}, Batch: 1, Batches: 3}
	run.Fold(&event.Event{Type: event.TypePlay, Play: play, Rows: []event.Row{{ID: 1, Kind: event.RowTask, Name: "Drain"}}})
	route := &event.Route{Host: "a", Delegate: event.Setting{Value: "lb"}}
	run.Fold(&event.Event{Type: event.TypeStop, Stop: &event.Stop{Holds: []event.Hold{{Row: 1, Host: "a", Route: route}}}})
	stopped := picture(New(run), 100)
	run.Fold(&event.Event{Type: event.TypeStart, Row: 1, Host: "a", Delegate: "lb"})
	if running := picture(New(run), 100); len(stopped) != len(running) {
		t.Errorf("the grid has %d lines at the stop, and %d once the task runs", len(stopped), len(running))
	}
}

package main

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"playhead/runner/cases"
	"playhead/runner/event"
	"playhead/runner/remote"
	"playhead/runner/steer"
)

var conditions = regexp.MustCompile(`(?m)^(\s+(?:when|until|changed_when|failed_when): )([a-z])`)

// countCalls makes every template and condition of a case call a lookup that counts.
func countCalls(t *testing.T, lab *cases.Lab) (flags []string, count func() int) {
	calls := filepath.Join(t.TempDir(), "calls")
	err := filepath.WalkDir(lab.Dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".yml" && filepath.Ext(path) != ".j2" {
			return err
		}
		text, err := os.ReadFile(path)
		if err != nil {
			return nil // a directory with such a name
		}
		text = conditions.ReplaceAll(bytes.ReplaceAll(text, []byte("{{ "), []byte("{{ counted or ")), []byte("${1}counted or $2"))
		return os.WriteFile(path, text, 0o600)
	})
	if err != nil {
		t.Fatal(err)
	}
	return []string{"-e", `{"counted": "{{ lookup('pipe', 'printf x >> ` + calls + `') }}"}`}, func() int {
		text, _ := os.ReadFile(calls) // there may have been none
		return len(text)
	}
}

// lookEverywhere does at a stop all that the grid does unasked, for every host that is there.
func lookEverywhere(t *testing.T, lab *cases.Lab, stop event.Event) {
	home := lab.Env[slices.IndexFunc(lab.Env, func(pair string) bool { return strings.HasPrefix(pair, "HOME=") })]
	sockets, _ := filepath.Glob(strings.TrimPrefix(home, "HOME=") + "/.local/state/playhead/live/*")
	if len(sockets) != 1 {
		t.Fatalf("the run has the sockets %q", sockets)
	}
	handle, err := remote.Dial(t.Context(), sockets[0], steer.Watches)
	if err != nil {
		t.Fatal(err)
	}
	defer handle.Close()
	if _, err := handle.Do(t.Context(), steer.Forecast{}); err != nil {
		t.Fatal(err)
	}
	for _, hold := range stop.Stop.Holds {
		here := steer.Target{Hosts: []string{hold.Host}}
		next := steer.Target{Hosts: here.Hosts, Row: hold.Row + 1}
		for _, r := range []steer.Request{
			steer.Variables{Target: here}, steer.Route{Target: here}, steer.Route{Target: next}, steer.Variables{Target: next},
			steer.Why{Target: here, Name: "counted"}, steer.Evaluate{Target: here, Expression: "counted"},
		} {
			_, _ = handle.Do(t.Context(), r) // the next row may be no task
		}
	}
}

// importByLookup has a lookup in a name that is rendered as its role is read, which the search for a breakpoint's tasks also does.
const importByLookup = `# hosts: servera
# loopback: yes
-- play.yml --
- {hosts: all, gather_facts: false, tasks: [include_role: {name: app}]}
-- roles/app/tasks/main.yml --
- import_tasks: "{{ 'inner' }}.yml"
-- roles/app/tasks/inner.yml --
- debug:
`

func TestLookingHasNoEffects(t *testing.T) {
	for _, c := range append(someCases(t, 12), cases.Parse("everything", everything), cases.Parse("import by lookup", importByLookup)) {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			play := func(looks bool, more ...string) (int, []string) {
				lab := c.Start(t)
				flags, count := countCalls(t, lab)
				d := drive(t, lab, slices.Concat([]string{"run", "--forks", "1"}, c.Args(), flags, more), func(d *driven, stop event.Event) {
					if looks {
						lookEverywhere(t, lab, stop)
					}
					d.say("continue")
				})
				told := story(d.events, lab)
				return count(), append(lab.After(), told[len(told)-1])
			}
			want, wantEnd := play(false, "--no-record")
			if c.Name == "everything" && want < 20 {
				t.Fatalf("only %d calls were counted", want)
			}
			for mode, flags := range map[string][]string{
				"steered":           {"--step"},
				"under breakpoints": {"--break", "if vars.counted == nil || true", "--break", `if status != "retrying"`, "--break", "hazard"},
			} {
				if got, end := play(true, flags...); got != want || !slices.Equal(end, wantEnd) {
					t.Errorf("%s: %d calls and %q; plain: %d calls and %q", mode, got, end, want, wantEnd)
				}
			}
		})
	}
}

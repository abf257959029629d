package runner_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"playhead/runner/event"
	"playhead/runner/steer"
	"playhead/templating"
)

// vaulted gives a !vault value for the password "pw", on one line of YAML.
func vaulted(t *testing.T, plain string) string {
	sealed, err := new(templating.Env).Eval(templating.Trust("'"+plain+"' | vault('pw')", templating.Pos{}), nil)
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("!vault %q", templating.Str(sealed))
}

func TestLookingAtASecretLeavesLaterOutputAsItWas(t *testing.T) {
	t.Parallel()
	text := tasks(`
  - {name: first, debug: {msg: "{{ key }}"}}
  - {name: look, ping: }
  - {name: each, debug: {msg: "{{ item }}"}, loop: [q, z, unread]}
  - {name: loud, debug: {msg: "{{ key | upper }} {{ typed | default('') }}"}}
  vars: {key: ` + vaulted(t, "quiz-zebra") + `, unused: ` + vaulted(t, "unread") + `, letters: "{{ key | list }}", backwards: "{{ key | reverse }}"}
-- password --
pw
`)
	for name, request := range map[string]steer.Request{
		"evaluate":  steer.Evaluate{Expression: "key | list"},
		"upper":     steer.Evaluate{Expression: "key | upper"},
		"error":     steer.Evaluate{Expression: "{}[key | upper]"},
		"unused":    steer.Evaluate{Expression: "unused"},
		"variables": steer.Variables{},
		"entries":   steer.Variables{Path: []string{"letters"}},
		"why":       steer.Why{Name: "letters"},
		"print":     steer.Print{Expression: "key | list | length"},
		"condition": steer.Break{Spec: "loud if len(vars.letters) == 0 || int(vars.backwards) == 0"},
		"early":     steer.Break{Spec: "each if len(vars.letters) == 0"},
		"set":       steer.Set{Name: "typed", YAML: "{{ key | reverse }}"},
	} {
		t.Run(name, func(t *testing.T) {
			o := project(t, text)
			o.Limit, o.Steered, o.Breaks = "a", true, []string{"look"}
			o.VaultPasswordFiles = []string{filepath.Join(o.Dir, "password")}
			var answer []byte
			all := watch(t, o, func(run *operator, e event.Event) {
				if e.Type != event.TypeStop {
					return
				}
				if e.Task == "look" {
					reply, err := run.do(request)
					if (err != nil) != (name == "error") {
						t.Errorf("the error is %v", err)
					}
					answer, _ = json.Marshal([]any{reply, fmt.Sprint(err)})
				}
				_, _ = run.do(steer.Continue{})
			})
			all.expectExit(t, 0)
			contains(t, all.story(), `a[q] ok {"msg": "q"}`, `a[z] ok {"msg": "z"}`, `a[unread] ok {"msg": "unread"}`)
			for _, secret := range []string{"quiz-zebra", "QUIZ-ZEBRA", "arbez-ziuq"} {
				if strings.Contains(string(answer)+all.json(t), secret) {
					t.Errorf("%s is shown", secret)
				}
			}
			for _, secret := range []string{`\"q\"`, "unread"} {
				if strings.Contains(string(answer), secret) {
					t.Errorf("%s is in the answer %s", secret, answer)
				}
			}
		})
	}
}

func TestLookingAheadAtASecretLeavesOutputAsItWas(t *testing.T) {
	t.Parallel()
	o := project(t, tasks(`
  - {name: probed, file: {path: ., state: directory}}
  - {name: each, debug: {msg: "{{ item }}"}, loop: [q, z, unread, typed-in]}
  - {name: letters, file: {path: "./{{ (key | list)[0] }}", state: absent}}
  - {name: far, ping: {data: "{{ key | list }} {{ unused }}"}, delegate_to: "{{ (key | list) and 'b' }}", remote_user: "{{ key | upper }}"}
  - {name: login, uri: {url: "http://localhost", url_password: typed-in}, delegate_to: localhost}
  vars: {key: `+vaulted(t, "quiz-zebra")+`, unused: `+vaulted(t, "unread")+`}
-- password --
pw
`))
	o.Limit, o.Forecast = "a", true
	o.VaultPasswordFiles = []string{filepath.Join(o.Dir, "password")}
	o.Steered, o.Breaks = true, []string{"probed", "letters"}
	var routes []byte
	all := watch(t, o, func(run *operator, e event.Event) {
		switch {
		case e.Type != event.TypeStop:
		case e.Task == "probed":
			far := steer.Target{Row: e.Row + 3}
			_, _ = run.do(steer.Variables{Target: far})
			reply, _ := run.do(steer.Route{Target: far})
			why, _ := run.do(steer.Why{Target: far, Name: "ansible_user"})
			routes, _ = json.Marshal([]any{reply.Routes, why.Why})
			_, _ = run.do(steer.Continue{})
		default:
			_, _ = run.do(steer.Stop{Mode: steer.Drain})
		}
	})
	contains(t, all.story(), `a[q] ok {"msg": "q"}`, `a[z] ok {"msg": "z"}`, `a[unread] ok {"msg": "unread"}`, `{"msg": "typed-in"}`)
	contains(t, string(routes), "********")
	if got := all.of(event.TypeForecast)[0].Arrows[0].Delegate; got != "b" {
		t.Error("the arrow leads to", got)
	}
	if strings.Contains(strings.ToLower(string(routes)+all.json(t)), "quiz-zebra") {
		t.Error("the secret is shown")
	}
}

func TestAProbeOfASecretLeavesOutputAsItWas(t *testing.T) {
	t.Parallel()
	o := project(t, tasks(`
  - {name: first, command: "true"}
  - {name: second, file: {path: ., state: directory}}
  - {name: each, debug: {msg: "{{ item }}"}, loop: [q, z]}
  - {name: letters, file: {path: "./{{ (key | list)[0] }}", state: absent}}
  vars: {key: `+vaulted(t, "quiz-zebra")+`}
-- password --
pw
`))
	o.VaultPasswordFiles = []string{filepath.Join(o.Dir, "password")}
	countedHost(t, o)
	contains(t, play(t, o).story(), `far[q] ok {"msg": "q"}`, `far[z] ok {"msg": "z"}`)
}

func TestAClientsOwnBreakpointsGoWithIt(t *testing.T) {
	t.Parallel()
	o := project(t, tasks("\n  - {name: one, ping: }\n  - {name: two, ping: }\n  - {name: three, ping: }\n"))
	o.Steered, o.Breaks = true, []string{"one"}
	all := watch(t, o, func(run *operator, e event.Event) {
		if e.Type != event.TypeStop {
			return
		}
		if e.Task == "one" {
			other := run.Connect(steer.Steers)
			for _, r := range []steer.Break{{Spec: "two", Own: true}, {Spec: "three"}} {
				if _, err := other.Do(t.Context(), r); err != nil {
					t.Error(err)
				}
			}
			other.Close()
		}
		_, _ = run.do(steer.Continue{})
	})
	if got := all.stoppedAt(); got != "one three" {
		t.Error("it stopped at:", got)
	}
}

package runner_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"go.uber.org/goleak"

	"playhead/runner"
	"playhead/runner/agent"
	"playhead/runner/console"
	"playhead/runner/event"
	"playhead/runner/steer"
)

func TestMain(m *testing.M) {
	agent.Main()
	keys, err := os.MkdirTemp("", "playhead-keys-")
	if err != nil {
		panic(err)
	}
	os.Setenv("XDG_DATA_HOME", keys)
	// The regular expressions' library keeps one clock running for its time limits.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("github.com/dlclark/regexp2/v2.runClock"), goleak.Cleanup(func(status int) {
		os.RemoveAll(keys)
		os.Exit(status)
	}))
}

const localHosts = "[web]\na\nb\nc\n[all:vars]\nansible_connection=local\n"

// project writes a playbook, and any files that follow it in txtar form, and gives the options that run it
// apart from the user's configuration.
func project(t testing.TB, text string) setup {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	archive := txtar.Parse([]byte(strings.TrimPrefix(text, "\n")))
	files := append([]txtar.File{{Name: "play.yml", Data: archive.Comment}, {Name: "hosts", Data: []byte(localHosts)}}, archive.Files...)
	for _, f := range files {
		path := filepath.Join(dir, f.Name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, f.Data, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return setup{Options: runner.Options{
		Dir: dir, Playbooks: []string{filepath.Join(dir, "play.yml")}, Inventory: []string{filepath.Join(dir, "hosts")},
		KnownHosts: filepath.Join(dir, "known_hosts"),
	}}
}

// tasks is a play for all hosts that gathers no facts.
func tasks(text string) string { return "- hosts: all\n  gather_facts: false\n  tasks:" + text }

type events []event.Event

// setup is a run's options, and the commands to read at its stops.
type setup struct {
	runner.Options
	Commands io.Reader
}

// operator is the client that has started a run.
type operator struct {
	*runner.Run
	console *console.Console
}

func (o *operator) Command(line string) console.Outcome {
	return o.console.Execute(context.Background(), line)
}

func (o *operator) do(r steer.Request) (steer.Reply, error) { return o.Do(context.Background(), r) }
func (o *operator) Answer(text string)                      { _, _ = o.do(steer.Answer{Text: text}) }
func (o *operator) Stop(mode steer.StopMode) {
	_, _ = o.do(steer.Stop{Mode: mode})
}

func (o *operator) Variables(host string, path []string) ([]event.Variable, error) {
	reply, err := o.do(steer.Variables{Target: steer.Target{Hosts: []string{host}}, Path: path})
	return reply.Variables, err
}

// watch runs to the end, and shows each event to react first.
func watch(t testing.TB, o setup, react func(*operator, event.Event)) events {
	t.Helper()
	o.Forecast = o.Forecast || o.Steered
	o.Steered = o.Steered || o.Commands != nil
	run, err := runner.Start(t.Context(), o.Options)
	if err != nil {
		t.Fatal(err)
	}
	first := &operator{run, console.New(run, nil)}
	if o.Commands != nil {
		go func() {
			defer run.Close()
			first.console.AtStops(t.Context(), console.Lines(o.Commands), true)
		}()
	}
	var all events
	for e := range run.Subscribe(t.Context()) {
		all = append(all, e)
		if react != nil {
			react(first, e)
		}
	}
	<-run.Ended()
	return all
}

func play(t testing.TB, o setup) events {
	t.Helper()
	return watch(t, o, nil)
}

func (all events) of(kind event.Type) events {
	return slices.DeleteFunc(slices.Clone(all), func(e event.Event) bool { return e.Type != kind })
}

func (all events) exit() int { return *all[len(all)-1].Exit }

func (all events) json(t *testing.T) string {
	t.Helper()
	text, err := json.Marshal(all)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// story tells a run in short lines. Results that follow each other are sorted, since hosts work side by side.
func (all events) story() string {
	var lines []string
	results := 0
	for _, e := range all {
		line := ""
		switch e.Type {
		case event.TypeResult:
			line = e.Task + ": " + e.Host + label(e.Item) + " " + string(e.Status)
			if e.Delegate != "" {
				line += " on " + e.Delegate
			}
			if e.Detail != nil && e.Detail.Show {
				line += " " + string(e.Result)
			}
			if lines = append(lines, line); results > 0 && !strings.HasPrefix(lines[len(lines)-2], e.Task+": ") {
				results = 0
			}
			results++
			slices.Sort(lines[len(lines)-results:])
			continue
		case event.TypeStop:
			line = "STOP"
			for _, hold := range e.Stop.Holds {
				line += fmt.Sprintf(" %s%s %s %s;", hold.Host, label(hold.Item), map[bool]string{false: "before", true: "after"}[hold.After], hold.Task)
			}
		case event.TypeAnswer:
			line = "> " + e.Text + e.Message
		case event.TypeRecap:
			for _, n := range e.Recap {
				line += fmt.Sprintf("%s ok=%d failed=%d skipped=%d ignored=%d; ", n.Host, n.OK, n.Failed, n.Skipped, n.Ignored)
			}
		case event.TypeError:
			line = "ERROR " + e.Problem.Error()
		case event.TypeEnd:
			line = fmt.Sprint("exit ", *e.Exit)
		}
		if line != "" {
			lines, results = append(lines, strings.TrimSpace(line)), 0
		}
	}
	return strings.Join(lines, "\n")
}

func label(item *event.Item) string {
	if item == nil {
		return ""
	}
	return "[" + item.Label + "]"
}

func (all events) expect(t *testing.T, want string) {
	t.Helper()
	if got := all.story(); got != strings.TrimSpace(want) {
		t.Errorf("the run was:\n%s\n\nwant:\n%s", got, strings.TrimSpace(want))
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

package editor

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-dap"

	"playhead/runner"
	"playhead/runner/agent"
	"playhead/runner/event"
	"playhead/runner/steer"
)

const playbook = `- hosts: all
  gather_facts: false
  vars: {port: 80}
  tasks:
  - {set_fact: {pin: "{{ 918273644 + 1 }}"}, no_log: true}
  - {name: copy it, set_fact: {copied: "{{ pin }}"}}
  - {name: check, assert: {that: port == 8080, fail_msg: [wrong port, use 8080]}}
  - {name: last, debug: {msg: the end}}
`

func TestMain(m *testing.M) {
	agent.Main()
	m.Run()
}

// localRuns plays the playbook in the test's own process.
type localRuns struct {
	t    *testing.T
	run  *runner.Run
	dies bool
}

func (l *localRuns) Launch(args []string, dir string) (steer.Handle, error) {
	options := runner.Options{Dir: dir, Playbooks: []string{filepath.Join(dir, "site.yml")}, Inventory: []string{"web1,"}}
	options.KnownHosts = filepath.Join(dir, "known_hosts")
	options.Steered, options.Step = true, slices.Contains(args, "--step")
	options.Interactive = true
	run, err := runner.Start(l.t.Context(), options)
	l.run = run
	return run, err
}

func (l *localRuns) Attach(string, string) (steer.Handle, error) {
	if l.run == nil {
		return nil, errors.New("no run is going on")
	}
	if l.dies {
		return cutOff{l.run.Connect(steer.Steers)}, nil
	}
	return l.run.Connect(steer.Steers), nil
}

type fields = map[string]any

// message has the parts of responses and events that the tests read.
type message struct {
	Command, Event, Message string
	Success                 bool
	Body                    struct {
		Reason, Result, Description, Output string
		ExitCode, VariablesReference        int
		Threads                             []dap.Thread
		StackFrames                         []dap.StackFrame
		Scopes                              []dap.Scope
		Variables                           []dap.Variable
		Breakpoints                         []dap.Breakpoint
		Targets                             []dap.GotoTarget
	}
}

// client is the editor's end of a session.
type client struct {
	t        *testing.T
	dir      string
	runs     *localRuns
	requests io.Writer
	replies  *bufio.Reader
	unread   []message
}

func newClient(t *testing.T) *client {
	t.Parallel()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	in, requests, err := os.Pipe()
	check(t, err)
	replies, out, err := os.Pipe()
	check(t, err)
	served, runs := make(chan error), &localRuns{t: t}
	go func() { served <- Serve(t.Context(), in, out, runs) }()
	t.Cleanup(func() {
		requests.Close()
		replies.Close()
		check(t, <-served)
	})
	c := &client{t: t, dir: dir, runs: runs, requests: requests, replies: bufio.NewReader(replies)}
	c.rewrite(playbook)
	c.ask("initialize", fields{"adapterID": "test"})
	return c
}

func (c *client) rewrite(playbook string) {
	check(c.t, os.WriteFile(filepath.Join(c.dir, "site.yml"), []byte(playbook), 0o600))
}

func (c *client) typeIn(line string) {
	c.t.Helper()
	c.ask("evaluate", fields{"expression": line, "context": "repl"})
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s is %v, want %v", what, got, want)
	}
}

// next takes the first response or event that has one of these names.
func (c *client) next(names ...string) message {
	c.t.Helper()
	for {
		if i := slices.IndexFunc(c.unread, func(m message) bool { return slices.Contains(names, m.Command+m.Event) }); i >= 0 {
			found := c.unread[i]
			c.unread = slices.Delete(c.unread, i, i+1)
			return found
		}
		text, err := dap.ReadBaseMessage(c.replies)
		check(c.t, err)
		var m message
		check(c.t, json.Unmarshal(text, &m))
		c.unread = append(c.unread, m)
	}
}

func (c *client) try(command string, arguments fields) message {
	c.t.Helper()
	text, err := json.Marshal(fields{"seq": 1, "type": "request", "command": command, "arguments": arguments})
	check(c.t, err)
	check(c.t, dap.WriteBaseMessage(c.requests, text))
	return c.next(command)
}

func (c *client) ask(command string, arguments fields) message {
	c.t.Helper()
	response := c.try(command, arguments)
	if !response.Success {
		c.t.Fatalf("%s failed: %s", command, response.Message)
	}
	return response
}

// launch starts the playbook with a breakpoint on one line and on failures, and reports whether the first was set.
func (c *client) launch(line int, noDebug bool) bool {
	c.t.Helper()
	c.ask("launch", fields{"args": []string{"site.yml"}, "cwd": c.dir, "noDebug": noDebug})
	c.next("initialized")
	set := c.ask("setBreakpoints", fields{"source": fields{"path": filepath.Join(c.dir, "site.yml")}, "breakpoints": []fields{{"line": line}}})
	c.ask("setExceptionBreakpoints", fields{"filters": []string{"failed"}})
	c.ask("configurationDone", nil)
	return set.Body.Breakpoints[0].Verified
}

// stopsAt waits for a stop, and gives its top frame.
func (c *client) stopsAt(task, reason string) int {
	c.t.Helper()
	equal(c.t, "the reason", c.next("stopped", "terminated").Body.Reason, reason)
	top := c.ask("stackTrace", fields{"threadId": 1}).Body.StackFrames[0]
	equal(c.t, "the task", top.Name, task)
	return top.Id
}

func TestAFailureIsFixedAndTriedAgain(t *testing.T) {
	c := newClient(t)
	equal(t, "the breakpoint is set", c.launch(7, false), true)
	frame := c.stopsAt("check", "breakpoint")
	equal(t, "the thread", c.ask("threads", nil).Body.Threads[0].Name, "web1")
	equal(t, "the port", c.ask("evaluate", fields{"expression": "port + 1", "frameId": frame}).Body.Result, "81")

	c.ask("continue", fields{"threadId": 1})
	frame = c.stopsAt("check", "exception")
	equal(t, "the cause", c.ask("exceptionInfo", fields{"threadId": 1}).Body.Description, "wrong port\nuse 8080")
	c.expectPrinted("stopped after 'check'", "web1: failed")

	scopes := c.ask("scopes", fields{"frameId": frame}).Body.Scopes
	c.ask("setVariable", fields{"variablesReference": scopes[len(scopes)-1].VariablesReference, "name": "port", "value": "8080"})
	c.ask("restartFrame", fields{"frameId": frame})
	c.stopsAt("check", "step")
	c.ask("next", fields{"threadId": 1})
	c.stopsAt("last", "step")
	c.ask("continue", fields{"threadId": 1})
	equal(t, "the exit status", c.next("exited").Body.ExitCode, 0)
}

func TestAnExpressionsValueCanBeOpened(t *testing.T) {
	c := newClient(t)
	c.launch(7, false)
	value := c.ask("evaluate", fields{"expression": "{'next': port + 1}", "frameId": c.stopsAt("check", "breakpoint")}).Body
	entries := c.ask("variables", fields{"variablesReference": value.VariablesReference}).Body.Variables
	equal(t, "its entry", entries[0].Name+"="+entries[0].Value, "next=81")
}

func TestRestartingBeforeATaskRunsNothing(t *testing.T) {
	c := newClient(t)
	c.launch(6, false)
	c.ask("restartFrame", fields{"frameId": c.stopsAt("copy it", "breakpoint")})
	frame := c.stopsAt("copy it", "breakpoint")
	equal(t, "the task has run", c.try("evaluate", fields{"expression": "copied", "frameId": frame}).Success, false)
}

// isSet reports whether a variable is defined at a frame.
func (c *client) isSet(name string, frame int) bool {
	c.t.Helper()
	return c.try("evaluate", fields{"expression": name, "frameId": frame}).Success
}

// goTo jumps to the task on a line.
func (c *client) goTo(line int) {
	c.t.Helper()
	targets := c.ask("gotoTargets", fields{"source": fields{"path": filepath.Join(c.dir, "site.yml")}, "line": line}).Body.Targets
	equal(c.t, "the number of targets", len(targets), 1)
	c.ask("goto", fields{"threadId": 1, "targetId": targets[0].Id})
}

func TestSteppingBackForgetsWhatATaskSet(t *testing.T) {
	c := newClient(t)
	c.launch(7, false)
	equal(t, "copied is set", c.isSet("copied", c.stopsAt("check", "breakpoint")), true)
	c.ask("stepBack", fields{"threadId": 1})
	frame := c.stopsAt("copy it", "step")
	equal(t, "copied is set", c.isSet("copied", frame), false)
	equal(t, "pin is set", c.isSet("pin", frame), true)
	c.ask("continue", fields{"threadId": 1})
	equal(t, "copied is set again", c.isSet("copied", c.stopsAt("check", "breakpoint")), true)
}

func TestReverseContinueGoesFromAFailureToTheLastBreakpoint(t *testing.T) {
	c := newClient(t)
	c.launch(6, false)
	c.stopsAt("copy it", "breakpoint")
	c.ask("continue", fields{"threadId": 1})
	c.stopsAt("check", "exception")
	c.ask("reverseContinue", fields{"threadId": 1})
	equal(t, "copied is set", c.isSet("copied", c.stopsAt("copy it", "breakpoint")), false)
	c.ask("continue", fields{"threadId": 1})
	c.stopsAt("check", "exception")
}

func TestGoToKeepsVariablesAndLeavesOutTasks(t *testing.T) {
	c := newClient(t)
	c.launch(7, false)
	c.stopsAt("check", "breakpoint")
	c.goTo(6)
	equal(t, "copied is set", c.isSet("copied", c.stopsAt("copy it", "step")), true)
	c.goTo(8)
	c.stopsAt("last", "step")
	c.ask("continue", fields{"threadId": 1})
	equal(t, "what follows, with the failing check left out", c.next("stopped", "exited").Event, "exited")
}

func TestASecretNumberIsMasked(t *testing.T) {
	c := newClient(t)
	c.launch(7, false)
	frame := c.stopsAt("check", "breakpoint")
	shown := c.ask("evaluate", fields{"expression": "[copied]", "frameId": frame, "context": "hover"}).Body.Result
	equal(t, "the hover", shown, `["********"]`)
	for _, scope := range c.ask("scopes", fields{"frameId": frame}).Body.Scopes {
		for _, v := range c.ask("variables", fields{"variablesReference": scope.VariablesReference}).Body.Variables {
			equal(t, v.Name+" shows the secret", strings.Contains(v.Value, "918273645"), false)
		}
	}
}

func TestARunWithoutDebuggingNeverStops(t *testing.T) {
	c := newClient(t)
	equal(t, "the breakpoint is set", c.launch(7, true), false)
	equal(t, "what comes first", c.next("stopped", "exited").Event, "exited")
}

func TestRequestsThatCannotBeServedAreRefused(t *testing.T) {
	c := newClient(t)
	for command, want := range map[string]string{"threads": "there is no run yet", "launch": `needs "args"`, "attach": "no run is going on", "dance": "cannot take"} {
		if got := c.try(command, fields{}); got.Success || !strings.Contains(got.Message, want) {
			t.Errorf("%s gives %q, want %q", command, got.Message, want)
		}
	}
}

// printed is all that the console has been given so far.
func (c *client) printed() string {
	var text strings.Builder
	for _, m := range c.unread {
		text.WriteString(m.Body.Output)
	}
	return text.String()
}

func (c *client) expectPrinted(texts ...string) {
	c.t.Helper()
	for _, text := range texts {
		if !strings.Contains(c.printed(), text) {
			c.t.Errorf("the console lacks %q:\n%s", text, c.printed())
		}
	}
}

func TestGoToTakesAFileURIAndNamesALineWithNoTask(t *testing.T) {
	c := newClient(t)
	c.launch(6, false)
	c.stopsAt("copy it", "breakpoint")
	source := fields{"path": "file://" + filepath.Join(c.dir, "site.yml")}
	equal(t, "the target", c.ask("gotoTargets", fields{"source": source, "line": 8}).Body.Targets[0].Label, "last")
	equal(t, "the refusal", c.try("gotoTargets", fields{"source": source, "line": 3}).Message, "the play that is running has no task on this line")
}

func TestAReviewShowsItsChangeAndARefusedMoveStopsAgain(t *testing.T) {
	c := newClient(t)
	c.rewrite("- {hosts: all, gather_facts: false, connection: local, tasks: [\n" +
		"  {name: first, debug: },\n" +
		"  {name: write, copy: {dest: '{{ playbook_dir }}/made', content: 'new text'}}]}")
	c.launch(2, false)
	c.stopsAt("first", "breakpoint")
	c.typeIn(":review on")
	c.ask("continue", fields{"threadId": 1})
	c.stopsAt("write", "pause")
	c.expectPrinted("+new text", "type :approve")

	equal(t, "continue is taken", c.try("continue", fields{"threadId": 1}).Success, false)
	c.stopsAt("write", "pause")
	c.typeIn(":approve")
	equal(t, "what follows", c.next("exited", "stopped").Event, "exited")
	equal(t, "steering is listed as a change", strings.Contains(c.printed(), "Changes made in the debugger"), false)
}

func TestAnEditorThatComesLateIsSeenAndHearsOnlyTheOpenQuestion(t *testing.T) {
	c := newClient(t)
	c.rewrite("- {hosts: all, gather_facts: false, vars_prompt: [{name: a, prompt: First}, {name: b, prompt: Second}], tasks: [debug: ]}")
	handle, err := c.runs.Launch(nil, c.dir)
	check(t, err)
	events := handle.Subscribe(t.Context())
	await := func(kind event.Type) event.Event {
		for e := range events {
			if e.Type == kind {
				return e
			}
		}
		t.Fatalf("the run ended with no %s event", kind)
		return event.Event{}
	}
	_, err = handle.Do(t.Context(), steer.Answer{Question: await(event.TypeQuestion).Seq, Text: "one"})
	check(t, err)
	await(event.TypeQuestion)

	c.ask("attach", nil)
	equal(t, "it is named as an editor", strings.HasSuffix(await(event.TypeAttached).Clients[0].Name, " (editor)"), true)
	equal(t, "the question", c.next("output").Body.Output, "Second: (answer with 'playhead attach', or in the debug console, which shows and keeps what you type)\n")
	c.typeIn("two")
	equal(t, "the exit status", c.next("exited").Body.ExitCode, 0)
}

func TestDetachEndsTheSessionAndLeavesTheRunAtItsStop(t *testing.T) {
	c := newClient(t)
	c.launch(6, false)
	c.stopsAt("copy it", "breakpoint")
	other := c.runs.run.Connect(steer.Steers)
	c.typeIn(":detach")
	c.next("terminated")
	status, err := other.Do(t.Context(), steer.Status{})
	check(t, err)
	equal(t, "the run waits", status.Stop != nil && !status.Ended, true)
}

// cutOff is a run whose events end with no last one, as those of a process that was killed do.
type cutOff struct{ steer.Handle }

func (cutOff) Subscribe(context.Context) <-chan event.Event {
	events := make(chan event.Event)
	close(events)
	return events
}

func TestARunThatIsCutOffSaysHowToGoOn(t *testing.T) {
	c := newClient(t)
	_, err := c.runs.Launch([]string{"--step"}, c.dir)
	check(t, err)
	c.runs.dies = true
	c.ask("attach", nil)
	c.next("terminated")
	c.expectPrinted("cut off", "playhead resume")
}

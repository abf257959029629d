package editor

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/go-dap"

	"playhead/runner/console"
	"playhead/runner/event"
	"playhead/runner/lib/account"
	"playhead/runner/steer"
)

// This file begins and ends a session, and moves its run.

func (a *adapter) initialize(text []byte) (dap.ResponseMessage, error) {
	var asked struct {
		Arguments struct {
			LinesStartAt1, ColumnsStartAt1 *bool
			PathFormat                     string
		}
	}
	if err := json.Unmarshal(text, &asked); err != nil {
		return nil, err
	}
	editor := asked.Arguments
	if editor.PathFormat != "" && editor.PathFormat != "path" {
		return nil, fmt.Errorf("playhead does not support the pathFormat '%s'", editor.PathFormat)
	}
	if editor.LinesStartAt1 != nil && !*editor.LinesStartAt1 {
		a.firstLine = 0
	}
	if editor.ColumnsStartAt1 != nil && !*editor.ColumnsStartAt1 {
		a.firstColumn = 0
	}
	return &dap.InitializeResponse{Body: dap.Capabilities{
		SupportsConfigurationDoneRequest: true, SupportsConditionalBreakpoints: true, SupportsEvaluateForHovers: true, SupportsSetVariable: true,
		SupportsRestartFrame: true, SupportsExceptionInfoRequest: true, SupportsTerminateRequest: true, SupportTerminateDebuggee: true,
		SupportsStepBack: true, SupportsGotoTargetsRequest: true, ExceptionBreakpointFilters: filters,
	}}, nil
}

var errBusy = errors.New("this session has its run already")

func (a *adapter) launch(text json.RawMessage) error {
	var asked struct {
		Args                 []string
		Cwd                  string
		StopOnEntry, NoDebug bool
	}
	switch err := json.Unmarshal(text, &asked); {
	case a.handle != nil:
		return errBusy
	case err != nil || len(asked.Args) == 0:
		return errors.New(`launch needs "args": a list of what follows 'playhead run', such as ["-i", "hosts", "site.yml"]`)
	}
	args := asked.Args
	a.noDebug = asked.NoDebug
	switch {
	case asked.NoDebug && !slices.Contains(args, "--step"):
	case asked.StopOnEntry || slices.Contains(args, "--step"):
		a.entry = stopOnEntry
	default:
		a.entry = passEntry
	}
	if a.entry != noEntry {
		args = append([]string{"--step"}, args...)
	}
	handle, err := a.runs.Launch(args, asked.Cwd)
	if err != nil {
		return err
	}
	a.launched = true
	a.follow(handle, 0)
	return nil
}

func (a *adapter) attach(text json.RawMessage) error {
	var asked struct {
		Run json.RawMessage // a number, or text
		Cwd string
	}
	if a.handle != nil {
		return errBusy
	}
	if err := json.Unmarshal(text, &asked); err != nil && len(text) > 0 {
		return errors.New(`attach takes "run": a number from 'playhead runs'`)
	}
	handle, err := a.runs.Attach(strings.TrimSuffix(string(bytes.Trim(asked.Run, `"`)), "null"), asked.Cwd)
	if err != nil {
		return err
	}
	status, err := handle.Do(a.ctx, steer.Status{})
	if err != nil {
		handle.Close()
		return err
	}
	a.follow(handle, status.Seq)
	return nil
}

// follow starts on a run's events, of which so many are history.
func (a *adapter) follow(handle steer.Handle, history int) {
	a.handle = handle
	a.console = console.New(handle, nil)
	a.events = handle.Subscribe(a.ctx)
	a.run = newRunView(a, history)
	reply, _ := a.do(steer.Introduce{Operator: account.Session() + " (editor)"}) // it is only a courtesy
	a.id = reply.Client
}

// configured lets a launched run go on, now that it has the editor's breakpoints, or shows where the run waits.
func (a *adapter) configured() error {
	a.run.configured = true
	if a.run.Stop == nil {
		return nil
	}
	if a.entry != passEntry {
		a.run.announce = true
		return nil
	}
	// The first task has been reached already, so a breakpoint on it must be asked again.
	a.entry = noEntry
	return a.move(steer.Begin{})
}

func (a *adapter) target(thread int) steer.Target { return steer.Target{Hosts: a.run.hostsOf(thread)} }

func (a *adapter) move(r steer.Request) error {
	reply, err := a.do(r)
	a.run.moving = reply.Released
	return err
}

// restart ends in a stop, as the editor expects: on the new result of a task that has run, or else before the task.
func (a *adapter) restart(frame int) error {
	if frame%framesOfAThread != 0 {
		return errors.New("only the task itself can run again, not what holds it")
	}
	thread := frame / framesOfAThread
	hold := a.run.holdOf(a.run.hostsOf(thread))
	if hold == nil {
		return errors.New("this host is not at the stop")
	}
	if !hold.After && hold.Cause != event.InFlight {
		a.run.announce = true // the task has not begun, so it is at its start already
		return nil
	}
	return a.move(steer.Release{Target: a.target(thread), Verdict: steer.Try})
}

// terminate lets running tasks finish, so that the run can be resumed with nothing in doubt. Asked again, it ends them.
func (a *adapter) terminate() error {
	mode := steer.Drain
	if a.run.stopping {
		mode = steer.Kill
	}
	a.run.stopping = true
	_, err := a.do(steer.Stop{Mode: mode})
	return err
}

func (a *adapter) disconnect(text []byte) error {
	var asked struct {
		Arguments struct{ TerminateDebuggee *bool }
	}
	_ = json.Unmarshal(text, &asked) // it has been read once already
	ends := a.launched
	if given := asked.Arguments.TerminateDebuggee; given != nil {
		ends = *given
	}
	a.over = true
	switch {
	case a.handle == nil || a.run.Over:
		return nil
	case ends:
		return a.terminate()
	}
	_, err := a.do(steer.Detach{})
	return err
}

// detach ends the session from this side, so that the editor has no chance to stop a run that it launched.
func (a *adapter) detach(asked *dap.EvaluateRequest) error {
	if _, err := a.do(steer.Detach{}); err != nil {
		return err
	}
	a.over = true
	a.respond(&asked.Request, &dap.EvaluateResponse{Body: dap.EvaluateResponseBody{Result: "the run goes on alone"}}, nil)
	a.sendEvent("terminated", &dap.TerminatedEvent{})
	return errLater
}

// leave takes the editor's breakpoints out of a run that goes on, as closing its handle does.
func (a *adapter) leave() {
	if a.handle != nil {
		a.handle.Close()
	}
}

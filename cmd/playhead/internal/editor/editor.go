// Package editor speaks the Debug Adapter Protocol, as one more client of a run.
//
// Hosts are threads; includes, roles and blocks are frames. One goroutine takes the editor's requests and the run's
// events in turn, so a response always comes before the events that its request causes.
package editor

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/google/go-dap"

	"playhead/runner/console"
	"playhead/runner/event"
	"playhead/runner/steer"
)

// Runs is how an adapter gets hold of a run.
type Runs interface {
	// Launch starts `playhead run` with some arguments in a directory, and joins it as its owner.
	Launch(args []string, dir string) (steer.Handle, error)
	// Attach joins a run by its number, or for "" the newest that was started in a directory.
	Attach(run, dir string) (steer.Handle, error)
}

// adapter is one session with an editor.
type adapter struct {
	ctx  context.Context
	runs Runs

	sending sync.Mutex // guards these two, for the answers that come from other goroutines
	out     io.Writer
	sent    int

	firstLine, firstColumn int // what the editor calls them

	handle   steer.Handle
	id       int // among the run's clients
	console  *console.Console
	events   <-chan event.Event
	launched bool
	noDebug  bool // the editor asked for a run without debugging, though it still sends its breakpoints
	entry    entry
	run      *runView

	breaks     map[string][]int // the numbers of the breakpoints of each file, and under "" those of the filters
	references []reference      // what the editor may expand, until the run goes on
	over       bool
}

// entry is what becomes of the stop at which a launched run waits for the editor's breakpoints.
type entry int

const (
	noEntry entry = iota
	passEntry
	stopOnEntry
)

// request is one message of the editor's, with the text that it came as, which alone tells false from not given.
type request struct {
	dap.RequestMessage
	text []byte
}

// Serve is an adapter until the editor disconnects.
func Serve(ctx context.Context, in io.Reader, out io.Writer, runs Runs) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	a := &adapter{ctx: ctx, runs: runs, out: out, firstLine: 1, firstColumn: 1, breaks: map[string][]int{}}
	defer a.leave()
	requests, failed := make(chan request), make(chan error, 1)
	go func() { failed <- a.read(bufio.NewReader(in), requests) }()
	for !a.over {
		select {
		case r := <-requests:
			a.answer(r)
		case e, open := <-a.events:
			a.handleEvent(e, open)
		case err := <-failed:
			return err
		}
	}
	return nil
}

func (a *adapter) read(in *bufio.Reader, requests chan<- request) error {
	for {
		text, err := dap.ReadBaseMessage(in)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("standard input is not the Debug Adapter Protocol: %w", err)
		}
		message, err := dap.DecodeProtocolMessage(text)
		asked, isRequest := message.(dap.RequestMessage)
		if err != nil || !isRequest {
			var bare dap.Request
			if json.Unmarshal(text, &bare) == nil && bare.Type == "request" {
				a.respond(&bare, nil, fmt.Errorf("playhead cannot take the request '%s' as it is: %w", bare.Command, err))
			}
			continue
		}
		select {
		case requests <- request{asked, text}:
		case <-a.ctx.Done():
			return nil
		}
	}
}

// errLater says that a request's handler sends the response itself.
var errLater = errors.New("the response is sent elsewhere")

// moves are the requests after which an editor may take the run to be going, even if they are refused.
var moves = strings.Fields("continue next stepIn stepOut stepBack reverseContinue goto restartFrame")

func (a *adapter) answer(r request) {
	response, err := a.dispatch(r)
	if !errors.Is(err, errLater) {
		a.respond(r.GetRequest(), response, err)
	}
	if err != nil && a.run != nil && a.run.Stop != nil && slices.Contains(moves, r.GetRequest().Command) {
		a.run.announce = true
	}
	a.run.flush()
}

func (a *adapter) dispatch(r request) (dap.ResponseMessage, error) {
	switch asked := r.RequestMessage.(type) {
	case *dap.InitializeRequest:
		return a.initialize(r.text)
	case *dap.LaunchRequest:
		return nil, a.launch(asked.Arguments)
	case *dap.AttachRequest:
		return nil, a.attach(asked.Arguments)
	case *dap.DisconnectRequest:
		return nil, a.disconnect(r.text)
	}
	if a.handle == nil {
		return nil, errors.New("there is no run yet; launch one or attach to one")
	}
	switch asked := r.RequestMessage.(type) {
	case *dap.SetBreakpointsRequest:
		return a.setBreakpoints(asked.Arguments)
	case *dap.SetExceptionBreakpointsRequest:
		return nil, a.setFilters(asked.Arguments.Filters)
	case *dap.ConfigurationDoneRequest:
		return nil, a.configured()
	case *dap.ThreadsRequest:
		return a.threads(), nil
	case *dap.StackTraceRequest:
		return a.stackTrace(asked.Arguments)
	case *dap.ExceptionInfoRequest:
		return a.exceptionInfo(asked.Arguments.ThreadId)
	case *dap.ScopesRequest:
		return a.scopes(asked.Arguments.FrameId)
	case *dap.VariablesRequest:
		return a.variables(asked.Arguments.VariablesReference)
	case *dap.EvaluateRequest:
		return a.evaluate(asked)
	case *dap.SetVariableRequest:
		return a.setVariable(asked.Arguments)
	case *dap.ContinueRequest:
		return &dap.ContinueResponse{Body: dap.ContinueResponseBody{AllThreadsContinued: true}}, a.move(steer.Continue{})
	case *dap.NextRequest:
		return nil, a.move(steer.Next{})
	case *dap.StepInRequest:
		return nil, a.move(steer.Step{Target: a.target(asked.Arguments.ThreadId)})
	case *dap.StepOutRequest:
		return nil, a.move(steer.Finish{Target: a.target(asked.Arguments.ThreadId)})
	case *dap.StepBackRequest:
		return nil, a.goTo(steer.Move{}, asked.Arguments.ThreadId)
	case *dap.ReverseContinueRequest:
		return nil, a.goTo(steer.Move{ToBreakpoint: true}, asked.Arguments.ThreadId)
	case *dap.GotoTargetsRequest:
		return a.gotoTargets(asked.Arguments)
	case *dap.GotoRequest:
		return nil, a.goTo(steer.Move{Jump: true, ToRow: asked.Arguments.TargetId, Stop: true}, asked.Arguments.ThreadId)
	case *dap.RestartFrameRequest:
		return nil, a.restart(asked.Arguments.FrameId)
	case *dap.PauseRequest:
		return nil, a.move(steer.Pause{})
	case *dap.TerminateRequest:
		return nil, a.terminate()
	}
	return nil, fmt.Errorf("playhead does not support the request '%s'", r.GetRequest().Command)
}

// respond sends a response. One with no body may be nil.
func (a *adapter) respond(to *dap.Request, response dap.ResponseMessage, err error) {
	if err != nil {
		response = &dap.ErrorResponse{Body: dap.ErrorResponseBody{Error: &dap.ErrorMessage{Id: 1, Format: "{text}", Variables: map[string]string{"text": err.Error()}}}}
	} else if response == nil {
		response = &dap.Response{}
	}
	head := response.GetResponse()
	head.Type = "response"
	head.RequestSeq = to.Seq
	head.Command = to.Command
	head.Success = err == nil
	if err != nil {
		head.Message = err.Error()
	}
	a.send(response, &head.Seq)
}

func (a *adapter) sendEvent(name string, e dap.EventMessage) {
	head := e.GetEvent()
	head.Type, head.Event = "event", name
	a.send(e, &head.Seq)
}

func (a *adapter) send(message dap.Message, seq *int) {
	a.sending.Lock()
	defer a.sending.Unlock()
	a.sent++
	*seq = a.sent
	_ = dap.WriteProtocolMessage(a.out, message) // an editor that has gone closes the input too
}

func (a *adapter) do(r steer.Request) (steer.Reply, error) { return a.handle.Do(a.ctx, r) }

package editor

import (
	"errors"
	"path/filepath"

	"github.com/google/go-dap"

	"playhead/runner/event"
	"playhead/runner/state"
	"playhead/runner/steer"
)

// A frame's number is its thread's times this, plus its depth. It is more than includes may nest.
const framesOfAThread = 10_000

func (a *adapter) threads() dap.ResponseMessage {
	p, threads := a.run, []dap.Thread{}
	for _, host := range p.batch {
		name := host
		if delegate := p.delegateOf(host); delegate != "" {
			name += " → " + delegate
		}
		threads = append(threads, dap.Thread{Id: p.thread(host), Name: name})
	}
	return &dap.ThreadsResponse{Body: dap.ThreadsResponseBody{Threads: threads}}
}

func (a *adapter) stackTrace(asked dap.StackTraceArguments) (dap.ResponseMessage, error) {
	hosts := a.run.hostsOf(asked.ThreadId)
	if hosts == nil {
		return nil, errors.New("there is no such thread")
	}
	reply, err := a.do(steer.Where{Target: steer.Target{Hosts: hosts}})
	frames := []dap.StackFrame{}
	for depth, frame := range reply.Frames {
		if depth >= asked.StartFrame && (asked.Levels == 0 || len(frames) < asked.Levels) {
			frames = append(frames, a.frame(asked.ThreadId*framesOfAThread+depth, frame))
		}
	}
	if hold := a.run.holdOf(hosts); hold != nil && asked.StartFrame == 0 && len(frames) > 0 {
		frames[0].Name = hold.Task
		if hold.Item != nil {
			frames[0].Name += " (item=" + hold.Item.Label + ")"
		}
	}
	return &dap.StackTraceResponse{Body: dap.StackTraceResponseBody{StackFrames: frames, TotalFrames: len(reply.Frames)}}, err
}

// pathOf gives the whole path of a place's file.
func (p *runView) pathOf(pos event.Pos) string {
	if filepath.IsAbs(pos.File) {
		return pos.File
	}
	return filepath.Join(p.Info.Dir, pos.File)
}

func (a *adapter) frame(id int, frame steer.Frame) dap.StackFrame {
	path, name := a.run.pathOf(frame.Pos), frame.Title
	if frame.Kind != steer.TaskFrame && name != string(frame.Kind) {
		name = string(frame.Kind) + " " + name
	}
	return dap.StackFrame{
		Id: id, Name: name, Source: &dap.Source{Name: filepath.Base(path), Path: path},
		Line: frame.Pos.Line - 1 + a.firstLine, Column: max(1, frame.Pos.Col) - 1 + a.firstColumn,
	}
}

func (a *adapter) exceptionInfo(thread int) (dap.ResponseMessage, error) {
	hold := a.run.holdOf(a.run.hostsOf(thread))
	if hold == nil {
		return nil, errors.New("this host is not at the stop")
	}
	id := "hazard"
	if hold.Status.Failure() {
		id = string(hold.Status)
	}
	return &dap.ExceptionInfoResponse{Body: dap.ExceptionInfoResponseBody{ExceptionId: id, Description: failureText(hold), BreakMode: "always"}}, nil
}

// failureText says what has gone wrong at a stop.
func failureText(hold *event.Hold) string {
	if hold.Problem != nil {
		return hold.Problem.Error()
	}
	if !hold.Status.Failure() {
		return hold.Reason
	}
	return state.Turn{State: state.Of(hold.Status), Result: hold.Result, Detail: hold.Detail}.Cause()
}

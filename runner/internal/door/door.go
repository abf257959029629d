// Package door is the agent that stays on a host for as long as the connection. It runs no module. It hands
// each call to a worker, which it starts as sshd and become would, and retires a worker once anything may have
// changed since that start. So a task meets the host as a new login would, with no round trip spent on it.
package door

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"playhead/runner/internal/launch"
	"playhead/runner/internal/wire"
	"playhead/runner/lib/wait"
)

// Ticket says which worker may take a call.
type Ticket struct {
	Become  launch.Become
	Timeout time.Duration // for the start of a worker

	// The controller counts the changes that the run may have made anywhere. Now is that count, and
	// a worker that was started before the count reached Since is out of date.
	Since, Now uint64
	// File is set if the call takes nothing from the login, and works on this file alone. If that is plain (see
	// isPlain), PlainSince takes the place of Since.
	File       string
	PlainSince uint64
	// WithParents is set if the call names the mode of the directories that it makes on the way to File.
	WithParents bool

	Claim *wire.Claim `json:",omitempty"`
	Order Order       `json:",omitzero"`
}

// Payload gives what a call to a door carries: the ticket on one line, and then the request.
func (t Ticket) Payload(request []byte) []byte {
	line, _ := json.Marshal(t) // it holds only text and numbers
	return append(append(line, '\n'), request...)
}

// idleLimit is how long an idle worker is kept. It bounds how old a view of the host can be when the
// change comes from outside the run.
const idleLimit = 2 * time.Second

var errRetired = errors.New("the worker was retired")

type door struct {
	ctx   context.Context
	login *Login
	work  sync.WaitGroup

	announcer announcer
	queue     queue

	writing sync.Mutex
	out     io.Writer

	mu      sync.Mutex // guards these, and the fields of every worker
	current map[launch.Become]*worker
	calls   map[uint32]*worker
	plain   map[uint32]bool // those of the calls that are on a plain file
}

// Serve passes calls on until the input or ctx ends, and then waits for the workers to wind down.
func Serve(ctx context.Context, login *Login, in io.Reader, out io.Writer) error {
	ctx, cancel := context.WithCancelCause(ctx)
	d := &door{ctx: ctx, login: login, out: out, current: map[launch.Become]*worker{}, calls: map[uint32]*worker{}, plain: map[uint32]bool{}}
	d.queue.calls = map[uint32]*followedCall{}
	d.work.Add(1)
	go func() { cancel(d.receive(bufio.NewReader(in))) }()
	<-ctx.Done()
	d.announcer.leave()

	d.mu.Lock()
	d.work.Done() // no worker starts after this
	d.mu.Unlock()
	wait.ForGroup(&d.work, wire.WindDown+2*time.Second)
	if err := context.Cause(ctx); errors.Is(err, wire.ErrProtocol) {
		return err
	}
	return nil
}

// receive never waits for a worker, so that one stuck task holds up no other.
func (d *door) receive(in io.Reader) error {
	for {
		f, err := wire.Read(in)
		if err != nil {
			return err
		}
		switch f.Kind {
		case wire.Call:
			if err := d.receiveCall(f); err != nil {
				return err
			}
		case wire.Leave:
			d.announcer.leave()
		case wire.Withdraw:
			d.withdraw(f.Call)
		case wire.Cancel:
			d.withdraw(f.Call)
			d.pass(f)
		default:
			d.pass(f)
		}
	}
}

func (d *door) receiveCall(f wire.Frame) error {
	var ticket Ticket
	line, request, _ := bytes.Cut(f.Payload, []byte("\n"))
	if json.Unmarshal(line, &ticket) != nil {
		return fmt.Errorf("%w: a call without a ticket", wire.ErrProtocol)
	}
	if others := d.announcer.claim(ticket.Claim); others != nil {
		list, _ := json.Marshal(others) // it holds only text and numbers
		go d.send(wire.Frame{Kind: wire.Failed, Call: f.Call, Stream: wire.OtherRuns, Payload: list})
		return nil
	}
	f.Payload = request
	d.accept(waitingCall{ticket, f})
	return nil
}

func (d *door) admit(ticket Ticket, call wire.Frame) {
	plain := d.login.isPlainInTime(ticket)
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.ctx.Err() != nil {
		return
	}
	w := d.current[ticket.Become]
	if w != nil && !w.suits(ticket, plain) {
		d.retire(w)
		w = nil
	}
	if w == nil {
		w = d.addWorker(ticket)
		d.current[ticket.Become] = w
	}
	w.idle.Stop()
	w.active++
	d.calls[call.Call], d.plain[call.Call] = w, plain
	w.push(call)
}

func (d *door) pass(f wire.Frame) {
	d.mu.Lock()
	w := d.calls[f.Call]
	withdrawn := false
	switch {
	case w == nil: // the frame crossed with the call's result
	case f.Kind != wire.Cancel:
		w.push(f)
	case w.withdraw(f.Call):
		withdrawn = true
	default:
		w.push(f)
		d.retire(w) // it may be stuck
	}
	d.mu.Unlock()
	if withdrawn {
		go d.finish(w, failure(f.Call, wire.WorkerDenied, context.Canceled))
	}
}

// retire gives a worker no more calls, and ends it once it has none. The caller holds d.mu.
func (d *door) retire(w *worker) {
	if d.current[w.become] == w {
		delete(d.current, w.become)
	}
	if w.active == 0 {
		w.idle.Stop()
		w.cancel(errRetired)
	}
}

// finish sends the frame that ends a call, unless the call has ended or is not this worker's.
func (d *door) finish(w *worker, end wire.Frame) {
	d.mu.Lock()
	if d.calls[end.Call] != w {
		d.mu.Unlock()
		return
	}
	if end.Kind == wire.Result && end.Stream != wire.Untouched {
		end.Stream = wire.MayHaveChanged
		if d.plain[end.Call] {
			end.Stream = wire.PlainChange
		}
	}
	delete(d.calls, end.Call)
	delete(d.plain, end.Call)
	w.active--
	d.outdateWorkers(end)
	leaves := w.active == 0 && w.holdsAccount()
	if leaves || d.current[w.become] != w || w.active == 0 && w.process == nil {
		d.retire(w)
	} else if w.active == 0 {
		w.idle.Reset(idleLimit)
	}
	process := w.process
	d.mu.Unlock()

	// The next task may remove the account, so nothing of ours may still be running as it.
	if leaves && process != nil {
		wait.For(process.Exited, time.Second)
	}
	d.send(end)
	d.advance(end)
}

// outdateWorkers draws the conclusion from how a call ended. The caller holds d.mu.
func (d *door) outdateWorkers(end wire.Frame) {
	for _, w := range d.current {
		switch {
		case end.Kind == wire.Result && end.Stream == wire.PlainChange:
			w.onlyPlain = true
		case end.Kind == wire.Result && end.Stream == wire.MayHaveChanged, end.Kind == wire.Failed && end.Stream == wire.WorkerLost:
			d.retire(w)
		}
	}
}

func (d *door) send(f wire.Frame) {
	d.writing.Lock()
	defer d.writing.Unlock()
	// What a worker says when it is stopped along with the door is not the task's outcome.
	if d.ctx.Err() == nil {
		_ = wire.Write(d.out, f) // a broken connection ends the input too
	}
}

func failure(call, kind uint32, err error) wire.Frame {
	return wire.Frame{Kind: wire.Failed, Call: call, Stream: kind, Payload: []byte(err.Error())}
}

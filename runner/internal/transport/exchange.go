package transport

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"
	"time"

	"playhead/runner/internal/launch"
	"playhead/runner/internal/wire"
	"playhead/runner/lib/wait"
)

const (
	// cancelGrace is how long a cancelled call waits to hear that its work has been stopped.
	cancelGrace = wire.WindDown
	// maxUploads bounds the files that one call has open at once.
	maxUploads = 64
)

// exchange is one call in progress.
type exchange struct {
	agent   *remoteAgent
	id      uint32
	files   int
	streams Streams
	ctx     context.Context // ends when the caller stops waiting
	inbox   chan wire.Frame // has room for a window of chunks and the result

	mu      sync.Mutex
	uploads map[uint32]*fileUpload
	sending sync.WaitGroup
}

type fileUpload struct {
	window wire.Window
	stop   context.CancelFunc
}

// call returns the frame that holds the result.
func (a *remoteAgent) call(ctx context.Context, request []byte, files int, s Streams) (wire.Frame, error) {
	x := &exchange{agent: a, files: files, streams: s, inbox: make(chan wire.Frame, wire.WindowSize+1), uploads: map[uint32]*fileUpload{}}
	var stop context.CancelFunc
	x.ctx, stop = context.WithCancel(ctx)
	defer func() {
		x.mu.Lock()
		stop()
		x.mu.Unlock()
		x.sending.Wait()
	}()

	a.mu.Lock()
	a.lastID++
	x.id = a.lastID
	a.calls[x.id] = x
	a.mu.Unlock()
	if !a.send(ctx, wire.Frame{Kind: wire.Call, Call: x.id, Payload: request}) {
		a.mu.Lock()
		delete(a.calls, x.id)
		a.mu.Unlock()
		if ctx.Err() != nil {
			return wire.Frame{}, context.Cause(ctx)
		}
		return wire.Frame{}, errNotStarted
	}
	ended := s.Place.noteSent(a, x.id)
	end, err := x.await()
	ended(err)
	return end, err
}

func (x *exchange) await() (wire.Frame, error) {
	for chunks := 1; ; chunks++ {
		var f wire.Frame
		select {
		case f = <-x.inbox:
		case <-x.ctx.Done():
			if len(x.inbox) > 0 { // the result may have come first
				f = <-x.inbox
				break
			}
			if last := x.abandon(); last.Kind == wire.Failed && last.Stream == wire.NotBegun {
				return wire.Frame{}, ErrNotBegun
			}
			return wire.Frame{}, context.Cause(x.ctx)
		case <-x.agent.ctx.Done():
			if len(x.inbox) == 0 {
				return wire.Frame{}, lost(context.Cause(x.agent.ctx))
			}
			f = <-x.inbox
		}

		switch f.Kind {
		case wire.Result:
			return f, nil
		case wire.Failed:
			return wire.Frame{}, failureOf(f)
		case wire.Fetched:
			if _, err := x.streams.Fetched.Write(f.Payload); err != nil {
				x.abandon()
				return wire.Frame{}, fmt.Errorf("cannot store the fetched file: %w", err)
			}
		case wire.Stdout:
			x.streams.show(launch.Stdout, f.Payload)
		case wire.Stderr:
			x.streams.show(launch.Stderr, f.Payload)
		}
		if chunks%wire.AckEvery == 0 {
			x.agent.send(x.ctx, wire.Frame{Kind: wire.Ack, Call: x.id})
		}
	}
}

// failureOf reads a door's account of a call that has no result.
func failureOf(f wire.Frame) error {
	reason := launch.Printable(string(f.Payload))
	switch f.Stream {
	case wire.OtherRuns:
		return otherRuns(f.Payload)
	case wire.NotBegun:
		return ErrNotBegun
	case wire.WorkerDenied:
		return errors.New(reason)
	}
	return &UnreachableError{Reason: reason, OutcomeUnknown: f.Stream != wire.LoginStuck}
}

var streamNames = [...]string{launch.Stdout: "stdout", launch.Stderr: "stderr"}

func (s Streams) show(stream int, text []byte) {
	if s.Output != nil {
		s.Output(streamNames[stream], text)
	}
}

// abandon has the agent stop the work, and waits a few seconds at most, so that the next task does not overlap it.
// It gives the call's last frame, if that came.
func (x *exchange) abandon() (last wire.Frame) {
	a := x.agent
	a.pool.work.Go(func() { a.send(a.ctx, wire.Frame{Kind: wire.Cancel, Call: x.id}) })
	limit := time.After(cancelGrace)
	for {
		select {
		case f := <-x.inbox:
			if f.Kind == wire.Result || f.Kind == wire.Failed {
				return f
			}
		case <-limit:
			return wire.Frame{}
		case <-a.ctx.Done():
			return wire.Frame{}
		}
	}
}

// deliver takes a frame from the agent's reader. An error means that the agent broke the protocol.
func (x *exchange) deliver(f wire.Frame) error {
	switch f.Kind {
	case wire.Open:
		return x.open(f)
	case wire.Begun:
		if !x.streams.Place.follows() {
			return errors.New("the start of a call that did not wait")
		}
		x.streams.Place.settle(true)
		return nil
	case wire.Ack, wire.Close:
		x.mu.Lock()
		defer x.mu.Unlock()
		if u := x.uploads[f.Stream]; u != nil && f.Kind == wire.Ack {
			u.window.Ack()
		} else if u != nil {
			u.stop()
		}
		return nil
	case wire.Result:
		if !bytes.HasPrefix(bytes.TrimSpace(f.Payload), []byte("{")) || !json.Valid(f.Payload) {
			return errors.New("a result that is not a JSON object")
		}
	case wire.Fetched:
		if x.streams.Fetched == nil {
			return errors.New("a file that was not asked for")
		}
	case wire.Stdout, wire.Stderr, wire.Failed:
	default:
		return fmt.Errorf("a frame of kind %d, which only the controller sends", f.Kind)
	}
	select {
	case x.inbox <- f:
		return nil
	default:
		return errors.New("more output than the controller allowed")
	}
}

func (x *exchange) open(f wire.Frame) error {
	index, err := strconv.Atoi(string(f.Payload))
	if err != nil || index < 0 || index >= x.files || x.streams.Open == nil {
		return errors.New("a request for a file that was not offered")
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.uploads[f.Stream] != nil || len(x.uploads) >= maxUploads {
		return errors.New("too many requests for files")
	}
	if x.ctx.Err() != nil {
		return nil
	}
	ctx, stop := context.WithCancel(x.ctx)
	u := &fileUpload{window: wire.NewWindow(), stop: stop}
	x.uploads[f.Stream] = u
	x.sending.Go(func() {
		defer stop()
		end := wire.Frame{Kind: wire.End, Call: x.id, Stream: f.Stream}
		if err := x.sendFile(ctx, index, f.Stream, u.window); err != nil {
			end.Payload = []byte("on the controller: " + launch.Printable(err.Error()))
		}
		x.agent.send(ctx, end)
		x.mu.Lock()
		defer x.mu.Unlock()
		delete(x.uploads, f.Stream)
	})
	return nil
}

func (x *exchange) sendFile(ctx context.Context, index int, stream uint32, window wire.Window) error {
	file, err := x.streams.Open(index)
	if err != nil {
		return err
	}
	closeFile := sync.OnceFunc(func() { file.Close() })
	defer closeFile()
	stopWatching := context.AfterFunc(ctx, closeFile) // which ends a Read that is waiting
	defer stopWatching()
	for {
		if err := wait.Acquire(ctx, window); err != nil {
			return err
		}
		chunk := make([]byte, wire.MaxChunk)
		n, err := file.Read(chunk)
		if !x.agent.send(ctx, wire.Frame{Kind: wire.Data, Call: x.id, Stream: stream, Payload: chunk[:n]}) {
			return io.ErrClosedPipe
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

package agent

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"playhead/runner/internal/wire"
	"playhead/runner/lib/wait"
)

// errControllerGone stands in for the input's io.EOF, which a module that is copying a file would take for that file's end.
var errControllerGone = errors.New("the controller has gone")

type runFunc func(context.Context, wire.Request, wire.Controller) (result json.RawMessage, untouched bool)

type server struct {
	run runFunc

	writing sync.Mutex
	out     io.Writer

	mu      sync.Mutex
	calls   map[uint32]*call
	running sync.WaitGroup
}

func newServer(out io.Writer, run runFunc) *server {
	return &server{run: run, out: out, calls: map[uint32]*call{}}
}

// serve answers requests until the input or ctx ends.
func (s *server) serve(ctx context.Context, in io.Reader) error {
	ctx, cancel := context.WithCancelCause(ctx)
	s.running.Add(1)
	go func() {
		err := s.receive(ctx, bufio.NewReader(in))
		if !errors.Is(err, wire.ErrProtocol) {
			err = errControllerGone
		}
		cancel(err)
	}()
	<-ctx.Done()
	s.mu.Lock() // no call starts after this
	s.running.Done()
	s.mu.Unlock()

	wait.ForGroup(&s.running, wire.WindDown)
	if err := context.Cause(ctx); errors.Is(err, wire.ErrProtocol) {
		return err
	}
	return nil
}

// receive never waits for a module, so that it always notices the controller going away.
func (s *server) receive(ctx context.Context, in io.Reader) error {
	for {
		f, err := wire.Read(in)
		if err != nil {
			return err
		}
		if f.Kind == wire.Call {
			s.start(ctx, f)
			continue
		}
		s.mu.Lock()
		c := s.calls[f.Call]
		s.mu.Unlock()
		if c == nil {
			continue // the frame crossed with the call's result
		}
		if err := c.deliver(f); err != nil {
			return err
		}
	}
}

func (s *server) start(ctx context.Context, f wire.Frame) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ctx.Err() != nil {
		return
	}
	c := newCall(ctx, s, f.Call)
	s.calls[c.id] = c
	s.running.Go(func() {
		result, untouched := s.answer(c, f.Payload)
		reply := wire.Frame{Kind: wire.Result, Call: c.id, Payload: result}
		if untouched {
			reply.Stream = wire.Untouched
		}
		c.cancel()
		s.mu.Lock()
		delete(s.calls, c.id)
		s.mu.Unlock()
		// What a module says when it is killed along with the agent is not the task's outcome.
		if ctx.Err() == nil {
			_ = s.send(reply) // a broken connection ends the input too
		}
	})
}

func (s *server) answer(c *call, payload []byte) (result json.RawMessage, untouched bool) {
	var req wire.Request
	if err := json.Unmarshal(payload, &req); err != nil {
		return failure("the agent cannot read the request: %v", err), true
	}
	if req.Async > 0 && !req.Probe {
		return startJob(req), false
	}
	c.offered = req.Files
	result, untouched = s.run(c.ctx, req, c)
	if len(result) > wire.MaxMessage {
		return failure("the result of %s is over the limit of %d MB; write it to a file and fetch that", req.Module, wire.MaxMessage>>20), untouched
	}
	return result, untouched
}

func (s *server) send(f wire.Frame) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	return wire.Write(s.out, f)
}

func failure(format string, args ...any) json.RawMessage {
	result, _ := json.Marshal(struct {
		Failed bool   `json:"failed"`
		Msg    string `json:"msg"`
	}{true, fmt.Sprintf(format, args...)})
	return result
}

package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"playhead/runner/internal/wire"
	"playhead/runner/lib/wait"
)

// outputTimeout is how long a command waits for a controller that is not taking its live output.
const outputTimeout = time.Second

// call is one running request, and its module's wire.Controller.
type call struct {
	server  *server
	id      uint32
	ctx     context.Context
	cancel  context.CancelFunc
	offered []wire.File
	window  wire.Window
	lagging atomic.Bool // live output is being left out; the result still has it

	mu         sync.Mutex
	lastStream uint32
	downloads  map[uint32]*download
}

func newCall(ctx context.Context, s *server, id uint32) *call {
	c := &call{server: s, id: id, window: wire.NewWindow(), downloads: map[uint32]*download{}}
	c.ctx, c.cancel = context.WithCancel(ctx)
	return c
}

func (c *call) send(kind wire.Kind, stream uint32, payload []byte) error {
	if err := c.ctx.Err(); err != nil {
		return err
	}
	return c.server.send(wire.Frame{Kind: kind, Call: c.id, Stream: stream, Payload: payload})
}

func (c *call) deliver(f wire.Frame) error {
	switch f.Kind {
	case wire.Cancel:
		c.cancel()
	case wire.Ack:
		c.window.Ack()
	case wire.Data, wire.End:
		c.mu.Lock()
		d := c.downloads[f.Stream]
		c.mu.Unlock()
		if d == nil {
			return nil // closed early
		}
		select {
		case d.frames <- f:
		default:
			return fmt.Errorf("%w: a file overran its window", wire.ErrProtocol)
		}
	default:
		return fmt.Errorf("%w: a frame of kind %d from the controller", wire.ErrProtocol, f.Kind)
	}
	return nil
}

func (c *call) Output(stream string, text []byte) {
	kind := wire.Stdout
	if stream == "stderr" {
		kind = wire.Stderr
	}
	for chunk := range slices.Chunk(text, wire.MaxChunk) {
		if !c.roomForOutput() || c.send(kind, 0, chunk) != nil {
			return
		}
	}
}

func (c *call) roomForOutput() bool {
	select {
	case c.window <- struct{}{}:
		c.lagging.Store(false)
		return true
	default:
	}
	if c.lagging.Load() {
		return false
	}
	select {
	case c.window <- struct{}{}:
		return true
	case <-time.After(outputTimeout):
		c.lagging.Store(true)
	case <-c.ctx.Done():
	}
	return false
}

func (c *call) Write(p []byte) (n int, err error) {
	for chunk := range slices.Chunk(p, wire.MaxChunk) {
		if wait.Acquire(c.ctx, c.window) != nil {
			return n, c.ctx.Err()
		}
		if err := c.send(wire.Fetched, 0, chunk); err != nil {
			return n, err
		}
		n += len(chunk)
	}
	return n, nil
}

func (c *call) Open(index int) (io.ReadCloser, error) {
	if index < 0 || index >= len(c.offered) {
		return nil, fmt.Errorf("the controller offered no file number %d", index)
	}
	c.mu.Lock()
	c.lastStream++
	d := &download{call: c, stream: c.lastStream, frames: make(chan wire.Frame, wire.WindowSize+1)}
	c.downloads[d.stream] = d
	c.mu.Unlock()
	if err := c.send(wire.Open, d.stream, []byte(strconv.Itoa(index))); err != nil {
		return nil, err
	}
	return d, nil
}

// download is a file on its way from the controller. It gives io.EOF only when the controller has said
// that the file is whole, so a dropped connection never passes for a short file.
type download struct {
	call   *call
	stream uint32
	frames chan wire.Frame
	chunks int
	rest   []byte
	err    error
}

func (d *download) Read(p []byte) (int, error) {
	for len(d.rest) == 0 {
		if d.err != nil {
			return 0, d.err
		}
		d.rest, d.err = d.next()
	}
	n := copy(p, d.rest)
	d.rest = d.rest[n:]
	return n, nil
}

func (d *download) next() ([]byte, error) {
	select {
	case <-d.call.ctx.Done():
		return nil, d.call.ctx.Err()
	case f := <-d.frames:
		if f.Kind == wire.End && len(f.Payload) > 0 {
			return nil, errors.New(string(f.Payload))
		}
		if f.Kind == wire.End {
			return nil, io.EOF
		}
		d.chunks++
		if d.chunks%wire.AckEvery == 0 {
			return f.Payload, d.call.send(wire.Ack, d.stream, nil)
		}
		return f.Payload, nil
	}
}

func (d *download) Close() error {
	d.call.mu.Lock()
	delete(d.call.downloads, d.stream)
	d.call.mu.Unlock()
	if d.err != nil {
		return nil
	}
	d.rest, d.err = nil, io.ErrClosedPipe
	return d.call.send(wire.Close, d.stream, nil)
}

package remote

import (
	"context"
	"encoding/gob"
	"errors"
	"net"
	"sync"

	"playhead/runner/event"
	"playhead/runner/steer"
)

// ErrGone says that the run's process no longer answers.
var ErrGone = errors.New("the run's process has ended")

// client is a steer.Handle in another process than the run.
type client struct {
	path     string
	number   int
	presence net.Conn
}

// Dial joins the run that listens at a path.
func Dial(ctx context.Context, path string, role steer.Role) (steer.Handle, error) {
	c := &client{path: path}
	call, err := c.call(ctx, hello{Purpose: joining, Role: role})
	if err != nil {
		return nil, err
	}
	joined, err := call.answer()
	if !call.release() || err != nil {
		call.conn.Close()
		return nil, errors.Join(err, ctx.Err())
	}
	c.number, c.presence = joined.Client, call.conn
	return c, nil
}

type call struct {
	conn    net.Conn
	in      *gob.Decoder
	out     *gob.Encoder
	release func() bool // the connection no longer ends with the call's context
}

func (c *client) call(ctx context.Context, h hello) (*call, error) {
	conn, err := dial(c.path)
	if _, refused := errors.AsType[*net.OpError](err); refused {
		return nil, ErrGone
	}
	if err != nil {
		return nil, err
	}
	made := &call{conn: conn, in: gob.NewDecoder(conn), out: gob.NewEncoder(conn), release: context.AfterFunc(ctx, func() { conn.Close() })}
	h.Protocol, h.Client = protocol, c.number
	if made.out.Encode(h) != nil {
		made.close()
		return nil, ErrGone
	}
	return made, nil
}

func (c *call) close() {
	c.release()
	c.conn.Close()
}

func (c *call) answer() (answer, error) {
	var a answer
	if c.in.Decode(&a) != nil {
		return a, ErrGone
	}
	if a.Problem != nil {
		return a, a.Problem
	}
	return a, nil
}

func (c *client) Close() { c.presence.Close() }

func (c *client) Do(ctx context.Context, r steer.Request) (steer.Reply, error) {
	call, err := c.call(ctx, hello{Purpose: doing, Asked: r})
	if err != nil {
		return steer.Reply{}, err
	}
	defer call.close()
	a, err := call.answer()
	return a.Reply, err
}

func (c *client) Subscribe(ctx context.Context) <-chan event.Event {
	const ahead = 256
	events := make(chan event.Event, ahead)
	call, err := c.call(ctx, hello{Purpose: subscribing})
	if err != nil {
		close(events)
		return events
	}
	if _, err := call.answer(); err != nil { // once it has come, the subscription outlasts Close
		call.close()
		close(events)
		return events
	}
	go func() {
		defer close(events)
		defer call.close()
		for {
			var e event.Event
			if call.in.Decode(&e) != nil {
				return
			}
			if e.Type == event.TypeEnd && e.Exit == nil {
				e.Exit = new(0) // gob leaves out a pointer to zero
			}
			if !event.Send(ctx, events, &e) {
				return
			}
		}
	}()
	return events
}

func (c *client) Shell(ctx context.Context, cell steer.Cell, t steer.Terminal) (int, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	call, err := c.call(ctx, hello{Purpose: shelling, Cell: cell, Terminal: t.Name, Size: t.Size})
	if err != nil {
		return 0, err
	}
	defer call.close()
	var sending sync.Mutex
	send := func(k keys) bool {
		sending.Lock()
		defer sending.Unlock()
		return call.out.Encode(k) == nil
	}
	go func() {
		defer cancel()
		buffer := make([]byte, 32<<10)
		for {
			n, err := t.In.Read(buffer)
			if n > 0 && !send(keys{Typed: buffer[:n]}) || err != nil {
				return
			}
		}
	}()
	go func() {
		for {
			select {
			case size := <-t.Resizes:
				send(keys{Size: size})
			case <-ctx.Done():
				return
			}
		}
	}()
	for {
		a, err := call.answer()
		if a.Output == nil {
			return a.Status, err
		}
		if _, err := t.Out.Write(a.Output); err != nil {
			return 0, err
		}
	}
}

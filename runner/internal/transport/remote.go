package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"playhead/runner/internal/launch"
	"playhead/runner/internal/wire"
)

// remoteAgent is the controller's end of one running agent. It trusts nothing that the agent sends.
type remoteAgent struct {
	pool   *Pool
	ctx    context.Context // its cause says why the agent ended
	cancel context.CancelCauseFunc
	outbox chan wire.Frame // unbuffered: a frame that has been taken counts as sent
	isDoor bool
	// takesLoops is set for a door on a connection that Ansible too would keep from one item to the next.
	takesLoops bool

	mu     sync.Mutex
	lastID uint32
	calls  map[uint32]*exchange // until the agent has answered, even if nobody waits any more
}

func (c *connection) newRemoteAgent(g *launch.Greeting, isDoor bool) *remoteAgent {
	a := &remoteAgent{pool: c.pool, ctx: g.Context, cancel: g.Cancel, isDoor: isDoor, outbox: make(chan wire.Frame), calls: map[uint32]*exchange{}}
	a.takesLoops = isDoor && c.persist > 0
	c.pool.work.Go(func() { a.write(g.Process.Stdin) })
	c.pool.work.Go(func() {
		err := a.read(g.Streams[launch.Stdout])
		if errors.Is(err, wire.ErrProtocol) {
			a.cancel(fmt.Errorf("the host's answer cannot be trusted: %w", err))
			return
		}
		if status := g.Settle(); status != launch.StatusUnknown {
			a.cancel(fmt.Errorf("the agent ended with status %d%s", status, g.LastOutput()))
			return
		}
		a.cancel(c.loss(g.LastOutput()))
	})
	return a
}

// loss says why a session ended without a status. The socket may close before the connection's own reason has
// reached the session's context.
func (c *connection) loss(errorOutput string) error {
	return cmp.Or(context.Cause(c.ctx), errors.New("the connection was lost"+errorOutput))
}

func (a *remoteAgent) write(w io.Writer) {
	for {
		select {
		case f := <-a.outbox:
			if wire.Write(w, f) != nil {
				return // the reader learns why
			}
		case <-a.ctx.Done():
			return
		}
	}
}

// read never waits for a caller, so one slow task cannot hold up the others.
func (a *remoteAgent) read(r io.Reader) error {
	for {
		f, err := wire.Read(r)
		if err != nil {
			return err
		}
		a.mu.Lock()
		x := a.calls[f.Call]
		if f.Kind == wire.Result || f.Kind == wire.Failed {
			delete(a.calls, f.Call)
		}
		a.mu.Unlock()
		if x == nil {
			return fmt.Errorf("%w: an answer to a request that was not made", wire.ErrProtocol)
		}
		if err := x.deliver(f); err != nil {
			return fmt.Errorf("%w: %w", wire.ErrProtocol, err)
		}
	}
}

// send reports whether the frame was taken for sending.
func (a *remoteAgent) send(ctx context.Context, f wire.Frame) bool {
	if ctx.Err() != nil || a.ctx.Err() != nil {
		return false
	}
	select {
	case a.outbox <- f:
		return true
	case <-ctx.Done():
	case <-a.ctx.Done():
	}
	return false
}

// lost is the error for work that was sent and then cut off for this cause.
func lost(cause error) error {
	if errors.Is(cause, errClosed) {
		return cause
	}
	return &UnreachableError{Reason: cause.Error(), OutcomeUnknown: true}
}

package transport

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"sync"
	"time"
)

const defaultTimeout = 10 * time.Second

// connection is one login, and the agents that run under it.
type connection struct {
	pool    *Pool
	ctx     context.Context // its cause says why the connection ended
	cancel  context.CancelCauseFunc
	shell   shell
	local   bool
	dir     string
	timeout time.Duration

	mu      sync.Mutex
	agents  map[Become]*agentSlot
	users   int
	retired bool
}

type agentSlot struct {
	*attempt[*remoteAgent]
	users int
}

func (p *Pool) open(key machineKey) (*connection, error) {
	e := key.endpoint
	c := &connection{pool: p, local: e.Local, dir: e.Dir, timeout: cmp.Or(e.Timeout, defaultTimeout), agents: map[Become]*agentSlot{}}
	c.ctx, c.cancel = context.WithCancelCause(p.ctx)
	if e.Local {
		if dir, err := filepath.Abs(e.Dir); err == nil {
			c.dir = dir
		}
		c.shell = localShell{p, e.Dir}
		return c, nil
	}
	if err := c.dial(key); err != nil {
		c.cancel(err)
		if p.ctx.Err() != nil {
			return nil, errClosed
		}
		return nil, &UnreachableError{Reason: "cannot connect to " + printable(e.Address) + " over SSH: " + err.Error()}
	}
	return c, nil
}

// alive reports whether work may be sent.
func (c *connection) alive(ctx context.Context) bool {
	if s, ok := c.shell.(*sshShell); ok {
		s.confirm(ctx)
	}
	return c.ctx.Err() == nil && ctx.Err() == nil
}

// use keeps a connection that has been reset open until release is called.
func (c *connection) use() (release func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.users++
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.users--
		c.closeIfRetired()
	}
}

func (c *connection) closeWhenIdle() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.retired = true
	c.closeIfRetired()
}

func (c *connection) closeIfRetired() {
	if c.retired && c.users == 0 {
		c.cancel(&UnreachableError{Reason: "the connection was reset"})
	}
}

// withAgent calls work with the account's agent. A failure to start one is not remembered, because
// the next task may well create the account or grant it sudo.
func (c *connection) withAgent(ctx context.Context, become Become, work func(*remoteAgent) error) error {
	c.mu.Lock()
	slot := c.agents[become]
	if slot == nil || slot.failed() || slot.succeeded() && slot.value.ctx.Err() != nil {
		slot = &agentSlot{attempt: begin(c.pool, func() (*remoteAgent, error) { return c.startAgent(become) })}
		c.agents[become] = slot
	}
	slot.users++
	c.mu.Unlock()

	a, err := slot.wait(ctx)
	if err == nil {
		err = work(a)
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	slot.users--
	if errors.Is(err, errNotStarted) && c.agents[become] == slot {
		delete(c.agents, become)
	}
	if a != nil && slot.users == 0 && c.agents[become] != slot {
		a.cancel(errNotStarted)
	}
	return err
}

// stopIdleAgent frees a session for other work, if it can.
func (c *connection) stopIdleAgent() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for become, slot := range c.agents {
		if slot.users == 0 && slot.succeeded() {
			slot.value.cancel(errNotStarted)
			delete(c.agents, become)
			return
		}
	}
}

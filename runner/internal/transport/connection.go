package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"playhead/runner/internal/launch"
	"playhead/runner/internal/wire"
)

const defaultTimeout = 10 * time.Second

// connection is one login, and the door that runs under it.
type connection struct {
	pool    *Pool
	ctx     context.Context // its cause says why the connection ended
	cancel  context.CancelCauseFunc
	shell   launch.Shell
	local   bool
	carried bool // by Endpoint.Carrier
	dir     string
	timeout time.Duration
	persist time.Duration // how long Ansible would keep it while idle
	born    uint64        // the pool's count of changes at the login

	doorless atomic.Bool // the login account cannot run an agent
	changed  atomic.Bool // work on it may have changed the machine

	mu        sync.Mutex
	door      *doorSlot
	users     int
	idleSince time.Time // zero until the login is done
	retired   bool
}

type doorSlot struct {
	*attempt[*remoteAgent]
	agentKind agentKind
	users     int
}

func (p *Pool) open(key machineKey) (*connection, error) {
	e := key.endpoint
	c := &connection{pool: p, local: e.Local, dir: e.Dir, timeout: cmp.Or(e.Timeout, defaultTimeout), born: p.Mark().count}
	c.ctx, c.cancel = context.WithCancelCause(p.ctx)
	if e.Local {
		if dir, err := filepath.Abs(e.Dir); err == nil {
			c.dir = dir
		}
		c.shell = launch.Local{Work: &p.work, Dir: e.Dir}
		return c, nil
	}
	if e.Carrier != nil {
		c.shell = e.Carrier
		c.carried = true
		c.persist = math.MaxInt64
		return c, nil
	}
	if err := c.dial(key); err != nil {
		c.cancel(err)
		if p.ctx.Err() != nil {
			return nil, errClosed
		}
		return nil, &UnreachableError{Reason: "cannot connect to " + cmp.Or(launch.Printable(e.Address), "the host") + " over SSH: " + err.Error()}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.idleSince = time.Now().Add(time.Second) // which gives whoever asked for it the time to use it
	return c, nil
}

// sessionTimeout is for the start of a session. A login runs start-up files and PAM, which take longer than a handshake.
func (c *connection) sessionTimeout() time.Duration { return 3 * c.timeout }

// alive reports whether work may be sent.
func (c *connection) alive(ctx context.Context) bool {
	if s, ok := c.shell.(*sshShell); ok {
		s.confirm(ctx)
	}
	return c.ctx.Err() == nil && ctx.Err() == nil
}

// outdated reports that Ansible would have logged in again by now, and that this could make a difference:
// to the account's groups and limits, or to the machine that the name leads to.
func (c *connection) outdated(since uint64) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	expired := c.persist == 0 || c.users == 0 && time.Since(c.idleSince) > c.persist
	return !c.local && expired && (c.changed.Load() || c.born < since)
}

// use keeps a connection open until release is called, even if it is reset.
func (c *connection) use() (release func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.users++
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.users--
		c.idleSince = time.Now()
		c.closeIfRetired()
	}
}

func (c *connection) noteChange(step string, plain bool) {
	c.pool.changes.note(step, plain)
	c.changed.Store(true)
}

func (c *connection) closeWhenIdle() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.retired = true
	c.closeIfRetired()
}

func (c *connection) closeIfIdle() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.users > 0 || c.idleSince.IsZero() || time.Now().Before(c.idleSince) {
		return false
	}
	c.retired = true
	c.closeIfRetired()
	return true
}

func (c *connection) closeIfRetired() {
	if c.retired && c.users == 0 {
		c.cancel(&UnreachableError{Reason: "the connection was reset"})
	}
}

// withAgent calls work with the door. If the login account has nowhere to run one, as on a host whose
// homes and temporary directories are all noexec, the become account gets a worker for this call alone.
func (c *connection) withAgent(ctx context.Context, become Become, need agentKind, work func(*remoteAgent) error) error {
	elevated := become != (Become{})
	if !c.doorless.Load() || !elevated {
		err := c.withDoor(ctx, need, work)
		if !elevated || !errors.Is(err, launch.ErrNowhere) {
			return err
		}
		c.doorless.Store(true)
	}
	session, end := context.WithCancel(c.ctx)
	defer end()
	a, err := begin(c.pool, func() (*remoteAgent, error) { return c.startAgent(session, wire.WorkerFlag, become, need) }).wait(ctx)
	if err != nil {
		return err
	}
	return work(a)
}

// withDoor does not remember a failure to start one, because the next task may well fix the cause.
func (c *connection) withDoor(ctx context.Context, need agentKind, work func(*remoteAgent) error) error {
	c.mu.Lock()
	slot := c.door
	if slot == nil || slot.agentKind < need || slot.failed() || slot.succeeded() && slot.value.ctx.Err() != nil {
		old := slot
		slot = &doorSlot{agentKind: need}
		slot.attempt = begin(c.pool, func() (*remoteAgent, error) { return c.startAgent(c.ctx, wire.DoorFlag, Become{}, need) })
		c.door = slot
		c.stopIfUnwanted(old)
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
	c.stopIfUnwanted(slot)
	return err
}

func (c *connection) stopIfUnwanted(slot *doorSlot) {
	if slot != nil && slot != c.door && slot.users == 0 && slot.succeeded() {
		slot.value.cancel(errNotStarted)
	}
}

// stopIdleDoor frees a session for other work, if it can.
func (c *connection) stopIdleDoor() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if slot := c.door; slot != nil && slot.users == 0 && slot.succeeded() {
		c.door = nil
		c.stopIfUnwanted(slot)
	}
}

// startAgent starts a door or a worker, uploading it first if need be, all in one session.
func (c *connection) startAgent(ctx context.Context, role string, become Become, need agentKind) (*remoteAgent, error) {
	if external, ok := c.shell.(openSSHShell); ok {
		done, err := c.pool.startLogin(ctx, fmt.Sprint(0, external.config.firstServer()))
		if err != nil {
			return nil, err
		}
		defer done()
	}
	var g *launch.Greeting
	err := launch.WithTerminalIfNeeded(become, func(tty launch.Terminal) error {
		g = launch.NewGreeting(ctx, become, c.sessionTimeout())
		if c.local && role == wire.DoorFlag {
			argv := []string{launch.OwnExecutable(), wire.LocalDoorFlag, g.Marker, c.dir}
			return g.StartAgent(c.shell, launch.Command{Argv: argv}, nil, &c.pool.work)
		}
		// The exit keeps the login shell as the door's parent, from which the door learns what sshd gave it.
		offered, flag := programs[need](), role
		if c.carried && role == wire.DoorFlag {
			flag = wire.LocalDoorFlag
		}
		line := become.Wrap(g.BootScript(flag, offered)) + "; exit"
		return g.StartAgent(c.shell, launch.Command{Line: line, Terminal: tty}, offered, &c.pool.work)
	})
	if err != nil {
		return nil, err
	}
	return c.newRemoteAgent(g, role == wire.DoorFlag), nil
}

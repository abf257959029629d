package transport

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/user"

	"playhead/runner/internal/module"
	"playhead/runner/internal/wire"
)

// Link is the way to one account on one machine. It connects when it is first used, and again if the
// connection was lost while idle. Links to the same endpoint share everything.
type Link struct {
	pool     *Pool
	endpoint Endpoint
	step     string
	claim    *Claim
}

// Link does no I/O.
func (p *Pool) Link(e Endpoint) Link { return Link{pool: p, endpoint: e} }

// During returns the link for one step of a play, under any name that only that step has. Hosts that take the
// step side by side then do not make each other start afresh.
func (l Link) During(step string) Link {
	l.step = step
	return l
}

// Pool returns the pool that the link belongs to.
func (l Link) Pool() *Pool { return l.pool }

// Endpoint returns what the link was made from.
func (l Link) Endpoint() Endpoint { return l.endpoint }

func (l Link) machine() *machine {
	e := l.endpoint
	e.Become = Become{}
	if e.Local {
		e = Endpoint{Local: true, Dir: e.Dir}
	} else {
		e.Dir = ""
	}
	return l.pool.machine(machineKey{endpoint: e})
}

func (l Link) become() (Become, error) {
	login := l.endpoint.User
	if l.endpoint.Local {
		login = localUser().Username
	}
	return l.endpoint.Become.Normal(login)
}

// errNotStarted means that a connection or agent had ended before it took up a request.
var errNotStarted = errors.New("the agent did not take up the request")

// Call runs one module, in one round trip, and returns its result. Cancelling ctx stops this work and no other.
// The functions of s are not called after it returns.
func (l Link) Call(ctx context.Context, req wire.Request, s Streams) (result json.RawMessage, err error) {
	payload, err := json.Marshal(req)
	if err != nil {
		return nil, err
	}
	if len(payload) > wire.MaxMessage-wire.MaxChunk {
		return nil, fmt.Errorf("the arguments of %s are over the limit of %d MB", req.Module, wire.MaxMessage>>20)
	}
	if !s.Place.awaitBefore() {
		return nil, ErrNotBegun
	}
	need := leanAgent
	if module.NeedsFullAgent(req) {
		need = fullAgent
	}
	err = l.withConnection(ctx, func(conn *connection, become Become) error {
		return conn.withAgent(ctx, become, need, func(a *remoteAgent) error {
			message := payload
			order, inOrder := s.Place.orderAt(a)
			if !inOrder {
				return ErrNotBegun
			}
			if a.isDoor {
				ticket := l.pool.changes.ticket(l.step)
				ticket.Become, ticket.Timeout = become, conn.sessionTimeout()
				ticket.Order = order
				ticket.File, ticket.WithParents = module.PlainFile(req)
				if l.claim != nil {
					ticket.Claim = &l.claim.Claim
					l.pool.noteAnnouncer(a)
				}
				message = ticket.Payload(payload)
			}
			end, err := a.call(ctx, message, len(req.Files), s)
			result = end.Payload
			l.claim.settle(err)
			if err == nil {
				l.pool.worked.LoadOrStore(l.endpoint, true)
			}
			l.pool.changes.followJob(req, result)
			ran := !req.Probe && !errors.Is(err, errNotStarted) && !errors.Is(err, ErrNotBegun)
			if ran && (err != nil || end.Stream != wire.Untouched) {
				conn.noteChange(l.step, end.Stream == wire.PlainChange)
			}
			return err
		})
	})
	return result, err
}

// Raw runs a command with become applied and no agent. Over SSH, a command without stdin goes to the
// login shell on a terminal, as it does from Ansible: its lines end in "\r\n", and all go to Stdout.
// Any other goes to /bin/sh, and its output is unchanged.
func (l Link) Raw(ctx context.Context, command string, stdin io.Reader, s Streams) (result RawResult, err error) {
	if err := l.guardRaw(ctx); err != nil {
		return RawResult{}, err
	}
	var input []byte // nil only without stdin
	if stdin != nil {
		if input, err = io.ReadAll(stdin); err != nil {
			return RawResult{}, err
		}
	}
	err = l.withConnection(ctx, func(conn *connection, become Become) (err error) {
		result, err = conn.raw(ctx, become, command, input, s)
		conn.noteChange("", false) // the door has not seen it
		return err
	})
	return result, err
}

// withConnection calls work again only while it is certain that nothing has been run.
func (l Link) withConnection(ctx context.Context, work func(*connection, Become) error) error {
	become, err := l.become()
	if err != nil {
		return err
	}
	if !l.pool.enter() {
		return errClosed
	}
	defer l.pool.work.Done()
	l.pool.dropOutdated(l.endpoint.Address, l.pool.changes.ticket(l.step).Since)
	for range 5 {
		conn, err := l.machine().connect(ctx)
		if err != nil {
			return err
		}
		release := conn.use()
		err = errNotStarted
		if conn.ctx.Err() == nil {
			err = work(conn, become)
		}
		release()
		if !errors.Is(err, errNotStarted) {
			return err
		}
	}
	return &UnreachableError{Reason: "the connection or the agent keeps ending before it takes up the task"}
}

// HasWorked reports whether a module has run through this link, which shows that its passwords are right.
func (l Link) HasWorked() bool {
	_, worked := l.pool.worked.Load(l.endpoint)
	return worked
}

// LogIn connects, and runs nothing. A failure is remembered for whoever uses the link next.
func (l Link) LogIn(ctx context.Context) {
	_ = l.withConnection(ctx, func(*connection, Become) error { return nil })
}

// TakeTurn waits until no other task holds this name on the machine, and holds it until done is called.
func (l Link) TakeTurn(ctx context.Context, name string) (done func(), err error) {
	return l.pool.semaphores.take(ctx, [2]string{l.endpoint.Address, name}, 1)
}

// Reset makes the next use log in afresh, and forgets any failure. Work that other hosts have running
// on the old connection is left to finish.
func (l Link) Reset() {
	l.pool.NoteChange()
	l.machine().resetIf(func(*connection) bool { return true })
	l.machine().forgetFailure()
	l.pool.forgetFailures(func(key machineKey) bool { return key.hops > 0 })
}

// localUser is the account that playhead runs as. Its fields are empty if the system cannot name it.
func localUser() *user.User {
	if u, err := user.Current(); err == nil {
		return u
	}
	return &user.User{}
}

package transport

import (
	"context"
	"sync"

	"playhead/runner/lib/wait"
)

// attempt is slow work that all who need it share, and that none of them can cancel for the others.
type attempt[T any] struct {
	done  chan struct{}
	value T
	err   error
}

func begin[T any](p *Pool, work func() (T, error)) *attempt[T] {
	a := &attempt[T]{done: make(chan struct{})}
	p.work.Go(func() {
		defer close(a.done)
		a.value, a.err = work()
	})
	return a
}

func (a *attempt[T]) wait(ctx context.Context) (value T, err error) {
	select {
	case <-a.done:
		return a.value, a.err
	case <-ctx.Done():
		return value, context.Cause(ctx)
	}
}

func (a *attempt[T]) failed() bool    { return wait.IsClosed(a.done) && a.err != nil }
func (a *attempt[T]) succeeded() bool { return wait.IsClosed(a.done) && a.err == nil }

type machineKey struct {
	endpoint Endpoint // without Become
	hops     int      // how many jump hosts lie between this one and the host that is wanted, itself included
	leadsTo  string   // for a jump host, what ssh's configuration makes of its name
}

// machine is one login on one machine: its present connection, or the failure to make one.
type machine struct {
	pool *Pool
	key  machineKey

	mu      sync.Mutex
	current *attempt[*connection]
}

// connect returns a live connection. A failure is remembered.
func (m *machine) connect(ctx context.Context) (*connection, error) {
	for range 3 {
		conn, err := m.attempt().wait(ctx)
		if err != nil {
			return nil, err
		}
		if conn.alive(ctx) {
			return conn, nil
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
	}
	return nil, &UnreachableError{Reason: m.key.endpoint.Address + " closes the connection straight after the login"}
}

func (m *machine) attempt() *attempt[*connection] {
	m.mu.Lock()
	defer m.mu.Unlock()
	if a := m.current; a == nil || a.succeeded() && a.value.ctx.Err() != nil {
		m.current = begin(m.pool, func() (*connection, error) { return m.pool.open(m.key) })
	}
	return m.current
}

func (m *machine) forgetFailure() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.current != nil && m.current.failed() {
		m.current = nil
	}
}

// resetIf leaves alone a login that is still under way, which is as fresh as a new one.
func (m *machine) resetIf(condition func(*connection) bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.current != nil && m.current.succeeded() && condition(m.current.value) {
		m.current.value.closeWhenIdle()
		m.current = nil
	}
}

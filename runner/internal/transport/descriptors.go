package transport

import (
	"context"
	"sync"
	"syscall"
	"time"

	"playhead/runner/lib/wait"
)

// What a connection costs in file descriptors on the controller.
const (
	socketCost  = 1
	programCost = 8 // the pipes of a ProxyCommand, or of two sessions of the ssh program
)

// descriptors keeps the open connections within the controller's limit on open files.
type descriptors struct {
	mu    sync.Mutex
	limit int
	used  int
	costs map[*connection]int
}

// descriptorsForConnections leaves half of the limit to files, plugins and local tasks.
func descriptorsForConnections() int {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return 512
	}
	return max(int(min(limit.Cur, 1<<20))/2-8, programCost)
}

// take makes room for c until it ends. It closes idle connections if it must, and else waits for one to be idle.
func (r *descriptors) take(c *connection, cost int) error {
	for !r.tryTake(c, cost) {
		if err := wait.Sleep(c.ctx, 10*time.Millisecond); err != nil {
			return err
		}
	}
	context.AfterFunc(c.ctx, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.release(c)
	})
	return nil
}

func (r *descriptors) tryTake(c *connection, cost int) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	// A map's order is random, which suits both a play that goes round all its hosts and one that works in batches.
	for other := range r.costs {
		if r.used+cost <= r.limit {
			break
		}
		if other.closeIfIdle() {
			r.release(other)
		}
	}
	if r.used+cost > r.limit {
		return false
	}
	r.used += cost
	r.costs[c] = cost
	return true
}

func (r *descriptors) release(c *connection) {
	r.used -= r.costs[c]
	delete(r.costs, c)
}

// loginsAtOnce stays under the 10 unfinished logins at which sshd's default MaxStartups begins to drop more.
const loginsAtOnce = 8

// startLogin waits until the server that would take this login has few enough under way.
func (p *Pool) startLogin(ctx context.Context, server string) (done func(), err error) {
	return p.semaphores.take(ctx, server, loginsAtOnce)
}

// readingConfig is the key of the semaphore for `ssh -G`.
type readingConfig struct{}

// semaphores has one for each key that is asked for. Each use has its own type of key.
type semaphores struct{ byKey sync.Map }

// take waits for one of a key's places, and holds it until done is called.
func (s *semaphores) take(ctx context.Context, key any, size int) (done func(), err error) {
	semaphore, _ := s.byKey.LoadOrStore(key, make(chan struct{}, size))
	places := semaphore.(chan struct{})
	if err := wait.Acquire(ctx, places); err != nil {
		return nil, err
	}
	return func() { <-places }, nil
}

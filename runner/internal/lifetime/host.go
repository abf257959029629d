package lifetime

import (
	"context"
	"sync"
	"sync/atomic"

	"playhead/runner/steer"
)

// Host is the lifetime of one host's current task. Its contexts are kept from task to task, since few are cancelled.
type Host struct {
	run     *Run
	dropped atomic.Bool

	mu            sync.Mutex // guards the rest
	working       bool
	interrupted   error
	work, waiting context.Context
	end           [2]context.CancelCauseFunc
}

// Host gives the lifetime of a host's tasks.
func (r *Run) Host(name string) *Host {
	h, ok := r.hosts.Load(name)
	if !ok {
		h, _ = r.hosts.LoadOrStore(name, &Host{run: r})
	}
	return h.(*Host)
}

// Working lists the hosts that are at work on a task, in no order.
func (r *Run) Working() []string {
	var names []string
	r.hosts.Range(func(name, v any) bool {
		h := v.(*Host)
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.working {
			names = append(names, name.(string))
		}
		return true
	})
	return names
}

// Begin says that the host is at work, which the operator may now cancel.
func (h *Host) Begin() {
	h.mu.Lock()
	if h.work == nil {
		h.renew()
	}
	h.working = true
	h.mu.Unlock()
	if h.Dropped() {
		h.interrupt(ErrDropped)
	}
}

// End says that the host is no longer at work. It gives ErrCancelled or ErrDropped if the operator has ended that
// work, and then has fresh contexts for what follows.
func (h *Host) End() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	interrupted := h.interrupted
	if interrupted != nil {
		h.renew()
	}
	h.working, h.interrupted = false, nil
	return interrupted
}

func (h *Host) renew() {
	h.work, h.end[0] = context.WithCancelCause(h.run.work)
	h.waiting, h.end[1] = context.WithCancelCause(h.run.waiting)
}

// Work is Run.Work for this host's task.
func (h *Host) Work() context.Context {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.work
}

// Waiting is Run.Waiting for this host's task. The always sections that a stop asks for may wait as they work.
func (h *Host) Waiting(inAlways bool) context.Context {
	h.mu.Lock()
	defer h.mu.Unlock()
	if inAlways && h.run.Mode() == steer.Cleanup {
		return h.work
	}
	return h.waiting
}

// Cancel ends the host's task, and reports whether it had one.
func (h *Host) Cancel() bool {
	if h.Dropped() {
		return h.interrupt(ErrDropped)
	}
	return h.interrupt(ErrCancelled)
}

// Drop ends the host's task if it has one, and marks it for the walker to take out of the run.
func (h *Host) Drop() {
	h.dropped.Store(true)
	h.interrupt(ErrDropped)
}

// Dropped reports whether the operator has dropped the host.
func (h *Host) Dropped() bool { return h.dropped.Load() }

func (h *Host) interrupt(cause error) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.working {
		return false
	}
	h.interrupted = cause
	for _, end := range h.end {
		end(cause)
	}
	return true
}

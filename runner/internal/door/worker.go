package door

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"playhead/runner/internal/launch"
	"playhead/runner/internal/wire"
)

// worker is the door's end of one process that runs modules.
type worker struct {
	become launch.Become
	born   uint64 // the controller's count of changes when it was started
	ctx    context.Context
	cancel context.CancelCauseFunc
	wake   chan struct{} // says that the queue has grown
	idle   *time.Timer

	process   *launch.Process // nil until it is ready
	onlyPlain bool            // a plain file has changed since its start
	active    int             // calls that have not ended
	queue     []wire.Frame    // bounded by the windows of those calls
}

// addWorker starts a worker in the background. The caller holds d.mu.
func (d *door) addWorker(ticket Ticket) *worker {
	w := &worker{become: ticket.Become, born: ticket.Now, wake: make(chan struct{}, 1)}
	w.ctx, w.cancel = context.WithCancelCause(d.ctx)
	w.idle = time.AfterFunc(idleLimit, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.retire(w)
	})
	d.work.Go(func() {
		g, err := d.login.startWorker(w.ctx, ticket, &d.work)
		switch {
		case errors.As(err, new(*launch.UnreachableError)):
			d.removeWorker(w, wire.LoginStuck, err)
		case err != nil:
			d.removeWorker(w, wire.WorkerDenied, err)
		default:
			d.removeWorker(w, wire.WorkerLost, d.relay(w, g))
		}
	})
	return w
}

// holdsAccount reports that the worker is all that playhead runs as its account. The door holds the login
// account in any case, and no playbook removes root.
func (w *worker) holdsAccount() bool { return w.become.User != "" && w.become.User != "root" }

// suits reports whether the worker is recent enough for a call.
func (w *worker) suits(ticket Ticket, plain bool) bool {
	if plain {
		return w.born >= ticket.PlainSince
	}
	return w.born >= ticket.Since && !w.onlyPlain
}

func (w *worker) push(f wire.Frame) {
	w.queue = append(w.queue, f)
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// withdraw takes back a call that the worker has not been given yet.
func (w *worker) withdraw(call uint32) bool {
	before := len(w.queue)
	w.queue = slices.DeleteFunc(w.queue, func(f wire.Frame) bool { return f.Kind == wire.Call && f.Call == call })
	return len(w.queue) < before
}

// relay carries frames both ways, and returns why the worker ended.
func (d *door) relay(w *worker, g *launch.Greeting) error {
	d.mu.Lock()
	w.process = g.Process
	d.mu.Unlock()
	d.work.Go(func() { d.feed(w, g.Process.Stdin) })
	for {
		f, err := wire.Read(g.Streams[launch.Stdout])
		if errors.Is(err, wire.ErrProtocol) {
			return fmt.Errorf("the host's answer cannot be trusted: %w", err)
		}
		if err != nil {
			return fmt.Errorf("the agent ended with status %d%s", g.Settle(), g.LastOutput())
		}
		d.mu.Lock()
		own := d.calls[f.Call] == w
		d.mu.Unlock()
		// A worker may be a less trusted account than the others, so it speaks only of its own calls.
		if !own || f.Kind == wire.Failed || f.Kind == wire.Begun {
			return errors.New("the host's answer cannot be trusted: a worker answered a request that it was not given")
		}
		if f.Kind == wire.Result {
			d.finish(w, f)
		} else {
			d.send(f)
		}
	}
}

func (d *door) feed(w *worker, to io.Writer) {
	for {
		select {
		case <-w.wake:
		case <-w.ctx.Done():
			return
		}
		d.mu.Lock()
		frames := w.queue
		w.queue = nil
		d.mu.Unlock()
		for _, f := range frames {
			if wire.Write(to, f) != nil {
				return // the reader learns why
			}
		}
	}
}

// removeWorker ends a worker that has failed or gone, and fails the calls that it had.
func (d *door) removeWorker(w *worker, kind uint32, cause error) {
	d.mu.Lock()
	d.retire(w)
	var calls []uint32
	for call, owner := range d.calls {
		if owner == w {
			calls = append(calls, call)
		}
	}
	d.mu.Unlock()
	w.cancel(cause)
	for _, call := range calls {
		d.finish(w, failure(call, kind, cause))
	}
}

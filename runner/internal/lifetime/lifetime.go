// Package lifetime owns how a run, or one host's task, is ended early: the stop modes, their contexts, and the error
// that ended it.
package lifetime

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"playhead/runner/event"
	"playhead/runner/internal/playbook"
	"playhead/runner/steer"
)

// Why a context of this package has ended.
var (
	ErrStopped   = errors.New("the run was stopped")
	ErrCancelled = errors.New("the operator cancelled the task")
	ErrDropped   = errors.New("the operator dropped the host")
)

// Run is the lifetime of one run. It is safe for concurrent use.
type Run struct {
	work, waiting   context.Context
	endWork, endAll context.CancelCauseFunc

	mode           atomic.Int32
	fatal          atomic.Pointer[Fatal]
	quitAfterBatch atomic.Bool
	rewinding      atomic.Bool
	hosts          sync.Map // name → *Host
}

// New starts a lifetime. The end of ctx is Stop(Kill).
func New(ctx context.Context) *Run {
	r := &Run{}
	r.work, r.endWork = context.WithCancelCause(context.WithoutCancel(ctx))
	r.waiting, r.endAll = context.WithCancelCause(r.work)
	context.AfterFunc(ctx, func() { r.Stop(steer.Kill) })
	return r
}

// Work is the context of what has been sent to a host. Only Kill ends it.
func (r *Run) Work() context.Context { return r.work }

// Waiting is the context of what only waits or prepares. Any stop ends it.
func (r *Run) Waiting() context.Context { return r.waiting }

// Mode is how the run was told to stop, or 0.
func (r *Run) Mode() steer.StopMode { return steer.StopMode(r.mode.Load()) }

// Stopped reports whether the run was told to end early.
func (r *Run) Stopped() bool { return r.Mode() != 0 }

// Forbids reports whether a stop or a rewind forbids new work. inAlways says that the work is in an always section.
func (r *Run) Forbids(inAlways bool) bool {
	mode := r.Mode()
	return mode > steer.Cleanup || mode == steer.Cleanup && !inAlways || r.Rewinding()
}

// Stop ends the run early. A gentler mode does not undo a harsher one.
func (r *Run) Stop(mode steer.StopMode) {
	for {
		was := r.mode.Load()
		if was >= int32(mode) || r.mode.CompareAndSwap(was, int32(mode)) {
			break
		}
	}
	r.endAll(ErrStopped)
	if mode == steer.Kill {
		r.endWork(ErrStopped)
	}
}

// Idle says that no host is at work, until busy is called. Any stop is then as Kill, which ends every lookup and plugin.
func (r *Run) Idle() (busy func()) {
	stop := context.AfterFunc(r.waiting, func() { r.endWork(ErrStopped) })
	return func() { stop() }
}

// Abort ends the run because of an error in what it was given. The first error is the one that is reported.
func (r *Run) Abort(err error, at *playbook.Node, exit int) {
	if r.Stopped() && errors.Is(err, context.Canceled) {
		return // the stop cut a template short
	}
	r.fatal.CompareAndSwap(nil, &Fatal{Err: err, At: at, Exit: exit})
	r.Stop(steer.Drain)
}

// Fatal is the error that ended the run, or nil.
func (r *Run) Fatal() *Fatal { return r.fatal.Load() }

// Survive, when deferred, turns a panic into the end of the run, so that the terminal is restored, the hosts'
// processes are ended and the recording is whole.
func (r *Run) Survive(at *playbook.Node) {
	if cause := recover(); cause != nil {
		r.Abort(Crash(cause), at, event.ExitCrashed)
	}
}

// SetQuitAfterBatch asks for a stop before the next batch, or takes that back.
func (r *Run) SetQuitAfterBatch(on bool) { r.quitAfterBatch.Store(on) }

// QuitsAfterBatch reports whether no further batch is to begin.
func (r *Run) QuitsAfterBatch() bool { return r.quitAfterBatch.Load() }

// SetRewinding makes hosts start nothing more, so that the run can be built again from its journal, or lets them work again.
func (r *Run) SetRewinding(on bool) { r.rewinding.Store(on) }

// Rewinding reports whether the run is about to be built again.
func (r *Run) Rewinding() bool { return r.rewinding.Load() }

// Ending reports whether the walkers are on their way out, for a stop or a rewind.
func (r *Run) Ending() bool { return r.Stopped() || r.Rewinding() }

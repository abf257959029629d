package execute

import (
	"context"

	"playhead/runner/internal/action"
	"playhead/runner/internal/transport"
	"playhead/runner/internal/turn"
)

// CanReachAhead reports whether a turn's machine may be asked ahead. Only an account that has already run a task is, so
// that a wrong password is not tried more often than it would be. The controller is not, being no round trip away.
func (x *Executor) CanReachAhead(t *turn.Prepared) bool {
	return t.Ready == nil && t.Unknown.Connection == "" && t.Route != nil && !t.Route.Endpoint.Local && t.Route.ByAnsible == "" && x.pool.Link(t.Route.Endpoint).HasWorked()
}

// ProbeAhead sends the probe of a turn that has not come, if it could stand as the turn's result: see action.Ahead.
// The turn must be a quiet one. It gives a channel that is closed when the host has answered, or nil if it was not asked.
func (x *Executor) ProbeAhead(ctx context.Context, s *turn.HostTask, t *turn.Prepared) <-chan struct{} {
	if t.Hidden || t.Unknown.Any() != "" || !x.CanReachAhead(t) {
		return nil
	}
	var c *Call
	unknown := s.Try(func() error {
		c = x.build(s, t, action.BuildAhead)
		return c.Err
	})
	if unknown != "" || c.Err != nil {
		return nil
	}
	return x.ahead.Send(ctx, c.request, s.Task.HoldsSecret)
}

// LogIn opens the connection that a turn is about to use. A failure is remembered, and shows when the turn runs.
func (x *Executor) LogIn(ctx context.Context, t *turn.Prepared) {
	if t.Ready == nil && !t.Module.Hostless && t.Route.ByAnsible == "" && t.Module.Name != "synchronize" && t.Module.Name != "wait_for_connection" {
		x.pool.Link(t.Route.Endpoint).LogIn(ctx)
	}
}

// Mark is the present moment, for ChangedSince.
func (x *Executor) Mark() transport.Mark { return x.pool.Mark() }

// ChangedSince reports whether the run may have changed any machine since then.
func (x *Executor) ChangedSince(m transport.Mark) bool { return x.pool.ChangedSince(m) }

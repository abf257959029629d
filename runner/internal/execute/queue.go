package execute

import (
	"context"

	"playhead/runner/internal/action"
	"playhead/runner/internal/config"
	"playhead/runner/internal/transport"
)

// MayQueue reports whether a call may be sent together with its neighbours in a loop. One whose probe is under way is not, since
// it may need no sending at all.
func (x *Executor) MayQueue(c *Call) bool {
	rt := c.Turn.Route
	if c.Err != nil || c.request == nil || rt.ByAnsible != "" || rt.Endpoint.Local || x.config.Number(config.TaskTimeout) > 0 {
		return false
	}
	return action.MayQueue(c.Turn.Module.Name) && !x.ahead.Has(c.request)
}

// MayFollow reports whether a call goes the same way as an earlier one.
func (c *Call) MayFollow(first *Call) bool {
	t, other := c.Turn, first.Turn
	return t.Module == other.Module && t.Check == other.Check && t.Route.Endpoint == other.Route.Endpoint
}

// Lead makes the call the first of some that are sent together.
func (c *Call) Lead(first *transport.Place) { c.request.Lead(first) }

// Queue gives the function that sends the call before its turn. Run then takes its result.
func (c *Call) Queue(ctx context.Context, place *transport.Place) (send func()) {
	return c.request.Queue(ctx, place)
}

// Discard waits for a queued call that will not be run.
func (c *Call) Discard() {
	_, _ = c.request.AwaitQueued() // the journal has it as one whose outcome is unknown
}

package action

import (
	"context"
	"encoding/json"

	"playhead/runner/internal/module"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/transport"
)

// MayQueue reports whether a native module's loop items can be sent before their turns. Such a module makes one call on the task's
// own machine, and gives the next item no variables.
func MayQueue(name string) bool {
	return multiStep[name] == nil && name != "synchronize" && !module.TraitsOf(name).Has(spec.GivesFacts)
}

// queued is a request that was sent before its turn.
type queued struct {
	turn  chan struct{} // closed when its turn has come, or never will
	ended chan struct{}
	reply json.RawMessage
	err   error
}

// Lead makes the request the first of some items that are sent together.
func (r *Request) Lead(first *transport.Place) { r.place = first }

// Queue has Send take its result from a call that is made now. It gives the function that makes the call, for another goroutine.
func (r *Request) Queue(ctx context.Context, place *transport.Place) (call func()) {
	q := &queued{turn: make(chan struct{}), ended: make(chan struct{})}
	r.queued = q
	sending, request := *r.task, r.request
	request.place = place
	sending.Output = func(stream string, text []byte) {
		<-q.turn // so that it is shown after the items before it
		if r.task.Output != nil {
			r.task.Output(stream, text)
		}
	}
	return func() {
		defer close(q.ended)
		defer place.End()
		q.reply, q.err = sending.call(ctx, request)
	}
}

// AwaitQueued waits for the end of the call that Queue has made.
func (r *Request) AwaitQueued() (json.RawMessage, error) {
	q := r.queued
	r.queued = nil
	close(q.turn)
	<-q.ended
	return q.reply, q.err
}

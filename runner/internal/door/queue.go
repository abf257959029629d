package door

import (
	"encoding/json"
	"sync"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/wire"
)

// This file runs the items of a loop one after another, with no round trip between them.

// Order ties a call to its neighbours in a loop.
type Order struct {
	After         uint32 `json:",omitempty"` // the call that must end first
	Followed      bool   `json:",omitempty"` // another call names this one
	StopAtFailure bool   `json:",omitempty"` // if this one fails, those that follow it do not run
}

// queue holds the calls that others follow, by id. One that has ended badly is not in it.
type queue struct {
	mu    sync.Mutex // taken before the door's own locks
	calls map[uint32]*followedCall
}

type followedCall struct {
	stopAtFailure bool
	ended         bool
	next          *waitingCall // nil until it arrives
}

type waitingCall struct {
	ticket Ticket
	frame  wire.Frame
}

// accept admits a call, or keeps it until the one before it has ended.
func (d *door) accept(call waitingCall) {
	d.queue.mu.Lock()
	defer d.queue.mu.Unlock()
	order := call.ticket.Order
	if order.Followed {
		d.queue.calls[call.frame.Call] = &followedCall{stopAtFailure: order.StopAtFailure}
	}
	switch before := d.queue.calls[order.After]; {
	case order.After == 0:
		d.admit(call.ticket, call.frame)
	case before == nil:
		d.refuse(&call)
	case before.ended:
		d.begin(&call)
	default:
		before.next = &call
	}
}

// advance starts or refuses the call that follows one which has ended.
func (d *door) advance(end wire.Frame) {
	d.queue.mu.Lock()
	defer d.queue.mu.Unlock()
	switch ended := d.queue.calls[end.Call]; {
	case ended == nil:
	case end.Kind != wire.Result || stopsLoop(end.Payload, ended.stopAtFailure):
		d.refuseAfter(end.Call)
	case ended.next == nil:
		ended.ended = true
	default:
		d.begin(ended.next)
	}
}

// stopsLoop reports whether the controller must act on a result before the next item runs.
func stopsLoop(result []byte, stopAtFailure bool) bool {
	var fields map[string]json.RawMessage
	if json.Unmarshal(result, &fields) != nil || fields[host.HandOverKey] != nil {
		return true
	}
	failed, status := string(fields["failed"]), string(fields["rc"])
	if failed == "" {
		return stopAtFailure && status != "" && status != "0"
	}
	return stopAtFailure && failed != "false"
}

// withdraw refuses a call if it still waits, and in any case those that follow it.
func (d *door) withdraw(call uint32) {
	d.queue.mu.Lock()
	defer d.queue.mu.Unlock()
	for id, before := range d.queue.calls {
		if before.next != nil && before.next.frame.Call == call {
			d.refuseAfter(id)
		}
	}
	d.refuseAfter(call)
}

// The methods below need d.queue.mu.

func (d *door) begin(call *waitingCall) {
	delete(d.queue.calls, call.ticket.Order.After)
	d.send(wire.Frame{Kind: wire.Begun, Call: call.frame.Call})
	d.admit(call.ticket, call.frame)
}

func (d *door) refuse(call *waitingCall) {
	d.send(wire.Frame{Kind: wire.Failed, Call: call.frame.Call, Stream: wire.NotBegun})
	d.refuseAfter(call.frame.Call)
}

func (d *door) refuseAfter(call uint32) {
	before := d.queue.calls[call]
	delete(d.queue.calls, call)
	if before != nil && before.next != nil {
		d.refuse(before.next)
	}
}

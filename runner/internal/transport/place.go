package transport

import (
	"context"
	"errors"
	"sync"

	"playhead/runner/internal/door"
	"playhead/runner/internal/wire"
)

// ErrNotBegun ends a call that was to follow another, and of which nothing has run.
var ErrNotBegun = errors.New("the item was taken back before it began")

// Place is one call's place among the items of a loop. They are sent together, and the door starts each when the one before it
// has ended. A place is for one call, and every place must be ended. A nil one is a call that stands alone.
type Place struct {
	order  door.Order
	before *Place
	wanted context.Context

	agent *remoteAgent // which has the call, if that can be followed
	id    uint32

	sent, decided chan struct{}
	closeSent     func()
	decide        sync.Once
	began         bool
}

// NewPlace gives the first place. Once wanted ends, the calls that have not begun are taken back.
func NewPlace(wanted context.Context, stopAtFailure bool) *Place {
	p := &Place{order: door.Order{StopAtFailure: stopAtFailure}, wanted: wanted, sent: make(chan struct{}), decided: make(chan struct{})}
	p.closeSent = sync.OnceFunc(func() { close(p.sent) })
	return p
}

// Next gives the place after p. Call it before p is used.
func (p *Place) Next() *Place {
	next := NewPlace(p.wanted, p.order.StopAtFailure)
	next.before = p
	p.order.Followed = true
	return next
}

// Began waits until it is known whether the call has begun on the host. One that was cut off may have.
func (p *Place) Began() bool {
	<-p.decided
	return p.began
}

// End says that the place will not be used, or used again.
func (p *Place) End() {
	if p != nil {
		p.settle(false)
		p.closeSent()
	}
}

func (p *Place) settle(began bool) {
	p.decide.Do(func() {
		p.began = began
		close(p.decided)
	})
}

func (p *Place) follows() bool { return p != nil && p.before != nil }

// awaitBefore waits until the call before has left, and reports whether this one may follow it.
func (p *Place) awaitBefore() bool {
	if !p.follows() {
		return true
	}
	<-p.before.sent
	return p.before.agent != nil && p.wanted.Err() == nil
}

// orderAt gives what an agent is to be told of the place, or false if the call cannot follow the one before it there.
func (p *Place) orderAt(a *remoteAgent) (door.Order, bool) {
	if p == nil {
		return door.Order{}, true
	}
	if !p.follows() {
		return p.order, true
	}
	order := p.order
	order.After = p.before.id
	return order, p.before.agent == a
}

// noteSent lets the next call leave, and gives the function to call when this one has ended.
func (p *Place) noteSent(a *remoteAgent, id uint32) (ended func(error)) {
	if p == nil {
		return func(error) {}
	}
	if a.takesLoops {
		p.agent, p.id = a, id
	}
	p.closeSent()
	stopWatching := context.AfterFunc(p.wanted, func() { a.send(a.ctx, wire.Frame{Kind: wire.Withdraw, Call: id}) })
	return func(err error) {
		stopWatching()
		p.settle(!errors.Is(err, ErrNotBegun))
	}
}

package tui

import (
	"encoding/json"
	"sync"
	"time"

	"playhead/runner/event"
	"playhead/runner/state"
)

// inbox reads events as fast as they come, so that neither painting nor an open editor slows the run.
type inbox struct {
	ready chan struct{}
	ended chan struct{} // closed once the run's last event is in

	mu      sync.Mutex
	waiting delivery
}

// delivery is the events since the last one.
type delivery struct {
	events []*packed
	closed bool
}

// collect fills an inbox. With no abridger, every result stays in memory.
func collect(events <-chan event.Event, abridger *state.Abridger) *inbox {
	in := &inbox{ready: make(chan struct{}, 1), ended: make(chan struct{})}
	end := sync.OnceFunc(func() { close(in.ended) })
	add := func(change func(*delivery)) {
		in.mu.Lock()
		change(&in.waiting)
		in.mu.Unlock()
		select {
		case in.ready <- struct{}{}:
		default:
		}
	}
	go func() {
		for e := range events {
			var original *state.Original
			if abridger != nil {
				original = abridger.Abridge(&e)
			}
			p := pack(&e)
			p.original = original
			add(func(d *delivery) { d.events = append(d.events, p) })
			if e.Type == event.TypeEnd {
				end()
			}
		}
		add(func(d *delivery) { d.closed = true })
		end()
	}()
	return in
}

// await waits for events, and then so long for more, unless the run has ended. It leaves them in the inbox.
func (in *inbox) await(more time.Duration) {
	<-in.ready
	select {
	case in.ready <- struct{}{}:
	default:
	}
	select {
	case <-time.After(more):
	case <-in.ended:
	}
}

func (in *inbox) drain() delivery {
	in.mu.Lock()
	defer in.mu.Unlock()
	d := in.waiting
	in.waiting.events = nil
	return d
}

func (in *inbox) next() delivery {
	<-in.ready
	return in.drain()
}

// packed is an event in little room. A replay keeps every one, and nearly all are starts and results, which
// use a third of an Event's fields.
type packed struct {
	Type           event.Type
	Time           time.Time
	Row            int
	Host, Delegate string
	Status         event.Status
	Item           *event.Item
	route          *event.Route
	result         json.RawMessage
	detail         *event.Detail
	duration       time.Duration
	inputs         *event.Inputs
	earlier        bool
	whole          *event.Event // for any other event
	original       *state.Original
}

func pack(e *event.Event) *packed {
	p := &packed{e.Type, e.Time, e.Row, e.Host, e.Delegate, e.Status, e.Item, e.Route, e.Result, e.Detail, e.Duration, e.Inputs, e.Earlier, nil, nil}
	if e.Type != event.TypeStart && e.Type != event.TypeResult || e.Problem != nil || e.Notified != nil {
		p.whole = new(*e)
		p.whole.Unmasked = nil
	}
	return p
}

func (p *packed) foldInto(run *state.Run) {
	if p.whole != nil {
		run.FoldAbridged(p.whole, p.original)
		return
	}
	run.FoldAbridged(&event.Event{
		Type: p.Type, Time: p.Time, Row: p.Row, Host: p.Host, Delegate: p.Delegate, Status: p.Status,
		Item: p.Item, Route: p.route, Result: p.result, Detail: p.detail, Duration: p.duration, Inputs: p.inputs, Earlier: p.earlier,
	}, p.original)
}

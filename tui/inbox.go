package tui

import (
	"sync"

	"playhead/runner/event"
)

// inbox reads events as fast as they come, so that neither painting nor an open editor slows the run.
type inbox struct {
	ready chan struct{}

	mu      sync.Mutex
	waiting delivery
}

// delivery is the events since the last one.
type delivery struct {
	events []*event.Event
	closed bool
}

func collect(events <-chan event.Event) *inbox {
	in := &inbox{ready: make(chan struct{}, 1)}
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
			e.Unmasked = nil
			add(func(d *delivery) { d.events = append(d.events, &e) })
		}
		add(func(d *delivery) { d.closed = true })
	}()
	return in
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

package runner

import (
	"slices"
	"sync"

	"playhead/runner/event"
	"playhead/runner/internal/emit"
)

// attached is the clients that have introduced themselves. It is safe for concurrent use.
type attached struct {
	mu      sync.Mutex // guards clients, and keeps the events in order
	clients []event.Client
}

func (a *attached) add(stream *emit.Stream, c event.Client) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.clients = append(a.without(c.ID), c)
	stream.Send(event.Event{Type: event.TypeAttached, Clients: a.clients})
}

func (a *attached) remove(stream *emit.Stream, id int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if rest := a.without(id); len(rest) < len(a.clients) {
		a.clients = rest
		stream.Send(event.Event{Type: event.TypeAttached, Clients: a.clients})
	}
}

// without gives a new list, since events keep the old one.
func (a *attached) without(id int) []event.Client {
	return slices.DeleteFunc(slices.Clone(a.clients), func(c event.Client) bool { return c.ID == id })
}

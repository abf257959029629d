package debug

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"playhead/runner/event"
	"playhead/runner/lib/lists"
	"playhead/runner/steer"
)

// handler is how the session answers one type of request.
type handler struct {
	takes reflect.Type
	do    func(*Session, context.Context, steer.Request) (steer.Reply, error)
	needs need
}

func handle[R steer.Request](do func(*Session, context.Context, R) (steer.Reply, error), needs need) handler {
	untyped := func(s *Session, ctx context.Context, r steer.Request) (steer.Reply, error) { return do(s, ctx, r.(R)) }
	return handler{reflect.TypeFor[R](), untyped, needs}
}

// need is a set of conditions on a request.
type need int

const (
	looks   need = 0
	changes need = 1 << iota // only a client that steers may ask
	atOnce                   // it does not wait for other requests, and takes commanding itself if it must
)

var handlers = []handler{
	handle((*Session).resume, changes),
	handle((*Session).begin, changes),
	handle((*Session).pause, changes|atOnce),
	handle((*Session).next, changes),
	handle((*Session).step, changes),
	handle((*Session).finish, changes),
	handle((*Session).until, changes),
	handle((*Session).move, changes),
	handle((*Session).decide, changes),
	handle((*Session).approve, changes),

	handle((*Session).cancel, changes|atOnce),
	handle((*Session).drop, changes),
	handle((*Session).wake, changes|atOnce),
	handle((*Session).setForks, changes|atOnce),
	handle((*Session).setReview, changes|atOnce),
	handle((*Session).quitAfterBatch, changes|atOnce),

	handle((*Session).addBreak, changes),
	handle((*Session).listBreaks, looks),
	handle((*Session).deleteBreak, changes),

	handle((*Session).set, changes),
	handle((*Session).arg, changes),
	handle((*Session).delegate, changes),
	handle((*Session).gather, changes),
	handle((*Session).reload, changes),

	handle((*Session).status, looks|atOnce),
	handle((*Session).forecast, looks),
	handle((*Session).where, looks),
	handle((*Session).print, changes),
	handle((*Session).evaluate, looks),
	handle((*Session).variables, looks),
	handle((*Session).why, looks),
	handle((*Session).route, looks),
	handle((*Session).preview, changes),
	handle((*Session).runModule, changes|atOnce),
}

// ErrWatching refuses what would change the run to a client that only watches.
var ErrWatching = errors.New("this client only watches; attach without --watch to steer")

// Do carries out one request.
func (s *Session) Do(ctx context.Context, role steer.Role, r steer.Request) (steer.Reply, error) {
	h, found := lists.Find(handlers, func(h handler) bool { return h.takes == reflect.TypeOf(r) })
	if !found {
		return steer.Reply{}, fmt.Errorf("there is no such request as %T", r)
	}
	if h.needs&changes != 0 && role < steer.Steers {
		return steer.Reply{}, ErrWatching
	}
	if !s.run.Life.Stopped() { // a stop then ends a slow request too, and so gets its turn
		var cancel context.CancelFunc
		ctx, cancel = context.WithCancel(ctx)
		defer cancel()
		stopWatching := context.AfterFunc(s.run.Life.Waiting(), cancel)
		defer stopWatching()
	}
	if h.needs&atOnce == 0 {
		s.commanding.Lock()
		defer s.commanding.Unlock()
	}
	return h.do(s, ctx, r)
}

var errNotStopped = errors.New("the run is not stopped")

// targets gives the points that a request acts on.
func (s *Session) targets(r steer.Target) ([]*Point, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped == 0 {
		return nil, errNotStopped
	}
	here := func(p *Point) bool { return r.Row == 0 || p.row() == r.Row }
	var points []*Point
	switch {
	case r.All:
		points = lists.Filter(s.held, func(p *Point) bool { return p.stopped() && here(p) })
	case len(r.Hosts) == 0:
		points = []*Point{s.first()}
	}
	for _, host := range r.Hosts {
		switch p := s.point(host); {
		case r.All || slices.Contains(points, p):
		case p == nil:
			return nil, fmt.Errorf("%s is not at this stop; select one that is, such as: host %s", host, s.first().host())
		default:
			points = append(points, p)
		}
	}
	if len(points) == 0 {
		return nil, errors.New("no host is stopped at that task")
	}
	for _, p := range points {
		if !here(p) {
			return nil, fmt.Errorf("%s is stopped at another task: %s", p.host(), p.Task.Task.Title)
		}
	}
	return points, nil
}

func hostsOf(points []*Point) []string { return lists.Map(points, (*Point).host) }

// status waits for no other request, so it gives the held hosts as they were last shown.
func (s *Session) status(context.Context, steer.Status) (steer.Reply, error) {
	s.mu.Lock()
	stop := s.shownStop()
	reply := steer.Reply{Settled: s.isAtRest()}
	s.mu.Unlock()
	if stop != nil {
		reply.Stop = s.run.Stream.Mask(event.Event{Type: event.TypeStop, Stop: stop}).Stored().Stop
	}
	return reply, nil
}

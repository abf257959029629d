package debug

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"playhead/runner/event"
	"playhead/runner/steer"
)

// verb is how the session answers one kind of request.
type verb struct {
	do    func(*Session, context.Context, steer.Request) (steer.Reply, error)
	needs need
}

// need is a set of conditions on a request.
type need int

const (
	looks   need = 0
	changes need = 1 << iota // only a client that steers may ask
	atOnce                   // it does not wait for other requests, and takes commanding itself if it must
)

var verbs = map[steer.Verb]verb{
	steer.Continue: {(*Session).resume, changes},
	steer.Begin:    {(*Session).begin, changes},
	steer.Pause:    {(*Session).pause, changes | atOnce},
	steer.Next:     {(*Session).next, changes},
	steer.Step:     {(*Session).step, changes},
	steer.Finish:   {(*Session).finish, changes},
	steer.Until:    {(*Session).until, changes},
	steer.Back:     {(*Session).back, changes},
	steer.Jump:     {(*Session).jump, changes},
	steer.Skip:     {releasing(Skip, "skip"), changes},
	steer.Retry:    {releasing(Retry, ""), changes},
	steer.Try:      {releasing(Try, "try"), changes},
	steer.Ignore:   {releasing(Ignore, "ignore"), changes},
	steer.Approve:  {(*Session).approve, changes},

	steer.Cancel:         {(*Session).cancel, changes | atOnce},
	steer.Drop:           {(*Session).drop, changes},
	steer.Wake:           {(*Session).wake, changes | atOnce},
	steer.Forks:          {(*Session).setForks, changes | atOnce},
	steer.Review:         {(*Session).setReview, changes | atOnce},
	steer.QuitAfterBatch: {(*Session).quitAfterBatch, changes | atOnce},

	steer.Break:  {(*Session).addBreak, changes},
	steer.Breaks: {(*Session).listBreaks, looks},
	steer.Delete: {(*Session).deleteBreak, changes},

	steer.Set:      {(*Session).set, changes},
	steer.Arg:      {(*Session).arg, changes},
	steer.Delegate: {(*Session).delegate, changes},
	steer.Gather:   {(*Session).gather, changes},
	steer.Reload:   {(*Session).reload, changes},

	steer.Status:    {(*Session).status, looks | atOnce},
	steer.Forecast:  {(*Session).forecast, looks},
	steer.Where:     {(*Session).where, looks},
	steer.Print:     {(*Session).print, changes},
	steer.Evaluate:  {(*Session).evaluate, looks},
	steer.Variables: {(*Session).variables, looks},
	steer.Why:       {(*Session).why, looks},
	steer.Route:     {(*Session).route, looks},
	steer.Preview:   {(*Session).preview, changes},
	steer.Run:       {(*Session).runModule, changes | atOnce},
}

// ErrWatching refuses what would change the run to a client that only watches.
var ErrWatching = errors.New("this client only watches; attach without --watch to steer")

// Do carries out one request.
func (s *Session) Do(ctx context.Context, role steer.Role, r steer.Request) (steer.Reply, error) {
	v, known := verbs[r.Verb]
	switch {
	case !known:
		return steer.Reply{}, fmt.Errorf("this run's playhead has no request named '%s'", r.Verb)
	case v.needs&changes != 0 && role < steer.Steers:
		return steer.Reply{}, ErrWatching
	}
	if !s.run.Life.Stopped() { // a stop then ends a slow request too, and so gets its turn
		var cancel context.CancelFunc
		ctx, cancel = context.WithCancel(ctx)
		defer cancel()
		stopWatching := context.AfterFunc(s.run.Life.Waiting(), cancel)
		defer stopWatching()
	}
	if v.needs&atOnce == 0 {
		s.commanding.Lock()
		defer s.commanding.Unlock()
	}
	return v.do(s, ctx, r)
}

var errNotStopped = errors.New("the run is not stopped")

// targets gives the points that a request acts on.
func (s *Session) targets(r steer.Request) ([]*Point, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped == 0 {
		return nil, errNotStopped
	}
	here := func(p *Point) bool { return r.Row == 0 || p.row() == r.Row }
	var points []*Point
	switch {
	case r.All:
		points = slices.DeleteFunc(slices.Clone(s.held), func(p *Point) bool { return !p.stopped() || !here(p) })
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

func hostsOf(points []*Point) []string {
	hosts := make([]string, len(points))
	for i, p := range points {
		hosts[i] = p.host()
	}
	return hosts
}

// status waits for no other request, so it gives the held hosts as they were last shown.
func (s *Session) status(context.Context, steer.Request) (steer.Reply, error) {
	reply := steer.Reply{Controls: s.Controls()}
	s.mu.Lock()
	stop := s.shownStop()
	reply.Settled = s.isAtRest()
	s.mu.Unlock()
	if stop != nil {
		reply.Stop = s.run.Stream.Mask(&event.Event{Type: event.TypeStop, Stop: stop}).Stored().Stop
	}
	return reply, nil
}

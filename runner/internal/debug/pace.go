package debug

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"playhead/runner/event"
	"playhead/runner/internal/playbook"
	"playhead/runner/lib/lists"
	"playhead/runner/steer"
	"playhead/templating"
)

// This file lets hosts go from a stop.

// undecided refuses to send on a host that needs a word of its own. It needs mu.
func (s *Session) undecided(points []*Point) error {
	for _, p := range points {
		switch {
		case p.cause == event.InFlight:
			return &templating.Error{
				Msg:  "'" + p.Task.Task.Title + "' may already have run for " + p.host(),
				Hint: "look at the host; then 'retry' sends it again, and 'skip' takes it as done",
			}
		case underReview(p) && s.Reviewing():
			return &templating.Error{Msg: p.host() + "'s change waits for review", Hint: "'approve' or 'skip' it, or turn this off with 'review off'"}
		}
	}
	return nil
}

func underReview(p *Point) bool { return p.cause == event.Review || p.cause == event.Guess }

// goOn lets every host go at some pace. It needs mu.
func (s *Session) goOn(pace pace) (steer.Reply, error) {
	if err := s.undecided(s.held); err != nil {
		return steer.Reply{}, err
	}
	return steer.Reply{Released: s.releaseAll(Proceed, pace, "")}, nil
}

// releaseAll needs mu. focus is the host that the next stop is to be about, if any.
func (s *Session) releaseAll(verdict Verdict, pace pace, focus string) bool {
	s.pace, s.focus = pace, focus
	released := s.release(s.held, verdict)
	s.rearm()
	return released
}

func (s *Session) resume(context.Context, steer.Continue) (steer.Reply, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped == 0 && s.pace != pausing {
		return steer.Reply{}, nil
	}
	return s.goOn(running)
}

// begin is resume for a run that has waited for its breakpoints, which may be on the very task that it waits at.
func (s *Session) begin(context.Context, steer.Begin) (steer.Reply, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return steer.Reply{Released: s.releaseAll(askAgain, running, "")}, nil
}

func (s *Session) pause(context.Context, steer.Pause) (steer.Reply, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pace = pausing
	s.rearm()
	return steer.Reply{}, nil
}

func (s *Session) next(context.Context, steer.Next) (steer.Reply, error) {
	return s.passThrough((*Point).node)
}

func (s *Session) finish(_ context.Context, r steer.Finish) (steer.Reply, error) {
	points, err := s.targets(r.Target)
	if err != nil {
		return steer.Reply{}, err
	}
	if unit(points[0].node()) == nil {
		return steer.Reply{}, errors.New("this task is in no include, import or role")
	}
	return s.passThrough(func(p *Point) *playbook.Node { return cmp.Or(unit(p.node()), p.node()) })
}

// unit is the innermost include, import or role around a node.
func unit(n *playbook.Node) *playbook.Node {
	for at := range n.Parent.Lineage() {
		if at.Kind == playbook.Included || at.Kind == playbook.Import || at.Kind == playbook.RoleUse {
			return at
		}
	}
	return nil
}

// passThrough lets every host run until it is outside the node that through gives for its point.
func (s *Session) passThrough(through func(*Point) *playbook.Node) (steer.Reply, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped == 0 {
		return steer.Reply{}, errNotStopped
	}
	s.spans, s.interrupted = map[string]span{}, false
	for _, p := range slices.Backward(s.held) {
		s.spans[p.host()] = span{p.row(), through(p)}
		if p.stopped() {
			s.spans[""] = s.spans[p.host()]
		}
	}
	return s.goOn(passing)
}

func (s *Session) step(_ context.Context, r steer.Step) (steer.Reply, error) {
	points, err := s.targets(r.Target)
	if err != nil {
		return steer.Reply{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	chosen := points[0]
	points = points[:1]
	if err := s.undecided(points); err != nil {
		return steer.Reply{}, err
	}
	for _, p := range s.held {
		if !p.stopped() {
			p.cause, p.reason = event.Stepped, reasons[event.Stepped]
			s.stopped++
		}
	}
	if chosen.node().IsInclude() && !chosen.After && !chosen.apart() {
		// An include opens only once every host has passed it, and passing it changes nothing on a host.
		points = lists.Filter(s.held, func(p *Point) bool { return p.row() == chosen.row() && !p.After })
	}
	s.pace, s.focus = stepping, chosen.host()
	return steer.Reply{Hosts: hostsOf(points), Released: s.release(points, Proceed)}, nil
}

func (s *Session) until(_ context.Context, r steer.Until) (steer.Reply, error) {
	b, warning, err := s.parse(r.Spec)
	if err != nil {
		return steer.Reply{}, err
	}
	if warning != nil {
		return steer.Reply{}, warning
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.undecided(s.held); err != nil {
		return steer.Reply{}, err
	}
	s.breaks = append(slices.Clip(s.breaks), b)
	return s.goOn(running)
}

var verdicts = map[steer.Verdict]Verdict{steer.Skip: Skip, steer.Retry: Retry, steer.Try: Try, steer.Ignore: Ignore}

// decide lets some hosts go with the operator's word on their task.
func (s *Session) decide(_ context.Context, r steer.Release) (steer.Reply, error) {
	verdict, known := verdicts[r.Verdict]
	if !known {
		return steer.Reply{}, errors.New("there is no such verdict")
	}
	points, err := s.targets(r.Target)
	if err == nil && verdict == Ignore {
		s.mu.Lock()
		err = s.undecided(points)
		s.mu.Unlock()
	}
	if err != nil {
		return steer.Reply{}, err
	}
	if verdict != Retry { // which leaves the task as it is written
		s.record(points, "", string(r.Verdict))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.focus = ""
	if verdict == Try && len(points) == 1 {
		s.focus = points[0].host()
	}
	return steer.Reply{Hosts: hostsOf(points), Released: s.release(points, verdict)}, nil
}

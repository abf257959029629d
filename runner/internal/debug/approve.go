package debug

import (
	"context"
	"crypto/sha256"

	"playhead/runner/event"
	"playhead/runner/lib/lists"
	"playhead/runner/steer"
	"playhead/templating"
)

// Change is what a task would do to a host, in a form that is equal for hosts to which it would do the same.
type Change struct {
	Task   event.Key
	Digest [sha256.Size]byte
}

// IsApproved reports whether `approve rest` has covered a change.
func (s *Session) IsApproved(c Change) bool {
	_, approved := s.approved.Load(c)
	return approved
}

func (s *Session) approve(_ context.Context, r steer.Approve) (steer.Reply, error) {
	points, err := s.targets(r.Target)
	if err != nil {
		return steer.Reply{}, err
	}
	points = lists.Filter(points, underReview)
	if len(points) == 0 {
		return steer.Reply{}, &templating.Error{Msg: "no change waits for approval here", Hint: "'continue' goes on, and under 'review on' stops before each change"}
	}
	text := "approve"
	if r.Rest {
		text = "approve rest"
		points = s.approveRest(points)
	}
	s.record(points, event.FixApproval, text)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.focus = ""
	return steer.Reply{Hosts: hostsOf(points), Released: s.release(points, Proceed)}, nil
}

// approveRest remembers some points' changes, and gives all the points that wait with one of them.
func (s *Session) approveRest(points []*Point) []*Point {
	for _, p := range points {
		s.approved.Store(p.Change, true)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return lists.Filter(s.held, func(p *Point) bool { return underReview(p) && s.IsApproved(p.Change) })
}

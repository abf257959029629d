package debug

import (
	"slices"

	"playhead/runner/event"
)

// This file decides whether a host stops at a point, and holds it there.

// Pass holds a host at a point for as long as the operator wants, and says what it should then do.
func (s *Session) Pass(p *Point) Verdict {
	for {
		if verdict := s.passOnce(p); verdict != askAgain {
			return verdict
		}
	}
}

func (s *Session) passOnce(p *Point) Verdict {
	p.cause, p.reason = s.cause(p)
	if p.reason == "" {
		p.reason = reasons[p.cause]
	}
	if verdict, passes := s.passes(p); passes {
		return verdict
	}
	resume := p.Job.Yield()
	defer resume()
	hold := p.hold()
	s.mu.Lock()
	if s.run.Life.Ending() || !p.stopped() && s.stopped == 0 {
		s.mu.Unlock()
		return unheld(p)
	}
	p.shown = hold
	p.release = make(chan Verdict, 1)
	at, _ := slices.BinarySearchFunc(s.held, p, func(a, b *Point) int { return a.Task.Host.Position.Order - b.Task.Host.Position.Order })
	s.held, s.changed = slices.Insert(s.held, at, p), true
	if p.stopped() {
		s.stopped++
		s.interrupted = s.interrupted || p.cause != event.Stepped
	}
	s.rearm()
	s.run.Stream.Send(stopEvent(event.TypeHeld, &event.Stop{Selected: hold.Host, Holds: []event.Hold{hold}}))
	s.arrived.Broadcast()
	s.mu.Unlock()
	s.Idle()
	return <-p.release
}

// passes reports whether a host goes by without being held.
func (s *Session) passes(p *Point) (Verdict, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	waits := p.apart() && !p.After && p.Status != event.Skipped && s.stopped > 0 && !s.finishing(p)
	return unheld(p), !p.stopped() && !waits || s.run.Life.Ending()
}

// unheld is the verdict at a point where the run cannot stop. What needs the operator's word is then not done.
func unheld(p *Point) Verdict {
	if p.Forced != "" && !p.After {
		return Abandon
	}
	return Proceed
}

// finishing reports whether a host has yet to end its span, which it does although quicker hosts have stopped.
func (s *Session) finishing(p *Point) bool {
	span := s.spanOf(p.host())
	return s.pace == passing && !s.interrupted && (p.row() == span.row || p.node().Within(span.node))
}

func (s *Session) spanOf(host string) span {
	if own, ok := s.spans[host]; ok {
		return own
	}
	return s.spans[""]
}

// cause says why a host stops at a point, with words if the cause needs more than its usual ones.
func (s *Session) cause(p *Point) (event.Cause, string) {
	if p.Forced != "" {
		return p.Forced, ""
	}
	s.mu.Lock()
	pace, breaks, span := s.pace, s.breaks, s.spanOf(p.host())
	s.mu.Unlock()

	if pace == passing && !p.After && p.row() == span.row {
		return event.Waiting, ""
	}
	for _, b := range breaks {
		if reason := b.hit(p, &s.run.Stream.Secrets); reason != "" {
			p.hit = b.number
			return event.Breakpoint, reason
		}
	}
	switch {
	case p.After && p.Keyword.stops(p.Status):
		return event.Keyword, "debugger: " + p.Keyword.When
	case p.After || p.Status == event.Skipped || pace == running || pace == passing && p.node().Within(span.node):
		return event.Waiting, ""
	case pace == pausing:
		return event.Paused, ""
	}
	return event.Stepped, ""
}

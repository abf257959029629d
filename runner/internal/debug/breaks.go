package debug

import (
	"context"
	"slices"
	"strconv"

	"playhead/runner/event"
	"playhead/runner/lib/lists"
	"playhead/runner/steer"
	"playhead/templating"
)

// Break adds a breakpoint from the command line. One that can match nothing is refused, since the run would then
// go to its end without the stop that the operator counts on.
func (s *Session) Break(spec string) error {
	b, warning, err := s.parse(spec)
	switch {
	case err != nil:
		return err
	case warning != nil && warning.hopeless:
		return &templating.Error{Msg: warning.message, Hint: warning.hint}
	case warning != nil:
		s.run.Stream.Warn(warning.Error())
	}
	s.add(b)
	return nil
}

func (s *Session) addBreak(_ context.Context, r steer.Break) (steer.Reply, error) {
	b, warning, err := s.parse(r.Spec)
	if err != nil {
		return steer.Reply{}, err
	}
	b.own = r.Own
	s.add(b)
	reply := steer.Reply{Breaks: []event.Break{s.describe(b)}}
	if warning != nil {
		reply.Warning = warning.Error()
	}
	return reply, nil
}

func (s *Session) add(b *breakpoint) {
	s.mu.Lock()
	s.numbered++
	b.number = s.numbered
	s.breaks = append(slices.Clip(s.breaks), b)
	s.rearm()
	s.mu.Unlock()
	s.ListBreaks()
}

func (s *Session) describe(b *breakpoint) event.Break {
	described := event.Break{Number: b.number, Spec: b.spec, Own: b.own, Pos: s.run.Stream.Place(templating.Pos{File: b.file, Line: b.line})}
	if batch := s.run.Outline.Current(); batch != nil && b.hasPlace() {
		for _, step := range batch.Steps() {
			if b.at(step.Node()) {
				described.Rows = append(described.Rows, step.Row)
			}
		}
	}
	return described
}

func (s *Session) listBreaks(context.Context, steer.Breaks) (steer.Reply, error) {
	return steer.Reply{Breaks: s.described()}, nil
}

// breakpoints gives the list as it is now. It is replaced and never changed, so it may be read without the lock.
func (s *Session) breakpoints() []*breakpoint {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.breaks
}

func (s *Session) described() []event.Break {
	return lists.Map(lists.Filter(s.breakpoints(), (*breakpoint).isNumbered), s.describe)
}

// BreaksOnHazards reports whether a breakpoint stops at every hazard.
func (s *Session) BreaksOnHazards() bool {
	return slices.ContainsFunc(s.breakpoints(), func(b *breakpoint) bool { return b.state == "hazard" && b.condition == nil })
}

// ListBreaks sends the breakpoints with the rows that they match, if any was ever set.
func (s *Session) ListBreaks() {
	s.mu.Lock()
	never := s.numbered == 0
	s.mu.Unlock()
	if !never {
		s.run.Stream.Send(event.Event{Type: event.TypeBreaks, Breaks: s.described()})
	}
}

func (s *Session) deleteBreak(_ context.Context, r steer.Delete) (steer.Reply, error) {
	s.mu.Lock()
	i := slices.IndexFunc(s.breaks, func(b *breakpoint) bool { return b.number == r.Breakpoint && r.Breakpoint > 0 })
	if i >= 0 {
		s.breaks = slices.Delete(slices.Clone(s.breaks), i, i+1)
		s.rearm()
	}
	s.mu.Unlock()
	if i < 0 {
		return steer.Reply{}, &templating.Error{Msg: "there is no breakpoint " + strconv.Itoa(r.Breakpoint), Hint: "'breaks' lists them"}
	}
	s.ListBreaks()
	return steer.Reply{}, nil
}

package debug

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"playhead/runner/event"
	"playhead/runner/internal/playbook"
	"playhead/templating"
)

var errNotStopped = errors.New("the run is not stopped")

// targets gives the points that a command acts on: the selected host's, or with `all` every stopped one.
func (s *Session) targets(all bool) ([]*Point, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped == 0 {
		return nil, errNotStopped
	}
	if all {
		return slices.DeleteFunc(slices.Clone(s.held), func(p *Point) bool { return p.reason == "" }), nil
	}
	if p := s.point(s.current()); p != nil {
		return []*Point{p}, nil
	}
	return nil, fmt.Errorf("%s is not at this stop; select one that is, such as: host %s", s.selected, s.held[0].Host)
}

func (s *Session) resume(request) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped > 0 || s.pace == pausing {
		s.pace, s.selected = running, ""
		s.let(s.held, Proceed)
		s.rearm()
	}
	return "", nil
}

func (s *Session) pause(request) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pace = pausing
	s.rearm()
	return "", nil
}

func (s *Session) next(request) (string, error) {
	return "", s.passThrough(func(p *Point) *playbook.Node { return p.Node })
}

func (s *Session) finish(request) (string, error) {
	points, err := s.targets(false)
	if err != nil {
		return "", err
	}
	if unit(points[0].Node) == nil {
		return "", errors.New("this task is in no include, import or role")
	}
	return "", s.passThrough(func(p *Point) *playbook.Node {
		if outer := unit(p.Node); outer != nil {
			return outer
		}
		return p.Node
	})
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
func (s *Session) passThrough(through func(*Point) *playbook.Node) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped == 0 {
		return errNotStopped
	}
	s.pace, s.spans, s.cutShort = passing, map[string]span{}, false
	for _, p := range slices.Backward(s.held) {
		s.spans[p.Host] = span{p.Row, through(p)}
		if p.reason != "" {
			s.spans[""] = s.spans[p.Host]
		}
	}
	s.selected = ""
	s.let(s.held, Proceed)
	return nil
}

func (s *Session) step(request) (string, error) {
	points, err := s.targets(false)
	if err != nil {
		return "", err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.held {
		if p.reason == "" {
			p.reason = "step"
			s.stopped++
		}
	}
	chosen := points[0]
	if chosen.Node.IsInclude() && !chosen.After && !chosen.Free {
		// An include opens only once every host has passed it, and passing it changes nothing on a host.
		points = slices.DeleteFunc(slices.Clone(s.held), func(p *Point) bool { return p.Row != chosen.Row || p.After })
	}
	s.pace, s.selected = stepping, chosen.Host
	s.let(points, Proceed)
	return "", nil
}

func (s *Session) until(r request) (string, error) {
	b, warning, err := s.parse(r.argument)
	if err != nil {
		return "", err
	}
	if warning != "" {
		return "", errors.New(warning)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.breaks, s.pace, s.selected = append(slices.Clip(s.breaks), b), running, ""
	s.let(s.held, Proceed)
	s.rearm()
	return "", nil
}

func releasing(verdict Verdict) func(*Session, request) (string, error) {
	return func(s *Session, r request) (string, error) {
		points, err := s.targets(r.all)
		if err != nil {
			return "", err
		}
		switch verdict {
		case Skip:
			s.record(points, "skip")
		case Ignore:
			s.record(points, "ignore")
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.selected = ""
		s.let(points, verdict)
		return "", nil
	}
}

// Break adds a breakpoint from the command line.
func (s *Session) Break(spec string) error {
	_, err := s.addBreak(request{argument: spec})
	return err
}

func (s *Session) addBreak(r request) (string, error) {
	b, warning, err := s.parse(r.argument)
	if err != nil {
		return "", err
	}
	if warning != "" {
		s.stream.Warn(warning)
	}
	s.mu.Lock()
	s.numbered++
	b.number, s.breaks = s.numbered, append(slices.Clip(s.breaks), b)
	s.rearm()
	s.mu.Unlock()
	s.ListBreaks()
	return strings.TrimSpace(fmt.Sprintf("breakpoint %d: %s\n%s", b.number, b.spec, warning)), nil
}

func (s *Session) numberedBreaks() []*breakpoint {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.breaks), func(b *breakpoint) bool { return b.number == 0 })
}

// ListBreaks sends the breakpoints with the rows that they match, if any was ever set.
func (s *Session) ListBreaks() {
	s.mu.Lock()
	never := s.numbered == 0
	s.mu.Unlock()
	if never {
		return
	}
	e := event.Event{Type: event.TypeBreaks}
	for _, b := range s.numberedBreaks() {
		pos := s.stream.Place(templating.Pos{File: b.file, Line: b.line})
		e.Breaks = append(e.Breaks, event.Break{Number: b.number, Spec: b.spec, Pos: pos, Rows: s.run.Rows(b.at)})
	}
	s.stream.Send(e)
}

func (s *Session) listBreaks(request) (string, error) {
	var lines []string
	for _, b := range s.numberedBreaks() {
		lines = append(lines, fmt.Sprintf("%d  %s", b.number, b.spec))
	}
	if lines == nil {
		return "no breakpoints", nil
	}
	return strings.Join(lines, "\n"), nil
}

func (s *Session) deleteBreak(r request) (string, error) {
	number, _ := strconv.Atoi(r.argument)
	s.mu.Lock()
	i := slices.IndexFunc(s.breaks, func(b *breakpoint) bool { return b.number == number && number > 0 })
	if i >= 0 {
		s.breaks = slices.Delete(slices.Clone(s.breaks), i, i+1)
		s.rearm()
	}
	s.mu.Unlock()
	if i < 0 {
		return "", errors.New("there is no breakpoint " + r.argument + "; 'breaks' lists them")
	}
	s.ListBreaks()
	return "deleted breakpoint " + r.argument, nil
}

package debug

import (
	"errors"
	"slices"
	"strings"

	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/lib/lists"
	"playhead/runner/steer"
	"playhead/templating"
)

// This file finds the task that a back or a jump names.

func (s *Session) aim(m *move, r steer.Move) error {
	matches, err := s.matcher(m, r)
	if err != nil {
		return err
	}
	passed := m.here // how many tasks lie behind
	if m.begun {
		passed++
	}
	latest := latestMatch(m.steps[:passed], matches)
	next := slices.IndexFunc(m.steps[passed:], matches)
	switch {
	case r.Jump && next >= 0:
		m.target = passed + next
	case latest >= 0:
		m.target = latest
	case r.ToBreakpoint:
		m.target = slices.IndexFunc(m.steps, func(step *outline.Step) bool { return step.Batch == s.run.Outline.Current() })
	case next >= 0 && !m.alone && m.ran(m.steps[passed+next]): // under free, another host has got further than the selected one
		m.target = passed + next
	case next >= 0:
		return &templating.Error{Msg: "'" + m.steps[passed+next].Title() + "' has not run yet", Hint: "'jump' goes to a later task"}
	default:
		return noTarget(m, r)
	}
	to := m.to()
	m.hosts = m.hostsIn(to.Batch)
	switch {
	case m.alone && to.Batch != s.run.Outline.Current():
		return &templating.Error{Msg: "one host can move only within its batch", Hint: "'all' before the command moves every host"}
	case (to.InRescue() || to.Node().IsHandler) && !m.ran(to) && m.target != m.here:
		return errors.New("'" + to.Title() + "' is a handler or part of a rescue, which only a notification or a failure leads to")
	}
	return nil
}

// latestMatch gives the place of the last step that matches, or -1.
func latestMatch(steps []*outline.Step, matches func(*outline.Step) bool) int {
	for i, step := range slices.Backward(steps) {
		if matches(step) {
			return i
		}
	}
	return -1
}

// matcher gives the test for the tasks that a request may mean. A block, a role or an import means its first task.
func (s *Session) matcher(m *move, r steer.Move) (func(*outline.Step) bool, error) {
	var names func(*outline.Step) bool
	switch {
	case r.ToRow != 0:
		names = func(step *outline.Step) bool { return step.Row == r.ToRow }
	case r.Spec != "":
		b, _, err := s.parse(r.Spec)
		if err != nil {
			return nil, err
		}
		if !b.hasPlace() || b.condition != nil {
			return nil, errors.New("say where to go by a task's name, or as FILE:LINE")
		}
		names = b.atStep
	case r.ToBreakpoint:
		breaks := s.breakpoints()
		return func(step *outline.Step) bool {
			here := func(b *breakpoint) bool { return b.hasPlace() && b.atStep(step) }
			return step.Batch == s.run.Outline.Current() && m.ran(step) && slices.ContainsFunc(breaks, here)
		}, nil
	case r.Jump:
		return nil, errors.New("say where to go: a task's name, or FILE:LINE")
	default:
		return func(step *outline.Step) bool {
			isHere := m.begun && step == m.steps[m.here]
			return step.Batch == s.run.Outline.Current() && step.Node().Kind == playbook.Task && (isHere || m.ran(step))
		}, nil
	}
	return func(step *outline.Step) bool {
		for at := step; ; at = at.Parent {
			if names(at) {
				return true
			}
			if at.Parent == nil || at.Parent.IsTask() || at.Parent.Inner()[0] != at {
				return false
			}
		}
	}, nil
}

// atStep is at, but also knows a task by its name as it was rendered.
func (b *breakpoint) atStep(step *outline.Step) bool {
	n := step.Node()
	return b.at(n) || b.name != nil && step.IsTask() && b.named(n, strings.TrimPrefix(step.Title(), n.Qualify("")))
}

func noTarget(m *move, asked steer.Move) error {
	if asked.Spec == "" && asked.ToRow == 0 {
		return &templating.Error{Msg: "no task of this batch has run yet", Hint: "to go back further, name a task"}
	}
	if asked.Spec == "" {
		return errors.New("there is no task in that row")
	}
	titles := lists.Map(m.steps, func(step *outline.Step) string { return step.Node().Title() })
	return &templating.Error{
		Msg:  "'" + asked.Spec + "' matches no task of the plays that have begun, nor of the files that they have included so far",
		Hint: templating.DidYouMean(asked.Spec, titles),
	}
}

package debug

import (
	"context"
	"errors"
	"slices"

	"playhead/runner/event"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/turn"
	"playhead/runner/internal/view"
	"playhead/runner/steer"
	"playhead/templating"
)

// This file shows a host's variables, and what expressions make of them.

func (s *Session) print(ctx context.Context, r steer.Print) (steer.Reply, error) {
	v, err := s.viewOf(ctx, r.Target)
	if err != nil {
		return steer.Reply{}, err
	}
	if c, _ := s.requested(r.Target); c.point != nil {
		v.Scope = v.Scope.With(ansibleNames(v, c.point))
	}
	value, err := v.Evaluate(r.Expression)
	if err != nil {
		return steer.Reply{}, err
	}
	if text, ok := templating.AsString(value); ok && text != "" {
		return steer.Reply{Value: text}, nil
	}
	if short := emit.JSON(value); len(short) <= 100 {
		return steer.Reply{Value: string(short)}, nil
	}
	return steer.Reply{Value: string(templating.JSON(value, templating.JSONStyle{Indent: 2}))}, nil
}

// ansibleNames is what Ansible's own debugger calls the task and the host, unless the playbook has those names.
func ansibleNames(v view.View, p *Point) *templating.Dict {
	_, t := p.Job.Turn()
	names := templating.DictOf("host", p.host(), "task", templating.DictOf("name", p.Task.Task.Title, "action", p.node().Action, "args", turn.Overlaid(t.Args)))
	for _, name := range names.Clone().Keys() {
		if _, taken := v.Scope.Winner(templating.Str(name)); taken {
			names.Delete(name)
		}
	}
	return names
}

func (s *Session) evaluate(ctx context.Context, r steer.Evaluate) (steer.Reply, error) {
	v, err := s.viewOf(ctx, r.Target)
	if err != nil {
		return steer.Reply{}, err
	}
	value, err := s.follow(v, r.Expression, r.Path)
	if err != nil {
		return steer.Reply{}, err
	}
	return steer.Reply{Variables: append([]event.Variable{s.variable(r.Expression, value)}, s.entries(value)...)}, nil
}

// variables lists one level of a host's variables: all their names for an empty path, or else the entries of the value
// that the path leads to.
func (s *Session) variables(ctx context.Context, r steer.Variables) (steer.Reply, error) {
	v, err := s.viewOf(ctx, r.Target)
	if err != nil {
		return steer.Reply{}, err
	}
	if len(r.Path) > 0 {
		value, err := s.follow(v, r.Path[0], r.Path[1:])
		return steer.Reply{Variables: s.entries(value)}, err
	}
	stream := s.run.Stream
	var listed []event.Variable
	for _, name := range slices.Sorted(slices.Values(v.Scope.Names())) {
		value, err := v.Guarded(name)
		one := s.variable(name, value)
		if err != nil {
			one.Value = stream.Hide("(" + stream.Problem(err, nil, "").Message + ")")
		}
		winner, _ := v.Scope.Winner(name)
		one.Origin, one.Pos = winner.Origin, stream.Place(winner.Pos())
		listed = append(listed, one)
	}
	return steer.Reply{Variables: listed}, nil
}

// follow evaluates an expression for display, and goes down into its value by the names of entries.
func (s *Session) follow(v view.View, expression string, path []string) (any, error) {
	value, err := v.Guarded(expression)
	if err != nil {
		return nil, err
	}
	for _, step := range path {
		names, values := view.Entries(&s.run.Stream.Secrets, value)
		i := slices.Index(names, step)
		if i < 0 {
			return nil, errors.New("there is no '" + step + "' any more")
		}
		value = values[i]
	}
	return value, nil
}

func (s *Session) entries(value any) []event.Variable {
	var listed []event.Variable
	names, values := view.Entries(&s.run.Stream.Secrets, value)
	for i, name := range names {
		listed = append(listed, s.variable(name, values[i]))
	}
	return listed
}

func (s *Session) variable(name string, value any) event.Variable {
	return event.Variable{Name: name, Value: s.brief(value), Children: view.Size(value)}
}

func (s *Session) brief(value any) string {
	return view.Brief(&s.run.Stream.Secrets, value, view.OneLine)
}

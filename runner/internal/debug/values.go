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

// lookAt is viewOf for a request that only shows values. They must be masked by the Secrets that it gives.
func (s *Session) lookAt(ctx context.Context, r steer.Target) (view.View, *emit.Secrets, error) {
	secrets := s.run.Stream.Apart()
	v, err := s.viewOf(ctx, r, secrets)
	return v, secrets, err
}

func (s *Session) print(ctx context.Context, r steer.Print) (steer.Reply, error) {
	v, _, err := s.lookAt(ctx, r.Target)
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
	v, secrets, err := s.lookAt(ctx, r.Target)
	if err != nil {
		return steer.Reply{}, err
	}
	value, err := follow(secrets, v, r.Expression, r.Path)
	if err != nil {
		return steer.Reply{}, err
	}
	return steer.Reply{Variables: append([]event.Variable{variable(secrets, r.Expression, value)}, entries(secrets, value)...)}, nil
}

// variables lists one level of a host's variables: all their names for an empty path, or else the entries of the value
// that the path leads to.
func (s *Session) variables(ctx context.Context, r steer.Variables) (steer.Reply, error) {
	v, secrets, err := s.lookAt(ctx, r.Target)
	if err != nil {
		return steer.Reply{}, err
	}
	if len(r.Path) > 0 {
		value, err := follow(secrets, v, r.Path[0], r.Path[1:])
		return steer.Reply{Variables: entries(secrets, value)}, err
	}
	stream := s.run.Stream
	var listed []event.Variable
	for _, name := range slices.Sorted(slices.Values(v.Scope.Names())) {
		value, err := v.Guarded(name)
		one := variable(secrets, name, value)
		if err != nil {
			one.Value = secrets.Hide("(" + stream.Problem(err, nil, "").Message + ")")
		}
		winner, _ := v.Scope.Winner(name)
		one.Origin, one.Pos = winner.Origin, stream.Place(winner.Pos())
		listed = append(listed, one)
	}
	return steer.Reply{Variables: listed}, nil
}

// follow evaluates an expression for display, and goes down into its value by the names of entries.
func follow(secrets *emit.Secrets, v view.View, expression string, path []string) (any, error) {
	value, err := v.Guarded(expression)
	if err != nil {
		return nil, err
	}
	for _, step := range path {
		names, values := view.Entries(secrets, value)
		i := slices.Index(names, step)
		if i < 0 {
			return nil, errors.New("there is no '" + step + "' any more")
		}
		value = values[i]
	}
	return value, nil
}

func entries(secrets *emit.Secrets, value any) []event.Variable {
	var listed []event.Variable
	names, values := view.Entries(secrets, value)
	for i, name := range names {
		listed = append(listed, variable(secrets, name, values[i]))
	}
	return listed
}

func variable(secrets *emit.Secrets, name string, value any) event.Variable {
	return event.Variable{Name: name, Value: brief(secrets, value), Children: view.Size(value)}
}

func brief(secrets *emit.Secrets, value any) string {
	return view.Brief(secrets, value, view.OneLine)
}

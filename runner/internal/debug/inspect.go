package debug

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"playhead/runner/event"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/turn"
	"playhead/runner/internal/vars"
	"playhead/runner/internal/view"
	"playhead/runner/steer"
	"playhead/templating"
)

// This file looks at a host: where it is, its route and its variables.

// cell is the host and the task that a request is about.
type cell struct {
	host  *ledger.Host
	step  *outline.Step // nil if the host has reached no task
	point *Point        // set if the host is held there
}

func (s *Session) host(name string) (*ledger.Host, error) {
	store := s.run.Project.Store
	if inv := store.Inventory(); !inv.Has(name) && !vars.IsLoopback(name) {
		all, _ := inv.Match("all")
		return nil, &templating.Error{Msg: "there is no host named '" + name + "'", Hint: templating.DidYouMean(name, all)}
	}
	return s.run.Project.Ledger.Host(store.Canonical(name)), nil
}

// cellOf finds a host's cell. With no name it takes the host that the stop is about, or else the batch's first.
func (s *Session) cellOf(name string, row int) (cell, error) {
	s.mu.Lock()
	p := s.point(name)
	if name == "" {
		p = s.first()
	}
	s.mu.Unlock()
	if p != nil && (row == 0 || row == p.row()) {
		return cell{p.Series.Host, p.Series.Task.Step, p}, nil
	}
	b := s.run.Project.Current()
	switch {
	case name != "":
	case p != nil:
		name = p.host()
	case b != nil && len(b.Hosts) > 0:
		name = b.Hosts[0].Name
	default:
		return cell{}, errors.New("no play has begun; select a host first")
	}
	h, err := s.host(name)
	if err != nil {
		return cell{}, err
	}
	step := s.run.Project.Step(cmp.Or(row, h.Row()))
	if row != 0 && (step == nil || !step.IsTask()) {
		return cell{}, errors.New(name + " has no task there")
	}
	return cell{host: h, step: step}, nil
}

func (s *Session) requested(r steer.Request) (cell, error) {
	if len(r.Hosts) == 0 {
		return s.cellOf("", r.Row)
	}
	return s.cellOf(r.Hosts[0], r.Row)
}

// viewOf looks at the host and the task that a request names.
func (s *Session) viewOf(ctx context.Context, r steer.Request) (view.View, error) {
	c, err := s.requested(r)
	if err != nil {
		return view.View{}, err
	}
	v, err := s.look(c)
	if err != nil {
		return v, err
	}
	env := *v.Env
	env.Context, v.Env = ctx, &env
	return v, nil
}

func (s *Session) look(c cell) (view.View, error) {
	project := s.run.Project
	b := project.Current()
	switch {
	case c.point != nil:
		return c.point.Job.View(), nil
	case b == nil:
		return view.View{Scope: project.Store.Scope(c.host.Vars), Env: &project.Env}, nil
	}
	play, n := b.Play, b.Play.Written.Root
	if c.step != nil {
		play, n = c.step.Batch.Play, c.step.Node()
	}
	f := turn.FormOf(play, n)
	scope, err := f.Frame.Looking().Scope(c.host.Vars)
	if rt, routeErr := s.run.Preparer.Looker().Route(play, n, c.host.Vars); routeErr == nil {
		scope = scope.Otherwise(rt.Implied)
	}
	return view.View{Node: n, Scope: scope, Env: f.Env}, err
}

var frameKinds = [...]steer.FrameKind{
	playbook.Task: steer.TaskFrame, playbook.Meta: steer.TaskFrame, playbook.IncludeTasks: steer.IncludeFrame, playbook.IncludeRole: steer.IncludeFrame,
	playbook.Root: steer.PlayFrame, playbook.Block: steer.BlockFrame, playbook.Import: steer.ImportFrame, playbook.RoleUse: steer.RoleFrame,
	playbook.Included: "",
}

func (s *Session) frames(n *playbook.Node) []steer.Frame {
	stream := s.run.Project.Stream
	var frames []steer.Frame
	for at := range n.Lineage() {
		frame := steer.Frame{Kind: frameKinds[at.Kind], Title: at.Title(), Pos: stream.Place(at.Pos)}
		switch {
		case frame.Kind == "":
			continue
		case at.Kind == playbook.Root && at != at.Play.Root:
			frame.Kind, frame.Title = steer.ImportFrame, "import_playbook"
		case at.Kind == playbook.Root && frame.Title == "":
			hosts, _ := at.Play.Option("hosts")
			frame.Title = templating.Str(hosts)
		case at.IsHandler && !at.Holds():
			frame.Kind = steer.HandlerFrame
		}
		frame.Title = stream.Hide(frame.Title)
		frames = append(frames, frame)
	}
	return frames
}

func (s *Session) where(ctx context.Context, r steer.Request) (steer.Reply, error) {
	v, err := s.viewOf(ctx, r)
	if err != nil {
		return steer.Reply{}, err
	}
	reply := steer.Reply{Hosts: []string{v.Scope.Host().Name}}
	if v.Node != nil {
		reply.Frames = s.frames(v.Node)
	}
	return reply, nil
}

func (s *Session) route(_ context.Context, r steer.Request) (steer.Reply, error) {
	c, err := s.requested(r)
	if err != nil {
		return steer.Reply{}, err
	}
	var routes []event.Route
	if c.point != nil {
		if _, t := c.point.Job.Turn(); t.Route != nil {
			routes = []event.Route{*t.Route.Record()}
		}
	} else if c.step != nil {
		routes = s.run.Seer.Routes(c.step, c.host, cmp.Or(r.Number, math.MaxInt))
	}
	if routes == nil {
		return steer.Reply{}, errors.New(c.host.Name + " is at no task")
	}
	for i := range routes {
		routes[i] = *s.run.Project.Stream.HideRoute(&routes[i])
	}
	return steer.Reply{Hosts: []string{c.host.Name}, Routes: routes, Frames: s.frames(c.step.Node())[:1]}, nil
}

func (s *Session) print(ctx context.Context, r steer.Request) (steer.Reply, error) {
	v, err := s.viewOf(ctx, r)
	if err != nil {
		return steer.Reply{}, err
	}
	if c, _ := s.requested(r); c.point != nil {
		v.Scope = v.Scope.With(ansibleNames(v, c.point))
	}
	value, err := v.Evaluate(r.Text)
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
	names := templating.DictOf("host", p.host(), "task", templating.DictOf("name", p.Series.Task.Title, "action", p.node().Action, "args", turn.Overlaid(t.Args)))
	for _, name := range names.Clone().Keys() {
		if _, taken := v.Scope.Winner(templating.Str(name)); taken {
			names.Delete(name)
		}
	}
	return names
}

func (s *Session) evaluate(ctx context.Context, r steer.Request) (steer.Reply, error) {
	v, err := s.viewOf(ctx, r)
	if err != nil {
		return steer.Reply{}, err
	}
	value, err := follow(v, r.Text, r.Path)
	if err != nil {
		return steer.Reply{}, err
	}
	return steer.Reply{Variables: append([]event.Variable{s.variable(r.Text, value)}, s.entries(value)...)}, nil
}

// variables lists one level of a host's variables: all their names for an empty path, or else the entries of the value
// that the path leads to.
func (s *Session) variables(ctx context.Context, r steer.Request) (steer.Reply, error) {
	v, err := s.viewOf(ctx, r)
	if err != nil {
		return steer.Reply{}, err
	}
	if len(r.Path) > 0 {
		value, err := follow(v, r.Path[0], r.Path[1:])
		return steer.Reply{Variables: s.entries(value)}, err
	}
	stream := s.run.Project.Stream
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
func follow(v view.View, expression string, path []string) (any, error) {
	value, err := v.Guarded(expression)
	if err != nil {
		return nil, err
	}
	for _, step := range path {
		names, values := view.Entries(value)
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
	names, values := view.Entries(value)
	for i, name := range names {
		listed = append(listed, s.variable(name, values[i]))
	}
	return listed
}

func (s *Session) variable(name string, value any) event.Variable {
	return event.Variable{Name: name, Value: s.brief(value), Children: view.Size(value)}
}

func (s *Session) brief(value any) string {
	return view.Brief(&s.run.Project.Stream.Secrets, value, view.OneLine)
}

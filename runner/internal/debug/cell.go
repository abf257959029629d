package debug

import (
	"cmp"
	"context"
	"errors"

	"playhead/runner/internal/emit"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/turn"
	"playhead/runner/internal/vars"
	"playhead/runner/internal/view"
	"playhead/runner/steer"
	"playhead/templating"
)

// cell is the host and the task that a request is about.
type cell struct {
	host  *ledger.Host
	step  *outline.Step // nil if the host has reached no task
	point *Point        // set if the host is held there
}

func (s *Session) host(name string) (*ledger.Host, error) {
	store := s.run.Store
	if inv := store.Inventory(); !inv.Has(name) && !vars.IsLoopback(name) {
		all, _ := inv.Match("all")
		return nil, &templating.Error{Msg: "there is no host named '" + name + "'", Hint: templating.DidYouMean(name, all)}
	}
	return s.run.Ledger.Host(store.Canonical(name)), nil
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
		return cell{p.Task.Host, p.Task.Task.Step, p}, nil
	}
	b := s.run.Outline.Current()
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
	step := s.run.Outline.Step(cmp.Or(row, h.Row()))
	if row != 0 && (step == nil || !step.IsTask()) {
		return cell{}, errors.New(name + " has no task there")
	}
	return cell{host: h, step: step}, nil
}

func (s *Session) requested(r steer.Target) (cell, error) {
	if len(r.Hosts) == 0 {
		return s.cellOf("", r.Row)
	}
	return s.cellOf(r.Hosts[0], r.Row)
}

// viewOf looks at the host and the task that a request names. secrets learns what is made of a secret.
func (s *Session) viewOf(ctx context.Context, r steer.Target, secrets *emit.Secrets) (view.View, error) {
	c, err := s.requested(r)
	if err != nil {
		return view.View{}, err
	}
	v, err := s.look(c, secrets)
	if err != nil {
		return v, err
	}
	v = v.Using(secrets) // which gives it an Env of its own
	v.Env.Context = ctx
	return v, nil
}

func (s *Session) look(c cell, secrets *emit.Secrets) (view.View, error) {
	b := s.run.Outline.Current()
	switch {
	case c.point != nil:
		return c.point.Job.View(), nil
	case b == nil:
		return view.View{Scope: s.run.Store.Scope(c.host.Vars), Env: &s.run.Env}, nil
	}
	play, n := b.Play, b.Play.Written.Root
	if c.step != nil {
		play, n = c.step.Batch.Play, c.step.Node()
	}
	f := turn.RendererOf(play, n)
	scope, err := f.Frame.Preview().Scope(c.host.Vars)
	if rt, routeErr := s.run.Preparer.Previewer().Using(secrets).Route(play, n, c.host.Vars); routeErr == nil {
		scope = scope.Otherwise(rt.Implied)
	}
	return view.View{Node: n, Scope: scope, Env: f.Env}, err
}

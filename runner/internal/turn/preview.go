package turn

import (
	"cmp"
	"errors"

	"playhead/runner/event"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/route"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// Previewer prepares tasks ahead of their time. Nothing that it makes runs a lookup with effects or a plugin, or warns.
type Previewer struct {
	preparer *Preparer
	secrets  *emit.Secrets
}

// Previewer gives the preparer's half that has no effects.
func (p *Preparer) Previewer() Previewer { return Previewer{p, &p.stream.Secrets} }

// Using gives a Previewer that adds what it makes of a secret to other secrets than the run's. Those must mask what it shows.
func (p Previewer) Using(secrets *emit.Secrets) Previewer { return Previewer{p.preparer, secrets} }

// Apart is Using, for previews of which nothing is shown.
func (p Previewer) Apart() Previewer { return p.Using(p.secrets.Apart()) }

// Task readies a step for some hosts. A run_once that cannot be known yet counts as false.
func (p Previewer) Task(s *outline.Step, hosts []*ledger.Host) (*Task, error) {
	renderer := RendererOf(s.Batch.Play, s.Node()).Quiet()
	renderer.Env.Terse = true
	renderer.Env.Vault = p.secrets.Vault()
	t, err := p.preparer.task(s, renderer, hosts, nil)
	if t == nil {
		return nil, err
	}
	t.preview, t.secrets = true, p.secrets
	if s.Batch.Play.Strategy.Independent() {
		t.Once = ledger.ForEach
	}
	return t, nil
}

// Route says where a node would run for a host, outside any loop. The connection is not worked out yet.
func (p Previewer) Route(play *outline.Play, n *playbook.Node, h *vars.Host) (*route.Route, error) {
	renderer := RendererOf(play, n).Quiet()
	renderer.Env.Vault = p.secrets.Vault()
	scope, err := renderer.Frame.Scope(h)
	if err != nil {
		return nil, err
	}
	return p.preparer.router.Decide(n, scope, renderer.Env, "")
}

// Routes gives a host's route for the first items of a step, as things stand.
func (p Previewer) Routes(s *outline.Step, h *ledger.Host, most int) []event.Route {
	t, err := p.Task(s, []*ledger.Host{h})
	if err != nil {
		return nil
	}
	var routes []event.Route
	for hostTask := t.For(h); len(routes) < most; hostTask.Index++ {
		prepared := hostTask.Prepare()
		rt := prepared.Route
		if rt == nil {
			rt, _ = hostTask.Route(prepared.Scope) // one that fails still says how it is written
		}
		if prepared.RouteErr == nil && prepared.Unknown.Route == "" && !t.Node.Module.Hostless {
			_ = rt.Connect() // what cannot be worked out yet stays blank
		}
		routes = append(routes, *rt.Record())
		if hostTask.Last() {
			break
		}
	}
	return routes
}

// Unknown says, for each part of a previewed turn, why only the run can tell it. A part that is known has "".
type Unknown struct{ Loop, When, Route, Connection, Args string }

// Whether says why it is not known whether the turn runs at all.
func (u Unknown) Whether() string { return cmp.Or(u.Loop, u.When) }

// Any gives the first of the reasons.
func (u Unknown) Any() string { return cmp.Or(u.Loop, u.When, u.Route, u.Connection, u.Args) }

// whyUnknown says why the work just done in a preview, which ended with err, cannot be trusted. Otherwise it gives "".
func (s *HostTask) whyUnknown(err error) string {
	if !s.Task.preview {
		return ""
	}
	if reason := s.Tracker.Take(); reason != "" {
		return reason
	}
	if unknown, ok := errors.AsType[vars.Unknown](err); ok {
		return "it reads what comes from " + unknown.From
	}
	if errors.Is(err, templating.ErrEffect) {
		return "it needs a lookup or a plugin that only the run calls"
	}
	return ""
}

// Try does some rendering in a preview, and says why its result cannot be trusted, or gives "".
func (s *HostTask) Try(render func() error) string {
	s.Tracker.Take()
	return s.whyUnknown(render())
}

// condition is When, except that in a preview a condition that is not known counts as true.
func (s *HostTask) condition(t *Prepared) (ok bool, failing any, err error) {
	if !s.Task.preview {
		return s.When(t.Scope)
	}
	for _, condition := range s.Node.Values(playbook.When) {
		ok, failing, err := s.Holds([]any{condition}, t.Scope)
		reason := s.whyUnknown(err)
		switch {
		case reason != "":
			t.Unknown.When = cmp.Or(t.Unknown.When, reason)
		case err != nil && t.Unknown.When != "": // the run may never come to this condition
		case !ok:
			t.Unknown.When = ""
			return false, failing, err
		}
	}
	return true, nil, nil
}

// unknownLoop stands for a loop whose items are not known.
func (s *HostTask) unknownLoop(reason string) *loop {
	control := s.Node.Loop.Control
	l := &loop{items: []any{vars.Unknown{From: "a loop over items that are not known"}}, name: "item", unknown: reason}
	if name := control.Value("loop_var"); name != nil {
		l.name = templating.Str(name)
	}
	if index := control.Value("index_var"); index != nil {
		l.index = templating.Str(index)
	}
	l.extended = control.Value("extended") != nil
	return l
}

// KnownArguments gives those of a previewed turn's arguments that can be trusted.
func (s *HostTask) KnownArguments(t *Prepared) *templating.Dict {
	if t.Unknown.Args == "" {
		return t.Args
	}
	known := templating.NewDict()
	for key, written := range s.Node.Args.All() {
		var value any
		var err error
		reason := s.Try(func() error {
			value, err = s.Env.Render(written, t.Scope)
			return err
		})
		if reason == "" && err == nil {
			known.Set(key, value)
		}
	}
	return known
}

// TrackPrivate makes the tracker note lookups, no_log results and what other hosts gave.
func (s *HostTask) TrackPrivate() {
	s.Tracker = &vars.Tracker{Source: func(read vars.Read, found bool) string {
		learned := read.Level == vars.Learned || read.Name == "ansible_facts"
		switch {
		case read.Hidden || read.Private || learned && read.Host != s.Host.Vars:
			return "a lookup, a no_log task or another host"
		case s.Task.Source != nil:
			return s.Task.Source(read, found)
		}
		return ""
	}}
	s.env.OnLookup = func() { s.Tracker.Note("it calls a lookup") }
}

// Item is one previewed turn.
type Item struct {
	*Prepared
	Task *HostTask
}

// Items previews all of a host's turns. The task must be a quiet one.
func (t *Task) Items(h *ledger.Host) []Item {
	var items []Item
	for hostTask := t.For(h); ; hostTask.Index++ {
		items = append(items, Item{hostTask.Prepare(), hostTask})
		if hostTask.Last() {
			return items
		}
	}
}

// Alone gives a previewed task as one host takes it under the free strategy, where run_once is that host's own.
func (t *Task) Alone(h *ledger.Host) *Task {
	alone := *t
	alone.Hosts = []*ledger.Host{h}
	alone.Once, _ = t.once() // the run reports a bad one
	return &alone
}

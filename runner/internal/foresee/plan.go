package foresee

import (
	"context"
	"errors"
	"slices"

	"playhead/runner/event"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/lifetime"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/turn"
	"playhead/templating"
)

// planner goes through a batch as a run would, but only foresees.
type planner struct {
	ctx      context.Context
	seer     *Seer
	batch    *outline.Batch
	doubt    *doubt
	notified map[*playbook.Node][]*ledger.Host
	depth    int
}

// planDepth bounds how far includes are followed, since one may include itself until a run-time value says stop.
const planDepth = 12

// Plan sends every play's outline, arrows and hazards. The project's Env must have no effects.
func (s *Seer) Plan(ctx context.Context) error {
	d := newDoubt()
	for _, e := range slices.Concat(s.project.Plays()...) {
		var err error
		if d, err = s.planPlay(ctx, e, d); err != nil {
			return &lifetime.Fatal{Err: err, At: e.Play.Root, Exit: lifetime.ExitFor(err)}
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	return nil
}

// planPlay gives what may have changed by the play's end.
func (s *Seer) planPlay(ctx context.Context, e outline.Entry, before *doubt) (*doubt, error) {
	play, err := s.project.Open(e)
	if err != nil {
		return nil, err
	}
	for _, prompt := range e.Play.Prompts {
		before.names[templating.Str(prompt.Value("name"))] = true
	}
	if err := play.Decide(); err != nil {
		return nil, err
	}
	after := before
	for i := 0; i < len(play.Batches) && ctx.Err() == nil; i++ {
		b, err := play.Begin(i + 1)
		if err != nil {
			return nil, err
		}
		// A batch learns nothing from the batches before it, but for whose facts there are.
		own := before.clone()
		own.gathered = after.gathered
		p := &planner{ctx: ctx, seer: s, batch: b, doubt: own, notified: map[*playbook.Node][]*ledger.Host{}}
		p.visit(b.Top, b.Hosts)
		after = own
	}
	return after, nil
}

func (p *planner) visit(steps []*outline.Step, hosts []*ledger.Host) {
	for _, s := range steps {
		switch n := s.Node(); {
		case p.ctx.Err() != nil:
			return
		case n.Kind == playbook.Flush:
			p.flush(s)
		case n.Holds():
			p.visit(s.Inner(), hosts)
		case s.Flush != nil:
			p.flush(s.Flush)
		default:
			p.consider(s, hosts)
		}
	}
}

func (p *planner) consider(s *outline.Step, hosts []*ledger.Host) {
	t := p.seer.look(s, hosts)
	if t == nil {
		return
	}
	n := t.Form.Node
	p.seer.plugins.AnnouncePlugins(n)
	p.sendForecast(t)
	p.findHazards(t)
	if n.IsInclude() && p.include(t) {
		return
	}
	for _, h := range t.Workers() {
		for _, seen := range sights(t, h, p.doubt) {
			p.follow(t, seen)
		}
	}
	if !turn.Traits(n.Module).Has(spec.GathersFacts) || n.Get(playbook.DelegateTo) == nil {
		p.doubt.pass(n, hosts)
	}
}

func (p *planner) findHazards(t *turn.Task) {
	if !t.Play().Strategy.Apart() {
		p.seer.hazards(t, p.doubt)
		return
	}
	for _, h := range t.Hosts {
		if alone, err := p.seer.looker.Task(t.Step, []*ledger.Host{h}); err == nil {
			p.seer.hazards(alone, p.doubt)
		}
	}
}

func (p *planner) sendForecast(t *turn.Task) {
	e := event.Event{Type: event.TypeForecast, Row: t.Step.Row}
	if hasArrows(t.Form.Node) {
		e.Arrows = arrows(t, p.doubt)
	}
	for _, h := range t.Workers() {
		if t.Form.Node.Get(playbook.When) != nil && !slices.ContainsFunc(sights(t, h, p.doubt), func(s sight) bool { return !s.skipped() }) {
			e.Skips = append(e.Skips, h.Name)
		}
	}
	if e.Arrows != nil || e.Skips != nil {
		p.seer.project.Stream.Send(e)
	}
}

// follow foresees what only shows once a turn has run: whose facts it gathers, which it lacks, and whom it notifies.
func (p *planner) follow(t *turn.Task, s sight) {
	if s.skipped() {
		return
	}
	host, rt := s.series.Host, s.turn.Route
	if turn.Traits(s.turn.Module).Has(spec.GathersFacts) {
		if rt == nil || s.routeUnsure || s.loopUnsure || rt.FactsTo == "" {
			p.doubt.anyFacts = true
		} else {
			p.doubt.gathered[p.seer.project.Store.Host(rt.FactsTo)] = true
		}
	}
	err := s.turn.Err()
	if content := s.visit().Content; err == nil && content != nil {
		_, err = content()
	}
	if turn.IsUndefined(err) && !s.whenUnsure && !p.doubt.anyName && !p.mayBeSet(err) {
		p.seer.watcher.Undefined(p.seer.watched(t), host.Name, err, p.doubt.willHaveFacts)
	}
	notified, _ := t.Form.Notices(s.turn.Scope) // a name that cannot be rendered yet is not followed
	for _, name := range notified {
		for _, handler := range t.Play().Handlers.Answering(name) {
			if from := p.notified[handler]; from == nil || from[len(from)-1] != host {
				p.notified[handler] = append(from, host)
			}
		}
	}
	if notified != nil && rt != nil && !s.routeUnsure && s.turn.RouteErr == nil && rt.Connect() == nil {
		p.seer.watcher.Notified(p.seer.watched(t), rt, p.seer.handlersOf(t.Play(), host, notified))
	}
}

func (p *planner) mayBeSet(err error) bool {
	placed, _ := errors.AsType[*templating.Error](err)
	return p.doubt.names[placed.Missing.Name]
}

// include follows an include if what it brings in is known for every host, and reports whether it did.
func (p *planner) include(t *turn.Task) bool {
	stream, n := p.seer.project.Stream, t.Form.Node
	var asked outline.Inclusions
	for _, h := range t.Workers() {
		var wanted []*ledger.Include
		for _, s := range sights(t, h, p.doubt) {
			if s.skipped() {
				continue
			}
			if s.turn.Ready != nil || s.loopUnsure || s.argsUnsure || p.depth == planDepth {
				stream.Send(event.Event{Type: event.TypeNotice, Pos: stream.Place(n.Pos), Message: "what this includes is known only at run time, so it is not in the plan"})
				return false
			}
			if _, err := t.Play().Load(n, s.turn.Include()); err != nil {
				stream.Notice(n.Pos, "this include would fail: "+stream.Problem(err, nil, "").Message)
				return false
			}
			wanted = append(wanted, s.turn.Include())
		}
		asked.Add(h, wanted)
	}
	for _, in := range asked.List {
		if in.Unfold(t.Step) == nil {
			stream.Send(in.Event(t.Step, t.Title))
		}
	}
	p.depth++
	for _, in := range asked.List {
		if in.Step != nil {
			p.visit(in.Step.Tasks, in.Hosts)
		}
	}
	p.depth--
	return true
}

func (p *planner) flush(s *outline.Step) {
	for _, handler := range p.batch.Play.Handlers.All() {
		hosts := p.notified[handler]
		if hosts == nil {
			continue
		}
		delete(p.notified, handler)
		slices.SortFunc(hosts, func(a, b *ledger.Host) int { return a.Course.Order - b.Course.Order })
		hosts = slices.Compact(hosts)
		if inner, err := p.batch.Handler(s, handler); err == nil {
			p.seer.project.Stream.Send(event.Event{Type: event.TypeForecast, Row: inner.Row, Hosts: ledger.Names(hosts)})
			p.consider(inner, hosts)
		}
	}
}

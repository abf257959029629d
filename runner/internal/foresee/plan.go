package foresee

import (
	"context"
	"errors"
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/lifetime"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/turn"
	"playhead/templating"
)

// PlanOptions says what a plan may do besides looking.
type PlanOptions struct {
	// Run is given only the modules that need no host and change nothing but the run's own variables and inventory,
	// and with Gather those that gather facts.
	Run    func(context.Context, *turn.HostTask, *turn.Prepared) *turn.Outcome
	Gather bool
}

// plan is what lasts through the whole of a plan.
type plan struct {
	ctx     context.Context
	seer    *Seer
	options PlanOptions
	groups  madeGroups
	asked   map[gathering]bool
	unseen  unseen
}

// planner goes through a batch as a run would, but only foresees.
type planner struct {
	*plan
	batch    *outline.Batch
	doubt    *doubt
	notified map[*playbook.Node][]*ledger.Host
	open     []string // the includes that are being followed

	possible     int  // how many of the things around the current step may not be reached
	moreHandlers bool // an include that was not followed may have brought some
}

// Plan sends every play's outline, arrows and hazards, and last what it could not see. The project's Env must have
// no effects.
func (s *Seer) Plan(ctx context.Context, o PlanOptions) error {
	p, d := &plan{ctx: ctx, seer: s, options: o, asked: map[gathering]bool{}}, newDoubt()
	for _, e := range slices.Concat(s.project.Plays()...) {
		after, err := p.play(e, d)
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err == nil:
			d = after
		case errors.Is(err, templating.ErrEffect) || turn.IsUndefined(err) && (d.any() || len(e.Play.Prompts) > 0):
			p.unseen.plays = append(p.unseen.plays, e.Play.Root.Pos)
			d.anyName, d.anyFacts, d.inventory = true, true, true
		default:
			return &lifetime.Fatal{Err: err, At: e.Play.Root, Exit: lifetime.ExitFor(err)}
		}
	}
	s.UnusedTags()
	s.project.Stream.Send(event.Event{Type: event.TypeNotice, Kind: event.NoticeUnseen, Message: p.unseen.sentence(s.project.Stream, o.Gather)})
	return nil
}

// play gives what may have changed by the play's end.
func (p *plan) play(e outline.Entry, before *doubt) (*doubt, error) {
	play, err := p.seer.project.Open(e)
	if err != nil {
		return nil, err
	}
	for _, prompt := range e.Play.Prompts {
		before.names[templating.Str(prompt.Value("name"))] = true
	}
	possible := p.groups.supply(e.Play, p.seer.project.Store.Inventory())
	if err := play.Decide(); err != nil {
		return nil, err
	}
	if possible && len(play.Hosts) > 0 {
		play.Name += event.Possible
	}
	after := before
	for i := 0; i < len(play.Batches) && p.ctx.Err() == nil; i++ {
		b, err := play.Begin(i + 1)
		if err != nil {
			return nil, err
		}
		// A batch learns nothing from the batches before it, but for whose facts there are.
		own := before.clone()
		own.gathered = after.gathered
		walker := &planner{plan: p, batch: b, doubt: own, notified: map[*playbook.Node][]*ledger.Host{}}
		walker.visit(b.Top, b.Hosts)
		if after != before {
			own.absorb(after)
		}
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
			p.visit(s.Tasks, hosts)
			p.perhaps(true, func() { p.visit(s.Rescue, hosts) })
			p.visit(s.Always, hosts)
		case s.Flush != nil:
			p.flush(s.Flush)
		default:
			p.consider(s, hosts)
		}
	}
}

// perhaps goes through steps that, if unsure, the run may never reach.
func (p *planner) perhaps(unsure bool, visit func()) {
	if unsure {
		p.possible++
		defer func() { p.possible-- }()
	}
	visit()
}

func (p *planner) consider(s *outline.Step, hosts []*ledger.Host) {
	t := p.seer.look(s, hosts)
	if t == nil {
		return
	}
	n, v := t.Node, &view{task: t, doubt: p.doubt}
	p.seer.noteTags(s)
	p.sendForecast(v)
	var live []sight
	for _, h := range t.Workers() {
		live = append(live, slices.DeleteFunc(slices.Clone(v.of(h)), sight.skipped)...)
	}
	p.unseen.count(live, p.possible > 0)
	p.findHazards(v)
	if len(live) == 0 {
		p.doubt.passSkipped(n)
		return
	}
	p.seer.plugins.AnnouncePlugins(n)
	if n.IsInclude() {
		p.include(t, live)
		return
	}
	mayLackFacts := p.mayLackFacts(t)
	for _, seen := range live {
		if mayLackFacts && !seen.whenUnsure {
			p.findMissingFact(t, seen)
		}
		p.follow(t, seen)
	}
	p.learn(t, live)
}

func (p *planner) findHazards(v *view) {
	t := v.task
	if !t.Play().Strategy.Independent() {
		p.seer.hazards(v)
		return
	}
	for _, h := range t.Hosts {
		if alone, err := p.seer.looker.Task(t.Step, []*ledger.Host{h}); err == nil {
			p.seer.hazards(&view{task: alone, doubt: p.doubt, seen: v.seen})
		}
	}
}

func (p *planner) sendForecast(v *view) {
	t := v.task
	e := event.Event{Type: event.TypeForecast, Row: t.Step.Row}
	if hasArrows(t.Node) {
		e.Arrows = arrows(v)
		for i := range e.Arrows {
			e.Arrows[i].Maybe = e.Arrows[i].Maybe || p.possible > 0 && !t.Node.IsHandler
		}
	}
	for _, h := range t.Workers() {
		if t.Node.Get(playbook.When) != nil && !slices.ContainsFunc(v.of(h), func(s sight) bool { return !s.skipped() }) {
			e.Skips = append(e.Skips, h.Name)
		}
	}
	if e.Arrows != nil || e.Skips != nil {
		p.seer.project.Stream.Send(e)
	}
}

func (p *planner) findMissingFact(t *turn.Task, s sight) {
	err := s.turn.Err()
	if content := s.visit().Content; err == nil && content != nil {
		_, err = content()
	}
	if turn.IsUndefined(err) && !p.mayBeSet(err) {
		p.seer.watcher.Undefined(p.seer.watched(t), s.hostTask.Host.Name, err, p.doubt.willHaveFacts)
	}
}

// follow foresees what only shows once a turn has run: what it sets, and whom it notifies.
func (p *planner) follow(t *turn.Task, s sight) {
	host, rt := s.hostTask.Host, s.turn.Route
	notified, _ := t.Notifications(s.turn.Scope) // a name that cannot be rendered yet is not followed
	for _, name := range notified {
		for _, handler := range t.Play().Handlers.Matching(name) {
			if from := p.notified[handler]; from == nil || from[len(from)-1] != host {
				p.notified[handler] = append(from, host)
			}
		}
	}
	if notified != nil && rt != nil && rt.Delegated() && !s.routeUnsure && s.turn.RouteErr == nil && rt.Connect() == nil {
		p.seer.watcher.Notified(p.seer.watched(t), rt, p.seer.handlersOf(t.Play(), host, notified))
	}
	var sets *templating.Dict
	if turn.Traits(s.turn.Module).Has(spec.SetsNamedVariables) && !s.whenUnsure && p.possible == 0 {
		sets = s.visit().Known
	}
	p.seer.afterTurn(t, host, s.turn.Scope, sets, notified, !p.moreHandlers)
}

// mayLackFacts spares the rendering of templates where no fact can be said to be missing.
func (p *planner) mayLackFacts(t *turn.Task) bool {
	if p.doubt.anyName || p.doubt.anyFacts {
		return false
	}
	store := t.Play().Project.Store
	lacksFacts := func(name string) bool { return !p.doubt.willHaveFacts(store.Host(name)) }
	if slices.ContainsFunc(ledger.Names(t.Hosts), lacksFacts) {
		return true
	}
	all, _ := store.Inventory().Find("all")
	return slices.ContainsFunc(all, lacksFacts)
}

func (p *planner) mayBeSet(err error) bool {
	placed, _ := errors.AsType[*templating.Error](err)
	return p.doubt.names[placed.Missing.Name]
}

// include follows whatever of an include is known, however unsure its condition.
func (p *planner) include(t *turn.Task, live []sight) {
	stream, n := p.seer.project.Stream, t.Node
	var asked outline.Inclusions
	wanted, unsure, whole := map[*ledger.Host][]*ledger.Include{}, false, true
	for _, s := range live {
		in := s.include()
		// One that includes itself goes on until a value of the run's says stop.
		if in == nil || slices.Contains(p.open, includeKey(n, in)) {
			whole = whole && in != nil
			continue
		}
		if _, err := t.Play().Load(n, in); err != nil {
			if !s.whenUnsure && p.possible == 0 {
				stream.Notice(n.Pos, "this include would fail: "+stream.Problem(err, nil, "").Message)
			}
			whole = false
			continue
		}
		wanted[s.hostTask.Host], unsure = append(wanted[s.hostTask.Host], in), unsure || s.whenUnsure || s.loopUnsure
	}
	unknownItems := slices.ContainsFunc(live, func(s sight) bool { return s.loopUnsure })
	for _, h := range t.Workers() {
		asked.Add(h, wanted[h])
	}
	if !whole {
		p.unseen.includes = append(p.unseen.includes, n.Pos)
		p.doubt.pass(n, t.Hosts)
		p.moreHandlers = true
	}
	for _, in := range asked.List {
		in.Possible = unsure
		if in.Unfold(t.Step) == nil {
			stream.Send(in.Event(t.Step, t.Title))
		}
	}
	for _, in := range asked.List {
		if in.Step != nil {
			p.open = append(p.open, includeKey(n, in.Include))
			outer := p.doubt.items
			if unknownItems {
				p.doubt.items = append(slices.Clip(outer), loopVariable(n))
			}
			p.perhaps(unsure, func() { p.visit(in.Step.Tasks, in.Hosts) })
			p.doubt.items = outer
			p.open = p.open[:len(p.open)-1]
		}
	}
}

func includeKey(n *playbook.Node, in *ledger.Include) string {
	return strings.Join([]string{n.Pos.String(), n.Target(in.Args)}, " ")
}

func (p *planner) flush(s *outline.Step) {
	for _, handler := range p.batch.Play.Handlers.All() {
		hosts := p.notified[handler]
		if hosts == nil {
			continue
		}
		delete(p.notified, handler)
		slices.SortFunc(hosts, func(a, b *ledger.Host) int { return a.Position.Order - b.Position.Order })
		hosts = slices.Compact(hosts)
		if inner, err := p.batch.Handler(s, handler); err == nil {
			p.seer.project.Stream.Send(event.Event{Type: event.TypeForecast, Row: inner.Row, Hosts: ledger.Names(hosts)})
			p.perhaps(true, func() { p.consider(inner, hosts) })
		}
	}
}

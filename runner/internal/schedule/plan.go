package schedule

import (
	"errors"
	"slices"

	"playhead/runner/event"
	"playhead/runner/internal/hazard"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// planner goes through plays as a run would, but only foresees.
type planner struct {
	*batch
	doubt    *doubt
	notified map[*playbook.Node][]*host
	depth    int
}

// planDepth bounds how far includes are followed, since one may include itself until a run-time value says stop.
const planDepth = 12

// Plan sends every play's outline, arrows and hazards. It contacts no host.
func (r *Run) Plan() error {
	d := &doubt{}
	for _, book := range r.Playbooks {
		for _, written := range book.Plays {
			p, err := r.newPlay(book, written)
			if err != nil {
				return Unreadable(err)
			}
			for _, prompt := range written.Prompts {
				mark(&d.names, templating.Str(field(prompt, "name")))
			}
			start := d
			p.eachBatch(func(b *batch) bool {
				// A batch learns nothing from the batches before it, but for whose facts there are.
				own := start.clone()
				own.gathered = d.gathered
				(&planner{batch: b, doubt: own}).visit(b.top, b.hosts)
				d = own
				return true
			})
			if fatal := r.fatal.Load(); fatal != nil {
				return fatal
			}
		}
	}
	return nil
}

func (p *planner) visit(steps []*step, hosts []*host) {
	for _, s := range steps {
		switch n := s.node(); {
		case n.Kind == playbook.Flush:
			p.flush(s)
		case n.Holds():
			p.visit(slices.Concat(s.tasks, s.rescue, s.always), hosts)
		case s.flush != nil:
			p.flush(s.flush)
		default:
			p.consider(s, hosts)
		}
	}
}

func (p *planner) consider(s *step, hosts []*host) {
	t := p.lookAhead(s, hosts)
	if t == nil {
		return
	}
	p.AnnouncePlugins(t.node)
	p.sendForecast(t)
	if p.free() {
		for _, h := range hosts {
			alone, _ := t.newTask(s, t.form, []*host{h})
			alone.foresee(p.doubt)
		}
	} else {
		t.foresee(p.doubt)
	}
	if t.node.IsInclude() && p.include(t) {
		return
	}
	for _, h := range t.workers() {
		for _, sight := range t.preview(h, p.doubt) {
			p.look(t, sight)
		}
	}
	if !hazard.IsSetup(t.node.Module.Name) || t.node.Get(playbook.DelegateTo) == nil {
		p.doubt.pass(t.node, hosts)
	}
}

func (p *planner) sendForecast(t *task) {
	e := event.Event{Type: event.TypeForecast, Row: t.step.row}
	if hasArrows(t.node) {
		e.Arrows = t.arrows(p.doubt)
	}
	for _, h := range t.workers() {
		if t.node.Get(playbook.When) != nil && !slices.ContainsFunc(t.preview(h, p.doubt), func(s sight) bool { return !s.skipped() }) {
			e.Skips = append(e.Skips, h.name)
		}
	}
	if e.Arrows != nil || e.Skips != nil {
		p.Stream.Send(e)
	}
}

// look foresees what only shows once a turn has run: whose facts it gathers, which it lacks, and whom it notifies.
func (p *planner) look(t *task, s sight) {
	j, rt := s.job, s.route
	if s.skipped() {
		return
	}
	if hazard.IsSetup(s.module.Name) {
		if rt == nil || s.routeUnsure || s.loopUnsure || rt.FactsTo == "" {
			p.doubt.anyFacts = true
		} else {
			mark(&p.doubt.gathered, p.Store.Host(rt.FactsTo))
		}
	}
	err := s.err()
	if err == nil && s.module.Name == "template" && !s.argsUnsure {
		_, err = s.visit().Content()
	}
	if isUndefined(err) && !s.whenUnsure && !p.doubt.anyName && !p.mayBeSet(err) {
		p.Watcher.Undefined(t.watched(), j.host.name, err, func(h *vars.Host) bool { return p.doubt.willHaveFacts(h) })
	}
	notified, _ := j.notices(s.scope)
	for _, name := range notified {
		for _, handler := range p.answering(name) {
			if p.notified == nil {
				p.notified = map[*playbook.Node][]*host{}
			}
			if from := p.notified[handler]; from == nil || from[len(from)-1] != j.host {
				p.notified[handler] = append(from, j.host)
			}
		}
	}
	if notified != nil && rt != nil && !s.routeUnsure && s.routeErr == nil && rt.Connect() == nil {
		p.Watcher.Notified(t.watched(), rt, j.handlersOf(notified))
	}
}

func (p *planner) mayBeSet(err error) bool {
	placed, _ := errors.AsType[*templating.Error](err)
	return p.doubt.names[placed.Missing.Name]
}

// include follows an include if what it brings in is known for every host, and reports whether it did.
func (p *planner) include(t *task) bool {
	var jobs []*job
	for _, h := range t.workers() {
		j := t.newJob(h)
		j.total = &outcome{}
		for _, s := range t.preview(h, p.doubt) {
			if s.skipped() {
				continue
			}
			if s.ready != nil || s.loopUnsure || s.argsUnsure || p.depth == planDepth {
				p.Stream.Send(event.Event{Type: event.TypeNotice, Pos: p.Stream.Place(t.node.Pos), Message: "what this includes is known only at run time, so it is not in the plan"})
				return false
			}
			if _, err := p.load(keyOf(t.node, s.turn), s.turn); err != nil {
				p.Stream.Notice(t.node.Pos, "this include would fail: "+p.Stream.Problem(err, nil, "").Message)
				return false
			}
			j.outcomes = append(j.outcomes, &outcome{turn: s.turn})
		}
		jobs = append(jobs, j)
	}
	included, _ := t.include(jobs)
	p.depth++
	for _, in := range included {
		p.visit(in.step.tasks, in.hosts)
	}
	p.depth--
	return true
}

func (p *planner) flush(s *step) {
	for _, handler := range p.allHandlers() {
		hosts := p.notified[handler]
		if hosts == nil {
			continue
		}
		delete(p.notified, handler)
		slices.SortFunc(hosts, func(a, b *host) int { return a.order - b.order })
		if inner, err := p.unfold(s, unfoldKey{node: handler}, ""); err == nil {
			hosts = slices.Compact(hosts)
			p.Stream.Send(event.Event{Type: event.TypeForecast, Row: inner.row, Hosts: names(hosts)})
			p.consider(inner, hosts)
		}
	}
}

package schedule

import (
	"playhead/runner/event"
	"playhead/runner/internal/hazard"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// learn gives a host the job's facts, but for those meant for a delegate, and its registered result.
func (j *job) learn(h *host) {
	if j.total == nil {
		return
	}
	for _, o := range j.outcomes {
		if !j.delegatesFacts(o) {
			j.giveFacts(h.vars, o)
		}
	}
	if register := j.node.Get(playbook.Register); register != nil {
		h.vars.Put(vars.Set, templating.Str(register.Value), j.total.result, j.source("register", j.total))
	}
}

func (j *job) delegatesFacts(o *outcome) bool {
	rt := o.turn.route
	return rt != nil && rt.Delegate.Value != "" && rt.FactsTo == rt.Target && (rt.Target != j.host.name || j.node.Get(playbook.DelegateFacts) != nil)
}

func (j *job) source(what string, o *outcome) *vars.Source {
	if rt := o.turn.route; rt != nil && rt.Delegated() && !o.turn.module.Hostless {
		what += ", run on " + rt.Machine()
	}
	return &vars.Source{Origin: what, Pos: j.node.Pos, Hidden: o.turn.hidden}
}

func (j *job) giveFacts(to *vars.Host, o *outcome) {
	facts, ok := field(o.result, "ansible_facts").(*templating.Dict)
	// One failed item costs a loop all its facts.
	if !ok || j.total.trouble() || o.skipped || o.turn.module.Name == "debug" {
		return
	}
	name := o.turn.module.Name
	if o.effect.Vars == nil || o.effect.Cacheable {
		to.AddFacts(facts, j.source("facts from "+name, o))
	}
	if hazard.IsSetup(name) {
		to.MarkGathered()
	}
	kind, source := vars.Set, j.source(name, o)
	if o.effect.Templates {
		kind = vars.Included
	}
	for key, value := range o.effect.Vars.All() {
		if pos := o.effect.Vars.KeyPos(key); o.effect.Templates && pos.File != "" {
			source = &vars.Source{Origin: name, Pos: pos, Hidden: source.Hidden}
		}
		to.Put(kind, templating.Str(key), value, source)
	}
}

// settle makes the jobs' results count, in the order of the play.
func (t *task) settle(jobs []*job) {
	if takesTime(t.node.Module) {
		t.vars.DoubtFiles()
	}
	var troubled *job
	for _, j := range jobs {
		for _, h := range t.covered() {
			j.learn(h)
		}
		j.share()
		if t.node.Kind != playbook.Meta || j.total.trouble() {
			j.count()
		}
		if j.total.unreachable && (j.total.ignored || !t.free()) {
			t.Pool.ForgetFailures()
		}
		if j.total.trouble() && !j.total.ignored && troubled == nil {
			troubled = j
		}
	}
	var included []*inclusion
	if t.node.IsInclude() {
		var unloaded *job
		if included, unloaded = t.include(jobs); troubled == nil {
			troubled = unloaded
		}
	}
	if troubled != nil && !t.free() {
		t.spread(troubled)
	}
	t.forecastAfter(t.node)
	for _, in := range included {
		t.walk([]*step{in.step}, in.hosts)
	}
	if t.node.Kind == playbook.Meta {
		t.meta(jobs)
	}
}

// covered is the hosts that receive the result of a task that runs once: all the rest of the batch, failed ones too.
func (t *task) covered() []*host {
	if !t.once || t.free() || t.unshared {
		return nil
	}
	return only(t.batch.hosts, func(h *host) bool { return h != t.hosts[0] && !h.unreachable })
}

// share applies what a job does to others: a delegate's facts, the inventory and the run's figures.
func (j *job) share() {
	for _, o := range j.outcomes {
		if j.delegatesFacts(o) {
			j.giveFacts(j.Store.Host(o.turn.route.Target), o)
		}
		if j.total.trouble() || o.effect.Join == nil && o.effect.Stats == nil {
			continue
		}
		j.Run.mu.Lock()
		if join := o.effect.Join; join != nil {
			join(j.Store.Inventory())
			j.joins = append(j.joins, join)
		}
		if stats := o.effect.Stats; stats != nil {
			owners := []string{"_run"}
			if stats.PerHost {
				if owners = []string{j.host.name}; j.once {
					owners = names(j.hosts)
				}
			}
			for _, owner := range owners {
				if j.stats[owner] == nil {
					j.stats[owner] = templating.NewDict()
				}
				stats.AddTo(j.stats[owner])
			}
		}
		j.Run.mu.Unlock()
	}
}

func (j *job) count() {
	h, o := j.host, j.total
	if role := j.node.Role; role != nil && !o.skipped && !o.unreachable {
		mark(&h.ran, role.Identity)
	}
	switch o.status(j.rescuable()) {
	case event.Skipped:
		h.tally.Skipped++
	case event.Unreachable:
		h.tally.Unreachable++
		j.amend(func() { h.unreachable, h.gone = true, true })
		j.remove(h, true)
	case event.Rescued:
		h.tally.Rescued++
		j.fail(h)
	case event.Failed:
		h.tally.Failed++
		j.fail(h)
	case event.Ignored:
		h.tally.Ignored++
		h.tally.OK++
		if o.changed && !o.unreachable {
			h.tally.Changed++
		}
	default:
		if !j.node.IsInclude() { // which counts once for each thing that it brings in
			h.tally.OK++
		}
		if o.changed {
			h.tally.Changed++
			j.notify()
		}
	}
}

// Package plan is the performer that predicts. The scheduler walks a plan as it does a run, and the ledger applies the
// predicted effects. What only the run can tell is a vars.Unknown, and a task that depends on one is only possible.
//
// No plan foresees a failure, but where a rescue expects one. It is given nothing that can reach a host, but for --gather.
package plan

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/inspect"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/schedule"
	"playhead/runner/internal/turn"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// Planner predicts the tasks of one plan. It is for one goroutine.
type Planner struct {
	Outline   *outline.Outline
	Previewer turn.Previewer
	Inspector *inspect.Inspector
	Store     *vars.Store
	Ledger    *ledger.Ledger
	Stream    *emit.Stream
	Context   context.Context
	// Run is given only the modules that need no host, and with Gather those that gather facts.
	Run    func(context.Context, *turn.HostTask, *turn.Prepared) *turn.Outcome
	Gather bool
	// AnnouncePlugins names what a task's templates need of the operator's Ansible.
	AnnouncePlugins func(*playbook.Node)

	groups    groups
	gathered  map[gathering]*templating.Dict
	varsFiles map[*playbook.Node][]any // see namesInVarsFiles
	summary   summary
	leftOut   string // names a play that was left out, and may have set anything

	// These are of the current play.
	unsureHosts  string           // why only the run knows its hosts
	unsureRoles  []*playbook.Role // public roles that may not have been included
	moreHandlers bool             // an include that was not followed may have brought some
	reached      map[*outline.Step]bool
}

// OpenPlay implements schedule.Performer.
func (p *Planner) OpenPlay(e outline.Entry) (*outline.Play, error) {
	play, err := p.Outline.Open(e)
	if err != nil {
		return nil, err
	}
	for _, prompt := range e.Play.Prompts {
		play.Vars.Prompted.Set(templating.Str(prompt.Value("name")), vars.Unknown{From: "vars_prompt"})
	}
	p.unsureRoles, p.moreHandlers = nil, false
	p.groups.fill(e.WrittenPattern(), p.Store.Inventory())
	play.UnsureGroup = p.groups.isUnsure
	err = play.Decide()
	_, unknown := errors.AsType[vars.Unknown](err)
	if unknown || errors.Is(err, templating.ErrEffect) || turn.IsUndefined(err) && p.summary.running != nil {
		p.summary.plays = append(p.summary.plays, e.Play.Root.Pos)
		p.leftOut = "a play that the plan leaves out"
		p.Store.MarkUnknown("groups", p.leftOut)
		return nil, nil
	}
	p.unsureHosts = p.groups.whyUnsure(strings.Join(play.Patterns, ","))
	if p.unsureHosts != "" && len(play.Hosts) > 0 {
		play.Name += event.Possible
		play.UnsureHosts = p.unsureHosts
	}
	return play, err
}

// BeginBatch implements schedule.Performer.
func (p *Planner) BeginBatch(b *outline.Batch) {
	p.reached = map[*outline.Step]bool{}
	p.Inspector.BeginBatch(b)
	for _, h := range b.Hosts {
		if p.unsureHosts != "" {
			h.Position.MayMiss(nil, "the play's hosts come from "+p.unsureHosts)
		}
	}
}

// EndBatch implements schedule.Performer.
func (p *Planner) EndBatch(b *outline.Batch) {
	for s := range outline.Tasks(b.Top) {
		if !p.reached[s] {
			p.Stream.Send(event.Event{Type: event.TypeForecast, Row: s.Row, Skips: ledger.Names(s.HostsAmong(b.Hosts))})
		}
	}
}

// Independently implements schedule.Performer. Keeping in step is one of the ways in which free hosts may go.
func (p *Planner) Independently(_ *outline.Batch, hosts []*ledger.Host, walk func([]*ledger.Host)) {
	walk(hosts)
}

// Perform implements schedule.Performer.
func (p *Planner) Perform(s *outline.Step, hosts []*ledger.Host, _ schedule.Place) (*turn.Task, []*ledger.Cell, error) {
	t, err := p.Previewer.Task(s, hosts)
	if err != nil {
		return nil, nil, err
	}
	t.Env.Context = p.Context
	t.Source = p.source(t)
	workers, whoIsUnsure := workersOf(t)
	if p.Gather && turn.Traits(t.Node.Module).Has(spec.GathersFacts) {
		p.gather(t, workers)
	}
	predictions := make([]*prediction, len(workers))
	for i, h := range workers {
		if p.Context.Err() != nil {
			return nil, nil, nil
		}
		predictions[i] = p.predict(t, h, cmp.Or(h.Position.Possible(), whoIsUnsure))
	}
	p.reached[s] = true
	p.report(t, predictions)
	p.inspect(t, predictions)
	return t, p.commit(t, predictions), nil
}

// workersOf gives the hosts that may do a task themselves. If that is not all that is unsure, it says why.
func workersOf(t *turn.Task) (workers []*ledger.Host, whoIsUnsure string) {
	if templating.IsTemplate(t.Unrendered(playbook.RunOnce)) && !t.Play().Strategy.Independent() {
		first := t.For(t.Hosts[0])
		unknown := first.Try(func() error {
			_, err := t.Keyword(playbook.RunOnce, t.Scope.Tracked(first.Tracker))
			return err
		})
		if unknown != "" {
			t.Once = ledger.RunOnce
			return t.Hosts, "it may run only once: " + unknown
		}
	}
	if t.Once == ledger.ForEach {
		return t.Hosts, ""
	}
	firstSure := slices.IndexFunc(t.Hosts, func(h *ledger.Host) bool { return h.Position.Possible() == "" })
	switch firstSure {
	case 0:
		return t.Hosts[:1], ""
	case -1:
		return t.Hosts, ""
	}
	return t.Hosts[:firstSure+1], "it runs once, for the first host that gets there"
}

// source gives a vars.Tracker's, for what is unknown in a task although no value is marked so.
func (p *Planner) source(t *turn.Task) func(vars.Read, bool) string {
	free := t.Play().Strategy.Independent()
	endsHosts := t.Node.Kind == playbook.Meta && t.Node.MetaAction() == "end_host" && len(t.Hosts) > 1
	return func(read vars.Read, found bool) string {
		for _, role := range p.unsureRoles {
			inRole := slices.ContainsFunc(role.Defaults, read.In) || slices.ContainsFunc(role.Vars, read.In)
			if inRole && (t.Node.Role == nil || t.Node.Role.Path != role.Path) {
				return "the role " + role.Name + ", which may not be included"
			}
		}
		switch {
		case free && read.Name == "hostvars":
			return "hosts that go at their own pace"
		case endsHosts && outline.IsHostList(read.Name):
			return "the hosts that end_host ends before this one"
		case !found:
			return p.leftOut
		}
		return ""
	}
}

// commit hands the predicted cells to the ledger, as a run does its finished ones.
func (p *Planner) commit(t *turn.Task, predictions []*prediction) []*ledger.Cell {
	cells := make([]*ledger.Cell, len(predictions))
	for i, predicted := range predictions {
		cells[i] = predicted.cell
		for _, one := range predicted.turns {
			p.Ledger.Commit(predicted.cell, one)
		}
		p.Ledger.Finish(predicted.cell, nil)
		for _, change := range predicted.later {
			change()
		}
	}
	// The first cell of a task that runs once is the one that the other hosts share.
	if i := slices.IndexFunc(cells, func(c *ledger.Cell) bool { return !c.Total().Skipped }); i > 0 && t.Once != ledger.ForEach {
		cells[0], cells[i] = cells[i], cells[0]
	}
	return cells
}

// Finish sends the notice with which a plan ends: how much it could not see.
func (p *Planner) Finish() {
	p.Stream.Send(event.Event{Type: event.TypeNotice, Kind: event.NoticeUnseen, Message: p.summary.sentence(p.Stream, p.Gather)})
}

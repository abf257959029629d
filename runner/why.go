package runner

import (
	"context"
	"slices"

	"playhead/runner/event"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/schedule"
	"playhead/runner/internal/turn"
	"playhead/runner/steer"
	"playhead/templating"
)

// Finding is what a variable is for a host from some point of the playbooks on.
type Finding struct {
	Origin steer.Origin
	Play   string
	Task   string // the first at which it is so; empty for the end of the play
	Pos    event.Pos
}

// Why starts a plan that explains one variable of one host. found hears of each value or source that it has on the
// way, before the plan's events end.
func Why(ctx context.Context, o Options, host, name string, found func(Finding)) (*Run, error) {
	o.Plan = true
	if len(o.Playbooks) == 0 {
		o.AdHoc = &AdHoc{Pattern: host, Module: "ping"}
		if o.Gather {
			o.AdHoc.Module = "setup"
		}
	}
	r, err := newRun(ctx, o)
	if err != nil {
		return nil, err
	}
	go r.work(func() (int, error) {
		target := steer.Target{Hosts: []string{host}}
		q := &whyPerformer{Performer: r.planner(), run: r, request: steer.Why{Target: target, Name: name}, found: found}
		if _, err := r.session.Do(ctx, steer.Watches, steer.Where{Target: target}); err != nil && o.AdHoc != nil {
			return 0, err
		}
		q.problem = &templating.Error{Msg: "no play has the host '" + host + "'", Hint: "leave the playbook out to see what the inventory gives it"}
		if exit, err := r.predict(q); err != nil || len(q.answers) > 0 {
			return exit, err
		}
		return 0, q.problem
	})
	return r, nil
}

// whyPerformer is a planner that asks about a variable at each of a host's tasks, and at the end of its plays.
type whyPerformer struct {
	schedule.Performer
	run     *Run
	request steer.Why
	found   func(Finding)

	answers []answer
	problem error // why there was no answer the last time
}

// answer is what makes two findings the same.
type answer struct {
	value  string
	winner event.Variable
}

func (q *whyPerformer) Perform(s *outline.Step, hosts []*ledger.Host, at schedule.Place) (*turn.Task, []*ledger.Cell, error) {
	q.ask(hosts, s.Row, Finding{Play: s.Batch.Play.Name, Task: s.Title(), Pos: q.run.stream.Place(s.Node().Pos)})
	return q.Performer.Perform(s, hosts, at)
}

func (q *whyPerformer) EndBatch(b *outline.Batch) {
	q.ask(b.Hosts, 0, Finding{Play: b.Play.Name})
	q.Performer.EndBatch(b)
}

func (q *whyPerformer) ask(hosts []*ledger.Host, row int, finding Finding) {
	if !slices.Contains(ledger.Names(hosts), q.run.store.Canonical(q.request.Hosts[0])) {
		return
	}
	q.request.Row = row
	reply, err := q.run.session.Do(q.run.life.Waiting(), steer.Watches, q.request)
	if err != nil {
		q.problem = err
		return
	}
	finding.Origin = *reply.Why
	if now := (answer{reply.Why.Value, reply.Why.Definitions[0]}); !slices.Contains(q.answers, now) {
		q.answers = append(q.answers, now)
		q.found(finding)
	}
}

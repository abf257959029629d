package plan

import (
	"cmp"
	"slices"

	"playhead/runner/internal/ledger"
	"playhead/runner/internal/lookahead"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/turn"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// prediction is what one host is expected to do at one task.
type prediction struct {
	cell  *ledger.Cell
	items []*item
	turns []*ledger.Turn
	// later is the changes that must wait until every host's turns have been previewed.
	later []func()
}

// item is one predicted turn.
type item struct {
	turn.Item
	possible string // why the run may not do it at all
	unsure   string // why its effects may not come about: as possible, or by a failure
	sets     *templating.Dict
	notifies []string
}

func (p *prediction) skipped() bool {
	return !slices.ContainsFunc(p.items, func(it *item) bool { return !it.Skipped() })
}

// whyPossible says why only the run can tell whether or where a task that is not skipped runs, or gives "".
func (p *prediction) whyPossible() string {
	reason := ""
	for _, it := range p.items {
		if it.Skipped() {
			continue
		}
		why := cmp.Or(it.possible, it.Unknown.Route)
		if why == "" {
			return ""
		}
		reason = cmp.Or(reason, why)
	}
	return reason
}

// predict previews a host's turns, and works out their effects. possible says why the host may not do the task.
func (p *Planner) predict(t *turn.Task, h *ledger.Host, possible string) *prediction {
	cell := t.Cell(h)
	predicted := &prediction{cell: cell}
	cutShort := possible
	for hostTask := t.For(h); p.Context.Err() == nil || predicted.items == nil; hostTask.Index++ {
		it := &item{Item: turn.Item{Prepared: hostTask.Prepare(), Task: hostTask}}
		it.possible = cmp.Or(cutShort, it.Unknown.Whether())
		it.unsure = it.possible
		if t.Node.Get(playbook.FailedWhen) != nil || t.Node.Get(playbook.Until) != nil {
			it.unsure = cmp.Or(it.unsure, "it may fail")
		}
		effects := p.effects(predicted, it, possible)
		predicted.items = append(predicted.items, it)
		predicted.turns = append(predicted.turns, &ledger.Turn{Effects: effects})
		cell.Looped = hostTask.Loops()
		if hostTask.Last() {
			break
		}
		hostTask.Carry(effects, it.Scope)
		if t.Node.Loop.Control.Value("break_when") != nil {
			cutShort = cmp.Or(cutShort, "break_when may end the loop before this item")
		}
	}
	cell.Unsure = predicted.whyPossible()
	if position := &h.Position; position.Rescuable() || position.Always > 0 && t.Node.Kind != playbook.Meta && !t.Play().ForceHandlers {
		cell.Unsure = cmp.Or(cell.Unsure, "a failure in the block may skip it")
	}
	return predicted
}

// effects predicts what a turn does to the run. hostPossible says why its host may not come to the task.
func (p *Planner) effects(predicted *prediction, it *item, hostPossible string) *ledger.Effects {
	n := it.Task.Node
	unknown := vars.Unknown{From: "the task '" + it.Task.Task.Title + "'"}
	if it.Skipped() {
		e := it.Task.Effects(it.Ready)
		if hostPossible != "" || it.Task.Loops() || n.RegisteredExpressions() != nil {
			e.Unknown = unknown
		}
		return e
	}
	outcome := it.Outcome(templating.DictOf("changed", true))
	if it.Err() == nil {
		outcome.Control = p.control(predicted, it, unknown)
	}
	e := it.Task.Effects(outcome)
	e.Unknown, e.Include = unknown, nil
	switch traits := turn.Traits(it.Module); {
	case n.IsInclude():
		e.Include = p.include(predicted, it)
	case traits.Has(spec.GivesFacts) || n.Dynamic != nil:
		p.facts(predicted, it, e, unknown)
	case lookahead.IsGuard(n):
		p.guard(predicted, it)
	}
	if outcome.Control.Cacheable {
		e.Facts = e.Vars
	}
	it.notifies = p.notifications(it)
	if !slices.Contains(n.Values(playbook.ChangedWhen), any(false)) {
		e.Notify = it.notifies
	}
	return e
}

// guard makes the rest of a block only possible, if a task in it is there to send hosts to the rescue.
func (p *Planner) guard(predicted *prediction, it *item) {
	position := &it.Task.Host.Position
	if !position.Rescuable() || it.Module.Name == "assert" && it.Args != nil && p.run(it) != nil {
		return
	}
	hosts := it.Task.Task.Represented(it.Task.Host)
	predicted.later = append(predicted.later, func() {
		for _, h := range hosts {
			if rescues := h.Position.Rescues; len(rescues) > 0 {
				h.Position.MayMiss(rescues[len(rescues)-1], "'"+predicted.cell.Title+"' may fail before it")
			}
		}
	})
}

// run runs a module that needs no host. It gives nil if that fails, or reads what is not known.
func (p *Planner) run(it *item) *turn.Outcome {
	var outcome *turn.Outcome
	unknown := it.Task.Try(func() error {
		outcome = p.Run(p.Context, it.Task, it.Prepared)
		return outcome.Err
	})
	if unknown != "" || outcome.Verdict.Trouble() {
		return nil
	}
	return outcome
}

// notifications gives the names that a turn notifies if it changes anything. A name that is not known may be any.
func (p *Planner) notifications(it *item) (names []string) {
	if it.Task.Node.Get(playbook.Notify) == nil {
		return nil
	}
	unknown := it.Task.Try(func() (err error) {
		names, err = it.Task.Notifications(it.Scope)
		return err
	})
	if unknown == "" {
		return names
	}
	names = nil
	for _, handler := range it.Task.Task.Play().Handlers.All() {
		if handler.Name != nil && !templating.IsTemplate(handler.Name) {
			names = append(names, handler.Title())
		}
	}
	return names
}

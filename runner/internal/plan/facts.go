package plan

import (
	"cmp"

	"playhead/runner/internal/forks"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/turn"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// gathering is one way of asking a host for its facts, which is done once in a plan.
type gathering struct{ host, arguments string }

// gatherAtOnce is how many hosts a plan asks for facts at a time.
const gatherAtOnce = 50

func gatheringOf(it turn.Item) (key gathering, known bool) {
	if it.Ready != nil || it.Args == nil || it.Unknown.Loop+it.Unknown.Connection != "" || it.Route.Target == standIn {
		return gathering{}, false
	}
	return gathering{cmp.Or(it.Route.FactsTo, it.Task.Host.Name), templating.Repr(it.Args)}, true
}

// gather does the work of --gather for one task.
func (p *Planner) gather(t *turn.Task, workers []*ledger.Host) {
	if p.gathered == nil {
		p.gathered = map[gathering]*templating.Dict{}
	}
	var keys []gathering
	var items []turn.Item
	for _, h := range workers {
		for _, it := range t.Items(h) {
			key, known := gatheringOf(it)
			if _, asked := p.gathered[key]; known && !asked {
				p.gathered[key] = nil
				keys, items = append(keys, key), append(items, it)
			}
		}
	}
	outcomes := make([]*turn.Outcome, len(items))
	forks.Each(len(items), gatherAtOnce, func(i int) { outcomes[i] = p.Run(p.Context, items[i].Task, items[i].Prepared) })
	for i, o := range outcomes {
		if facts, ok := o.Result.Value("ansible_facts").(*templating.Dict); ok && !o.Verdict.Trouble() {
			p.gathered[keys[i]] = facts
		} else if p.Context.Err() == nil {
			p.Stream.Warn("the plan goes on without the facts of " + keys[i].host + ": " + o.Message())
		}
	}
}

// factsOf names the one fact that a native module gives, or gives "".
func factsOf(it *item) string {
	switch it.Module.Name {
	case "package_facts":
		return "packages"
	case "service_facts":
		return "services"
	case "getent":
		if database := it.Args.Value("database"); database != nil {
			return "getent_" + templating.Str(database)
		}
	}
	return ""
}

// facts predicts a module that gives facts.
func (p *Planner) facts(predicted *prediction, it *item, e *ledger.Effects, unknown vars.Unknown) {
	gathers := turn.Traits(it.Module).Has(spec.GathersFacts)
	if key, known := gatheringOf(it.Item); gathers && known && p.gathered[key] != nil {
		e.Facts, e.Gathered = p.gathered[key], true
		return
	}
	if name := factsOf(it); name != "" && it.Unknown.Route == "" {
		e.Facts = templating.DictOf(name, unknown)
		return
	}
	e.Gathered = gathers && it.unsure == "" && it.Unknown.Route == ""
	p.markGap(predicted, it, func(gaps *vars.Gaps) {
		gaps.Facts = unknown.From
		if it.Module.Foreign || it.Task.Node.Dynamic != nil {
			gaps.Names = unknown.From
		}
	})
}

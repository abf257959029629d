package plan

import (
	"slices"
	"sync"

	"playhead/runner/event"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/lookahead"
	"playhead/runner/internal/turn"
	"playhead/runner/internal/vars"
)

// report sends what is predicted of a task: who skips it, for whom it is only possible, and its arrows.
func (p *Planner) report(t *turn.Task, predictions []*prediction) {
	e := event.Event{Type: event.TypeForecast, Row: t.Step.Row}
	if t.Node.IsHandler {
		e.Hosts = ledger.Names(t.Hosts)
	} else {
		e.Skips = absent(t)
	}
	var arrows lookahead.Arrows
	runs := false
	for _, predicted := range predictions {
		host := predicted.cell.Host.Name
		if predicted.skipped() {
			e.Skips = append(e.Skips, host)
			continue
		}
		runs = true
		if reason := predicted.whyPossible(); reason != "" {
			e.Unsure = withHost(e.Unsure, reason, host)
		}
		for _, item := range predicted.items {
			if lookahead.HasArrows(t.Node) {
				arrows.Add(item.Item, item.possible != "")
			}
		}
	}
	if !runs { // of a task that runs once, the first host's condition counts for all
		e.Skips = append(e.Skips, ledger.Names(t.Hosts[len(predictions):])...)
	}
	e.Arrows = arrows.List
	p.summary.count(t.Step.Key, runs, e.Unsure != nil)
	if runs {
		p.AnnouncePlugins(t.Node)
	}
	if e.Hosts != nil || e.Skips != nil || e.Unsure != nil || e.Arrows != nil {
		p.Stream.Send(e)
	}
}

// absent names the hosts that have a cell in a task's row, and never come to it.
func absent(t *turn.Task) []string {
	all := t.Step.HostsAmong(t.Step.Batch.Hosts)
	if len(all) == len(t.Hosts) {
		return nil
	}
	present := map[*ledger.Host]bool{}
	for _, h := range t.Hosts {
		present[h] = true
	}
	return ledger.Names(ledger.Only(all, func(h *ledger.Host) bool { return !present[h] }))
}

func withHost(list []event.Unsure, reason, host string) []event.Unsure {
	i := slices.IndexFunc(list, func(u event.Unsure) bool { return u.Reason == reason })
	if i < 0 {
		return append(list, event.Unsure{Reason: reason, Hosts: []string{host}})
	}
	list[i].Hosts = append(list[i].Hosts, host)
	return list
}

// inspect looks for a task's hazards.
func (p *Planner) inspect(t *turn.Task, predictions []*prediction) {
	byHost := map[*ledger.Host][]turn.Item{}
	for _, predicted := range predictions {
		for _, item := range predicted.items {
			byHost[predicted.cell.Host] = append(byHost[predicted.cell.Host], item.Item)
		}
	}
	items := func(h *ledger.Host) []turn.Item { return byHost[h] }
	if !t.Play().Strategy.Independent() {
		p.Inspector.Before(t, items)
	} else {
		for _, h := range t.Hosts {
			p.Inspector.Before(t.Alone(h), items)
		}
	}
	for i, predicted := range predictions {
		p.Inspector.Pitfalls(byHost[predicted.cell.Host], i == 0)
	}
	mayLackFacts := sync.OnceValue(func() bool { return p.mayLackFacts(t) })
	for _, predicted := range predictions {
		for _, item := range predicted.items {
			if item.Skipped() || t.Node.IsInclude() {
				continue
			}
			if item.Unknown.When == "" && (item.Err() != nil || item.Module.Name == "template" && mayLackFacts()) {
				p.Inspector.MissingFact(item.Item)
			}
			p.Inspector.Predicted(item.Item, item.sets, item.notifies, !p.moreHandlers)
		}
	}
}

// mayLackFacts spares the rendering of templates where no fact can be said to be missing.
func (p *Planner) mayLackFacts(t *turn.Task) bool {
	lacksFacts := func(name string) bool {
		h := p.Store.Host(name)
		return !h.Gathered() && h.Unknown == vars.Gaps{}
	}
	all, _ := p.Store.Inventory().Find("all")
	return slices.ContainsFunc(ledger.Names(t.Hosts), lacksFacts) || slices.ContainsFunc(all, lacksFacts)
}

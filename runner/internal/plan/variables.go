package plan

import (
	"path/filepath"
	"slices"
	"strings"

	"playhead/runner/internal/action/control"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/turn"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// control predicts what a module that needs no host does to variables and to the inventory.
func (p *Planner) control(predicted *prediction, it *item, unknown vars.Unknown) control.Outcome {
	traits := turn.Traits(it.Module)
	if !traits.Has(spec.SetsNamedVariables | spec.LoadsVariables | spec.ChangesInventory) {
		return control.Outcome{}
	}
	var outcome *turn.Outcome
	if it.Args != nil {
		outcome = p.run(it)
	}
	if traits.Has(spec.ChangesInventory) {
		return control.Outcome{Join: p.join(predicted, it, outcome, unknown)}
	}
	var set control.Outcome
	switch {
	case outcome != nil:
		set = outcome.Control
	case traits.Has(spec.SetsNamedVariables):
		set = p.partlyKnown(predicted, it, unknown)
	default:
		set = control.Outcome{Vars: allUnknown(p.namesInVarsFiles(it), unknown), Templates: true}
		p.markGap(predicted, it, func(gaps *vars.Gaps) { gaps.Names = unknown.From })
	}
	if it.unsure == "" && traits.Has(spec.SetsNamedVariables) {
		it.sets = set.Vars
	}
	if it.unsure != "" || reachesOthers(it) && it.Task.Host.Position.Rescuable() {
		set.Vars = allUnknown(set.Vars.Keys(), unknown)
	}
	if it.Unknown.Route != "" && it.Task.Node.Get(playbook.DelegateFacts) != nil {
		// It is not known which delegate receives them.
		owners, names := p.owners(it), set.Vars.Keys()
		predicted.later = append(predicted.later, func() {
			for _, h := range owners {
				markUnknown(h, vars.Set, names, unknown)
			}
		})
	}
	return set
}

// reachesOthers reports whether a turn's variables are for other hosts than its own.
func reachesOthers(it *item) bool {
	return it.Task.Task.Once != ledger.ForEach || it.Task.Node.Get(playbook.DelegateFacts) != nil
}

func allUnknown(names []any, unknown vars.Unknown) *templating.Dict {
	dict := templating.NewDict()
	for _, name := range names {
		dict.Set(name, unknown)
	}
	return dict
}

// partlyKnown predicts a set_fact of which some values are not known.
func (p *Planner) partlyKnown(predicted *prediction, it *item, unknown vars.Unknown) control.Outcome {
	set := control.Outcome{Vars: templating.NewDict()}
	known := it.Task.KnownArguments(it.Prepared)
	for key := range it.Task.Node.Args.All() {
		name := templating.Str(key)
		value, isKnown := known.Get(key)
		switch {
		case name == "cacheable":
			on, _ := templating.Bool(value)
			set.Cacheable = on || !isKnown
		case !playbook.IsVariableName(name) || name == playbook.RawParams:
			p.markGap(predicted, it, func(gaps *vars.Gaps) { gaps.Names = unknown.From })
		case isKnown:
			set.Vars.Set(name, value)
		default:
			set.Vars.Set(name, unknown)
		}
	}
	return set
}

// namesInVarsFiles lists what an include_vars whose file is not known may set: all that the files under vars/ define.
func (p *Planner) namesInVarsFiles(it *item) []any {
	n := it.Task.Node
	if name := n.Args.Value("name"); name != nil {
		return []any{templating.Str(name)}
	}
	if names, known := p.varsFiles[n]; known {
		return names
	}
	var names []any
	for _, dir := range n.SearchPath() {
		paths, _ := filepath.Glob(filepath.Join(dir, "vars", "*.y*ml")) // a directory whose name is no pattern has none
		for _, path := range paths {
			if strings.HasPrefix(filepath.Base(path), "main.") {
				continue // a role has loaded it already
			}
			content, _ := it.Task.Env.Reader().Load(path) // the run reports one that it cannot read
			dict, _ := content.(*templating.Dict)
			names = append(names, dict.Keys()...)
		}
	}
	if p.varsFiles == nil {
		p.varsFiles = map[*playbook.Node][]any{}
	}
	p.varsFiles[n] = names
	return names
}

// owners gives the hosts that may receive a turn's facts.
func (p *Planner) owners(it *item) []*vars.Host {
	delegated := it.Task.Node.Get(playbook.DelegateFacts) != nil && it.Task.Node.Get(playbook.DelegateTo) != nil
	var names []string
	switch {
	case delegated && (it.Unknown.Route != "" || it.Route == nil):
		all, _ := p.Store.Inventory().Find("all")
		names = append(slices.Clone(all), "localhost")
	case delegated && it.Route.FactsTo != "":
		names = []string{it.Route.FactsTo}
	case it.Task.Task.Once != ledger.ForEach:
		names = ledger.Names(it.Task.Task.Step.Batch.Hosts)
	default:
		names = []string{it.Task.Host.Name}
	}
	owners := make([]*vars.Host, len(names))
	for i, name := range names {
		owners[i] = p.Store.Host(name)
	}
	return owners
}

// markGap notes what is no longer known of the hosts that may receive a turn's facts.
func (p *Planner) markGap(predicted *prediction, it *item, mark func(*vars.Gaps)) {
	owners := p.owners(it)
	predicted.later = append(predicted.later, func() {
		for _, h := range owners {
			mark(&h.Unknown)
		}
	})
}

func markUnknown(h *vars.Host, kind vars.Kind, names []any, unknown vars.Unknown) {
	source := &vars.Source{Origin: unknown.From}
	for _, name := range names {
		h.Put(kind, templating.Str(name), unknown, source)
	}
}

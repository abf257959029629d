package foresee

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"playhead/inventory"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/turn"
	"playhead/runner/internal/vars"
	"playhead/runner/lib/fnmatch"
	"playhead/templating"
)

// This file lets a plan take in what tasks would teach the run, wherever that is sure. The rest becomes doubt.

func (p *planner) learn(t *turn.Task, live []sight) {
	n := t.Node
	switch traits := turn.Traits(n.Module); {
	case traits.Has(spec.GathersFacts):
		p.gather(live)
	case traits.Has(spec.ChangesInventory):
		p.join(t, live)
	case traits.Has(spec.LoadsVariables) || traits.Has(spec.SetsNamedVariables) && n.Loop == nil:
		p.set(t, live)
	default:
		p.doubt.pass(n, t.Hosts)
	}
	p.doubt.passSkipped(n)
}

func (p *planner) isSure(s sight) bool {
	return p.possible == 0 && !s.whenUnsure && !s.loopUnsure && !s.routeUnsure && !s.argsUnsure && s.turn.Ready == nil
}

// try runs a hostless module whose arguments are known, whether or not its condition is. It gives nil if it cannot.
func (p *planner) try(s sight) *turn.Outcome {
	args := s.arguments()
	if args == nil || s.turn.Route == nil {
		return nil
	}
	prepared := *s.turn
	prepared.Args, prepared.Ready = args, nil
	if o := p.options.Run(p.ctx, s.hostTask, &prepared); !o.Verdict.Trouble() {
		return o
	}
	return nil
}

func (p *planner) set(t *turn.Task, live []sight) {
	n := t.Node
	unsure, sureFor := map[string]bool{}, map[string]int{}
	for _, s := range live {
		o := p.try(s)
		if o == nil {
			p.doubt.pass(n, t.Hosts)
			return
		}
		kind, owners := vars.Set, []*vars.Host{s.hostTask.Host.Vars}
		if o.Control.Templates {
			kind = vars.Included
		}
		if to := s.turn.Route.FactsTo; to != "" && to != s.hostTask.Host.Name {
			owners = []*vars.Host{p.seer.project.Store.Host(to)}
		} else if t.Once != ledger.ForEach {
			owners = nil
			for _, h := range t.Hosts {
				owners = append(owners, h.Vars)
			}
		}
		source := &vars.Source{Origin: n.Module.Name, Pos: n.Pos, Hidden: s.turn.Hidden}
		for key, v := range o.Control.Vars.All() {
			name := templating.Str(key)
			if !p.isSure(s) {
				unsure[name] = true
				continue
			}
			for _, h := range owners {
				h.Put(kind, name, v, source)
			}
			sureFor[name] += len(owners)
		}
	}
	for name, hosts := range sureFor {
		if hosts >= len(t.Play().Hosts) && n.Loop == nil && n.Get(playbook.DelegateFacts) == nil {
			delete(p.doubt.names, name)
		}
	}
	for name := range unsure {
		p.doubt.names[name] = true
	}
}

// gathering is one way of asking a host for its facts, which is done once in a plan.
type gathering struct{ host, arguments string }

// gatherAtOnce is how many hosts a plan asks for facts at a time.
const gatherAtOnce = 50

func (p *planner) gather(live []sight) {
	store, places := p.seer.project.Store, make(chan struct{}, gatherAtOnce)
	var work sync.WaitGroup
	var owners []*vars.Host
	for _, s := range live {
		rt := s.turn.Route
		if rt == nil || s.routeUnsure || s.loopUnsure {
			p.doubt.anyFacts = true
			continue
		}
		owner := store.Host(cmp.Or(rt.FactsTo, s.hostTask.Host.Name))
		owners = append(owners, owner)
		key := gathering{owner.Name, templating.Repr(s.turn.Args)}
		if !p.options.Gather || s.turn.Ready != nil || s.argsUnsure || p.asked[key] || rt.Target == standIn {
			continue
		}
		p.asked[key] = true
		places <- struct{}{}
		work.Go(func() {
			defer func() { <-places }()
			o := p.options.Run(p.ctx, s.hostTask, s.turn)
			if facts, ok := o.Result.Value("ansible_facts").(*templating.Dict); ok && !o.Verdict.Trouble() {
				owner.AddFacts(facts, &vars.Source{Origin: "facts"})
				owner.MarkGathered()
			} else if p.ctx.Err() == nil {
				p.seer.project.Stream.Warn("the plan goes on without the facts of " + owner.Name + ": " + o.Message())
			}
		})
	}
	work.Wait()
	for _, owner := range owners {
		p.doubt.gathered[owner] = !p.options.Gather || !owner.Gathered()
	}
}

// standIn is the host of an add_host whose name is not known yet.
const standIn = "a-new-host"

// madeGroups is the groups and hosts that group_by and add_host would make.
type madeGroups struct {
	names   []string
	guesses []guess
}

// guess is a group_by whose key is only partly known.
type guess struct {
	pattern string
	host    string
}

var templatePart = regexp.MustCompile(`(?s)\{[{%].*[%}]\}`)

func (p *planner) join(t *turn.Task, live []sight) {
	inv := p.seer.project.Store.Inventory()
	for _, s := range live {
		p.doubt.inventory = p.doubt.inventory || !p.isSure(s)
		known := s.visit().Known
		if o := p.try(s); o != nil && o.Control.Join != nil {
			join := o.Control.Join
			join.Apply(inv)
			p.groups.names = append(append(p.groups.names, join.Group), join.Groups...)
			if turn.Traits(s.turn.Module).Has(spec.RunsOnce) {
				p.groups.names = append(p.groups.names, join.Host)
			}
		} else if key := t.Node.Args.Value("key"); key != nil {
			pattern := templatePart.ReplaceAllString(templating.Str(key), "*")
			p.groups.guesses = append(p.groups.guesses, guess{pattern, s.hostTask.Host.Name})
		} else if groups := cmp.Or(known.Value("groups"), known.Value("group"), known.Value("groupname")); groups != nil {
			var names []string
			for _, name := range playbook.List(groups) {
				names = append(names, strings.Fields(strings.ReplaceAll(templating.Str(name), ",", " "))...)
			}
			inv.AddHost(standIn, names, nil)
			p.groups.names, p.doubt.anyName = append(p.groups.names, names...), true
		}
	}
}

// supply gives a play's groups the hosts that group_by may put there. It reports whether the run makes any of them.
func (g *madeGroups) supply(play *playbook.Play, inv *inventory.Inventory) (made bool) {
	patterns, _ := play.Option("hosts")
	for _, pattern := range playbook.List(patterns) {
		for _, part := range strings.FieldsFunc(templating.Str(pattern), func(r rune) bool { return strings.ContainsRune(":,& ", r) }) {
			name, _, _ := strings.Cut(part, "[")
			if strings.ContainsAny(name, "!{}*?~") {
				continue
			}
			if matched, _ := inv.Find(name); len(matched) == 0 {
				g.guessMembers(name, inv)
			}
			made = made || slices.Contains(g.names, name)
		}
	}
	return made
}

func (g *madeGroups) guessMembers(group string, inv *inventory.Inventory) {
	for _, guess := range g.guesses {
		if fnmatch.Match(guess.pattern, group) {
			inv.AddToGroup(guess.host, group, nil)
			g.names = append(g.names, group)
		}
	}
}

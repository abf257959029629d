package plan

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"playhead/inventory"
	"playhead/runner/internal/action/control"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/turn"
	"playhead/runner/internal/vars"
	"playhead/runner/lib/fnmatch"
	"playhead/templating"
)

// standIn is the host of an add_host whose name is not known yet.
const standIn = "a-new-host"

// groups is what is unsure of the inventory's groups, after group_by and add_host.
type groups struct {
	unsure  map[string]string // by group, the task that may or may not have given it a host
	guesses []guess
}

// guess is a group_by whose key is only partly known.
type guess struct {
	pattern, host, source string
}

func (g *groups) isUnsure(name string) bool { return g.unsure[name] != "" }

func (g *groups) markUnsure(name, source string) {
	if g.unsure == nil {
		g.unsure = map[string]string{}
	}
	g.unsure[name] = source
}

// whyUnsure names the task that may change which hosts a pattern matches, or gives "".
func (g *groups) whyUnsure(pattern string) string {
	for _, term := range outline.Terms(pattern) {
		wanted, _, _ := strings.Cut(strings.TrimLeft(term, "!&"), "[")
		for _, name := range slices.Sorted(maps.Keys(g.unsure)) {
			if fnmatch.Match(wanted, name) {
				return g.unsure[name]
			}
		}
	}
	return ""
}

// mayJoin reports whether a guess may put its host in a group. A key of which nothing is known is taken to make new groups.
func (g guess) mayJoin(group string, inv *inventory.Inventory) bool {
	if strings.Trim(g.pattern, "*") != "" {
		return fnmatch.Match(g.pattern, group)
	}
	members, _ := inv.Find(group)
	return len(members) == 0
}

// fill gives the groups of a play's pattern the hosts that group_by may put there.
func (g *groups) fill(pattern string, inv *inventory.Inventory) {
	for _, term := range outline.Terms(pattern) {
		group, _, _ := strings.Cut(strings.TrimLeft(term, "!&"), "[")
		if strings.ContainsAny(group, "{}*?~") {
			continue
		}
		joining := slices.DeleteFunc(slices.Clone(g.guesses), func(one guess) bool { return !one.mayJoin(group, inv) })
		for _, one := range joining {
			inv.AddToGroup(one.host, group, nil)
			g.markUnsure(group, one.source)
		}
	}
}

// join predicts group_by or add_host. It gives the change if it is sure, and otherwise makes what it can of it.
func (p *Planner) join(predicted *prediction, it *item, outcome *turn.Outcome, unknown vars.Unknown) *control.Join {
	if outcome != nil && it.unsure == "" && !it.Task.Host.Position.Rescuable() {
		return outcome.Control.Join
	}
	var change func()
	play := it.Task.Task.Play()
	switch known := it.Task.KnownArguments(it.Prepared); {
	case outcome != nil:
		change = func() { p.mayJoin(play, *outcome.Control.Join, unknown) }
	case turn.Traits(it.Module).Has(spec.RunsOnce):
		join := control.Join{Host: control.AddedHost(known, standIn), Groups: control.AddedGroups(known), Vars: it.Task.Node.Args}
		change = func() { p.mayJoin(play, join, unknown) }
	default:
		one := guess{pattern: keyPattern(it), host: it.Task.Host.Name, source: unknown.From}
		change = func() { p.guessGroup(one, unknown) }
	}
	predicted.later = append(predicted.later, change)
	return nil
}

// mayJoin makes a change to the inventory, so that later plays have the host, and marks all that follows from it.
func (p *Planner) mayJoin(play *outline.Play, join control.Join, unknown vars.Unknown) {
	if join.Group == "" && !slices.Contains(ledger.Names(play.Hosts), join.Host) {
		play.UnsureHosts = unknown.From
	}
	inv, h := p.Store.Inventory(), p.Store.Host(join.Host)
	isNew := !inv.Has(join.Host) && !vars.IsLoopback(join.Host)
	if isNew {
		p.groups.markUnsure("all", unknown.From)
		p.groups.markUnsure(join.Host, unknown.From)
		p.Store.MarkUnknown("hostvars", unknown.From)
	}
	before := inv.GroupNames(join.Host)
	join.Vars = allUnknown(join.Vars.Keys(), unknown)
	join.Apply(inv)
	for _, group := range inv.GroupNames(join.Host) {
		if !slices.Contains(before, group) || group == join.Group && p.groups.isUnsure(group) || slices.Contains(join.Groups, group) && join.Group != "" {
			p.groups.markUnsure(group, unknown.From)
			p.mayBeIn(h, group, unknown)
		}
	}
}

func (p *Planner) guessGroup(one guess, unknown vars.Unknown) {
	inv, h := p.Store.Inventory(), p.Store.Host(one.host)
	p.groups.guesses = append(p.groups.guesses, one)
	p.mayBeIn(h, "", unknown)
	for _, group := range inv.GroupsWithVariables() {
		if one.mayJoin(group, inv) {
			p.mayBeIn(h, group, unknown)
		}
	}
}

// mayBeIn marks a host's groups as unknown, and the variables that one of them would give it.
func (p *Planner) mayBeIn(h *vars.Host, group string, unknown vars.Unknown) {
	p.Store.MarkUnknown("groups", unknown.From)
	h.Unknown.Groups = unknown.From
	for _, layer := range p.Store.Inventory().GroupLayers(group) {
		markUnknown(h, vars.Grouped, layer.Vars.Keys(), unknown)
	}
}

var (
	statements  = regexp.MustCompile(`(?s)\{%.*%\}`)
	expressions = regexp.MustCompile(`(?s)\{\{.*?\}\}`)
)

// keyPattern gives the key of a group_by, with a star for each part that is not known.
func keyPattern(it *item) string {
	written, isText := it.Task.Node.Args.Value("key").(*templating.Text)
	if !isText {
		return "*"
	}
	pattern := expressions.ReplaceAllStringFunc(statements.ReplaceAllString(written.String(), "*"), func(part string) string {
		var value any
		var err error
		unknown := it.Task.Try(func() error {
			value, err = it.Task.Env.Render(templating.Trust(part, written.Pos()), it.Scope)
			return err
		})
		if unknown != "" || err != nil {
			return "*"
		}
		return templating.Str(value)
	})
	return strings.ReplaceAll(pattern, " ", "-")
}

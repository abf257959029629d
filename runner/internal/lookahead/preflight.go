package lookahead

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"playhead/runner/internal/config"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/route"
	"playhead/runner/internal/turn"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// Preflight refuses, before any host is changed, a task that needs what playhead lacks. A wrong refusal would stop a
// playbook that works, so whatever is uncertain is left to fail at its task.
type Preflight struct {
	Outline   *outline.Outline
	Previewer turn.Previewer
	Config    *config.Config
	Store     *vars.Store
	Ledger    *ledger.Ledger
	// CheckPlugins fails if a task's templates need an Ansible that is missing.
	CheckPlugins func(*playbook.Node) error

	writes Writes
}

const connectionVariable = "ansible_connection"

// Check goes through the tasks that every host of a play is sure to reach, unless it fails first.
func (p *Preflight) Check() error {
	plays := slices.Concat(p.Outline.Plays()...)
	if p.Outline.StartAt != "" || len(plays) == 0 {
		return nil
	}
	firstDir := plays[0].Play.Dir
	_ = p.Store.Inventory().AddVarsDir(firstDir) // the play itself reports a bad file
	for _, e := range plays {
		// Reading another directory's group_vars now would give them to the plays before it.
		if e.Play.Dir != firstDir || len(e.Play.Prompts) > 0 {
			p.writes.AnyName = "a later play"
		}
		if err := p.checkPlay(e); err != nil {
			return err
		}
	}
	return nil
}

func (p *Preflight) checkPlay(e outline.Entry) error {
	// After add_host or an include, a pattern that matches nothing yet would get a false warning.
	var matched []string
	if pattern := e.WrittenPattern(); isLiteral(pattern) && p.writes.Inventory+p.writes.AnyName == "" {
		matched, _ = p.Outline.Match(pattern) // the play itself reports a bad pattern
	}
	if len(matched) == 0 {
		for n := range playbook.Walk(e.Play.Nodes()) {
			p.writes.Add(n)
		}
		return nil
	}
	first := []*ledger.Host{p.Ledger.Host(matched[0])}
	b, err := p.Outline.Preview(e, first)
	if err != nil {
		p.writes.AnyName = "an earlier play"
		return nil // the play itself reports it, if it is still wrong by then
	}
	suspects := p.mayUsePlugins(e.Play, matched)
	for coming := range From(b, nil, first, &p.writes) {
		n := coming.Step.Node()
		if !coming.Certain || n.Kind != playbook.Task || n.Get(playbook.When) != nil || !isLiteral(n.Values(playbook.Tags)) {
			continue
		}
		if err := cmp.Or(p.checkConnection(b.Play, n, matched[:1], suspects), p.CheckPlugins(n)); err != nil {
			return err
		}
	}
	return nil
}

// mayUsePlugins gives those of a play's hosts whose connection may be a plugin.
func (p *Preflight) mayUsePlugins(play *playbook.Play, hosts []string) []string {
	inPlayVars := slices.ContainsFunc(play.Vars, func(d *templating.Dict) bool { return isPlugin(d.Value(connectionVariable)) })
	if inPlayVars || isPlugin(p.Config.Text(config.Connection)) {
		return hosts
	}
	return slices.DeleteFunc(slices.Clone(hosts), func(name string) bool { return !p.usesPlugin(name) })
}

// usesPlugin reports whether a host's own variables name a connection plugin.
func (p *Preflight) usesPlugin(host string) bool {
	own, _ := p.Store.Scope(&vars.Host{Name: host}).Winner(connectionVariable)
	return isPlugin(own.Value)
}

// isPlugin reports whether a connection is given outright, and is not one of playhead's.
func isPlugin(connection any) bool {
	return connection != nil && isLiteral(connection) && !route.Known(templating.Str(connection))
}

func isLiteral(v any) bool { return !strings.Contains(templating.Str(v), "{") }

func (p *Preflight) checkConnection(play *outline.Play, n *playbook.Node, first, hosts []string) error {
	if n.Module.Hostless || n.Loop != nil || p.writes.AnyName+p.writes.Inventory+p.writes.Names[connectionVariable] != "" {
		return nil
	}
	if delegate := n.Get(playbook.DelegateTo); delegate != nil {
		if !isLiteral(delegate.Value) || !p.usesPlugin(templating.Str(delegate.Value)) {
			return nil
		}
		hosts = first
	} else if keyword := n.Get(playbook.Connection); keyword != nil && isPlugin(keyword.Value) {
		hosts = first
	} else if n.Get(playbook.RunOnce) != nil {
		return nil
	}
	for _, name := range hosts {
		rt, err := p.Previewer.Route(play, n, p.Store.Host(name))
		if err != nil {
			continue
		}
		if unusable, ok := errors.AsType[*route.Unusable](rt.Connect()); ok && rt.Connection.Written == "" {
			return connectionError(n, rt, unusable.Cause)
		}
	}
	return nil
}

func connectionError(n *playbook.Node, rt *route.Route, cause error) error {
	machine, hint := rt.Host, "leave such hosts out, as with --limit '!"+rt.Host+"'"
	if rt.Delegated() {
		machine, hint = "its delegate "+rt.Machine(), ""
	}
	message := fmt.Sprintf("the connection plugin '%s', which the task '%s' uses to reach %s, cannot be used: %v", rt.Connection.Value, n.Title(), machine, cause)
	return &playbook.Error{At: n, Cause: templating.Error{Pos: templating.Pos(rt.Connection.Pos), Msg: message, Hint: hint}}
}

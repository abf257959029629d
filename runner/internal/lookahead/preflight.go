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
	// Sure holds, after Check, the tasks that are sure to be reached.
	Sure []*playbook.Node
	// CheckPlugins fails if a task's templates need an Ansible that is missing.
	CheckPlugins func(*playbook.Node) error
	IsForWindows func(playbook.Module) bool

	writes Writes
}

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
	if isLiteral(e.WrittenPattern()) && p.writes.Inventory+p.writes.AnyName == "" {
		matched, _ = p.Outline.Match(e.MatchablePattern()) // the play itself reports a bad pattern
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
		p.Sure = append(p.Sure, n)
	}
	return nil
}

// pluginSetting is a way to name a plugin that a route may need.
type pluginSetting struct {
	variable string
	keyword  playbook.Key // -1 if there is none
	setting  config.Name
	isOwn    func(name string) bool // playhead needs no plugin for it
}

var pluginSettings = []pluginSetting{
	{"ansible_connection", playbook.Connection, config.Connection, route.Known},
	{"ansible_become_method", playbook.BecomeMethod, config.BecomeMethod, route.KnownBecome},
	{"ansible_shell_type", -1, "", func(name string) bool { return !route.IsWindowsShell(name) }},
}

// isPlugin reports whether a value is given outright, and is not one of playhead's.
func (s pluginSetting) isPlugin(v any) bool {
	return v != nil && v != "" && isLiteral(v) && !s.isOwn(templating.Str(v))
}

// mayUsePlugins gives those of a play's hosts whose route may need a plugin.
func (p *Preflight) mayUsePlugins(play *playbook.Play, hosts []string) []string {
	for _, s := range pluginSettings {
		inPlayVars := slices.ContainsFunc(play.Vars, func(d *templating.Dict) bool { return s.isPlugin(d.Value(s.variable)) })
		if inPlayVars || s.isPlugin(p.Config.Setting(s.setting).Value) {
			return hosts
		}
	}
	return slices.DeleteFunc(slices.Clone(hosts), func(name string) bool { return !p.usesPlugin(name) })
}

// usesPlugin reports whether a host's own variables name a plugin.
func (p *Preflight) usesPlugin(host string) bool {
	scope := p.Store.Scope(&vars.Host{Name: host})
	return slices.ContainsFunc(pluginSettings, func(s pluginSetting) bool {
		own, _ := scope.Winner(s.variable)
		return s.isPlugin(own.Value)
	})
}

// namesPlugin reports whether a task's keywords name a plugin.
func namesPlugin(n *playbook.Node) bool {
	return slices.ContainsFunc(pluginSettings, func(s pluginSetting) bool {
		return s.keyword >= 0 && n.Get(s.keyword) != nil && s.isPlugin(n.Get(s.keyword).Value)
	})
}

func isLiteral(v any) bool { return !strings.Contains(templating.Str(v), "{") }

func (p *Preflight) checkConnection(play *outline.Play, n *playbook.Node, first, hosts []string) error {
	mayBeSet := func(s pluginSetting) bool { return p.writes.Names[s.variable] != "" }
	if n.Module.Hostless || n.Loop != nil || p.writes.AnyName+p.writes.Inventory != "" || slices.ContainsFunc(pluginSettings, mayBeSet) {
		return nil
	}
	forWindows := p.IsForWindows(n.Module)
	if delegate := n.Get(playbook.DelegateTo); delegate != nil {
		if !isLiteral(delegate.Value) || !forWindows && !p.usesPlugin(templating.Str(delegate.Value)) {
			return nil
		}
		hosts = first
	} else if namesPlugin(n) || forWindows {
		hosts = first
	} else if n.Get(playbook.RunOnce) != nil {
		return nil
	}
	for _, name := range hosts {
		rt, err := p.Previewer.Route(play, n, p.Store.Host(name))
		if err != nil {
			continue
		}
		err = rt.Connect()
		if unusable, ok := errors.AsType[*route.Unusable](err); ok && unusable.Given.Written == "" {
			return connectionError(n, rt, unusable)
		}
		if forWindows && err == nil && rt.ByAnsible == "" {
			return &playbook.Error{At: n, Cause: templating.Error{
				Pos: n.Pos, Msg: "'" + n.Action + "' is a module for Windows, and " + rt.Machine() + " is reached as a POSIX host",
				Hint: "set ansible_connection to winrm or psrp, or ansible_shell_type to powershell or cmd",
			}}
		}
	}
	return nil
}

func connectionError(n *playbook.Node, rt *route.Route, unusable *route.Unusable) error {
	machine, hint := rt.Host, "leave such hosts out, as with --limit '!"+rt.Host+"'"
	if rt.Delegated() {
		machine, hint = "its delegate "+rt.Machine(), ""
	}
	message := fmt.Sprintf("%s, which the task '%s' uses to reach %s, cannot be used: %v", unusable.What, n.Title(), machine, unusable.Cause)
	return &playbook.Error{At: n, Cause: templating.Error{Pos: templating.Pos(unusable.Given.Pos), Msg: message, Hint: hint}}
}

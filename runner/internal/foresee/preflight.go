package foresee

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/runner/internal/config"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/route"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// This file refuses, before any host is changed, a task that needs what playhead lacks. A wrong refusal would stop a
// playbook that works, so whatever is in doubt is left to fail at its task.

const connectionVariable = "ansible_connection"

// isPlugin reports whether a connection is given outright, and is not one of playhead's.
func isPlugin(connection any) bool {
	return connection != nil && isLiteral(connection) && !route.Known(templating.Str(connection))
}

func isLiteral(v any) bool { return !strings.Contains(templating.Str(v), "{") }

func noConnection(n *playbook.Node, s event.Setting, whose string, cause error, advice string) error {
	return &playbook.Error{At: n, Cause: templating.Error{
		Pos: templating.Pos(s.Pos), Msg: "the connection plugin '" + s.Value + "', which the task '" + n.Title() + "' uses" + whose + ", cannot be used: " + cause.Error(),
		Hint: advice,
	}}
}

// Preflight goes through the tasks that every host of a play is sure to reach, unless it fails first.
func (s *Seer) Preflight() error {
	if s.project.StartAt != "" {
		return nil
	}
	d, firstDir := newDoubt(), ""
	for _, e := range slices.Concat(s.project.Plays()...) {
		if firstDir == "" {
			firstDir = e.Play.Dir
			_ = s.project.Store.Inventory().AddVarsDir(firstDir) // the play itself reports a bad file
		}
		// Reading another folder's group_vars now would give them to the plays before it.
		d.anyName = d.anyName || e.Play.Dir != firstDir || len(e.Play.Prompts) > 0
		scout := &scout{seer: s, project: s.project, play: s.project.Peek(e), doubt: d}
		if err := scout.through(); err != nil {
			return err
		}
	}
	return nil
}

// scout is preflight within one play.
type scout struct {
	seer     *Seer
	project  *outline.Outline
	play     *outline.Play
	doubt    *doubt
	matched  []string
	suspects []string // those of matched whose connection may be a plugin
	ended    bool     // the hosts may have left the play
}

func (s *scout) through() error {
	// After add_host or an include, a pattern that matches nothing yet would get a false warning.
	patterns, _ := s.play.Written.Option("hosts")
	if isLiteral(patterns) && !s.doubt.inventory && !s.doubt.anyName {
		var parts []string
		for _, pattern := range playbook.List(patterns) {
			parts = append(parts, templating.Str(pattern))
		}
		s.matched, _ = s.project.Match(strings.Join(parts, ",")) // the play itself reports a bad pattern
	}
	everyone := isPlugin(s.project.Config.Text(config.Connection)) ||
		slices.ContainsFunc(s.play.Written.Vars, func(d *templating.Dict) bool { return isPlugin(d.Value(connectionVariable)) })
	for _, name := range s.matched {
		if everyone || s.usesPlugin(name) {
			s.suspects = append(s.suspects, name)
		}
	}
	gather, _ := s.play.Written.Option("gather_facts")
	if on, _ := templating.Bool(gather); on || gather == nil && s.project.Config.Text(config.Gathering) == "implicit" {
		if err := s.visit([]*playbook.Node{s.play.Written.Gather}, true); err != nil {
			return err
		}
	}
	return s.visit(s.play.Written.Nodes(), true)
}

// usesPlugin reports whether a host's own variables name a connection plugin.
func (s *scout) usesPlugin(host string) bool {
	own, _ := s.project.Store.Scope(&vars.Host{Name: host}).Winner(connectionVariable)
	return isPlugin(own.Value)
}

func (s *scout) visit(nodes []*playbook.Node, sure bool) error {
	for _, n := range nodes {
		if n.Holds() {
			if err := cmp.Or(s.visit(n.Tasks, sure), s.visit(n.Rescue, false), s.visit(n.Always, sure)); err != nil {
				return err
			}
			continue
		}
		if sure && s.reached(n) {
			if err := cmp.Or(s.checkConnection(n), s.seer.plugins.CheckPlugins(n)); err != nil {
				return err
			}
		}
		s.doubt.pass(n, nil)
		s.ended = s.ended || n.Kind == playbook.Meta && strings.HasPrefix(n.MetaAction(), "end_")
	}
	return nil
}

func (s *scout) reached(n *playbook.Node) bool {
	if n.Kind != playbook.Task || s.ended || len(s.matched) == 0 || n.Get(playbook.When) != nil || !isLiteral(n.Values(playbook.Tags)) {
		return false
	}
	tags, _ := s.play.TagsOf(n)
	return s.project.Tags.Want(tags)
}

func (s *scout) checkConnection(n *playbook.Node) error {
	if d := s.doubt; n.Module.Hostless || n.Loop != nil || d.anyName || d.inventory || d.names[connectionVariable] {
		return nil
	}
	hosts := s.suspects
	if delegate := n.Get(playbook.DelegateTo); delegate != nil {
		if !isLiteral(delegate.Value) || !s.usesPlugin(templating.Str(delegate.Value)) {
			return nil
		}
		hosts = s.matched[:1]
	} else if keyword := n.Get(playbook.Connection); keyword != nil && isPlugin(keyword.Value) {
		hosts = s.matched[:1]
	} else if n.Get(playbook.RunOnce) != nil {
		return nil
	}
	for _, name := range hosts {
		rt, err := s.seer.looker.Route(s.play, n, s.project.Store.Host(name))
		if err != nil {
			continue
		}
		unusable, ok := errors.AsType[*route.Unusable](rt.Connect())
		if !ok || rt.Connection.Written != "" {
			continue
		}
		if rt.Delegated() {
			return noConnection(n, rt.Connection, " to reach its delegate "+rt.Machine(), unusable.Cause, "")
		}
		return noConnection(n, rt.Connection, " to reach "+name, unusable.Cause, "leave such hosts out, as with --limit '!"+name+"'")
	}
	return nil
}

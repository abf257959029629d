package schedule

import (
	"errors"
	"maps"
	"strings"

	"playhead/runner/internal/hazard"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// doubt is what the tasks that have not run yet may change. A forecast that reads any of it is not sure.
type doubt struct {
	names     map[string]bool
	anyName   bool // a task may define variables whose names cannot be known
	inventory bool
	gathered  map[*vars.Host]bool // the hosts that will have facts
	anyFacts  bool
}

func (d *doubt) clone() *doubt {
	own := *d
	own.names, own.gathered = maps.Clone(d.names), maps.Clone(d.gathered)
	return &own
}

// pass adds what a task may do for some hosts.
func (d *doubt) pass(n *playbook.Node, hosts []*host) {
	if register := n.Get(playbook.Register); register != nil {
		mark(&d.names, templating.Str(register.Value))
	}
	switch name := n.Module.Name; {
	case name == "set_fact":
		for key := range n.Args.All() {
			mark(&d.names, templating.Str(key))
			d.anyName = d.anyName || !playbook.IsVariableName(templating.Str(key)) || key == playbook.RawParams
		}
	case name == "add_host" || name == "group_by" || name == "meta" && n.MetaAction() == "refresh_inventory":
		d.inventory = true
	case hazard.IsSetup(name) && n.Get(playbook.DelegateFacts) == nil:
		for _, h := range hosts {
			mark(&d.gathered, h.vars)
		}
	case hazard.IsSetup(name) || strings.HasSuffix(name, "_facts") || name == "getent":
		d.anyFacts = true
	case name == "include_vars":
		d.anyName = true
	case n.IsInclude() || n.Module.Foreign || n.Dynamic != nil:
		d.anyName, d.anyFacts = true, true
	}
}

func (d *doubt) willHaveFacts(h *vars.Host) bool { return d.anyFacts || d.gathered[h] || h.Gathered() }

// touches reports whether work reads something doubtful.
func (d *doubt) touches(scope *vars.Scope, work func(*vars.Scope) error) bool {
	touched := false
	err := work(scope.Traced(func(h *vars.Host, name string, found bool) {
		touched = touched || d.names[name] || !found && d.anyName ||
			d.inventory && (name == "groups" || name == "group_names" || name == "hostvars") ||
			(d.anyFacts || d.gathered[h]) && (name == "ansible_facts" || hazard.IsFact(name) && !found)
	}))
	return touched || errors.Is(err, templating.ErrEffect)
}

// weigh marks the parts of a sight that cannot be trusted. With no doubt, only a lookup that was held back counts.
func (d *doubt) weigh(s *sight) {
	if d == nil {
		held := errors.Is(s.err(), templating.ErrEffect)
		s.loopUnsure, s.routeUnsure, s.whenUnsure, s.argsUnsure = held && s.route == nil, held && s.routeErr != nil, held, held
		return
	}
	j, n := s.job, s.job.node
	if n.Loop != nil && j.index == 0 {
		s.loopUnsure = d.touches(s.scope, func(scope *vars.Scope) error { _, err := j.items(scope); return err })
	}
	s.whenUnsure = d.touches(s.scope, func(scope *vars.Scope) error { _, _, err := j.holds(n.Values(playbook.When), scope); return err })
	s.routeUnsure = d.touches(s.scope, func(scope *vars.Scope) error { _, err := j.keyword(playbook.DelegateTo, scope); return err })
	if s.routeUnsure || s.loopUnsure && s.route == nil {
		s.argsUnsure = true
		return
	}
	s.argsUnsure = d.touches(s.scope, func(scope *vars.Scope) error {
		_, err := j.arguments(&turn{scope: scope, module: s.module})
		return err
	})
	if !s.argsUnsure {
		return
	}
	s.known = templating.NewDict()
	for key, written := range n.Args.All() {
		var v any
		var err error
		if !d.touches(s.scope, func(scope *vars.Scope) error { v, err = j.env.Render(written, scope); return err }) && err == nil {
			s.known.Set(key, v)
		}
	}
}

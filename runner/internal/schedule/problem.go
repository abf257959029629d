package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"playhead/runner/event"
	"playhead/runner/internal/hazard"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// problem places a failure that is not the module's own.
func (j *job) problem(o *outcome) *event.Problem {
	if o.err == nil || o.unreachable {
		return nil
	}
	p := j.Stream.Problem(o.err, j.node, j.host.name)
	if o.turn.hidden && !isUndefined(o.err) {
		p.Message, p.Hint = "the task failed, and no_log hides why", ""
		return p
	}
	if owner, fact := hazard.MissingFact(o.err); owner != nil && !owner.Gathered() {
		p.Message = fmt.Sprintf("'%s' is not among %s's facts, because none were gathered for %s", fact, owner.Name, owner.Name)
		p.Hint = "gather them first, with gather_facts: true or the setup module"
		if owner != j.host.vars {
			p.Hint = "gather first with setup, delegate_to: " + owner.Name + ", delegate_facts: true"
		}
	} else if placed, ok := errors.AsType[*templating.Error](o.err); ok && placed.Missing != nil && len(placed.Missing.Path) == 1 {
		name := placed.Missing.Name
		if owner, ok := placed.Missing.Owner.(*vars.Scope); ok {
			if p.Hint = cmp.Or(j.elsewhere(o, owner, name), p.Hint); owner.Lacks(name) != "" {
				p.Message = owner.Host().Name + " has no variable '" + name + "'"
			}
		} else if strings.HasPrefix(p.Message, "hostvars[") {
			p.Message = "hostvars has no host named '" + name + "'"
		}
	}
	return p
}

// elsewhere says which other host holds a variable that owner lacks.
func (j *job) elsewhere(o *outcome, owner *vars.Scope, name string) string {
	holders := j.Store.Holders(name)
	if rt := o.turn.route; rt != nil && rt.Delegated() && owner.Host() == j.host.vars {
		if _, has := rt.Vars.Winner(name); has {
			return fmt.Sprintf("the delegate %s has '%s', but a delegated task uses %s's variables; write hostvars['%s'].%s", rt.Target, name, j.host.name, rt.Target, name)
		}
	}
	if holders == nil {
		holders = j.Store.Declarers(name)
	}
	if holders == nil {
		return ""
	}
	return fmt.Sprintf("'%s' is held by %s; write hostvars['%s'].%s", name, event.Names(holders), holders[0], name)
}

package turn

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

// Problem places a failure that is not the module's own, and one that is if there is a hint for it.
func (s *HostTask) Problem(o *Outcome) *event.Problem {
	if o.Verdict.Unreachable || o.Err == nil && !o.Verdict.Failed {
		return nil
	}
	hint := s.aboutModule(o)
	if o.Err == nil && hint == "" {
		return nil
	}
	s.showTemplate(o)
	p := s.stream().Problem(cmp.Or(o.Err, errors.New(o.Message())), s.Node, s.Host.Name)
	p.Hint = cmp.Or(hint, p.Hint)
	switch {
	case IsUndefined(o.Err) && (!o.Turn.Hidden || missesVariable(o.Err)):
		s.explainUndefined(o, p)
	case o.Turn.Hidden:
		p.Message, p.Hint = "the task failed, and no_log hides why", ""
	}
	return p
}

// missesVariable tells an undefined variable from a missing key, whose name may have come from a secret.
func missesVariable(err error) bool {
	placed, _ := errors.AsType[*templating.Error](err)
	_, ofAHost := placed.Missing.Owner.(*vars.Scope)
	return ofAHost && len(placed.Missing.Path) == 1
}

// showTemplate sends the template that an error lies in, so that it can be shown at that line.
func (s *HostTask) showTemplate(o *Outcome) {
	placed, ok := errors.AsType[*templating.Error](o.Err)
	if !ok || o.Turn.Hidden || placed.Pos.File == s.Node.Pos.File {
		return
	}
	source := s.sourceFile(o.Turn)
	isSource := source != nil && source.Path == s.stream().Place(placed.Pos).File
	if isSource || strings.HasSuffix(placed.Pos.File, ".j2") {
		s.stream().Template(placed.Pos.File)
	}
}

// lackedFactsOf keeps its answer once that is true, so that a failure keeps its cause after the operator has gathered the facts.
func (o *Outcome) lackedFactsOf(host *vars.Host) bool {
	if !o.lackedFacts && !host.Gathered() {
		o.lackedFacts = true
	}
	return o.lackedFacts
}

func (s *HostTask) explainUndefined(o *Outcome, p *event.Problem) {
	if owner, fact := hazard.MissingFact(o.Err); owner != nil && o.lackedFactsOf(owner) {
		p.Message = fmt.Sprintf("'%s' is not among %s's facts, because none were gathered for %s", fact, owner.Name, owner.Name)
		p.Hint = "gather them first, with gather_facts: true or the setup module"
		if owner != s.Host.Vars {
			p.Hint = "gather first with setup, delegate_to: " + owner.Name + ", delegate_facts: true"
		}
		return
	}
	placed, _ := errors.AsType[*templating.Error](o.Err)
	name := placed.Missing.Name
	owner, ofAHost := placed.Missing.Owner.(*vars.Scope)
	if path := placed.Missing.Path; len(path) != 1 {
		if ofAHost && len(path) > 1 {
			p.Hint = cmp.Or(s.skippedResult(owner, path[0]), p.Hint)
		}
		return
	}
	if !ofAHost {
		if strings.HasPrefix(p.Message, "hostvars[") {
			p.Message = "hostvars has no host named '" + name + "'"
		}
		return
	}
	p.Hint = cmp.Or(s.skippedByStartAt(name), s.elsewhere(o.Turn, owner, name), s.unread(owner, name), p.Hint)
	if owner.Lacks(name) != "" {
		p.Message = owner.Host().Name + " has no variable '" + name + "'"
	}
}

// elsewhere says which other host holds a variable that owner lacks.
func (s *HostTask) elsewhere(t *Prepared, owner *vars.Scope, name string) string {
	if t.Delegated() && owner.Host() == s.Host.Vars {
		if _, has := t.Route.Vars.Winner(name); has {
			return fmt.Sprintf("the delegate %[1]s has '%[2]s', but a delegated task uses %[3]s's variables; write hostvars['%[1]s'].%[2]s", t.Route.Target, name, s.Host.Name)
		}
	}
	store := s.preparer().store
	holders := store.Holders(name)
	if holders == nil {
		holders = store.Declarers(name)
	}
	if holders == nil {
		return ""
	}
	return fmt.Sprintf("'%s' is held by %s; write hostvars['%s'].%s", name, event.Names(holders), holders[0], name)
}

package turn

import (
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// variables is the part of an outcome's effects that the rest of its own task can see.
func (o *Outcome) variables() *ledger.Effects {
	e := &ledger.Effects{Verdict: o.Verdict, Result: o.Result, Vars: o.Control.Vars, Templates: o.Control.Templates}
	traits := Traits(o.Turn.Module)
	facts, _ := o.Result.Value("ansible_facts").(*templating.Dict)
	if facts == nil || o.Verdict.Skipped || traits.Has(spec.Prints) {
		return e
	}
	if e.Vars == nil || o.Control.Cacheable {
		e.Facts = facts
	}
	e.Gathered = traits.Has(spec.GathersFacts)
	return e
}

// Effects is all that an outcome does to the run.
func (s *HostTask) Effects(o *Outcome) *ledger.Effects {
	t, n := o.Turn, s.Node
	e := o.variables()
	e.Module, e.Hidden, e.Notify, e.Join, e.Stats = t.Module.Name, t.Hidden, o.Notify, o.Control.Join, o.Control.Stats
	if t.Delegated() && !t.Module.Hostless {
		e.Machine = t.Route.Machine()
	}
	if rt := t.Route; rt != nil && rt.Delegate.Value != "" && rt.FactsTo == rt.Target && (rt.Target != s.Host.Name || n.Get(playbook.DelegateFacts) != nil) {
		e.FactsTo = rt.Target
	}
	e.Private = t.Private || t.Delegated() || s.Task.Once != ledger.ForEach
	rescuable := s.Host.Position.Rescuable()
	if rescuable && o.Verdict.Trouble() {
		e.FailedTask = s.failedTask(t)
	}
	if !rescuable && !s.keepsResult() {
		e.Result = nil
	}
	if o.Registered != nil {
		e.Result = Overlaid(e.Result, templating.DictOf(ledger.RegisteredKey, o.Registered))
	}
	if n.IsInclude() && !o.Verdict.Skipped && !o.Verdict.Trouble() {
		e.Include = t.Include()
	}
	return e
}

// Include is what an include's turn asks for.
func (t *Prepared) Include() *ledger.Include {
	return &ledger.Include{Args: t.Args, Params: t.Locals, Item: t.Item}
}

// Writes lists the variables that an outcome would set.
func (s *HostTask) Writes(o *Outcome) *templating.Dict {
	e := o.variables()
	written := templating.NewDict()
	if !e.Verdict.Trouble() {
		written = Overlaid(vars.Harmless(e.Facts), e.Vars).Clone()
	}
	if name := s.Node.RegisteredName(); name != "" {
		written.Set(name, o.Result)
	}
	return Overlaid(written, o.Registered)
}

// keepsResult reports whether anything reads a turn's result once the turn is over.
func (s *HostTask) keepsResult() bool {
	return s.Node.Get(playbook.Register) != nil || s.Loops() && s.Task.readsOwnResult()
}

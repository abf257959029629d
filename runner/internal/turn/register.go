package turn

import (
	"slices"

	"playhead/runner/internal/ledger"
	"playhead/runner/internal/vars"
	"playhead/runner/internal/view"
	"playhead/templating"
)

// This file has what ansible-core 2.21 adds to register: the variable _task, and a mapping of names to expressions.

const ownResult = "_task"

// gainResult adds to gained the variables by which a task reads its own result.
func (s *HostTask) gainResult(gained *templating.Dict, e *ledger.Effects, scope *vars.Scope) {
	if name := s.Node.RegisteredName(); name != "" {
		gained.Set(name, e.Registered(func() *templating.Dict { return e.Result }))
	}
	if s.Task.readsOwnResult() {
		gained.Set(ownResult, e.Registered(func() *templating.Dict { return s.describeResult(e, false) }))
	}
	expressions := s.Node.RegisteredExpressions()
	if expressions == nil {
		return
	}
	p := newProjection(expressions, view.Quiet(s.Env), scope.Traced(nil).With(gained))
	for _, name := range s.Node.Registers() {
		if e.Unknown.From != "" {
			gained.Set(name, e.Unknown)
		} else if v, err := p.evaluate(name); err == nil { // an error counts only once the task has ended
			gained.Set(name, v)
		}
	}
}

// describeResult is _task, after a turn. loopEnded says that no item follows.
func (s *HostTask) describeResult(e *ledger.Effects, loopEnded bool) *templating.Dict {
	described := templating.DictOf("result", e.Result, "polymorphic_result", e.Result)
	if !s.Loops() {
		if e.Result.Value("skipped_reason") != nil { // a loop without items
			described.Set("loop_result", e.Result)
		}
		return described
	}
	soFar := ledger.Cell{Looped: true, Turns: append(slices.Clip(s.earlier), &ledger.Turn{Effects: e})}
	whole := soFar.Result()
	described.Set("loop_result", whole)
	if loopEnded {
		described.Set("polymorphic_result", whole)
	}
	return described
}

// Register works out the expressions of a register that is a mapping, after the task's last turn. One that fails
// fails the task, unless that was skipped or has failed already: then its variable is null.
func (s *HostTask) Register(o *Outcome) {
	expressions := s.Node.RegisteredExpressions()
	if expressions == nil {
		return
	}
	own := templating.DictOf(ownResult, s.describeResult(o.variables(), true))
	p := newProjection(expressions, s.Env, o.Turn.Scope.With(Overlaid(o.Control.Vars, own)))
	o.Registered = templating.NewDict()
	for _, name := range s.Node.Registers() {
		v, err := p.evaluate(name)
		o.Registered.Set(name, v)
		if err != nil && !o.Verdict.Skipped && !o.Verdict.Trouble() {
			o.Result = o.Result.Clone() // another variable may hold it
			o.Fail(err)
			s.Complete(o)
		}
	}
}

// projection is a scope in which each name of a register's mapping has the value of its expression. In its own
// expression a name has the value that it had before.
type projection struct {
	*vars.Scope
	expressions *templating.Dict
	env         *templating.Env
	values      map[string]any
	failures    map[string]error
	open        map[string]bool
}

func newProjection(expressions *templating.Dict, env *templating.Env, scope *vars.Scope) *projection {
	return &projection{
		Scope: scope, expressions: expressions, env: env,
		values: map[string]any{}, failures: map[string]error{}, open: map[string]bool{},
	}
}

func (p *projection) evaluate(name string) (any, error) {
	if _, done := p.values[name]; !done {
		p.open[name] = true
		p.values[name], p.failures[name] = p.env.Eval(p.expressions.Value(name), p)
		delete(p.open, name)
	}
	return p.values[name], p.failures[name]
}

// Lookup implements templating.Scope.
func (p *projection) Lookup(name string) (any, bool) {
	if p.expressions.Value(name) == nil || p.open[name] {
		return p.Scope.Lookup(name)
	}
	v, err := p.evaluate(name)
	return templating.Data{Value: v}, err == nil
}

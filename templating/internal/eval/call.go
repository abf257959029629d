package eval

import (
	"playhead/templating/internal/filter"
	"playhead/templating/internal/python"
	"playhead/templating/internal/syntax"
	"playhead/templating/internal/value"
	"playhead/templating/internal/vault"
)

func (st *state) arguments(a *syntax.Args) python.Args {
	args := python.Args{Positional: st.evalAll(a.Positional)}
	if a.Star != nil {
		args.Positional = append(args.Positional, value.Items(st.eval(a.Star))...)
	}
	if len(a.Named) > 0 || a.StarStar != nil {
		args.Named = value.NewDict()
	}
	for _, named := range a.Named {
		args.Named.Set(named.Name, st.eval(named.Value))
	}
	if a.StarStar != nil {
		more, ok := value.Defined(st.eval(a.StarStar)).(*value.Dict)
		if !ok {
			value.Fail("** takes a dictionary")
		}
		value.Update(args.Named, more)
	}
	return args
}

func (st *state) call(e *syntax.Call, caller *macro) any {
	callee := st.eval(e.Of)
	outer := st.inLookup
	if _, ok := callee.(lookupFunction); ok {
		st.inLookup = true
	}
	args := st.arguments(&e.Args)
	st.inLookup, st.at = outer, e.At
	if caller != nil {
		args.Named = args.Named.Clone()
		args.Named.Set("caller", caller)
	}
	if st.template.SharesLiterals {
		args = copyLiterals(args)
	}
	switch callee := callee.(type) {
	case *value.Undefined:
		return callee
	case *python.Function:
		return st.builtin(callee.Builtin, callee.Name, callee.Self, args)
	}
	return st.callObject(callee, args)
}

// callObject calls a macro, a block, a recursive loop or a lookup.
func (st *state) callObject(callee any, args python.Args) (result any) {
	frame := st.frame
	out := st.out
	template := st.template
	inheritance := st.inheritance
	defer func() { st.frame, st.out, st.template, st.inheritance = frame, out, template, inheritance }()
	defer st.deferFailure(&result, st.depth)
	callable, ok := callee.(python.Callable)
	if !ok {
		value.Fail("a value of type '%s' cannot be called", value.TypeName(callee))
	}
	return st.callResult(callable.Call(st, args))
}

func copyLiterals(args python.Args) python.Args {
	for i, arg := range args.Positional {
		args.Positional[i] = value.CopyLiterals(arg)
	}
	for name, arg := range args.Named.All() {
		args.Named.Set(name, value.CopyLiterals(arg))
	}
	return args
}

func (st *state) apply(e *syntax.Apply, input any) any {
	args := st.arguments(&e.Args)
	st.at = e.At
	if e.Test {
		return st.Test(e.Name, input, args)
	}
	if e.Name == "join" {
		st.expectList(e.Of, input)
	}
	return st.Filter(e.Name, input, args)
}

// Filter implements python.Engine.
func (st *state) Filter(name string, input any, args python.Args) any {
	// map calls one filter for each of many items.
	if name != st.lastFilter.name {
		st.lastFilter.name = name
		st.lastFilter.builtin = filter.Filter(name)
		if st.isOverridden("filter", name) {
			st.lastFilter.builtin = nil
		}
	}
	b := st.lastFilter.builtin
	if b == nil {
		return st.pluginFilter("filter", name, input, args, filter.FilterNames)
	}
	result := st.builtin(b, name, input, args)
	if fallback, ok := result.(python.Fallback); ok {
		return st.fallBack(fallback, func() any { return st.pluginFilter("filter", fallback.Plugin, input, args, filter.FilterNames) })
	}
	return result
}

// Test implements python.Engine.
func (st *state) Test(name string, input any, args python.Args) any {
	b := filter.Test(name)
	if b == nil || st.isOverridden("test", name) {
		return st.pluginFilter("test", name, input, args, filter.TestNames)
	}
	return st.builtin(b, name, input, args)
}

// Warn implements python.Engine.
func (st *state) Warn(msg string) { st.warn(st.place().Pos(), msg) }

// Vault implements python.Engine.
func (st *state) Vault() *vault.Vault { return st.env.Vault }

func (st *state) builtin(b *python.Builtin, name string, self any, args python.Args) (result any) {
	defer st.deferFailure(&result, st.depth)
	st.countSteps(1)
	st.nest()
	result = st.countSize(st.callRemembering(b, name, self, args))
	if name != "range" { // only a range that no call has handed on stays one
		result = st.callResult(result)
	}
	return st.withPosition(st.trackSecrets(result, self, args))
}

// callResult is what the template gets of the result of a call.
func (st *state) callResult(result any) any {
	switch result.(type) {
	case value.Data:
		return value.Binding{}.Bind(result)
	case value.Range:
		return value.Items(result)
	}
	if st.template != nil && st.template.SharesLiterals {
		return value.CopyLiterals(result)
	}
	return result
}

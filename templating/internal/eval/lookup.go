package eval

import (
	"path/filepath"
	"slices"

	"playhead/templating/internal/lookup"
	"playhead/templating/internal/python"
	"playhead/templating/internal/syntax"
	"playhead/templating/internal/value"
)

// lookupFunction is lookup, query or q.
type lookupFunction struct{ wantList bool }

func (f lookupFunction) Call(engine python.Engine, args python.Args) any {
	st := engine.(*state)
	if len(args.Positional) == 0 {
		value.Fail("a lookup needs a name")
	}
	name := value.Str(args.Positional[0])
	args = python.Args{Positional: args.Positional[1:], Named: args.Named.Clone()}
	wantList := args.Named.Value("wantlist")
	onError := args.Named.Value("errors")
	for _, own := range []string{"wantlist", "errors", "allow_unsafe"} {
		args.Named.Delete(own)
	}
	found, failed := st.lookupOrIgnore(name, args, onError)
	switch {
	case f.wantList || value.Truth(wantList):
		return value.NewBuiltList(found)
	case failed:
		return nil
	case len(found) == 1:
		return found[0]
	case len(found) == 0 || slices.ContainsFunc(found, func(v any) bool { return value.TypeName(v) != "str" }):
		return found
	}
	return python.Join(found, ",", value.Str)
}

func (st *state) lookupOrIgnore(name string, args python.Args, onError any) (found []any, failed bool) {
	use := lookup.InTemplate
	if value.Equal(onError, "warn") || value.Equal(onError, "ignore") {
		use = lookup.IgnoringErrors
		outer := st.depth
		defer value.OnFailure(func(failure *value.Error) {
			st.checkCanceled()
			if value.UndefinedCause(failure) != nil || st.cannotDefer(failure) {
				panic(failure)
			}
			st.depth = outer
			found = []any{}
			failed = true
			if value.Equal(onError, "warn") {
				st.Warn("the lookup '" + name + "' failed: " + failure.Msg)
			}
		})
	}
	return st.lookup(name, args, use), false
}

func (st *state) lookup(name string, args python.Args, use lookup.Use) []any {
	st.countSteps(100)
	if st.env.OnLookup != nil {
		st.env.OnLookup()
	}
	if !lookup.Has(name) || st.isOverridden("lookup", name) {
		return st.pluginLookup(name, args)
	}
	if st.env.Memory == nil || !lookupVaries(name) {
		return st.lookupOrFallBack(name, args, use)
	}
	args = python.Args{Positional: st.finalizeItems(args.Positional, 0), Named: st.finalize(args.Named.Clone(), 0).(*value.Dict)}
	ask := func() any { return st.finalizeItems(st.lookupOrFallBack(name, args, use), 0) }
	found, _ := st.env.Memory.answer([]any{lookup.ShortName(name), args.Positional, args.Named}, ask).([]any)
	return append([]any{}, found...) // a template may change the list
}

func (st *state) lookupOrFallBack(name string, args python.Args, use lookup.Use) []any {
	found := st.builtInLookup(name, args, use)
	if len(found) == 1 {
		if fallback, ok := found[0].(python.Fallback); ok {
			return st.fallBack(fallback, func() any { return st.pluginLookup(fallback.Plugin, args) }).([]any)
		}
	}
	return found
}

func (st *state) pluginLookup(name string, args python.Args) []any {
	found := st.plugin("lookup", name, args, lookup.Names)
	if items, ok := value.AsSequence(found); ok {
		return items
	}
	return []any{found}
}

func (st *state) builtInLookup(name string, args python.Args, use lookup.Use) []any {
	hadEffect := false
	defer func() {
		if hadEffect {
			st.env.noteEffect()
		}
	}()
	return lookup.Run(name, args, &lookup.Context{
		Stop: st.env.Stopping(), Engine: st, SearchPath: st.env.SearchPath, NoEffects: st.env.effectsForbidden(), HadEffect: &hadEffect,
		Action: st.env.Action, Use: use, Vars: st.vars, Setting: st.env.Setting, MatchHosts: st.env.MatchHosts, OnEnv: st.env.OnEnv,
		RenderFile: func(path string, options syntax.Options, vars *value.Dict) any {
			directories := append([]string{filepath.Dir(path)}, lookup.Candidates(st.env.SearchPath, "templates", ".")...)
			return st.renderFile(path, directories, st.scope, options, st.finalizeForText(vars.Clone()).(*value.Dict))
		},
	})
}

// Lookup gives the items of a with_NAME loop. The terms are unrendered; a single one that
// renders to a list is the list of terms.
func (e *Env) Lookup(name string, terms []any, named *value.Dict, s value.Scope) ([]any, error) {
	var about any
	if len(terms) > 0 {
		about = terms[0]
	}
	return runSafely(e, about, s, func(r *run, s value.Scope) []any {
		st := &state{run: r, scope: s, vars: value.ViewScope(s, r)}
		binding := value.Binding{Expander: r, Scope: s}
		args := python.Args{Positional: value.Items(binding.Bind(terms)), Named: binding.Bind(named).(*value.Dict)}
		if len(terms) == 1 && value.TypeName(terms[0]) != "list" && !value.IsUndefined(args.Positional[0]) {
			if items, ok := value.AsSequence(args.Positional[0]); ok {
				args.Positional = items
			}
		}
		if lookup.ShortName(name) == "first_found" {
			args.Positional = lookup.WithoutUndefined(args.Positional)
		}
		return r.finalizeItems(st.lookup(name, args, lookup.AsLoop), 0)
	})
}

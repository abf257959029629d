package eval

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync/atomic"

	"playhead/runner/lib/fqcn"
	"playhead/templating/internal/filter"
	"playhead/templating/internal/lookup"
	"playhead/templating/internal/python"
	"playhead/templating/internal/syntax"
	"playhead/templating/internal/value"
)

// ErrNoPlugin is what Plugins returns for a name that it does not know.
var ErrNoPlugin = errors.New("no such plugin")

// ErrAbsent is the cause of a failure because a plugin, or the Ansible that would run it, is not installed.
var ErrAbsent = errors.New("it needs Ansible")

// Plugins runs the filters, tests and lookups that are not built in.
type Plugins interface {
	// Has reports whether there may be such a plugin, without calling it.
	Has(ctx context.Context, kind, name string) bool
	// Replaces reports whether the playbook has a plugin of its own under a built-in's name. It is asked often.
	Replaces(ctx context.Context, kind, name string) bool
	Call(ctx context.Context, call PluginCall) (any, error)
}

// PluginCall is one call of a plugin.
type PluginCall struct {
	Kind, Name string
	Args       []any
	Named      *value.Dict
	Vars       value.Scope
	SearchPath []string
	State      *PluginState // may be nil
}

// PluginState holds what plugins keep from one call to the next. The zero value is empty.
type PluginState struct{ kept atomic.Pointer[io.Closer] }

// Take empties the state, and gives what it held, or nil.
func (s *PluginState) Take() io.Closer {
	if kept := s.kept.Swap(nil); kept != nil {
		return *kept
	}
	return nil
}

// Keep puts something in the state, in the place of what it held.
func (s *PluginState) Keep(kept io.Closer) {
	s.Close()
	s.kept.Store(&kept)
}

// Close ends what the state holds.
func (s *PluginState) Close() {
	if kept := s.Take(); kept != nil {
		_ = kept.Close() // nothing more is wanted of it
	}
}

// PluginUses returns what the templates in v call that is not built in.
func PluginUses(v any) []syntax.Use {
	var uses []syntax.Use
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			uses = append(uses, PluginUses(item)...)
		}
	case *value.Dict:
		return PluginUses(v.Values())
	case *value.Text:
		if !v.IsTemplate() {
			break
		}
		if parsed, _ := parsedTemplate(v); parsed != nil { // a text that cannot be parsed calls nothing
			uses = slices.DeleteFunc(syntax.Uses(parsed), isBuiltIn)
		}
	}
	return uses
}

func isBuiltIn(use syntax.Use) bool {
	switch use.Kind {
	case "filter":
		return filter.Filter(use.Name) != nil
	case "test":
		return filter.Test(use.Name) != nil
	}
	return lookup.Has(use.Name)
}

func (st *state) pluginFilter(kind, name string, input any, args python.Args, known func() []string) (result any) {
	defer st.deferFailure(&result, st.depth)
	all := python.Args{Positional: append([]any{input}, args.Positional...), Named: args.Named}
	return st.trackSecrets(st.plugin(kind, name, all, known), input, args)
}

func (st *state) plugin(kind, name string, args python.Args, known func() []string) any {
	if plugins := st.env.Plugins; plugins != nil && plugins.Has(st.env.Stopping(), kind, name) {
		call := PluginCall{
			Kind: kind, Name: name, Args: st.finalizeItems(args.Positional, 0), Named: st.finalize(args.Named.Clone(), 0).(*value.Dict),
			Vars: st.scope, SearchPath: st.env.SearchPath, State: st.env.PluginState,
		}
		result := st.env.Memory.answer([]any{kind, name, call.Args, call.Named}, func() any { return st.callPlugin(call, known) })
		return value.Binding{Expander: st.run}.Bind(result)
	}
	panic(st.noSuchPlugin(kind, name, known))
}

func (st *state) callPlugin(call PluginCall, known func() []string) any {
	if st.env.effectsForbidden() {
		value.Fail("the %s '%s': %w", call.Kind, call.Name, lookup.ErrEffect)
	}
	result, err := st.env.Plugins.Call(st.env.Stopping(), call)
	st.env.noteEffect()
	if errors.Is(err, ErrNoPlugin) {
		panic(st.noSuchPlugin(call.Kind, call.Name, known))
	}
	return value.Must(result, err)
}

func (st *state) noSuchPlugin(kind, name string, known func() []string) *value.Error {
	st.checkCanceled()
	return value.Errorf("there is no %s named '%s'%.0w", kind, name, ErrAbsent).WithHint(value.DidYouMean(fqcn.Base(name), known()))
}

// isOverridden reports whether the playbook's own plugin takes the place of a built-in.
func (st *state) isOverridden(kind, name string) bool {
	name = strings.TrimPrefix(name, "ansible.legacy.")
	return st.env.Plugins != nil && !strings.Contains(name, ".") && st.env.Plugins.Replaces(st.env.Stopping(), kind, name)
}

// fallBack has a plugin answer in a built-in's place. If that fails, it adds why the built-in did not.
func (st *state) fallBack(fallback python.Fallback, call func() any) (result any) {
	defer value.OnFailure(func(failure *value.Error) {
		if fallback.Otherwise == nil || !errors.Is(failure, ErrAbsent) {
			failure.Msg = fallback.Why + ", so it is left to Ansible: " + failure.Msg
			panic(failure)
		}
		result = *fallback.Otherwise
	})
	return call()
}

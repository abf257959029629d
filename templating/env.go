package templating

import (
	"playhead/templating/internal/eval"
	"playhead/templating/internal/lookup"
	"playhead/templating/internal/syntax"
)

var (
	// ErrEffect is the failure of a lookup or a plugin that is not run because Env.NoEffects is set.
	ErrEffect = lookup.ErrEffect
	// ErrNoPlugin is what Plugins returns for a name that it does not know.
	ErrNoPlugin = eval.ErrNoPlugin
	// ErrAbsent is what Plugins wraps if it cannot run any plugin.
	ErrAbsent = eval.ErrAbsent
)

// Plugins runs the filters, tests and lookups that are not built in. The kind is "filter",
// "test" or "lookup"; a filter's or test's input is the first argument. What it returns is data.
type Plugins = eval.Plugins

// PluginCall is one call of a plugin.
type PluginCall = eval.PluginCall

// Memory notes the answers that may differ from one asking to the next, and can give them again.
type Memory = eval.Memory

// PluginState holds what plugins keep from one call to the next.
type PluginState = eval.PluginState

// Env is what templates may use besides variables. It is cheap to copy, and its zero value
// works. Its methods never change their arguments, and their errors are *Error.
type Env = eval.Env

// Names returns the variable paths that an expression or a template reads, such as "result.rc".
func Names(expr *Text) []string { return eval.Names(expr) }

// PluginUse is a template's call of a filter, test or lookup that is not built in.
type PluginUse = syntax.Use

// PluginUses returns what the templates in v would ask of Plugins. It follows no variable.
func PluginUses(v any) []PluginUse { return eval.PluginUses(v) }

// Pitfall is a use of a value that is legal, but cannot be what its author meant.
type Pitfall = eval.Pitfall

// The kinds of Pitfall.
const (
	NoOutput   = eval.NoOutput
	TextAsList = eval.TextAsList
)

// SpellsList reports whether a value is text such as "['a', 'b']".
func SpellsList(v any) bool { return eval.SpellsList(v) }

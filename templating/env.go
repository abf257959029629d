package templating

import (
	"context"
	"strings"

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
type Env eval.Env

// Reader reads YAML as this run does.
func (e *Env) Reader() Reader { return Reader{e.Vault, e.Duplicate} }

// Stopping returns Context, or one that never ends.
func (e *Env) Stopping() context.Context { return e.evaluator().Stopping() }

func (e *Env) evaluator() *eval.Env { return (*eval.Env)(e) }

// Render renders every template in v. The result holds only nil, bool, numbers, dates, string,
// []any, *Dict and *Text without template markers, so rendering it again changes nothing.
// Omit is dropped from lists and dictionaries, and is returned only in place of the whole.
// Parts without templates are shared with v and with the variables: do not change the result.
func (e *Env) Render(v any, s Scope) (any, error) { return e.evaluator().Render(v, s) }

// Eval evaluates an expression without braces, given as a *Text; a string is data, and is refused.
// A {{ }} inside a quoted string becomes part of that string. Elsewhere it may give
// only trusted text, a number or a boolean. The result is like Render's.
func (e *Env) Eval(expr any, s Scope) (any, error) { return e.evaluator().Eval(expr, s) }

// Splice returns the text of an expression after Eval's rule for {{ }}.
func (e *Env) Splice(expr *Text, s Scope) (string, error) { return e.evaluator().Splice(expr, s) }

// Condition returns Python's truth of a boolean, or of an expression as Eval reads it.
// Text that reads as false, such as "no", is an error.
func (e *Env) Condition(cond any, s Scope) (bool, error) { return e.evaluator().Condition(cond, s) }

// Lookup gives the items of a with_NAME loop. The terms are unrendered; a single one that
// renders to a list is the list of terms.
func (e *Env) Lookup(name string, terms []any, kwargs *Dict, s Scope) ([]any, error) {
	return e.evaluator().Lookup(name, terms, kwargs, s)
}

// FindFile returns the absolute path of a file or directory, looking in each directory of SearchPath
// for subdir/name and then for name. Its error lists those places, and is fs.ErrNotExist.
func (e *Env) FindFile(subdir, name string) (string, error) {
	return lookup.Find(e.SearchPath, subdir, name)
}

// RenderFile renders a file as a template task with these arguments does. The file is parsed again only when it changes.
// It adds ansible_managed, template_path and the other template_ variables.
func (e *Env) RenderFile(path string, s Scope, args *Dict) (string, error) {
	text := func(name string) string {
		given, _ := AsString(args.Value(name))
		return given
	}
	trims, trimsGiven := Bool(args.Value("trim_blocks"))
	strips, _ := Bool(args.Value("lstrip_blocks"))
	options := syntax.Options{
		TrimBlocks: trims || !trimsGiven, LstripBlocks: strips,
		Newline:    strings.NewReplacer(`\n`, "\n", `\r`, "\r").Replace(text("newline_sequence")),
		BlockStart: text("block_start_string"), BlockEnd: text("block_end_string"),
		VariableStart: text("variable_start_string"), VariableEnd: text("variable_end_string"),
		CommentStart: text("comment_start_string"), CommentEnd: text("comment_end_string"),
	}
	return e.evaluator().RenderFile(path, s, options, DictOf("template_destpath", Str(args.Value("dest")), "template_path", Str(args.Value("src"))))
}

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

// NoteNone tells OnPitfall if a written value, which is needed as text, is None because a template printed nothing.
func (e *Env) NoteNone(written any, s Scope) { e.evaluator().NoteNone("", written, s) }

// NoteNoList tells OnPitfall if a written value, which is needed as a list, has given text that spells one.
func (e *Env) NoteNoList(written, given any, s Scope) {
	e.evaluator().NoteNoList("", written, given, s)
}

// SpellsList reports whether a value is text such as "['a', 'b']".
func SpellsList(v any) bool { return eval.SpellsList(v) }

// Package lookup owns the built-in lookups, and the search for a task's files.
//
// Whatever a lookup reads is data, never a template. Lookups report failure with value.Fail.
package lookup

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"playhead/runner/lib/fqcn"
	"playhead/templating/internal/python"
	"playhead/templating/internal/syntax"
	"playhead/templating/internal/value"
)

// ErrEffect is the failure of a lookup that would run a command, use the network or write a file, where none may.
var ErrEffect = errors.New("it has an effect outside playhead, so it is not run in a plan")

// Context is what a lookup may use of the task that calls it.
type Context struct {
	python.Engine
	Stop       context.Context
	SearchPath []string
	Action     string // the task's module
	Use        Use
	NoEffects  bool
	HadEffect  *bool // is set if the lookup reaches outside playhead
	Vars       *value.Dict
	Setting    func(name string) (any, bool)
	MatchHosts func(patterns []string) []string
	OnEnv      func(name string) // may be nil
	RenderFile func(path string, options syntax.Options, vars *value.Dict) any
}

// Use is the way in which a lookup is called.
type Use int

// The values of Use.
const (
	InTemplate     Use = iota
	IgnoringErrors     // in a template, with errors=ignore or errors=warn
	AsLoop             // as with_NAME
)

// request is one call of a lookup.
type request struct {
	*Context
	name    string
	terms   []any
	options *value.Dict
	known   []string
}

type plugin struct {
	options string // the names of its options
	run     func(*request) []any
}

var plugins = map[string]plugin{
	"config":              {"on_missing plugin_type plugin_name show_origin", config},
	"csvfile":             {"col keycol default delimiter file encoding", csvFile},
	"dict":                {"", dictItems},
	"env":                 {"default", environment},
	"file":                {"rstrip lstrip", file},
	"fileglob":            {"", fileGlob},
	"first_found":         {"files paths skip", firstFound},
	"flattened":           {"", flattened},
	"cartesian":           {"", cartesian},
	"indexed_items":       {"", indexedItems},
	"ini":                 {"type file section re encoding default case_sensitive allow_no_value allow_none interpolation", iniFile},
	"inventory_hostnames": {"", inventoryHostnames},
	"items":               {"", func(r *request) []any { return value.Flatten(r.terms, 1) }},
	"lines":               {"", lines},
	"list":                {"", func(r *request) []any { return r.terms }},
	"nested":              {"", nested},
	"password":            {"length chars encrypt ident seed", password},
	"pipe":                {"", pipe},
	"random_choice":       {"", randomChoice},
	"sequence":            {"start end count stride format", sequence},
	"subelements":         {"", subelements},
	"template":            {templateOptions, template},
	"together":            {"", together},
	"unvault":             {"", unvault},
	"url":                 {urlOptions, fetch},
	"varnames":            {"", varNames},
	"vars":                {"default", vars},
}

// ShortName removes the collection from the name of a built-in lookup.
func ShortName(name string) string {
	switch name {
	case "community.general.flattened", "community.general.cartesian":
		return strings.TrimPrefix(name, "community.general.")
	}
	return fqcn.Short(name)
}

// Has reports whether a lookup is built in.
func Has(name string) bool { return plugins[ShortName(name)].run != nil }

// Names lists the built-in lookups.
func Names() []string { return slices.Sorted(maps.Keys(plugins)) }

// Run runs a built-in lookup.
func Run(name string, args python.Args, c *Context) []any {
	p := plugins[ShortName(name)]
	r := &request{c, ShortName(name), args.Positional, value.NewDict(), strings.Fields(p.options)}
	for _, term := range r.terms {
		value.Defined(term)
	}
	for key, v := range args.Named.All() {
		if !slices.Contains(r.known, value.Str(key)) {
			c.Warn("the lookup '" + r.name + "' has no option '" + value.Str(key) + "'; as in Ansible, it has no effect")
		} else if _, isNamed := v.(*value.NamedTuple); isNamed || python.IsMarkup(v) || value.TypeName(v) == "range" {
			r.fail("as in Ansible, '%s' cannot be a range, a named tuple or escaped text: add | list, or ~ ''", key)
		}
		if r.name != "env" { // its default may be undef()
			value.Defined(v)
		}
		if v != nil { // None asks for the option's default
			r.options.Set(key, v)
		}
	}
	return p.run(r)
}

func (r *request) fail(format string, args ...any) {
	value.Fail("the lookup '"+r.name+"': "+format, args...)
}

func (r *request) check(err error) {
	if err != nil {
		r.fail("%w", cmp.Or(r.Stop.Err(), err))
	}
}

// fallBack leaves the whole call to Ansible's lookup of the same name.
func (r *request) fallBack(why string) []any {
	return []any{python.Fallback{Plugin: "ansible.builtin." + r.name, Why: "the built-in lookup '" + r.name + "' " + why}}
}

// effect is called before anything that reaches outside playhead.
func (r *request) effect() {
	if r.NoEffects {
		r.check(ErrEffect)
	}
	if r.HadEffect != nil {
		*r.HadEffect = true
	}
}

// each runs find for every term, which must be text.
func (r *request) each(find func(term string) []any) []any {
	found := []any{}
	for _, term := range r.terms {
		text, ok := value.AsString(term)
		if !ok {
			r.fail("a term must be text, not %s", value.TypeName(term))
		}
		found = append(found, find(text)...)
	}
	return found
}

func (r *request) option(name string, otherwise any) any {
	if v, ok := r.options.Get(name); ok {
		return v
	}
	return otherwise
}

func (r *request) text(name, otherwise string) string {
	if v := r.option(name, nil); v != nil {
		return value.Str(v)
	}
	return otherwise
}

func (r *request) flag(name string, otherwise bool) bool {
	b, ok := value.Bool(value.Defined(r.option(name, otherwise)))
	if !ok {
		r.fail("'%s' must be true or false", name)
	}
	return b
}

func (r *request) dict(name string) *value.Dict {
	dict, ok := value.Defined(r.option(name, value.NewDict())).(*value.Dict)
	if !ok {
		r.fail("'%s' must be a dictionary", name)
	}
	return dict
}

func (r *request) number(name string, otherwise int) int {
	parsed, _ := value.ParseDigits(r.text(name, value.Str(otherwise)), 10)
	n, ok := parsed.(int)
	if !ok {
		r.fail("'%s' must be an integer", name)
	}
	return n
}

// withInline separates a term such as "key file=a.ini" into its subject and its options.
func (r *request) withInline(term string) (subject string, inner *request) {
	inner = &request{r.Context, r.name, nil, r.options.Clone(), r.known}
	var words []string
	for _, word := range splitWords(term) {
		name, setting, isOption := strings.Cut(word, "=")
		switch {
		case isOption && slices.Contains(r.known, name):
			inner.options.Set(name, unquote(setting))
		case isOption && len(words) > 0:
			r.fail("it has no option '%s'", name)
		default:
			words = append(words, word)
		}
	}
	return strings.Join(words, " "), inner
}

// splitWords splits at spaces outside quotes.
func splitWords(text string) []string {
	var quote rune
	return strings.FieldsFunc(text, func(r rune) bool {
		if r == quote {
			quote = 0
		} else if quote == 0 && (r == '"' || r == '\'') {
			quote = r
		}
		return quote == 0 && (r == ' ' || r == '\n')
	})
}

func unquote(text string) string {
	if len(text) > 1 && text[0] == text[len(text)-1] && (text[0] == '"' || text[0] == '\'') {
		text = text[1 : len(text)-1]
	}
	return value.Must(value.Unescape(text))
}

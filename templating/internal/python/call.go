// Package python owns what templates inherit from Python: operators, formatting, the methods
// of text, lists, dictionaries and dates, and the way a built-in function takes its arguments.
//
// Its functions report failure with value.Fail.
package python

import (
	"slices"
	"strings"
	"sync"

	"playhead/templating/internal/value"
	"playhead/templating/internal/vault"
)

// Args are the evaluated arguments of a call.
type Args struct {
	Positional []any
	Named      *value.Dict
}

// Engine is what a built-in may ask of the template that called it.
type Engine interface {
	Filter(name string, input any, args Args) any
	Test(name string, input any, args Args) any
	Warn(msg string)
	Vault() *vault.Vault
}

// Builtin is a filter, test, method or function.
type Builtin struct {
	params    []string
	keywords  []string
	required  int
	rest      bool
	anyName   bool
	undefined bool
	pooled    bool
	run       func(*Call) any
}

// Def declares a built-in. Its signature lists parameter names: "name?" is optional,
// "=name" is optional and only by name, "*" takes any further arguments, and "**" any further named ones.
func Def(signature string, run func(*Call) any) *Builtin {
	b := &Builtin{run: run}
	for param := range strings.FieldsSeq(signature) {
		name, optional := strings.CutSuffix(param, "?")
		switch {
		case name == "*":
			b.rest = true
		case name[0] == '=':
			b.keywords = append(b.keywords, name[1:])
		case name == "**":
			b.anyName = true
		default:
			b.params = append(b.params, name)
			if !optional {
				b.required++
			}
		}
	}
	return b
}

// AcceptUndefined makes b run even when an argument is undefined. Otherwise that argument is its result.
func (b *Builtin) AcceptUndefined() *Builtin {
	b.undefined = true
	return b
}

// Pooled promises that b keeps nothing of its Call once it returns. That saves an allocation, which counts where map
// calls it for every host.
func (b *Builtin) Pooled() *Builtin {
	b.pooled = true
	return b
}

var callPool = sync.Pool{New: func() any { return new(Call) }}

// Call is one call of a built-in.
type Call struct {
	Args
	Self   any // the input of a filter or test, or the receiver of a method
	Name   string
	Engine Engine
	params []string
}

// firstUndefined returns the first undefined value among an input and its arguments, or nil.
func firstUndefined(self any, args Args) *value.Undefined {
	if u, ok := self.(*value.Undefined); ok {
		return u
	}
	for _, arg := range args.Positional {
		if u, ok := arg.(*value.Undefined); ok {
			return u
		}
	}
	for _, arg := range args.Named.All() {
		if u, ok := arg.(*value.Undefined); ok {
			return u
		}
	}
	return nil
}

// Fallback is the result of a built-in that leaves a call to the Python plugin that it stands in for.
type Fallback struct {
	Plugin, Why string
	// Otherwise, if set, is the answer where that plugin is not installed.
	Otherwise *any
}

// Call checks the arguments against b's signature, and runs it.
func (b *Builtin) Call(engine Engine, name string, self any, args Args) any {
	if !b.undefined {
		if value.IsBlank(self) {
			self = ""
		}
		if u := firstUndefined(self, args); u != nil {
			return u
		}
	}
	var c *Call
	if b.pooled {
		c = callPool.Get().(*Call)
		defer callPool.Put(c)
	} else {
		c = new(Call)
	}
	*c = Call{args, self, name, engine, b.params}
	if len(args.Positional) > len(b.params) && !b.rest {
		c.Fail("it takes at most %d arguments, not %d", len(b.params), len(args.Positional))
	}
	for key := range args.Named.All() {
		if i := slices.Index(b.params, value.Str(key)); i < 0 && !b.anyName && !slices.Contains(b.keywords, value.Str(key)) {
			hint := value.DidYouMean(value.Str(key), slices.Concat(b.params, b.keywords))
			panic(value.Errorf("%s: it has no argument named '%s'", name, value.Str(key)).WithHint(hint))
		} else if i >= 0 && i < len(args.Positional) {
			c.Fail("the argument '%s' is given twice", value.Str(key))
		}
	}
	for _, param := range b.params[min(len(args.Positional), b.required):b.required] {
		if !value.Has(args.Named, param) {
			c.Fail("the argument '%s' is missing", param)
		}
	}
	return b.run(c)
}

// Fail abandons the template, naming the built-in.
func (c *Call) Fail(format string, args ...any) { value.Fail(c.Name+": "+format, args...) }

// Given returns an argument, and whether it was passed.
func (c *Call) Given(name string) (any, bool) {
	if i := slices.Index(c.params, name); i >= 0 && i < len(c.Positional) {
		return c.Positional[i], true
	}
	if c.Named == nil {
		return nil, false
	}
	return c.Named.Get(name)
}

// Arg returns an argument, or nil if it was not passed.
func (c *Call) Arg(name string) any { return c.Or(name, nil) }

// Or returns an argument, or otherwise if it was not passed.
func (c *Call) Or(name string, otherwise any) any {
	if v, ok := c.Given(name); ok {
		return v
	}
	return otherwise
}

// Rest returns the arguments after the declared ones.
func (c *Call) Rest() []any { return c.Positional[min(len(c.params), len(c.Positional)):] }

// Bool returns the truth of an argument.
func (c *Call) Bool(name string, otherwise bool) bool { return value.Truth(c.Or(name, otherwise)) }

// Int returns an argument that must be an integer, or otherwise if it is absent or None.
func (c *Call) Int(name string, otherwise int) int {
	v := value.Defined(c.Arg(name))
	if v == nil {
		return otherwise
	}
	n, ok := value.AsInt(v)
	if !ok {
		c.Fail("'%s' must be an integer, not %s", name, value.TypeName(v))
	}
	return n
}

// Text returns an argument that must be text, or otherwise if it is absent or None.
func (c *Call) Text(name, otherwise string) string {
	v := c.Arg(name)
	if v == nil {
		return otherwise
	}
	return c.AsText(name, v)
}

// OneOf returns an argument that must be one of some words. The first is its default.
func (c *Call) OneOf(name string, words ...string) string {
	word := c.AsText(name, c.Or(name, words[0]))
	if !slices.Contains(words, word) {
		c.Fail("'%s' must be one of %s, not '%s'", name, strings.Join(words, ", "), word)
	}
	return word
}

// NeedText returns an argument that must be text.
func (c *Call) NeedText(name string) string { return c.AsText(name, c.Arg(name)) }

// SelfText returns the input, which must be text.
func (c *Call) SelfText() string { return c.AsText("input", c.Self) }

// AsText returns v, which must be text; what names it in the message.
func (c *Call) AsText(what string, v any) string {
	text, ok := value.AsString(value.Defined(v))
	if !ok {
		c.Fail("the %s must be text, not %s", what, value.TypeName(v))
	}
	return text
}

// AsNumber returns v, which must be a number.
func (c *Call) AsNumber(what string, v any) float64 {
	f, ok := value.AsFloat(value.Defined(v))
	if !ok {
		c.Fail("the %s must be a number, not %s", what, value.TypeName(v))
	}
	return f
}

// AsDict returns v, which must be a dictionary.
func (c *Call) AsDict(what string, v any) *value.Dict {
	dict, ok := value.Defined(v).(*value.Dict)
	if !ok {
		c.Fail("the %s must be a dictionary, not %s", what, value.TypeName(v))
	}
	return dict
}

// AsList returns the elements of v, which must be a list or a tuple.
func (c *Call) AsList(what string, v any) []any {
	items, ok := value.AsSequence(v)
	if !ok {
		c.Fail("the %s must be a list, not %s", what, value.TypeName(v))
	}
	return items
}

// OnText declares a built-in that takes no arguments, and whose input must be text.
func OnText[T any](use func(string) T) *Builtin {
	return Def("", func(c *Call) any { return use(c.SelfText()) })
}

// Callable is a value that a template can call.
type Callable interface {
	Call(engine Engine, args Args) any
}

// Function is a built-in as a value: a global function, or a method with its receiver.
type Function struct {
	Name    string
	Self    any
	Builtin *Builtin
	Members map[string]*Builtin
}

// Call implements Callable.
func (f *Function) Call(engine Engine, args Args) any {
	return f.Builtin.Call(engine, f.Name, f.Self, args)
}

// Attr implements value.Object.
func (f *Function) Attr(name string) (any, bool) { return method(f.Members, nil, name) }

// TypeName implements value.Object.
func (f *Function) TypeName() string { return "method" }

func method(methods map[string]*Builtin, self any, name string) (any, bool) {
	if b := methods[name]; b != nil {
		return &Function{Name: name, Self: self, Builtin: b}, true
	}
	return nil, false
}

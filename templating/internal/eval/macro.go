package eval

import (
	"playhead/templating/internal/python"
	"playhead/templating/internal/syntax"
	"playhead/templating/internal/value"
)

// closure is a place in a template, with the names visible there, that can be entered later.
type closure struct {
	st       *state
	template *syntax.Template
	frame    *frame
}

func (st *state) closure() closure { return closure{st, st.template, st.frame} }

// visit runs do at the closure, in a new frame.
func (c closure) visit(do func()) {
	st := c.st
	outer, at := st.closure(), st.at
	st.enterCall()
	st.template, st.frame = c.template, &frame{parent: c.frame}
	do()
	st.template = outer.template
	st.frame = outer.frame
	st.at = at
	st.calls--
}

// enter is visit, and returns what was written.
func (c closure) enter(do func()) any { return c.st.captured(func() { c.visit(do) }) }

type macro struct {
	closure
	*syntax.Macro
}

func (st *state) newMacro(s *syntax.Macro) *macro { return &macro{st.closure(), s} }

func (m *macro) TypeName() string { return "Macro" }

func (m *macro) String() string { return "<Macro " + value.Repr(m.Name) + ">" }

func (m *macro) Attr(name string) (any, bool) {
	switch name {
	case "name":
		return m.Name, true
	case "catch_varargs":
		return m.Varargs, true
	case "catch_kwargs":
		return m.Kwargs, true
	case "arguments":
		return value.Tuple(value.Map(m.Params, func(param syntax.Named) any { return param.Name })), true
	}
	return nil, false
}

func (m *macro) Call(_ python.Engine, args python.Args) any {
	extra := args.Named.Clone()
	given := value.NewDict()
	for i, param := range m.Params {
		if i < len(args.Positional) {
			given.Set(param.Name, args.Positional[i])
		} else if v, ok := extra.Get(param.Name); ok {
			given.Set(param.Name, v)
			extra.Delete(param.Name)
		}
	}
	if caller, ok := extra.Get("caller"); ok && m.Caller {
		given.Set("caller", caller)
		extra.Delete("caller")
	}
	if m.Varargs {
		given.Set("varargs", value.Tuple(args.Positional[min(len(m.Params), len(args.Positional)):]))
	} else if len(args.Positional) > len(m.Params) {
		value.Fail("the macro '%s' takes at most %d arguments", m.Name, len(m.Params))
	}
	if m.Kwargs {
		given.Set("kwargs", extra)
	} else if extra.Len() > 0 {
		value.Fail("the macro '%s' does not take the argument %s", m.Name, value.Repr(extra.Keys()[0]))
	}
	return m.enter(func() { m.runBody(given) })
}

func (m *macro) runBody(given *value.Dict) {
	st := m.st
	value.Update(&st.frame.names, given)
	for _, param := range m.Params { // all of them first, since a default cannot see a variable that a parameter hides
		if !value.Has(given, param.Name) {
			st.frame.names.Set(param.Name, &value.Undefined{Key: param.Name, Reason: "the macro '" + m.Name + "' was called without '" + param.Name + "'"})
		}
	}
	for _, param := range m.Params {
		if !value.Has(given, param.Name) && param.Value != nil {
			st.frame.names.Set(param.Name, st.eval(param.Value))
		}
	}
	st.exec(m.Body)
}

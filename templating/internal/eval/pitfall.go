package eval

import (
	"strings"

	"playhead/templating/internal/syntax"
	"playhead/templating/internal/value"
)

// PitfallKind is a way in which a value is legal, but not what its author meant.
type PitfallKind int

// The kinds.
const (
	NoOutput   PitfallKind = iota + 1 // a template printed nothing, and its None is used as text
	TextAsList                        // text that spells a list is used as a list
)

// Pitfall is one such use of a value.
type Pitfall struct {
	Kind     PitfallKind
	Variable string    // such as app.flags; empty if the value is written in place
	Defined  value.Pos // zero if the value has no place of its own
}

// maxAliases bounds how many variables are followed that only name another.
const maxAliases = 10

// definition gives the variable that an expression names, as it is stored. It gives "" for any other expression.
func definition(e syntax.Expr, s value.Scope) (name string, stored any) {
	switch e := e.(type) {
	case *syntax.Name:
		stored, _ = s.Lookup(e.Name)
		return e.Name, stored
	case *syntax.Attr:
		name, stored = definition(e.Of, s)
		if dict, _ := stored.(*value.Dict); name != "" {
			stored, _ = dict.Get(e.Key)
			return name + "." + e.Name, stored
		}
	}
	return "", nil
}

// onlyExpression gives the expression of a text that is nothing but one {{ }}, or nil.
func onlyExpression(stored any) syntax.Expr {
	text, _ := stored.(*value.Text)
	if text == nil || !text.IsTemplate() {
		return nil
	}
	parsed, err := parsedTemplate(text)
	if err != nil || len(parsed.Body) != 1 {
		return nil
	}
	if output, ok := parsed.Body[0].(*syntax.Output); ok {
		return output.Value
	}
	return nil
}

// origin follows a stored value through the variables that only name another.
func origin(name string, stored any, s value.Scope) (Pitfall, *value.Text) {
	for range maxAliases {
		inner, definedAs := definition(onlyExpression(stored), s)
		if inner == "" {
			break
		}
		name, stored = inner, definedAs
	}
	text, isText := stored.(*value.Text)
	if !isText {
		return Pitfall{Variable: name}, nil
	}
	return Pitfall{Variable: name, Defined: text.Pos()}, text
}

// NoteNone tells OnPitfall if a written value, which is needed as text, is None because a template printed nothing.
func (e *Env) NoteNone(written any, s value.Scope) { e.noteNone("", written, s) }

// NoteNoList tells OnPitfall if a written value, which is needed as a list, has given text that spells one.
func (e *Env) NoteNoList(written, given any, s value.Scope) { e.noteNoList("", written, given, s) }

func (e *Env) noteNone(name string, stored any, s value.Scope) {
	if e.OnPitfall == nil {
		return
	}
	if found, text := origin(name, stored, s); text != nil && strings.Contains(text.String(), "{%") {
		found.Kind = NoOutput
		e.OnPitfall(found)
	}
}

func (e *Env) noteNoList(name string, stored, v any, s value.Scope) {
	if e.OnPitfall != nil && SpellsList(v) {
		found, _ := origin(name, stored, s)
		found.Kind = TextAsList
		e.OnPitfall(found)
	}
}

// SpellsList reports whether a value is text such as "['a', 'b']". A section's name such as "[main]" is not.
func SpellsList(v any) bool {
	text, _ := value.AsString(v)
	text = strings.TrimSpace(text)
	return strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") && (text == "[]" || strings.ContainsAny(text, `,'"`))
}

// stored is definition, but for a name that the template has set itself.
func (st *state) stored(e syntax.Expr) (name string, stored any) {
	name, stored = definition(e, st.scope)
	root, _, _ := strings.Cut(name, ".")
	for f := st.frame; f != nil; f = f.parent {
		if _, own := f.names.Get(root); own {
			return name, nil
		}
	}
	return name, stored
}

func (st *state) expectText(e syntax.Expr, v any) {
	if v == nil && st.env.OnPitfall != nil {
		name, stored := st.stored(e)
		st.env.noteNone(name, stored, st.scope)
	}
}

func (st *state) expectList(e syntax.Expr, v any) {
	if st.env.OnPitfall != nil && SpellsList(v) {
		name, stored := st.stored(e)
		st.env.noteNoList(name, stored, v, st.scope)
	}
}

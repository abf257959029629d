package eval

import (
	"fmt"
	"strings"
	"sync/atomic"

	"playhead/templating/internal/syntax"
	"playhead/templating/internal/value"
)

// bare is the parse of an expression written without braces, as in when or debug's var.
// Exactly one of whole, pieces and parse is used.
type bare struct {
	parse
	whole  bool    // it is one template, whose result is the value or the expression
	pieces []piece // it has {{ }} inside
	warned atomic.Bool
}

// piece is the author's text, then a {{ }} unless it is the last.
type piece struct {
	text     string
	template *value.Text
}

func parsedBare(t *value.Text) *bare {
	if cached, ok := value.ExpressionCache(t).Load().(*bare); ok {
		return cached
	}
	b, source := new(bare), strings.TrimSpace(t.String())
	switch {
	case strings.HasPrefix(source, "{%"), strings.HasPrefix(source, "{{") && syntax.OutputEnd(source) == len(source):
		b.whole = true
	default:
		if b.pieces = cutPieces(source, t.Pos()); b.pieces == nil {
			b.template, b.err = syntax.ParseExpression(t, false)
		}
	}
	value.ExpressionCache(t).CompareAndSwap(nil, b)
	return value.ExpressionCache(t).Load().(*bare)
}

func cutPieces(source string, at value.Pos) (pieces []piece) {
	for {
		start := strings.Index(source, "{{")
		if start < 0 {
			break
		}
		size := syntax.OutputEnd(source[start:])
		if size == 0 {
			break
		}
		pieces = append(pieces, piece{source[:start], value.Trust(source[start:start+size], at)})
		source = source[start+size:]
	}
	if pieces == nil {
		return nil
	}
	return append(pieces, piece{text: source})
}

// splicer builds an expression, following whether its end is inside a quoted string.
type splicer struct {
	strings.Builder
	quote   byte
	escaped bool
}

func (sp *splicer) code(text string) {
	for i := range len(text) {
		switch c := text[i]; {
		case sp.escaped:
			sp.escaped = false
		case sp.quote == 0 && (c == '\'' || c == '"'):
			sp.quote = c
		case sp.quote != 0 && c == '\\':
			sp.escaped = true
		case c == sp.quote:
			sp.quote = 0
		}
	}
	sp.WriteString(text)
}

var stringEscapes = strings.NewReplacer(`\`, `\\`, `'`, `\'`, `"`, `\"`, "\n", `\n`, "\r", `\r`)

// splice fills each {{ }} in. Data can become only the content of a string, never code.
func (r *run) splice(pieces []piece, s value.Scope) string {
	var sp splicer
	for _, p := range pieces {
		sp.code(p.text)
		if p.template == nil {
			break
		}
		v := r.renderText(p.template, s, 0)
		if sp.quote == 0 {
			sp.code(asCode(v))
			continue
		}
		if sp.escaped {
			sp.code(`\`)
		}
		sp.WriteString(stringEscapes.Replace(r.printed(v)))
	}
	return sp.String()
}

func asCode(v any) string {
	_, isNumber := value.AsFloat(v)
	if _, trusted := v.(*value.Text); !trusted && !isNumber {
		panic(notCode(v))
	}
	return value.Str(v)
}

func notCode(v any) *value.Error {
	what := "text that was computed, or came from a host or a lookup,"
	if _, isText := v.(string); !isText {
		what = fmt.Sprintf("a value of type '%s'", value.TypeName(v))
	}
	return &value.Error{Msg: what + " is data, and cannot be used as an expression", Hint: "name the variable without {{ }}"}
}

// modernForm writes an expression with {{ }} inside as one without.
func modernForm(pieces []piece) string {
	var sp splicer
	for _, p := range pieces {
		sp.code(p.text)
		if p.template != nil {
			inner := strings.Trim(p.template.String()[2:len(p.template.String())-2], " -")
			if sp.quote != 0 {
				inner = fmt.Sprintf("%c ~ (%s) ~ %[1]c", sp.quote, inner)
			}
			sp.WriteString(inner)
		}
	}
	return strings.NewReplacer("'' ~ ", "", " ~ ''", "", `"" ~ `, "", ` ~ ""`, "").Replace(sp.String())
}

// resolveBare returns the expression that t stands for or, if t is one template that gives no text, that value.
func (r *run) resolveBare(t *value.Text, s value.Scope) (expression *value.Text, parsed *syntax.Template, result any) {
	b := parsedBare(t)
	switch {
	case b.whole:
		result = r.Expand(t, s)
		inner, trusted := result.(*value.Text)
		if _, isData := result.(string); isData {
			panic(notCode(result))
		} else if !trusted {
			return nil, nil, result
		}
		b = parsedBare(inner)
		return inner, value.Must(b.template, b.err), nil
	case b.pieces != nil:
		r.checkEmbedded()
		if r.env.Warn != nil && !b.warned.Swap(true) {
			r.warn(t.Pos(), "{{ }} inside an expression is an older form; today it is written: "+modernForm(b.pieces))
		}
		t = value.Trust(r.splice(b.pieces, s), t.Pos())
		return t, value.Must(syntax.ParseExpression(t, true)), nil
	}
	return t, value.Must(b.template, b.err), nil
}

func (r *run) evalBare(expr any, s value.Scope) any {
	if encrypted, ok := expr.(value.Sealed); ok {
		expr = value.Must(r.Unseal(encrypted))
	}
	switch t := expr.(type) {
	case string:
		panic(notCode(t))
	case *value.Text:
		_, parsed, result := r.resolveBare(t, s)
		if parsed == nil {
			return result
		}
		return r.execute(parsed, s, nil)
	}
	return value.Binding{Expander: r, Scope: s}.Bind(expr)
}

// Eval evaluates an expression without braces, given as a *Text; a string is data, and is refused.
// A {{ }} inside a quoted string becomes part of that string. Elsewhere it may give
// only trusted text, a number or a boolean. The result is like Render's.
func (e *Env) Eval(expr any, s value.Scope) (any, error) {
	return runSafely(e, expr, s, func(r *run, s value.Scope) any { return r.finalize(r.evalBare(expr, s), 0) })
}

// Condition returns Python's truth of an expression. One that is empty, is a dictionary, or gives text that reads as false,
// such as "no", is an error, unless a setting allows it.
func (e *Env) Condition(cond any, s value.Scope) (bool, error) {
	if b, ok := cond.(bool); ok {
		return b, nil
	}
	if t, ok := cond.(*value.Text); ok && strings.TrimSpace(t.String()) == "" {
		if e.allowsBrokenConditions() {
			return true, nil
		}
		return false, &value.Error{Pos: t.Pos(), Msg: "the condition is empty", Hint: "remove it, or write true"}
	}
	if mapping, ok := cond.(*value.Dict); ok && !e.allowsBrokenConditions() {
		return false, &value.Error{
			Pos: mapping.Pos(), Msg: "YAML reads the condition as a dictionary, because it has a colon and a space",
			Hint: "put the whole condition in quotes",
		}
	}
	if list, ok := cond.([]any); ok && !e.allowsBrokenConditions() {
		return false, &value.Error{
			Pos: firstPos(list), Msg: "the condition is a list inside the list of conditions, so it would not be evaluated",
			Hint: "make its members conditions of the outer list, or join them with 'and'",
		}
	}
	return runSafely(e, cond, s, func(r *run, s value.Scope) bool {
		result := r.evalBare(cond, s)
		text, isText := value.AsString(result)
		if on, isFlag := value.Bool(text); isText && isFlag && !on && !e.allowsBrokenConditions() {
			panic(&value.Error{
				Msg:  "the condition gives the text " + value.Repr(text) + ", which reads as false but would count as true",
				Hint: "end it with '| bool', or compare the text; -e NAME=VALUE and INI inventories give text",
			})
		}
		truth := value.Truth(result)
		e.noteUnlessBoolean(cond, result)
		return truth
	})
}

// firstPos is where a list's first text is written.
func firstPos(list []any) value.Pos {
	for _, member := range list {
		if text, ok := member.(*value.Text); ok {
			return text.Pos()
		}
	}
	return value.Pos{}
}

func (e *Env) allowsBrokenConditions() bool { return e.setting("ALLOW_BROKEN_CONDITIONALS") == true }

func (e *Env) noteUnlessBoolean(cond, result any) {
	written, isText := cond.(*value.Text)
	if _, isBoolean := result.(bool); isBoolean || !isText || e.Warn == nil {
		return
	}
	e.Warn(written.Pos(), "a condition that is not a boolean is an older form, and anything but an empty value or 0 counts as true; "+
		"today it is a comparison, or ends with '| bool' or 'is truthy'")
}

func (r *run) checkEmbedded() {
	if r.env.setting("ALLOW_EMBEDDED_TEMPLATES") == false {
		panic(&value.Error{Msg: "this has {{ }} inside an expression, and allow_embedded_templates is off", Hint: "join texts with ~"})
	}
}

// Splice returns the text of an expression, with any {{ }} filled in by Eval's rule.
func (e *Env) Splice(expr *value.Text, s value.Scope) (string, error) {
	if !expr.IsTemplate() {
		return expr.String(), nil
	}
	return runSafely(e, expr, s, func(r *run, s value.Scope) string {
		resolved, _, result := r.resolveBare(expr, s)
		if resolved == nil {
			return value.Str(r.finalize(result, 0))
		}
		return resolved.String()
	})
}

// Names returns the variable paths that an expression or a template reads.
func Names(t *value.Text) []string {
	b := parsedBare(t)
	parsed := b.template
	if parsed == nil && t.IsTemplate() {
		parsed, _ = parsedTemplate(t) // a text that cannot be parsed reads nothing
	}
	if parsed == nil {
		return nil
	}
	return syntax.Reads(parsed)
}

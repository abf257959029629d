// Package jmespath answers the queries of json_query. It works on playbook values, because a
// detour through Go's maps and floats would lose the order of keys and the types of numbers.
//
// It reports failure with value.Fail.
package jmespath

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"playhead/templating/internal/python"
	"playhead/templating/internal/value"
)

// maxTokens bounds a query, and with it the depth of its evaluation.
const maxTokens = 2000

// Search returns what a query selects from data.
func Search(source string, data any) any {
	p := &parser{source: source, tokens: tokenPattern().FindAllString(source, maxTokens+1)}
	if len(p.tokens) > maxTokens {
		value.FailLimit("json_query: the query has more than %d parts", maxTokens)
	}
	q := p.expression(0)
	p.expect("")
	return q(data)
}

var tokenPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)[A-Za-z_]\w*|-?\d+|"(?:\\.|[^\\"])*"|'(?:\\.|[^\\'])*'|\x60(?:\\.|[^\\\x60])*\x60|\[[?\]]|\|\||&&|[<>=!]=|\S`)
})

type parser struct {
	source string
	tokens []string
	steps  int
}

func (p *parser) peek(ahead int) string {
	if ahead < len(p.tokens) {
		return p.tokens[ahead]
	}
	return ""
}

func (p *parser) take(token string) bool {
	found := p.peek(0) == token
	if found && token != "" {
		p.tokens = p.tokens[1:]
	}
	return found
}

func (p *parser) expect(token string) {
	if !p.take(token) {
		panic(p.unexpected())
	}
}

func (p *parser) unexpected() *value.Error {
	if len(p.tokens) == 0 {
		return value.Errorf("json_query: the query %s ends too soon", value.Repr(p.source))
	}
	return value.Errorf("json_query: unexpected %s in the query %s", value.Repr(p.tokens[0]), value.Repr(p.source))
}

// How tightly each operator binds. Those below projected end a projection.
const (
	piped = iota + 1
	either
	both
	compared
	flattened
	projected
	filtered
	dotted
	negated
	indexed
)

var strengths = map[string]int{
	"|": piped, "||": either, "&&": both,
	"==": compared, "!=": compared, "<": compared, "<=": compared, ">": compared, ">=": compared,
	"[]": flattened, "[?": filtered, ".": dotted, "[": indexed,
}

func (p *parser) expression(above int) query {
	q := p.operand()
	for strengths[p.peek(0)] > above {
		q = p.operator(q)
	}
	return func(v any) any {
		p.steps++
		value.CheckItems(p.steps / 4)
		return q(v)
	}
}

func (p *parser) operand() query {
	token := p.peek(0)
	switch {
	case token == "[]" || token == "[?" || token == "[" && p.atSubscript():
		return p.operator(current)
	case p.take("["):
		return listOf(p.list("]"))
	case p.take("{"):
		return p.object()
	case p.take("@"):
		return current
	case p.take("*"):
		return project(objectValues, p.rest(projected))
	case p.take("!"):
		q := p.expression(negated)
		return func(v any) any { return !truth(q(v)) }
	case p.take("("):
		q := p.expression(0)
		p.expect(")")
		return q
	case len(token) > 1 && (token[0] == '\'' || token[0] == '`'):
		p.take(token)
		constant := literal(token)
		return func(any) any { return constant }
	}
	name := p.name()
	if p.take("(") {
		return p.call(name)
	}
	return field(name)
}

func literal(token string) any {
	text := strings.ReplaceAll(token[1:len(token)-1], `\`+token[:1], token[:1])
	if token[0] == '\'' {
		return text
	}
	if v, err := value.ParseJSON(text); err == nil {
		return v
	}
	return value.Must(value.ParseJSON(`"` + strings.TrimLeft(text, " ") + `"`)) // an older form, without quotes
}

func (p *parser) name() string {
	token := p.peek(0)
	if len(token) > 1 && token[0] == '"' {
		p.take(token)
		return value.Str(value.Must(value.ParseJSON(token)))
	}
	if token == "" || token[0] != '_' && (token[0]|0x20 < 'a' || token[0]|0x20 > 'z') {
		panic(p.unexpected())
	}
	p.take(token)
	return token
}

func (p *parser) atSubscript() bool {
	_, err := strconv.Atoi(p.peek(1))
	return err == nil || p.peek(1) == ":" || p.peek(1) == "*" && p.peek(2) == "]"
}

func (p *parser) list(closing string) (items []query) {
	for more := true; more; more = p.take(",") {
		if closing == ")" && p.take("&") {
			reference := p.expression(0)
			items = append(items, func(any) any { return reference })
		} else {
			items = append(items, p.expression(0))
		}
	}
	p.expect(closing)
	return items
}

func (p *parser) object() query {
	var names []string
	var members []query
	for more := true; more; more = p.take(",") {
		names = append(names, p.name())
		p.expect(":")
		members = append(members, p.expression(0))
	}
	p.expect("}")
	return objectOf(names, members)
}

func (p *parser) operator(left query) query {
	token := p.peek(0)
	p.take(token)
	switch token {
	case ".":
		return then(left, p.afterDot(dotted))
	case "[]":
		return project(then(left, flatten), p.rest(flattened))
	case "[?":
		condition := p.expression(0)
		p.expect("]")
		return project(then(left, where(condition)), p.rest(filtered))
	case "[":
		return p.subscript(left)
	}
	right := p.expression(strengths[token])
	switch token {
	case "|":
		return then(left, right)
	case "||", "&&":
		return func(v any) any {
			if first := left(v); truth(first) == (token == "||") {
				return first
			}
			return right(v)
		}
	}
	return func(v any) any { return compare(token, left(v), right(v)) }
}

func (p *parser) afterDot(above int) query {
	switch {
	case p.take("["):
		return listOf(p.list("]"))
	case p.take("{"):
		return p.object()
	case strings.ContainsAny(p.peek(0)[:min(1, len(p.peek(0)))], "@!('`["):
		panic(p.unexpected())
	}
	return p.expression(above)
}

// rest reads what a projection applies to each element.
func (p *parser) rest(above int) query {
	if strengths[p.peek(0)] < projected {
		return current
	} else if p.take(".") {
		return p.afterDot(above)
	}
	return p.expression(above)
}

func (p *parser) subscript(left query) query {
	if p.take("*") {
		p.expect("]")
		return project(left, p.rest(projected))
	}
	var bounds [3]any
	count := 0
	for more := true; more; more = count < len(bounds) && p.take(":") {
		if n, err := strconv.Atoi(p.peek(0)); err == nil {
			bounds[count], p.tokens = n, p.tokens[1:]
		}
		count++
	}
	p.expect("]")
	if count == 1 {
		return then(left, onList(func(items []any) any { item, _ := python.Item(items, bounds[0]); return item }))
	}
	return project(then(left, onList(func(items []any) any { return python.Slice(items, bounds[0], bounds[1], bounds[2]) })), p.rest(projected))
}

package yaml

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"unicode/utf8"

	"playhead/templating/internal/value"
)

// Flow says which lists and dictionaries are written in brackets.
type Flow int

// The values of default_flow_style: null, false and true.
const (
	FlowLeaves Flow = iota
	FlowNever
	FlowAlways
)

// Style has the options of the to_yaml filter.
type Style struct {
	Indent, Width              int
	Flow                       Flow
	Scalar                     byte // one of ' " | >, or 0 for the plainest that fits
	Sort                       bool
	ExplicitStart, ExplicitEnd bool
	Blocks                     bool   // text of several lines is written after |
	Aliases                    bool   // a list, tuple or dictionary that occurs again is written as an alias
	Canonical                  bool   // every value has a tag, and a line of its own
	Version                    string // for the %YAML directive, if it is not empty
	// Vaulted gives what is written in place of a vault value. If it is nil, the value is written encrypted.
	Vaulted func(any) any
}

// Emit writes v with the layout, quoting and line breaks of Ansible's filters, which the
// library's encoder cannot be made to give.
func Emit(v any, style Style) string {
	if style.Indent < 2 || style.Indent > 9 {
		style.Indent = 2
	}
	if style.Width < 0 {
		style.Width = value.MaxText
	} else if style.Width <= 2*style.Indent {
		style.Width = 80
	}
	e := emitter{Style: style, indent: -1, spaced: true, indenting: true}
	if style.Aliases {
		e.anchors = map[any]*anchor{}
		e.findRepeats(e.replaceVaulted(v), 0)
	}
	if style.Version != "" {
		e.write("%YAML " + style.Version)
		e.startLine()
	}
	if style.ExplicitStart || style.Canonical || style.Version != "" {
		e.indicator("---", true)
	}
	v = e.replaceVaulted(v)
	if style.Canonical {
		e.startLine()
		e.canonical(v, 0)
	} else {
		e.node(v, false, false, 0)
	}
	e.indent = 0
	e.startLine()
	if style.ExplicitEnd || e.openEnded {
		e.write("...\n")
	}
	return string(e.out)
}

type emitter struct {
	Style
	out              []byte
	column, indent   int
	inFlow           bool
	spaced           bool // the last character was white space
	indenting        bool // the line holds only indentation and dashes so far
	openEnded        bool
	anchors          map[any]*anchor
	repeats, visited int
}

// anchor has a name once its list or dictionary has been met twice.
type anchor struct {
	name    string
	written bool
}

// identity is the same for each occurrence of a value that is written as an alias when it occurs again, and otherwise nil.
// Ansible writes a literal in full each time.
func identity(v any) any {
	if value.IsLiteral(v) {
		return nil
	}
	switch v := v.(type) {
	case *value.List, *value.Dict:
		return v
	case value.Tuple:
		if len(v) > 0 {
			return &v[0]
		}
	}
	return nil
}

func (e *emitter) findRepeats(v any, depth int) {
	id := identity(v)
	if a := e.anchors[id]; a != nil {
		if a.name == "" {
			e.repeats++
			a.name = fmt.Sprintf("id%03d", e.repeats)
		}
		return
	}
	if id != nil {
		e.anchors[id] = &anchor{}
	}
	e.visited++
	value.CheckItems(e.visited)
	_, members, _, _ := e.members(v)
	for _, member := range members {
		e.findRepeats(member, value.Deeper(depth))
	}
}

func (e *emitter) write(text string) {
	e.out = append(e.out, text...)
	e.column += utf8.RuneCountInString(text)
	e.spaced, e.indenting = false, false
}

func (e *emitter) indicator(text string, spaceBefore bool) {
	if spaceBefore && !e.spaced {
		e.write(" ")
	}
	e.write(text)
	e.openEnded = false
}

// leader writes an indicator after which a nested block may start on the same line.
func (e *emitter) leader(text string) {
	e.startLine()
	e.indicator(text, true)
	e.indenting = true
}

func (e *emitter) lineBreak() {
	e.out = append(e.out, '\n')
	e.column, e.indenting = 0, true
}

func (e *emitter) startLine() {
	indent := max(e.indent, 0)
	if !e.indenting || e.column > indent || e.column == indent && !e.spaced && indent > 0 {
		e.lineBreak()
	}
	e.write(strings.Repeat(" ", indent-e.column))
	e.spaced, e.indenting = true, true
}

func (e *emitter) node(v any, inMapping, simpleKey bool, depth int) {
	value.CheckText(len(e.out))
	outer := e.indent
	defer func() { e.indent = outer }()
	e.indent = max(outer, 0) + e.Indent
	keys, members, isDict, ok := e.members(v)
	if !ok {
		e.scalar(v, simpleKey)
		return
	}
	depth = value.Deeper(depth)
	if e.writeAnchorOrAlias(v) {
		return
	}
	if e.inFlow || len(members) == 0 || e.Flow == FlowAlways || e.Flow == FlowLeaves && e.Scalar == 0 && !slices.ContainsFunc(members, needsBlock) {
		e.flow(keys, members, isDict, depth)
		return
	}
	if outer < 0 || !isDict && inMapping && !e.indenting {
		e.indent = max(outer, 0)
	}
	for i, member := range members {
		switch {
		case !isDict:
			e.leader("-")
		case isSimpleKey(keys[i]):
			e.startLine()
			e.node(keys[i], true, true, depth)
			e.indicator(":", false)
		default:
			e.leader("?")
			e.node(keys[i], true, false, depth)
			e.leader(":")
		}
		e.node(member, isDict, false, depth)
	}
}

// writeAnchorOrAlias reports true if it wrote an alias, which stands for all of v.
func (e *emitter) writeAnchorOrAlias(v any) bool {
	a := e.anchors[identity(v)]
	if a == nil || a.name == "" {
		return false
	}
	if a.written {
		e.indicator("*"+a.name, true)
		return true
	}
	e.indicator("&"+a.name, true)
	a.written = true
	return false
}

func (e *emitter) canonical(v any, depth int) {
	value.CheckText(len(e.out))
	outer := e.indent
	defer func() { e.indent = outer }()
	e.indent = max(outer, 0) + e.Indent
	keys, members, isDict, ok := e.members(v)
	if !ok {
		text, tag := scalarText(v)
		e.indicator(cmp.Or(tag, "!!str"), true)
		e.doubleQuoted([]rune(text), true)
		return
	}
	if e.writeAnchorOrAlias(v) {
		return
	}
	opening, closing := "!!seq [", "]"
	if isDict {
		opening, closing = "!!map {", "}"
	}
	e.indicator(opening, true)
	for i, member := range members {
		e.startLine()
		if isDict {
			e.indicator("?", true)
			e.canonical(keys[i], value.Deeper(depth))
			e.startLine()
			e.indicator(":", true)
		}
		e.canonical(member, value.Deeper(depth))
		e.indicator(",", false)
	}
	if len(members) > 0 {
		e.indent = outer
		e.startLine()
	}
	e.indicator(closing, false)
}

func (e *emitter) members(v any) (keys, members []any, isDict, ok bool) {
	if value.IsVaulted(v) { // it can be written even if it cannot be decrypted
		return nil, nil, false, false
	}
	dict, isDict := value.Plain(v).(*value.Dict)
	if !isDict {
		members, ok = value.AsSequence(v)
		if e.Vaulted != nil {
			members = value.Map(members, e.replaceVaulted)
		}
		return nil, members, false, ok
	}
	if keys = dict.Keys(); e.Sort && haveAnOrder(keys) {
		slices.SortFunc(keys, value.CompareKeys)
	}
	return keys, value.Map(keys, func(key any) any { return e.replaceVaulted(dict.Value(key)) }), true, true
}

func (e *emitter) replaceVaulted(v any) any {
	if e.Vaulted != nil && value.IsVaulted(v) {
		return e.Vaulted(v)
	}
	return v
}

// haveAnOrder reports whether Python can sort the keys. Those that it cannot stay as they are.
func haveAnOrder(keys []any) bool {
	return !slices.ContainsFunc(keys, func(key any) bool {
		_, isNumber := value.AsFloat(key)
		_, firstIsNumber := value.AsFloat(keys[0])
		return (!isNumber || !firstIsNumber) && value.TypeName(key) != value.TypeName(keys[0])
	})
}

// needsBlock reports whether a member keeps its list or dictionary out of brackets.
func needsBlock(member any) bool { return value.IsVaulted(member) || isCollection(member) }

func isCollection(v any) bool {
	switch value.Plain(v).(type) {
	case []any, value.Tuple, *value.Dict:
		return true
	}
	return false
}

func isSimpleKey(key any) bool {
	text := value.Str(key)
	return !isCollection(key) && len(text) <= 128 && !strings.ContainsFunc(text, isBreak)
}

func (e *emitter) flow(keys, members []any, isDict bool, depth int) {
	brackets := "[]"
	if isDict {
		brackets = "{}"
	}
	e.indicator(brackets[:1], true)
	outer := e.inFlow
	e.spaced, e.inFlow = true, true
	for i, member := range members {
		if i > 0 {
			e.indicator(",", false)
		}
		if e.column > e.Width {
			e.startLine()
		}
		if isDict {
			simple := isSimpleKey(keys[i])
			if !simple {
				e.indicator("?", true)
			}
			e.node(keys[i], true, simple, depth)
			e.indicator(":", !simple)
		}
		e.node(member, isDict, false, depth)
	}
	e.inFlow = outer
	e.indicator(brackets[1:], false)
}

var specialFloats = map[string]string{"nan": ".nan", "inf": ".inf", "-inf": "-.inf"}

// scalarText returns a scalar as plain YAML, and its tag unless it is text.
func scalarText(v any) (text, tag string) {
	if ciphertext, ok := value.Ciphertext(v); ok {
		return ciphertext, "!vault"
	}
	switch v := value.Plain(v).(type) {
	case string:
		return v, ""
	case nil:
		return "null", "!!null"
	case bool:
		return strings.ToLower(value.Str(v)), "!!bool"
	case int, *big.Int:
		return value.Str(v), "!!int"
	case value.Date:
		return v.String(), "!!timestamp"
	case float64:
		text = value.Str(v)
		if special, ok := specialFloats[text]; ok {
			text = special
		} else if !strings.Contains(text, ".") {
			text = strings.Replace(text, "e", ".0e", 1)
		}
		return text, "!!float"
	}
	panic(value.Errorf("a value of type '%s' cannot be written as YAML", value.TypeName(v)))
}

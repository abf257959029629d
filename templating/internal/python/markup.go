package python

import (
	"html"
	"slices"
	"strings"

	"playhead/templating/internal/value"
)

// This file has the two kinds of text that are not str. What is made from markup is markup, and any plain text that
// goes into it is escaped. What is made from bytes is bytes.

// EscapeHTML is the filter escape.
func EscapeHTML(v any) value.Markup {
	if done, ok := v.(value.Markup); ok {
		return done
	}
	text := html.EscapeString(value.Str(v))
	value.CheckText(len(text))
	return value.Markup(text)
}

// SameKind returns text as markup or as bytes if the original is that.
func SameKind(original any, text string) any {
	switch original.(type) {
	case value.Markup:
		return value.Markup(text)
	case value.Bytes:
		return value.Bytes(text)
	}
	return text
}

// IsMarkup reports whether v has been escaped, or declared safe.
func IsMarkup(v any) bool {
	_, ok := v.(value.Markup)
	return ok
}

// escapeOperand escapes what % is to put into markup. Numbers stay numbers, for %d.
func escapeOperand(v any) any {
	if _, isNumber := value.AsFloat(v); isNumber {
		return v
	}
	return EscapeHTML(v)
}

// mapTexts changes a text, or each text in a list or a tuple.
func mapTexts(v any, change func(string) any) any {
	changeText := func(item any) any {
		if text, ok := value.AsString(item); ok {
			return change(text)
		}
		return item
	}
	if tuple, ok := v.(value.Tuple); ok {
		return value.Tuple(value.Map(tuple, changeText))
	}
	if items, ok := value.AsSequence(v); ok {
		return value.Map(items, changeText)
	}
	return changeText(v)
}

// escapedArgument gives the position of the argument that a method of markup puts into its result.
var escapedArgument = map[string]int{"replace": 1, "ljust": 1, "rjust": 1, "center": 1}

func markupMethod(self value.Markup, name string) (any, bool) {
	plain := textMethods[name]
	if plain == nil || name == "encode" {
		return method(textMethods, self, name)
	}
	run := func(c *Call) any {
		args := Args{slices.Clone(c.Positional), c.Named}
		if i, ok := escapedArgument[name]; ok && i < len(args.Positional) {
			args.Positional[i] = EscapeHTML(args.Positional[i])
		}
		if name == "join" && len(args.Positional) == 1 {
			return value.Markup(Join(value.Items(args.Positional[0]), string(self), func(v any) string { return string(EscapeHTML(v)) }))
		}
		return mapTexts(plain.Call(c.Engine, name, self, args), func(text string) any { return value.Markup(text) })
	}
	return &Function{Name: name, Self: self, Builtin: Def("* **", run)}, true
}

// The methods of text serve for bytes too. For them, each byte beyond ASCII is turned into one character from a
// private range, which has no case and is no space.
const privateRange = 0xf700

func bytesAsText(data string) any {
	characters := make([]rune, len(data))
	for i := range characters {
		characters[i] = rune(data[i])
		if data[i] >= 0x80 {
			characters[i] += privateRange
		}
	}
	return string(characters)
}

func textAsBytes(text string) any {
	var data strings.Builder
	for _, r := range text {
		data.WriteByte(byte(r))
	}
	return value.Bytes(data.String())
}

func bytesMethod(self value.Bytes, name string) (any, bool) {
	plain := textMethods[name]
	if plain == nil || name == "decode" || name == "hex" {
		return method(textMethods, self, name)
	}
	run := func(c *Call) any {
		args := Args{value.Map(c.Positional, func(arg any) any { return mapTexts(arg, bytesAsText) }), c.Named}
		return mapTexts(plain.Call(c.Engine, name, bytesAsText(string(self)), args), textAsBytes)
	}
	return &Function{Name: name, Self: self, Builtin: Def("* **", run)}, true
}

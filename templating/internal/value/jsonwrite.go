package value

import (
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// JSONFormat has the options of Python's json.dumps.
type JSONFormat struct {
	Multiline      bool
	Indent         string
	Comma, Colon   string
	Sort, ASCII    bool
	FiniteOnly     bool
	KeysAsText     bool // every key becomes text before keys are compared, as in to_json
	PrintAnyObject bool // print what JSON cannot hold, and sort keys of mixed types, instead of failing
}

// AppendJSON writes v as Python's json module would.
func AppendJSON(out []byte, v any, format *JSONFormat) []byte { return format.value(out, v, 0) }

var jsonFloats = map[string]string{"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}

func (f *JSONFormat) value(out []byte, v any, depth int) []byte {
	if !f.PrintAnyObject {
		CheckText(len(out))
		if _, isBytes := v.(Bytes); isBytes {
			Fail("bytes cannot be written as JSON: decode them, or use b64encode")
		}
		if isRange(v) && !f.KeysAsText { // only to_json takes one
			Fail("a range cannot be written as JSON: add | list")
		}
	}
	switch v := Plain(v).(type) {
	case nil:
		return append(out, "null"...)
	case bool:
		return strconv.AppendBool(out, v)
	case int, *big.Int:
		return appendRepr(out, v, 0)
	case float64:
		text := FormatFloat(v)
		if special, ok := jsonFloats[text]; ok && f.FiniteOnly {
			Fail("%s is not a JSON number, and allow_nan is off", text)
		} else if ok {
			text = special
		}
		return append(out, text...)
	case string:
		return f.text(out, v)
	case []any, Tuple:
		return f.list(out, Items(v), depth)
	case *Dict:
		return f.dict(out, v, depth)
	case Date:
		return f.text(out, v.ISO("T"))
	default:
		if !f.PrintAnyObject {
			Fail("a value of type '%s' cannot be written as JSON", TypeName(v))
		}
		return f.text(out, Str(v))
	}
}

func (f *JSONFormat) newline(out []byte, depth int) []byte {
	if f.Multiline {
		out = append(out, '\n')
		for range depth {
			out = append(out, f.Indent...)
		}
	}
	return out
}

func (f *JSONFormat) list(out []byte, items []any, depth int) []byte {
	if len(items) == 0 {
		return append(out, "[]"...)
	}
	out = append(out, '[')
	for i, item := range items {
		if i > 0 {
			out = append(out, f.Comma...)
		}
		out = f.value(f.newline(out, depth+1), item, Deeper(depth))
	}
	return append(f.newline(out, depth), ']')
}

func (f *JSONFormat) dict(out []byte, d *Dict, depth int) []byte {
	if d.Len() == 0 {
		return append(out, "{}"...)
	}
	keys := d.Keys()
	if (f.KeysAsText || f.Sort && f.PrintAnyObject) && slices.ContainsFunc(keys, func(key any) bool { return f.needsRenaming(d, key) }) {
		renamed := NewDict()
		for key, member := range d.All() {
			renamed.Set(f.keyText(key), member)
		}
		d, keys = renamed, renamed.Keys()
	}
	if f.Sort && f.PrintAnyObject {
		slices.SortFunc(keys, CompareKeys)
	} else if f.Sort {
		slices.SortFunc(keys, Compare)
	}
	out = append(out, '{')
	for i, key := range keys {
		if i > 0 {
			out = append(out, f.Comma...)
		}
		out = append(f.text(f.newline(out, depth+1), f.keyText(key)), f.Colon...)
		out = f.value(out, d.Value(key), Deeper(depth))
	}
	return append(f.newline(out, depth), '}')
}

// needsRenaming reports whether a key must become text before the keys are sorted. One that is only printed keeps its type,
// unless it would then be printed twice, as 0 beside '0' would.
func (f *JSONFormat) needsRenaming(d *Dict, key any) bool {
	if TypeName(key) == "str" {
		return false
	}
	_, taken := d.Get(f.keyText(key))
	return f.KeysAsText || taken
}

func (f *JSONFormat) keyText(key any) string {
	if name, ok := key.(string); ok {
		return name
	}
	if kind := TypeName(key); !f.PrintAnyObject && (kind == "tuple" || kind == "date" || kind == "datetime") {
		Fail("a %s cannot be a key in JSON", kind)
	}
	return strings.Trim(string(f.value(nil, key, 0)), `"`)
}

// CompareKeys orders keys of any types: numbers first, then the rest by their text.
func CompareKeys(a, b any) int {
	if order, ok := compareNumbers(a, b); ok {
		return order
	}
	if _, ok := AsFloat(a); ok {
		return -1
	}
	if _, ok := AsFloat(b); ok {
		return 1
	}
	return strings.Compare(Str(a), Str(b))
}

func (f *JSONFormat) text(out []byte, s string) []byte {
	if room := len(s) + len(s)/16 + 8; cap(out)-len(out) < room { // append would grow a large text by only a quarter at a time
		out = slices.Grow(out, max(room, len(out)))
	}
	out = append(out, '"')
	for _, r := range s {
		if r >= ' ' && r < 0x7f && r != '"' && r != '\\' {
			out = append(out, byte(r))
		} else if i := strings.IndexRune("\"\\\n\r\t\b\f", r); i >= 0 {
			out = append(out, '\\', `"\nrtbf`[i])
		} else if r >= ' ' && !f.ASCII {
			out = utf8.AppendRune(out, r)
		} else {
			for _, unit := range utf16.AppendRune(nil, r) {
				out = fmt.Appendf(out, `\u%04x`, unit)
			}
		}
	}
	return append(out, '"')
}

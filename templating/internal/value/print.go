package value

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Str is Python's str.
func Str(v any) string {
	switch v := v.(type) {
	case string:
		return v
	case *Text:
		return v.source
	case Markup:
		return string(v)
	case int:
		return strconv.Itoa(v)
	case Date, Duration, PrintableObject:
		return v.(fmt.Stringer).String()
	case *Deferred:
		return Str(v.Value())
	case Data:
		return Str(v.Value)
	case *Undefined:
		if v.Blank {
			return ""
		}
	}
	return Repr(v)
}

// ToText is Str, except that bytes give the text that they hold. Most of Ansible's own filters read their input so.
func ToText(v any) string {
	if data, ok := v.(Bytes); ok {
		return string(data)
	}
	return Str(v)
}

// Repr is Python's repr.
func Repr(v any) string { return string(appendRepr(nil, v, 0)) }

func appendRepr(out []byte, v any, depth int) []byte {
	CheckText(len(out))
	switch v := v.(type) {
	case Range:
		if v.Step == 1 {
			return fmt.Appendf(out, "range(%d, %d)", v.Start, v.Stop)
		}
		return fmt.Appendf(out, "range(%d, %d, %d)", v.Start, v.Stop, v.Step)
	case Bytes:
		return appendBytes(out, v)
	case Markup:
		return append(appendQuoted(append(out, "Markup("...), string(v)), ')')
	case *NamedTuple:
		if v.Module != "" {
			return appendNamed(out, v)
		}
	}
	switch v := Plain(v).(type) {
	case nil:
		return append(out, "None"...)
	case bool:
		if v {
			return append(out, "True"...)
		}
		return append(out, "False"...)
	case int:
		return strconv.AppendInt(out, int64(v), 10)
	case *big.Int:
		return v.Append(out, 10)
	case float64:
		return append(out, FormatFloat(v)...)
	case string:
		return appendQuoted(out, v)
	case []any:
		return append(appendReprs(append(out, '['), v, depth), ']')
	case Tuple:
		out = appendReprs(append(out, '('), v, depth)
		if len(v) == 1 {
			out = append(out, ',')
		}
		return append(out, ')')
	case *Dict:
		out = append(out, '{')
		separator := ""
		for key, member := range v.All() {
			out = appendRepr(append(out, separator...), key, Deeper(depth))
			out = appendRepr(append(out, ": "...), member, depth+1)
			separator = ", "
		}
		return append(out, '}')
	case Date:
		return append(out, v.repr()...)
	case Duration:
		return append(out, v.repr()...)
	case omit:
		return append(out, "<<Omit>>"...)
	case Sealed:
		return append(out, "<vaulted>"...)
	default:
		return append(out, "<"+TypeName(v)+">"...)
	}
}

func appendReprs(out []byte, items []any, depth int) []byte {
	for i, item := range items {
		if i > 0 {
			out = append(out, ", "...)
		}
		out = appendRepr(out, item, Deeper(depth))
	}
	return out
}

func appendNamed(out []byte, tuple *NamedTuple) []byte {
	fields := make([]string, len(tuple.Names))
	for i, name := range tuple.Names {
		fields[i] = name + "=" + Repr(tuple.Items[i])
	}
	return fmt.Appendf(out, "%s.%s(%s)", tuple.Module, tuple.Type, strings.Join(fields, ", "))
}

func appendBytes(out []byte, data Bytes) []byte {
	characters := make([]rune, len(data))
	for i := range characters {
		characters[i] = rune(data[i])
	}
	return append(append(out, 'b'), ASCII(string(characters))...)
}

// ASCII is Python's ascii: Repr, with an escape for each character that ASCII lacks.
func ASCII(v any) string {
	var out []byte
	for _, r := range Repr(v) {
		if r < utf8.RuneSelf {
			out = append(out, byte(r))
		} else {
			out = append(out, EscapeRune(r)...)
		}
	}
	return string(out)
}

// EscapeRune spells a character as a backslash and its number.
func EscapeRune(r rune) string {
	switch {
	case r <= 0xff:
		return fmt.Sprintf(`\x%02x`, r)
	case r <= 0xffff:
		return fmt.Sprintf(`\u%04x`, r)
	}
	return fmt.Sprintf(`\U%08x`, r)
}

func appendQuoted(out []byte, s string) []byte {
	quote := '\''
	if strings.Contains(s, "'") && !strings.Contains(s, `"`) {
		quote = '"'
	}
	out = append(out, byte(quote))
	for _, r := range s {
		switch {
		case r == quote || r == '\\':
			out = append(out, '\\', byte(r))
		case r == '\n':
			out = append(out, `\n`...)
		case r == '\r':
			out = append(out, `\r`...)
		case r == '\t':
			out = append(out, `\t`...)
		case unicode.IsPrint(r):
			out = utf8.AppendRune(out, r)
		default:
			out = append(out, EscapeRune(r)...)
		}
	}
	return append(out, byte(quote))
}

// Unescape undoes the backslash escapes of a Python string literal. Unknown ones stay as they are.
func Unescape(s string) (string, error) {
	var out []byte
	for {
		before, after, found := strings.Cut(s, `\`)
		out = append(out, before...)
		if !found || after == "" {
			return string(out) + s[len(before):], nil
		}
		c, size := after[0], 1
		if i := strings.IndexByte(`\'"abfnrtv`, c); i >= 0 {
			out = append(out, "\\'\"\a\b\f\n\r\t\v"[i])
		} else if i := strings.IndexByte("xuU", c); i >= 0 {
			size += 2 << i
			code, err := strconv.ParseUint(after[1:min(size, len(after))], 16, 31)
			if err != nil || size > len(after) || code > unicode.MaxRune {
				return "", fmt.Errorf(`\%c must be followed by %d hexadecimal digits`, c, size-1)
			}
			out = utf8.AppendRune(out, rune(code))
		} else if c >= '0' && c <= '7' {
			size = min(3, len(after)-len(strings.TrimLeft(after, "01234567")))
			code, _ := strconv.ParseUint(after[:size], 8, 31)
			out = utf8.AppendRune(out, rune(code))
		} else if c != '\n' {
			out = append(out, '\\', c)
		}
		s = after[size:]
	}
}

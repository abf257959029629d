package python

import (
	"cmp"
	"strconv"
	"strings"
	"unicode/utf8"

	"playhead/templating/internal/value"
)

// braceFormatter is one run of Python's str.format.
type braceFormatter struct {
	Args
	automatic int
	escape    bool // the format is markup
}

func formatBraces(c *Call, args Args) any {
	formatter := braceFormatter{Args: args, escape: IsMarkup(c.Self)}
	return formatter.format(c.SelfText(), 0)
}

func (f *braceFormatter) format(format string, depth int) string {
	var out strings.Builder
	for {
		i := strings.IndexAny(format, "{}")
		if i < 0 {
			return out.String() + format
		}
		out.WriteString(format[:i])
		if format = format[i:]; len(format) > 1 && format[1] == format[0] {
			out.WriteByte(format[0])
			format = format[2:]
			continue
		}
		end := closingBrace(format)
		if end <= 0 || depth > 1 {
			value.Fail("format: unbalanced braces; double one to keep it")
		}
		out.WriteString(f.field(format[1:end], depth))
		value.CheckText(out.Len())
		format = format[end+1:]
	}
}

func closingBrace(format string) int {
	depth := 0
	for i := range len(format) {
		switch format[i] {
		case '{':
			depth++
		case '}':
			depth--
			if depth <= 0 {
				return i
			}
		}
	}
	return -1
}

func (f *braceFormatter) field(field string, depth int) string {
	field, specText, _ := strings.Cut(field, ":")
	field, conversion, _ := strings.Cut(field, "!")
	v := f.lookUp(field)
	switch conversion {
	case "":
	case "s":
		v = value.Str(v)
	case "r":
		v = value.Repr(v)
	case "a":
		v = value.ASCII(v)
	default:
		value.Fail("format: unknown conversion !%s", conversion)
	}
	text := formatValue(v, f.format(specText, depth+1))
	if f.escape && !IsMarkup(v) {
		return string(EscapeHTML(text))
	}
	return text
}

func (f *braceFormatter) lookUp(field string) any {
	asKey := func(text string) any {
		if n, err := strconv.Atoi(text); err == nil {
			return n
		}
		return text
	}
	end := strings.IndexAny(field+".", ".[")
	key := asKey(field[:end])
	if key == "" {
		key = f.automatic
		f.automatic++
	}
	v, ok := f.Named.Get(key)
	if !ok {
		v, ok = Item(f.Positional, key)
	}
	if !ok {
		value.Fail("format: there is no argument %s", value.Repr(key))
	}
	for step := range strings.FieldsFuncSeq(field[end:], func(r rune) bool { return r == '.' || r == '[' || r == ']' }) {
		if v, ok = Item(v, asKey(step)); !ok {
			value.Fail("format: there is no %s", field)
		}
	}
	return v
}

// formatValue is Python's format.
func formatValue(v any, text string) string {
	if text == "" {
		return value.Str(v)
	}
	if date, ok := v.(value.Date); ok {
		return Strftime(text, date)
	}
	s, c := spec{precision: -1}, cursor{text}
	if _, size := utf8.DecodeRuneInString(text); size < len(text) && strings.IndexByte("<>^=", text[size]) >= 0 {
		s.fill, c.rest = text[:size], text[size:]
	}
	s.align = c.oneOf("<>^=")
	s.sign = c.oneOf("+- ")
	s.noNegativeZero = c.oneOf("z") != 0
	s.alternate = c.oneOf("#") != 0
	zeros := c.oneOf("0") != 0
	s.width, s.grouping = c.number(), c.oneOf(",_")
	if c.oneOf(".") != 0 {
		s.precision = c.number()
	}
	s.verb = c.oneOf("sdnxXobceEfFgG%")
	if c.rest != "" || !s.suits(v) {
		value.Fail("format: '%s' is not a valid format for a value of type '%s'", text, value.TypeName(v))
	}
	numberAlign := byte('>')
	if zeros {
		s.fill, numberAlign = cmp.Or(s.fill, "0"), '='
	}
	s.fill = cmp.Or(s.fill, " ")
	if plain, ok := value.Plain(v).(string); ok && (s.verb == 0 || s.verb == 's') {
		s.align = cmp.Or(s.align, '<')
		return s.text(plain)
	}
	s.align = cmp.Or(s.align, numberAlign)
	return s.number(v)
}

// suits reports whether Python's format allows these options together, for a value.
func (s spec) suits(v any) bool {
	verbIn := func(verbs string) bool { return strings.IndexByte(verbs, s.verb) >= 0 }
	_, isText := value.Plain(v).(string)
	_, isInt := value.AsBig(v)
	switch {
	case s.grouping != 0 && verbIn("cn"), s.grouping == ',' && verbIn("boxX"):
		return false
	case isText:
		return s.sign == 0 && !s.noNegativeZero && !s.alternate && s.grouping == 0 && s.align != '='
	case isInt && verbIn("\x00bcdnoxX"):
		return s.precision < 0 && !s.noNegativeZero && (s.verb != 'c' || s.sign == 0 && !s.alternate)
	}
	return true
}

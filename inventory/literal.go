package inventory

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"playhead/templating"
)

const maxLiteralDepth = 100

// parseValue reads an INI value as a Python literal if it is one, and otherwise as text.
func parseValue(text string, at templating.Pos) any {
	l := literal{rest: text, at: at}
	v := l.bareTuple(0, "#")
	if !l.failed && (l.rest == "" || l.rest[0] == '#') {
		return v
	}
	return templating.Trust(text, at)
}

type literal struct {
	rest   string
	at     templating.Pos
	failed bool
}

func (l *literal) fail() any {
	l.failed, l.rest = true, ""
	return nil
}

func (l *literal) sees(prefix string) bool {
	l.rest = strings.TrimLeft(l.rest, " \t")
	return strings.HasPrefix(l.rest, prefix)
}

func (l *literal) take(prefix string) bool {
	found := l.sees(prefix)
	l.rest = strings.TrimPrefix(l.rest, prefix)
	return found
}

// bareTuple reads one value, or several with commas, up to end or the end of the text.
func (l *literal) bareTuple(depth int, end string) any {
	first := l.value(depth)
	if !l.sees(",") {
		return first
	}
	items := []any{first}
	for l.take(",") && !l.sees(end) && l.rest != "" {
		items = append(items, l.value(depth))
	}
	return items
}

// separated reads items up to a closing bracket.
func (l *literal) separated(closer string, item func()) {
	for !l.failed && !l.take(closer) {
		item()
		if !l.take(",") && !l.sees(closer) {
			l.fail()
		}
	}
}

func (l *literal) value(depth int) any {
	switch {
	case depth > maxLiteralDepth:
		return l.fail()
	case l.take("("):
		if l.take(")") {
			return []any{}
		}
		v := l.bareTuple(depth+1, ")")
		if l.take(")") {
			return v
		}
		return l.fail()
	case l.take("["):
		items := []any{}
		l.separated("]", func() { items = append(items, l.value(depth+1)) })
		return items
	case l.take("{"):
		return l.dictOrSet(depth + 1)
	case l.take("set()"):
		return []any{}
	case l.take("True"):
		return true
	case l.take("False"):
		return false
	case l.take("None"):
		return nil
	case l.take("..."):
		return templating.Trust("...", l.at)
	case stringStart.MatchString(l.rest):
		return l.text()
	}
	return l.signedNumber()
}

func (l *literal) dictOrSet(depth int) any {
	dict := templating.NewDict()
	pairs := 0
	singles := []any{}
	l.separated("}", func() {
		key := l.value(depth)
		if kind := templating.TypeName(key); kind == "list" || kind == "dict" {
			l.fail()
		} else if l.take(":") {
			dict.Set(key, l.value(depth))
			pairs++
		} else {
			singles = append(singles, key)
		}
	})
	switch {
	case len(singles) == 0:
		return dict
	case pairs == 0:
		return templating.SetItems(singles)
	}
	return l.fail()
}

var stringStart = regexp.MustCompile(`^[ \t]*((?i:[ubr]|br|rb)?)("""|'{3}|"|')`)

// text reads strings that stand side by side. Bytes become text that is no template, and must be ASCII.
func (l *literal) text() any {
	var text strings.Builder
	var hasBytes, hasText bool
	for start := stringStart.FindStringSubmatch(l.rest); start != nil; start = stringStart.FindStringSubmatch(l.rest) {
		prefix := strings.ToLower(start[1])
		l.rest = l.rest[len(start[0]):]
		part := l.quoted(start[2])
		isBytes := strings.Contains(prefix, "b")
		hasBytes = hasBytes || isBytes
		hasText = hasText || !isBytes
		if hasBytes && (hasText || strings.ContainsFunc(part, func(r rune) bool { return r > unicode.MaxASCII })) {
			return l.fail()
		}
		if !strings.Contains(prefix, "r") {
			var err error
			if part, err = templating.Unescape(part); err != nil {
				return l.fail()
			}
		}
		text.WriteString(part)
	}
	if hasBytes {
		return text.String()
	}
	return templating.Trust(text.String(), l.at)
}

// quoted reads up to a closing quote, and leaves the escapes as they are.
func (l *literal) quoted(quote string) string {
	rest := l.rest
	for i := 0; i < len(rest); i++ {
		if rest[i] == '\\' {
			i++
		} else if strings.HasPrefix(rest[i:], quote) {
			l.rest = rest[i+len(quote):]
			return rest[:i]
		}
	}
	l.fail()
	return ""
}

const (
	digitsForm  = `\d(_?\d)*`
	decimalForm = `(` + digitsForm + `(\.(` + digitsForm + `)?)?|\.` + digitsForm + `)(e[-+]?` + digitsForm + `)?`
)

var numberStart = regexp.MustCompile(`^(?i:0x(_?[\da-f])+|0o(_?[0-7])+|0b(_?[01])+|` + decimalForm + `j?)`)

// signedNumber gives a complex number as text, since no variable can hold one.
func (l *literal) signedNumber() any {
	n := l.number(l.sign())
	imaginary, isImaginary := n.(complex128)
	if isImaginary {
		if imag(imaginary) < 0 {
			return "(-0" + floatText(imag(imaginary)) + "j)"
		}
		return floatText(imag(imaginary)) + "j"
	}
	sign := l.sign()
	if sign == "" {
		return n
	}
	imaginary, isImaginary = l.number("").(complex128)
	if !isImaginary {
		return l.fail()
	}
	return "(" + floatText(n) + sign + floatText(imag(imaginary)) + "j)"
}

func floatText(n any) string { return strings.TrimSuffix(templating.Str(n), ".0") }

func (l *literal) sign() string {
	for _, sign := range []string{"-", "+"} {
		if l.take(sign) {
			return sign
		}
	}
	return ""
}

// number reads what follows a sign, which may be in parentheses.
func (l *literal) number(sign string) any {
	open := 0
	for l.take("(") {
		open++
	}
	word := numberStart.FindString(l.rest)
	l.rest = l.rest[len(word):]
	for open > 0 && l.take(")") {
		open--
	}
	if open > 0 || word == "" || len(word) > 4300 {
		return l.fail()
	}
	digits := strings.ToLower(strings.ReplaceAll(word, "_", ""))
	if n, ok := new(big.Int).SetString(sign+digits, 0); ok && (digits[0] != '0' || n.Sign() == 0 || digits[1] > '9') {
		if n.IsInt64() {
			return int(n.Int64())
		}
		return n
	}
	if !strings.ContainsAny(digits, ".ej") { // an integer cannot start with 0
		return l.fail()
	}
	digits, isImaginary := strings.CutSuffix(digits, "j")
	f, _ := strconv.ParseFloat(sign+digits, 64) // one that is too large is infinite
	if isImaginary {
		return complex(0, f)
	}
	return f
}

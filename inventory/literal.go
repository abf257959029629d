package inventory

import (
	"math/big"
	"strconv"
	"strings"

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
	case l.sees(`"`) || l.sees("'"):
		var text string
		for l.sees(`"`) || l.sees("'") {
			text += l.quoted()
		}
		return templating.Trust(text, l.at)
	}
	end := strings.IndexAny(l.rest+" ", " \t,:)]}#")
	word := l.rest[:end]
	switch l.rest = l.rest[end:]; word {
	case "True", "False":
		return word == "True"
	case "None":
		return nil
	}
	return l.number(word)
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
		return singles
	}
	return l.fail()
}

func (l *literal) quoted() string {
	quote, rest := l.rest[0], l.rest[1:]
	var text []rune
	for rest != "" && rest[0] != quote {
		r, _, after, err := strconv.UnquoteChar(rest, quote)
		switch {
		case err == nil:
		case strings.HasPrefix(rest, `\'`) || strings.HasPrefix(rest, `\"`):
			r, after = rune(rest[1]), rest[2:]
		default: // Python keeps an escape that it does not know
			r, after = '\\', rest[1:]
		}
		text, rest = append(text, r), after
	}
	if rest == "" {
		l.fail()
		return ""
	}
	l.rest = rest[1:]
	return string(text)
}

func (l *literal) number(word string) any {
	digits := strings.TrimLeft(word, "+-")
	if digits == "" || len(digits) > 4300 || strings.IndexByte("0123456789.", digits[0]) < 0 {
		return l.fail()
	}
	if n, ok := new(big.Int).SetString(word, 0); ok {
		switch leadingZero := len(digits) > 1 && digits[0] == '0' && strings.IndexByte("xXoObB", digits[1]) < 0; {
		case leadingZero && n.Sign() != 0:
			return l.fail()
		case n.IsInt64():
			return int(n.Int64())
		}
		return n
	}
	f, err := strconv.ParseFloat(strings.ReplaceAll(word, "_", ""), 64)
	if err != nil || !strings.ContainsAny(word, ".eE") || strings.ContainsAny(word, "xX") {
		return l.fail()
	}
	return f
}

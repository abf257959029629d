package python

import (
	"encoding/hex"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"playhead/templating/internal/value"
)

var textMethods = map[string]*Builtin{
	"upper":      OnText(Upper),
	"lower":      OnText(Lower),
	"casefold":   OnText(caseFold),
	"capitalize": OnText(Capitalize),
	"title":      OnText(title),
	"swapcase":   OnText(swapCase),

	"strip":        trimMethod(strings.TrimFunc),
	"lstrip":       trimMethod(strings.TrimLeftFunc),
	"rstrip":       trimMethod(strings.TrimRightFunc),
	"removeprefix": Def("prefix", func(c *Call) any { return strings.TrimPrefix(c.SelfText(), c.NeedText("prefix")) }),
	"removesuffix": Def("suffix", func(c *Call) any { return strings.TrimSuffix(c.SelfText(), c.NeedText("suffix")) }),

	"split":      Def("sep? maxsplit?", Split),
	"rsplit":     Def("sep? maxsplit?", rsplit),
	"splitlines": Def("keepends?", func(c *Call) any { return value.Strings(SplitLines(c.SelfText(), c.Bool("keepends", false))) }),
	"partition":  Def("sep", func(c *Call) any { return partition(c, strings.Index, value.Tuple{c.Self, "", ""}) }),
	"rpartition": Def("sep", func(c *Call) any { return partition(c, strings.LastIndex, value.Tuple{"", "", c.Self}) }),
	"join": Def("iterable", func(c *Call) any {
		return Join(value.Items(c.Arg("iterable")), c.SelfText(), func(v any) string { return c.AsText("element", v) })
	}),
	"replace": Def("old new count?", func(c *Call) any {
		return Replace(c.SelfText(), c.NeedText("old"), c.NeedText("new"), c.Int("count", -1))
	}),

	"startswith": affixMethod(strings.HasPrefix),
	"endswith":   affixMethod(strings.HasSuffix),
	"find":       findMethod(strings.Index, false),
	"rfind":      findMethod(strings.LastIndex, false),
	"index":      findMethod(strings.Index, true),
	"rindex":     findMethod(strings.LastIndex, true),
	"count":      Def("sub start? end?", countText),

	"ljust":      padMethod('<'),
	"rjust":      padMethod('>'),
	"center":     Def("width fillchar?", func(c *Call) any { return Center(c.SelfText(), c.Int("width", 0), fillOf(c)) }),
	"zfill":      Def("width", zfill),
	"expandtabs": Def("tabsize?", expandTabs),
	"format":     Def("* **", func(c *Call) any { return formatBraces(c, c.Args) }),
	"format_map": Def("mapping", func(c *Call) any {
		return formatBraces(c, Args{Named: c.AsDict("mapping", c.Arg("mapping"))})
	}),
	"encode": Def("encoding? errors?", func(c *Call) any {
		return value.Bytes(Encode(c.SelfText(), c.Text("encoding", "utf-8"), c.Text("errors", "strict")))
	}),
	"hex": Def("", func(c *Call) any { return hex.EncodeToString([]byte(c.SelfText())) }),
	"decode": Def("encoding? errors?", func(c *Call) any {
		return Decode(c.SelfText(), c.Text("encoding", "utf-8"), c.Text("errors", "strict"))
	}),
	"translate": Def("table", translate),
	"maketrans": Def("from to? removed?", makeTranslation),

	"isdigit":     allRunes(func(r rune) bool { return unicode.IsDigit(r) || strings.ContainsRune("²³¹", r) }),
	"isdecimal":   allRunes(unicode.IsDigit),
	"isnumeric":   allRunes(unicode.IsNumber),
	"isalpha":     allRunes(unicode.IsLetter),
	"isalnum":     allRunes(func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }),
	"isspace":     allRunes(IsSpace),
	"islower":     OnText(IsLower),
	"isupper":     OnText(IsUpper),
	"istitle":     OnText(func(s string) bool { return s == title(s) && strings.ToLower(s) != s }),
	"isascii":     OnText(isASCII),
	"isprintable": OnText(func(s string) bool { return every(s, unicode.IsPrint) }),
	"isidentifier": OnText(func(s string) bool {
		first, _ := utf8.DecodeRuneInString(s)
		return s != "" && startsIdentifier(first) && every(s, continuesIdentifier)
	}),
}

func every(s string, holds func(rune) bool) bool { return strings.TrimLeftFunc(s, holds) == "" }

func allRunes(holds func(rune) bool) *Builtin {
	return OnText(func(s string) bool { return s != "" && every(s, holds) })
}

// IsSpace reports whether r is white space to Python, which counts ASCII's four separators too.
func IsSpace(r rune) bool { return unicode.IsSpace(r) || r >= 0x1c && r <= 0x1f }

// IsWordPart reports whether r matches \w.
func IsWordPart(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsNumber(r) }

func startsIdentifier(r rune) bool {
	return r == '_' || unicode.In(r, unicode.L, unicode.Nl, unicode.Other_ID_Start)
}

func continuesIdentifier(r rune) bool {
	return startsIdentifier(r) || unicode.In(r, unicode.Nd, unicode.Mn, unicode.Mc, unicode.Pc, unicode.Other_ID_Continue)
}

// IsLower is Python's str.islower.
func IsLower(s string) bool {
	return strings.ContainsFunc(s, isSmall) && !strings.ContainsFunc(s, isCapital) && !strings.ContainsFunc(s, unicode.IsTitle)
}

// IsUpper is Python's str.isupper.
func IsUpper(s string) bool {
	return strings.ContainsFunc(s, isCapital) && !strings.ContainsFunc(s, isSmall) && !strings.ContainsFunc(s, unicode.IsTitle)
}

// StripPredicate returns the test for the characters that strip removes: those of the argument chars, or white space.
func StripPredicate(c *Call) func(rune) bool {
	if c.Arg("chars") == nil {
		return IsSpace
	}
	chars := c.NeedText("chars")
	return func(r rune) bool { return strings.ContainsRune(chars, r) }
}

func trimMethod(trim func(string, func(rune) bool) string) *Builtin {
	return Def("chars?", func(c *Call) any { return trim(c.SelfText(), StripPredicate(c)) })
}

func separator(c *Call) string {
	sep := c.NeedText("sep")
	if sep == "" {
		c.Fail("the separator is empty")
	}
	return sep
}

// splitSeparator gives "" where the argument sep is left out, which means any white space.
func splitSeparator(c *Call) string {
	if c.Arg("sep") == nil {
		return ""
	}
	return separator(c)
}

// Split is Python's str.split, with the parameters sep and maxsplit.
func Split(c *Call) any {
	return value.Strings(split(c.SelfText(), splitSeparator(c), c.Int("maxsplit", -1)))
}

func split(s, sep string, limit int) []string {
	var parts []string
	for ; ; limit-- {
		at, size := strings.Index(s, sep), len(sep)
		if sep == "" {
			if s = strings.TrimLeftFunc(s, IsSpace); s == "" {
				return parts
			}
			at = strings.IndexFunc(s, IsSpace)
		}
		if at < 0 || limit == 0 {
			return append(parts, s)
		}
		parts, s = append(parts, s[:at]), s[at+size:]
		value.CheckItems(len(parts))
	}
}

// Reverse returns s with its characters in the opposite order.
func Reverse(s string) string { return string(slice([]rune(s), nil, nil, -1)) }

func rsplit(c *Call) any {
	parts := split(Reverse(c.SelfText()), Reverse(splitSeparator(c)), c.Int("maxsplit", -1))
	slices.Reverse(parts)
	for i, part := range parts {
		parts[i] = Reverse(part)
	}
	return value.Strings(parts)
}

// SplitLines is Python's str.splitlines.
func SplitLines(s string, keepEnds bool) []string {
	var lines []string
	for s != "" {
		at := strings.IndexAny(s, "\n\r\v\f\x1c\x1d\x1e\u0085\u2028\u2029")
		if at < 0 {
			return append(lines, s)
		}
		_, size := utf8.DecodeRuneInString(s[at:])
		if strings.HasPrefix(s[at:], "\r\n") {
			size = 2
		}
		end := at + size
		if keepEnds {
			at = end
		}
		lines, s = append(lines, s[:at]), s[end:]
		value.CheckItems(len(lines))
	}
	return lines
}

func partition(c *Call, find func(s, sub string) int, otherwise value.Tuple) any {
	s, sep := c.SelfText(), separator(c)
	if at := find(s, sep); at >= 0 {
		return value.Tuple{s[:at], sep, s[at+len(sep):]}
	}
	return otherwise
}

// Join joins the texts of items, within the limit.
func Join(items []any, sep string, text func(any) string) string {
	var out strings.Builder
	for i, item := range items {
		if i > 0 {
			out.WriteString(sep)
		}
		out.WriteString(text(item))
		value.CheckText(out.Len())
	}
	return out.String()
}

// Replace is Python's str.replace, within the limit.
func Replace(s, old, replacement string, count int) string {
	if len(replacement) > len(old) {
		value.CheckText(len(s) + strings.Count(s, old)*(len(replacement)-len(old)))
	}
	return strings.Replace(s, old, replacement, count)
}

// window returns the part of the receiver between the arguments start and end. It reports false if start lies
// after the end, where not even an empty text is found.
func window(c *Call) (string, bool) {
	if len(c.Positional) < 2 {
		return c.SelfText(), true
	}
	length := value.Len(c.Self)
	start, _ := position(c.Int("start", 0), length)
	end, _ := position(c.Int("end", length), length)
	return value.Str(Slice(c.Self, c.Arg("start"), c.Arg("end"), nil)), start <= max(0, min(end, length))
}

func countText(c *Call) any {
	text, ok := window(c)
	if !ok {
		return 0
	}
	return strings.Count(text, c.NeedText("sub"))
}

func affixMethod(has func(s, affix string) bool) *Builtin {
	return Def("affix start? end?", func(c *Call) any {
		affixes, ok := c.Arg("affix").(value.Tuple)
		if !ok {
			affixes = value.Tuple{c.Arg("affix")}
		}
		text, ok := window(c)
		return ok && slices.ContainsFunc(affixes, func(affix any) bool { return has(text, c.AsText("argument", affix)) })
	})
}

func findMethod(find func(s, sub string) int, required bool) *Builtin {
	return Def("sub start? end?", func(c *Call) any {
		s, ok := window(c)
		at := find(s, c.NeedText("sub"))
		if at < 0 || !ok {
			if required {
				c.Fail("the text was not found")
			}
			return -1
		}
		return value.Len(Slice(c.Self, nil, c.Int("start", 0), nil)) + value.Len(s[:at])
	})
}

func fillOf(c *Call) string {
	fill := c.Text("fillchar", " ")
	if value.Len(fill) != 1 {
		c.Fail("the fill must be one character")
	}
	return fill
}

func padMethod(align byte) *Builtin {
	return Def("width fillchar?", func(c *Call) any {
		return spec{fill: fillOf(c), align: align, width: c.Int("width", 0)}.pad("", c.SelfText())
	})
}

// Center is Python's str.center, which puts an odd space on the left when the width is odd.
func Center(s string, width int, fill string) string {
	missing := max(width, value.Len(s)) - value.Len(s)
	left := missing / 2
	if missing%2 == 1 && width%2 == 1 {
		left++
	}
	return Repeat(fill, left) + s + Repeat(fill, missing-left)
}

func zfill(c *Call) any {
	digits, sign := cursor{c.SelfText()}, ""
	if found := digits.oneOf("+-"); found != 0 {
		sign = string(found)
	}
	return spec{fill: "0", align: '=', width: c.Int("width", 0)}.pad(sign, digits.rest)
}

func expandTabs(c *Call) any {
	var out strings.Builder
	size, column := c.Int("tabsize", 8), 0
	for _, r := range c.SelfText() {
		if r != '\t' {
			out.WriteRune(r)
			column++
			if r == '\n' || r == '\r' {
				column = 0
			}
		} else if size > 0 {
			out.WriteString(Repeat(" ", size-column%size))
			value.CheckText(out.Len())
			column = 0
		}
	}
	return out.String()
}

func translate(c *Call) any {
	var out strings.Builder
	for _, r := range c.SelfText() {
		replacement, found := Item(c.Arg("table"), int(r))
		code, isCode := value.AsInt(replacement)
		switch {
		case !found:
			out.WriteRune(r)
		case isCode:
			out.WriteRune(rune(code))
		case replacement != nil:
			out.WriteString(c.AsText("replacement", replacement))
		}
		value.CheckText(out.Len())
	}
	return out.String()
}

// makeTranslation is Python's str.maketrans.
func makeTranslation(c *Call) any {
	table := value.NewDict()
	if c.Arg("to") == nil {
		for key, replacement := range c.AsDict("only argument", c.Arg("from")).All() {
			if text, ok := value.AsString(key); ok {
				if value.Len(text) != 1 {
					c.Fail("the key %s is not one character", value.Repr(key))
				}
				key = int([]rune(text)[0])
			}
			table.Set(key, replacement)
		}
		return table
	}
	from := []rune(c.NeedText("from"))
	to := []rune(c.NeedText("to"))
	if len(from) != len(to) {
		c.Fail("the first two arguments must have the same length")
	}
	for i, r := range from {
		table.Set(int(r), int(to[i]))
	}
	for _, r := range c.Text("removed", "") {
		table.Set(int(r), nil)
	}
	return table
}

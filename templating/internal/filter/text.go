package filter

import (
	"strings"
	"time"
	"unicode/utf8"

	"playhead/runner/lib/shlex"
	"playhead/templating/internal/python"
	"playhead/templating/internal/value"
)

// onPrinted declares a filter of one text, which takes any other input as Python would print it.
func onPrinted(change func(string) string) *python.Builtin {
	return def("", func(c *call) any { return change(value.Str(c.Self)) })
}

// keepingMarkup is onPrinted for a filter that gives markup if its input is markup.
func keepingMarkup(change func(string) string) *python.Builtin {
	return def("", func(c *call) any { return likeInput(c, change(value.Str(c.Self))) })
}

// likeInput returns text as markup if the input is markup.
func likeInput(c *call, text string) any {
	if python.IsMarkup(c.Self) {
		return value.Markup(text)
	}
	return text
}

func textFilters() table {
	return table{
		"string":     def("", toString),
		"lower":      keepingMarkup(python.Lower),
		"upper":      keepingMarkup(python.Upper),
		"capitalize": keepingMarkup(python.Capitalize),
		"title":      onPrinted(title),
		"trim":       def("chars?", func(c *call) any { return likeInput(c, strings.TrimFunc(value.Str(c.Self), python.StripPredicate(c))) }),
		"center": def("width?", func(c *call) any {
			return likeInput(c, python.Center(value.Str(c.Self), c.Int("width", 80), " "))
		}),
		"replace": def("old new count?", func(c *call) any {
			return python.Replace(value.Str(c.Self), value.Str(c.Arg("old")), value.Str(c.Arg("new")), c.Int("count", -1))
		}),
		"split":  def("sep? maxsplit?", python.Split),
		"format": def("* **", format),
		"quote":  def("", quote),
		"wordcount": def("", func(c *call) any {
			return len(strings.FieldsFunc(value.Str(c.Self), func(r rune) bool { return !python.IsWordPart(r) }))
		}),
		"strftime": def("second? utc?", strftime),
		"to_datetime": def("format?", func(c *call) any {
			return python.Strptime(c.SelfText(), c.Text("format", "%Y-%m-%d %H:%M:%S"))
		}),
	}
}

// toString leaves text as it is, so that a vault value stays one.
func toString(c *call) any {
	if value.TypeName(c.Self) == "str" {
		return c.Self
	}
	return value.Str(c.Self)
}

// title differs from str.title: an apostrophe or an underscore does not start a word.
func title(s string) string {
	inWord := func(r rune) bool { return !python.IsSpace(r) && !strings.ContainsRune("-({[<", r) }
	return python.MapWords(s, inWord, func(word string) string {
		_, size := utf8.DecodeRuneInString(word)
		return python.Upper(word[:size]) + python.Lower(word[size:])
	})
}

func format(c *call) any {
	if c.Named.Len() == 0 {
		return python.Percent(toString(c), value.Tuple(c.Positional))
	}
	if len(c.Positional) > 0 {
		c.Fail("it takes either positional or named arguments, not both")
	}
	return python.Percent(toString(c), c.Named)
}

func isASCIIAlnum(r rune) bool {
	return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9'
}

func quote(c *call) any {
	text := ""
	if c.Self != nil {
		text = value.ToText(c.Self)
	}
	value.CheckText(len(text) + 4*strings.Count(text, "'"))
	switch quoted := shlex.Quote(text); {
	case quoted == text:
		return likeInput(c, text)
	case python.IsMarkup(c.Self) && text != "": // the quotes that are added to markup get escaped
		return value.Markup("&#39;" + strings.ReplaceAll(text, "'", "&#39;&#34;&#39;&#34;&#39;") + "&#39;")
	default:
		return quoted
	}
}

func strftime(c *call) any {
	t := time.Now()
	if second := c.Arg("second"); second != nil {
		f, ok := asFloat(second)
		if !ok {
			c.Fail("%s is not a number of seconds", value.Repr(second))
		}
		t = time.UnixMicro(int64(f * 1e6))
	}
	if c.Bool("utc", false) {
		t = t.In(time.FixedZone("GMT", 0))
	}
	return python.Strftime(c.SelfText(), value.Date{Time: t, Zoned: true})
}

package filter

import (
	"strings"
	"time"
	"unicode"

	"playhead/runner/lib/shlex"
	"playhead/templating/internal/python"
	"playhead/templating/internal/value"
)

// onText declares a filter of one text, which takes any other input as Python would print it.
func onText(change func(string) string) *python.Builtin {
	return def("", func(c *call) any { return change(value.Str(c.Self)) })
}

func textFilters() table {
	return table{
		"string":     def("", toString),
		"lower":      onText(strings.ToLower),
		"upper":      onText(python.Upper),
		"capitalize": onText(python.Capitalize),
		"title":      onText(title),
		"trim":       def("chars?", func(c *call) any { return strings.TrimFunc(value.Str(c.Self), python.Stripped(c)) }),
		"center":     def("width?", func(c *call) any { return python.Center(value.Str(c.Self), c.Int("width", 80), " ") }),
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
	if _, ok := value.AsString(c.Self); ok {
		return c.Self
	}
	return value.Str(c.Self)
}

// title differs from str.title: an apostrophe or an underscore does not start a word.
func title(s string) string {
	starts := true
	return strings.Map(func(r rune) rune {
		first := starts
		starts = unicode.IsSpace(r) || strings.ContainsRune("-({[<", r)
		if first {
			return unicode.ToUpper(r)
		}
		return unicode.ToLower(r)
	}, s)
}

func format(c *call) any {
	if c.Named.Len() == 0 {
		return python.Percent(value.Str(c.Self), value.Tuple(c.Positional))
	}
	if len(c.Positional) > 0 {
		c.Fail("it takes either positional or named arguments, not both")
	}
	return python.Percent(value.Str(c.Self), c.Named)
}

func isASCIIAlnum(r rune) bool {
	return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9'
}

func quote(c *call) any {
	text := ""
	if c.Self != nil {
		text = value.Str(c.Self)
	}
	value.CheckText(len(text) + 4*strings.Count(text, "'"))
	return shlex.Quote(text)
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

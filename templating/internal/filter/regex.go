package filter

import (
	"strconv"
	"strings"

	"playhead/runner/lib/pyregexp"
	"playhead/templating/internal/python"
	"playhead/templating/internal/value"
)

func regexFilters() table {
	return table{
		"regex_replace": def("pattern? replacement? ignorecase? multiline? count? mandatory_count?", regexReplace),
		"regex_search":  def("regex * =ignorecase =multiline", regexSearch),
		"regex_findall": def("regex multiline? ignorecase?", regexFindAll),
		"regex_escape":  def("re_type?", regexEscape),
	}
}

func regexTests() table {
	return table{
		"match":  def("pattern? ignorecase? multiline?", func(c *call) any { return matches(c, "match") }),
		"search": def("pattern? ignorecase? multiline?", func(c *call) any { return matches(c, "search") }),
		"regex": def("pattern? ignorecase? multiline? match_type?", func(c *call) any {
			return matches(c, c.OneOf("match_type", "search", "match", "fullmatch"))
		}),
	}
}

func compile(c *call, param string) *pyregexp.Regexp {
	var flags pyregexp.Flags
	if c.Bool("ignorecase", false) {
		flags |= pyregexp.IgnoreCase
	}
	if c.Bool("multiline", false) {
		flags |= pyregexp.Multiline
	}
	return value.Must(pyregexp.Compile(c.AsText("pattern", c.Or(param, "")), flags))
}

var matchTypes = map[string]func(*pyregexp.Regexp, string) (*pyregexp.Match, error){
	"search": (*pyregexp.Regexp).Search, "match": (*pyregexp.Regexp).Match, "fullmatch": (*pyregexp.Regexp).FullMatch,
}

func matches(c *call, how string) bool {
	return value.Must(matchTypes[how](compile(c, "pattern"), value.ToText(c.Self))) != nil
}

func regexReplace(c *call) any {
	text, count, err := compile(c, "pattern").Sub(c.AsText("replacement", c.Or("replacement", "")), value.ToText(c.Self), c.Int("count", 0))
	value.Check(err)
	if wanted := c.Int("mandatory_count", 0); wanted != 0 && wanted != count {
		c.Fail("the pattern matched %d times, but mandatory_count is %d", count, wanted)
	}
	return text
}

func regexSearch(c *call) any {
	re := compile(c, "regex")
	match := value.Must(re.Search(value.ToText(c.Self)))
	if match == nil {
		return nil
	}
	if len(c.Rest()) == 0 {
		whole, _ := match.Group(0)
		return whole
	}
	return value.Map(c.Rest(), func(reference any) any {
		if text, took := match.Group(groupNumber(c, re, c.AsText("group", reference))); took {
			return text
		}
		return nil
	})
}

func groupNumber(c *call, re *pyregexp.Regexp, reference string) int {
	if name, ok := strings.CutPrefix(reference, `\g<`); ok {
		if n, ok := re.GroupIndex(strings.TrimSuffix(name, ">")); ok {
			return n
		}
	}
	digits, ok := strings.CutPrefix(reference, `\`)
	n, err := strconv.Atoi(digits)
	if !ok || err != nil || n < 0 || n > re.Groups() {
		c.Fail(`%s names no group of the pattern: write \1 or \g<name>`, value.Repr(reference))
	}
	return n
}

func regexFindAll(c *call) any {
	re := compile(c, "regex")
	return value.Map(value.Must(re.FindAll(value.ToText(c.Self))), func(match *pyregexp.Match) any {
		if re.Groups() <= 1 {
			text, _ := match.Group(re.Groups())
			return text
		}
		groups := make(value.Tuple, re.Groups())
		for i := range groups {
			groups[i], _ = match.Group(i + 1)
		}
		return groups
	})
}

func regexEscape(c *call) any {
	text := value.ToText(c.Self)
	if c.OneOf("re_type", "python", "posix_basic") == "python" {
		return likeInput(c, pyregexp.Escape(text))
	}
	for special := range strings.SplitSeq(`\].[^$*`, "") {
		text = python.Replace(text, special, `\`+special, -1)
	}
	return text
}

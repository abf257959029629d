package python

import (
	"fmt"
	"strconv"
	"strings"

	"playhead/templating/internal/value"
)

var (
	shorthands = map[byte]string{
		'c': "%a %b %e %H:%M:%S %Y", 'D': "%m/%d/%y", 'x': "%m/%d/%y", 'F': "%Y-%m-%d",
		'T': "%H:%M:%S", 'X': "%H:%M:%S", 'R': "%H:%M", 'r': "%I:%M:%S %p",
	}
	wordLayouts = map[byte]string{
		'a': "Mon", 'A': "Monday", 'b': "Jan", 'h': "Jan", 'B': "January", 'p': "PM", 'P': "pm", 'n': "\n", 't': "\t", '%': "%",
	}
)

// Strftime is C's strftime in the C locale, with GNU's flags and Python's %f.
func Strftime(format string, d value.Date) string {
	var out strings.Builder
	for {
		text, rest, found := strings.Cut(format, "%")
		c := cursor{rest}
		flag := c.oneOf("-_0^#:")
		width := c.number()
		c.oneOf("EO") // these ask for the locale's own numerals, and the C locale has none
		if !found || c.rest == "" {
			return out.String() + format
		}
		out.WriteString(text)
		verb := c.rest[0]
		format = c.rest[1:]
		if converted, ok := convertTime(verb, flag, width, d); !ok {
			out.WriteString("%" + rest[:len(rest)-len(format)])
		} else {
			out.WriteString(Repeat(" ", width-len(converted)))
			out.WriteString(withTimeCase(converted, verb, flag))
		}
		value.CheckText(out.Len())
	}
}

func withTimeCase(text string, verb, flag byte) string {
	switch {
	case flag == '#' && (verb == 'p' || verb == 'Z'):
		return strings.ToLower(text)
	case flag == '^' || flag == '#' && strings.IndexByte("aAbBh", verb) >= 0:
		return strings.ToUpper(text)
	}
	return text
}

func convertTime(verb, flag byte, minWidth int, d value.Date) (string, bool) {
	switch {
	case shorthands[verb] != "":
		return Strftime(shorthands[verb], d), true
	case wordLayouts[verb] != "":
		return d.Time.Format(wordLayouts[verb]), true
	case (verb == 'z' || verb == 'Z') && !d.Zoned:
		return "", true
	case verb == 'Z':
		return zoneOf(d).String(), true
	case verb == 'z' && flag == ':':
		return d.Time.Format("-07:00"), true
	case verb == 'z':
		return d.Time.Format("-0700"), true
	}
	n, width := timeNumber(verb, d)
	if width > 0 {
		width = max(width, minWidth)
	}
	switch {
	case flag == '-':
		return strconv.Itoa(n), width > 0
	case flag == '_' || flag != '0' && strings.IndexByte("ekl", verb) >= 0:
		return fmt.Sprintf("%*d", width, n), width > 0
	}
	return fmt.Sprintf("%0*d", width, n), width > 0
}

// timeNumber returns a numeric field and its width, which is 0 for an unknown verb.
func timeNumber(verb byte, d value.Date) (n, width int) {
	t := d.Time
	if i := strings.IndexByte("YmdHMSf", verb); i >= 0 {
		return fieldsOf(t)[i], [...]int{4, 2, 2, 2, 2, 2, 6}[i]
	}
	isoYear, isoWeek := t.ISOWeek()
	switch verb {
	case 'y':
		return t.Year() % 100, 2
	case 'C':
		return t.Year() / 100, 2
	case 'e':
		return t.Day(), 2
	case 'k':
		return t.Hour(), 2
	case 'I', 'l':
		return (t.Hour()+11)%12 + 1, 2
	case 'j':
		return t.YearDay(), 3
	case 'w':
		return int(t.Weekday()), 1
	case 'u':
		return weekday(t) + 1, 1
	case 'U':
		return (t.YearDay() + 6 - int(t.Weekday())) / 7, 2
	case 'W':
		return (t.YearDay() + 6 - weekday(t)) / 7, 2
	case 'V':
		return isoWeek, 2
	case 'G':
		return isoYear, 4
	case 'g':
		return isoYear % 100, 2
	case 's':
		return int(instant(d).Unix()), 1
	}
	return 0, 0
}

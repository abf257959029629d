package python

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"playhead/templating/internal/value"
)

// Naive returns the wall clock of t as a datetime without a zone.
func Naive(t time.Time) value.Date {
	_, offset := t.Zone()
	return value.Date{Time: t.UTC().Add(time.Duration(offset) * time.Second).Truncate(time.Microsecond)}
}

// instant reads a datetime without a zone as local time.
func instant(d value.Date) time.Time {
	t := d.Time
	if d.Zoned {
		return t
	}
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), time.Local)
}

var dateFields = [...]string{"year", "month", "day", "hour", "minute", "second", "microsecond"}

func fieldsOf(t time.Time) [len(dateFields)]int {
	return [...]int{t.Year(), int(t.Month()), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond() / 1000}
}

// fromFields reports false for a date that the calendar does not have.
func fromFields(f [len(dateFields)]int, zone *time.Location) (time.Time, bool) {
	t := time.Date(f[0], time.Month(f[1]), f[2], f[3], f[4], f[5], f[6]*1000, zone)
	return t, fieldsOf(t) == f
}

func dateAttr(d value.Date, name string) (any, bool) {
	for i, field := range dateFields {
		if field == name && (i < 3 || !d.DayOnly) {
			return fieldsOf(d.Time)[i], true
		}
	}
	return method(dateMethods, d, name)
}

func dateMethod(signature string, run func(*Call, value.Date) any) *Builtin {
	return Def(signature, func(c *Call) any { return run(c, c.Self.(value.Date)) })
}

func weekday(t time.Time) int { return (int(t.Weekday()) + 6) % 7 }

var dateMethods = map[string]*Builtin{
	"strftime":   dateMethod("format", func(c *Call, d value.Date) any { return Strftime(c.NeedText("format"), d) }),
	"ctime":      dateMethod("", func(_ *Call, d value.Date) any { return Strftime("%c", d) }),
	"timestamp":  dateMethod("", func(_ *Call, d value.Date) any { return float64(instant(d).UnixMicro()) / 1e6 }),
	"weekday":    dateMethod("", func(_ *Call, d value.Date) any { return weekday(d.Time) }),
	"isoweekday": dateMethod("", func(_ *Call, d value.Date) any { return weekday(d.Time) + 1 }),
	"astimezone": dateMethod("", func(_ *Call, d value.Date) any { return value.Date{Time: instant(d).Local(), Zoned: true} }),
	"date": dateMethod("", func(_ *Call, d value.Date) any {
		return value.Date{Time: Naive(d.Time).Time.Truncate(24 * time.Hour), DayOnly: true}
	}),
	"isocalendar": dateMethod("", func(_ *Call, d value.Date) any {
		year, week := d.Time.ISOWeek()
		return value.Tuple{year, week, weekday(d.Time) + 1}
	}),
	"isoformat": dateMethod("sep? timespec?", isoFormat),
	"replace":   dateMethod("year? month? day? hour? minute? second? microsecond? tzinfo?", replaceFields),
}

var timespecs = map[string]string{
	"hours": "15", "minutes": "15:04", "seconds": time.TimeOnly, "milliseconds": "15:04:05.000", "microseconds": "15:04:05.000000",
}

func isoFormat(c *Call, d value.Date) any {
	timespec := c.Text("timespec", "auto")
	if timespec == "auto" {
		return d.ISO(c.Text("sep", "T"))
	}
	if timespecs[timespec] == "" {
		c.Fail("unknown timespec '%s'", timespec)
	}
	return Strftime("%F", d) + c.Text("sep", "T") + d.Time.Format(timespecs[timespec]) + Strftime("%:z", d)
}

func replaceFields(c *Call, d value.Date) any {
	if zone, given := c.Given("tzinfo"); given && zone == nil {
		d = Naive(d.Time)
	} else if given {
		c.Fail("tzinfo can only be none")
	}
	fields := fieldsOf(d.Time)
	for i, name := range dateFields {
		fields[i] = c.Int(name, fields[i])
	}
	var ok bool
	if d.Time, ok = fromFields(fields, d.Time.Location()); !ok {
		c.Fail("there is no such date")
	}
	return d
}

var durationMethods = map[string]*Builtin{
	"total_seconds": Def("", func(c *Call) any { return float64(c.Self.(value.Duration)) / 1e6 }),
}

func durationAttr(d value.Duration, name string) (any, bool) {
	days, seconds, micros := d.Parts()
	switch name {
	case "days":
		return days, true
	case "seconds":
		return seconds, true
	case "microseconds":
		return micros, true
	}
	return method(durationMethods, d, name)
}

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
		flag := c.oneOf("-_0^:")
		if !found || c.rest == "" {
			return out.String() + format
		}
		out.WriteString(text)
		verb := c.rest[0]
		format = c.rest[1:]
		if converted, ok := convertTime(verb, flag, d); !ok {
			out.WriteString("%" + rest[:len(rest)-len(format)])
		} else if flag == '^' {
			out.WriteString(strings.ToUpper(converted))
		} else {
			out.WriteString(converted)
		}
	}
}

func convertTime(verb, flag byte, d value.Date) (string, bool) {
	switch {
	case shorthands[verb] != "":
		return Strftime(shorthands[verb], d), true
	case wordLayouts[verb] != "":
		return d.Time.Format(wordLayouts[verb]), true
	case (verb == 'z' || verb == 'Z') && !d.Zoned:
		return "", true
	case verb == 'Z':
		return d.Time.Format("MST"), true
	case verb == 'z' && flag == ':':
		return d.Time.Format("-07:00"), true
	case verb == 'z':
		return d.Time.Format("-0700"), true
	}
	n, width := timeNumber(verb, d)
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

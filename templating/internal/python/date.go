package python

import (
	"math"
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
	switch name {
	case "min":
		return value.Date{DayOnly: d.DayOnly}, true
	case "max":
		return likeReceiver(d, value.Date{Time: time.Date(9999, 12, 31, 23, 59, 59, 999_999_000, time.UTC)}), true
	case "resolution":
		if d.DayOnly {
			return value.Duration(24 * time.Hour / time.Microsecond), true
		}
		return value.Duration(1), true
	case "tzinfo":
		if d.Zoned {
			return zoneOf(d), true
		}
		return nil, !d.DayOnly
	case "fold":
		return 0, !d.DayOnly
	}
	return method(dateMethods, d, name)
}

func dayOf(d value.Date) value.Date {
	year, month, day := d.Time.Date()
	return value.Date{Time: time.Date(year, month, day, 0, 0, 0, 0, time.UTC), DayOnly: true}
}

// likeReceiver drops the time of day from a new date, if the date whose method made it has none.
func likeReceiver(receiver, made value.Date) value.Date {
	if receiver.DayOnly {
		return dayOf(made)
	}
	return made
}

// dateMaker declares what is a class method in Python. A template reaches it through any date, as in now().strptime(…).
func dateMaker(signature string, create func(*Call) value.Date) *Builtin {
	return dateMethod(signature, func(c *Call, d value.Date) any { return likeReceiver(d, create(c)) })
}

// inZone gives a moment in the zone of the argument tz or, without one, as the local time with no zone.
func inZone(c *Call, t time.Time) value.Date {
	if c.Arg("tz") == nil {
		return Naive(t.Local())
	}
	return value.Date{Time: t.In(zoneArgument(c, "tz")).Truncate(time.Microsecond), Zoned: true}
}

func timestampArgument(c *Call) time.Time {
	seconds, fraction := math.Modf(c.AsNumber("timestamp", c.Arg("timestamp")))
	return time.Unix(int64(seconds), int64(math.RoundToEven(fraction*1e6))*1000)
}

func ordinal(d value.Date) int {
	return int((dayOf(d).Time.Unix()-time.Time{}.Unix())/(24*60*60)) + 1
}

func fromISOFormat(c *Call) value.Date {
	text := c.NeedText("text")
	for _, day := range []string{time.DateOnly, "20060102"} {
		for _, clock := range []string{"", "T15", "T15:04", "T15:04:05", "T1504", "T150405"} {
			for _, zone := range []string{"", "Z07:00", "Z0700", "Z07"} {
				if t, err := time.Parse(day+clock+zone, strings.Replace(text, " ", "T", 1)); err == nil {
					_, offset := t.Zone()
					return value.Date{Time: t.In(time.FixedZone("", offset)).Truncate(time.Microsecond), Zoned: zone != ""}
				}
			}
		}
	}
	c.Fail("%s is not a date in the ISO format", value.Repr(text))
	return value.Date{}
}

// isoWeekDay finds a day of an ISO week; 0 is Monday.
func isoWeekDay(year, week, day int) time.Time {
	inFirstWeek := time.Date(year, time.January, 4, 0, 0, 0, 0, time.UTC)
	return inFirstWeek.AddDate(0, 0, (week-1)*7+day-weekday(inFirstWeek))
}

func fromISOCalendar(c *Call) value.Date {
	year := c.Int("year", 0)
	week := c.Int("week", 0)
	day := c.Int("day", 0)
	t := isoWeekDay(year, week, day-1)
	if gotYear, gotWeek := t.ISOWeek(); gotYear != year || gotWeek != week {
		c.Fail("there is no such date")
	}
	return value.Date{Time: t}
}

func timeTuple(t time.Time, daylightSaving int) any {
	return &value.NamedTuple{
		Module: "time", Type: "struct_time",
		Names: strings.Fields("tm_year tm_mon tm_mday tm_hour tm_min tm_sec tm_wday tm_yday tm_isdst"),
		Items: value.Tuple{t.Year(), int(t.Month()), t.Day(), t.Hour(), t.Minute(), t.Second(), weekday(t), t.YearDay(), daylightSaving},
	}
}

// zoneMethod declares a method that gives None for a date without a zone.
func zoneMethod(get func(timezone) any) *Builtin {
	return dateMethod("", func(_ *Call, d value.Date) any {
		if !d.Zoned {
			return nil
		}
		return get(zoneOf(d))
	})
}

func dateMethod(signature string, run func(*Call, value.Date) any) *Builtin {
	return Def(signature, func(c *Call) any { return run(c, c.Self.(value.Date)) })
}

func weekday(t time.Time) int { return (int(t.Weekday()) + 6) % 7 }

var dateMethods = map[string]*Builtin{
	"strftime":     dateMethod("format", func(c *Call, d value.Date) any { return Strftime(c.NeedText("format"), d) }),
	"ctime":        dateMethod("", func(_ *Call, d value.Date) any { return Strftime("%c", d) }),
	"timestamp":    dateMethod("", func(_ *Call, d value.Date) any { return float64(instant(d).UnixMicro()) / 1e6 }),
	"weekday":      dateMethod("", func(_ *Call, d value.Date) any { return weekday(d.Time) }),
	"isoweekday":   dateMethod("", func(_ *Call, d value.Date) any { return weekday(d.Time) + 1 }),
	"toordinal":    dateMethod("", func(_ *Call, d value.Date) any { return ordinal(d) }),
	"date":         dateMethod("", func(_ *Call, d value.Date) any { return dayOf(d) }),
	"time":         dateMethod("", func(_ *Call, d value.Date) any { return timeOfDay(d) }),
	"timetuple":    dateMethod("", func(_ *Call, d value.Date) any { return timeTuple(d.Time, -1) }),
	"utctimetuple": dateMethod("", func(_ *Call, d value.Date) any { return timeTuple(d.Time.UTC(), 0) }),
	"utcoffset":    zoneMethod(func(z timezone) any { return value.Duration(z.offset * 1e6) }),
	"tzname":       zoneMethod(func(z timezone) any { return z.String() }),
	"dst":          zoneMethod(func(timezone) any { return nil }),
	"astimezone": dateMethod("tz?", func(c *Call, d value.Date) any {
		if c.Arg("tz") == nil {
			return value.Date{Time: instant(d).Local(), Zoned: true}
		}
		return inZone(c, instant(d))
	}),
	"isocalendar": dateMethod("", func(_ *Call, d value.Date) any {
		year, week := d.Time.ISOWeek()
		return &value.NamedTuple{
			Module: "datetime", Type: "IsoCalendarDate", Names: []string{"year", "week", "weekday"}, Items: value.Tuple{year, week, weekday(d.Time) + 1},
		}
	}),
	"isoformat": dateMethod("sep? timespec?", isoFormat),
	"replace":   dateMethod("year? month? day? hour? minute? second? microsecond? tzinfo?", replaceFields),

	"now":              dateMaker("tz?", func(c *Call) value.Date { return inZone(c, time.Now()) }),
	"today":            dateMaker("", func(*Call) value.Date { return Naive(time.Now()) }),
	"utcnow":           dateMaker("", func(*Call) value.Date { return Naive(time.Now().UTC()) }),
	"fromtimestamp":    dateMaker("timestamp tz?", func(c *Call) value.Date { return inZone(c, timestampArgument(c)) }),
	"utcfromtimestamp": dateMaker("timestamp", func(c *Call) value.Date { return Naive(timestampArgument(c).UTC()) }),
	"fromordinal":      dateMaker("day", func(c *Call) value.Date { return value.Date{Time: time.Time{}.AddDate(0, 0, c.Int("day", 1)-1)} }),
	"fromisoformat":    dateMaker("text", fromISOFormat),
	"fromisocalendar":  dateMaker("year week day", fromISOCalendar),
	"strptime":         dateMaker("text format", func(c *Call) value.Date { return Strptime(c.NeedText("text"), c.NeedText("format")) }),
}

var timespecs = map[string]string{
	"hours": "15", "minutes": "15:04", "seconds": time.TimeOnly, "milliseconds": "15:04:05.000", "microseconds": "15:04:05.000000",
}

func isoFormat(c *Call, d value.Date) any {
	timespec := c.OneOf("timespec", "auto", "hours", "minutes", "seconds", "milliseconds", "microseconds")
	if timespec == "auto" {
		return d.ISO(c.Text("sep", "T"))
	}
	return Strftime("%F", d) + c.Text("sep", "T") + d.Time.Format(timespecs[timespec]) + Strftime("%:z", d)
}

func replaceFields(c *Call, d value.Date) any {
	location := d.Time.Location()
	if zone, given := c.Given("tzinfo"); given && zone == nil {
		location, d.Zoned = time.UTC, false
	} else if given {
		location, d.Zoned = zoneArgument(c, "tzinfo"), true
	}
	fields := fieldsOf(d.Time)
	for i, name := range dateFields {
		fields[i] = c.Int(name, fields[i])
	}
	var ok bool
	if d.Time, ok = fromFields(fields, location); !ok {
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

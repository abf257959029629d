package python

import (
	"strings"
	"time"

	"playhead/templating/internal/value"
)

// TimeOfDay is Python's time, without a zone. Its date is always the first of January 1900.
type TimeOfDay struct{ date value.Date }

func timeOfDay(d value.Date) TimeOfDay {
	t := d.Time
	return TimeOfDay{value.Date{Time: time.Date(1900, time.January, 1, t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), time.UTC)}}
}

func (t TimeOfDay) String() string { return afterDay(t.date.ISO("T")) }

func afterDay(iso string) string {
	_, clock, _ := strings.Cut(iso, "T")
	return clock
}

// TypeName implements value.Object.
func (TimeOfDay) TypeName() string { return "time" }

// Attr implements value.Object.
func (t TimeOfDay) Attr(name string) (any, bool) {
	switch name {
	case "hour", "minute", "second", "microsecond", "tzinfo", "fold", "strftime":
		return dateAttr(t.date, name)
	case "isoformat":
		run := func(c *Call) any { return afterDay(value.Str(isoFormat(c, t.date))) }
		return &Function{Name: name, Builtin: Def("timespec?", run)}, true
	}
	return nil, false
}

// timezone is Python's class of that name: a fixed offset from UTC, in seconds.
type timezone struct {
	name   string
	offset int
}

func zoneOf(d value.Date) timezone {
	name, offset := d.Time.Zone()
	return timezone{name, offset}
}

func zoneArgument(c *Call, name string) *time.Location {
	zone, ok := c.Arg(name).(timezone)
	if !ok {
		c.Fail("'%s' must be the tzinfo of a date, not %s", name, value.TypeName(c.Arg(name)))
	}
	return time.FixedZone(zone.name, zone.offset)
}

func (z timezone) String() string {
	switch {
	case z.name != "":
		return z.name
	case z.offset == 0:
		return "UTC"
	}
	return "UTC" + time.Time{}.In(time.FixedZone("", z.offset)).Format("-07:00")
}

func (timezone) TypeName() string { return "timezone" }

func (timezone) Attr(name string) (any, bool) { return timezone{}, name == "utc" }

package python

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"playhead/runner/lib/pyregexp"
	"playhead/templating/internal/value"
)

var timePatterns = map[byte]string{
	'Y': `\d{4}`, 'y': `\d\d`, 'm': `1[0-2]|0?[1-9]`, 'd': `3[01]|[12]\d|[0 ]?[1-9]`, 'e': `3[01]|[12]\d|[0 ]?[1-9]`,
	'H': `2[0-3]|[01]?\d`, 'I': `1[0-2]|0?[1-9]`, 'M': `[0-5]?\d`, 'S': `[0-5]?\d`, 'f': `\d{1,6}`,
	'j': `36[0-6]|3[0-5]\d|[12]\d\d|0?[1-9]\d|0{0,2}[1-9]`,
	'b': `[a-z]{3}`, 'B': `[a-z]+`, 'p': `am|pm`, 'z': `[-+]\d\d:?\d\d|z`, 'Z': `[a-z]{3,5}`, '%': `%`,
	'a': `mon|tue|wed|thu|fri|sat|sun`, 'A': `(?:mon|tues|wednes|thurs|fri|satur|sun)day`,
	'U': `5[0-3]|[0-4]?\d`, 'W': `5[0-3]|[0-4]?\d`, 'w': `[0-6]`, 'G': `\d{4}`, 'V': `5[0-3]|[1-4]\d|0?[1-9]`, 'u': `[1-7]`,
}

// timePattern returns a pattern with one group for each verb of a format.
func timePattern(format string) (pattern string, verbs []byte) {
	for format != "" {
		switch c := format[0]; {
		case c == ' ' || c == '\t':
			pattern += `\s+`
			format = strings.TrimLeft(format, " \t")
		case c != '%':
			pattern += pyregexp.Escape(format[:1])
			format = format[1:]
		case len(format) > 1 && shorthands[format[1]] != "":
			format = shorthands[format[1]] + format[2:]
		case len(format) > 1 && timePatterns[format[1]] != "":
			pattern += "(" + timePatterns[format[1]] + ")"
			verbs = append(verbs, format[1])
			format = format[2:]
		default:
			value.Fail("a date cannot be read with %s", format[:min(2, len(format))])
		}
	}
	return pattern, verbs
}

// Strptime is Python's datetime.strptime.
func Strptime(text, format string) value.Date {
	mismatch := func() { value.Fail("%s is not a date in the format %s", value.Repr(text), value.Repr(format)) }
	pattern, verbs := timePattern(format)
	match := value.Must(value.Must(pyregexp.Compile(pattern, pyregexp.IgnoreCase|pyregexp.ASCII)).FullMatch(text))
	if match == nil {
		mismatch()
	}
	fields, zone := [...]int{1900, 1, 1, 0, 0, 0, 0}, time.UTC
	var date value.Date
	week := weekFields{day: -1}
	yearDay := 0
	twelveHours := false
	afternoon := false
	for i, verb := range verbs {
		part, _ := match.Group(i + 1)
		n, _ := strconv.Atoi(strings.TrimSpace(part))
		switch verb {
		case 'Y', 'm', 'd', 'H', 'M', 'S':
			fields[strings.IndexByte("YmdHMS", verb)] = n
		case 'y':
			fields[0] = 1969 + (n+31)%100
		case 'e':
			fields[2] = n
		case 'I':
			fields[3], twelveHours = n%12, true
		case 'p':
			afternoon = strings.EqualFold(part, "pm")
		case 'f':
			fields[6], _ = strconv.Atoi((part + "00000")[:6])
		case 'U', 'W', 'V':
			week.verb, week.number = verb, n
		case 'G':
			week.isoYear = n
		case 'w', 'u':
			week.day = (n + 6) % 7
		case 'a', 'A':
			week.day = slices.Index(strings.Split(timePatterns['a'], "|"), strings.ToLower(part[:3]))
		case 'j':
			yearDay = n
		case 'b', 'B':
			month, err := time.Parse(wordLayouts[verb], part)
			fields[1] = int(month.Month())
			if err != nil {
				mismatch()
			}
		case 'Z':
			if !isKnownZone(part) {
				mismatch()
			}
		case 'z':
			offset, _ := strconv.Atoi(strings.ReplaceAll(part, ":", ""))
			date.Zoned = true
			if offset != 0 {
				zone = time.FixedZone("", offset/100*3600+offset%100*60)
			}
		}
	}
	if twelveHours && afternoon {
		fields[3] += 12
	}
	t, ok := fromFields(fields, zone)
	if !ok {
		mismatch()
	}
	date.Time = t
	if yearDay > 0 {
		date.Time = t.AddDate(0, 0, yearDay-t.YearDay())
	} else if week.verb != 0 && week.day >= 0 {
		day := week.date(t.Year())
		date.Time = time.Date(day.Year(), day.Month(), day.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), zone)
	}
	return date
}

// isKnownZone reports whether %Z reads a name. Python knows only UTC, GMT and the two names of the local zone.
func isKnownZone(name string) bool {
	local := func(month time.Month) string {
		return time.Date(time.Now().Year(), month, 1, 0, 0, 0, 0, time.Local).Format("MST")
	}
	return slices.Contains([]string{"UTC", "GMT", local(time.January), local(time.July)}, strings.ToUpper(name))
}

// weekFields name a day by its week.
type weekFields struct {
	verb    byte // U, W or V: how weeks are counted
	number  int
	day     int // 0 is Monday, and -1 means that none was given
	isoYear int
}

func (w weekFields) date(year int) time.Time {
	if w.verb == 'V' {
		return isoWeekDay(cmp.Or(w.isoYear, year), w.number, w.day)
	}
	newYear := time.Date(year, time.January, 1, 0, 0, 0, 0, time.UTC)
	firstDay, day := weekday(newYear), w.day
	if w.verb == 'U' { // its weeks start on Sunday
		firstDay, day = (firstDay+1)%7, (day+1)%7
	}
	if w.number == 0 {
		return newYear.AddDate(0, 0, day-firstDay)
	}
	daysInWeekZero := (7 - firstDay) % 7
	return newYear.AddDate(0, 0, daysInWeekZero+7*(w.number-1)+day)
}

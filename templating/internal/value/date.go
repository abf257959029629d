package value

import (
	"fmt"
	"strings"
	"time"
)

// Date is Python's date or datetime. One without a zone keeps its wall clock in UTC.
type Date struct {
	Time           time.Time
	DayOnly, Zoned bool
}

// ISO is Python's isoformat.
func (d Date) ISO(separator string) string {
	text := d.Time.Format(time.DateOnly)
	if d.DayOnly {
		return text
	}
	text += separator + d.Time.Format(time.TimeOnly)
	if d.Time.Nanosecond() >= 1000 {
		text += d.Time.Format(".000000")
	}
	if d.Zoned {
		text += d.Time.Format("-07:00")
	}
	return text
}

func (d Date) String() string { return d.ISO(" ") }

func (d Date) repr() string {
	t := d.Time
	text := fmt.Sprintf("%d, %d, %d", t.Year(), t.Month(), t.Day())
	if d.DayOnly {
		return "datetime.date(" + text + ")"
	}
	text += fmt.Sprintf(", %d, %d", t.Hour(), t.Minute())
	if micros := t.Nanosecond() / 1000; micros != 0 {
		text += fmt.Sprintf(", %d, %d", t.Second(), micros)
	} else if t.Second() != 0 {
		text += fmt.Sprintf(", %d", t.Second())
	}
	if _, offset := t.Zone(); d.Zoned && offset == 0 {
		text += ", tzinfo=datetime.timezone.utc"
	} else if d.Zoned {
		text += ", tzinfo=datetime.timezone(" + Duration(offset*1e6).repr() + ")"
	}
	return "datetime.datetime(" + text + ")"
}

// Duration is Python's timedelta, in microseconds.
type Duration int64

// Parts returns Python's normal form, in which only days can be negative.
func (d Duration) Parts() (days, seconds, micros int) {
	const day = 86400 * 1_000_000
	days, rest := int(d/day), int(d%day)
	if rest < 0 {
		days, rest = days-1, rest+day
	}
	return days, rest / 1e6, rest % 1e6
}

func (d Duration) String() string {
	days, seconds, micros := d.Parts()
	text := fmt.Sprintf("%d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	if micros != 0 {
		text += fmt.Sprintf(".%06d", micros)
	}
	switch days {
	case 0:
		return text
	case 1, -1:
		return fmt.Sprintf("%d day, %s", days, text)
	}
	return fmt.Sprintf("%d days, %s", days, text)
}

func (d Duration) repr() string {
	days, seconds, micros := d.Parts()
	var parts []string
	for i, n := range []int{days, seconds, micros} {
		if n != 0 {
			parts = append(parts, fmt.Sprintf("%s=%d", []string{"days", "seconds", "microseconds"}[i], n))
		}
	}
	if d == 0 {
		parts = []string{"0"}
	}
	return "datetime.timedelta(" + strings.Join(parts, ", ") + ")"
}

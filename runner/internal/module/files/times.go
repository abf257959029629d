package files

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"playhead/runner/internal/module/host"
)

type timeOptions struct {
	Modified       *string `opt:"modification_time" help:"now, preserve or a time. The default is now for touch, and otherwise preserve."`
	ModifiedFormat string  `opt:"modification_time_format" default:"%Y%m%d%H%M.%S" help:"How that time is written, as for strptime."`
	Accessed       *string `opt:"access_time" help:"now, preserve or a time. The default is now for touch, and otherwise preserve."`
	AccessedFormat string  `opt:"access_time_format" default:"%Y%m%d%H%M.%S" help:"How that time is written, as for strptime."`
}

// wantedTimes has nil for a time that is to be preserved.
type wantedTimes struct {
	accessed, modified *unix.Timespec
	bothNow            bool
}

func (w wantedTimes) any() bool { return w.accessed != nil || w.modified != nil }

func (o *fileOptions) parseTimes() (times wantedTimes, err error) {
	usual := new("preserve")
	if o.State == "touch" {
		usual = new("now")
	}
	accessed, modified := *cmp.Or(o.Accessed, usual), *cmp.Or(o.Modified, usual)
	times.bothNow = accessed == "now" && modified == "now"
	if times.accessed, err = wantedTime(accessed, o.AccessedFormat); err != nil {
		return times, err
	}
	times.modified, err = wantedTime(modified, o.ModifiedFormat)
	return times, err
}

func (t *fileTask) setTimes(path string, change *host.Change) error {
	if !t.times.any() {
		return nil
	}
	var st unix.Stat_t
	if err := unix.Stat(path, &st); err != nil {
		return fmt.Errorf("reading the times of %s: %w", path, err)
	}
	accessed, modified := *cmp.Or(t.times.accessed, &st.Atim), *cmp.Or(t.times.modified, &st.Mtim)
	if accessed == st.Atim && modified == st.Mtim {
		return nil
	}
	if accessed != st.Atim {
		change.Note("atime", seconds(st.Atim), seconds(accessed))
	}
	if modified != st.Mtim {
		change.Note("mtime", seconds(st.Mtim), seconds(modified))
	}
	times := []unix.Timespec{accessed, modified}
	if t.times.bothNow {
		times = nil
	}
	if err := t.SetTimes(path, times); err != nil {
		return fmt.Errorf("setting the times of %s: %w", path, err)
	}
	return nil
}

func seconds(t unix.Timespec) host.Float { return host.Float(float64(t.Sec) + float64(t.Nsec)*1e-9) }

// directives gives each of strptime's directives the text that it matches, and Go's layout for that text.
var directives = map[byte]struct{ pattern, layout string }{
	'Y': {`\d{4}`, "2006"}, 'y': {`\d\d`, "06"}, 'm': {`1[0-2]|0?[1-9]`, "1"}, 'd': {`3[01]|[12]\d|0?[1-9]`, "2"},
	'H': {`2[0-3]|[01]?\d`, "15"}, 'I': {`1[0-2]|0?[1-9]`, "3"}, 'M': {`[0-5]?\d`, "4"}, 'S': {`[0-5]?\d`, "5"}, 'p': {`[AP]M`, "PM"},
	'j': {`\d{3}`, "002"}, 'b': {`\pL{3}`, "Jan"}, 'B': {`\pL+`, "January"}, 'a': {`\pL{3}`, "Mon"}, 'A': {`\pL+`, "Monday"},
	'z': {`Z|[+-]\d\d:?\d\d`, "Z0700"}, 'Z': {`[A-Z]+`, "MST"}, 'f': {`\d{1,6}`, ""}, '%': {`%`, ""},
}

// parseTime splits the value into its fields first, since they may have one digit and nothing between them.
func parseTime(format, value string) (time.Time, error) {
	var pattern strings.Builder
	var layouts []string
	for i := 0; i < len(format); i++ {
		if format[i] != '%' || i+1 == len(format) {
			pattern.WriteString(regexp.QuoteMeta(format[i : i+1]))
			continue
		}
		i++
		d, known := directives[format[i]]
		switch {
		case !known:
			return time.Time{}, errors.ErrUnsupported
		case d.layout == "":
			pattern.WriteString("(?:" + d.pattern + ")")
		default:
			pattern.WriteString("(" + d.pattern + ")")
			layouts = append(layouts, d.layout)
		}
	}
	whole, err := regexp.Compile("^" + pattern.String() + "$")
	if err != nil {
		return time.Time{}, err
	}
	fields := whole.FindStringSubmatch(value)
	if fields == nil {
		return time.Time{}, errors.ErrUnsupported
	}
	return time.ParseInLocation(strings.Join(layouts, " "), strings.ReplaceAll(strings.Join(fields[1:], " "), ":", ""), time.Local)
}

func wantedTime(value, format string) (*unix.Timespec, error) {
	switch value {
	case "preserve":
		return nil, nil
	case "now":
		return new(unix.NsecToTimespec(time.Now().UnixNano())), nil
	}
	parsed, err := parseTime(format, value)
	if err != nil {
		return nil, fmt.Errorf("the time %q is not in the format %s", value, format)
	}
	stamp, err := unix.TimeToTimespec(parsed.Truncate(time.Second))
	return &stamp, err
}

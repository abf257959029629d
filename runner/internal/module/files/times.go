package files

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"playhead/runner/internal/module/host"
)

type timeOptions struct {
	Modified       string `opt:"modification_time" help:"now, preserve or a time. The default is now for touch, and otherwise preserve."`
	ModifiedFormat string `opt:"modification_time_format" default:"%Y%m%d%H%M.%S" help:"How that time is written, as for strptime."`
	Accessed       string `opt:"access_time" help:"now, preserve or a time. The default is now for touch, and otherwise preserve."`
	AccessedFormat string `opt:"access_time_format" default:"%Y%m%d%H%M.%S" help:"How that time is written, as for strptime."`
}

func (t *fileTask) setTimes(path string, change *host.Change) error {
	if t.Modified == "" && t.Accessed == "" {
		return nil
	}
	var st unix.Stat_t
	if err := unix.Stat(path, &st); errors.Is(err, unix.ENOENT) {
		return nil // a dangling link, or check mode
	} else if err != nil {
		return fmt.Errorf("reading the times of %s: %w", path, err)
	}
	accessed, err := wantedTime(t.Accessed, t.AccessedFormat, st.Atim)
	if err != nil {
		return err
	}
	modified, err := wantedTime(t.Modified, t.ModifiedFormat, st.Mtim)
	if err != nil {
		return err
	}
	if accessed != st.Atim {
		change.Note("atime", seconds(st.Atim), seconds(accessed))
	}
	if modified != st.Mtim {
		change.Note("mtime", seconds(st.Mtim), seconds(modified))
	}
	switch {
	case t.Check || accessed == st.Atim && modified == st.Mtim:
	case t.Modified == "now" && t.Accessed == "now":
		err = unix.Utimes(path, nil) // which needs only the right to write, not ownership
	default:
		err = unix.UtimesNano(path, []unix.Timespec{accessed, modified})
	}
	if err != nil {
		return fmt.Errorf("setting the times of %s: %w", path, err)
	}
	return nil
}

func seconds(t unix.Timespec) host.Float { return host.Float(float64(t.Sec) + float64(t.Nsec)*1e-9) }

// layouts turns strptime's directives into Go's.
var layouts = strings.NewReplacer(
	"%Y", "2006", "%y", "06", "%m", "01", "%d", "02", "%H", "15", "%I", "03", "%M", "04", "%S", "05", "%f", "999999", "%p", "PM",
	"%j", "002", "%b", "Jan", "%B", "January", "%a", "Mon", "%A", "Monday", "%z", "Z0700", "%Z", "MST",
)

func wantedTime(value, format string, present unix.Timespec) (unix.Timespec, error) {
	switch value {
	case "", "preserve":
		return present, nil
	case "now":
		return unix.TimeToTimespec(time.Now())
	}
	parsed, err := time.ParseInLocation(layouts.Replace(format), value, time.Local)
	if err != nil {
		return present, fmt.Errorf("the time %q is not in the format %s", value, format)
	}
	return unix.TimeToTimespec(parsed.Truncate(time.Second))
}

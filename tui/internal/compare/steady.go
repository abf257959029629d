package compare

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"playhead/tui/internal/state"
)

// side is one of the two runs.
type side struct {
	run   *state.Run
	files map[string][]string
}

func newSide(run *state.Run) side { return side{run, map[string][]string{}} }

func (s side) lines(file string) []string {
	if s.files[file] == nil {
		s.files[file] = strings.Split(s.run.Sources[file], "\n")
	}
	return s.files[file]
}

// clock names the facts that only tell the time.
var clock = regexp.MustCompile(`date_time|uptime`)

// These differ in any two runs.
var (
	months    = `(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)`
	temporary = regexp.MustCompile(`\b(?:tmp\.?|ansible[._-](?:tmp-)?|playhead-)[\w.-]{6,}|(?:/tmp/[\w./-]*?[._-])[a-z0-9_]{8}\b|\.\d+\.\d{4}-\d\d-\d\d@[\d:]+~`)
	process   = regexp.MustCompile(`(?i)(?:\bpid|mainpid|\bprocess|job_id)\W{1,4}[\w.]*\d`)
	stopwatch = regexp.MustCompile(`\b\d+:\d\d:\d\d\.\d+|(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? )?(?:` + months + ` +\d+|\d+ ` + months + `(?: \d{4})?) \d\d:\d\d:\d\d(?: [AP]M)?`)
	date      = regexp.MustCompile(`(20\d\d)-?(\d\d)-?(\d\d)(?:[T _@-]?\d\d[:-]?\d\d(?:[:-]?\d\d[.,]?\d*)?)?`)
	epoch     = regexp.MustCompile(`\b(\d{10})(?:\d{3,9}|\.\d+)?\b`)
	timeOfDay = regexp.MustCompile(`\b\d\d:(\d\d):(\d\d)\b`)
)

// steady blanks out times, process numbers and temporary names. A date or a time that is not of the run itself stays,
// since somebody wrote it.
func (s side) steady(text string) string {
	const zones = 36 * time.Hour // a date is read as its midnight, in any zone
	text = temporary.ReplaceAllString(text, "<temporary>")
	text = process.ReplaceAllString(text, "<pid>")
	text = blank(date, text, func(parts []string) bool {
		day, err := time.Parse("20060102", parts[1]+parts[2]+parts[3])
		return err == nil && s.spans(day, zones)
	})
	text = stopwatch.ReplaceAllString(text, "<time>")
	text = blank(epoch, text, func(parts []string) bool {
		seconds, _ := strconv.ParseInt(parts[1], 10, 64)
		return s.spans(time.Unix(seconds, 0), time.Hour)
	})
	return blank(timeOfDay, text, func(parts []string) bool {
		past, _ := time.ParseDuration(parts[1] + "m" + parts[2] + "s")
		return s.spans(s.run.Began.Truncate(time.Hour).Add(past), time.Second) || s.spans(s.run.Latest.Truncate(time.Hour).Add(past), time.Second)
	})
}

func blank(pattern *regexp.Regexp, text string, isOfTheRun func(parts []string) bool) string {
	return pattern.ReplaceAllStringFunc(text, func(found string) string {
		if isOfTheRun(pattern.FindStringSubmatch(found)) {
			return "<time>"
		}
		return found
	})
}

func (s side) spans(t time.Time, slack time.Duration) bool {
	return t.After(s.run.Began.Add(-slack)) && t.Before(s.run.Latest.Add(slack))
}

var (
	printsPid = regexp.MustCompile(`\$\{?(?:\$|!|PPID|BASHPID)|\b(?:pgrep|pidof|getpid)\b|\.pid\b`)
	number    = regexp.MustCompile(`\b\d+\b`)
)

// learnPids notes which numbers stand for one process in the two runs, where a command asks for such a number.
func (c *comparer) learnPids(old, now *state.Cell, host string) {
	for i := range min(len(old.Turns), len(now.Turns)) {
		if !printsPid.MatchString(now.Turns[i].Command()) {
			continue
		}
		before, _ := old.Turns[i].Printed()
		after, _ := now.Turns[i].Printed()
		was, is := number.FindAllString(before, -1), number.FindAllString(after, -1)
		for n := 0; len(was) == len(is) && n < len(was); n++ {
			if was[n] != is[n] && len(was[n]) > 1 && len(was[n]) < 8 {
				c.pids[host] = append(c.pids[host], was[n], is[n])
			}
		}
	}
}

// withPids gives an earlier run's text the later run's process numbers.
func withPids(text string, pairs []string) string {
	if pairs == nil {
		return text
	}
	return number.ReplaceAllStringFunc(text, func(found string) string {
		for i := len(pairs) - 2; i >= 0; i -= 2 {
			if pairs[i] == found {
				return pairs[i+1]
			}
		}
		return found
	})
}

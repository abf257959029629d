package compare

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"playhead/runner/state"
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
	temporary = regexp.MustCompile(`\btmp\.[A-Za-z0-9]{6,10}\b|/tmp[a-z0-9_]{8}\b|/ansible\.[a-z0-9_]{8}\b|ansible-tmp-[\d.-]+|playhead-[\w-]*\d{6,}|\.\d+\.\d{4}-\d\d-\d\d@[\d:]+~`)
	process   = regexp.MustCompile(`(?i)(?:\bpid|mainpid|\bprocess|job_id)\W{1,4}[\w.]*\d`)
	fileStamp = regexp.MustCompile(`["'](?:atime|mtime|ctime|birthtime|inode|dev)["']: ?[\d.]*`)
	stopwatch = regexp.MustCompile(`\b\d+:\d\d:\d\d\.\d+|(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? )?(?:` + months + ` +\d+|\d+ ` + months + `(?: \d{4})?) \d\d:\d\d:\d\d(?: [AP]M)?`)
	// Any other number is taken whole, so that no date is found in the middle of it.
	date      = regexp.MustCompile(`(20\d\d)-?(0[1-9]|1[0-2])-?([0-3]\d)(?:[T _@-]?\d\d[:-]?\d\d(?:[:-]?\d\d[.,]?\d*)?)?|\d+`)
	epoch     = regexp.MustCompile(`\b(\d{10})(?:\d{3,9}|\.\d+)?\b`)
	timeOfDay = regexp.MustCompile(`\b\d\d:(\d\d):(\d\d)\b`)
)

// steady blanks out times, process numbers and temporary names. A date or a time that is not of the run itself stays,
// since somebody wrote it.
func (s side) steady(text string) string {
	const zones = 36 * time.Hour // a date is read as its midnight, in any zone
	text = temporary.ReplaceAllString(text, "<temporary>")
	text = process.ReplaceAllString(text, "<pid>")
	text = fileStamp.ReplaceAllString(text, "<stamp>")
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
	return t.After(s.run.FirstBegan().Add(-slack)) && t.Before(s.run.Latest.Add(slack))
}

var (
	printsPid = regexp.MustCompile(`\$\{?(?:\$|!|PPID|BASHPID)|\b(?:pgrep|pidof|getpid)\b|\.pid\b`)
	number    = regexp.MustCompile(`\b\d+\b`)
	// A variable's value is written with these escapes, which would join a word to the one before.
	escapes = strings.NewReplacer(`\n`, "\n", `\t`, "\t")
)

// aliases are what the earlier run called the things that each run makes for itself, with the later run's names.
type aliases struct {
	pids  map[[2]string]string // by host and number
	paths []string             // in pairs
}

// learn looks at a task that asks for a process's number or makes a temporary file.
func (a *aliases) learn(was, is state.Place) {
	old, now := was.Cell().Turns, is.Cell().Turns
	for i := range min(len(old), len(now)) {
		before, _ := old[i].Printed()
		after, _ := now[i].Printed()
		switch command := now[i].Command(); {
		case strings.HasSuffix(is.Row.Module, "tempfile"):
			var x, y struct{ Path string }
			if json.Unmarshal(old[i].Result, &x) == nil && json.Unmarshal(now[i].Result, &y) == nil {
				a.learnPath(x.Path, y.Path)
			}
		case printsPid.MatchString(command):
			a.learnPids(is.Host.Name, number.FindAllString(before, -1), number.FindAllString(after, -1))
		case strings.HasPrefix(command, "mktemp"):
			a.learnPath(before, after)
		}
	}
}

func (a *aliases) learnPath(before, after string) {
	if before != "" && after != "" {
		a.paths = append(a.paths, filepath.Base(before), filepath.Base(after))
	}
}

func (a *aliases) learnPids(host string, before, after []string) {
	const longest = 7
	for i := 0; len(before) == len(after) && i < len(before); i++ {
		if before[i] != after[i] && len(before[i]) <= longest && len(after[i]) <= longest {
			a.pids[[2]string{host, before[i]}] = after[i]
		}
	}
}

// alike reports whether two texts differ in no more than times, process numbers and temporary names.
func (c *comparer) alike(before, after, host string) bool {
	if before == after {
		return true
	}
	before, after = escapes.Replace(before), escapes.Replace(after)
	for i := 0; i < len(c.aliases.paths); i += 2 {
		before = strings.ReplaceAll(before, c.aliases.paths[i], c.aliases.paths[i+1])
	}
	was, is := c.before.steady(before), c.after.steady(after)
	was, is = cutAlike(was, is)
	if number.ReplaceAllString(was, "") != number.ReplaceAllString(is, "") {
		return false
	}
	return slices.EqualFunc(number.FindAllString(was, -1), number.FindAllString(is, -1), func(a, b string) bool {
		return a == b || c.aliases.pids[[2]string{host, a}] == b
	})
}

// cutAlike takes two values that were both cut when they were recorded, and drops the last field of the shorter and
// what the longer has beyond it. A time with fewer digits moves the cut.
func cutAlike(a, b string) (_, _ string) {
	if !strings.HasSuffix(a, "…") || !strings.HasSuffix(b, "…") {
		return a, b
	}
	x, y := strings.Split(a, ", "), strings.Split(b, ", ")
	whole := min(len(x), len(y)) - 1
	if whole == 0 {
		return a, b
	}
	return strings.Join(x[:whole], ", "), strings.Join(y[:whole], ", ")
}

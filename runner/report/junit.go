package report

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"playhead/runner/event"
	"playhead/runner/lib/fqcn"
	"playhead/runner/state"
	"playhead/templating"
)

// JUnitOptions say which tasks are test cases, and which of them fail.
type JUnitOptions struct {
	FailOnChange, FailOnIgnore, FailOnRescue bool
	LeaveOutSetup                            bool
	Prefix                                   string // of the tasks that are listed even if they pass

	ClassPerFile bool
	RelativeTo   string
	OutOfTree    string // stands for the directory of a file that is not under RelativeTo
}

// JUnitFromEnvironment reads the variables of Ansible's junit callback, which fails a rescued task too.
func JUnitFromEnvironment() JUnitOptions {
	is := func(name, value string) bool { return strings.EqualFold(os.Getenv("JUNIT_"+name), value) }
	return JUnitOptions{
		FailOnChange: is("FAIL_ON_CHANGE", "true"), FailOnIgnore: is("FAIL_ON_IGNORE", "true"), FailOnRescue: true,
		LeaveOutSetup: is("INCLUDE_SETUP_TASKS_IN_REPORT", "false"), Prefix: os.Getenv("JUNIT_TEST_CASE_PREFIX"),
		ClassPerFile: is("TASK_CLASS", "true"), RelativeTo: os.Getenv("JUNIT_TASK_RELATIVE_PATH"), OutOfTree: os.Getenv("JUNIT_REPLACE_OUT_OF_TREE_PATH"),
	}
}

// JUnit gathers a run as test cases, one for each host at each task.
type JUnit struct {
	run     *state.Run
	options JUnitOptions
	suites  []*junitSuite
}

type junitCounts struct {
	Tests    int     `xml:"tests,attr"`
	Failures int     `xml:"failures,attr"`
	Errors   int     `xml:"errors,attr"`
	Skipped  int     `xml:"skipped,attr"`
	Time     seconds `xml:"time,attr"`
}

type junitSuite struct {
	Name      string `xml:"name,attr"`
	Timestamp string `xml:"timestamp,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string     `xml:"name,attr"`
	Class   string     `xml:"classname,attr"`
	Time    seconds    `xml:"time,attr"`
	Failure *junitText `xml:"failure"`
	Error   *junitText `xml:"error"`
	Skipped *junitText `xml:"skipped"`
	Output  string     `xml:"system-out,omitempty"`

	row int
}

type junitText struct {
	Message string `xml:"message,attr,omitempty"`
	Text    string `xml:",chardata"`
}

type seconds time.Duration

func (s seconds) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%.3f", time.Duration(s).Seconds()), nil
}

// NewJUnit starts at a run's first event.
func NewJUnit(o JUnitOptions) *JUnit {
	return &JUnit{run: state.New(), options: o}
}

// Write takes the next event.
func (j *JUnit) Write(e event.Event) {
	j.run.Fold(&e)
	switch e.Type {
	case event.TypePlay:
		j.enter(e.Play.Playbook, e.Time)
	case event.TypeResult, event.TypeLoop:
		if row := j.run.Row(e.Row); row != nil && e.Item == nil {
			j.addTask(e, row)
		}
	case event.TypeRewind:
		j.dropTakenBack()
	case event.TypeError:
		j.addError("The run", e.Problem.Pos, e.Problem.Error())
	case event.TypeEnd:
		if *e.Exit == event.ExitStopped {
			j.addError("The run", event.Pos{}, "the run was stopped before its end")
		}
	}
}

// Name is that of the first playbook, without its directory and ending.
func (j *JUnit) Name() string {
	if len(j.run.Info.Playbooks) == 0 {
		return "playhead"
	}
	return suiteName(j.run.Info.Playbooks[0])
}

func suiteName(playbook string) string {
	return strings.TrimSuffix(filepath.Base(playbook), filepath.Ext(playbook))
}

func (j *JUnit) enter(playbook string, now time.Time) {
	if name := suiteName(playbook); len(j.suites) == 0 || j.suites[len(j.suites)-1].Name != name {
		j.suites = append(j.suites, &junitSuite{Name: name, Timestamp: now.UTC().Format("2006-01-02T15:04:05")})
	}
}

// resultsOf lays out a cell's results and diffs, item by item.
func resultsOf(c *state.Cell) string {
	var text strings.Builder
	add := func(item *event.Item, result json.RawMessage) {
		if result != nil {
			text.WriteString(strings.TrimPrefix(itemAfter("", item)+" ", " ") + layOut(result, templating.JSONStyle{Indent: 4}) + "\n")
		}
	}
	for _, t := range c.Turns {
		add(t.Item, t.Result)
		if t.Detail != nil {
			text.WriteString(t.Detail.Diff)
		}
	}
	if text.Len() == 0 {
		add(nil, c.Loop)
	}
	return text.String()
}

func caseName(host string, row *state.Row, task string) string {
	return "[" + host + "] " + row.Play.Name + ": " + task
}

func (j *JUnit) addTask(e event.Event, row *state.Row) {
	cell, o := row.Cell(row.Play.Host(e.Host)), j.options
	outcome := &junitText{Message: string(e.Status), Text: resultsOf(cell)}
	if e.Status.Failure() {
		outcome.Message, _ = cell.Cause(row.Play)
	}
	c := junitCase{Name: caseName(e.Host, row, e.Task), Class: j.class(row.Pos), Time: seconds(e.Duration), row: e.Row}
	failed := e.Status == event.Failed || e.Status == event.Ignored && o.FailOnIgnore || e.Status == event.Rescued && o.FailOnRescue ||
		e.Status == event.Changed && o.FailOnChange
	switch {
	case strings.Contains(e.Task, "EXPECTED FAILURE"):
		failed = false
	case strings.Contains(e.Task, "TOGGLE RESULT") && e.Status != event.Skipped:
		failed = !failed
	}
	switch {
	case e.Status == event.Unreachable:
		c.Error = outcome
	case failed:
		c.Failure = outcome
	case !strings.HasPrefix(strings.TrimPrefix(e.Task, row.Role+" : "), o.Prefix), o.LeaveOutSetup && isSetup(row.Module):
		return
	case e.Status == event.Skipped:
		c.Skipped = &junitText{}
	default:
		c.Output = outcome.Text
	}
	j.add(c)
}

func isSetup(module string) bool {
	name := fqcn.Short(module)
	return name == "setup" || name == "gather_facts"
}

func (j *JUnit) addError(name string, pos event.Pos, message string) {
	j.add(junitCase{Name: name, Class: cmp.Or(j.class(pos), j.Name()), Error: &junitText{Message: message}})
}

func (j *JUnit) class(pos event.Pos) string {
	o := j.options
	if o.RelativeTo != "" && pos.File != "" {
		base, _ := filepath.Abs(o.RelativeTo)
		if !filepath.IsAbs(pos.File) {
			pos.File = filepath.Join(j.run.Info.Dir, pos.File)
		}
		pos.File, _ = filepath.Rel(base, pos.File)
		if o.OutOfTree != "" && !filepath.IsLocal(pos.File) {
			pos.File = o.OutOfTree + filepath.Base(pos.File)
		}
	}
	if o.ClassPerFile {
		return strings.TrimSuffix(pos.File, filepath.Ext(pos.File))
	}
	return pos.String()
}

func (j *JUnit) add(c junitCase) {
	if len(j.suites) == 0 {
		j.enter(j.Name(), time.Now())
	}
	suite := j.suites[len(j.suites)-1]
	suite.Cases = append(suite.Cases, c)
	suite.count(c)
}

// dropTakenBack leaves out the cases of the rows that a rewind has taken away.
func (j *JUnit) dropTakenBack() {
	for _, suite := range j.suites {
		suite.Cases = slices.DeleteFunc(suite.Cases, func(c junitCase) bool { return c.row != 0 && j.run.Row(c.row) == nil })
		suite.junitCounts = junitCounts{}
		for _, c := range suite.Cases {
			suite.count(c)
		}
	}
}

func (n *junitCounts) count(c junitCase) {
	n.Tests++
	n.Time += c.Time
	switch {
	case c.Failure != nil:
		n.Failures++
	case c.Error != nil:
		n.Errors++
	case c.Skipped != nil:
		n.Skipped++
	}
}

// Finish writes the document. A task that never ended is an error.
func (j *JUnit) Finish(out io.Writer) error {
	j.run.End()
	for _, at := range j.run.Failures() {
		if at.Cell().State == state.Unknown {
			cause, _ := at.Cell().Cause(at.Row.Play)
			j.addError(caseName(at.Host.Name, at.Row, at.Row.Title), at.Row.Pos, cause)
		}
	}
	var document struct {
		XMLName xml.Name `xml:"testsuites"`
		junitCounts
		Suites []*junitSuite `xml:"testsuite"`
	}
	document.Suites = j.suites
	for _, suite := range j.suites {
		for _, c := range suite.Cases {
			document.count(c)
		}
	}
	text, err := xml.MarshalIndent(document, "", "  ")
	if err != nil {
		return err
	}
	_, err = io.WriteString(out, xml.Header+Harmless(string(text))+"\n")
	return err
}

package tui

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"playhead/runner/event"
	"playhead/runner/history"
	"playhead/runner/lib/lists"
	"playhead/runner/lib/tilde"
	"playhead/tui/internal/mark"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
)

var stateColors = map[history.State]paint.Color{
	history.OK: paint.Green, history.Stopped: paint.Orange, history.CutOff: paint.Orange, history.Failed: paint.Red,
	history.Running: paint.Cyan, history.Paused: paint.Yellow,
}

// listedRun is a run with its options worded, which takes unsealing.
type listedRun struct {
	history.Run
	options string
}

func (r listedRun) name() string { return strconv.Itoa(r.Number) }

func (r listedRun) isLive() bool { return r.State == history.Running || r.State == history.Paused }

func (r listedRun) isOf(playbook string) bool {
	return r.Undoes == 0 && slices.ContainsFunc(r.Playbooks, func(path string) bool { return filepath.Clean(path) == playbook })
}

func (r listedRun) spans() []paint.Span {
	return []paint.Span{
		paint.Blue.Text(r.name()), stateColors[r.State].Text(string(r.State)), paint.Plain.Text(r.options), paint.Dim.Text(ago(r.Time)),
	}
}

// details is what its line has no room for.
func (r listedRun) details() string {
	parts := []string{r.options, r.Time.Local().Format("2 Jan 15:04") + " for " + mark.Took(r.Duration), r.Hosts.String(), r.Revision(), r.User, tilde.Shorten(r.Dir)}
	if r.Resumable {
		parts = append(parts, "can be resumed")
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "   ")
}

func ago(t time.Time) string {
	const day = 24 * time.Hour
	switch since := time.Since(t); {
	case since < time.Minute:
		return "just now"
	case since < time.Hour:
		return fmt.Sprintf("%d min ago", since/time.Minute)
	case since < day:
		return fmt.Sprintf("%d h ago", since/time.Hour)
	default:
		return event.Count(int(since/day), "day") + " ago"
	}
}

type runsRead struct {
	runs []listedRun
	err  error
}

func readRuns() tea.Msg {
	runs, err := history.List(context.Background())
	return runsRead{lists.Map(runs, func(run history.Run) listedRun { return listedRun{run, run.Options(true)} }), err}
}

// takeRuns keeps the cursor on its run, unless that was the newest. It looks again while any is going on.
func (h *Home) takeRuns(read runsRead) {
	before, _ := selected(h.runList, h.listedRuns())
	wasOnNewest := h.runList.Cursor() == 0
	h.runs = read.runs
	if read.err != nil {
		h.say(paint.Red, "The runs cannot be listed: "+read.err.Error())
	}
	if i := slices.IndexFunc(h.listedRuns(), func(r listedRun) bool { return r.Number == before.Number }); i >= 0 && !wasOnNewest {
		h.runList.load(h.runList.area.w)
		h.runList.Move(i - h.runList.Cursor())
	}
	if slices.ContainsFunc(h.runs, listedRun.isLive) {
		h.then(tea.Tick(2*time.Second, func(time.Time) tea.Msg { return readRuns() }))
	}
}

func (h *Home) listedRuns() []listedRun {
	return lists.Filter(h.runs, func(r listedRun) bool {
		return (h.everyDir || r.Dir == h.dir) && h.runList.keeps(r.name(), string(r.State), r.options, r.User)
	})
}

func (h *Home) runsPage(f pane.Focus) pane.Page {
	const roomy = 90
	var page pane.Page
	var rows [][]paint.Span
	for _, r := range h.listedRuns() {
		row := r.spans()
		if r.Number == h.marked {
			row[0] = paint.Orange.Strong("● " + r.name())
		}
		outcome := paint.Dim.Text(r.Hosts.String())
		if r.Resumable {
			outcome = paint.Orange.Text("can be resumed")
		}
		if f.Width >= roomy*4/5 {
			row = append(row, outcome)
		}
		if f.Width >= roomy {
			row = append(row, paint.Dim.Text(r.User))
		}
		if f.Width >= roomy && h.everyDir {
			row = append(row, paint.Dim.Text(tilde.Shorten(r.Dir)))
		}
		rows = append(rows, row)
	}
	for _, line := range table(rows, f.Width, 2) {
		page.Add(line...)
	}
	return page.Or(f.Width, "None.")
}

// onRun is for a key that is about the selected run.
func onRun(do func(*Home, listedRun)) func(*Home) {
	return func(h *Home) {
		if run, found := selected(h.runList, h.listedRuns()); found && h.focus == h.runList {
			do(h, run)
		} else {
			h.say(paint.Dim, "Select a run first.")
		}
	}
}

func (h *Home) openRun(r listedRun) {
	if r.isLive() {
		h.start("attach", r.name())
	} else {
		h.start("replay", r.name())
	}
}

func (h *Home) resumeRun(r listedRun) {
	if !r.Resumable {
		h.say(paint.Red, "This run cannot be resumed.")
		return
	}
	h.confirmStart("Go on with run "+r.name()+", "+r.options+", on its hosts?", "resume", r.name())
}

func (h *Home) repeatRun(r listedRun) {
	if r.Undoes != 0 {
		h.say(paint.Red, "An undo is not repeated.")
		return
	}
	h.confirmStart("Start "+r.options+" again, in "+tilde.Shorten(r.Dir)+"?", "again", r.name())
}

func (h *Home) undoRun(r listedRun) {
	if !r.Undoable {
		h.say(paint.Red, "This run has no changes to undo.")
		return
	}
	h.confirmStart(undoQuestion(r.Number), "undo", r.name())
}

func (h *Home) markRun(r listedRun) {
	if h.marked == r.Number {
		h.marked = 0
	} else {
		h.marked = r.Number
	}
}

func (h *Home) compareRun(r listedRun) {
	if h.marked == 0 || h.marked == r.Number {
		h.start("diff", r.name())
		return
	}
	h.start("diff", strconv.Itoa(min(h.marked, r.Number)), strconv.Itoa(max(h.marked, r.Number)))
}

func (h *Home) runHints() string {
	other := "a all directories"
	if h.everyDir {
		other = "a this directory"
	}
	r, found := selected(h.runList, h.listedRuns())
	switch {
	case !found:
		return other + "  tab hosts"
	case r.isLive():
		return "enter attach  " + other + "  tab hosts"
	}
	hints := "enter open  "
	if r.Resumable {
		hints += "r resume  "
	}
	if r.Undoable {
		hints += "U undo  "
	}
	if h.marked != 0 && h.marked != r.Number {
		hints += "d compare with ●  "
	} else {
		hints += "d compare  "
	}
	return hints + "A again  space mark  " + other + "  tab hosts"
}

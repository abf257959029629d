package tui

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"playhead/runner/event"
	"playhead/runner/lib/lists"
	"playhead/runner/lib/textwidth"
	"playhead/runner/state"
	"playhead/tui/internal/grid"
	"playhead/tui/internal/mark"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
	"playhead/tui/internal/panes"
)

// unwrapped is the width of what goes to the scrollback, where the terminal does the wrapping.
const unwrapped = 1 << 16

// summary is what stays in the scrollback.
func summary(run *state.Run) []paint.Line {
	var page pane.Page
	addNotices(&page, run)
	if run.Info.AdHoc {
		addAnswers(&page, run)
		addErrors(&page, run)
		return page.Unwrapped()
	}
	addMessages(&page, run)
	if run.Info.Check && len(run.Plays) > 0 {
		drift := panes.DriftPage(pane.Focus{Run: run, Width: unwrapped})
		page.Space()
		page.Lines = slices.Concat(page.Lines, drift.Title, drift.Lines)
	}
	if len(run.Hazards) > 0 {
		page.Space()
		page.Lines = append(page.Lines, panes.Hazards.Make(pane.Focus{Run: run, Width: unwrapped}).Lines...)
	}
	addFailures(&page, run)
	addErrors(&page, run)
	if len(run.Fixes) > 0 {
		page.Space()
		page.Add(paint.Plain.Strong("Changed in the debugger, for this run only"))
		addFixes(&page, run)
	}
	if len(run.Recap) > 0 {
		page.Space()
		page.Add(paint.Plain.Strong("PLAY RECAP"))
		addRecap(&page, run.Recap)
	}
	addUndo(&page, run)
	panes.AddUndone(&page, unwrapped, run)
	return page.Unwrapped()
}

func addAnswers(page *pane.Page, run *state.Run) {
	const width = 400 // for the hosts' names
	for _, row := range run.Rows() {
		f := pane.Focus{Place: state.Place{Row: row}, Run: run, Width: width}
		page.Lines = append(page.Lines, panes.AnswersPage(f.Unfolded(true)).Lines...)
	}
}

// addUndo says what an undo has done, and lists again what it has not.
func addUndo(page *pane.Page, run *state.Run) {
	if run.Undo == nil {
		return
	}
	rest := event.Undo{NotUndone: run.Undo.NotUndone, LeftAlone: run.Undo.LeftAlone}
	if len(run.Plays) == 0 {
		rest.Notes = run.Undo.Notes
	}
	page.Space()
	page.Lines = append(page.Lines, panes.UndoPage(&rest, unwrapped, -1, nil).Lines...)
	page.Say(unwrapped, nil, paint.Plain.Strong(run.UndoEnd))
}

func addNotices(page *pane.Page, run *state.Run) {
	for _, e := range run.Log {
		if e.Type == event.TypeNotice {
			panes.AddLogEntry(page, unwrapped, e)
		}
	}
}

func addErrors(page *pane.Page, run *state.Run) {
	for _, e := range run.Log {
		if e.Type == event.TypeError && e.Problem != nil {
			page.Space()
			page.Say(unwrapped, nil, paint.Red.Text(e.Problem.Error()))
		} else if e.Type == event.TypeHalt {
			page.Space()
			page.Say(unwrapped, nil, paint.Red.Text(e.Message))
		}
	}
}

func addFixes(page *pane.Page, run *state.Run) {
	for _, e := range run.Fixes {
		line := paint.Line{paint.Blue.Text("✎ " + e.Text)}
		if e.Hosts != nil {
			line = append(line, paint.Dim.Text("  on "+event.Names(e.Hosts)+"  "), paint.Plain.Text(e.Task))
		}
		page.Lines = append(page.Lines, pane.Line{Text: line, Right: pane.Where(e.Pos)})
	}
}

// addMessages lists what tasks such as debug said, and the handlers that changes notified.
func addMessages(page *pane.Page, run *state.Run) {
	const mostMessages = 5
	for _, row := range run.Rows() {
		said := lists.Filter(row.MessageGroups(), func(s state.MessageGroup) bool { return !s.State.WentWrong() })
		if len(said) == 0 && (row.Notified == nil || run.Info.Check) { // a check lists all its changes
			continue
		}
		page.Add(mark.Glyph(min(row.Count.Worst(), state.Changed)), paint.Plain.Strong(" "+row.Title))
		if row.Notified != nil {
			last := &page.Lines[len(page.Lines)-1]
			last.Text = append(last.Text, paint.Yellow.Text("  → "+strings.Join(row.Notified, ", ")))
		}
		for _, s := range said[:min(len(said), mostMessages)] {
			if len(said) > 1 {
				page.Add(paint.Gap(2), paint.Blue.Text(hostNames(s.Hosts)))
			}
			addExcerpt(page, 2*min(len(said), 2), s.Text)
		}
		if len(said) > mostMessages {
			page.Add(paint.Dim.Text(fmt.Sprintf("  and %d more; 'playhead replay' has them all", len(said)-mostMessages)))
		}
	}
}

// hostNames lists a few hosts whole, since the operator may have to act on each.
func hostNames(hosts []*state.Host) string {
	const few = 12
	names := state.NamesOf(hosts)
	if len(names) > few {
		return event.Names(names)
	}
	return strings.Join(names, ", ")
}

func addExcerpt(page *pane.Page, indent int, text string) {
	const most = 20
	lines := paint.Lines(text)
	if len(lines) > most+3 {
		lines = slices.Concat(lines[:2], []string{"…"}, lines[len(lines)-most:])
	}
	for _, line := range lines {
		page.Add(paint.Gap(indent), paint.Plain.Text(line))
	}
}

func addFailures(page *pane.Page, run *state.Run) {
	type cause struct {
		pos         event.Pos
		title, text string
		state       state.State
	}
	var causes []cause
	hosts, problems := map[cause][]string{}, map[cause]*event.Problem{}
	var places []state.Place
	for _, p := range run.Failures() {
		places = append(places, slices.Compact([]state.Place{p.Origin(), p})...)
	}
	for _, p := range places {
		cell := p.Row.Cell(p.Host)
		text, turn := cell.Cause(p.Row.Play)
		c, name := cause{p.Row.Pos, p.Row.Title, text, cell.State}, p.Host.Name
		if hosts[c] == nil {
			causes = append(causes, c)
		}
		if turn.Delegate != nil {
			name += " → " + turn.Delegate.Name
		}
		hosts[c] = append(hosts[c], name)
		if turn.Problem != nil {
			problems[c] = turn.Problem
		}
	}
	for _, c := range causes {
		page.Space()
		page.Lines = append(page.Lines, pane.Line{Text: paint.Line{mark.Glyph(c.state), paint.Plain.Strong(" " + c.title)}, Right: pane.Where(c.pos)})
		page.Add(paint.Gap(2), mark.Word(c.state), paint.Dim.Text(" on "), paint.Blue.Text(event.Names(hosts[c])))
		addExcerpt(page, 2, c.text)
		if p := problems[c]; p != nil {
			page.Say(unwrapped, paint.Line{paint.Dim.Text("  " + p.Pos.String() + " │ ")}, paint.Plain.Text(strings.TrimSpace(p.Excerpt)))
			page.Say(unwrapped, paint.Line{paint.Cyan.Strong("  hint ")}, paint.Plain.Text(p.Hint))
		}
	}
}

// foldRecap gives like hosts one line when there are so many that the failures would scroll out of sight.
func foldRecap(recap []event.Tally) []event.Tally {
	const few = 24
	if len(recap) <= few {
		return recap
	}
	var folded []event.Tally
	hosts, failed := map[event.Tally][]string{}, 0
	for _, t := range recap {
		name := t.Host
		if t.Failed+t.Unreachable > 0 && failed < few { // it keeps a line of its own
			failed++
		} else {
			t.Host = ""
		}
		if hosts[t] == nil {
			folded = append(folded, t)
		}
		hosts[t] = append(hosts[t], name)
	}
	for i, t := range folded {
		folded[i].Host = hosts[t][0]
		if len(hosts[t]) > 1 {
			folded[i].Host += fmt.Sprintf(" and %d more", len(hosts[t])-1)
		}
	}
	return folded
}

func addRecap(page *pane.Page, recap []event.Tally) {
	countsOf := func(t event.Tally) []int {
		return []int{t.OK, t.Changed, t.Unreachable, t.Failed, t.Skipped, t.Rescued, t.Ignored}
	}
	recap, width, digits := foldRecap(recap), 0, [7]int{}
	for _, t := range recap {
		width = max(width, textwidth.Of(t.Host))
		for i, n := range countsOf(t) {
			digits[i] = max(digits[i], len(strconv.Itoa(n)))
		}
	}
	for _, t := range recap {
		line := append(paint.Line{paint.Green.Text(t.Host)}.Fit(width), paint.Dim.Text(" :"))
		counts := countsOf(t)
		for i, s := range []state.State{state.OK, state.Changed, state.Unreachable, state.Failed, state.Skipped, state.Rescued, state.Ignored} {
			count := paint.Faint.Text(fmt.Sprintf(" %s=%-*d", s, digits[i], counts[i]))
			if counts[i] > 0 {
				count.Fg = mark.Glyph(s).Fg
				if i < 4 {
					line[0].Fg = count.Fg
				}
			}
			line = append(line, count)
		}
		page.Add(line...)
	}
}

// PrintPlan writes a plan's grid: its tasks, with each arrow that can be known beforehand. With folds, a long plan has
// one row for each stretch that is alike.
func PrintPlan(run *state.Run, folds bool, out io.Writer) error {
	if len(run.Plays) == 0 {
		return nil
	}
	canvas, folded := grid.PrintPlan(run, folds)
	text := canvas.Render(themeFor(out)) + "\n"
	if folded > 0 {
		text += fmt.Sprintf("\n%s are folded into the like row above them; -v lists them all.\n", event.Count(folded, "task"))
	}
	_, err := io.WriteString(out, text)
	return err
}

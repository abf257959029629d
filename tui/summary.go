package tui

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/term"

	"playhead/runner/event"
	"playhead/tui/internal/console"
	"playhead/tui/internal/grid"
	"playhead/tui/internal/hazards"
	"playhead/tui/internal/mark"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
	"playhead/tui/internal/state"
)

// unwrapped is the width of what goes to the scrollback, where the terminal does the wrapping.
const unwrapped = 1 << 16

// failures lists the cells at which hosts left the run, or wait with a failure.
func failures(run *state.Run) []state.Place {
	var places []state.Place
	for _, b := range run.Batches {
		for _, row := range b.Outline() {
			if row.Holds+row.Count[state.Failed]+row.Count[state.Unreachable]+row.Count[state.Dropped]+row.Count[state.Unknown] == 0 {
				continue
			}
			for _, h := range b.Members() {
				if row.Cell(h).Shown().Fatal() {
					places = append(places, state.Place{Row: row, Host: h})
				}
			}
		}
	}
	return places
}

// summary is what stays in the scrollback.
func summary(run *state.Run) []paint.Line {
	var page pane.Page
	for _, e := range run.Log {
		if e.Type == event.TypeNotice {
			console.Add(&page, unwrapped, e)
		}
	}
	if len(run.Hazards) > 0 {
		page.Space()
		page.Lines = append(page.Lines, hazards.Page(pane.Focus{Run: run, Width: unwrapped}).Lines...)
	}
	addFailures(&page, run)
	for _, e := range run.Log {
		if e.Type == event.TypeError && e.Problem != nil {
			page.Space()
			page.Say(unwrapped, nil, paint.Red.Text(e.Problem.Error()))
		} else if e.Type == event.TypeHalt {
			page.Space()
			page.Say(unwrapped, nil, paint.Red.Text(e.Message))
		}
	}
	if len(run.Mends) > 0 {
		page.Space()
		page.Add(paint.Plain.Strong("Changed in the debugger, for this run only"))
	}
	for _, e := range run.Mends {
		page.Lines = append(page.Lines, pane.Line{
			Text: paint.Line{paint.Blue.Text("✎ " + e.Text), paint.Dim.Text("  on " + event.Names(e.Hosts) + "  "), paint.Plain.Text(e.Task)}, Right: pane.Where(e.Pos),
		})
	}
	addRecap(&page, run.Recap)
	var lines []paint.Line
	for _, line := range page.Lines {
		lines = append(lines, slices.Concat(line.Text, paint.Line{paint.Gap(2)}, line.Right))
	}
	return lines
}

func addFailures(page *pane.Page, run *state.Run) {
	type cause struct {
		pos         event.Pos
		title, text string
		state       state.State
	}
	var causes []cause
	hosts, problems := map[cause][]string{}, map[cause]*event.Problem{}
	for _, p := range failures(run) {
		cell := p.Row.Cell(p.Host)
		text, turn := cell.Cause(p.Row.Batch)
		c, name := cause{p.Row.Pos, p.Row.Title, text, cell.State}, p.Host.Name
		if hosts[c] == nil {
			causes = append(causes, c)
		}
		if turn.Delegate != nil {
			name += " → " + turn.Delegate.Name
		}
		if hosts[c] = append(hosts[c], name); turn.Problem != nil {
			problems[c] = turn.Problem
		}
	}
	for _, c := range causes {
		page.Space()
		page.Lines = append(page.Lines, pane.Line{Text: paint.Line{mark.Glyph(c.state), paint.Plain.Strong(" " + c.title)}, Right: pane.Where(c.pos)})
		page.Add(paint.Gap(2), mark.Word(c.state), paint.Dim.Text(" on "), paint.Blue.Text(event.Names(hosts[c])))
		const most = 20
		lines := paint.Lines(c.text)
		if len(lines) > most {
			lines = slices.Concat(lines[:2], []string{"…"}, lines[len(lines)-most:])
		}
		for _, line := range lines {
			page.Add(paint.Gap(2), paint.Plain.Text(line))
		}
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
	hosts := map[event.Tally][]string{}
	for _, t := range recap {
		name := t.Host
		if t.Host = ""; hosts[t] == nil {
			folded = append(folded, t)
		}
		hosts[t] = append(hosts[t], name)
	}
	for i, t := range folded {
		if folded[i].Host = hosts[t][0]; len(hosts[t]) > 1 {
			folded[i].Host += fmt.Sprintf(" and %d more", len(hosts[t])-1)
		}
	}
	return folded
}

func addRecap(page *pane.Page, recap []event.Tally) {
	if len(recap) == 0 {
		return
	}
	page.Space()
	page.Add(paint.Plain.Strong("PLAY RECAP"))
	countsOf := func(t event.Tally) []int {
		return []int{t.OK, t.Changed, t.Unreachable, t.Failed, t.Skipped, t.Rescued, t.Ignored}
	}
	recap, width, digits := foldRecap(recap), 0, [7]int{}
	for _, t := range recap {
		width = max(width, paint.Width(t.Host))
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
				if count.Fg = mark.Glyph(s).Fg; i < 4 {
					line[0].Fg = count.Fg
				}
			}
			line = append(line, count)
		}
		page.Add(line...)
	}
}

// Plan writes the grid of a plan's events: every task, with each arrow that can be known beforehand.
func Plan(events []event.Event, out io.Writer) error {
	width := 160
	if file, ok := out.(*os.File); ok {
		if w, _, err := term.GetSize(int(file.Fd())); err == nil && w > 0 {
			width = w
		}
	}
	run := fold(events)
	if len(run.Batches) == 0 {
		return nil
	}
	_, err := io.WriteString(out, grid.Print(run, width).Render(themeFor(out))+"\n")
	return err
}

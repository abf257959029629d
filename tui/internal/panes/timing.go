package panes

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"playhead/runner/lib/lists"
	"playhead/runner/state"
	"playhead/tui/internal/mark"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
)

const listed = 5

// Timing has the slowest tasks and hosts, and who waited for whom.
var Timing = &pane.Kind{Name: "Timing", Make: timingPage, Subject: pane.OfRun}

// timingPage shows where the run's time went.
func timingPage(f pane.Focus) pane.Page {
	var page pane.Page
	rows := lists.Filter(f.Run.Rows(), func(row *state.Row) bool { return row.Slowest != nil })
	if rows == nil {
		return page.Or(f.Width, "No task has finished yet.")
	}
	hosts := slices.SortedFunc(maps.Values(f.Run.Totals), func(a, b *state.Totals) int {
		return cmp.Or(cmp.Compare(b.Busy, a.Busy), cmp.Compare(a.Host, b.Host))
	})
	var busy, waited time.Duration
	for _, h := range hosts {
		busy, waited = busy+h.Busy, waited+h.Waited
	}
	page.Title = []pane.Line{{Text: paint.Line{
		paint.Plain.Strong(mark.Took(f.Clock)), paint.Dim.Text(" in all. Hosts worked "), paint.Cyan.Text(mark.Took(busy)),
		paint.Dim.Text(" and waited for each other "), paint.Yellow.Text(mark.Took(waited)),
	}}}
	nameWidth, barWidth := min(56, f.Width*2/5), f.Width/7
	if f.Width < 90 { // the words after the bar need 36 columns
		nameWidth, barWidth = min(nameWidth, 22), min(barWidth, 7)
	}
	line := func(name string, first, second, scale time.Duration) paint.Line {
		cells := func(d time.Duration) int {
			return min(barWidth, int(float64(barWidth)*float64(max(d, 0))/float64(max(scale, 1))+0.5))
		}
		bar := paint.Line{paint.Cyan.Text(strings.Repeat("━", cells(first))), paint.Yellow.Text(strings.Repeat("╌", max(0, cells(first+second)-cells(first))))}
		took := mark.Took(first)
		return slices.Concat(paint.Line{paint.Gap(2), paint.Plain.Text(paint.CutMiddle(name, nameWidth-2))}.Fit(nameWidth),
			paint.Line{paint.Gap(9 - len(took)), paint.Plain.Strong(took), paint.Gap(1)}, bar.Fit(barWidth+2))
	}

	slices.SortStableFunc(rows, func(a, b *state.Row) int { return cmp.Compare(b.Took(), a.Took()) })
	page.Add(paint.Dim.Text("Slowest tasks"))
	for _, row := range rows[:min(len(rows), listed)] {
		page.Lines = append(page.Lines, pane.Line{
			Text: append(line(pane.Task(row), row.Took(), 0, rows[0].Took()), paint.Dim.Text("longest on "), paint.Blue.Text(row.Play.Names(state.Distinct).Of(row.Slowest))),
			Goto: state.Place{Row: row, Host: row.Slowest},
		})
	}
	page.Add(paint.Dim.Text("Slowest hosts"))
	hosts = hosts[:min(len(hosts), listed)]
	var scale time.Duration
	for _, h := range hosts {
		scale = max(scale, h.Busy+h.Waited)
	}
	for _, h := range hosts {
		page.Add(append(line(h.Host, h.Busy, h.Waited, scale),
			paint.Dim.Text("waited "), paint.Yellow.Text(mark.Took(h.Waited)), paint.Dim.Text(", held others up "+mark.Took(h.Delayed)))...)
	}
	return page
}

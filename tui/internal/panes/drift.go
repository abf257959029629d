package panes

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/runner/lib/lists"
	"playhead/runner/state"
	"playhead/tui/internal/mark"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
)

// Changes lists, for each task that changed something, the first host of each way in which it did.
func Changes(run *state.Run) (places []state.Place) {
	for _, row := range changedRows(run) {
		for _, g := range changeGroups(row) {
			places = append(places, state.Place{Row: row, Host: g.hosts[0]})
		}
	}
	return places
}

func changedRows(run *state.Run) []*state.Row {
	return lists.Filter(run.Rows(), func(row *state.Row) bool { return row.Count[state.Changed] > 0 })
}

// changeGroups puts the hosts with the same diff, changed items and delegates together.
func changeGroups(row *state.Row) []group {
	return groupHosts(pane.Focus{Place: state.Place{Row: row}}, func(f pane.Focus) string {
		if f.Cell().State != state.Changed {
			return ""
		}
		var key strings.Builder
		for _, t := range f.Turns() {
			if t.Item != nil && t.State == state.Changed {
				key.WriteString(t.Item.Label)
			}
		}
		return key.String() + machinesOf(f) + "\n" + diffOf(f)
	})
}

func showsDrift(f pane.Focus) bool { return f.Run.Info.Check && f.Run.Over && f.Run.Exit != nil }

// DriftPage has every change that a run in check mode has found, with its diff. It begins at the selected cell's.
func DriftPage(f pane.Focus) pane.Page {
	var page pane.Page
	rows, hosts := changedRows(f.Run), map[string]bool{}
	for _, row := range rows {
		page.Space()
		if row == f.Row {
			page.Anchor = len(page.Lines)
		}
		title := paint.Line{mark.Glyph(state.Changed), paint.Plain.Strong(" " + pane.Task(row))}
		if row.Notified != nil {
			title = append(title, paint.Yellow.Text("  → "+strings.Join(row.Notified, ", ")))
		}
		page.Lines = append(page.Lines, pane.Line{Text: title, Right: pane.Where(row.Pos), Pos: row.Pos, Goto: state.Place{Row: row}})
		for i, g := range changeGroups(row) {
			if row == f.Row && i > 0 && slices.Contains(g.hosts, f.Host) {
				page.Anchor = len(page.Lines)
			}
			addChange(&page, f.Width, row, g)
			for _, h := range g.hosts {
				hosts[h.Name] = true
			}
		}
	}
	heading := paint.Yellow.Strong(fmt.Sprintf("%s would change %d of %s", event.Count(len(rows), "task"), len(hosts), event.Count(len(f.Run.Totals), "host")))
	if len(rows) == 0 {
		heading = paint.Green.Strong("No task that was checked would change anything")
	}
	page.Title = []pane.Line{{Text: paint.Line{heading}}}
	return page
}

func addChange(page *pane.Page, width int, row *state.Row, g group) {
	const namesWidth = 160
	first := state.Place{Row: row, Host: g.hosts[0]}
	who := paint.Line{paint.Gap(2), paint.Blue.Text(HostList(row.Play, g.hosts, min(width, namesWidth)-4))}
	for _, to := range row.Delegates(first.Host) {
		who = append(who, paint.Violet.Text(" → "+to.Name))
	}
	page.Lines = append(page.Lines, pane.Line{Text: who, Goto: first})
	for _, t := range first.Cell().Turns {
		if t.Item != nil && t.State == state.Changed {
			page.Add(append(paint.Line{paint.Gap(2)}, pane.Item(t)...)...)
		}
		AddDiff(page, width, 4, withShortHeadings(t.Diff()))
	}
}

var (
	// diffHeading is the two lines that begin a file's diff. For a new file only the second has a name.
	diffHeading = regexp.MustCompile(`(?m)^(--- before: .*)\n\+\+\+ after.*$|^--- before\n(\+\+\+ after.*)$`)
	// firstHunk is the line of a hunk that begins at the file's first line, and so says nothing.
	firstHunk = regexp.MustCompile(`(?m)^@@ -[01](,\d+)? \+[01](,\d+)? @@\n`)
)

// withShortHeadings leaves each file of a diff one line of heading.
func withShortHeadings(diff string) string {
	return firstHunk.ReplaceAllString(diffHeading.ReplaceAllString(diff, "$1$2"), "")
}

package panes

import (
	"cmp"
	"strings"

	"playhead/runner/state"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
)

// Diff has what a task changed in a file, and at the end of a run in check mode all that would change.
var Diff = &pane.Kind{
	Name: "Diff", Make: diffPage, Settles: true,
	Claim: func(f pane.Focus) pane.Claim {
		if showsDrift(f) && !f.Run.Info.AdHoc && !f.Row.WentWrong() && (f.Row.Count[state.Changed] > 0 || f.Run.Count[state.Changed] == 0 && !f.Row.HasMessages) {
			return pane.Foremost
		}
		return pane.Plenty.When(diffOf(f) != "")
	},
}

func diffPage(f pane.Focus) pane.Page {
	if showsDrift(f) {
		return DriftPage(f)
	}
	page := f.Page()
	if f.IsFleet() {
		page = byGroup(f, diffOf, addDiffs)
	} else {
		addDiffs(&page, f)
	}
	return page.Or(f.Width, cmp.Or(sealed(f), "No diff. At a stop, p previews what the task would change."))
}

func diffOf(f pane.Focus) (all string) {
	for _, t := range f.Turns() {
		all += withoutHostName(t.Diff(), f.Host)
	}
	return all
}

func addDiffs(page *pane.Page, f pane.Focus) {
	for _, t := range f.Turns() {
		if t.Diff() != "" && t.Item != nil {
			page.Add(pane.Item(t)...)
		}
		AddDiff(page, f.Width, 0, t.Diff())
	}
}

// AddDiff appends a unified diff, indented by some columns.
func AddDiff(page *pane.Page, width, indent int, diff string) {
	for _, line := range paint.Lines(diff) {
		style := paint.Style{Fg: paint.Dim}
		switch {
		case strings.HasPrefix(line, "--- "), strings.HasPrefix(line, "+++ "):
			style = paint.Style{Bold: true}
		case strings.HasPrefix(line, "@@"):
			style.Fg = paint.Cyan
		case strings.HasPrefix(line, "+"):
			style = paint.Style{Fg: paint.Green, Bg: paint.Added}
		case strings.HasPrefix(line, "-"):
			style = paint.Style{Fg: paint.Red, Bg: paint.Removed}
		}
		page.Say(width, paint.Line{paint.Gap(indent)}, paint.Span{Text: line + "\n", Style: style})
	}
}

package panes

import (
	"cmp"
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/runner/lib/lists"
	"playhead/runner/lib/textwidth"
	"playhead/runner/state"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
)

// Variables has what a finished cell read and wrote, and in a live run all the host's variables, each with its origin.
var Variables = &pane.Kind{Name: "Variables", Make: variablesPage, Narrows: true}

func variablesPage(f pane.Focus) pane.Page {
	if f.Sample == nil {
		return pane.Page{}
	}
	f = f.On(f.Sample)
	page := f.Page()
	addPast(&page, f, "Read by this task", state.Read(f.Turns()))
	addPast(&page, f, "Written by it", state.Wrote(f.Turns()))
	if f.Live != nil {
		heading := "As they are now"
		if f.Run.Info.Plan {
			heading = "At this task, with all that the whole plan sets"
		}
		page.Heading(heading)
		addLevel(&page, f, nil)
	}
	if f.Search != "" {
		return page.Or(f.Width, "No variable matches.")
	}
	return page.Or(f.Width, cmp.Or(sealed(f), "No variable is recorded for this cell."))
}

// matching gives the variables that have what is searched for, in order.
func matching(list []event.Variable, search string) []event.Variable {
	list = lists.Filter(list, func(v event.Variable) bool {
		return strings.Contains(strings.ToLower(v.Name+"\n"+v.Value+"\n"+v.Origin), search)
	})
	slices.SortStableFunc(list, func(a, b event.Variable) int { return strings.Compare(order(a), order(b)) })
	return list
}

// addPast lists variables as the cell met them. Each unfolds to its whole value and the tasks that wrote it.
func addPast(page *pane.Page, f pane.Focus, heading string, list []event.Variable) {
	variables := matching(list, f.Search)
	if len(variables) > 0 {
		page.Heading(heading)
	}
	nameWidth := widestName(variables, f.Width)
	for _, v := range variables {
		fold := heading + v.Name
		open := f.Open(fold, false)
		page.Lines = append(page.Lines, pane.Line{Text: variableLine(v, paint.Line{pane.FoldSign(open)}, nameWidth, f.Width), Fold: fold, Pos: v.Pos})
		if !open {
			continue
		}
		page.Say(f.Width, paint.Line{paint.Gap(4)}, paint.Plain.Text(v.Value))
		for _, write := range f.Run.History(f.Host.Name, v.Name) {
			page.Lines = append(page.Lines, pane.Line{
				Text:  paint.Line{paint.Dim.Text("    written by "), paint.Blue.Text(pane.Task(write.Row)), paint.Plain.Text("  " + write.Value)},
				Right: pane.Where(write.Row.Pos), Goto: write.Place,
			})
		}
	}
}

// addLevel lists one level of the host's variables, which are fetched as they are unfolded.
func addLevel(page *pane.Page, f pane.Focus, path []string) {
	indent := paint.Gap(2 * len(path))
	list, ready, err := f.Live.Variables(f.Host.Name, path)
	switch {
	case err != nil:
		page.Say(f.Width, paint.Line{indent}, paint.Red.Text(err.Error()))
	case !ready:
		page.Add(indent, paint.Faint.Text("…"))
	}
	if path == nil {
		list = matching(list, f.Search)
	}
	nameWidth := widestName(list, f.Width)
	for _, v := range list {
		inner := append(slices.Clip(path), v.Name)
		line, foldSign, open := pane.Line{Pos: v.Pos}, paint.Gap(2), false
		if v.Children > 0 {
			line.Fold = strings.Join(inner, "\x00")
			open = f.Open(line.Fold, false)
			foldSign = pane.FoldSign(open)
		}
		if open {
			v.Value = ""
		}
		line.Text = variableLine(v, paint.Line{indent, foldSign}, nameWidth, f.Width)
		page.Lines = append(page.Lines, line)
		if open {
			addLevel(page, f, inner)
		}
	}
}

func widestName(list []event.Variable, width int) (widest int) {
	for _, v := range list {
		widest = max(widest, min(textwidth.Of(v.Name), width/4))
	}
	return widest
}

func variableLine(v event.Variable, lead paint.Line, nameWidth, width int) paint.Line {
	line := slices.Concat(lead, paint.Line{paint.Blue.Text(v.Name), paint.Gap(max(0, nameWidth-textwidth.Of(v.Name)) + 2), paint.Plain.Text(v.Value)})
	if v.Origin == "" {
		return line
	}
	place := paint.CutStart(v.Pos.String(), max(12, width*9/20-textwidth.Of(v.Origin)-2))
	return append(line.Cut(width*11/20-2).Fit(width*11/20), paint.Cyan.Text(v.Origin), paint.Dim.Text("  "+place))
}

// order puts what somebody wrote before the facts and the variables that every host has.
func order(v event.Variable) string {
	if v.Pos.File != "" && !strings.HasPrefix(v.Name, "ansible_") {
		return "0" + v.Name
	}
	return "1" + v.Name
}

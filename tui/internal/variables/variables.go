// Package variables is the Variables pane: a host's variables with their origins, fetched a level at a time.
package variables

import (
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
)

// Page lists the selected host's variables.
func Page(f pane.Focus) pane.Page {
	var page pane.Page
	if f.Live == nil || f.Host == nil {
		return page.Or(f.Width, "Variables are read from a live run, and are not recorded.")
	}
	page.Title.Text = paint.Line{paint.Blue.Strong(f.Host.Name), paint.Dim.Text("   its variables as they are now")}
	if page.Title.Right = (paint.Line{paint.Dim.Text("Enter, then / to search")}); f.Search != "" {
		page.Title.Right = paint.Line{paint.Yellow.Text("/" + f.Search)}
	}
	level(&page, f, nil)
	return page.Or(f.Width, "No variable matches.")
}

func level(page *pane.Page, f pane.Focus, path []string) {
	indent := paint.Gap(2 * len(path))
	list, ready, err := f.Live.Variables(f.Host.Name, path)
	switch {
	case err != nil:
		page.Say(f.Width, paint.Line{indent}, paint.Red.Text(err.Error()))
	case !ready:
		page.Add(indent, paint.Faint.Text("…"))
	}
	if path == nil {
		search := strings.ToLower(f.Search)
		list = slices.DeleteFunc(slices.Clone(list), func(v event.Variable) bool {
			return !strings.Contains(strings.ToLower(v.Name+"\n"+v.Value+"\n"+v.Origin), search)
		})
		slices.SortStableFunc(list, func(a, b event.Variable) int { return strings.Compare(order(a), order(b)) })
	}
	nameWidth := 0
	for _, v := range list {
		nameWidth = max(nameWidth, min(paint.Width(v.Name), f.Width/4))
	}
	for _, v := range list {
		inner := append(slices.Clip(path), v.Name)
		line, twist, open := pane.Line{}, paint.Gap(2), false
		if v.Children > 0 {
			line.Fold = strings.Join(inner, "\x00")
			open = f.Open(line.Fold, false)
			twist = pane.Twist(open)
		}
		line.Text = paint.Line{indent, twist, paint.Blue.Text(v.Name), paint.Gap(max(0, nameWidth-paint.Width(v.Name)) + 2)}
		if !open {
			line.Text = append(line.Text, paint.Plain.Text(v.Value))
		}
		if v.Origin != "" {
			line.Text = append(line.Text.Cut(f.Width*11/20-2).Fit(f.Width*11/20), origin(v, f.Width*9/20)...)
		}
		if page.Lines = append(page.Lines, line); open {
			level(page, f, inner)
		}
	}
}

// origin says where a variable came from, leaving out folders from the left until it fits.
func origin(v event.Variable, width int) paint.Line {
	place := v.Pos.String()
	for paint.Width(v.Origin+"  "+place) > width && strings.Contains(strings.TrimPrefix(place, "…/"), "/") {
		_, rest, _ := strings.Cut(strings.TrimPrefix(place, "…/"), "/")
		place = "…/" + rest
	}
	return paint.Line{paint.Cyan.Text(v.Origin), paint.Dim.Text("  " + place)}
}

// order puts what somebody wrote before the facts and the variables that every host has.
func order(v event.Variable) string {
	if v.Pos.File != "" && !strings.HasPrefix(v.Name, "ansible_") && !strings.HasPrefix(v.Origin, "facts") {
		return "0" + v.Name
	}
	return "1" + v.Name
}

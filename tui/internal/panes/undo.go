package panes

import (
	"strings"

	"playhead/runner/event"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
)

// UndoPage shows what an undo would do, with what it cannot do above that. It begins at the chosen path, which may be -1.
// decided says of some paths whether they are to be restored.
func UndoPage(u *event.Undo, width, chosen int, decided map[int]bool) pane.Page {
	var page pane.Page
	list := func(color paint.Color, heading string, groups []event.UndoGroup) {
		for _, g := range groups {
			what := g.Path
			if g.Task != "" {
				what = "'" + g.Task + "'"
			}
			lead := paint.Line{color.Strong(heading)}.Fit(12)
			page.Say(width, lead, paint.Plain.Text(what+" on "+event.Names(g.Hosts)+": "+g.Text))
			heading = ""
		}
	}
	list(paint.Orange, "Not undone", u.NotUndone)
	list(paint.Yellow, "Left alone", u.LeftAlone)
	list(paint.Red, "Not seen", u.Unseen)
	if then, ok := strings.CutPrefix(u.Then(), "then "); ok {
		page.Say(width, paint.Line{paint.Cyan.Strong("Then")}.Fit(12), paint.Plain.Text(then))
	} else if then != "" {
		page.Say(width, paint.Line{paint.Cyan.Strong("Order")}.Fit(12), paint.Plain.Text(then))
	}
	for _, note := range u.Notes {
		page.Say(width, paint.Line{paint.Violet.Strong("Note")}.Fit(12), paint.Plain.Text(note))
	}

	for i, g := range u.Restores {
		if i == 0 || g.Diff != "" || u.Restores[i-1].Diff != "" {
			page.Space()
		}
		pointer, detail := paint.Gap(2), paint.Dim.Text(g.Text)
		if restore, isDecided := decided[i]; isDecided && restore {
			pointer = paint.Green.Strong("✓ ")
		} else if isDecided {
			pointer, detail = paint.Red.Strong("✗ "), paint.Red.Text("left as it is")
		}
		heading := pane.Line{Text: paint.Line{pointer, paint.Plain.Strong(g.Path + "  "), paint.Blue.Text(event.Names(g.Hosts) + "  "), detail}}
		if i == chosen {
			heading.Text[0], heading.Bg = paint.Blue.Strong("▸ "), paint.Spot
		}
		if i == chosen && i > 0 {
			page.Anchor = len(page.Lines)
		}
		if heading.Text.Width() <= width {
			page.Lines = append(page.Lines, heading)
		} else { // so that nothing of a long path is cut
			page.Say(width, heading.Text[:1], paint.Span{Text: g.Path, Style: paint.Style{Bold: true, Bg: heading.Bg}})
			page.Say(width, paint.Line{paint.Gap(4), heading.Text[2]}, detail)
		}
		if _, hunks, found := strings.Cut(g.Diff, "\n@@"); found {
			AddDiff(&page, width, 4, "@@"+strings.TrimRight(hunks, "\n"))
		}
	}
	return page
}

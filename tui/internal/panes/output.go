package panes

import (
	"cmp"
	"slices"
	"strings"

	"playhead/runner/state"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
)

// Output has what a command prints, as it prints it.
var Output = &pane.Kind{
	Name: "Output", Make: outputPage, Settles: true,
	Claim: func(f pane.Focus) pane.Claim {
		if f.Run.Info.AdHoc && f.Cell().Hold == nil && f.Row.Tally(false).Settled() > 0 {
			return pane.Foremost
		}
		c := f.Cell()
		return max(pane.Essential.When(c.Output != nil), pane.Plenty.When(len(c.Turns) == 1 && outputOf(f) != ""))
	},
}

func outputPage(f pane.Focus) pane.Page {
	page := f.Page()
	switch {
	case f.Row == nil:
		return page
	case f.Run.Info.AdHoc && f.Row.Tally(false).Settled() > 0:
		return AnswersPage(f)
	case f.IsFleet():
		page = byGroup(f, outputOf, addOutput)
	default:
		addOutput(&page, f)
		page.Anchor = pane.Tail
	}
	if s := f.Row.State(f.Sample); s.Ahead() || s.Busy() {
		return page.Or(f.Width, "Nothing printed yet.")
	}
	return page.Or(f.Width, cmp.Or(sealed(f), "Nothing was printed."))
}

// eachOutput gives what each of the cell's turns has printed.
func eachOutput(f pane.Focus, turns []state.Turn, visit func(state.Turn, []state.Chunk)) {
	live := f.Cell().Output
	for i, t := range turns {
		switch stdout, stderr := t.Printed(); {
		case i == len(turns)-1 && live != nil:
			visit(t, live)
		case stdout+stderr != "":
			visit(t, []state.Chunk{{Text: stdout}, {Text: stderr, Stderr: true}})
		}
	}
}

func outputOf(f pane.Focus) string {
	var all strings.Builder
	eachOutput(f, f.Turns(), func(_ state.Turn, chunks []state.Chunk) {
		for _, chunk := range chunks {
			all.WriteString(chunk.Text)
		}
	})
	return all.String()
}

func addOutput(page *pane.Page, f pane.Focus) {
	turns := slices.Clone(f.Turns())
	for i, t := range turns {
		turns[i] = page.Whole(t)
	}
	eachOutput(f, turns, func(t state.Turn, chunks []state.Chunk) {
		if t.Item != nil {
			page.Add(pane.Item(t)...)
		}
		for _, chunk := range chunks {
			bar, color := paint.Rule, paint.Plain
			if chunk.Stderr {
				bar, color = paint.Red, paint.Orange
			}
			page.Quote(f.Width, paint.Line{bar.Text("▏ ")}, color.Text(chunk.Text))
		}
	})
}

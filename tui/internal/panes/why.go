package panes

import (
	"fmt"
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/runner/state"
	"playhead/tui/internal/pane"
)

// Why explains a variable as a finished cell read it, from what was recorded then. It reports whether the cell did.
func Why(run *state.Run, at state.Place, name string) (string, bool) {
	root := name[:strings.IndexAny(name+".", ".[")]
	for _, t := range at.Cell().Turns {
		if read := t.Mentioned("{{" + root + "}}"); read != nil {
			w := &why{run: run, at: at, turn: t}
			fmt.Fprintf(&w.text, "as %s read it at %s", at.Host.Name, pane.Task(at.Row))
			w.explain(read, nil)
			return w.text.String(), true
		}
	}
	return "", false
}

type why struct {
	run  *state.Run
	at   state.Place
	turn state.Turn
	text strings.Builder
}

func (w *why) explain(variables []event.Variable, through []string) {
	indent := strings.Repeat("  ", len(through))
	for _, v := range variables {
		if slices.Contains(through, v.Name) {
			continue
		}
		fmt.Fprintf(&w.text, "\n%s%s = %s\n%s  from %s", indent, v.Name, v.Value, indent, strings.TrimSpace(v.Origin+"  "+v.Pos.String()))
		for _, write := range w.run.History(w.at.Host.Name, v.Name) {
			if write.Compare(w.at) < 0 {
				fmt.Fprintf(&w.text, "\n%s  written by %s: %s", indent, pane.Task(write.Row), write.Value)
			}
		}
		w.explain(w.turn.Mentioned(v.Value), append(slices.Clip(through), v.Name))
	}
}

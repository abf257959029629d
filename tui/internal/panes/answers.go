package panes

import (
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
)

// AnswersPage is what the hosts of `playhead exec` said at the selected row, with those that said the same together.
func AnswersPage(f pane.Focus) pane.Page { return byGroup(f.On(nil), answerOf, addAnswer) }

// printedOnly reports whether a cell's output says all that its result does.
func printedOnly(f pane.Focus) bool {
	turns := f.Turns()
	return len(turns) == 1 && turns[0].Problem == nil && (f.Cell().State.Busy() || turns[0].ExitStatus() != nil && outputOf(f) != "")
}

func answerOf(f pane.Focus) string {
	switch state := f.Cell().Shown(); {
	case state.Ahead():
		return ""
	case printedOnly(f):
		return state.String() + string(f.Turns()[0].ExitStatus()) + outputOf(f)
	}
	return resultOf(f) + diffOf(f)
}

func addAnswer(page *pane.Page, f pane.Focus) {
	if !printedOnly(f) {
		addDiffs(page, f)
		t := &tree{Page: page, Focus: f}
		for _, turn := range f.Turns() {
			turn.Inputs = nil
			t.turn(turn, "", 0)
		}
		return
	}
	addOutput(page, f)
	if f.Cell().Shown().WentWrong() {
		page.Add(paint.Red.Text("exit status " + string(f.Turns()[0].ExitStatus())))
	}
}

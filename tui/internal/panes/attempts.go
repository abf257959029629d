package panes

import (
	"cmp"
	"fmt"
	"slices"

	"playhead/runner/event"
	"playhead/runner/state"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
)

// AddAttempts appends how a resumed run had ended each time before.
func AddAttempts(page *pane.Page, width int, run *state.Run) {
	const listed = 20
	for i, attempt := range run.Attempts {
		page.Say(width, nil, paint.Orange.Strong(attempt.Heading(i+1)))
		for _, failure := range attempt.Failures[:min(len(attempt.Failures), listed)] {
			page.Add(paint.Gap(2), paint.Blue.Text(failure.Host), paint.Dim.Text(" at "), paint.Plain.Text(failure.Task))
			addFailure(page, width, failure)
		}
		if more := len(attempt.Failures) - listed; more > 0 {
			page.Add(paint.Dim.Text(fmt.Sprintf("  and %d more; each is in its cell's Result", more)))
		}
		if attempt.Problem != nil {
			page.Problem(width, attempt.Problem)
		}
	}
}

// addEarlierFailures appends how the selected cell failed before the run was resumed.
func addEarlierFailures(page *pane.Page, f pane.Focus) {
	for i, attempt := range f.Run.Attempts {
		for _, failure := range attempt.Failures {
			if failure.Host == f.Host.Name && failure.Step == f.Row.Key.In(f.Host.Batch) {
				page.Heading(fmt.Sprint("In attempt ", i+1))
				addFailure(page, f.Width, failure)
			}
		}
	}
}

func addFailure(page *pane.Page, width int, failure event.Failure) {
	turn := state.Turn{State: cmp.Or(state.Of(failure.Status), state.Unknown), Result: failure.Result}
	stdout, _ := turn.Printed()
	page.Say(width, paint.Line{paint.Gap(4)}, paint.Red.Text(turn.Cause()))
	page.Quote(width, paint.Line{paint.Rule.Text("    ▏ ")}, paint.Plain.Text(stdout+failure.Output))
}

// addTakenBack appends what the selected cell held each time that the operator went back over it.
func addTakenBack(t *tree) {
	for i, attempt := range slices.Backward(t.EarlierAttempts()) {
		t.Heading(fmt.Sprint("Earlier try ", i+1, ": ", attempt.State))
		for n, turn := range attempt.Turns {
			if turn.Item != nil {
				t.Add(pane.Item(turn)...)
			}
			t.turn(turn, fmt.Sprint("try ", i, " ", n), 2)
		}
	}
}

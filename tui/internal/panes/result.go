package panes

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"playhead/runner/event"
	"playhead/runner/state"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
)

// Result has what a cell returned as a tree that folds, why it failed or was skipped, and its arguments.
var Result = &pane.Kind{
	Name: "Result", Make: resultPage, Settles: true,
	Claim: func(f pane.Focus) pane.Claim {
		c := f.Cell()
		return max(pane.Essential.When(c.Summary(f.Row.Play) != ""), pane.Something.When(hasResult(f) || isFresh(f)))
	},
}

// hasResult reports whether there is more to say of a cell than that its result is still to come.
func hasResult(f pane.Focus) bool {
	return f.Cell().Shown().Settled() || f.Cell().Note != "" || slices.ContainsFunc(f.Turns(), func(t state.Turn) bool {
		return t.Item != nil || t.Result != nil || t.Problem != nil || hasArguments(t)
	})
}

// isFresh reports whether a result is expected at any moment, so that another pane would only flicker.
func isFresh(f pane.Focus) bool {
	return f.Cell().Shown().Busy() && (f.Clock-f.Cell().Began < time.Second || f.Run.Questions != nil)
}

// isEcho reports whether a turn's only argument is the message that its result has, as with debug and fail.
func isEcho(t state.Turn) bool {
	var arguments, result map[string]json.RawMessage
	if json.Unmarshal(t.Inputs.Args, &arguments) != nil || len(arguments) > 1 || arguments["msg"] == nil {
		return false
	}
	return json.Unmarshal(t.Result, &result) == nil && state.Text(result["msg"]) == state.Text(arguments["msg"])
}

func hasArguments(t state.Turn) bool { return len(t.Recorded().Args) > len("{}") }

func resultPage(f pane.Focus) pane.Page {
	if f.IsFleet() {
		return byGroup(f, resultOf, addResult).Or(f.Width, "No result yet.")
	}
	page := f.Page()
	if f.Row == nil {
		return page
	}
	addResult(&page, f)
	return page.Or(f.Width, nothing(f))
}

func resultOf(f pane.Focus) string {
	var all strings.Builder
	for _, t := range f.Turns() {
		all.WriteString(t.State.String() + state.WithoutTimes(t.Result))
	}
	return all.String()
}

func addResult(page *pane.Page, f pane.Focus) {
	t := &tree{Page: page, Focus: f}
	c, turns := f.Cell(), f.Turns()
	if origin := f.Origin(); origin != f.Place {
		first := len(t.Lines)
		t.Say(f.Width, paint.Line{paint.Violet.Text("✚ ")}, paint.Violet.Text("while rescuing "+pane.Task(origin.Row)+": "+origin.Cell().Summary(f.Row.Play)))
		t.Lines[first].Goto = origin
		if c.Hold != nil {
			t.Say(f.Width, paint.Line{paint.Gap(2)}, paint.Dim.Text("F, or --break rescued, stops at such a failure before its rescue runs."))
		}
	}
	t.Say(f.Width, paint.Line{paint.Blue.Text("✎ ")}, paint.Blue.Text(strings.Join(c.Fixes, " ✎ ")))
	if c.StandIn != nil {
		t.Add(paint.Dim.Text("run_once: this is the result of "), paint.Blue.Text(c.StandIn.Name))
		turns = f.Row.Cell(c.StandIn).Turns
	}
	if c.Note != "" {
		t.Say(f.Width, nil, paint.Dim.Text(c.Note))
	}
	for _, turn := range turns {
		if turn.Item == nil {
			t.turn(turn, "", 0)
			continue
		}
		fold := "item " + strconv.Itoa(turn.Item.Index)
		open := f.Open(fold, len(turns) == 1 || turn.State.WentWrong() || turn.State == state.Held || f.Search != "" && found(turn.Whole().Result, f.Search))
		line := append(paint.Line{pane.FoldSign(open)}, pane.Item(turn)...)
		if !open {
			line = append(line, paint.Gap(3), shortText(turn))
		}
		t.Lines = append(t.Lines, pane.Line{Text: line, Fold: fold})
		if turn.State.Fatal() && t.Anchor == 0 || turn.State == state.Held {
			t.Anchor = len(t.Lines) - 1
		}
		if open {
			t.turn(turn, fold, 2)
		}
	}
	if len(turns) == 0 {
		t.result(state.Turn{Result: c.Loop}, "", 0)
	}
	if c.Notified != nil {
		t.Add(paint.Gap(2), paint.Yellow.Text("→ notified "+strings.Join(c.Notified, ", ")))
	}
	if c.Shown().Fatal() && (c.Hold == nil || c.Hold.Status != event.Rescued) {
		addPending(page, f)
	}
	addTakenBack(t)
	addEarlierFailures(page, f)
	if why := sealed(f); why != "" && len(turns) > 0 && turns[0].Result == nil {
		t.Say(f.Width, nil, paint.Dim.Text(why))
	}
}

// shortText is the few words that stand for an item in the list of them.
func shortText(t state.Turn) paint.Span {
	stdout, _ := t.Printed()
	line, _, _ := strings.Cut(cmp.Or(t.Message(), stdout, t.State.String()), "\n")
	if t.Message() != "" {
		return paint.Cyan.Text(line)
	}
	return paint.Dim.Text(line)
}

// addPending lists what a failed host is left without: its handlers, and the tasks on a delegate that it has visited.
func addPending(page *pane.Page, f pane.Focus) {
	var owed []pane.Line
	say := func(row *state.Row, text, why string) {
		owed = append(owed, pane.Line{Text: paint.Line{paint.Gap(2), paint.Plain.Text(text), paint.Dim.Text(why)}, Goto: state.Place{Row: row, Host: f.Host}})
	}
	for _, pending := range f.Host.Pending {
		say(pending.By, "handler "+pending.Handler.Name, ", notified by "+strconv.Itoa(pending.By.Number))
	}
	var visited []*state.Host
	for _, row := range f.Row.Play.Outline() {
		for _, t := range row.Cell(f.Host).Turns {
			if t.Delegate != nil && t.State == state.Changed && !row.RunOnce {
				visited = append(visited, t.Delegate)
			}
		}
		for _, a := range row.ForecastFor(f.Host) {
			if row.Order > f.Row.Order && row.Cell(f.Host).Turns == nil && slices.Contains(visited, row.Play.Host(a.Delegate)) {
				say(row, pane.Task(row), ", on "+a.Delegate)
			}
		}
	}
	if owed != nil {
		page.Heading("Owed to " + f.Host.Name)
		page.Lines = append(page.Lines, owed...)
	}
}

func nothing(f pane.Focus) string {
	switch s := f.Row.State(f.Host); {
	case !f.Host.Member():
		return f.Host.Name + " is only a delegate here. Results belong to the hosts that it works for."
	case !f.Row.HasCells():
		return "Select a task to see its result."
	case s.Ahead() || s.Busy():
		return "No result yet."
	}
	return "No result."
}

func (t *tree) turn(turn state.Turn, path string, indent int) {
	lead := paint.Line{paint.Gap(indent)}
	t.failed = turn.State.WentWrong() && turn.Problem == nil
	switch {
	case turn.Problem != nil:
		t.Problem(t.Width, turn.Problem)
	case turn.State == state.Unknown:
		t.Say(t.Width, lead, paint.Orange.Text(turn.Cause()))
	case turn.Detail != nil && turn.Detail.Skip != nil:
		skip, first := turn.Detail.Skip, len(t.Lines)
		t.Say(t.Width, append(lead, paint.Dim.Text("This was false  ")), paint.Cyan.Text(skip.Condition+" "))
		t.Lines[first].Right = pane.Where(skip.Pos)
		for _, v := range skip.Values {
			t.Lines = append(t.Lines, pane.Line{
				Text:  paint.Line{paint.Gap(indent + 2), paint.Blue.Text(v.Name), paint.Dim.Text(" is "), paint.Plain.Text(v.Value), paint.Dim.Text("   " + v.Origin)},
				Right: pane.Where(v.Pos), Pos: v.Pos,
			})
		}
		return
	}
	t.result(t.Whole(turn), path, indent)
	if hasArguments(turn) && !isEcho(turn) {
		t.failed = false
		t.value("arguments of "+t.Row.Module, turn.Inputs.Args, path+"arguments", indent, 0, true)
	}
}

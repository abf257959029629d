// Package result is the Result pane: what a cell returned as a tree that folds, why it failed or was skipped,
// and before it runs, its rendered arguments.
package result

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"playhead/tui/internal/mark"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
	"playhead/tui/internal/state"
)

type tree struct {
	pane.Page
	pane.Focus
}

// Page shows the selected cell's result.
func Page(f pane.Focus) pane.Page {
	t := &tree{Page: f.Page(), Focus: f}
	if f.Row == nil || f.Host == nil {
		return t.Page
	}
	c, turns := f.Row.Cell(f.Host), f.Turns()
	for _, mend := range c.Mends {
		t.Say(f.Width, paint.Line{paint.Blue.Text("✎ ")}, paint.Blue.Text(mend))
	}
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
		open := f.Open(fold, len(turns) == 1 || turn.State > state.Changed)
		t.Lines = append(t.Lines, pane.Line{Text: append(paint.Line{pane.Twist(open)}, pane.Item(turn)...), Fold: fold})
		if turn.State.Fatal() && t.Anchor == 0 || turn.State == state.Held {
			t.Anchor = len(t.Lines) - 1
		}
		if open {
			t.turn(turn, fold, 2)
		}
	}
	if len(turns) == 0 {
		t.entries(c.Loop, "", 0)
	}
	if c.Hold != nil && c.Hold.Args != nil {
		t.value("arguments of "+f.Row.Module, c.Hold.Args, "arguments", 0, 0, true)
	}
	return t.Or(f.Width, nothing(f))
}

func nothing(f pane.Focus) string {
	switch s := f.Row.State(f.Host); {
	case !f.Host.Member:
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
	switch {
	case turn.Problem != nil:
		t.Problem(t.Width, turn.Problem)
	case turn.State.Fatal() || turn.State == state.Ignored || turn.State == state.Rescued:
		t.Say(t.Width, lead, mark.Glyph(turn.State).Fg.Text(turn.Cause()))
	case turn.Detail != nil && turn.Detail.Skip != nil:
		skip, first := turn.Detail.Skip, len(t.Lines)
		t.Say(t.Width, append(lead, paint.Dim.Text("This was false  ")), paint.Cyan.Text(skip.Condition+" "))
		t.Lines[first].Right = pane.Where(skip.Pos)
		for _, v := range skip.Values {
			t.Lines = append(t.Lines, pane.Line{
				Text:  paint.Line{paint.Gap(indent + 2), paint.Blue.Text(v.Name), paint.Dim.Text(" is "), paint.Plain.Text(v.Value), paint.Dim.Text("   " + v.Origin)},
				Right: pane.Where(v.Pos),
			})
		}
		return
	}
	t.entries(turn.Result, path, indent)
}

// Keys that most often tell the story come first.
var leading = []string{"msg", "rc", "stdout", "stderr", "cmd"}

func (t *tree) entries(raw json.RawMessage, path string, indent int) {
	var names []string
	var values []json.RawMessage
	var fields map[string]json.RawMessage
	if json.Unmarshal(raw, &fields) == nil {
		names = slices.Sorted(maps.Keys(fields))
		rank := func(name string) uint { return uint(slices.Index(leading, name)) }
		slices.SortStableFunc(names, func(a, b string) int { return int(min(rank(a), 9)) - int(min(rank(b), 9)) })
		for _, name := range names {
			values = append(values, fields[name])
		}
	} else if json.Unmarshal(raw, &values) == nil {
		for i := range values {
			names = append(names, strconv.Itoa(i))
		}
	}
	width := 0
	for _, name := range names {
		width = max(width, min(paint.Width(name), 28))
	}
	for i, name := range names {
		small := len(values[i]) < 400 && !strings.HasSuffix(name, "_lines") && name != "invocation"
		t.value(name, values[i], path+"\x00"+name, indent, width, small || len(names) == 1 && indent == 0)
	}
}

func (t *tree) value(name string, raw json.RawMessage, path string, indent, width int, atFirst bool) {
	head := func(twist paint.Span) paint.Line {
		return paint.Line{paint.Gap(indent), twist, paint.Blue.Text(name), paint.Gap(max(0, width-paint.Width(name)) + 2)}
	}
	text := state.Text(raw)
	nested := (raw[0] == '{' || raw[0] == '[') && len(raw) > 2
	lines := 0
	if raw[0] == '"' {
		lines = len(paint.Lines(text))
	}
	switch open := t.Open(path, atFirst || !nested && lines <= 12); {
	case (nested || lines > 1) && !open:
		preview := paint.Dim.Text(string(raw[:min(len(raw), 300)]))
		if !nested {
			preview.Text = mark.Count(lines, "line")
		}
		t.Lines = append(t.Lines, pane.Line{Text: append(head(pane.Twist(false)), preview), Fold: path})
	case nested:
		t.Lines = append(t.Lines, pane.Line{Text: head(pane.Twist(true)), Fold: path})
		t.entries(raw, path, indent+2)
	case lines > 1:
		first := len(t.Lines)
		t.Say(t.Width, head(pane.Twist(true)), paint.Plain.Text(text))
		t.Lines[first].Fold = path
	case lines == 1:
		t.Say(t.Width, head(paint.Gap(2)), paint.Plain.Text(text))
	case raw[0] == '"' || raw[0] == '{' || raw[0] == '[' || text == "":
		t.Add(append(head(paint.Gap(2)), paint.Faint.Text(string(raw)))...)
	default:
		t.Add(append(head(paint.Gap(2)), paint.Orange.Text(text))...)
	}
}

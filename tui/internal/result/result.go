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

// previewSize is how many bytes of a folded value are enough to fill its line.
const previewSize = 400

type tree struct {
	pane.Page
	pane.Focus
	failed bool // the turn being laid out did, and only its fields say why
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
		open := f.Open(fold, len(turns) == 1 || turn.State.Troubled() || turn.State == state.Held)
		line := append(paint.Line{pane.Twist(open)}, pane.Item(turn)...)
		if !open {
			line = append(line, paint.Dim.Text("   "+string(turn.Result[:min(len(turn.Result), previewSize)])))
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
	switch t.failed = turn.State.Troubled() && turn.Problem == nil; {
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
				Right: pane.Where(v.Pos),
			})
		}
		return
	}
	t.entries(turn.Result, path, indent)
}

// Keys that most often tell the story come first.
var leading = []string{"msg", "stderr", "stdout", "rc", "cmd"}

func (t *tree) entries(raw json.RawMessage, path string, indent int) {
	var names []string
	var values []json.RawMessage
	var fields map[string]json.RawMessage
	if json.Unmarshal(raw, &fields) == nil {
		names = slices.Sorted(maps.Keys(fields))
		rank := func(name string) int {
			if i := slices.Index(leading, name); i >= 0 && string(fields[name]) != `""` {
				return i
			}
			return len(leading)
		}
		slices.SortStableFunc(names, func(a, b string) int { return rank(a) - rank(b) })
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
		small := len(values[i]) < 400 && name != "cmd" && !strings.HasSuffix(name, "_lines") && name != "invocation"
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
	color := paint.Plain
	if t.failed && (name == "msg" || name == "stderr") {
		color = paint.Red
	}
	switch open := t.Open(path, nested && atFirst || !nested && (lines <= 12 || color == paint.Red)); {
	case (nested || lines > 1) && !open:
		preview := paint.Dim.Text(string(raw[:min(len(raw), previewSize)]))
		if !nested {
			preview.Text = mark.Count(lines, "line")
		}
		t.Lines = append(t.Lines, pane.Line{Text: append(head(pane.Twist(false)), preview), Fold: path})
	case nested:
		t.Lines = append(t.Lines, pane.Line{Text: head(pane.Twist(true)), Fold: path})
		t.entries(raw, path, indent+2)
	case lines > 1:
		first := len(t.Lines)
		t.Say(t.Width, head(pane.Twist(true)), color.Text(text))
		t.Lines[first].Fold = path
	case lines == 1:
		t.Say(t.Width, head(paint.Gap(2)), color.Text(text))
	case raw[0] == '"' || raw[0] == '{' || raw[0] == '[' || text == "":
		t.Add(append(head(paint.Gap(2)), paint.Faint.Text(string(raw)))...)
	default:
		t.Add(append(head(paint.Gap(2)), paint.Orange.Text(text))...)
	}
}

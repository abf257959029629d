package panes

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/runner/lib/textwidth"
	"playhead/runner/state"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
)

// previewSize is how many bytes of a folded value are enough to fill its line.
const previewSize = 400

// tree lays out JSON values on a page, with folds.
type tree struct {
	*pane.Page
	pane.Focus
	failed bool // the turn being laid out did, and only its fields say why
}

var (
	// These most often tell the story, and come first.
	leading = []string{"msg", "stderr", "stdout", "rc", "cmd"}
	// Every result or command has these, and every file those. They share a line.
	routine      = []string{"changed", "delta", "start", "end"}
	routineFiles = []string{"state", "mode", "owner", "group", "uid", "gid", "size"}
	// These say nothing of the task.
	bookkeeping = []string{"ansible_loop_var", "ansible_index_var"}
	emptyValues = []string{`""`, `[]`, `{}`, `null`}
)

func isNested(value json.RawMessage) bool { return value[0] == '{' || value[0] == '[' }

func found(value json.RawMessage, search string) bool {
	return search != "" && bytes.Contains(bytes.ToLower(value), []byte(search))
}

// result lays out what a turn returned, without the fields that only repeat another.
func (t *tree) result(turn state.Turn, path string, indent int) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(turn.Result, &fields) != nil {
		return
	}
	if fields["rc"] != nil {
		delete(fields, "stdout_lines")
		delete(fields, "stderr_lines")
	}
	isTheAnswer := turn.Detail != nil && turn.Detail.Show // debug may be there to show that something is empty
	maps.DeleteFunc(fields, func(name string, value json.RawMessage) bool {
		return slices.Contains(bookkeeping, name) || !isTheAnswer && slices.Contains(emptyValues, string(value))
	})
	if fields["cmd"] != nil && state.Text(fields["cmd"]) == turn.CommandArgument() {
		delete(fields, "cmd")
	}
	if turn.Problem != nil && state.Text(fields["msg"]) == turn.Problem.Message {
		delete(fields, "msg")
	}
	if fields["delta"] != nil {
		delete(fields, "end")
	}
	shared := takeCommonFields(fields)
	t.fields(slices.Sorted(maps.Keys(fields)), fields, path, indent)
	t.Say(t.Width, paint.Line{paint.Gap(indent + 2)}, paint.Dim.Text(strings.Join(shared, "   ")))
}

// takeCommonFields removes the fields that share a line, and words each.
func takeCommonFields(fields map[string]json.RawMessage) (words []string) {
	names := routine
	if fields["mode"] != nil && fields["uid"] != nil {
		names = slices.Concat(routine, routineFiles)
	}
	for _, name := range names {
		value := fields[name]
		if value == nil || isNested(value) {
			continue
		}
		delete(fields, name)
		if text := state.Text(value); text != "" {
			words = append(words, name+" "+text)
		}
	}
	return words
}

// fields lays out what a dictionary or a list holds.
func (t *tree) fields(names []string, values map[string]json.RawMessage, path string, indent int) {
	rank := func(name string) int {
		if i := slices.Index(leading, name); i >= 0 && string(values[name]) != `""` {
			return i
		}
		return len(leading)
	}
	slices.SortStableFunc(names, func(a, b string) int { return rank(a) - rank(b) })
	width := 0
	for _, name := range names {
		width = max(width, min(textwidth.Of(shownName(name)), 28))
	}
	for _, name := range names {
		small := len(values[name]) < previewSize && name != "cmd" && !strings.HasSuffix(name, "_lines") && name != "invocation"
		t.value(shownName(name), values[name], path+"\x00"+name, indent, width, small || len(names) == 1 && indent == 0)
	}
}

// shownName words the argument that has no name in a playbook, such as a command line.
func shownName(name string) string {
	if name == "_raw_params" {
		return "free-form"
	}
	return name
}

func (t *tree) value(name string, raw json.RawMessage, path string, indent, width int, atFirst bool) {
	head := func(foldSign paint.Span) paint.Line {
		return paint.Line{paint.Gap(indent), foldSign, paint.Blue.Text(name), paint.Gap(max(0, width-textwidth.Of(name)) + 2)}
	}
	text := state.Text(raw)
	nested := isNested(raw) && len(raw) > 2
	lines := 0
	if raw[0] == '"' {
		lines = len(paint.Lines(text))
	}
	color := paint.Plain
	if t.failed && (name == "msg" || name == "stderr") {
		color = paint.Red
	}
	switch open := t.Open(path, found(raw, t.Search) || nested && atFirst || !nested && (lines <= 12 || color == paint.Red)); {
	case (nested || lines > 1) && !open:
		preview := paint.Dim.Text(string(raw[:min(len(raw), previewSize)]))
		if !nested {
			preview.Text = event.Count(lines, "line")
		}
		t.Lines = append(t.Lines, pane.Line{Text: append(head(pane.FoldSign(false)), preview), Fold: path})
	case nested:
		t.Lines = append(t.Lines, pane.Line{Text: head(pane.FoldSign(true)), Fold: path})
		names, values := state.Members(raw)
		t.fields(names, values, path, indent+2)
	case lines > 1:
		first := len(t.Lines)
		t.Say(t.Width, head(pane.FoldSign(true)), color.Text(text))
		t.Lines[first].Fold = path
	case lines == 1:
		t.Say(t.Width, head(paint.Gap(2)), color.Text(text))
	case raw[0] == '"' || raw[0] == '{' || raw[0] == '[' || text == "":
		t.Add(append(head(paint.Gap(2)), paint.Faint.Text(string(raw)))...)
	default:
		t.Add(append(head(paint.Gap(2)), paint.Orange.Text(text))...)
	}
}

package panes

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"playhead/runner/lib/textwidth"
	"playhead/runner/state"
	"playhead/tui/internal/mark"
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
	t.fields(fields, path, indent)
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

// entries lays out what a dictionary or a list holds.
func (t *tree) entries(raw json.RawMessage, path string, indent int) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(raw, &fields) == nil {
		t.fields(fields, path, indent)
		return
	}
	var items []json.RawMessage
	_ = json.Unmarshal(raw, &items) // anything else holds nothing
	names := make([]string, len(items))
	for i := range items {
		names[i] = strconv.Itoa(i)
	}
	t.named(names, items, path, indent)
}

func (t *tree) fields(fields map[string]json.RawMessage, path string, indent int) {
	rank := func(name string) int {
		if i := slices.Index(leading, name); i >= 0 && string(fields[name]) != `""` {
			return i
		}
		return len(leading)
	}
	names := slices.Sorted(maps.Keys(fields))
	slices.SortStableFunc(names, func(a, b string) int { return rank(a) - rank(b) })
	values := make([]json.RawMessage, len(names))
	for i, name := range names {
		values[i] = fields[name]
	}
	t.named(names, values, path, indent)
}

// shownName words the argument that has no name in a playbook, such as a command line.
func shownName(name string) string {
	if name == "_raw_params" {
		return "free-form"
	}
	return name
}

func (t *tree) named(names []string, values []json.RawMessage, path string, indent int) {
	width := 0
	for _, name := range names {
		width = max(width, min(textwidth.Of(shownName(name)), 28))
	}
	for i, name := range names {
		small := len(values[i]) < previewSize && name != "cmd" && !strings.HasSuffix(name, "_lines") && name != "invocation"
		t.value(shownName(name), values[i], path+"\x00"+name, indent, width, small || len(names) == 1 && indent == 0)
	}
}

func (t *tree) value(name string, raw json.RawMessage, path string, indent, width int, atFirst bool) {
	head := func(twist paint.Span) paint.Line {
		return paint.Line{paint.Gap(indent), twist, paint.Blue.Text(name), paint.Gap(max(0, width-textwidth.Of(name)) + 2)}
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
			preview.Text = mark.Count(lines, "line")
		}
		t.Lines = append(t.Lines, pane.Line{Text: append(head(pane.FoldSign(false)), preview), Fold: path})
	case nested:
		t.Lines = append(t.Lines, pane.Line{Text: head(pane.FoldSign(true)), Fold: path})
		t.entries(raw, path, indent+2)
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

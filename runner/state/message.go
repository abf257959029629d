package state

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"playhead/runner/lib/shlex"
)

// MessageGroup is the same words from some hosts at one task: why it went wrong, or a message such as debug's.
type MessageGroup struct {
	Text  string
	State State
	Hosts []*Host
}

type messageCache struct {
	version int
	list    []MessageGroup
}

// MessageGroups groups what the row's cells say: the failures first, the commonest of them leading, and then the
// messages, the rarest leading.
func (r *Row) MessageGroups() []MessageGroup {
	if r.messageCache.version == r.Version {
		return r.messageCache.list
	}
	var list []MessageGroup
	if r.HasMessages || r.WentWrong() || r.Holds+r.Count[Ignored] > 0 {
		list = r.groupMessages()
	}
	r.messageCache = messageCache{r.Version, list}
	return list
}

func (r *Row) groupMessages() []MessageGroup {
	type key struct {
		text  string
		state State
	}
	var list []MessageGroup
	places := map[key]int{}
	for index, c := range r.cells.written() {
		k := key{c.Summary(r.Play), c.Shown()}
		if k.text == "" {
			continue
		}
		if k.state == Held {
			k.state = Failed // it is about to fail
		} else if !k.state.WentWrong() {
			k.state = OK
		}
		at, known := places[k]
		if !known {
			at = len(list)
			places[k], list = at, append(list, MessageGroup{Text: k.text, State: k.state})
		}
		list[at].Hosts = append(list[at].Hosts, r.Play.Members[index])
	}
	slices.SortStableFunc(list, func(a, b MessageGroup) int {
		if a.State.WentWrong() || b.State.WentWrong() {
			return cmp.Or(cmp.Compare(b.State, a.State), len(b.Hosts)-len(a.Hosts))
		}
		return len(a.Hosts) - len(b.Hosts)
	})
	return list
}

// Summary is why the cell went wrong, in a line, or else its message. Most cells say nothing.
func (c *Cell) Summary(p *Play) string {
	if c.Hold == nil {
		return c.summary
	}
	return c.summarize(p)
}

func (c *Cell) summarize(p *Play) string {
	if c.Hold != nil && c.Hold.Problem != nil {
		return c.Hold.Problem.Message
	}
	if c.Shown().WentWrong() {
		cause, turn := c.Cause(p)
		return cmp.Or(turn.lastOutputLine(), cause)
	}
	var messages []string
	for _, t := range c.Outcomes(p) {
		if message := t.Message(); message != "" {
			messages = append(messages, message)
		}
	}
	return strings.Join(messages, "\n")
}

// lastOutputLine is the last line that a failed command printed, which says more than that it failed.
func (t Turn) lastOutputLine() string {
	var command struct {
		RC             int
		Cmd            json.RawMessage
		Stderr, Stdout string
	}
	if t.Problem != nil || json.Unmarshal(t.Result, &command) != nil || command.RC == 0 || command.Cmd == nil {
		return ""
	}
	printed := cmp.Or(strings.TrimSpace(command.Stderr), strings.TrimSpace(command.Stdout))
	return strings.Clone(printed[strings.LastIndexByte(printed, '\n')+1:]) // or the cell would keep all of it
}

// Message is what a task was there to show, as debug and assert are.
func (t Turn) Message() string {
	if t.Detail == nil || !t.Detail.Show || t.Detail.Hidden || t.State == Skipped {
		return ""
	}
	names, fields := Members(t.Result)
	if string(fields["msg"]) == `"All assertions passed"` { // it says no more than the cell's sign
		return ""
	}
	if message, ok := fields["msg"]; ok {
		return textOrLines(message)
	}
	var lines []string
	for _, name := range names {
		if name != "changed" && name != "item" && name != "ansible_loop_var" || len(fields) == 1 {
			lines = append(lines, name+": "+textOrLines(fields[name]))
		}
	}
	return strings.Join(lines, "\n")
}

// textOrLines is Text, with a list of texts as lines.
func textOrLines(value json.RawMessage) string {
	var lines []string
	if json.Unmarshal(value, &lines) == nil && len(lines) > 0 {
		return strings.Join(lines, "\n")
	}
	return Text(value)
}

// Printed gives what a finished command wrote.
func (t Turn) Printed() (stdout, stderr string) {
	var printed struct{ Stdout, Stderr string }
	if bytes.Contains(t.Result, []byte(`"std`)) {
		_ = json.Unmarshal(t.Result, &printed) // a module may give these names other types
	}
	return printed.Stdout, printed.Stderr
}

// ExitStatus is a finished command's, or nil.
func (t Turn) ExitStatus() json.RawMessage {
	var command struct{ RC json.RawMessage }
	_ = json.Unmarshal(t.Result, &command) // then it has none
	return command.RC
}

// Diff is what the turn changed in files, or at a review would change.
func (t Turn) Diff() string {
	if t.Detail == nil {
		return ""
	}
	return cmp.Or(t.Detail.Diff, t.Detail.Kept)
}

// Command is the command line that the turn ran or is about to, if it is a command.
func (t Turn) Command() string { return cmp.Or(t.CommandArgument(), commandIn(t.Result)) }

// CommandArgument is the command line among the turn's arguments, if there is one.
func (t Turn) CommandArgument() string { return commandIn(t.Recorded().Args) }

func commandIn(dictionary json.RawMessage) string {
	var fields struct {
		Cmd, Argv json.RawMessage
		Raw       json.RawMessage `json:"_raw_params"`
	}
	_ = json.Unmarshal(dictionary, &fields)
	for _, field := range []json.RawMessage{fields.Raw, fields.Cmd, fields.Argv} {
		var words []string
		if json.Unmarshal(field, &words) == nil {
			return shlex.Join(words...)
		}
		if field != nil {
			return Text(field)
		}
	}
	return ""
}

// Mentions reports whether some text, in lower case, is in the cell's messages, output, items or diffs.
func (c *Cell) Mentions(p *Play, text string) bool {
	has := func(in string) bool { return strings.Contains(strings.ToLower(in), text) }
	if has(c.Summary(p)) || slices.ContainsFunc(c.Output, func(chunk Chunk) bool { return has(chunk.Text) }) {
		return true
	}
	return slices.ContainsFunc(c.Outcomes(p), func(t Turn) bool {
		t = t.Whole()
		var fields struct{ Msg, Stdout, Stderr json.RawMessage }
		if bytes.Contains(t.Result, []byte(`"std`)) || bytes.Contains(t.Result, []byte(`"msg"`)) {
			_ = json.Unmarshal(t.Result, &fields)
		}
		return has(t.Diff()) || t.Item != nil && has(t.Item.Label) ||
			slices.ContainsFunc([]json.RawMessage{fields.Msg, fields.Stdout, fields.Stderr}, func(field json.RawMessage) bool { return field != nil && has(Text(field)) })
	})
}

// timeFields are the fields of a result that differ between two like runs.
var timeFields = []string{"start", "end", "stop", "delta", "elapsed", "pid", "ansible_job_id", "results_file", "atime", "mtime", "ctime", "inode", "date", "invocation"}

// WithoutTimes gives a result without its times and the like, so that equal work gives equal text.
func WithoutTimes(result json.RawMessage) string {
	var fields map[string]json.RawMessage
	if json.Unmarshal(result, &fields) != nil {
		return string(result)
	}
	for _, name := range timeFields {
		delete(fields, name)
	}
	text, _ := json.Marshal(fields)
	return string(text)
}

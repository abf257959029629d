package yaml

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"strings"
	"unicode/utf8"

	goyaml "gopkg.in/yaml.v3"

	"playhead/templating/internal/value"
)

const quoteHint = `quote the whole value, as in "{{ name }}"`

// The library refuses two things that Ansible accepts: ? inside a plain scalar in brackets, and
// the escape \/. A file that fails is read again with these private-use characters in their place.
const (
	hiddenQuestion = "\U0010fff0"
	hiddenSlash    = "\U0010fff1"
)

func (l *loader) parse() []*goyaml.Node {
	nodes, failure := l.decode(l.data)
	if failure != nil {
		if hidden := disguise(l.data); len(hidden) != len(l.data) {
			l.disguised = true
			nodes, failure = l.decode(hidden)
		}
	}
	if failure != nil {
		panic(failure)
	}
	return nodes
}

func disguise(data []byte) []byte {
	var out []byte
	for i := 0; i < len(data); i++ {
		switch rest := data[i:]; {
		case bytes.HasPrefix(rest, []byte(`\\`)):
			out = append(out, `\\`...)
			i++
		case bytes.HasPrefix(rest, []byte(`\/`)):
			out = append(out, hiddenSlash...)
			i++
		case rest[0] == '?' && i > 0 && !strings.ContainsRune(" \t\r\n[{,\\", rune(data[i-1])):
			out = append(out, hiddenQuestion...)
		default:
			out = append(out, rest[0])
		}
	}
	return out
}

func (l *loader) undisguise(n *goyaml.Node) string {
	if !l.disguised {
		return n.Value
	}
	slash := `\/`
	if n.Style&goyaml.DoubleQuotedStyle != 0 {
		slash = "/"
	}
	return strings.ReplaceAll(strings.ReplaceAll(n.Value, hiddenQuestion, "?"), hiddenSlash, slash)
}

func (l *loader) decode(data []byte) ([]*goyaml.Node, *value.Error) {
	decoder := goyaml.NewDecoder(bytes.NewReader(data))
	var nodes []*goyaml.Node
	for {
		node := new(goyaml.Node)
		if err := decoder.Decode(node); errors.Is(err, io.EOF) {
			return nodes, nil
		} else if err != nil {
			return nil, l.syntaxError(decoder, err)
		}
		nodes = append(nodes, node)
	}
}

// syntaxError reads the true place of a failure from the decoder's private state,
// because the library's message often names the line where the enclosing block began.
func (l *loader) syntaxError(decoder *goyaml.Decoder, err error) *value.Error {
	outer := reflect.ValueOf(decoder).Elem().FieldByName("parser").Elem()
	state := outer.FieldByName("parser")
	problem := state.FieldByName("problem").String()
	mark := state.FieldByName("problem_mark")
	switch {
	case problem == "":
		problem = strings.TrimPrefix(err.Error(), "yaml: ")
		mark = outer.FieldByName("event").FieldByName("start_mark")
	case strings.Contains(problem, "end of stream"), strings.Contains(problem, "could not find expected ':'"):
		mark = state.FieldByName("context_mark")
	}
	at := value.Pos{File: l.file, Line: int(mark.FieldByName("line").Int()) + 1, Col: int(mark.FieldByName("column").Int()) + 1}
	failure := &value.Error{Pos: at, Msg: "invalid YAML: " + problem}
	if offset := int(state.FieldByName("problem_offset").Int()); offset > 0 || strings.Contains(problem, "UTF-8") {
		before := l.data[:min(offset, len(l.data))]
		failure.Pos.Line = 1 + bytes.Count(before, []byte("\n"))
		failure.Pos.Col = 1 + utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])
		failure.Hint = "save the file as UTF-8 text"
		return failure
	}
	failure.Hint = syntaxHint(problem, l.line(at.Line), l.line(at.Line+1))
	if strings.Contains(l.line(max(1, at.Line-1))+l.line(at.Line), "\u00a0") {
		failure.Hint = "this line or the one above has a no-break space: type an ordinary one"
	}
	return failure
}

func syntaxHint(problem, line, next string) string {
	tabbed := func(line string) bool { return strings.HasPrefix(strings.TrimLeft(line, " "), "\t") }
	switch {
	case tabbed(line) || strings.Contains(problem, "tab") && tabbed(next):
		return "indent with spaces: YAML does not allow tabs there"
	case strings.Contains(line, ": {{") || strings.Contains(line, "- {{") || strings.Contains(line, ": {%"):
		return quoteHint
	case strings.Contains(problem, "mapping values") && strings.Count(line, ": ") > 1:
		return "quote a value that contains ': '"
	case strings.Contains(problem, "escape"):
		return "inside double quotes a backslash starts an escape: double it, or use single quotes"
	case strings.Contains(problem, "end of stream"):
		return "close the quote that opens here"
	case strings.Contains(problem, "expected ','"):
		return "look for an unclosed [ or { on this line or above"
	case strings.Contains(problem, "expected key"), strings.Contains(problem, "mapping values"), strings.Contains(problem, "expected '-'"):
		return "check this line's indentation, and that a value which starts with a quote also ends with it"
	}
	return ""
}

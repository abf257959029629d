package syntax

import (
	"cmp"
	"strings"

	"playhead/templating/internal/value"
)

// Options are the settings of Jinja that change how a text is read. Empty texts mean the usual ones.
type Options struct {
	TrimBlocks, LstripBlocks, KeepTrailingNewline bool
	// RawStrings keeps backslashes literal in the strings of {{ }}, as Ansible does in playbooks.
	RawStrings bool

	Newline                    string
	BlockStart, BlockEnd       string
	VariableStart, VariableEnd string
	CommentStart, CommentEnd   string
	LineStatement, LineComment string
}

// OptionsOf reads the arguments of a template task.
func OptionsOf(args *value.Dict) Options {
	text := func(name string) string {
		given, _ := value.AsString(args.Value(name))
		return given
	}
	trims, trimsGiven := value.Bool(args.Value("trim_blocks"))
	strips, _ := value.Bool(args.Value("lstrip_blocks"))
	return Options{
		TrimBlocks: trims || !trimsGiven, LstripBlocks: strips,
		Newline:    strings.NewReplacer(`\n`, "\n", `\r`, "\r").Replace(text("newline_sequence")),
		BlockStart: text("block_start_string"), BlockEnd: text("block_end_string"),
		VariableStart: text("variable_start_string"), VariableEnd: text("variable_end_string"),
		CommentStart: text("comment_start_string"), CommentEnd: text("comment_end_string"),
	}
}

func (o *Options) fillDefaults() {
	o.Newline = cmp.Or(o.Newline, "\n")
	o.BlockStart = cmp.Or(o.BlockStart, "{%")
	o.BlockEnd = cmp.Or(o.BlockEnd, "%}")
	o.VariableStart = cmp.Or(o.VariableStart, "{{")
	o.VariableEnd = cmp.Or(o.VariableEnd, "}}")
	o.CommentStart = cmp.Or(o.CommentStart, "{#")
	o.CommentEnd = cmp.Or(o.CommentEnd, "#}")
}

const headerPrefix = "#jinja2:"

// readHeader applies a first line such as "#jinja2: trim_blocks: False", and returns its length.
func (o *Options) readHeader(source string) int {
	if !strings.HasPrefix(source, headerPrefix) {
		return 0
	}
	line, _, found := strings.Cut(source[len(headerPrefix):], "\n")
	if !found {
		value.Fail("the %s header must be on a line of its own, before the template", headerPrefix)
	}
	switches := map[string]*bool{"trim_blocks": &o.TrimBlocks, "lstrip_blocks": &o.LstripBlocks, "keep_trailing_newline": &o.KeepTrailingNewline}
	texts := map[string]*string{
		"newline_sequence": &o.Newline, "block_start_string": &o.BlockStart, "block_end_string": &o.BlockEnd,
		"variable_start_string": &o.VariableStart, "variable_end_string": &o.VariableEnd,
		"comment_start_string": &o.CommentStart, "comment_end_string": &o.CommentEnd,
		"line_statement_prefix": &o.LineStatement, "line_comment_prefix": &o.LineComment,
	}
	for setting := range strings.SplitSeq(line, ",") {
		name, written, _ := strings.Cut(setting, ":")
		name = strings.TrimSpace(name)
		written = strings.TrimSpace(written)
		quoted := len(written) > 1 && strings.Contains(`'"`, written[:1]) && written[0] == written[len(written)-1]
		switch {
		case switches[name] != nil && (written == "True" || written == "False"):
			*switches[name] = written == "True"
		case switches[name] != nil:
			value.Fail("%s in the %s header must be True or False", name, headerPrefix)
		case texts[name] != nil && quoted:
			*texts[name] = value.Must(value.Unescape(written[1 : len(written)-1]))
		case texts[name] != nil && written == "None":
			*texts[name] = ""
		case texts[name] != nil:
			value.Fail("%s in the %s header must be in quotes", name, headerPrefix)
		default:
			value.Fail("'%s' is not a setting of the %s header", name, headerPrefix)
		}
	}
	return len(headerPrefix) + len(line) + 1
}

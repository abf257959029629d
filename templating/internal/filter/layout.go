package filter

import (
	"strings"
	"unicode"

	"playhead/templating/internal/python"
	"playhead/templating/internal/value"
)

func layoutFilters() table {
	return table{
		"indent":   def("width? first? blank?", indent),
		"truncate": def("length? killwords? end? leeway?", truncate),
		"wordwrap": def("width? break_long_words? wrapstring? break_on_hyphens?", wordwrap),
		"comment":  def("style? **", comment),
		"pprint":   def("", pprint),
	}
}

func joinLines(lines []string, sep string) string {
	return python.Join(value.Strings(lines), sep, value.Str)
}

func indent(c *call) any {
	pad, ok := value.AsString(c.Arg("width"))
	if !ok {
		pad = python.Repeat(" ", c.Int("width", 4))
	}
	lines := python.SplitLines(c.SelfText()+"\n", false)
	value.CheckText(float64(len(lines)) * float64(len(pad)))
	first := c.Bool("first", false)
	blank := c.Bool("blank", false)
	for i, line := range lines {
		if i == 0 && first || i > 0 && (blank || line != "") {
			lines[i] = pad + line
		}
	}
	return likeInput(c, joinLines(lines, "\n"))
}

func truncate(c *call) any {
	length := c.Int("length", 255)
	end := c.Text("end", "...")
	leeway := c.Int("leeway", 5)
	if length < value.Len(end) || leeway < 0 {
		c.Fail("the length must be at least %d, and the leeway at least 0", value.Len(end))
	}
	if value.Len(c.Self)-leeway <= length {
		return c.Self
	}
	kept := string([]rune(c.SelfText())[:length-value.Len(end)])
	if space := strings.LastIndexByte(kept, ' '); space >= 0 && !c.Bool("killwords", false) {
		kept = kept[:space]
	}
	return python.Binary("+", likeInput(c, kept), end)
}

type wrapper struct {
	width               int
	breakWords, hyphens bool
}

func wordwrap(c *call) any {
	w := wrapper{c.Int("width", 79), c.Bool("break_long_words", true), c.Bool("break_on_hyphens", true)}
	if w.width <= 0 {
		c.Fail("the width must be positive")
	}
	var lines []string
	for _, line := range python.SplitLines(c.SelfText(), false) {
		wrapped := w.wrap(w.chunks([]rune(line)))
		if len(wrapped) == 0 {
			wrapped = []string{""}
		}
		lines = append(lines, wrapped...)
	}
	return joinLines(lines, c.Text("wrapstring", "\n"))
}

func isBlank(r rune) bool { return r == ' ' || r == '\t' }

// chunks cuts a line wherever it may be broken.
func (w wrapper) chunks(line []rune) (chunks [][]rune) {
	letter := func(i int) bool { return i >= 0 && i < len(line) && (unicode.IsLetter(line[i]) || line[i] == '_') }
	hyphen := func(i int) bool { return i >= 0 && i < len(line) && line[i] == '-' }
	start := 0
	for i := 1; i <= len(line); i++ {
		if i == len(line) || isBlank(line[i]) != isBlank(line[i-1]) ||
			w.hyphens && hyphen(i-1) && letter(i-2) && (letter(i-3) || hyphen(i-3) && letter(i-4)) &&
				letter(i) && (letter(i+1) || hyphen(i+1) && letter(i+2)) {
			chunks, start = append(chunks, line[start:i]), i
		}
	}
	return chunks
}

func (w wrapper) wrap(chunks [][]rune) (lines []string) {
	for len(chunks) > 0 {
		if len(lines) > 0 && isBlank(chunks[0][0]) {
			chunks = chunks[1:]
		}
		var line []rune
		for len(chunks) > 0 && len(line)+len(chunks[0]) <= w.width {
			line, chunks = append(line, chunks[0]...), chunks[1:]
		}
		if len(chunks) > 0 && len(chunks[0]) > w.width {
			if w.breakWords {
				end := w.cut(chunks[0], w.width-len(line))
				line, chunks[0] = append(line, chunks[0][:end]...), chunks[0][end:]
			} else if len(line) == 0 {
				line, chunks = chunks[0], chunks[1:]
			}
		}
		if text := strings.TrimRightFunc(string(line), isBlank); text != "" {
			lines = append(lines, text)
		}
	}
	return lines
}

// cut says how much of a word that is longer than a line goes into the room that is left.
func (w wrapper) cut(word []rune, room int) int {
	for i := room - 1; i > 0 && w.hyphens; i-- {
		if word[i] == '-' && word[i-1] != '-' {
			return i + 1
		}
	}
	return room
}

var commentStyles = map[string]struct{ beginning, decoration, end string }{
	"plain":  {decoration: "# "},
	"erlang": {decoration: "% "},
	"c":      {decoration: "// "},
	"cblock": {"/*", " * ", " */"},
	"xml":    {"<!--", " - ", "-->"},
}

func comment(c *call) any {
	style := commentStyles[c.OneOf("style", "plain", "c", "cblock", "erlang", "xml")]
	beginning := c.Text("beginning", style.beginning)
	decoration := c.Text("decoration", style.decoration)
	end := c.Text("end", style.end)
	newline := c.Text("newline", "\n")
	bare := strings.TrimRightFunc(decoration, unicode.IsSpace)
	if beginning != "" {
		beginning += newline
	}
	prefix := c.Text("prefix", bare)
	if prefix != "" && prefix != newline {
		prefix += newline
	}
	body := decoration + python.Replace(c.SelfText(), newline, newline+decoration, -1)
	body = strings.ReplaceAll(body, decoration+newline, bare+newline)
	if end != "" {
		end = newline + end
	}
	return beginning + python.Repeat(prefix, c.Int("prefix_count", 1)) + body +
		python.Repeat(newline+c.Text("postfix", bare), c.Int("postfix_count", 1)) + end
}

const pprintWidth = 80

// pprint wraps only text, bytes and tuples. Ansible's lists and dictionaries print themselves, on one line.
func pprint(c *call) any { return prettyPrint(c.Self, 0, 0) }

// prettyPrint writes v from a column on, and keeps room for some characters after its last line.
func prettyPrint(v any, column, after int) string {
	printed := value.Repr(v)
	if column+value.Len(printed)+after <= pprintWidth {
		return printed
	}
	if tuple, ok := v.(value.Tuple); ok {
		return prettyTuple(tuple, column+len("("), after)
	}
	opening, closing := "", ""
	if column == 0 {
		opening, closing = "(", ")"
	}
	column += len(opening)
	pieces := quotedPieces(v, pprintWidth-column, after+len(closing))
	if len(pieces) <= 1 {
		return printed
	}
	return opening + joinLines(pieces, "\n"+python.Repeat(" ", column)) + closing
}

func prettyTuple(tuple value.Tuple, column, after int) string {
	closing := ")"
	if len(tuple) == 1 {
		closing = ",)"
	}
	var lines []string
	for i, item := range tuple {
		reserved := len(",")
		if i == len(tuple)-1 {
			reserved = after + len(closing)
		}
		lines = append(lines, prettyPrint(item, column, reserved))
	}
	return "(" + joinLines(lines, ",\n"+python.Repeat(" ", column)) + closing
}

// quotedPieces cuts text or bytes so that each piece fits in a width when it is quoted. It gives nothing for other values.
func quotedPieces(v any, width, after int) (pieces []string) {
	if data, ok := v.(value.Bytes); ok {
		if len(data)%4 == 0 { // Python then forgets what comes after
			after = 0
		}
		return fillPieces(data, width, after, func(rest value.Bytes) int { return min(4, len(rest)) })
	}
	if text, ok := value.AsString(v); ok && !python.IsMarkup(v) {
		lines := python.SplitLines(text, true)
		for i, line := range lines {
			reserved := 0
			if i == len(lines)-1 {
				reserved = after
			}
			pieces = append(pieces, fillPieces(line, width, reserved, wordWithSpaces)...)
		}
	}
	return pieces
}

// wordWithSpaces gives the length of the first word of a text, with the spaces after it.
func wordWithSpaces(text string) int {
	rest := strings.TrimLeftFunc(text, func(r rune) bool { return !python.IsSpace(r) })
	return len(text) - len(strings.TrimLeftFunc(rest, python.IsSpace))
}

// fillPieces is quotedPieces for one line. The function next says how much of the rest cannot be cut.
func fillPieces[T ~string](line T, width, after int, next func(rest T) int) (pieces []string) {
	var piece T
	for line != "" {
		part := line[:next(line)]
		line = line[len(part):]
		if line == "" {
			width -= after
		}
		if piece != "" && value.Len(value.Repr(piece+part)) > width {
			pieces = append(pieces, value.Repr(piece))
			piece = ""
		}
		piece += part
	}
	return append(pieces, value.Repr(piece))
}

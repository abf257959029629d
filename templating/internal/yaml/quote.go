package yaml

import (
	"strconv"
	"strings"

	"playhead/templating/internal/value"
)

func isBreak(r rune) bool { return r == '\n' || r == '\r' || r == 0x85 || r == 0x2028 || r == 0x2029 }

func needsEscape(r rune) bool {
	if r < 0x7f {
		return r < ' ' && r != '\n'
	}
	return r < 0xa0 || r > 0xfffd || r == 0xfeff || isBreak(r)
}

// canBePlain reports whether text without quotes would be read back whole.
func (e *emitter) canBePlain(text string) bool {
	if text == "" || strings.Contains(text, "\n") || strings.HasPrefix(text, "---") || strings.HasPrefix(text, "...") {
		return false
	}
	padded := text + " "
	if strings.IndexByte(" #,[]{}&*!|>'\"%@`", text[0]) >= 0 || strings.HasSuffix(text, " ") ||
		strings.HasPrefix(padded, "- ") || strings.HasPrefix(padded, "? ") ||
		strings.Contains(padded, ": ") || strings.Contains(text, " #") {
		return false
	}
	return !e.inFlow || !strings.ContainsAny(text, ",?[]{}:")
}

func (e *emitter) scalarStyle(text, tag string, simpleKey bool) byte {
	special := strings.ContainsFunc(text, needsEscape) || strings.Contains(text, " \n")
	style := e.Scalar
	if tag == "!vault" || e.Blocks && strings.Contains(text, "\n") {
		style = '|'
	}
	if style == 0 && !special && e.canBePlain(text) {
		if _, typed := resolve(text); tag != "" || !typed && text != "=" && text != "<<" {
			return 0
		}
	}
	switch style {
	case 0, '\'':
		if !special && !strings.Contains(text, "\n ") {
			return '\''
		}
	case '|', '>':
		if !special && text != "" && !strings.HasSuffix(text, " ") && !e.inFlow && !simpleKey {
			return style
		}
	}
	return '"'
}

func (e *emitter) scalar(v any, simpleKey bool) {
	text, tag := scalarText(v)
	style := e.scalarStyle(text, tag, simpleKey)
	if tag == "!vault" {
		e.indicator(tag, true)
	} else if tag != "" && style != 0 {
		e.indicator("!", true)
	}
	switch style {
	case 0:
		e.indicator("", true)
		e.folded([]rune(text), !simpleKey)
	case '\'':
		e.indicator("'", true)
		e.folded([]rune(strings.ReplaceAll(text, "'", "''")), !simpleKey)
		e.write("'")
	case '"':
		e.doubleQuoted([]rune(text), !simpleKey)
	default:
		e.block(text, style)
	}
}

// foldsAt reports whether the line should break at text[i] instead of holding a space.
func (e *emitter) foldsAt(text []rune, i int) bool {
	return text[i] == ' ' && e.column > e.Width && i > 0 && i < len(text)-1 && text[i-1] != ' '
}

// folded writes plain or single-quoted text, in which a line break reads as a space.
func (e *emitter) folded(text []rune, mayFold bool) {
	for i, r := range text {
		switch {
		case r == '\n':
			if i == 0 || text[i-1] != '\n' {
				e.lineBreak()
			}
			e.lineBreak()
			if i == len(text)-1 || text[i+1] != '\n' {
				e.startLine()
			}
		case mayFold && e.foldsAt(text, i) && text[i+1] != ' ':
			e.startLine()
		default:
			e.write(string(r))
		}
	}
}

var shortEscapes = map[rune]string{
	0: "0", 7: "a", 8: "b", 9: "t", 10: "n", 11: "v", 12: "f", 13: "r", 27: "e",
	'"': `"`, '\\': `\`, 0x85: "N", 0xa0: "_", 0x2028: "L", 0x2029: "P",
}

func (e *emitter) doubleQuoted(text []rune, mayFold bool) {
	e.indicator(`"`, true)
	for i, r := range text {
		switch {
		case mayFold && e.foldsAt(text, i):
			e.startLine()
			if text[i+1] == ' ' {
				e.write(`\`)
			}
		case !needsEscape(r) && r != '\n' && r != '"' && r != '\\':
			e.write(string(r))
		case shortEscapes[r] != "":
			e.write(`\` + shortEscapes[r])
		default:
			escape := value.EscapeRune(r)
			e.write(escape[:2] + strings.ToUpper(escape[2:]))
		}
	}
	e.write(`"`)
}

func (e *emitter) block(text string, style byte) {
	e.indicator(string(style), true)
	if text[0] == ' ' || text[0] == '\n' {
		e.write(strconv.Itoa(e.Indent))
	}
	if !strings.HasSuffix(text, "\n") {
		e.write("-")
	} else if text == "\n" || strings.HasSuffix(text, "\n\n") {
		e.write("+")
		e.openEnded = true
	}
	e.lineBreak()
	for text != "" {
		line, rest, broken := strings.Cut(text, "\n")
		folds := style == '>' && line != "" && line[0] != ' '
		if line != "" {
			e.startLine()
			e.folded([]rune(line), folds)
		}
		if next := strings.TrimLeft(rest, "\n"); folds && next != "" && next[0] != ' ' {
			e.lineBreak()
		}
		if broken {
			e.lineBreak()
		}
		text = rest
	}
}

package syntax

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"playhead/templating/internal/value"
)

type kind uint8

const (
	endOfInput kind = iota
	literalText
	openOutput
	openBlock
	closeTag
	word
	operator
	number
	quoted
)

type token struct {
	kind   kind
	text   string
	number any
	at     At
}

type lexer struct {
	Options
	template *Template
	source   string
	next     int
	tokens   []token
}

func (l *lexer) fail(at int, hint, format string, args ...any) {
	failure := value.Errorf(format, args...)
	failure.Pos, failure.Hint = l.template.Locate(at), hint
	panic(failure)
}

func (l *lexer) emit(k kind, text string, at int) {
	l.tokens = append(l.tokens, token{kind: k, text: text, at: At(at)})
}

func (l *lexer) take(prefix string) bool {
	found := strings.HasPrefix(l.source[l.next:], prefix)
	if found {
		l.next += len(prefix)
	}
	return found
}

func (l *lexer) skipSpace() {
	l.next = len(l.source) - len(strings.TrimLeftFunc(l.source[l.next:], unicode.IsSpace))
}

// nextTag finds the next opening delimiter, preferring the longest.
func (l *lexer) nextTag() (at int, opener string) {
	openers := [...]string{l.VariableStart, l.BlockStart, l.CommentStart, l.LineStatement, l.LineComment}
	for at = l.next; at < len(l.source); at++ {
		for _, candidate := range openers {
			if len(candidate) > len(opener) && candidate[0] == l.source[at] && strings.HasPrefix(l.source[at:], candidate) &&
				(candidate != l.LineStatement || l.startsLine(at)) {
				opener = candidate
			}
		}
		if opener != "" {
			break
		}
	}
	return at, opener
}

// startsLine reports whether only blanks come before an offset on its line.
func (l *lexer) startsLine(at int) bool {
	before := strings.TrimRight(l.source[:at], " \t")
	return before == "" || before[len(before)-1] == '\n'
}

func (l *lexer) scanTemplate() {
	for l.next < len(l.source) {
		at, opener := l.nextTag()
		l.textBefore(at, opener)
		switch opener {
		case "":
		case l.VariableStart:
			l.emit(openOutput, opener, at)
			l.scanTag(at, l.VariableEnd, l.RawStrings)
		case l.BlockStart:
			if l.takeTag("raw", false) {
				l.scanRaw(at)
				continue
			}
			l.emit(openBlock, opener, at)
			l.scanTag(at, l.BlockEnd, false)
		case l.CommentStart:
			l.skipComment(at)
		case l.LineStatement:
			l.emit(openBlock, opener, at)
			l.scanTag(at, "\n", false)
		case l.LineComment:
			line, _, _ := strings.Cut(l.source[l.next:], "\n")
			l.next += len(line)
		}
	}
}

// textBefore emits the text up to a tag, trimmed as the tag asks, and moves past the tag's opening.
func (l *lexer) textBefore(at int, opener string) {
	start, text := l.next, l.source[l.next:at]
	l.next = at + len(opener)
	switch {
	case opener == "":
	case opener == l.LineStatement || opener == l.LineComment:
		text = strings.TrimRight(text, " \t")
	case l.take("-"):
		text = strings.TrimRightFunc(text, unicode.IsSpace)
	case l.take("+"):
	case l.LstripBlocks && opener != l.VariableStart && l.startsLine(at):
		text = strings.TrimRight(text, " \t")
	}
	if text != "" {
		l.emit(literalText, strings.ReplaceAll(text, "\n", l.Newline), start)
	}
}

// takeClose moves past a closing delimiter and the white space that it removes.
func (l *lexer) takeClose(closer string, trims bool) bool {
	rest := l.source[l.next:]
	switch {
	case rest == "":
		return closer == "\n" || closer == ""
	case closer == "":
		return false
	case rest[0] == '-' && strings.HasPrefix(rest[1:], closer):
		l.next += 1 + len(closer)
		l.skipSpace()
	case rest[0] == '+' && strings.HasPrefix(rest[1:], closer) && closer != l.VariableEnd:
		l.next += 1 + len(closer)
	case !l.take(closer):
		return false
	case trims && l.TrimBlocks:
		l.take("\n")
	}
	return true
}

// takeTag moves past the rest of a tag that holds one word.
func (l *lexer) takeTag(name string, trims bool) bool {
	start := l.next
	l.skipSpace()
	if l.take(name) {
		l.skipSpace()
		if l.takeClose(l.BlockEnd, trims) {
			return true
		}
	}
	l.next = start
	return false
}

func (l *lexer) scanRaw(opened int) {
	start := l.next
	for {
		i := strings.Index(l.source[l.next:], l.BlockStart)
		if i < 0 {
			l.fail(opened, "", "this raw block has no endraw")
		}
		at := l.next + i
		l.next = at + len(l.BlockStart)
		if !l.take("-") {
			l.take("+")
		}
		if l.takeTag("endraw", true) {
			end := l.next
			l.next = start
			l.textBefore(at, l.BlockStart)
			l.next = end
			return
		}
	}
}

// ShellLengthHint is the way out of a comment that was meant as the shell's ${#name}.
const ShellLengthHint = "${#...} is a length to the shell, but {# opens a comment here: write ${{ '{#' }}...}, or use {% raw %}"

var shellLength = regexp.MustCompile(`^\$\{#[\w@*}]`)

func (l *lexer) skipComment(opened int) {
	hint := "to write " + l.CommentStart + " itself, put it between {% raw %} and {% endraw %}"
	if opened > 0 && shellLength.MatchString(l.source[opened-1:min(opened+3, len(l.source))]) {
		hint = ShellLengthHint
		l.template.ShellLengths = append(l.template.ShellLengths, At(opened))
	}
	for !l.takeClose(l.CommentEnd, true) {
		l.next++
		if l.next >= len(l.source) {
			l.fail(opened, hint, "this comment has no closing %s", l.CommentEnd)
		}
	}
}

var operators = [...]string{"**", "//", "==", "!=", "<=", ">=", "+", "-", "*", "/", "%", "~", "(", ")", "[", "]", "{", "}", "<", ">", "=", ".", ":", "|", ",", ";"}

// scanTag reads the tokens of one tag; an empty closer means the end of the source.
func (l *lexer) scanTag(opened int, closer string, rawStrings bool) {
	depth := 0
	for {
		at := l.next
		if (depth <= 0 || at == len(l.source)) && l.takeClose(closer, closer == l.BlockEnd) {
			l.emit(closeTag, closer, at)
			return
		}
		r, size := utf8.DecodeRuneInString(l.source[at:])
		switch {
		case size == 0:
			l.fail(opened, "", "this tag has no closing %s, or a bracket in it is not closed", closer)
		case unicode.IsSpace(r):
			l.next += size
		case r == '\'' || r == '"':
			l.scanString(rawStrings)
		case r >= '0' && r <= '9':
			l.scanNumber()
		case isWordPart(r):
			l.next = len(l.source) - len(strings.TrimLeftFunc(l.source[at:], isWordPart))
			l.emit(word, l.source[at:l.next], at)
		default:
			depth += l.scanOperator(r)
		}
	}
}

func isWordPart(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

var foreignOperators = map[rune]string{'&': "write 'and'", '!': "write 'not'", '?': "write A if TEST else B"}

// scanOperator returns the change in the depth of brackets.
func (l *lexer) scanOperator(r rune) int {
	at := l.next
	for _, op := range operators {
		if !l.take(op) {
			continue
		}
		l.emit(operator, op, at)
		return strings.Count("([{", op) - strings.Count(")]}", op)
	}
	l.fail(at, foreignOperators[r], "unexpected character %s", strconv.QuoteRune(r))
	return 0
}

func (l *lexer) scanString(raw bool) {
	at := l.next
	for i := at + 1; i < len(l.source); i++ {
		switch l.source[i] {
		case '\\':
			i++
		case l.source[at]:
			text := strings.ReplaceAll(l.source[at+1:i], "\n", l.Newline)
			if !raw && strings.Contains(text, `\`) {
				var err error
				if text, err = value.Unescape(text); err != nil {
					l.fail(at, "double a backslash to keep it", "%v", err)
				}
			}
			l.emit(quoted, text, at)
			l.next = i + 1
			return
		}
	}
	l.fail(at, "", "this string has no closing quote")
}

func (l *lexer) takeDigits(prefix, digits string) bool {
	rest, ok := strings.CutPrefix(l.source[l.next:], prefix)
	after := strings.TrimLeft(rest, digits)
	if !ok || len(after) == len(rest) || prefix != "" && rest[0] == '_' {
		return false
	}
	l.next = len(l.source) - len(after)
	return true
}

func (l *lexer) scanNumber() {
	const decimal = "0123456789_"
	at := l.next
	base := 10
	prefix := 0
	for _, radix := range [...]struct {
		prefix string
		base   int
	}{{"0x", 16}, {"0X", 16}, {"0o", 8}, {"0O", 8}, {"0b", 2}, {"0B", 2}} {
		if base == 10 && l.takeDigits(radix.prefix, decimal+"abcdefABCDEF") {
			base, prefix = radix.base, 2
		}
	}
	isFloat := false
	// After a dot only an integer is read, so that list.0.1 is two subscripts.
	if base == 10 && l.takeDigits("", decimal) && (at == 0 || l.source[at-1] != '.') {
		isFloat = l.takeDigits(".", decimal)
		for _, exponent := range [...]string{"e", "e-", "e+", "E", "E-", "E+"} {
			if l.takeDigits(exponent, decimal) {
				isFloat = true
				break
			}
		}
	}
	text := l.source[at:l.next]
	digits := strings.ReplaceAll(text[prefix:], "_", "")
	n, ok := value.ParseDigits(digits, base)
	if isFloat {
		n, _ = strconv.ParseFloat(digits, 64) // out of range is infinity
	} else if !ok || base == 10 && digits[0] == '0' && n != 0 {
		l.fail(at, "quote it to make it text", "%s is not a valid number", text)
	}
	l.tokens = append(l.tokens, token{kind: number, text: text, number: n, at: At(at)})
}

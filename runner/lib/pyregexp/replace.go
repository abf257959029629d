package pyregexp

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// maxResult bounds what one substitution may produce.
const maxResult = 1 << 30

// piece is literal text followed by a group, or by nothing if group is negative.
type piece struct {
	text  string
	group int
}

// Sub is Python's re.subn: it replaces the first count matches, or all if count is 0, and
// reports how many it replaced. The replacement may hold \1, \g<name> and escapes.
func (re *Regexp) Sub(replacement, text string, count int) (string, int, error) {
	pieces, err := re.parseReplacement(replacement)
	if err != nil || count < 0 {
		return text, 0, err
	}
	matches, err := re.find(re.anywhere, text, count)
	if len(matches) == 0 {
		return text, 0, err
	}
	var out strings.Builder
	done := 0
	for _, m := range matches {
		out.WriteString(text[done:m.spans[0]])
		if err := m.write(&out, pieces); err != nil {
			return text, 0, err
		}
		done = m.spans[1]
	}
	out.WriteString(text[done:])
	return out.String(), len(matches), nil
}

// Expand fills a replacement in from this match.
func (m *Match) Expand(replacement string) (string, error) {
	pieces, err := m.re.parseReplacement(replacement)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = m.write(&out, pieces)
	return out.String(), err
}

func (m *Match) write(out *strings.Builder, pieces []piece) error {
	for _, p := range pieces {
		group, _ := m.Group(p.group)
		if out.Len()+len(p.text)+len(group) > maxResult {
			return errors.New("the replacement gives more than 1 GiB of text")
		}
		out.WriteString(p.text)
		out.WriteString(group)
	}
	return nil
}

func (re *Regexp) parseReplacement(rest string) ([]piece, error) {
	var pieces []piece
	for {
		text, after, found := strings.Cut(rest, `\`)
		if !found {
			return append(pieces, piece{text, -1}), nil
		}
		p, size, err := re.replacementEscape(after)
		if err != nil {
			return nil, fmt.Errorf("bad replacement: %w", err)
		}
		pieces = append(pieces, piece{text + p.text, p.group})
		rest = after[size:]
	}
}

// replacementEscape reads what follows a backslash.
func (re *Regexp) replacementEscape(s string) (p piece, size int, err error) {
	if s == "" {
		return p, 0, errors.New("it ends in a backslash")
	}
	if code, size := octalEscape(s); size > 0 {
		return piece{string(code), -1}, size, nil
	}
	var name string
	switch c, control := s[0], strings.IndexByte(`abfnrtv\`, s[0]); {
	case control >= 0:
		return piece{"\a\b\f\n\r\t\v\\"[control : control+1], -1}, 1, nil
	case c == 'g':
		end := strings.IndexByte(s, '>')
		if !strings.HasPrefix(s, "g<") || end < 0 {
			return p, 0, errors.New(`\g needs a group, as in \g<1>`)
		}
		name, size = s[2:end], end+1
	case isDigit(c):
		size = countDigits(s, 2)
		name = s[:size]
	case isLetter(c):
		return p, 0, fmt.Errorf(`bad escape \%c`, c)
	default:
		return piece{`\`, -1}, 0, nil
	}
	group, err := re.names[name], error(nil)
	if group == 0 {
		group, err = strconv.Atoi(name)
	}
	if err != nil || group < 0 || group > re.groups {
		return p, 0, fmt.Errorf("the pattern has no group %s", name)
	}
	return piece{"", group}, size, nil
}

// octalEscape reads \0, \07 or \101 after the backslash; size is 0 if s is none of these.
func octalEscape(s string) (code rune, size int) {
	for size < 3 && size < len(s) && s[size] >= '0' && s[size] <= '7' {
		code = code*8 + rune(s[size]-'0')
		size++
	}
	if size < 3 && s[0] != '0' {
		return 0, 0
	}
	return code, size
}

func countDigits(s string, limit int) int {
	n := 0
	for n < limit && n < len(s) && isDigit(s[n]) {
		n++
	}
	return n
}

func isDigit(c byte) bool  { return c >= '0' && c <= '9' }
func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }

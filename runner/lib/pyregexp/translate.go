package pyregexp

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxNesting = 500

// translator rewrites Python's syntax as regexp2's. Named groups become numbered
// ones, and every literal that might mean something to regexp2 is escaped.
type translator struct {
	rest     string
	out      []byte
	flags    Flags
	groups   int
	names    map[string]int
	open     []openGroup
	atom     int // where in out the last repeatable thing starts, or -1
	repeated bool
	// The characters that the current branch and its last atom match: NaN if that varies.
	width, atomWidth float64
}

type openGroup struct {
	start    int
	flags    Flags
	opening  string
	number   int     // 0 if it captures nothing
	before   float64 // the width of the enclosing branch so far
	branches []float64
}

func (t *translator) take(prefix string) (ok bool) {
	t.rest, ok = strings.CutPrefix(t.rest, prefix)
	return ok
}

func (t *translator) until(end string) (string, error) {
	text, rest, ok := strings.Cut(t.rest, end)
	if !ok {
		return "", fmt.Errorf("missing %s", end)
	}
	t.rest = rest
	return text, nil
}

func (t *translator) next() rune {
	r, size := utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	return r
}

func (t *translator) emitAtom(text string) {
	t.atom, t.repeated = len(t.out), false
	t.width, t.atomWidth = t.width+1, 1
	t.out = append(t.out, text...)
}

func (t *translator) emitMark(text string) {
	t.atom = -1
	t.out = append(t.out, text...)
}

func (t *translator) run() error {
	for t.rest != "" {
		if err := t.step(t.next()); err != nil {
			return err
		}
	}
	if len(t.open) > 0 {
		return errors.New("missing )")
	}
	return nil
}

func (t *translator) step(r rune) error {
	if t.flags&Verbose != 0 && strings.ContainsRune(" \t\n\r\v\f#", r) {
		if r == '#' {
			_, t.rest, _ = strings.Cut(t.rest, "\n")
		}
		return nil
	}
	switch r {
	case '\\':
		return t.escape()
	case '[':
		return t.class()
	case '(':
		return t.group()
	case ')':
		return t.pop()
	case '*', '+', '?':
		return t.repeat(string(r))
	case '{':
		bounds, rest, closed := strings.Cut(t.rest, "}")
		low, high, _ := strings.Cut(bounds, ",")
		if !closed || bounds == "" || countDigits(low+high, len(bounds)) != len(low+high) {
			t.emitAtom(literal(r))
			return nil
		}
		t.rest = rest
		if low == "" {
			bounds = "0" + bounds
		}
		return t.repeat("{" + bounds + "}")
	case '|':
		if n := len(t.open); n > 0 {
			t.open[n-1].branches, t.width = append(t.open[n-1].branches, t.width), 0
		}
		t.emitMark("|")
	case '^', '$':
		t.emitMark(string(r))
	case '.':
		t.emitAtom(".")
	default:
		t.emitAtom(literal(r))
	}
	return nil
}

func literal(r rune) string {
	if r >= utf8.RuneSelf || isLetter(byte(r)) || isDigit(byte(r)) {
		return string(r)
	}
	return fmt.Sprintf(`\x%02x`, r)
}

func (t *translator) repeat(quantifier string) error {
	if t.atom < 0 {
		return errors.New("nothing to repeat")
	}
	if t.repeated {
		return errors.New("multiple repeat")
	}
	t.out, t.repeated = append(t.out, quantifier...), true
	low, high, ranged := strings.Cut(strings.Trim(quantifier, "{}"), ",")
	if times, err := strconv.Atoi(low); err == nil && (!ranged || low == high) {
		t.width += t.atomWidth * float64(times-1)
	} else {
		t.width = math.NaN()
	}
	if t.take("?") {
		t.out = append(t.out, '?')
	} else if t.take("+") {
		t.out = append(slices.Insert(t.out, t.atom, []byte("(?>")...), ')')
	}
	return nil
}

func (t *translator) push(opening string) error {
	if len(t.open) >= maxNesting {
		return fmt.Errorf("groups nest more than %d deep", maxNesting)
	}
	group := openGroup{start: len(t.out), flags: t.flags, opening: opening, before: t.width}
	if opening == "(" {
		group.number = t.groups
	}
	t.open = append(t.open, group)
	t.width = 0
	t.emitMark(opening)
	return nil
}

func (t *translator) pop() error {
	if len(t.open) == 0 {
		return errors.New("unbalanced parenthesis")
	}
	g := t.open[len(t.open)-1]
	t.open, t.flags = t.open[:len(t.open)-1], g.flags
	t.out = append(t.out, ')')
	t.atom = g.start
	t.repeated = false
	t.atomWidth = t.width
	if slices.ContainsFunc(g.branches, func(width float64) bool { return width != t.width }) {
		t.atomWidth = math.NaN()
	}
	if strings.HasPrefix(g.opening, "(?<") && math.IsNaN(t.atomWidth) {
		return errors.New("a look-behind must match a fixed number of characters")
	}
	if strings.ContainsAny(g.opening, "=!") {
		t.atomWidth = 0
	}
	t.width = g.before + t.atomWidth
	return nil
}

func (t *translator) group() error {
	for _, kind := range []string{"?:", "?=", "?!", "?<=", "?<!", "?>"} {
		if t.take(kind) {
			return t.push("(" + kind)
		}
	}
	switch {
	case t.take("?P<"):
		name, err := t.until(">")
		if err != nil {
			return err
		}
		if name == "" || isDigit(name[0]) || t.names[name] != 0 {
			return fmt.Errorf("bad or repeated group name '%s'", name)
		}
		t.names[name] = t.groups + 1
	case t.take("?P="):
		n, err := t.reference()
		if err != nil {
			return err
		}
		return t.backReference(n)
	case t.take("?("):
		n, err := t.reference()
		return errors.Join(err, t.push(fmt.Sprintf("(?(%d)", n)))
	case t.take("?#"):
		_, err := t.until(")")
		return err
	case t.take("?"):
		return t.inlineFlags()
	}
	t.groups++
	return t.push("(")
}

func (t *translator) reference() (int, error) {
	name, err := t.until(")")
	if err != nil {
		return 0, err
	}
	if n := t.names[name]; n != 0 {
		return n, nil
	}
	if n, err := strconv.Atoi(name); err == nil && n > 0 {
		return n, nil
	}
	return 0, fmt.Errorf("unknown group name '%s'", name)
}

func (t *translator) backReference(n int) error {
	if n > t.groups {
		return fmt.Errorf("there is no group %d", n)
	}
	if slices.ContainsFunc(t.open, func(g openGroup) bool { return g.number == n }) {
		return fmt.Errorf("group %d refers to itself", n)
	}
	t.emitAtom(fmt.Sprintf(`(?:\%d)`, n))
	return nil
}

func (t *translator) inlineFlags() error {
	flags := t.flags
	opening := "(?"
	on := true
	for t.rest != "" {
		r := t.next()
		switch bit := strings.IndexRune("imsxa", r); {
		case bit >= 0:
			flags &^= 1 << bit
			if on {
				flags |= 1 << bit
			}
			if r != 'x' && r != 'a' {
				opening += string(r)
			}
		case r == 'u':
		case r == '-' && on:
			on, opening = false, opening+"-"
		case r == ':':
			err := t.push(strings.TrimSuffix(opening, "-") + ":")
			t.flags = flags
			return err
		case r == ')' && on:
			if len(t.out) > 0 {
				return errors.New("flags such as (?i) must come first")
			}
			t.flags = flags
			return nil
		default:
			return fmt.Errorf("unknown extension ?%c", r)
		}
	}
	return errors.New("missing )")
}

func (t *translator) escape() error {
	if t.rest == "" {
		return errors.New("it ends in a backslash")
	}
	_, octal := octalEscape(t.rest)
	switch c := t.rest[0]; {
	case c == 'A':
		t.emitMark(`\` + string(t.next()))
	case c == 'b' || c == 'B':
		t.emitMark(t.boundary(t.next() == 'b'))
	case c == 'Z' || c == 'z':
		t.next()
		t.emitMark(`\z`)
	case (c == 'S' || c == 'W') && t.flags&ASCII == 0:
		t.emitAtom("[^" + unicodeSets[unicode.ToLower(t.next())] + "]") // quicker to compile and to match than the set for classes
	case isDigit(c) && octal == 0:
		digits := t.rest[:countDigits(t.rest, 2)]
		t.take(digits)
		n, _ := strconv.Atoi(digits)
		return t.backReference(n)
	default:
		text, set, err := t.escapedMember()
		if set {
			text = "[" + text + "]"
		}
		t.emitAtom(text)
		return err
	}
	return nil
}

// boundary spells out \b or \B, because regexp2's own has another idea of a word than \w has here.
func (t *translator) boundary(wanted bool) string {
	word := unicodeSets['w']
	if t.flags&ASCII != 0 {
		word = asciiSets['w']
	}
	if wanted {
		return fmt.Sprintf(`(?:(?<=[%[1]s])(?![%[1]s])|(?<![%[1]s])(?=[%[1]s]))`, word)
	}
	return fmt.Sprintf(`(?:(?<=[%[1]s])(?=[%[1]s])|(?<![%[1]s])(?![%[1]s]))`, word)
}

var asciiSets = map[rune]string{
	'd': `0-9`, 'D': `\x00-\x2f\x3a-` + "\U0010ffff",
	's': `\x09-\x0d\x20`, 'S': `\x00-\x08\x0e-\x1f\x21-` + "\U0010ffff",
	'w': `0-9A-Za-z_`, 'W': `\x00-\x2f\x3a-\x40\x5b-\x5e\x60\x7b-` + "\U0010ffff",
}

// unicodeSets differ from regexp2's own, because to Python U+001C to U+001F are white space, every numeral is
// part of a word, and no combining mark is.
var unicodeSets = map[rune]string{
	'w': `\p{L}\p{N}_`,
	'W': `\p{M}\p{S}\p{Z}\p{C}\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po}\u203f\u2040\u2054\ufe33\ufe34\ufe4d-\ufe4f\uff3f`,
	's': `\s\x1c-\x1f`,
	'S': `\x00-\x08\x0e-\x1b\x21-\x84\x86-\x9f\xa1-\u167f\u1681-\u1fff\u200b-\u2027\u202a-\u202e\u2030-\u205e\u2060-\u2fff\u3001-` + "\U0010ffff",
}

// escapedMember reads an escape that stands for a character or a set of them, in the form that a class takes.
func (t *translator) escapedMember() (text string, set bool, err error) {
	if code, size := octalEscape(t.rest); size > 0 {
		t.rest = t.rest[size:]
		return literal(code), false, nil
	}
	r := t.next()
	if ascii, ok := asciiSets[r]; ok {
		if t.flags&ASCII != 0 {
			return ascii, true, nil
		}
		return cmp.Or(unicodeSets[r], `\`+string(r)), true, nil
	}
	if i := strings.IndexRune("abfnrtv", r); i >= 0 {
		return literal(rune("\a\b\f\n\r\t\v"[i])), false, nil
	}
	if i := strings.IndexRune("xuU", r); i >= 0 && len(t.rest) >= 2<<i {
		if code, err := strconv.ParseUint(t.rest[:2<<i], 16, 31); err == nil && code <= utf8.MaxRune {
			t.rest = t.rest[2<<i:]
			return literal(rune(code)), false, nil
		}
	}
	if r >= '1' && r <= '7' {
		return literal(r - '0'), false, nil
	}
	if r < utf8.RuneSelf && isLetter(byte(r)) {
		return "", false, fmt.Errorf(`bad escape \%c`, r)
	}
	return literal(r), false, nil
}

func (t *translator) classMember() (text string, set bool, err error) {
	if t.rest == "" || t.rest == `\` {
		return "", false, errors.New("missing ]")
	}
	if t.take(`\`) {
		return t.escapedMember()
	}
	return literal(t.next()), false, nil
}

func (t *translator) class() error {
	out := []byte("[")
	if t.take("^") {
		out = append(out, '^')
	}
	for first := true; first || !t.take("]"); first = false {
		low, lowIsSet, err := t.classMember()
		if err != nil {
			return err
		}
		out = append(out, low...)
		if strings.HasPrefix(t.rest, "-]") || !t.take("-") {
			continue
		}
		high, highIsSet, err := t.classMember()
		if err != nil {
			return err
		}
		if lowIsSet || highIsSet {
			return errors.New("bad character range")
		}
		out = append(append(out, '-'), high...)
	}
	t.emitAtom(string(out) + "]")
	return nil
}

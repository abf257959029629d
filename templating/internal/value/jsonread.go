package value

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// ParseJSON reads one JSON value as Python does, keeping the order of keys. Its strings are data.
func ParseJSON(source string) (any, error) { return (&jsonReader{source: source}).document() }

// ParseTrustedJSON is ParseJSON for a file that an author wrote: its strings are *Text, with positions.
func ParseTrustedJSON(source, file string) (any, error) {
	return (&jsonReader{source: source, trusted: true, at: Pos{File: file}}).document()
}

type jsonReader struct {
	source  string
	next    int
	trusted bool
	at      Pos // the position of source[counted]
	counted int
}

func (r *jsonReader) document() (v any, err error) {
	defer Catch(&err)
	r.source = strings.TrimPrefix(r.source, "\ufeff")
	r.at.Line, r.at.Col = 1, 1
	v = r.value(0)
	if r.peek(); r.next < len(r.source) {
		r.fail("nothing more")
	}
	return v, nil
}

func (r *jsonReader) pos() Pos {
	for ; r.counted < r.next; r.counted++ {
		if c := r.source[r.counted]; c == '\n' {
			r.at.Line, r.at.Col = r.at.Line+1, 1
		} else if utf8.RuneStart(c) {
			r.at.Col++
		}
	}
	return r.at
}

func (r *jsonReader) fail(wanted string) {
	at := r.pos()
	Fail("invalid JSON at line %d, column %d: expected %s", at.Line, at.Col, wanted)
}

// peek skips white space and returns the next byte, or 0 at the end.
func (r *jsonReader) peek() byte {
	for ; r.next < len(r.source); r.next++ {
		if c := r.source[r.next]; c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

func (r *jsonReader) take(c byte) bool {
	if r.peek() != c {
		return false
	}
	r.next++
	return true
}

var jsonWords = []struct {
	word  string
	value any
}{{"true", true}, {"false", false}, {"null", nil}, {"NaN", math.NaN()}, {"Infinity", math.Inf(1)}, {"-Infinity", math.Inf(-1)}}

func (r *jsonReader) value(depth int) any {
	switch r.peek() {
	case '"':
		if !r.trusted {
			return r.text()
		}
		at := r.pos()
		return TrustScalar(r.text(), at, Layout{Quoted: true})
	case '{':
		return r.object(Deeper(depth))
	case '[':
		r.next++
		items := []any{}
		for !r.take(']') {
			if len(items) > 0 && !r.take(',') {
				r.fail("',' or ']'")
			}
			items = append(items, r.value(Deeper(depth)))
		}
		return items
	}
	for _, w := range jsonWords {
		if strings.HasPrefix(r.source[r.next:], w.word) {
			r.next += len(w.word)
			return w.value
		}
	}
	return r.number()
}

func (r *jsonReader) object(depth int) *Dict {
	d := NewDict()
	if r.trusted {
		d.at = r.pos()
	}
	for r.next++; !r.take('}'); {
		if d.Len() > 0 && !r.take(',') {
			r.fail("',' or '}'")
		}
		if r.peek() != '"' {
			r.fail("a key in double quotes")
		}
		var at Pos
		if r.trusted {
			at = r.pos()
		}
		key := r.text()
		if !r.take(':') {
			r.fail("':'")
		}
		d.SetAt(key, r.value(depth), at)
	}
	return d
}

func (r *jsonReader) number() any {
	rest := r.source[r.next:]
	text := rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789+-.eE"))]
	if !json.Valid([]byte(text)) {
		r.fail("a value")
	}
	r.next += len(text)
	if n, ok := ParseDigits(text, 10); ok {
		return n
	}
	f, _ := strconv.ParseFloat(text, 64) // out of range is infinity, as in Python
	return f
}

func (r *jsonReader) text() string {
	start, escaped := r.next, false
	for i := start + 1; i < len(r.source) && r.source[i] >= ' '; i++ {
		switch r.source[i] {
		case '\\':
			escaped = true
			i++
		case '"':
			text := r.source[start+1 : i]
			if escaped {
				text = r.unescape(r.source[start : i+1])
			}
			r.next = i + 1
			return text
		}
	}
	r.fail("a string that ends on its line")
	return ""
}

func (r *jsonReader) unescape(quoted string) (text string) {
	if json.Unmarshal([]byte(quoted), &text) != nil {
		r.fail("a string with valid escapes")
	}
	return text
}

// Package orderedjson reads JSON as Python does, keeping the order of keys. Its caller chooses the types of the values.
package orderedjson

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"playhead/runner/lib/bom"
)

// maxDepth bounds the nesting of lists and objects.
const maxDepth = 1000

// Place gives the line and column of the text or key that is being read. Both count from 1.
type Place func() (line, column int)

// Maker makes values. An object is a D; a list is an []any; null, true and false are Go's.
type Maker[D any] interface {
	Text(text string, at Place) any
	// Number may also be given NaN, Infinity or -Infinity.
	Number(written string) any
	Object(at Place) D
	// Member adds to an object. at is the key's place.
	Member(object D, key string, v any, at Place) D
}

// Parse reads exactly one value.
func Parse[D any](source string, maker Maker[D]) (any, error) {
	r := &reader[D]{source: bom.Trim(source), maker: maker}
	r.place = r.locate
	v := r.value(0)
	r.peek()
	if r.next < len(r.source) {
		r.fail("nothing more")
	}
	if r.err != nil {
		return nil, r.err
	}
	return v, nil
}

type reader[D any] struct {
	source string
	next   int
	maker  Maker[D]
	err    error // the first; nothing is read after it

	place Place
	mark  int // the offset that place tells of
	// Lines are counted only when asked for, from the offset that was last asked about.
	counted, line int
	column        int
}

func (r *reader[D]) locate() (line, column int) {
	for ; r.counted > r.mark; r.counted-- { // back over a value, to its key
		if c := r.source[r.counted-1]; c == '\n' {
			r.line--
			r.column = utf8.RuneCountInString(r.source[strings.LastIndexByte(r.source[:r.counted-1], '\n')+1 : r.counted-1])
		} else if utf8.RuneStart(c) {
			r.column--
		}
	}
	for ; r.counted < r.mark; r.counted++ {
		if c := r.source[r.counted]; c == '\n' {
			r.line, r.column = r.line+1, 0
		} else if utf8.RuneStart(c) {
			r.column++
		}
	}
	return r.line + 1, r.column + 1
}

func (r *reader[D]) fail(wanted string) {
	if r.err == nil {
		r.mark = r.next
		line, column := r.locate()
		r.err = fmt.Errorf("invalid JSON at line %d, column %d: expected %s", line, column, wanted)
	}
	r.next = len(r.source)
}

// peek skips white space and returns the next byte, or 0 at the end.
func (r *reader[D]) peek() byte {
	for ; r.next < len(r.source); r.next++ {
		if c := r.source[r.next]; c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

func (r *reader[D]) take(c byte) bool {
	if r.peek() != c {
		return false
	}
	r.next++
	return true
}

var words = []struct {
	word  string
	value any
}{{"true", true}, {"false", false}, {"null", nil}}

func (r *reader[D]) value(depth int) any {
	if depth > maxDepth {
		r.fail(fmt.Sprintf("a value that nests at most %d levels deep", maxDepth))
	}
	first := r.peek()
	r.mark = r.next
	switch first {
	case '"':
		return r.maker.Text(r.text(), r.place)
	case '{':
		return r.object(depth + 1)
	case '[':
		return r.list(depth + 1)
	}
	for _, w := range words {
		if strings.HasPrefix(r.source[r.next:], w.word) {
			r.next += len(w.word)
			return w.value
		}
	}
	return r.number()
}

func (r *reader[D]) number() any {
	rest := r.source[r.next:]
	for _, word := range []string{"NaN", "Infinity", "-Infinity"} {
		if strings.HasPrefix(rest, word) {
			r.next += len(word)
			return r.maker.Number(word)
		}
	}
	written := rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789+-.eE"))]
	if !json.Valid([]byte(written)) {
		r.fail("a value")
		return nil
	}
	r.next += len(written)
	return r.maker.Number(written)
}

func (r *reader[D]) list(depth int) []any {
	items := []any{}
	for r.next++; r.err == nil && !r.take(']'); {
		if len(items) > 0 && !r.take(',') {
			r.fail("',' or ']'")
		}
		items = append(items, r.value(depth))
	}
	return items
}

func (r *reader[D]) object(depth int) D {
	object := r.maker.Object(r.place)
	r.next++
	for first := true; r.err == nil && !r.take('}'); first = false {
		if !first && !r.take(',') {
			r.fail("',' or '}'")
		}
		if r.peek() != '"' {
			r.fail("a key in double quotes")
		}
		start := r.next
		key := r.text()
		if !r.take(':') {
			r.fail("':'")
		}
		v := r.value(depth)
		r.mark = start
		object = r.maker.Member(object, key, v, r.place)
	}
	return object
}

func (r *reader[D]) text() string {
	start, escaped := r.next, false
	for i := start + 1; i < len(r.source) && r.source[i] >= ' '; i++ {
		switch r.source[i] {
		case '\\':
			escaped = true
			i++
		case '"':
			r.next = i + 1
			if escaped {
				return r.unescape(start)
			}
			return r.source[start+1 : i]
		}
	}
	r.fail("a string that ends on its line")
	return ""
}

func (r *reader[D]) unescape(start int) (text string) {
	if json.Unmarshal([]byte(r.source[start:r.next]), &text) != nil {
		r.next = start
		r.fail("a string with valid escapes")
	}
	return text
}

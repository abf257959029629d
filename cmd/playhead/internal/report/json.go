package report

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"unicode/utf8"

	"playhead/runner/event"
)

// JSON writes one object a line.
type JSON struct {
	out     *bufio.Writer
	encoder *json.Encoder
	err     error
}

// NewJSON starts a stream.
func NewJSON(w io.Writer) *JSON {
	out := bufio.NewWriterSize(w, 64<<10)
	encoder := json.NewEncoder(escaper{out})
	encoder.SetEscapeHTML(false)
	return &JSON{out: out, encoder: encoder}
}

// Write takes the next event. A result always has its delegate, empty if there is none.
func (j *JSON) Write(e event.Event) {
	if j.err != nil {
		return
	}
	if e.Type != event.TypeResult {
		j.err = j.encoder.Encode(&e)
		return
	}
	j.err = j.encoder.Encode(struct {
		*event.Event
		Delegate string `json:"delegate"`
	}{&e, e.Delegate})
}

// Flush writes out what was held back, and reports the first failure. Call it whenever no event is waiting.
func (j *JSON) Flush() error {
	if j.err == nil {
		j.err = j.out.Flush()
	}
	return j.err
}

// escaper spells out the characters that JSON allows in a string, but that could steer a terminal. Each write is
// one whole line.
type escaper struct{ out *bufio.Writer }

func (w escaper) Write(line []byte) (int, error) {
	if isASCII(line) {
		return w.out.Write(line)
	}
	rest := bytes.ToValidUTF8(line, []byte("\uFFFD"))
	for at := bytes.IndexFunc(rest, steers); at >= 0; at = bytes.IndexFunc(rest, steers) {
		r, size := utf8.DecodeRune(rest[at:])
		fmt.Fprintf(w.out, `%s\u%04x`, rest[:at], r)
		rest = rest[at+size:]
	}
	_, err := w.out.Write(rest) // a bufio.Writer repeats its first error
	return len(line), err
}

func isASCII(text []byte) bool {
	for _, c := range text {
		if c > '~' {
			return false
		}
	}
	return true
}

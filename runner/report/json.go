package report

import (
	"bufio"
	"encoding/json"
	"io"

	"playhead/runner/event"
)

// JSON writes one object a line.
type JSON struct {
	out *bufio.Writer
	err error
	// These are places for the encoder to point to, which saves a copy on the heap for each event.
	whole  event.Event
	common event.Common
}

// NewJSON starts a stream.
func NewJSON(w io.Writer) *JSON { return &JSON{out: bufio.NewWriterSize(w, 64<<10)} }

// Write takes the next event.
func (j *JSON) Write(e event.Event) {
	if j.err != nil {
		return
	}
	if common, hasMore := e.Common(); e.Type == event.TypeResult && !hasMore {
		j.common = common
		j.err = WriteLine(j.out, &j.common)
		j.common = event.Common{}
		return
	}
	j.whole = e
	j.err = WriteJSON(j.out, &j.whole)
	j.whole = event.Event{}
}

// Flush writes out what was held back, and reports the first failure. Call it whenever no event is waiting.
func (j *JSON) Flush() error {
	if j.err == nil {
		j.err = j.out.Flush()
	}
	return j.err
}

// WriteJSON writes one event as a line. A result always has its delegate, empty if there is none.
func WriteJSON(w io.Writer, e *event.Event) error {
	if e.Type != event.TypeResult {
		return WriteLine(w, e)
	}
	return WriteLine(w, struct {
		*event.Event
		Delegate string `json:"delegate"`
	}{e, e.Delegate})
}

// WriteLine writes any record as a line of JSON that is harmless on a terminal.
func WriteLine(w io.Writer, record any) error {
	encoder := json.NewEncoder(escaper{w})
	encoder.SetEscapeHTML(false)
	return encoder.Encode(record)
}

// escaper spells out the characters that JSON allows in a string, but that could steer a terminal. Each write is
// one whole line.
type escaper struct{ out io.Writer }

func (w escaper) Write(line []byte) (int, error) {
	if isASCII(line) {
		return w.out.Write(line)
	}
	_, err := io.WriteString(w.out, Harmless(string(line)))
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

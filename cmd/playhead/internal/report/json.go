package report

import (
	"bufio"
	"encoding/json"
	"io"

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
	encoder := json.NewEncoder(out)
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

package emit

import (
	"bytes"
	"strings"
	"sync"
	"time"

	"playhead/runner/event"
)

// A command's output leaves in at most one event a stream for each interval. If it prints faster than
// outputTail an interval, only the end is shown; its result still has all of it.
const (
	outputInterval = 50 * time.Millisecond
	outputTail     = 32 << 10
)

// Output coalesces what one running command prints.
type Output struct {
	stream *Stream
	cell   event.Event

	mu      sync.Mutex
	pending [2][]byte
	timer   *time.Timer
	closed  bool
}

var streamNames = [2]string{"stdout", "stderr"}

// Output starts the live output of a cell.
func (s *Stream) Output(cell event.Event) *Output {
	cell.Type = event.TypeOutput
	return &Output{stream: s, cell: cell}
}

// Write takes a piece of "stdout" or "stderr".
func (o *Output) Write(stream string, text []byte) {
	i := 0
	if stream == streamNames[1] {
		i = 1
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed {
		return
	}
	o.pending[i] = append(o.pending[i], text...)
	if excess := len(o.pending[i]) - outputTail; excess > 0 {
		// Start at a whole line, so that no end of a secret is left where it cannot be recognised.
		tail := o.pending[i][excess:]
		o.pending[i] = append([]byte("…\n"), tail[bytes.IndexByte(tail, '\n')+1:]...)
	}
	if o.timer == nil {
		o.timer = time.AfterFunc(outputInterval, func() { o.flush(false) })
	}
}

// Close sends what is left.
func (o *Output) Close() { o.flush(true) }

func (o *Output) flush(last bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.timer != nil {
		o.timer.Stop()
	}
	o.timer, o.closed = nil, o.closed || last
	for i, text := range o.pending {
		if !last && o.stream.Any() {
			text = text[:bytes.LastIndexByte(text, '\n')+1] // a secret may straddle two pieces of one line
		}
		if len(text) > 0 {
			e := o.cell
			e.Stream, e.Text = streamNames[i], strings.ToValidUTF8(string(text), "\uFFFD")
			o.pending[i] = o.pending[i][len(text):]
			o.stream.Send(e)
		}
	}
}

package recording

import (
	"bytes"
	"encoding/json"
	"io"
	"time"

	"playhead/runner/event"
	"playhead/runner/report"
	"playhead/runner/seal"
)

const (
	sealedType = "sealed"
	// frameSize is how many bytes of events are sealed together at most, but for the event that passes it.
	frameSize = 4 << 20
)

// frame is a line that holds a stretch of events, whole and sealed. Their public parts follow it in clear.
type frame struct {
	Type  string    `json:"type"`
	Time  time.Time `json:"time"`
	Lines int       `json:"lines"` // how many of the lines that follow it stands for
	Vault bool      `json:"vault,omitempty"`
	Data  []byte    `json:"data"`
}

// sealing writes events as frames.
type sealing struct {
	out       io.Writer
	sealer    *seal.Sealer // nil if there is no key
	public    *report.Public
	compactor compactor
	frames    int
	err       error

	whole      bytes.Buffer
	wholeLines *report.JSON
	pending    []event.Event // the public parts of what is in whole
	began      time.Time

	inClear, text bytes.Buffer // room for Flush
}

func newSealing(out io.Writer, sealer *seal.Sealer) *sealing {
	s := &sealing{out: out, sealer: sealer, public: report.NewPublic()}
	s.wholeLines = report.NewJSON(&s.whole)
	return s
}

func (s *sealing) Write(e event.Event) {
	if s.began.IsZero() {
		s.began = e.Time
	}
	s.wholeLines.Write(e)
	if public, ok := s.public.Of(&e); ok {
		s.pending = append(s.pending, public)
	}
	if s.whole.Len() >= frameSize {
		s.err = s.Flush()
	}
}

func (s *sealing) Flush() error {
	if s.err != nil {
		return s.err
	}
	if err := s.wholeLines.Flush(); err != nil || s.whole.Len() == 0 {
		return err
	}
	inClear, text := &s.inClear, &s.text
	inClear.Reset()
	text.Reset()
	if err := s.compactor.write(inClear, s.pending); err != nil {
		return err
	}
	if s.sealer != nil {
		f := frame{Type: sealedType, Time: s.began, Lines: bytes.Count(inClear.Bytes(), []byte("\n")), Data: s.sealer.Seal(s.frames, s.whole.Bytes())}
		f.Vault = s.sealer.Bound()
		if err := json.NewEncoder(text).Encode(f); err != nil {
			return err
		}
	}
	text.Write(inClear.Bytes())
	s.whole.Reset()
	s.pending, s.began = s.pending[:0], time.Time{}
	s.frames++
	_, err := s.out.Write(text.Bytes())
	if s.whole.Cap() > 4*frameSize {
		s.whole, s.inClear, s.text = bytes.Buffer{}, bytes.Buffer{}, bytes.Buffer{}
	}
	return err
}

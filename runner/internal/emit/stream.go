// Package emit is the one door through which events leave a run. It removes secrets, names files as the
// operator would, turns errors into problems, and carries questions out and answers in.
package emit

import (
	"context"
	"errors"
	"path/filepath"
	"sync"
	"time"

	"playhead/runner/event"
	"playhead/templating"
)

// backlog is how far a run may get ahead of its slowest reader.
const backlog = 512

// Stream sends a run's events.
type Stream struct {
	Events chan event.Event
	Secrets

	dir         string
	interactive bool

	sending sync.RWMutex
	closed  bool

	noticed sync.Map // what was said already
	places  sync.Map // path → the name shown
	sources sync.Map // path → *source

	asking  sync.Mutex
	answers chan string
}

// New starts a stream. Files under dir are named relative to it.
func New(dir string, vault *templating.Vault, interactive bool) *Stream {
	return &Stream{
		Events: make(chan event.Event, backlog), Secrets: Secrets{vault: vault},
		dir: dir, interactive: interactive, answers: make(chan string, 1),
	}
}

// Send stamps an event, masks it and passes it on. It waits while the reader is behind.
func (s *Stream) Send(e event.Event) {
	e.Time = time.Now()
	e = s.protect(e)
	s.sending.RLock()
	defer s.sending.RUnlock()
	if !s.closed {
		s.Events <- e
	}
}

// Close ends the stream. Later events are dropped.
func (s *Stream) Close() {
	s.sending.Lock()
	defer s.sending.Unlock()
	s.closed = true
	close(s.Events)
}

// Notice warns once about each thing.
func (s *Stream) Notice(pos templating.Pos, message string) {
	type notice struct {
		pos     templating.Pos
		message string
	}
	if _, said := s.noticed.LoadOrStore(notice{pos, message}, true); !said {
		s.Send(event.Event{Type: event.TypeNotice, Pos: s.Place(pos), Message: message})
	}
}

// Warn is Notice without a place.
func (s *Stream) Warn(message string) { s.Notice(templating.Pos{}, message) }

// Place names a position for the operator.
func (s *Stream) Place(pos templating.Pos) event.Pos {
	if !filepath.IsAbs(pos.File) {
		return event.Pos(pos)
	}
	name, ok := s.places.Load(pos.File)
	if !ok {
		name = pos.File
		if relative, err := filepath.Rel(s.dir, pos.File); err == nil && filepath.IsLocal(relative) {
			name = relative
		}
		s.places.Store(pos.File, name)
	}
	return event.Pos{File: name.(string), Line: pos.Line, Col: pos.Col}
}

// ErrNobody says that there is no operator to ask.
var ErrNobody = errors.New("there is no terminal to ask on")

// Interactive reports whether questions can be answered.
func (s *Stream) Interactive() bool { return s.interactive }

// Ask puts a question to the operator, one at a time, and waits for the answer.
func (s *Stream) Ask(ctx context.Context, question string, secret bool) (string, error) {
	if !s.interactive {
		return "", ErrNobody
	}
	s.asking.Lock()
	defer s.asking.Unlock()
	if err := ctx.Err(); err != nil {
		return "", err
	}
	select {
	case <-s.answers: // one that nobody asked for
	default:
	}
	s.Send(event.Event{Type: event.TypeQuestion, Text: question, Private: secret})
	select {
	case answer := <-s.answers:
		if secret {
			s.AddPassword(answer)
		}
		return answer, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// Answer replies to the open question.
func (s *Stream) Answer(text string) {
	select {
	case s.answers <- text:
	default:
	}
}

// Package emit is the one door through which events leave a run. It removes secrets, names files as the
// operator would, turns errors into problems, and carries questions out and answers in.
package emit

import (
	"path/filepath"
	"sync"
	"sync/atomic"

	"playhead/runner/event"
	"playhead/runner/internal/forks"
	"playhead/templating"
)

// Stream sends a run's events.
type Stream struct {
	Secrets
	Log *Log
	// OnQuestion hears that the run waits for an answer, and what it returns hears that it no longer does.
	OnQuestion func() (answered func())

	dir         string
	interactive bool

	muted   atomic.Bool
	noticed sync.Map // what was said already
	places  sync.Map // path → the name shown
	sources sync.Map // path → *source

	turns  *forks.Limit // of the questions that are for everyone
	asking sync.Mutex   // guards open
	open   map[*question]bool
}

// New starts a stream. Files under dir are named relative to it.
func New(dir string, vault *templating.Vault, interactive bool) *Stream {
	return &Stream{
		Secrets: Secrets{vault: vault}, Log: newLog(), dir: dir, interactive: interactive,
		turns: forks.NewLimit(1), open: map[*question]bool{},
	}
}

// Send masks an event and appends it to the log.
func (s *Stream) Send(e event.Event) { s.SendTo(Everyone, e) }

// SendTo is Send for an answer or a question that only one client may see. It gives the event's Seq.
func (s *Stream) SendTo(to Client, e event.Event) int {
	if s.drops(e.Type) {
		return 0
	}
	return s.Log.append(s.Mask(e), to)
}

// Post does the second half of Send. From then on the event may only be read.
func (s *Stream) Post(m *Masked) {
	if !s.drops(m.Type) {
		s.Log.append(m, Everyone)
	}
}

// Notice warns once about each thing.
func (s *Stream) Notice(pos templating.Pos, message string) {
	if s.muted.Load() {
		return
	}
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

// Mute makes the stream drop what tells of the run's course, while the walker goes over ground that clients are not to
// see again. With false it lets all through.
func (s *Stream) Mute(muted bool) { s.muted.Store(muted) }

func (s *Stream) drops(kind event.Type) bool {
	if !s.muted.Load() {
		return false
	}
	switch kind {
	case event.TypeSource, event.TypeQuestion, event.TypeAnswered, event.TypeAnswer, event.TypeControls, event.TypeError:
		return false
	}
	return true
}

package emit

import (
	"context"
	"errors"

	"playhead/runner/event"
)

// ErrNobody says that there is no operator to ask.
var ErrNobody = errors.New("there is no terminal to ask on")

// question waits for its answer.
type question struct {
	seq    int
	kind   string
	to     Client
	answer chan string
}

// Interactive reports whether questions can be answered.
func (s *Stream) Interactive() bool { return s.interactive }

// Ask puts a question to every client, one at a time, and waits for the first answer.
func (s *Stream) Ask(ctx context.Context, text string, secret bool) (string, error) {
	if !s.interactive {
		return "", ErrNobody
	}
	s.turns.Take()
	defer s.turns.Give()
	if s.OnQuestion != nil {
		answered := s.OnQuestion()
		defer answered()
	}
	answer, err := s.AskOne(ctx, Everyone, event.Event{Text: text, Private: secret})
	if secret {
		s.AddPassword(answer)
	}
	return answer, err
}

// AskOne puts a question to one client, or to Everyone whether or not the run is interactive.
func (s *Stream) AskOne(ctx context.Context, to Client, e event.Event) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	q := &question{kind: e.Kind, to: to, answer: make(chan string, 1)}
	s.asking.Lock()
	e.Type = event.TypeQuestion
	q.seq = s.SendTo(to, e)
	s.open[q] = true
	s.asking.Unlock()
	defer func() {
		s.asking.Lock()
		defer s.asking.Unlock()
		delete(s.open, q)
		s.SendTo(to, event.Event{Type: event.TypeAnswered})
	}()
	select {
	case answer := <-q.answer:
		return answer, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// Answer replies to the question with this Seq, or for 0 to whichever is open for the client.
// forAll says that the client may answer for everyone. It reports whether there was such a question.
func (s *Stream) Answer(from Client, forAll bool, seq int, text string) bool {
	s.asking.Lock()
	defer s.asking.Unlock()
	for q := range s.open {
		if (q.to == Everyone && forAll || q.to == from) && (seq == 0 || seq == q.seq) {
			delete(s.open, q)
			q.answer <- text
			return true
		}
	}
	return false
}

// OpenQuestion gives the Seq and the Kind of the question that the run waits on, or 0.
func (s *Stream) OpenQuestion() (seq int, kind string) {
	s.asking.Lock()
	defer s.asking.Unlock()
	for q := range s.open {
		if q.to == Everyone {
			return q.seq, q.kind
		}
	}
	return 0, ""
}

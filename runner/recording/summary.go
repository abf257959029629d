package recording

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"playhead/runner/event"
)

// Summary is a recording at a glance. It needs no key.
type Summary struct {
	event.Run
	Began   time.Time // of its first attempt
	Latest  time.Time
	User    string // who began it
	Commit  string
	Dirty   bool
	Running bool
	Exit    *int // nil if it is running, or was cut off
	Recap   []event.Tally

	// These differ from Began and User in a run that was resumed.
	AttemptBegan time.Time
	AttemptUser  string
	Earlier      time.Duration // how long the attempts before this one took

	invocation []byte
}

// Duration is how long all the run's attempts took.
func (s Summary) Duration() time.Duration { return s.Earlier + max(0, s.Latest.Sub(s.AttemptBegan)) }

// Outcome is "ok", "exit 2", "running" or "cut off".
func (s Summary) Outcome() string {
	switch {
	case s.Exit != nil && *s.Exit == 0:
		return "ok"
	case s.Exit != nil:
		return fmt.Sprint("exit ", *s.Exit)
	case s.Running:
		return "running"
	}
	return "cut off"
}

// Summarize reads only the two ends of a recording.
func Summarize(path string) (Summary, error) {
	r, err := Open(path)
	if err != nil {
		return Summary{}, err
	}
	defer r.Close()
	head := r.header
	s := Summary{
		Began: cmp.Or(head.Began, head.Time), Latest: head.Time, User: cmp.Or(head.BeganBy, head.User), Commit: head.Commit, Dirty: head.Dirty,
		Running: beingWritten(r.file), AttemptBegan: head.Time, AttemptUser: head.User, Earlier: head.Earlier, invocation: head.Invocation,
	}
	line, _ := r.line()
	if isOfType(line, sealedType) {
		line, _ = r.line()
	}
	var first event.Event
	if json.Unmarshal(line, &first) == nil && first.Run != nil {
		s.Run = *first.Run
		s.WorkDir = cmp.Or(s.WorkDir, s.Dir) // released recordings have only Dir
	}
	const shortTail, longTail = 32 << 10, 8 << 20 // the recap of a fleet is long
	s.readTail(r.file, shortTail)
	if s.Exit != nil && s.Recap == nil {
		s.readTail(r.file, longTail)
	}
	return s, nil
}

func (s *Summary) readTail(file io.ReadSeeker, length int64) {
	size, _ := file.Seek(0, io.SeekEnd)
	_, _ = file.Seek(max(0, size-length), io.SeekStart)
	tail, _ := io.ReadAll(io.LimitReader(file, length))
	for line := range bytes.Lines(tail) {
		var e struct {
			Type  string
			Time  time.Time
			Recap []event.Tally
			Exit  *int
		}
		if json.Unmarshal(line, &e) != nil || e.Type == "" {
			continue
		}
		s.Latest, s.Exit = e.Time, e.Exit
		if e.Recap != nil {
			s.Recap = e.Recap
		}
	}
}

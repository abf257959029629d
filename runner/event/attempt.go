package event

import (
	"encoding/json"
	"fmt"
	"time"
)

// TypeAttempt sets Attempt. A resumed run begins with one for each time that it ended before, the oldest first.
const TypeAttempt Type = "attempt"

// Attempt is how a run went before it was resumed.
type Attempt struct {
	Began    time.Time     `json:"began"`
	Duration time.Duration `json:"duration_ns"`
	Stopped  time.Duration `json:"stopped_ns,omitempty"` // the part of Duration that it spent at stops
	User     string        `json:"user,omitempty"`
	Exit     int           `json:"exit,omitempty"` // 0 if it was cut off, or had left hosts out
	Problem  *Problem      `json:"problem,omitempty"`
	Failures []Failure     `json:"failures,omitempty"`
}

// Failure is a task or an item that failed in an earlier attempt, or was in flight at its end.
type Failure struct {
	Step   StepKey         `json:"step,omitempty"`
	Task   string          `json:"task"`
	Host   string          `json:"host"`
	Item   *Item           `json:"item,omitempty"`
	Status Status          `json:"status,omitempty"` // empty if it was in flight
	Result json.RawMessage `json:"result,omitempty"`
	Output string          `json:"output,omitempty"` // the end of what it had printed, if it was in flight
}

// Heading words an attempt, which is counted from 1.
func (a *Attempt) Heading(number int) string {
	text := fmt.Sprintf("Attempt %d began %s", number, a.Began.Local().Format(time.DateTime))
	if a.User != "" {
		text += " by " + a.User
	}
	text += ", took " + a.Duration.Round(time.Second).String()
	if a.Exit == ExitOK {
		return text + " and did not finish"
	}
	return fmt.Sprintf("%s and ended with status %d", text, a.Exit)
}

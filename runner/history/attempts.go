package history

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"playhead/runner/event"
	"playhead/runner/recording"
)

// mostFailures bounds what is kept of one attempt.
const mostFailures = 1000

// Attempts reads the recording of a run that is about to be resumed. It gives nothing if there is none.
func Attempts(ctx context.Context, number int) (*recording.Summary, []event.Attempt) {
	path, err := RecordingOf(strconv.Itoa(number))
	if err != nil {
		return nil, nil
	}
	summary, err := recording.Summarize(path)
	if err != nil {
		return nil, nil
	}
	reader, err := recording.Open(path)
	if err != nil {
		return nil, nil
	}
	var earlier []event.Attempt
	last := attemptReader{inFlight: map[string]*event.Failure{}}
	last.Attempt = event.Attempt{Began: summary.AttemptBegan, Duration: summary.Duration() - summary.Earlier, User: summary.AttemptUser}
	for e := range reader.Events(ctx, false) {
		if e.Type == event.TypeAttempt {
			earlier = append(earlier, *e.Attempt)
		} else if !e.Earlier {
			last.read(&e)
		}
	}
	last.endStop(summary.Latest)
	for _, host := range slices.Sorted(maps.Keys(last.inFlight)) {
		last.Failures = append(last.Failures, *last.inFlight[host])
	}
	last.Failures = last.Failures[:min(len(last.Failures), mostFailures)]
	return &summary, append(earlier, last.Attempt)
}

// attemptReader collects what went wrong in one attempt.
type attemptReader struct {
	event.Attempt
	inFlight  map[string]*event.Failure // by host
	stoppedAt time.Time                 // zero while it runs
}

func (a *attemptReader) endStop(at time.Time) {
	if !a.stoppedAt.IsZero() {
		a.Stopped += at.Sub(a.stoppedAt)
		a.stoppedAt = time.Time{}
	}
}

func (a *attemptReader) read(e *event.Event) {
	const outputTail = 8 << 10
	switch e.Type {
	case event.TypeStart:
		a.inFlight[e.Host] = &event.Failure{Step: e.Step, Task: e.Task, Host: e.Host}
	case event.TypeOutput:
		if f := a.inFlight[e.Host]; f != nil {
			f.Output += e.Text
			f.Output = f.Output[max(0, len(f.Output)-outputTail):]
		}
	case event.TypeResult:
		delete(a.inFlight, e.Host)
		if e.Status.Failure() && e.Status != event.Ignored {
			a.Failures = append(a.Failures, event.Failure{Step: e.Step, Task: e.Task, Host: e.Host, Item: e.Item, Status: e.Status, Result: e.Result})
		}
	case event.TypeStop:
		a.stoppedAt = cmp.Or(a.stoppedAt, e.Time)
	case event.TypeResume:
		a.endStop(e.Time)
	case event.TypeError:
		a.Problem = e.Problem
	case event.TypeEnd:
		a.Exit = *e.Exit
	}
}

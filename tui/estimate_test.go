package tui

import (
	"strings"
	"testing"
	"time"

	"playhead/runner/event"
	"playhead/runner/state"
	"playhead/tui/internal/paint"
)

var epoch = time.Unix(1e9, 0)

func second(n int) time.Time { return epoch.Add(time.Duration(n) * time.Second) }

// threeTasks begins them after 0, 10 and 40 seconds, and ends after 60.
func threeTasks() []event.Event {
	hosts := []string{"web1"}
	rows := []event.Row{{ID: 1, Key: "a", Kind: event.RowTask}, {ID: 2, Key: "b", Kind: event.RowInclude}, {ID: 3, Key: "c", Kind: event.RowTask}}
	return []event.Event{
		{Type: event.TypePlay, Time: second(0), Play: &event.Play{Batch: 1, Batches: 1, Number: 1, Plays: 2, Hosts: hosts}, Rows: rows},
		{Type: event.TypeTask, Time: second(0), Row: 1, Hosts: hosts},
		{Type: event.TypeTask, Time: second(10), Row: 2, Hosts: hosts},
		{Type: event.TypeTask, Time: second(40), Row: 3, Hosts: hosts},
		{Type: event.TypeEnd, Time: second(60), Exit: new(0)},
	}
}

func TestTimeLeftGoesByTheLastRun(t *testing.T) {
	last := make(chan event.Event, 5)
	for _, e := range threeTasks() {
		last <- e
	}
	close(last)
	known, run := readLastTimes(last), fold(threeTasks()[:3])
	for clock, want := range map[time.Duration]time.Duration{10: 50, 25: 35, 500: 20} {
		if left := known.timeLeft(run, clock*time.Second); left != want*time.Second {
			t.Errorf("after %d s, %v is left; want %d s", clock, left, want)
		}
	}
	if left := known.timeLeft(state.New(), 0); left != 0 {
		t.Errorf("before any task, %v is left", left)
	}
}

func TestTheBarNeverGoesBackwards(t *testing.T) {
	included := event.Event{Type: event.TypeRows, Time: second(11)}
	for id := 4; id < 40; id++ {
		included.Rows = append(included.Rows, event.Row{ID: id, Parent: 2, Kind: event.RowTask})
	}
	nextPlay := event.Event{Type: event.TypePlay, Time: second(12), Play: &event.Play{Batch: 1, Batches: 1, Number: 2, Plays: 2}}
	m, before := newModel(nil, paint.Theme{}), 0
	for _, e := range append(threeTasks()[:3], included, nextPlay) {
		m.run.Fold(&e)
		c := paint.NewCanvas(100, 2)
		m.drawProgress(c)
		length := strings.Count(c.Render(paint.Theme{Bare: true}), "━")
		if length < before {
			t.Errorf("at the event %s the bar went from %d to %d", e.Type, before, length)
		}
		before = length
	}
	if before != 50 {
		t.Errorf("after one play of two, the bar is %d of 100", before)
	}
}

func fold(events []event.Event) *state.Run {
	run := state.New()
	for i := range events {
		run.Fold(&events[i])
	}
	return run
}

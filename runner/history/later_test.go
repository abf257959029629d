package history

import (
	"strings"
	"testing"
	"time"

	"playhead/runner/event"
	"playhead/runner/recording"
	"playhead/runner/state"
)

// began is close to the time in a recording's header, which is the clock's.
var began = time.Now()

func minute(n int) time.Time { return began.Add(time.Duration(n) * time.Minute) }

// record stores run 1, which has some events between its start at minute 0 and its end at minute 20.
func record(t *testing.T, recap []event.Tally, middle ...event.Event) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	events := make(chan event.Event, len(middle)+3)
	events <- event.Event{Type: event.TypeRun, Time: minute(0), Run: &event.Run{Playbooks: []string{"site.yml"}}}
	for _, e := range middle {
		events <- e
	}
	events <- event.Event{Type: event.TypeRecap, Time: minute(20), Recap: recap}
	events <- event.Event{Type: event.TypeEnd, Time: minute(20), Exit: new(event.ExitFailed)}
	close(events)
	for e := range recording.Record(events, recording.Options{Number: 1, Vaults: func() []string { return nil }}) {
		if e.Type == event.TypeNotice {
			t.Fatal(e.Message)
		}
	}
}

func TestOnlyChangesAfterARunBeganCountAsLater(t *testing.T) {
	result := func(status event.Status, at int) event.Event {
		return event.Event{Type: event.TypeResult, Time: minute(at), Host: "a", Status: status}
	}
	attempt := func(minutes time.Duration) event.Event {
		return event.Event{Type: event.TypeAttempt, Time: minute(15), Attempt: &event.Attempt{Began: minute(0), Duration: minutes * time.Minute}}
	}
	sentAgain := result(event.Changed, 15)
	sentAgain.Earlier = true
	for name, c := range map[string]struct {
		events  []event.Event
		inRecap int
		want    string
	}{
		"before":                 {[]event.Event{result(event.Changed, 5), result(event.OK, 15)}, 1, ""},
		"after":                  {[]event.Event{result(event.Changed, 15)}, 1, "a"},
		"not in the recap":       {[]event.Event{result(event.Changed, 15), result(event.Failed, 16)}, 0, "a"},
		"ignored":                {[]event.Event{result(event.Ignored, 15)}, 1, "a"},
		"ignored, no change":     {[]event.Event{result(event.Ignored, 15)}, 0, ""},
		"sent again by a move":   {[]event.Event{result(event.Changed, 5), sentAgain}, 1, ""},
		"attempt before":         {[]event.Event{attempt(5), sentAgain}, 1, ""},
		"attempt after":          {[]event.Event{attempt(12), sentAgain}, 1, "a"},
		"attempt that went back": {[]event.Event{attempt(12)}, 1, "a"},
	} {
		t.Run(name, func(t *testing.T) {
			record(t, []event.Tally{{Host: "a", Changed: c.inRecap}}, c.events...)
			got := ""
			for _, run := range ChangesSince(t.Context(), 2, minute(10), "") {
				got += strings.Join(run.Hosts, " ")
			}
			if got != c.want {
				t.Errorf("the changed hosts are %q, want %q", got, c.want)
			}
		})
	}
}

func TestAResumedRunsClockLeavesOutEarlierStops(t *testing.T) {
	stop := func(at int) event.Event {
		return event.Event{Type: event.TypeStop, Time: minute(at), Stop: &event.Stop{Holds: []event.Hold{{Host: "a"}}}}
	}
	record(t, nil, stop(2), event.Event{Type: event.TypeResume, Time: minute(7)}, stop(8))
	_, attempts := Attempts(t.Context(), 1)
	run := state.New()
	run.Fold(&event.Event{Type: event.TypeAttempt, Time: minute(30), Attempt: &attempts[0]})
	if got := run.Clock(minute(31)).Round(time.Minute); got != 4*time.Minute {
		t.Errorf("the clock shows %v, want 4m", got)
	}
}

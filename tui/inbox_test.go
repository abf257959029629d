package tui

import (
	"testing"

	"playhead/runner/event"
	"playhead/runner/state"
)

func TestATaskThatStandsAfterGoingBackHasNoEarlierTry(t *testing.T) {
	play := &event.Play{Key: "play", Batch: 1, Batches: 1, Hosts: []string{"web1"}}
	rows := []event.Row{{ID: 1, Key: "stands", Kind: event.RowTask}, {ID: 2, Key: "taken", Kind: event.RowTask}}
	run := state.New()
	for _, e := range []event.Event{
		{Type: event.TypePlay, Play: play, Rows: rows},
		{Type: event.TypeResult, Row: 1, Host: "web1", Status: event.Changed},
		{Type: event.TypeResult, Row: 2, Host: "web1", Status: event.Changed},
		{Type: event.TypeRewind, Play: play},
		{Type: event.TypePlay, Play: play, Rows: rows},
		{Type: event.TypeResult, Row: 1, Host: "web1", Status: event.Changed, Earlier: true},
	} {
		pack(&e).foldInto(run)
	}
	for id, want := range map[int]int{1: 0, 2: 1} {
		place := state.Place{Row: run.Row(id), Host: run.Current().Host("web1")}
		if got := len(place.EarlierAttempts()); got != want {
			t.Errorf("row %d has %d earlier tries, want %d", id, got, want)
		}
	}
}

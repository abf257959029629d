package tui

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"playhead/runner/event"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/panes"
)

// fleet is a run in its last task, with its tasks in so many roles. Every fifth task is delegated, and a few hosts differ in each.
func fleet(hostCount, taskCount, roles int) *model {
	m := newModel(nil, paint.Theme{})
	play := &event.Play{Name: "Fleet", Playbook: "site.yml", Batch: 1, Batches: 1}
	for i := range hostCount {
		play.Hosts = append(play.Hosts, fmt.Sprintf("web%04d", i))
	}
	var rows []event.Row
	for i := range roles {
		rows = append(rows, event.Row{ID: taskCount + 1 + i, Kind: event.RowRole, Name: fmt.Sprint("role", i)})
	}
	for i := range taskCount {
		row := event.Row{ID: i + 1, Kind: event.RowTask, Name: fmt.Sprint("Task number ", i+1)}
		if roles > 0 {
			row.Parent = taskCount + 1 + i*roles/taskCount
		}
		rows = append(rows, row)
	}
	now, result := time.Now(), json.RawMessage(`{"changed":false}`)
	m.run.Fold(&event.Event{Type: event.TypePlay, Time: now, Play: play, Rows: rows})
	for _, row := range rows[roles:] {
		m.run.Fold(&event.Event{Type: event.TypeTask, Time: now, Row: row.ID, Hosts: play.Hosts})
		for i, host := range play.Hosts {
			e := event.Event{Type: event.TypeResult, Time: now, Row: row.ID, Host: host, Status: event.OK, Result: result}
			if row.ID%5 == 0 {
				e.Delegate = "lb1"
			}
			if (i+row.ID)%1999 == 0 {
				e.Status = event.Changed
			}
			if row.ID == taskCount && i >= hostCount-50 {
				e.Type, e.Status = event.TypeStart, ""
			}
			m.run.Fold(&e)
		}
	}
	m.advance(nil, false)
	return m
}

// BenchmarkFrame times a frame that has a new result to show.
func BenchmarkFrame(b *testing.B) {
	for _, roles := range []int{0, 10} {
		m := fleet(5000, 500, roles)
		for _, name := range []string{"tasks down", "hosts down"} {
			m.Update(tea.WindowSizeMsg{Width: 200, Height: 60})
			b.Run(fmt.Sprintf("%s, %d roles", name, roles), func(b *testing.B) {
				for b.Loop() {
					m.run.Fold(&event.Event{Type: event.TypeResult, Time: time.Now(), Row: 500, Host: "web0007", Delegate: "lb1", Status: event.OK})
					m.Update(tick{})
				}
			})
			m.grid.Turn()
		}
	}
}

// keptEvents reads the recording that every later version must open.
func keptEvents(t *testing.T) (events []*packed) {
	text, err := os.ReadFile("../runner/recording/testdata/version1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(text) {
		var e event.Event
		if err := json.Unmarshal(line, &e); err != nil {
			t.Fatal(err)
		}
		events = append(events, pack(&e))
	}
	return events
}

func TestTimingFitsEightyColumns(t *testing.T) {
	m := newModel(nil, paint.Theme{Bare: true})
	m.take(delivery{keptEvents(t), true})
	m.offer(panes.Timing)
	m.Update(tea.WindowSizeMsg{Width: 80, Height: 60})
	for _, want := range []string{`waited for each other [\d.]+ m?s`, `web1 .*held others up [\d.]+ m?s`} {
		if !regexp.MustCompile(want).MatchString(m.View()) {
			t.Errorf("%s is not in\n%s", want, m.View())
		}
	}
}

func TestKeptRecordingDrawsItsGrid(t *testing.T) {
	m := newModel(nil, paint.Theme{Bare: true})
	m.take(delivery{keptEvents(t), true})
	m.Update(tea.WindowSizeMsg{Width: 100, Height: 50})
	for _, want := range []string{
		`FAILED +exit 2`, `Drain +! +✱─+✱─+✱─+▶◆`, `Migrate once +✓─+·─+·─+▶◆`, `Break +⊘ +✚ +⊘`, `Tidy +≈ +≈ +≈`,
		`Restart +✓ +✓ +✓`, `Check +⊘ +≈ ✎ +✗ +┆ web3 not ready`, `Hazards 1`,
	} {
		if !regexp.MustCompile(want).MatchString(m.View()) {
			t.Errorf("%s is not in\n%s", want, m.View())
		}
	}
}

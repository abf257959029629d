package tui

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"playhead/runner/event"
	"playhead/runner/steer"
	"playhead/tui/internal/paint"
)

func (m *model) quit(key string) {
	switch {
	case m.tabs.helping:
		m.tabs.helping = false
	case m.client == nil || m.plan != nil || m.run.Over || m.client.Role == steer.Watches:
		m.then(tea.Quit)
	case key == "ctrl+c" || !m.typing.isStray():
		m.offerStops()
	}
}

// offerStops asks how to stop. Killing takes a capital, because k is also the habit for up.
func (m *model) offerStops() {
	stop := func(mode steer.StopMode) func() {
		return func() { m.request("stop", steer.Stop{Mode: mode}) }
	}
	var choices []choice
	if !m.client.InProcess {
		choices = append(choices, choice{"d", "Detach: leave, and let the run go on", func() { m.command("detach") }})
	}
	if p := m.run.Current(); p != nil && p.Batch < p.Batches && !m.run.Controls.QuitAfterBatch {
		choices = append(choices, choice{"b", "Stop once this batch has ended, handlers and all", m.toggleLastBatch})
	}
	m.menu = &menu{color: paint.Red, title: "Stop the run?", ofRun: true, hints: "ctrl-c also kills  ", choices: append(choices,
		choice{"s", "Stop after the running tasks", stop(steer.Drain)},
		choice{"a", "Stop, and run the always blocks", stop(steer.Cleanup)},
		choice{"K", "Kill now, on the hosts too", stop(steer.Kill)},
		choice{"ctrl+c", "", stop(steer.Kill)},
	)}
}

// failedToLoad reports whether the run ended in an error before its first play.
func (m *model) failedToLoad() bool {
	return m.run.Over && len(m.run.Plays) == 0 && m.loadProblem() != nil
}

func (m *model) loadProblem() *event.Problem {
	for _, e := range slices.Backward(m.run.Log) {
		if e.Type == event.TypeError {
			return e.Problem
		}
	}
	return nil
}

// staysOnError reports whether the screen is kept for an error in the files, so that they can be fixed.
func (m *model) staysOnError() bool {
	return m.client != nil && m.client.FromScreen && !m.leaving && m.failedToLoad()
}

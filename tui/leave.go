package tui

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"playhead/runner/event"
	"playhead/runner/steer"
	"playhead/tui/internal/mark"
	"playhead/tui/internal/paint"
)

func (m *model) quit(key string) {
	switch {
	case m.tabs.helping:
		m.tabs.helping = false
	case m.client == nil || m.run.Over || m.client.Role == steer.Watches:
		m.then(tea.Quit)
	case key == "ctrl+c" || !m.typing.isStray():
		m.offerStops()
	}
}

// offerStops asks how to stop. Killing takes a capital, because k is also the habit for up.
func (m *model) offerStops() {
	stop := func(mode steer.StopMode) func() {
		return func() { m.request(steer.Request{Verb: steer.Stop, Mode: mode}) }
	}
	var choices []choice
	if !m.client.InProcess {
		choices = append(choices, choice{"d", "Detach: leave, and let the run go on", func() { m.command("detach") }})
	}
	if p := m.run.Current(); p != nil && p.Batch < p.Batches && !m.run.Controls.QuitAfterBatch {
		choices = append(choices, choice{"b", "Stop once this batch has ended, handlers and all", m.toggleLastBatch})
	}
	m.menu = &menu{color: paint.Red, title: "Stop the run?", ofRun: true, hints: "ctrl-c also kills  esc back", choices: append(choices,
		choice{"s", "Stop after the running tasks", stop(steer.Drain)},
		choice{"a", "Stop, and run the always blocks", stop(steer.Cleanup)},
		choice{"K", "Kill now, on the hosts too", stop(steer.Kill)},
		choice{"ctrl+c", "", stop(steer.Kill)},
	)}
}

func (m *model) leaveFor(next Next, hosts []string) func() {
	return func() {
		m.ending = Ending{Next: next, Hosts: hosts}
		m.then(tea.Quit)
	}
}

func (m *model) canResume() bool {
	return m.run.Over && m.client != nil && m.client.Role >= steer.Steers && m.run.Undone != nil && m.run.Undone.Command != ""
}

func (m *model) canRunAgain() bool {
	return m.run.Over && m.client != nil && m.client.Repeatable
}

func (m *model) continueOrResume() {
	switch {
	case !m.run.Over:
		m.command("continue")
	case m.canResume():
		m.confirm("Resume the run where it stopped? Finished tasks are not sent again.", m.leaveFor(Resumed, nil))
	default:
		m.say(paint.Dim, "The run has ended, and there is nothing to resume.")
	}
}

func (m *model) offerAgain() {
	if !m.canRunAgain() {
		m.say(paint.Dim, "A run can be started again once it has ended, from the terminal that started it.")
		return
	}
	choices := []choice{{"a", "For all its hosts", m.leaveFor(Again, nil)}}
	if hosts := m.unfinishedHosts(); len(hosts) > 0 {
		choices = append(choices, choice{"f", "For the " + mark.Count(len(hosts), "host") + " that did not finish: " + event.Names(hosts), m.leaveFor(Again, hosts)})
	}
	m.menu = &menu{color: paint.Orange, title: "Run it again from the start, with its files read anew?", hints: "esc back", choices: choices, closesOnAnyKey: true}
}

func (m *model) unfinishedHosts() (hosts []string) {
	for _, failure := range m.run.Failures() {
		hosts = append(hosts, failure.Host.Name)
	}
	if m.run.Undone != nil {
		for _, u := range m.run.Undone.Undone {
			hosts = append(hosts, u.Hosts...)
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

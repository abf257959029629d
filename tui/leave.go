package tui

import (
	"fmt"
	"maps"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"playhead/runner/event"
	"playhead/runner/state"
	"playhead/runner/steer"
	"playhead/tui/internal/mark"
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

func (m *model) leaveFor(next Next, hosts []string) func() {
	return func() {
		m.ending = Ending{Next: next, Hosts: hosts}
		m.then(tea.Quit)
	}
}

func (m *model) canResume() bool {
	switch {
	case !m.run.Over || m.run.Info.Plan:
		return false
	case m.client == nil:
		return m.playback.resumable
	}
	wasCutOff := m.run.Exit == nil && m.run.Info.Number > 0
	return m.client.Role >= steer.Steers && (wasCutOff || m.run.Undone != nil && m.run.Undone.Command != "")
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

func (m *model) canRunAgain() bool {
	return m.run.Over && m.client != nil && m.client.Repeatable
}

func (m *model) continueOrResume() {
	switch {
	case !m.run.Over && m.client != nil:
		m.command("continue")
	case m.canResume():
		m.confirm("Resume the run where it stopped? Finished tasks are not sent again.", m.leaveFor(Resumed, nil))
	default:
		m.say(paint.Dim, "There is nothing to resume.")
	}
}

func (m *model) offerAgain() {
	if m.staysOnError() {
		m.leaveFor(Retried, nil)()
		return
	}
	if !m.canRunAgain() {
		m.say(paint.Dim, "A run can be started again once it has ended, from the terminal that started it.")
		return
	}
	choices := []choice{{"a", "For all its hosts", m.leaveFor(Again, nil)}}
	if hosts := m.unfinishedHosts(); len(hosts) > 0 {
		choices = append(choices, choice{"f", "For the " + mark.Count(len(hosts), "host") + " that did not finish: " + event.Names(hosts), m.leaveFor(Again, hosts)})
	}
	if m.run.Info.Check && !m.run.Info.Resumed {
		choices = append(choices, choice{"r", "For real, without --check", func() {
			m.confirm("Make the changes on "+allHosts(m.run)+"?", m.leaveFor(ForReal, nil))
		}})
	}
	m.menu = &menu{color: paint.Orange, title: "Run it again from the start, with its files read anew?", choices: choices, closesOnAnyKey: true}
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

func undoQuestion(number int) string {
	return fmt.Sprintf("Look at what undoing run %d would restore? Nothing changes until you approve that.", number)
}

func (m *model) canUndo() bool {
	mayAct := m.client != nil && m.client.Role >= steer.Steers || m.playback != nil && m.playback.undoable
	return mayAct && m.run.Over && !m.run.Info.Check && m.run.Info.Number > 0 && m.run.Count[state.Changed] > 0
}

func (m *model) offerUndo() {
	if !m.canUndo() {
		m.say(paint.Dim, "A run can be undone once it has ended, if it changed something.")
		return
	}
	m.confirm(undoQuestion(m.run.Info.Number), m.leaveFor(Undone, nil))
}

// allHosts names a run's hosts if they are few, and otherwise counts them.
func allHosts(run *state.Run) string {
	const few = 4
	if len(run.Totals) == 0 || len(run.Totals) > few {
		return mark.Count(len(run.Totals), "host")
	}
	return event.Names(slices.Sorted(maps.Keys(run.Totals)))
}

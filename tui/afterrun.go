package tui

import (
	"fmt"
	"maps"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"playhead/runner/event"
	"playhead/runner/state"
	"playhead/runner/steer"
	"playhead/tui/internal/paint"
)

// This file offers what may follow a run that has ended: a resume, another run, or an undo.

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
		choices = append(choices, choice{"f", "For the " + event.Count(len(hosts), "host") + " that did not finish: " + event.Names(hosts), m.leaveFor(Again, hosts)})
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
	mayHaveChanged := m.run.Count[state.Changed] > 0 || m.run.WentBack()
	return mayAct && m.run.Over && !m.run.Info.Check && m.run.Info.Number > 0 && mayHaveChanged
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
		return event.Count(len(run.Totals), "host")
	}
	return event.Names(slices.Sorted(maps.Keys(run.Totals)))
}

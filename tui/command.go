package tui

import (
	"cmp"
	"slices"
	"strings"

	"playhead/runner/console"
	"playhead/runner/event"
	"playhead/runner/lib/lists"
	"playhead/runner/state"
	"playhead/runner/steer"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/panes"
)

const unsteerable = "A recording cannot be steered."

var (
	// These work by the route of the cell under the cursor, wherever its host is now.
	byRoute = strings.Fields("route run ! shell")
	// These let the run go on, so the cursor follows it again.
	releases = strings.Fields("continue next step finish until skip try retry ignore approve")
	// These change nothing.
	looks = strings.Fields("host print why where route watch help breaks")
)

func onlyLooks(text string) bool { return slices.Contains(looks, parsed(text).Command.Name) }

// command runs a line that was typed, about the host under the cursor.
func (m *model) command(text string) {
	line, err := console.Parse(text)
	name := line.Command.Name
	if err != nil {
		name = ""
	}
	switch {
	case name == "host":
		m.selectHost(line.Argument)
	case m.plan != nil:
		m.planCommand(line, text)
	case name == "why" && m.explainPast(text, line.Argument):
	case m.client == nil && name == "why":
		m.say(paint.Dim, "This cell did not read '"+line.Argument+"'. The Variables pane lists what it did.")
	case m.client == nil:
		m.say(paint.Dim, unsteerable)
	case name == "quit" && line.Argument == "":
		m.quit("ctrl+c")
	case name == "detach" && m.client.InProcess:
		m.say(paint.Red, "This run lives in this process, so it cannot go on alone.")
	case name == "shell":
		m.shell()
	default:
		m.prepare(name)
		m.execute(name, m.cellFor(name, line.All), text)
	}
}

func (m *model) prepare(name string) {
	if slices.Contains(releases, name) {
		m.follow = true
		m.tabs.focused = false
		m.tabs.zoomed = false
	}
	m.pausing = name == "pause" && m.run.Stop == nil || m.pausing && name != "continue"
}

// cellFor is what a command is about. On a delegate's column, a command by route goes by a host that visits it.
func (m *model) cellFor(name string, all bool) steer.Cell {
	row, h := m.grid.Cursor().Row, m.grid.Host()
	cell := steer.Cell{Host: h.NameOr("")}
	if row == nil || h == nil || !row.HasCells() || !slices.Contains(byRoute, name) || all && row.Holds == 0 {
		return cell
	}
	if !h.Member() {
		visitor, found := lists.Find(row.Play.Members, func(visitor *state.Host) bool { return slices.Contains(row.Delegates(visitor), h) })
		if !found {
			return cell
		}
		return steer.Cell{Host: visitor.Name, Row: row.IDFor(visitor), Delegate: h.Name}
	}
	cell.Row = row.IDFor(h)
	for _, t := range row.Cell(h).Turns {
		if t.Delegate != nil && row.Cell(h).Hold == nil && (cell.Delegate == "" || t.State.Fatal()) {
			cell.Delegate = t.Delegate.Name
		}
	}
	return cell
}

func (m *model) selectHost(name string) {
	p := m.grid.Play()
	if p == nil {
		return
	}
	byShortName, _ := lists.Find(p.Members, func(h *state.Host) bool { return p.Names(state.Distinct).Of(h) == name })
	h := cmp.Or(p.Host(name), byShortName)
	if h == nil {
		m.say(paint.Red, name+" is not in this play; read its variables with: print hostvars['"+name+"']")
		return
	}
	m.grid.Select(state.Place{Host: h})
	m.hostChosen = true
}

// explainPast answers why for a finished cell, from what it read then. It reports whether it could.
func (m *model) explainPast(text, variable string) bool {
	at := m.grid.HostCursor()
	if at.Cell().Hold != nil {
		return false
	}
	answer, known := panes.Why(m.run, at, variable)
	if known {
		m.showAnswer(&event.Event{Type: event.TypeAnswer, Command: text, Text: answer})
	}
	return known
}

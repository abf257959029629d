package tui

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"playhead/runner"
	"playhead/runner/event"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/panes"
	"playhead/tui/internal/state"
)

var (
	// These speak of the selected host, so the debugger must be told which that is.
	aboutHost = strings.Fields("step finish skip retry ignore where print watch why route preview set arg delegate reload")
	// These need it to be at the stop.
	needHold = strings.Fields("step skip retry ignore preview arg delegate")
	releases = strings.Fields("continue next step finish until skip retry ignore")
)

const unsteerable = "A recording cannot be steered."

// parseCommand gives a line's command by its full name, or "" if there is none such.
func parseCommand(line string) (name, argument string, all bool) {
	line, all = strings.CutPrefix(strings.TrimSpace(line), "all ")
	word, argument, _ := strings.Cut(strings.TrimSpace(line), " ")
	for _, c := range runner.Commands() {
		if word == c.Name || word == c.Short && word != "" {
			name = c.Name
		}
	}
	return name, strings.TrimSpace(argument), all
}

// command gives the debugger a line, about the host under the cursor.
func (m *model) command(line string) {
	name, argument, all := parseCommand(line)
	h := m.grid.Host()
	switch {
	case m.control == nil:
		m.say(paint.Dim, unsteerable)
		return
	case m.run.Over:
		m.say(paint.Dim, "The run has ended. The Variables pane still shows how it left each host.")
		return
	case name == "quit":
		m.offerStops()
		return
	case name == "host":
		if b := m.grid.Play(); b != nil && b.Host(argument) == nil && argument != "" {
			m.say(paint.Red, argument+" is not in this batch; read its variables with: print hostvars['"+argument+"']")
			return
		} else if b != nil {
			m.grid.Select(state.Place{Host: b.Host(argument)})
			m.hostChosen = true
		}
	case all || h == nil || !slices.Contains(aboutHost, name):
	case !h.Member() && name == "set":
		m.say(paint.Red, h.Name+" is only a delegate here; select a host of the play")
		return
	default:
		if _, held := m.run.HeldAt(h.Name); !held && m.run.Stop != nil && slices.Contains(needHold, name) {
			m.say(paint.Red, h.Name+" is not at this stop; select one that is, such as "+m.run.Stop.Selected)
			return
		}
		m.control.Command("host " + h.Name)
	}
	if slices.Contains(releases, name) {
		m.follow, m.tabs.focused = true, false
	}
	m.pausing = name == "pause" && m.run.Stop == nil || m.pausing && name != "continue"
	m.control.Command(line)
}

func (m *model) togglePause() {
	if m.run.Holding() > 0 && m.run.Stop != nil || m.pausing {
		m.command("continue")
	} else {
		m.command("pause")
	}
}

// spec names a row to the debugger. Gathering facts has the place of its play, so it goes by its name.
func spec(row *state.Row) string {
	if row.Pos.Line == 0 || row.Pos == row.Play.Pos {
		return row.Name
	}
	return row.Pos.String()
}

func (m *model) until() {
	row := m.grid.Cursor().Row
	if row == nil || !row.IsAhead() {
		m.say(paint.Red, "No host is still to come to this row. Select one that is ahead.")
		return
	}
	m.command("until " + spec(row))
}

func (m *model) toggleBreak() {
	pos, row := m.viewer().Line().Pos, m.grid.Cursor().Row
	switch {
	case m.tabs.focused && m.viewer().Kind == panes.Source && pos.Line > 0:
		m.toggleSpec(pos.String(), nil)
	case row == nil:
	case row.Kind == event.RowFlush || row.Kind == event.RowIncluded:
		m.say(paint.Dim, "Choose one of the tasks inside it.")
	default:
		m.toggleSpec(spec(row), row)
	}
}

// toggleSpec deletes the breakpoint that has this spec or is on this row, or else sets one.
func (m *model) toggleSpec(spec string, row *state.Row) {
	for _, b := range m.run.Breaks {
		if b.Spec == spec || row != nil && m.run.BreaksAt(b, row) {
			m.command("delete " + strconv.Itoa(b.Number))
			return
		}
	}
	m.command("break " + spec)
}

func (m *model) edit() {
	at := state.Place{Row: m.grid.Cursor().Row, Host: m.grid.Host()}
	if at.Row == nil || at.Row.Pos.File == "" {
		return
	}
	pos := panes.Fault(at)
	if !filepath.IsAbs(pos.File) {
		pos.File = filepath.Join(m.run.Info.Dir, pos.File)
	}
	editor := newProgram(cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi"), "+"+strconv.Itoa(max(1, pos.Line)), pos.File)
	m.lend(editor, func(err error) {
		if err != nil {
			m.say(paint.Red, "The editor failed, so nothing was reloaded: "+err.Error())
		} else {
			m.command("reload")
		}
	})
}

func (m *model) answer(text string) { m.control.Answer(text) }

func onlyLooks(line string) bool {
	name, _, _ := parseCommand(line)
	return slices.Contains(strings.Fields("host print why where route watch help breaks"), name)
}

func (m *model) quit(key string) {
	switch {
	case m.tabs.helping:
		m.tabs.helping = false
	case m.control == nil || m.run.Over:
		m.then(tea.Quit)
	case key == "ctrl+c" || !m.typing.isStray():
		m.offerStops()
	}
}

// offerStops asks how to stop. Killing takes a capital, because k is also the habit for up.
func (m *model) offerStops() {
	stop := func(mode runner.StopMode) func() {
		return func() {
			m.control.Stop(mode)
			m.leaving, m.run.Questions = true, nil
		}
	}
	m.menu = &menu{color: paint.Red, title: "Stop the run?", hints: "ctrl-c also kills  esc back", choices: []choice{
		{"s", "Stop after the running tasks", stop(runner.Drain)},
		{"a", "Stop, and run the always blocks", stop(runner.Cleanup)},
		{"K", "Kill now, on the hosts too", stop(runner.Kill)},
		{"ctrl+c", "", stop(runner.Kill)},
	}}
}

func command(line string) func(*model, string) {
	return deliberate(func(m *model, _ string) { m.command(line) })
}

// onCell is for a key that acts on the stop under the cursor. A capital, or the fleet's column, takes all its hosts.
func onCell(verb, warning string) func(*model, string) {
	return deliberate(func(m *model, key string) {
		at, line, who := m.grid.Cursor(), verb, m.grid.Host().NameOr("")
		all := key != strings.ToLower(key) || at.Host == nil && warning != ""
		if all {
			line, who = "all "+verb, "every stopped host"
		}
		switch {
		case at.Row == nil || at.Row.Holds == 0 || !all && at.Row.Cell(m.grid.Host()).Hold == nil:
			m.say(paint.Red, "Nothing is stopped under the cursor.")
		case warning == "":
			m.command(line)
		default:
			m.confirm(warning+" for "+who+"?", func() { m.command(line) })
		}
	})
}

func steeringKeys() []binding {
	return []binding{
		{steering, "space", "Space", "Pause, or continue.", deliberate(plain((*model).togglePause))},
		{steering, "c", "c", "Continue.", command("continue")},
		{steering, "n", "n", "Next: run this task on all its hosts.", command("next")},
		{steering, "s", "s", "Step: run it, or one item, for the selected host.", onCell("step", "")},
		{steering, "o", "o", "Finish this include, import or role.", onCell("finish", "")},
		{steering, "u", "u", "Run until the selected row.", deliberate(plain((*model).until))},
		{steering, "b", "b", "Set or clear a breakpoint on the selected row, or source line.", deliberate(plain((*model).toggleBreak))},
		{steering, "F", "F", "Stop on every failure, or no longer.", deliberate(plain(func(m *model) { m.toggleSpec("failed", nil) }))},
		{steering, "r R", "r R", "Retry on the selected host, or on all that are stopped.", onCell("retry", "")},
		{steering, "x X", "x X", "Skip, likewise. It takes Enter.", onCell("skip", "Skip the task")},
		{steering, "i I", "i I", "Ignore the failure, likewise. It takes Enter.", onCell("ignore", "Ignore the failure and go on")},
		{steering, "p", "p", "Preview what the task would change.", onCell("preview", "")},
		{steering, "e", "e", "Edit the task in $VISUAL or $EDITOR, and reload it.", deliberate(plain((*model).edit))},
		{steering, "a", "a", "Go back to the run's question.", plain(func(m *model) { m.question.aside = false })},
	}
}

package tui

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"playhead/runner"
	"playhead/runner/event"
	"playhead/tui/internal/paint"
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
	h := m.grid.Cursor().Host
	switch {
	case m.control == nil:
		m.say(paint.Dim, unsteerable)
		return
	case m.run.Over:
		m.say(paint.Dim, "The run has ended. The Variables pane still shows how it left each host.")
		return
	case name == "quit":
		m.quitting = true
		return
	case name == "host":
		if b := m.grid.Batch(); b != nil && b.Host(argument) == nil && argument != "" {
			m.say(paint.Red, argument+" is not in this batch; read its variables with: print hostvars['"+argument+"']")
			return
		} else if b != nil {
			m.grid.Select(state.Place{Host: b.Host(argument)})
		}
	case all || h == nil || !slices.Contains(aboutHost, name):
	case !h.Member && name == "set":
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
		m.follow, m.inPane = true, false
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
	if row.Pos.Line == 0 || row.Pos == row.Batch.Pos {
		return row.Name
	}
	return row.Pos.String()
}

func (m *model) until() {
	if row := m.grid.Cursor().Row; row != nil {
		m.command("until " + spec(row))
	}
}

func (m *model) toggleBreak() {
	pos, row := m.viewer().Line().Pos, m.grid.Cursor().Row
	switch {
	case m.inPane && m.pane == paneSource && pos.Line > 0:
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
		if b.Spec == spec || row != nil && slices.Contains(b.Rows, row.ID) {
			m.command("delete " + strconv.Itoa(b.Number))
			return
		}
	}
	m.command("break " + spec)
}

type edited struct {
	row *state.Row
	err error
}

func (m *model) edit(string) tea.Cmd {
	row := m.grid.Cursor().Row
	if row == nil || row.Pos.File == "" {
		return nil
	}
	path := row.Pos.File
	if !filepath.IsAbs(path) {
		path = filepath.Join(m.run.Info.Dir, path)
	}
	editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi")
	m.editing.Store(true)
	m.screen.close()
	program := exec.Command("/bin/sh", "-c", editor+` "$@"`, editor, "+"+strconv.Itoa(max(1, row.Pos.Line)), path)
	return tea.ExecProcess(program, func(err error) tea.Msg { return edited{row, err} })
}

func (m *model) afterEdit(e edited) {
	i := slices.IndexFunc(e.row.Batch.Members(), func(h *state.Host) bool { return e.row.Cell(h).Hold != nil })
	switch {
	case e.err != nil:
		m.say(paint.Red, "The editor failed, so nothing was reloaded: "+e.err.Error())
	case i < 0:
		m.say(paint.Dim, "No host is stopped at this task, so the run keeps it as it was. Stop there and use :reload.")
	default:
		if e.row.Cell(m.grid.Cursor().Host).Hold == nil {
			m.grid.Select(state.Place{Host: e.row.Batch.Machines[i]})
		}
		m.command("reload")
	}
}

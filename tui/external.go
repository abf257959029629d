package tui

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"playhead/runner/event"
	"playhead/runner/lib/lists"
	"playhead/runner/steer"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/panes"
)

// terminalReturned says that the terminal is ours again.
type terminalReturned struct {
	err  error
	then func(error) // may be nil
}

// runOnTerminal gives the terminal to another program until it ends. The run goes on meanwhile.
func (w *window) runOnTerminal(work terminalTask, then func(error)) {
	w.screen.inOtherProgram.Store(true)
	w.screen.close()
	w.then(tea.Exec(work, func(err error) tea.Msg { return terminalReturned{err, then} }))
}

// reclaim opens the screen again, or quits if the terminal is gone.
func (w *window) reclaim(r terminalReturned) {
	if r.then == nil && w.screen.inOtherProgram.Load() { // the process was continued along with the program that has the terminal
		return
	}
	w.screen.inOtherProgram.Store(false)
	if w.screen.open() != nil {
		w.then(tea.Quit)
	} else if r.then != nil {
		r.then(r.err)
	}
}

// suspend does what the terminal would on Ctrl-Z. With no shell to come back from, the signal does nothing.
func (w *window) suspend() {
	w.screen.close()
	_ = syscall.Kill(0, syscall.SIGTSTP)
	w.after(200*time.Millisecond, terminalReturned{})
}

// program is a command line of the operator's, to be run on the terminal.
func program(line string, args ...string) *exec.Cmd {
	command := exec.Command("/bin/sh", append([]string{"-c", line + ` "$@"`, line}, args...)...)
	command.Stdin = os.Stdin
	command.Stdout = os.Stdout
	command.Stderr = os.Stderr
	return command
}

// pageText is the pane's page as harmless text.
func (m *model) pageText() string {
	return paint.Theme{Bare: true}.Print(m.viewer().Page().Unwrapped())
}

func (m *model) page() {
	pager := program(cmp.Or(os.Getenv("PAGER"), "less"))
	pager.Stdin = strings.NewReader(m.pageText())
	m.runOnTerminal(pager.Run, func(err error) {
		if err != nil {
			m.say(paint.Red, "The pager failed; name another in $PAGER: "+err.Error())
		}
	})
}

// copyShown copies the pane's line if the pane has the keys, and otherwise all that it says of the cell.
func (m *model) copyShown() {
	if m.tabs.focused {
		m.copy("the line", m.viewer().Line().Value())
	} else {
		m.copy("the "+m.viewer().Name+" pane", m.pageText())
	}
}

func (m *model) copyCommand() {
	var command string
	if row := m.grid.Cursor().Row; row != nil {
		for _, t := range row.Cell(m.grid.Host()).Outcomes(row.Play) {
			if command == "" || t.State.Fatal() {
				command = t.Command()
			}
		}
	}
	if command == "" {
		m.say(paint.Dim, "This cell has no command.")
		return
	}
	m.copy("the command", command)
}

// copy asks the terminal to, which works over SSH too. A host's control characters are left out.
func (m *model) copy(what, text string) {
	lines := lists.Map(paint.Lines(text), func(line string) paint.Line { return paint.Line{{Text: line}} })
	m.screen.write(ansi.SetSystemClipboard(strings.TrimSuffix(paint.Theme{Bare: true}.Print(lines), "\n")))
	m.say(paint.Blue, "Copied "+what+", "+event.Count(len(lines), "line")+".")
}

// editor opens a place, whose file may be named relative to dir.
func editor(dir string, pos event.Pos) *exec.Cmd {
	if !filepath.IsAbs(pos.File) {
		pos.File = filepath.Join(dir, pos.File)
	}
	return program(cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi"), "+"+strconv.Itoa(max(1, pos.Line)), pos.File)
}

// placeToEdit has no file if there is none.
func (m *model) placeToEdit() event.Pos {
	at := m.grid.HostCursor()
	switch line := m.viewer().Line(); {
	case m.failedToLoad():
		return m.loadProblem().Pos
	case m.tabs.focused && line.Pos.Line > 0:
		return line.Pos
	case at.Row == nil || m.run.Info.AdHoc:
		return event.Pos{}
	}
	return panes.ErrorPos(at)
}

func (m *model) edit() {
	pos := m.placeToEdit()
	if pos.File == "" {
		m.say(paint.Dim, "There is no file to edit here.")
		return
	}
	m.runOnTerminal(editor(m.run.Info.Dir, pos).Run, func(err error) {
		switch {
		case err != nil:
			m.say(paint.Red, "The editor failed, so nothing was reloaded: "+err.Error())
		case m.plan != nil:
			m.replan()
		case !m.run.Over:
			m.command("reload")
		default:
			m.offerMove(steer.Move{Jump: true})
		}
	})
}

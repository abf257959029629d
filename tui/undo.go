package tui

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"playhead/runner/event"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
	"playhead/tui/internal/panes"
)

// undoChoice is the screen on which an undo is approved. It is the run's question, with a page and keys of its own.
type undoChoice struct {
	viewer  *pane.Viewer
	chosen  int
	decided map[int]bool // by group, whether it is to be restored
}

// isChoosingUndo reports whether that screen is shown.
func (m *model) isChoosingUndo() bool {
	return m.question.visible && m.isAsking() && m.run.Questions[0].Kind == event.AsksToUndo && m.run.Undo != nil
}

func (m *model) drawUndo(c paint.Canvas, f pane.Focus) {
	u := &m.undo
	if u.viewer == nil {
		u.decided = map[int]bool{}
		u.viewer = &pane.Viewer{Kind: &pane.Kind{Name: "Undo", Make: func(f pane.Focus) pane.Page {
			return panes.UndoPage(m.run.Undo, f.Width, u.chosen, u.decided)
		}}}
	}
	u.viewer.Load(f)
	u.viewer.Draw(c, false)
}

func (m *model) drawUndoHeader(c paint.Canvas) {
	undo := m.run.Undo
	c.Put(0, 0, paint.Orange.Badge("UNDO"), paint.Plain.Strong(fmt.Sprintf(" run %d   ", undo.Run)), paint.Yellow.Text(undo.Heading()))
	c.Repeat(0, c.W, 1, paint.Rule.Text("─"))
}

const undoHints = "y restore these  Y restore all  x leave these  ←→ other group  ↑↓ scroll  ? help  q cancel"

func undoingKeys() []binding {
	return []binding{
		{undoing, "y", "y", "Restore the selected path on its hosts. The undo begins once each has had its answer.", unlessPasted(func(m *model, _ string) { m.decideUndo(true) })},
		{undoing, "x", "x", "Leave it as it is.", unlessPasted(func(m *model, _ string) { m.decideUndo(false) })},
		{undoing, "Y", "Y", "Restore all but those that were left, and begin.", unlessPasted(plain((*model).approveUndo))},
		{undoing, "left h shift+tab right l tab", "← →", "Select another path.", keyPair("left h shift+tab", (*model).moveInUndo)},
		{undoing, "up k down j", "↑ ↓", "Scroll.", keyPair("up k", func(m *model, by int) { m.undo.viewer.Scroll(by) })},
		{undoing, "pgup pgdown", "PgUp PgDn", "Scroll by a page.", keyPair("pgup", func(m *model, by int) { m.undo.viewer.Scroll(by * (m.height - 4)) })},
		{undoing, "q ctrl+c", "q", "Cancel, with nothing restored.", plain(func(m *model) { m.answer("n") })},
	}
}

// undoKey reports whether it has dealt with the key. The help has its own.
func (m *model) undoKey(name string) bool {
	if name == "?" || name == "ctrl+z" || m.tabs.helping {
		return false
	}
	for _, b := range undoingKeys() {
		if slices.Contains(strings.Fields(b.keys), name) && m.undo.viewer != nil {
			b.do(m, name)
		}
	}
	return true
}

func (m *model) moveInUndo(by int) {
	groups := max(1, len(m.run.Undo.Restores))
	m.undo.chosen = (m.undo.chosen + by + groups) % groups
	m.undo.viewer.Reset()
}

func (m *model) decideUndo(restore bool) {
	u := &m.undo
	u.decided[u.chosen] = restore
	if len(u.decided) >= len(m.run.Undo.Restores) {
		m.approveUndo()
		return
	}
	for isDecided := true; isDecided; _, isDecided = u.decided[u.chosen] {
		m.moveInUndo(1)
	}
}

func (m *model) approveUndo() {
	var numbers []string
	leavesAny := false
	for i := range max(1, len(m.run.Undo.Restores)) {
		if restore, isDecided := m.undo.decided[i]; isDecided && !restore {
			leavesAny = true
		} else {
			numbers = append(numbers, strconv.Itoa(i+1))
		}
	}
	switch {
	case numbers == nil:
		m.answer("n")
	case leavesAny:
		m.answer("y " + strings.Join(numbers, " "))
	default:
		m.answer("y")
	}
}

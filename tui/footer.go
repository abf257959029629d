package tui

import (
	"strings"

	"playhead/runner/event"
	"playhead/runner/state"
	"playhead/runner/steer"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
	"playhead/tui/internal/panes"
)

// footer gives the lines above the hints: a notice, and a menu, a prompt or the run's question. They take their room
// from the grid and the pane, and cover nothing.
func (m *model) footer(width, most int) []pane.Line {
	var page pane.Page
	width -= 3
	page.Say(width, nil, m.statusLine)
	page.Lines = page.Lines[:min(len(page.Lines), 2)]
	if m.plan != nil {
		page.Lines = append(page.Lines, m.commandLines()...)
	}
	switch {
	case m.menu != nil:
		m.menu.add(&page, width)
	case m.prompt != nil:
		m.addPrompt(&page, width)
	case m.isChoosingUndo():
	case m.question.visible:
		m.addQuestion(&page, width)
	case m.showsUndone():
		page.Lines = append(m.undone(), page.Lines...)
	}
	return page.Lines[max(0, len(page.Lines)-most):]
}

// roomForUndone is the least height at which what the run leaves stays in view while the operator looks around.
const roomForUndone = 30

func (m *model) showsUndone() bool {
	return m.run.Undone != nil && !m.run.Info.AdHoc && !m.undoneRead && m.comparison == nil && !m.tabs.focused && !m.tabs.helping && m.tabs.shown.Kind != panes.Console
}

// undone gives as much as fits of what the run leaves. The Console pane has all of it.
func (m *model) undone() []pane.Line {
	most := max(4, m.height/6)
	var page pane.Page
	panes.AddUndoneBriefly(&page, m.width-pane.Margin, m.run)
	page.Lines[0].Text = append(page.Lines[0].Text, paint.Dim.Text("   9 shows all of it, esc hides it"))
	return page.Lines[:min(len(page.Lines), most)]
}

// drawFooterLines draws them above the canvas's last line, which is for the hints.
func drawFooterLines(c paint.Canvas, lines []pane.Line) {
	last := c.H - 1
	for i, line := range lines {
		y := last - len(lines) + i
		c.Shade(0, c.W, y, paint.Band)
		c.Put(1, y, line.Text.Cut(c.W-2)...)
	}
	c.Shade(0, c.W, last, paint.Band)
}

func (m *model) drawFooter(c paint.Canvas, lines []pane.Line) {
	drawFooterLines(c, lines)
	last := c.H - 1
	right := c.W - 1
	if f := m.grid.Filter(); f != nil {
		right = c.PutRight(right, last, paint.Line{paint.Yellow.Text("/" + f.Source)}.Cut(c.W/4)) - 1
	}
	c.Put(1, last, hintLine(m.hints(), right-1)...)
}

// hints gives the keys that matter now, each followed by what it does, with two spaces between them.
func (m *model) hints() string {
	switch {
	case m.menu != nil:
		return m.menu.allHints()
	case m.prompt != nil && m.prompt.kind == commanding && strings.HasPrefix(m.prompt.String(), "!"):
		return "enter run  tab on all hosts  ↑ recall  esc back"
	case m.prompt != nil && m.prompt.kind == commanding && strings.HasPrefix(m.prompt.String(), "all !"):
		return "enter run  tab on one host  ↑ recall  esc back"
	case m.prompt != nil && m.prompt.kind == commanding:
		return "enter run  tab complete  ↑ recall  esc back"
	case m.prompt != nil:
		return "enter find  esc back"
	case m.isChoosingUndo() && !m.tabs.helping:
		return undoHints
	case m.question.hasKeys() && m.question.menu != nil:
		return "enter do it  ↑↓ select  esc look around  ctrl-c stop the run"
	case m.question.hasKeys() && !m.isChoosingUndo():
		return "enter answer  ↑↓ move  tab pane  esc look around  ctrl-c stop the run"
	case m.chooser() != nil:
		return m.chooser().hints()
	case m.tabs.helping:
		return "↑↓ scroll  esc back"
	case m.isReviewing() && !m.run.Controls.Review:
		return "c continue  x skip these  ←→ other group  t by host  esc grid  q stop"
	case m.isReviewing() && m.review.row.Play.Batch < m.review.row.Play.Batches:
		return "y approve these  Y approve all  A later batches too  x skip these  ←→ other group  t by host  esc grid  q stop"
	case m.isReviewing():
		return "y approve these  Y approve all  x skip these  ←→ other group  t by host  esc grid  q stop"
	case m.tabs.focused && m.viewer().Search() != "" && !m.viewer().Narrows:
		return "n next match  N previous  y copy  esc back"
	case m.tabs.focused && m.client != nil && m.viewer().Line().Pos.Line > 0:
		return "↑↓ move  enter open  e edit  / search  y copy  v pager  Z zoom  ←→ host  tab pane  esc back"
	case m.tabs.focused:
		return "↑↓ move  enter open  / search  y copy  v pager  Z zoom  ←→ host  tab pane  esc back"
	case m.question.visible:
		return "a answer  tab pane  / find  ? help  q quit"
	}
	return m.runHints() + "  ? help  q quit"
}

func (m *model) runHints() string {
	browse := "tab pane  / find  t turn"
	if row := m.grid.Cursor().Row; row != nil && row.HasChildren() {
		browse = "enter fold  " + browse
	}
	switch {
	case m.plan != nil:
		return m.planHints()
	case m.comparison != nil:
		return "] next difference  enter open  " + browse
	case m.playback != nil && m.playback.watching():
		return "space hold  , back  " + browse
	case m.playback != nil:
		return m.resumeAndUndoHints() + "space play  , back  . forward  ] trouble  +- speed  " + browse
	case m.staysOnError():
		return "e edit  A try again"
	case m.run.Over:
		return m.endHints() + browse
	case m.client.Role == steer.Watches:
		return "f follow  " + browse
	case m.run.Stop != nil:
		return m.stopHints()
	case m.isInTimedPause():
		return "w end the pause  space pause  b break  " + browse
	case !m.follow:
		return "f follow  space pause  b break  " + browse
	case m.run.Current() != nil && m.run.Current().Straggler(m.clock()) == m.grid.Cursor():
		return "space pause  C cancel  ! command  S shell  " + browse
	}
	return "space pause  b break  " + browse
}

func (m *model) resumeAndUndoHints() (hints string) {
	if m.canResume() {
		hints = "c resume  "
	}
	if m.canUndo() {
		hints += "U undo  "
	}
	return hints
}

func (m *model) endHints() string {
	hints := m.resumeAndUndoHints()
	switch {
	case m.canRunAgain() && m.run.Info.Check:
		hints += "A run again, or for real  "
	case m.canRunAgain():
		hints += "A run again  "
	}
	if m.run.Info.Check && m.run.Count[state.Changed] > 0 {
		hints += "] next change  "
	} else if m.run.Exit == nil || *m.run.Exit != event.ExitOK {
		hints += "] trouble  S shell  "
	}
	if m.client != nil && m.client.Role >= steer.Steers {
		return hints + "! command  ⌫ back  . run from here  "
	}
	return hints + "! command  "
}

func (m *model) stopHints() string {
	at, hold := m.grid.Cursor(), m.selectedHold()
	try := "r try again  "
	if at.Row != nil && at.Row.Holds > 1 && at.Host != nil {
		try += "R all  "
	}
	switch {
	case m.underReview() != nil:
		return "a back to the review  tab pane  : command"
	case hold == nil || at.Row.Holds == 0:
		return "f to the stop  u run to here  b break  c continue  tab pane  / find"
	case hold.Cause == event.InFlight:
		return "r send again  x skip  ! command  S shell  : more"
	case hold.After && hold.Status.Failure() || hold.Problem != nil:
		return try + "! command  S shell  e edit  i ignore  D drop  c continue  : more"
	case hold.Cause == event.Tried:
		return "c continue  n next  " + try + "! command  S shell  : more"
	}
	return "n next  s step  c continue  ⌫ back  b break  : command  tab pane  / find"
}

// hintLine lays out as many hints as fit, and always the last two.
func hintLine(hints string, width int) paint.Line {
	var line paint.Line
	for hint := range strings.SplitSeq(hints, "  ") {
		key, does, _ := strings.Cut(hint, " ")
		line = append(line, paint.Blue.Strong(key), paint.Dim.Text(" "+does+"  "))
	}
	for len(line) > 4 && line.Width()-2 > width {
		line = append(line[:len(line)-6], line[len(line)-4:]...)
	}
	return line
}

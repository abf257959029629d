package tui

import (
	"time"

	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
	"playhead/tui/internal/panes"
)

const (
	headerHeight   = 2
	wideScreen     = 170 // from which the pane goes beside the grid
	companionLeast = 12  // lines
)

// area is a rectangle of the screen.
type area struct{ x, y, w, h int }

func (a area) of(c paint.Canvas) paint.Canvas { return c.Rows(a.y, a.h).Columns(a.x, a.w) }

func (a area) holds(x, y int) bool { return x >= a.x && x < a.x+a.w && y >= a.y && y < a.y+a.h }

// areas is where the parts of the last frame were. The pane's first line has the tabs.
type areas struct{ grid, pane area }

func (m *model) draw() paint.Canvas {
	c := paint.NewCanvas(m.width, m.height)
	if isTooSmall(c) {
		return c
	}
	clock := m.clock()
	footer := m.footer(c.W, c.H/2)
	body := area{0, headerHeight, c.W, c.H - headerHeight - len(footer) - 1}
	m.areas = areas{}
	switch {
	case m.tabs.helping:
		m.areas.pane = area{0, body.y - 1, body.w, body.h + 1}
		m.tabs.help.Load(m.focus(body.w, clock))
		m.tabs.help.Draw(body.of(c), false)
	case m.failedToLoad():
		m.drawProblem(body.of(c), m.focus(body.w, clock))
	case m.isChoosingUndo():
		m.drawUndo(body.of(c), m.focus(body.w, clock))
	case m.isReviewing():
		m.drawReview(body.of(c), m.focus(body.w, clock))
	default:
		m.drawBody(c, body, clock)
	}
	m.drawHeader(c, clock)
	m.drawFooter(c, footer)
	return c
}

// isTooSmall says so on the canvas.
func isTooSmall(c paint.Canvas) bool {
	if c.W >= 40 && c.H >= 10 {
		return false
	}
	c.Put(0, 0, paint.Dim.Text("The window is too small."))
	return true
}

// drawProblem shows why there is no grid. That is the only pane, and there is no moving into it.
func (m *model) drawProblem(c paint.Canvas, f pane.Focus) {
	if chooser := m.chooser(); chooser != nil {
		chooser.viewer.Load(f)
		chooser.draw(c.Rows(c.H/3, c.H))
		c = c.Rows(0, c.H/3)
	}
	m.tabs.shown = m.tabs.viewer(panes.Console)
	m.tabs.focused, m.tabs.zoomed = false, false
	m.tabs.shown.Load(f)
	m.tabs.shown.Draw(c, false)
}

func (m *model) drawBody(c paint.Canvas, body area, clock time.Duration) {
	side := min(max(body.w/3, m.tabs.widthInFull()), 100)
	var f pane.Focus
	switch {
	case m.tabs.zoomed:
		f = m.load(body.w, clock)
		m.areas = areas{pane: body}
	case body.w >= wideScreen && !m.run.Info.AdHoc && m.grid.CanShrink(body.w, side):
		m.areas = areas{area{0, body.y, body.w - side - 1, body.h}, area{body.w - side, body.y, side, body.h}}
		m.grid.Height(m.areas.grid.w, m.steadyHeight()-1, body.h, clock)
		f = m.load(side, clock)
		for y := range body.h {
			c.Put(m.areas.grid.w, body.y+y, paint.Rule.Text("│"))
		}
	default:
		f = m.stack(body, clock)
	}
	if !m.tabs.zoomed {
		m.grid.Draw(m.areas.grid.of(c))
	}
	in := m.areas.pane.of(c)
	if chooser := m.chooser(); chooser != nil {
		chooser.draw(in)
		return
	}
	m.tabs.draw(in, f)
	if used := m.tabs.shown.Height() + 2; m.areas.pane.x > 0 && in.H-used >= companionLeast {
		m.areas.pane.h = used
		m.drawCompanion(in.Rows(used, in.H), f)
	}
	m.tabs.shown.Draw(in.Rows(1, m.areas.pane.h-1), m.tabs.focused)
}

// steadyHeight is the body's height without a notice or a prompt, so that those do not change which rows are shown.
func (m *model) steadyHeight() int {
	height := m.height - headerHeight - 1
	if m.showsUndone() {
		height -= len(m.undone())
	}
	if m.plan != nil {
		height--
	}
	return height
}

// drawCompanion fills the room that the pane leaves beside the grid with the task's source, or else its route.
func (m *model) drawCompanion(c paint.Canvas, f pane.Focus) {
	companion := m.tabs.viewer(panes.Source)
	if companion == m.tabs.shown {
		companion = m.tabs.viewer(panes.Route)
	}
	companion.Load(f)
	companion.Page().Title = nil
	c.Repeat(0, c.W, 0, paint.Rule.Text("─"))
	c.Put(1, 0, paint.Dim.Text(" "+companion.Name+" "))
	companion.Draw(c.Rows(1, c.H), false)
}

// stack puts the pane below the grid. It takes only the height that it needs, and while both need more, the larger
// share goes to the one that has the keys.
func (m *model) stack(body area, clock time.Duration) pane.Focus {
	const tabsAndAir = 2
	steady := m.steadyHeight()
	wanted := m.grid.Height(body.w, steady-steady*2/5-1, body.h, clock)
	f := m.load(body.w, clock)
	share := body.h * 2 / 5
	if m.tabs.focused {
		share = body.h * 3 / 4
	}
	paneHeight := min(max(m.tabs.shown.Height(), 2), max(share, body.h-wanted-tabsAndAir, 2)) + 1
	gridHeight := min(wanted+1, body.h-paneHeight)
	if m.chooser() != nil { // it stays in its place while the grid changes
		gridHeight = body.h * 3 / 5
	}
	m.areas = areas{area{0, body.y, body.w, gridHeight}, area{0, body.y + gridHeight, body.w, body.h - gridHeight}}
	return f
}

func (m *model) focus(width int, clock time.Duration) pane.Focus {
	f := pane.Focus{Place: m.grid.Cursor(), Sample: m.grid.Host(), Run: m.run, Width: width - pane.Margin, Clock: clock}
	if m.lookups != nil {
		f.Live, m.lookups.runVersion = m.lookups, runVersion{stops: m.run.Stops, fixes: len(m.run.Fixes), over: m.run.Over}
		if p := m.run.Current(); p != nil && p.At != nil {
			m.lookups.runVersion.row = p.At.IDFor(nil)
		}
		if m.plan != nil {
			m.lookups.task = m.selectedTask()
		}
	}
	return f
}

// load makes the page of the pane that this frame shows.
func (m *model) load(width int, clock time.Duration) pane.Focus {
	f := m.focus(width, clock)
	m.tabs.pick(f)
	m.viewer().Load(f)
	return f
}

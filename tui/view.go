package tui

import (
	"strconv"
	"strings"

	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
	"playhead/tui/internal/state"
)

const headerHeight = 2

func (m *model) draw() paint.Canvas {
	c := paint.NewCanvas(m.width, m.height)
	if c.W < 40 || c.H < 10 {
		c.Put(0, 0, paint.Dim.Text("The window is too small."))
		return c
	}
	clock := m.clock()
	m.drawHeader(c, clock)

	body := c.H - headerHeight - 2 // less the tabs and the footer
	limit := body - max(body*2/5, 3)
	if m.inPane {
		limit = max(body/4, 4)
	}
	air := min(c.H/30, 1)
	gridHeight := min(limit-air, max(m.grid.Height(c.W, limit, clock)+1-air, body/4))
	m.gridTop, m.tabsTop = headerHeight, headerHeight+gridHeight+air
	if m.helping {
		m.tabsTop = headerHeight - 1
	} else {
		m.grid.Draw(c.Rows(m.gridTop, gridHeight))
		m.drawTabs(c)
	}
	m.drawPane(c.Rows(m.tabsTop+1, c.H-m.tabsTop-2), pane.Focus{Place: m.grid.Cursor(), Run: m.run, Width: c.W - pane.Margin, Clock: clock})
	m.drawFooter(c)
	return c
}

func (m *model) drawPane(c paint.Canvas, f pane.Focus) {
	if m.asked != nil {
		f.Live, m.asked.moment = m.asked, moment{stops: m.run.Stops, mends: len(m.run.Mends), over: m.run.Over}
		if b := m.run.Current(); b != nil && b.At != nil {
			m.asked.moment.row = b.At.ID
		}
	}
	subject := f.Place
	switch {
	case m.helping || m.pane == paneTiming || m.pane == paneConsole:
		subject = state.Place{}
	case m.pane == paneVariables:
		subject.Row = nil
	}
	m.viewer().Load(f, subject)
	m.viewer().Draw(c, m.inPane && !m.helping)
}

func (m *model) drawTabs(c paint.Canvas) {
	rule := paint.Faint.Text("─")
	if m.inPane {
		rule.Fg = paint.Blue
	}
	c.Repeat(0, c.W, m.tabsTop, rule)
	gap := 1
	if c.W < 96 {
		gap = 0
		c.Shade(0, c.W, m.tabsTop, paint.Band)
	}
	x := gap
	m.tabEnds = m.tabEnds[:0]
	for i, viewer := range m.panes[:paneHelp] {
		name, color := viewer.Name, paint.Dim
		if n := len(m.run.Hazards); i == paneHazards && n > 0 {
			name, color = name+" "+strconv.Itoa(n), paint.Orange
		}
		if c.W < 80 && i != m.pane {
			name = name[:3]
		}
		tab := color.Text(" " + name + " ")
		if i == m.pane {
			tab = max(color, paint.Blue).Badge(name)
		}
		x = c.Put(x, m.tabsTop, tab) + gap
		m.tabEnds = append(m.tabEnds, x)
	}
}

func (m *model) drawFooter(c paint.Canvas) {
	y := c.H - 1
	c.Shade(0, c.W, y, paint.Band)
	switch p := m.activePrompt(); {
	case m.quitting:
		var page pane.Page
		for _, ending := range endings {
			page.Add(paint.Blue.Strong(ending.key+"    "), paint.Plain.Text(ending.help))
		}
		page.Add(paint.Blue.Strong("esc  "), paint.Dim.Text("Go back"))
		drawDialog(c, paint.Red, "Stop the run?", page, 48)
		c.Put(1, y, hintLine([]string{"ctrl-c", "also kills"}, c.W)...)
	case p != nil && p.sign == answering:
		var page pane.Page
		question, width := m.run.Questions[0], min(c.W-8, 100)
		page.Say(width, nil, paint.Plain.Text(strings.TrimRight(question.Text, ": \n")))
		page.Space()
		page.Add(p.line(width, question.Private)...)
		drawDialog(c, paint.Yellow, "The run asks", page, width)
		hints := []string{"enter", "answer", "esc", "stop the run"}
		if question.Private {
			hints = append(hints, "", "what you type is not shown")
		}
		c.Put(1, y, hintLine(hints, c.W)...)
	case p != nil:
		above := []paint.Line{m.advice()}
		if p.fault != "" {
			above = nil
			for _, line := range paint.Lines(p.fault) {
				for _, part := range paint.Wrap(line, c.W-2) {
					above = append(above, paint.Line{paint.Red.Text(part)})
				}
			}
		}
		c.Rows(y-len(above), len(above)).Clear()
		for i, line := range above {
			c.Shade(0, c.W, y-len(above)+i, paint.Band)
			c.Put(1, y-len(above)+i, line.Cut(c.W-2)...)
		}
		c.Put(1, y, p.line(c.W-2, false)...)
	case m.toast != nil:
		c.Put(1, y, m.toast.Cut(c.W-2)...)
	default:
		right := c.W - 1
		if f := m.grid.Filter(); f != nil {
			right = c.PutRight(right, y, paint.Line{paint.Yellow.Text("/" + f.Source)}.Cut(c.W/3)) - 1
		}
		c.Put(1, y, hintLine(m.hints(), right-1)...)
	}
}

// drawDialog draws a box at the foot of the screen, so that the grid stays in view.
func drawDialog(c paint.Canvas, color paint.Color, title string, page pane.Page, width int) {
	lines := page.Lines[max(0, len(page.Lines)-(c.H-5)):]
	width = min(width+4, c.W-2)
	left, top := (c.W-width)/2, c.H-len(lines)-3
	c.Rows(top-1, len(lines)+3).Clear()
	for y, corners := range map[int][2]string{top: {"╭", "╮"}, top + len(lines) + 1: {"╰", "╯"}} {
		c.Put(left, y, color.Text(corners[0]+strings.Repeat("─", width-2)+corners[1]))
	}
	c.Put(left+2, top, color.Strong(" "+title+" "))
	for i, line := range lines {
		c.Put(left, top+1+i, color.Text("│"))
		c.Put(left+2, top+1+i, line.Text.Cut(width-4)...)
		c.Put(left+width-1, top+1+i, color.Text("│"))
	}
}

// hints gives pairs of a key and a word, for the keys that matter now.
func (m *model) hints() []string {
	var hints string
	hold := m.selectedHold()
	switch {
	case m.helping:
		return []string{"↑↓", "scroll", "esc", "back"}
	case m.searching():
		hints = "↑↓ move enter fold / search esc back"
	case m.inPane:
		hints = "↑↓ move enter open ←→ host tab pane esc back"
	case m.tape != nil:
		hints = "space play , back . forward ! failure +- speed tab pane / filter"
	case m.run.Over:
		hints = "enter open tab pane ] trouble / filter t turn"
	case m.run.Stop == nil:
		hints = "space pause b break tab pane / filter t turn"
		if !m.follow {
			hints = "f follow " + hints
		}
	case hold != nil && hold.After && hold.Status.Failure():
		hints = "r retry i ignore e edit c continue : command tab pane"
		if m.run.Holding() > 1 {
			hints = strings.Replace(hints, "retry", "retry R all", 1)
		}
	default:
		hints = "n next s step c continue b break : command tab pane / filter"
	}
	return strings.Fields(hints + " ? help q quit")
}

// hintLine lays out as many hints as fit, and always the last two.
func hintLine(hints []string, width int) paint.Line {
	var line paint.Line
	for i := 0; i < len(hints); i += 2 {
		line = append(line, paint.Blue.Strong(hints[i]), paint.Dim.Text(" "+hints[i+1]+"  "))
	}
	for len(line) > 4 && line.Width()-2 > width {
		line = append(line[:len(line)-6], line[len(line)-4:]...)
	}
	return line
}

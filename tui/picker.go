package tui

import (
	"io"
	"os/signal"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"playhead/runner/history"
	"playhead/runner/lib/textwidth"
	"playhead/tui/internal/paint"
)

var stateColors = map[history.State]paint.Color{
	history.OK: paint.Green, history.Stopped: paint.Orange, history.CutOff: paint.Orange, history.Failed: paint.Red,
	history.Running: paint.Cyan, history.Paused: paint.Yellow,
}

// Listed is one line of the list of runs.
type Listed struct {
	Number    int
	State     history.State
	Resumable bool
	Columns   []string
}

func (l Listed) isLive() bool { return l.State == history.Running || l.State == history.Paused }

// Action is what the operator chose to do with a run.
type Action int

// The actions.
const (
	Leave Action = iota
	Open
	Attach
	Resume
	Diff // of one run with the one before it, or of two
)

// Picked is an action, and the numbers of its runs, the earlier first.
type Picked struct {
	Action Action
	Runs   []int
}

// brief is how many columns always fit. The others are said again for the selected run.
const brief = 4

type picker struct {
	headings   []string
	runs       []Listed
	at, top    int
	marked     int  // a run's number
	resuming   bool // it waits for Enter
	statusLine string
	picked     Picked

	screen        *screen
	theme         paint.Theme
	background    backgroundReply
	width, height int
}

// Pick shows a table of runs, with the cursor on one number if it is there, until the operator chooses.
func Pick(headings []string, runs []Listed, number int, out io.Writer) (Picked, error) {
	p := &picker{headings: headings, runs: runs, screen: &screen{}, theme: themeFor(out)}
	p.at = max(0, slices.IndexFunc(runs, func(r Listed) bool { return r.Number == number }))
	signals := endingSignals()
	defer signal.Stop(signals)
	err := p.screen.run(p, signals, out)
	return p.picked, err
}

func (*picker) Init() tea.Cmd { return nil }
func (*picker) View() string  { return "" }

func (p *picker) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		p.width = msg.Width
		p.height = msg.Height
		p.screen.shown = nil
	case tea.MouseMsg:
		p.move(wheelStep(msg))
	case tea.KeyMsg:
		for _, key := range eachKey(msg) {
			if !p.background.read(key, &p.theme) && !key.Paste && p.key(key.String()) {
				return p, tea.Quit
			}
		}
	}
	p.screen.paint(p.draw().Render(p.theme))
	return p, nil
}

func (p *picker) move(by int) {
	if by != 0 {
		p.at, p.resuming = min(max(p.at+by, 0), len(p.runs)-1), false
	}
}

// key reports whether the choice is made.
func (p *picker) key(name string) bool {
	run, resuming := p.runs[p.at], p.resuming
	p.statusLine = ""
	p.resuming = false
	p.picked = Picked{Runs: []int{run.Number}}
	switch name {
	case "q", "ctrl+c", "esc":
		return !resuming
	case "enter":
		p.picked.Action = Open
		if resuming {
			p.picked.Action = Resume
		} else if run.isLive() {
			p.picked.Action = Attach
		}
	case "r":
		p.resuming = run.Resumable
		if !run.Resumable {
			p.statusLine = "This run cannot be resumed."
		}
	case " ":
		if p.marked == run.Number {
			p.marked = 0
		} else {
			p.marked = run.Number
		}
	case "d":
		p.picked.Action = Diff
		if p.marked != 0 && p.marked != run.Number {
			p.picked.Runs = []int{min(p.marked, run.Number), max(p.marked, run.Number)}
		}
	case "up", "k":
		p.move(-1)
	case "down", "j":
		p.move(1)
	case "pgup":
		p.move(-p.pageLines())
	case "pgdown":
		p.move(p.pageLines())
	case "g":
		p.move(-far)
	case "G":
		p.move(far)
	}
	return p.picked.Action != Leave
}

func (p *picker) pageLines() int { return max(1, p.height-3) }

func (p *picker) draw() paint.Canvas {
	c := paint.NewCanvas(p.width, p.height)
	widths := make([]int, len(p.headings))
	for i, heading := range p.headings {
		widths[i] = len(heading)
		for _, run := range p.runs {
			widths[i] = max(widths[i], min(textwidth.Of(run.Columns[i]), max(min(c.W*2/5, c.W-58), 16)))
		}
	}
	// The last colour is for all further columns.
	row := func(y int, columns []string, colors ...paint.Color) {
		x := 3
		for i, text := range columns {
			c.Put(x, y, paint.Line{colors[min(i, len(colors)-1)].Text(text)}.Cut(min(widths[i], c.W-x))...)
			x += widths[i] + 2
		}
	}
	row(0, p.headings, paint.Dim)
	lines := p.pageLines()
	p.top = min(max(p.top, p.at+1-lines), p.at)
	for i, run := range p.runs[p.top:min(len(p.runs), p.top+lines)] {
		if p.top+i == p.at {
			c.Shade(0, c.W, i+1, paint.Spot)
		}
		if run.Number == p.marked {
			c.Put(1, i+1, paint.Orange.Strong("●"))
		}
		row(i+1, run.Columns, paint.Blue, stateColors[run.State], paint.Plain)
	}
	c.Put(1, c.H-2, paint.Dim.Text(paint.CutStart(strings.Join(p.runs[p.at].Columns[brief:], "   "), c.W-2)))
	c.Shade(0, c.W, c.H-1, paint.Band)
	c.Put(1, c.H-1, p.hints()...)
	return c
}

func (p *picker) hints() paint.Line {
	run, hints := p.runs[p.at], "enter open"
	switch {
	case p.statusLine != "":
		return paint.Line{paint.Red.Text(p.statusLine)}
	case p.resuming:
		return append(paint.Line{paint.Orange.Strong("Go on with run " + run.Columns[0] + " on its hosts?  ")}, hintLine("enter do it  esc back", p.width)...)
	case run.isLive():
		hints = "enter attach"
	case run.Resumable:
		hints += "  r resume"
	}
	if p.marked != 0 && p.marked != run.Number {
		hints += "  d compare with ●"
	} else {
		hints += "  d compare with the run before"
	}
	return hintLine(hints+"  space mark  q quit", p.width)
}

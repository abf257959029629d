package tui

import (
	"io"
	"os/signal"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"playhead/runner/lib/textwidth"
	"playhead/tui/internal/paint"
)

// Standing is how a run stands, which decides its colour and what can be done with it.
type Standing int

// The standings.
const (
	Succeeded Standing = iota
	Unfinished
	Failed
	Going
	Waiting
)

// Listed is one line of the list of runs.
type Listed struct {
	Number    int
	Standing  Standing
	Resumable bool
	Columns   []string
}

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
	headings []string
	runs     []Listed
	at, top  int
	marked   int  // a run's number
	resuming bool // it waits for Enter
	toast    string
	picked   Picked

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
		p.width, p.height, p.screen.shown = msg.Width, msg.Height, nil
	case tea.MouseMsg:
		p.move(map[tea.MouseButton]int{tea.MouseButtonWheelUp: -1, tea.MouseButtonWheelDown: 1}[msg.Button])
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
	p.toast, p.resuming, p.picked = "", false, Picked{Runs: []int{run.Number}}
	switch name {
	case "q", "ctrl+c", "esc":
		return !resuming
	case "enter":
		p.picked.Action = Open
		if resuming {
			p.picked.Action = Resume
		} else if run.Standing >= Going {
			p.picked.Action = Attach
		}
	case "r":
		p.resuming, p.toast = run.Resumable, "This run cannot be resumed."
	case " ":
		p.marked = map[bool]int{true: run.Number}[p.marked != run.Number]
	case "d":
		p.picked.Action = Diff
		if p.marked != 0 && p.marked != run.Number {
			p.picked.Runs = []int{min(p.marked, run.Number), max(p.marked, run.Number)}
		}
	default:
		page := p.height - 3
		p.move(map[string]int{"up": -1, "k": -1, "down": 1, "j": 1, "pgup": -page, "pgdown": page, "g": -far, "G": far}[name])
	}
	return p.picked.Action != Leave
}

func (p *picker) draw() paint.Canvas {
	c := paint.NewCanvas(p.width, p.height)
	widths := make([]int, len(p.headings))
	for i, heading := range p.headings {
		widths[i] = len(heading)
		for _, run := range p.runs {
			widths[i] = max(widths[i], min(textwidth.Of(run.Columns[i]), max(min(c.W*2/5, c.W-58), 16)))
		}
	}
	row := func(y int, columns []string, color func(int) paint.Color) {
		x := 3
		for i, text := range columns {
			c.Put(x, y, paint.Line{color(i).Text(text)}.Cut(min(widths[i], c.W-x))...)
			x += widths[i] + 2
		}
	}
	row(0, p.headings, func(int) paint.Color { return paint.Dim })
	lines := max(1, c.H-3)
	p.top = min(max(p.top, p.at+1-lines), p.at)
	for i, run := range p.runs[p.top:min(len(p.runs), p.top+lines)] {
		if p.top+i == p.at {
			c.Shade(0, c.W, i+1, paint.Spot)
		}
		if run.Number == p.marked {
			c.Put(1, i+1, paint.Orange.Strong("●"))
		}
		standing := []paint.Color{paint.Green, paint.Orange, paint.Red, paint.Cyan, paint.Yellow}[run.Standing]
		row(i+1, run.Columns, func(column int) paint.Color { return map[int]paint.Color{0: paint.Blue, 1: standing}[column] })
	}
	c.Put(1, c.H-2, paint.Dim.Text(paint.CutStart(strings.Join(p.runs[p.at].Columns[brief:], "   "), c.W-2)))
	c.Shade(0, c.W, c.H-1, paint.Band)
	c.Put(1, c.H-1, p.hints()...)
	return c
}

func (p *picker) hints() paint.Line {
	run, hints := p.runs[p.at], "enter open"
	switch {
	case p.resuming:
		return append(paint.Line{paint.Orange.Strong("Go on with run " + run.Columns[0] + " on its hosts?  ")}, hintLine("enter do it  esc back", p.width)...)
	case run.Standing >= Going:
		hints = "enter attach"
	case run.Resumable:
		hints += "  r resume"
	}
	if p.marked != 0 && p.marked != run.Number {
		hints += "  d compare with ●"
	} else {
		hints += "  d compare with the run before"
	}
	return append(hintLine(hints+"  space mark  q quit", p.width), paint.Red.Text(p.toast))
}

package tui

import (
	"strings"
	"sync/atomic"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"playhead/runner/event"
	"playhead/tui/internal/console"
	"playhead/tui/internal/diff"
	"playhead/tui/internal/grid"
	"playhead/tui/internal/hazards"
	"playhead/tui/internal/mark"
	"playhead/tui/internal/output"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
	"playhead/tui/internal/result"
	"playhead/tui/internal/route"
	"playhead/tui/internal/source"
	"playhead/tui/internal/state"
	"playhead/tui/internal/timing"
	"playhead/tui/internal/variables"
)

// The panes, in the order of their tabs. Help has no tab.
const (
	paneRoute = iota
	paneResult
	paneOutput
	paneDiff
	paneVariables
	paneSource
	paneHazards
	paneTiming
	paneConsole
	paneHelp
)

type model struct {
	control Control // nil in a replay
	inbox   *inbox
	tape    *tape // nil in a live run
	run     *state.Run
	asked   *questions
	theme   paint.Theme

	grid    *grid.Grid
	panes   []*pane.Viewer
	pane    int
	inPane  bool // the pane has the keys
	helping bool
	follow  bool

	prompt   *prompt
	history  map[string][]string // by the prompt's sign
	quitting bool                // the ways to stop are on offer
	leaving  bool                // one was chosen
	pausing  bool
	toast    paint.Line
	editing  atomic.Bool

	background backgroundReply
	screen     *screen

	width, height int
	gridTop       int
	tabsTop       int
	tabEnds       []int
	frame         string
	beating       bool
}

type (
	arrived struct{} // events wait in the inbox
	beat    struct{}
)

func newModel(control Control, theme paint.Theme) *model {
	m := &model{control: control, run: state.New(), theme: theme, screen: &screen{}, follow: true, history: map[string][]string{}}
	m.grid = grid.New(m.run)
	m.panes = []*pane.Viewer{
		{Name: "Route", Make: route.Page},
		{Name: "Result", Make: result.Page, Settles: true},
		{Name: "Output", Make: output.Page, Settles: true},
		{Name: "Diff", Make: diff.Page, Settles: true},
		{Name: "Variables", Make: variables.Page},
		{Name: "Source", Make: source.Page},
		{Name: "Hazards", Make: hazards.Page},
		{Name: "Timing", Make: timing.Page},
		{Name: "Console", Make: console.Page},
		{Name: "Help", Make: m.helpPage},
	}
	if control == nil {
		m.tape = &tape{speed: 1}
	} else {
		m.asked = newQuestions(control)
	}
	return m
}

func (m *model) Init() tea.Cmd {
	return m.listen
}

// frameTime spaces the frames that events cause. With those of mark.Beat, there are at most 30 a second.
const frameTime = 50 * time.Millisecond

// listen leaves the events in the inbox, where Show finds them if the screen has closed meanwhile.
func (m *model) listen() tea.Msg {
	m.inbox.await(frameTime)
	return arrived{}
}

func (m *model) View() string { return m.frame }

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var next []tea.Cmd
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
		m.screen.shown = nil
	case arrived:
		d := m.inbox.next()
		if m.take(d); !d.closed {
			next = append(next, m.listen)
		}
		if m.run.Over && m.control != nil && (m.leaving || len(m.run.Batches) == 0) {
			return m, tea.Quit
		}
	case beat:
		m.beating = false
		m.play()
	case reply:
		m.asked.settle(msg)
	case edited:
		if m.editing.Store(false); m.screen.open() != nil {
			return m, tea.Quit
		}
		m.afterEdit(msg)
	case tea.KeyMsg:
		next = m.keys(msg)
	case tea.MouseMsg:
		m.mouse(msg)
	}
	m.frame = m.draw().Render(m.theme)
	m.screen.paint(m.frame)
	if m.moving() && !m.beating {
		m.beating = true
		next = append(next, tea.Tick(mark.Beat, func(time.Time) tea.Msg { return beat{} }))
	}
	return m, tea.Batch(append(next, m.asked.send()...)...)
}

// moving reports whether the screen changes with time alone. While it does not, nothing is drawn.
func (m *model) moving() bool {
	if m.tape != nil && !m.tape.watching() {
		return m.tape.playing
	}
	return !m.run.Over && m.run.Stop == nil && len(m.run.Questions) == 0
}

func (m *model) clock() time.Duration {
	switch {
	case m.tape != nil && m.tape.playing:
		return m.run.Clock(m.tape.now)
	case !m.moving():
		return m.run.Clock(m.run.Latest)
	}
	return m.run.Clock(time.Now())
}

// take folds new events, unless a replay's playhead is elsewhere.
func (m *model) take(d delivery) {
	if m.tape != nil {
		atEnd := m.tape.at == len(m.tape.events)
		m.tape.events, m.tape.closed = append(m.tape.events, d.events...), d.closed
		if atEnd {
			m.seek(len(m.tape.events))
		}
		return
	}
	m.advance(d.events, d.closed)
	for _, e := range d.events {
		if e.whole != nil {
			m.notice(e.whole)
		}
	}
}

// advance folds events, and moves the cursor as an operator would want.
func (m *model) advance(events []*packed, last bool) {
	stops, over := m.run.Stops, m.run.Over
	for _, e := range events {
		e.foldInto(m.run)
	}
	if last {
		m.run.End()
	}
	if m.follow && m.run.Stop == nil && !over {
		m.catchUp()
	}
	if m.run.Stop != nil || m.run.Over {
		m.pausing = false
	}
	if m.run.Stop != nil && m.run.Stops != stops {
		m.showStop()
	}
	if m.run.Over && !over {
		m.quitting = false
		m.showEnd()
	}
}

// catchUp moves the cursor to where the run is, or if hosts go at their own pace, to where the selected one is.
func (m *model) catchUp() {
	b := m.run.Current()
	if b == nil || b.At == nil {
		return
	}
	if h := m.grid.Cursor().Host; !b.InStep() && m.grid.Batch() == b && h != nil && h.At != nil {
		m.grid.Follow(h.At)
	} else {
		m.grid.Follow(b.At)
	}
}

func (m *model) showStop() {
	place, ok := m.run.HeldAt(m.run.Stop.Selected)
	if !ok {
		return
	}
	m.grid.Select(place)
	switch hold := place.Row.Cell(place.Host).Hold; {
	case m.inPane || m.pane == paneConsole && hold.Reason == "step":
	case place.Row.Hazards > 0 && hold.Reason != "step":
		m.pane = paneHazards
	case hold.After || hold.Problem != nil:
		m.pane = paneResult
	}
}

func (m *model) showEnd() {
	if n := len(m.run.Log); m.run.Exit == nil && n > 0 {
		m.say(paint.Orange, m.run.Log[n-1].Message) // why the events stop short
	}
	if !m.follow || m.inPane {
		return
	}
	if failures := failures(m.run); len(failures) > 0 {
		m.grid.Select(failures[0])
		m.pane = paneResult
	}
	if n := len(m.run.Log); n > 0 && m.run.Log[n-1].Type == event.TypeError {
		m.pane = paneConsole
	}
}

// notice tells the operator of an event that the grid does not show.
func (m *model) notice(e *event.Event) {
	switch {
	case e.Type == event.TypeNotice:
		m.say(paint.Yellow, e.Message)
	case e.Type != event.TypeAnswer:
	case e.Problem != nil && e.Problem.Hint == "" && m.fitsFooter(e.Problem.Message):
		m.say(paint.Red, e.Problem.Message)
	case e.Problem == nil && !e.Private && !strings.HasPrefix(e.Command, "watch") && m.fitsFooter(e.Text):
		m.say(paint.Blue, e.Text)
	default:
		m.pane = paneConsole
		m.panes[paneConsole].Move(1 << 30)
	}
}

func (m *model) fitsFooter(text string) bool {
	return !strings.Contains(text, "\n") && paint.Width(text) < m.width-2
}

// say shows a line in the footer until the next key.
func (m *model) say(color paint.Color, text string) {
	text, _, _ = strings.Cut(text, "\n")
	m.toast = paint.Line{color.Text(text)}
}

func (m *model) viewer() *pane.Viewer {
	if m.helping {
		return m.panes[paneHelp]
	}
	return m.panes[m.pane]
}

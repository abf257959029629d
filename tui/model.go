package tui

import (
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"playhead/runner/state"
	"playhead/tui/internal/grid"
	"playhead/tui/internal/mark"
	"playhead/tui/internal/paint"
)

type model struct {
	window
	client     *client // nil in a replay
	inbox      *inbox
	playback   *playback // nil in a live run
	run        *state.Run
	lookups    *lookups
	comparison *comparison // nil unless two runs are compared
	plan       *planning   // nil unless a plan is shown

	grid       *grid.Grid
	follow     bool // the cursor goes with the run
	hostChosen bool // but the operator has picked its host
	tabs       tabs

	prompt     *prompt
	history    map[promptKind][]string
	question   question
	review     review
	undo       undoChoice
	pressedAt  time.Time // of the last key; the terminal's own replies do not count
	alerted    alert
	lastTimes  lastTimes
	progress   float64 // the furthest that the bar has been, from 0 to 1
	leaving    bool    // the run was told to stop
	ending     Ending
	pausing    bool
	undoneRead bool

	areas   areas
	frame   string
	ticking bool
}

type (
	arrived struct{} // events wait in the inbox
	tick    struct{}
	redraw  struct{}
)

func newModel(client *client, theme paint.Theme) *model {
	m := &model{client: client, run: state.New(), window: window{theme: theme}, follow: true, history: map[promptKind][]string{}}
	m.grid = grid.New(m.run)
	m.tabs = newTabs(m.helpPage)
	if client == nil {
		m.playback = &playback{speed: 1}
	} else {
		m.lookups = newLookups(client)
	}
	return m
}

func (m *model) Init() tea.Cmd {
	if m.plan != nil {
		return nil
	}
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
	switch msg := msg.(type) {
	case arrived:
		m.receive()
	case tick:
		m.ticking = false
		m.play()
		m.followStraggler()
		if time.Since(m.saidAt) > messageLife {
			m.clearStatus()
		}
	case planned:
		m.takePlan(msg)
	case lastTimes:
		m.lastTimes = msg
	case introduced:
		m.client.id = int(msg)
	case reply:
		m.lookups.settle(msg)
	case done:
		m.settle(msg)
	case tea.KeyMsg:
		m.keys(msg)
		defer m.typing.rest()
	case tea.MouseMsg:
		m.mouse(msg)
	default:
		m.update(msg)
	}
	m.updateQuestion()
	m.frame = m.draw().Render(m.theme)
	m.screen.paint(m.frame)
	m.callOperator()
	if m.moving() && !m.ticking {
		m.ticking = true
		m.after(mark.Beat, tick{})
	}
	m.then(m.lookups.send())
	return m, m.takeCommands()
}

func (m *model) receive() {
	d := m.inbox.next()
	m.take(d)
	if !d.closed {
		m.then(m.listen)
	}
	if m.run.Over && m.client != nil && (m.leaving || len(m.run.Plays) == 0 && !m.staysOnError()) {
		m.then(tea.Quit)
	}
}

// moving reports whether the screen changes with time alone. While it does not, nothing is drawn.
func (m *model) moving() bool {
	if m.playback != nil && !m.playback.watching() {
		return m.playback.playing
	}
	return m.plan == nil && !m.run.Over && m.run.Stop == nil && len(m.run.Questions) == 0
}

func (m *model) clock() time.Duration {
	switch {
	case m.playback != nil && m.playback.playing:
		return m.run.Clock(m.playback.now)
	case !m.moving():
		return m.run.Clock(m.run.Latest)
	}
	return m.run.Clock(time.Now())
}

// take folds new events, unless a replay's playhead is elsewhere.
func (m *model) take(d delivery) {
	if m.playback != nil {
		atEnd := m.playback.at == len(m.playback.events) && !m.playback.held
		m.playback.events, m.playback.closed = append(m.playback.events, d.events...), d.closed
		if atEnd {
			m.seek(len(m.playback.events))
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

// messageLife is how long a line stays above the hints while the run is at work.
const messageLife = 10 * time.Second

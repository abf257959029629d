package tui

import (
	"io"
	"os/signal"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"playhead/tui/internal/paint"
)

// window is what the home screen and a run's screen have in common: the terminal, a menu and a status line.
type window struct {
	screen        screen
	theme         paint.Theme
	background    backgroundReply
	width, height int

	typing     typing
	menu       *menu
	statusLine paint.Span // without text if there is none
	saidAt     time.Time
	later      []tea.Cmd
}

// show takes over the terminal until the model quits, or a signal comes.
func (w *window) show(m tea.Model, out io.Writer) error {
	signals := endingSignals()
	defer signal.Stop(signals)
	return w.screen.run(m, signals, out)
}

// update takes the messages that are about the terminal.
func (w *window) update(msg tea.Msg) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		w.width, w.height = msg.Width, msg.Height
		w.screen.shown = nil
	case terminalReturned:
		w.reclaim(msg)
	}
}

// then has Bubble Tea run a command once this message has been handled.
func (w *window) then(command tea.Cmd) { w.later = append(w.later, command) }

func (w *window) after(wait time.Duration, msg tea.Msg) {
	w.then(tea.Tick(wait, func(time.Time) tea.Msg { return msg }))
}

// takeCommands is for the end of Update.
func (w *window) takeCommands() tea.Cmd {
	commands := w.later
	w.later = nil
	return tea.Batch(commands...)
}

// say shows a line above the hints until the next key, or until the run has moved on.
func (w *window) say(color paint.Color, text string) {
	w.statusLine = color.Text(text)
	w.saidAt = time.Now()
}

func (w *window) clearStatus() { w.statusLine = paint.Span{} }

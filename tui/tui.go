// Package tui shows a run as a live grid of hosts and tasks, with panes that explain the selected cell.
//
// What it shows is a fold over the run's events, so a recording opens in the same screen as a live run.
package tui

import (
	"io"
	"os"
	"os/signal"

	"github.com/muesli/termenv"
	"golang.org/x/term"

	"playhead/runner"
	"playhead/runner/event"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/state"
)

// Control steers a live run. *runner.Run is one.
type Control interface {
	Command(line string)
	Answer(text string)
	Stop(runner.StopMode)
	Variables(host string, path []string) ([]event.Variable, error)
	Route(row int, host string) (*event.Route, error)
}

// Show takes over the terminal until the operator leaves, then writes the failures, the mends and the recap
// to out. It returns the run's exit status, or 1 if the events ended without one.
//
// With a control, Show reads events to their end, and a signal or a lost terminal kills the run. With none it
// is a replay: the operator can move back and forth through the events, and leave before they end.
func Show(events <-chan event.Event, control Control, out io.Writer) (exit int, err error) {
	signals := endingSignals()
	defer signal.Stop(signals)

	m := newModel(control, themeFor(out))
	m.inbox = collect(events)
	if m.awaitScreen(signals) {
		err = m.screen.run(m, signals, out)
	}
	if control != nil && !m.run.Over {
		control.Stop(runner.Kill)
		for !m.run.Over {
			m.take(m.inbox.next())
		}
	}
	if m.tape != nil {
		m.seek(len(m.tape.events))
	}
	_, _ = io.WriteString(out, m.theme.Print(summary(m.run))) // the terminal may be gone
	if m.run.Exit == nil {
		return 1, err
	}
	return *m.run.Exit, err
}

// awaitScreen leaves the terminal alone until there is something to show, since a program that gives a
// password may need it, and a playbook that does not load deserves only its message.
func (m *model) awaitScreen(signals <-chan os.Signal) bool {
	for len(m.run.Plays)+len(m.run.Questions) == 0 {
		if m.run.Over {
			return false
		}
		select {
		case <-signals:
			return false
		case <-m.inbox.ready:
			m.take(m.inbox.drain())
		}
	}
	return true
}

func themeFor(out io.Writer) paint.Theme {
	terminal := termenv.NewOutput(out)
	theme := paint.Theme{Profile: terminal.EnvColorProfile(), ASCII: !paint.UTF8Locale()}
	if file, ok := out.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		theme.Bare = true
	} else if theme.Profile == termenv.Ascii && !terminal.EnvNoColor() {
		theme.Profile = termenv.ANSI // termenv knows few names of terminals, and nearly all have colour
	}
	return theme
}

func fold(events []event.Event) *state.Run {
	run := state.New()
	for i := range events {
		run.Fold(&events[i])
	}
	return run
}

func foldAll(events <-chan event.Event) *state.Run {
	run := state.New()
	for e := range events {
		run.Fold(&e)
	}
	run.End()
	return run
}

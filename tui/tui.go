// Package tui shows a run as a live grid of hosts and tasks, with panes that explain the selected cell.
//
// What it shows is a fold over the run's events, so a recording opens in the same screen as a live run, and is
// compared or exported from the same state.
package tui

import (
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/muesli/termenv"
	"golang.org/x/term"

	"playhead/runner/event"
	"playhead/runner/history"
	"playhead/runner/state"
	"playhead/runner/steer"
	"playhead/tui/internal/paint"
)

// Live is a run that is still going, as this client holds it.
type Live struct {
	Handle     steer.Handle
	Role       steer.Role
	Repeatable bool // the caller can start it again
	InProcess  bool // the run cannot outlive this process
	FromScreen bool // it was started from another screen, so an error in its files is shown on this one
}

// Next is what the operator wants once the screen has closed.
type Next int

// The ways to leave a live run's screen.
const (
	Left     Next = iota // the run has ended
	Detached             // it goes on
	Resumed              // it has ended, and is to go on from where it stopped
	Again                // it has ended, and is to be run anew
	ForReal              // likewise, and no longer in check mode
	Undone               // it has ended, and is to be taken back
	Retried              // it could not load, and the same command is to be given again
)

// Ending is how a live run's screen closed.
type Ending struct {
	Next   Next
	Exit   int      // the run's status, or 1 if it was lost before it gave one; 0 if it goes on
	Breaks []string // the breakpoints as they stood
	Attach string   // the number of another run, whose screen is to follow
	Hosts  []string // those to run again; nil for all
	Step   bool     // the resumed run is to stop before its first task

	BySignal bool // so no other screen is to follow
}

// Steer takes over the terminal until the operator leaves. If the run has ended by then, it writes the messages,
// the failures, the fixes and the recap to out. The caller closes the handle.
func Steer(live Live, out io.Writer) (Ending, error) {
	signals := endingSignals()
	defer signal.Stop(signals)
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()

	m := newModel(newClient(ctx, live), themeFor(out))
	m.inbox = collect(live.Handle.Subscribe(ctx), &state.Abridger{})
	var err error
	if m.awaitScreen(signals) || m.staysOnError() {
		m.introduce()
		m.then(loadLastTimes(ctx, m.run.Info))
		err = m.screen.run(m, signals, out)
	}
	m.settleRun()
	m.ending.BySignal = m.screen.closedBy() != nil
	if !m.run.Over {
		return Ending{Next: Detached, Attach: m.ending.Attach, BySignal: m.ending.BySignal}, err
	}
	_, _ = io.WriteString(out, m.theme.Print(summary(m.run))) // the terminal may be gone
	m.ending.Exit = event.ExitError
	if m.run.Exit != nil {
		m.ending.Exit = *m.run.Exit
	}
	for _, b := range m.run.Breaks {
		if !b.Own { // an editor's
			m.ending.Breaks = append(m.ending.Breaks, b.Spec)
		}
	}
	return m.ending, err
}

// settleRun ends a run that the screen has closed on, if a signal asked for that or if the run cannot go on alone.
// Nobody chooses to lose a terminal, so then the running tasks may finish.
func (m *model) settleRun() {
	c, cause := m.client, m.screen.closedBy()
	stop := steer.Stop{Mode: steer.Drain}
	switch {
	case m.run.Over:
		return
	case cause != nil && cause != syscall.SIGHUP && (c.Role == steer.Owns || c.InProcess):
		stop.Mode = steer.Kill
	case !c.InProcess:
		return
	}
	_, _ = c.Handle.Do(c.ctx, stop) // it may have ended meanwhile
	for !m.run.Over {
		m.take(m.inbox.next())
	}
}

// Replay shows a recording, in which the operator can move back and forth, and which may still be growing.
// kept is how the store lists it, and is zero for any other file.
func Replay(events <-chan event.Event, kept history.Run, out io.Writer) (ending Ending, err error) {
	signals := endingSignals()
	defer signal.Stop(signals)
	m := newModel(nil, themeFor(out))
	m.inbox = collect(events, &state.Abridger{})
	m.playback.resumable, m.playback.undoable = kept.Resumable, kept.Undoable
	if m.awaitScreen(signals) {
		err = m.screen.run(m, signals, out)
	}
	m.seek(len(m.playback.events))
	_, _ = io.WriteString(out, m.theme.Print(summary(m.run))) // the terminal may be gone
	m.ending.BySignal = m.screen.closedBy() != nil
	return m.ending, err
}

// awaitScreen leaves the terminal alone until there is something to show, since a program that gives a
// password may need it, and a playbook that does not load deserves only its message.
func (m *model) awaitScreen(signals <-chan os.Signal) bool {
	for len(m.run.Plays)+len(m.run.Questions) == 0 {
		if m.run.Over {
			return false
		}
		select {
		case cause := <-signals:
			m.screen.cause.Store(&cause)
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

func foldAll(events <-chan event.Event) *state.Run {
	run := state.New()
	for e := range events {
		run.Fold(&e)
	}
	run.End()
	return run
}

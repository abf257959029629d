package tui

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"sync/atomic"
	"syscall"

	tea "github.com/charmbracelet/bubbletea"
)

// endingSignals catches the signals that close the screen. The caller stops it.
func endingSignals() chan os.Signal {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGQUIT)
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(signals, syscall.SIGHUP)
	}
	return signals
}

var screensShown atomic.Int64

// ScreensShown counts the screens that this process has opened, so that a caller can tell whether a command had one.
func ScreensShown() int64 { return screensShown.Load() }

// run shows a model until it quits, or a signal comes.
func (s *screen) run(m tea.Model, signals <-chan os.Signal, out io.Writer) (err error) {
	s.out = out
	screensShown.Add(1)
	DiscardTyped()
	if err := s.open(); err != nil {
		return err
	}
	defer func() {
		if panicked := recover(); panicked != nil { // so that the run is ended in order, and has its recap
			err = fmt.Errorf("the screen failed: %v\n%s", panicked, debug.Stack())
		}
		s.close()
	}()
	s.write(backgroundQuery)

	program := tea.NewProgram(m, tea.WithOutput(out), tea.WithoutRenderer(), tea.WithoutSignalHandler(), tea.WithoutCatchPanics())
	resized, left := make(chan os.Signal, 1), make(chan struct{})
	resized <- syscall.SIGWINCH
	signal.Notify(resized, syscall.SIGWINCH, syscall.SIGCONT)
	defer signal.Stop(resized)
	defer close(left)
	go func() {
		for {
			select {
			case sig := <-resized:
				if sig == syscall.SIGCONT {
					program.Send(terminalReturned{})
				}
				size := terminalSize()
				program.Send(tea.WindowSizeMsg{Width: size.Columns, Height: size.Rows})
			case sig := <-signals:
				if sig == syscall.SIGTERM || sig == syscall.SIGHUP || !s.inOtherProgram.Load() { // a key's signal is meant for the program that has the terminal
					s.cause.Store(&sig)
					program.Quit()
				}
			case <-left:
				return
			}
		}
	}()
	_, err = program.Run()
	if errors.Is(err, syscall.EIO) {
		return nil
	}
	return err
}

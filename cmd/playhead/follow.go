package main

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/term"

	"playhead/runner"
	"playhead/runner/event"
	"playhead/runner/report"
	"playhead/runner/steer"
	"playhead/templating"
)

// writer is a report that is fed events.
type writer interface {
	Write(event.Event)
	Flush() error
}

func (s *settings) writer() writer {
	if s.ui == "json" {
		return report.NewJSON(os.Stdout)
	}
	forced, _ := templating.Bool(os.Getenv("ANSIBLE_FORCE_COLOR"))
	forbidden, _ := templating.Bool(os.Getenv("ANSIBLE_NOCOLOR"))
	style := report.Style{Colour: (onTerminal(os.Stdout) || forced) && !forbidden && os.Getenv("NO_COLOR") == ""}
	style.Earlier = s.replaying
	style.Beside, style.AsAnsible = s.StdoutCallback && runner.CallbackPrints(s.Options), s.asAnsible
	style.Width, _, _ = term.GetSize(int(os.Stdout.Fd()))
	return report.NewPlain(os.Stdout, os.Stderr, style)
}

// clientKind is what a client without the grid is to its run.
type clientKind int

const (
	observer      clientKind = iota // it answers no question
	guest                           // it answers questions, and a signal ends only the client
	owner                           // a signal stops the run
	scriptedOwner                   // and --commands answers the questions about edits and other runs
)

// follow writes a run's events, asks its questions on the terminal, and gives its exit status. The run goes on
// when its output cannot be written.
func follow(events <-chan event.Event, run steer.Handle, w writer, as clientKind) int {
	if as >= owner {
		signals := make(chan os.Signal, 1)
		signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
		if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
			signal.Notify(signals, syscall.SIGHUP)
		}
		defer signal.Stop(signals)
		go obeySignals(signals, run)
	}
	if state, err := term.GetState(int(os.Stdin.Fd())); err == nil && as > observer {
		defer func() { _ = term.Restore(int(os.Stdin.Fd()), state) }() // a question may have echo off
	}
	asker := &asker{run: run, as: as}
	exit := event.ExitError // if the run's process is lost
	var lost error
	for e := range events {
		w.Write(e)
		if lost == nil && (len(events) == 0 || e.Type == event.TypeQuestion) {
			lost = flush(w)
		}
		asker.handleEvent(e)
		if e.Type == event.TypeEnd {
			exit = *e.Exit
		}
	}
	_ = w.Flush() // what goes to standard error, if the output is lost
	return exit
}

// obeySignals is apart from the writing, which may be blocked by a reader that has paused.
func obeySignals(signals <-chan os.Signal, run steer.Handle) {
	for s := range signals {
		if s == syscall.SIGHUP { // nobody chose to lose the terminal, so what is running may finish
			stop(run, steer.Drain)
		} else {
			stop(run, steer.Kill)
		}
	}
}

func flush(w writer) error {
	err := w.Flush()
	if err != nil {
		fmt.Fprintf(os.Stderr, "[WARNING]: the run goes on without its output: %v\n", err)
	}
	return err
}

package main

import (
	"bufio"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/term"

	"playhead/cmd/playhead/internal/report"
	"playhead/runner"
	"playhead/runner/event"
	"playhead/tui"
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
	forced := os.Getenv("ANSIBLE_FORCE_COLOR")
	style := report.Style{Colour: onTerminal(os.Stdout) || forced != "" && forced != "0" && !strings.EqualFold(forced, "false")}
	style.Colour = style.Colour && os.Getenv("NO_COLOR") == "" && os.Getenv("ANSIBLE_NOCOLOR") == ""
	style.Earlier = s.replaying
	style.Width, _, _ = term.GetSize(int(os.Stdout.Fd()))
	return report.NewPlain(os.Stdout, os.Stderr, style)
}

// follow writes a run's events, asks its questions on the terminal, and gives its exit status. The run goes on
// when its output cannot be written.
func follow(events <-chan event.Event, run *runner.Run, w writer) (exit int) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	defer signal.Stop(signals)
	go obeySignals(signals, run)
	if state, err := term.GetState(int(os.Stdin.Fd())); err == nil {
		defer func() { _ = term.Restore(int(os.Stdin.Fd()), state) }() // a question may have echo off
	}
	var previous event.Type
	var lost error
	for e := range events {
		w.Write(e)
		if lost == nil && (len(events) == 0 || e.Type == event.TypeQuestion) {
			lost = flush(w)
		}
		switch e.Type {
		case event.TypeEnd:
			exit = *e.Exit
		case event.TypeQuestion:
			if previous != event.TypeAnswer { // several debugger commands may be typed at one stop
				tui.DiscardTyped()
			}
			go ask(run, e)
		}
		previous = e.Type
	}
	_ = w.Flush() // what goes to standard error, if the output is lost
	return exit
}

// obeySignals is apart from the writing, which may be blocked by a reader that has paused.
func obeySignals(signals <-chan os.Signal, run *runner.Run) {
	for s := range signals {
		if s == syscall.SIGHUP { // nobody chose to lose the terminal, so what is running may finish
			run.Stop(runner.Drain)
		} else {
			run.Stop(runner.Kill)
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

func ask(run *runner.Run, question event.Event) {
	answer, err := askTerminal(question.Text, question.Private)
	if err != nil {
		run.Stop(runner.Drain)
		return
	}
	run.Answer(answer)
}

var typed = sync.OnceValue(func() *bufio.Reader { return bufio.NewReader(os.Stdin) })

func askTerminal(question string, private bool) (string, error) {
	fmt.Fprint(os.Stderr, report.Harmless(question))
	if private {
		defer fmt.Fprintln(os.Stderr)
		secret, err := term.ReadPassword(int(os.Stdin.Fd()))
		return string(secret), err
	}
	answer, err := typed().ReadString('\n')
	return strings.TrimRight(answer, "\r\n"), err
}

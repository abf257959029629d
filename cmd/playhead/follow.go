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
	return plainWriter()
}

func plainWriter() writer {
	forced := os.Getenv("ANSIBLE_FORCE_COLOR")
	style := report.Style{Colour: onTerminal(os.Stdout) || forced != "" && forced != "0" && !strings.EqualFold(forced, "false")}
	style.Colour = style.Colour && os.Getenv("NO_COLOR") == "" && os.Getenv("ANSIBLE_NOCOLOR") == ""
	style.Width, _, _ = term.GetSize(int(os.Stdout.Fd()))
	return report.NewPlain(os.Stdout, os.Stderr, style)
}

// follow writes a run's events, asks its questions on the terminal, and gives its exit status. A signal kills the
// run, and so does an output that nobody reads any more.
func follow(events <-chan event.Event, run *runner.Run, w writer) (exit int) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer signal.Stop(signals)
	if state, err := term.GetState(int(os.Stdin.Fd())); err == nil {
		defer func() { _ = term.Restore(int(os.Stdin.Fd()), state) }() // a question may have echo off
	}
	for {
		select {
		case <-signals:
			run.Stop(runner.Kill)
		case e, open := <-events:
			if !open {
				return exit
			}
			w.Write(e)
			if e.Type == event.TypeEnd {
				exit = *e.Exit
			}
			if (len(events) == 0 || e.Type == event.TypeQuestion) && w.Flush() != nil {
				run.Stop(runner.Kill)
			}
			if e.Type == event.TypeQuestion {
				go ask(run, e)
			}
		}
	}
}

var typed = sync.OnceValue(func() *bufio.Reader { return bufio.NewReader(os.Stdin) })

func ask(run *runner.Run, question event.Event) {
	fmt.Fprint(os.Stderr, report.Harmless(question.Text))
	var answer string
	var err error
	if question.Private {
		var secret []byte
		secret, err = term.ReadPassword(int(os.Stdin.Fd()))
		answer = string(secret)
		fmt.Fprintln(os.Stderr)
	} else {
		answer, err = typed().ReadString('\n')
	}
	if err != nil {
		run.Stop(runner.Drain)
		return
	}
	run.Answer(strings.TrimRight(answer, "\r\n"))
}

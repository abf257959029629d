package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"

	"playhead/runner/console"
	"playhead/runner/event"
	"playhead/runner/report"
	"playhead/runner/steer"
	"playhead/tui"
)

// asker puts a run's questions on the terminal.
type asker struct {
	run      steer.Handle
	as       clientKind
	previous event.Type

	mu      sync.Mutex // guards the rest
	open    *event.Event
	reading bool
}

func (a *asker) handleEvent(e event.Event) {
	switch {
	case e.Type == event.TypeAnswered:
		a.setOpen(nil)
		return
	case e.Type == event.TypeQuestion && a.isOurs(e):
		if a.previous != event.TypeAnswer && a.previous != event.TypeQuestion || e.Kind != event.AsksCommand { // several commands may be typed at one stop
			tui.DiscardTyped()
		}
		a.setOpen(new(e))
	}
	a.previous = e.Type
}

func (a *asker) isOurs(question event.Event) bool {
	switch {
	case question.Kind == event.AsksCommand:
		return true
	case a.as == guest: // who also sees the questions of the past
		status, _ := a.run.Do(context.Background(), steer.Status{})
		return status.Question == question.Seq
	}
	return a.as == owner || a.as == scriptedOwner && !console.AnswersQuestion(question.Kind)
}

func (a *asker) setOpen(question *event.Event) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.open = question
	switch {
	case question == nil:
	case a.reading: // for a question that another client has answered, and what is typed for that must not answer this
		fmt.Fprint(os.Stderr, "(press Enter for the next question) ")
	default:
		a.reading = true
		go a.read(question)
	}
}

func (a *asker) read(question *event.Event) {
	for {
		answer, err := askTerminal(question.Text, question.Private)
		a.mu.Lock()
		now := a.open
		a.reading = err == nil && now != nil && now != question
		again := a.reading
		a.mu.Unlock()
		switch {
		case again:
			question = now
			continue
		case err != nil && a.as >= owner:
			stop(a.run, steer.Drain)
		case err != nil && question.Kind == event.AsksCommand:
			a.answer(question, "detach")
		case err == nil:
			a.answer(question, answer)
		}
		return
	}
}

func (a *asker) answer(question *event.Event, text string) {
	_, _ = a.run.Do(context.Background(), steer.Answer{Question: question.Seq, Text: text}) // another client may have been quicker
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

package console

import (
	"bufio"
	"context"
	"io"
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/runner/lib/bom"
	"playhead/runner/steer"
)

// Source gives the next command, or false if there is none or ctx has ended first.
type Source func(ctx context.Context) (line string, ok bool)

// Lines reads commands, one a line. A line is read only once it is asked for, and none is lost to a ctx that ends.
func Lines(in io.Reader) Source {
	scanner := bufio.NewScanner(in)
	var reading chan bool
	return func(ctx context.Context) (string, bool) {
		if reading == nil {
			read := make(chan bool, 1)
			go func() { read <- scanner.Scan() }()
			reading = read
		}
		select {
		case ok := <-reading:
			reading = nil
			return scanner.Text(), ok
		case <-ctx.Done():
			return "", false
		}
	}
}

// Prompt asks the client for each command, with a question event.
func Prompt(handle steer.Handle) Source {
	return func(ctx context.Context) (string, bool) {
		reply, err := handle.Do(ctx, steer.Prompt{Text: "(playhead) "})
		return reply.Value, err == nil
	}
}

// Ending says why a script has returned.
type Ending int

// The endings.
const (
	RunEnded Ending = iota
	RanOut          // of commands
	Detached
)

// answers has, by the Kind of a question, the lines that a script answers it with.
var answers = map[string][]string{
	event.AsksAboutEdits:    {"redo", "keep", "stop", "y", "yes", "n", "no"},
	event.AsksAboutOtherRun: {"w", "wait", "g", "go", "go on", "c", "continue"},
}

// AnswersQuestion reports whether a script answers the questions of some Kind.
func AnswersQuestion(kind string) bool { return answers[kind] != nil }

// answer gives a line to the question that the run waits on, if it is one of its answers.
func (c *Console) answer(ctx context.Context, line string) bool {
	line = strings.TrimSpace(bom.Trim(line))
	status, err := c.handle.Do(ctx, steer.Status{})
	if err != nil || !slices.Contains(answers[status.Asks], line) {
		return false
	}
	_, err = c.handle.Do(ctx, steer.Answer{Question: status.Question, Text: line})
	return err == nil
}

// cue is a moment at which the run waits for the script.
type cue struct {
	ctx      context.Context // ends once the run no longer waits there
	question *event.Event    // nil at a stop
}

// cues gives the latest moment that the script has not taken yet, and is closed at the run's end.
func (c *Console) cues(ctx context.Context) <-chan cue {
	out, events := make(chan cue, 1), c.handle.Subscribe(ctx)
	go func() {
		defer close(out)
		passed := func() {}
		defer func() { passed() }()
		for e := range events {
			question := e.Type == event.TypeQuestion && AnswersQuestion(e.Kind)
			if e.Type == event.TypeResume || e.Type == event.TypePlay {
				passed()
			}
			if e.Type != event.TypeStop && !question {
				continue
			}
			passed()
			waiting, cancel := context.WithCancel(ctx)
			passed = cancel
			next := cue{ctx: waiting}
			if question {
				next.question = new(e)
			}
			select {
			case <-out:
			default:
			}
			out <- next
		}
	}()
	return out
}

// AtStops reads commands whenever the run is at a stop, until one lets it go on. With asked, it also answers the
// questions about edits and about other runs.
func (c *Console) AtStops(ctx context.Context, source Source, asked bool) Ending {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for at := range c.cues(ctx) {
		ending, over := RunEnded, false
		switch {
		case at.question == nil:
			ending, over = c.atStop(ctx, at.ctx, source)
		case asked && at.question.Kind == event.AsksAboutOtherRun:
			ending, over = c.readCommands(ctx, at.ctx, source)
		case asked:
			line, _ := source(at.ctx) // no line is no
			_, _ = c.handle.Do(ctx, steer.Answer{Question: at.question.Seq, Text: bom.Trim(line)})
		}
		if over {
			return ending
		}
	}
	return RunEnded
}

func (c *Console) atStop(ctx, stop context.Context, source Source) (ending Ending, over bool) {
	status, err := c.handle.Do(ctx, steer.Status{})
	if err != nil || !status.Settled || stop.Err() != nil {
		return RunEnded, false // it is an old stop, or another client has let it go
	}
	c.ShowWatches(ctx, steer.Cell{Host: c.Selected()})
	return c.readCommands(ctx, stop, source)
}

// readCommands reads until a line lets the run go on.
func (c *Console) readCommands(ctx, stop context.Context, source Source) (ending Ending, over bool) {
	for {
		line, ok := source(stop)
		if !ok {
			return RanOut, stop.Err() == nil
		}
		if c.answer(ctx, line) {
			return RunEnded, false
		}
		switch outcome := c.Execute(ctx, line); {
		case outcome.Detached:
			return Detached, true
		case outcome.Stopped:
			return RunEnded, true
		case outcome.Released:
			return RunEnded, false
		}
	}
}

// AtOnce reads commands whether or not the run is at a stop, each after the last has been answered. One that steps is
// answered by the stop that it leads to.
func (c *Console) AtOnce(ctx context.Context, source Source) Ending {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	cues := c.cues(ctx)
	for {
		line, ok := source(ctx)
		if !ok {
			return RanOut
		}
		if c.answer(ctx, line) {
			continue
		}
		outcome := c.Execute(ctx, line)
		if outcome.Detached {
			return Detached
		}
		if outcome.Returns && c.awaitStop(ctx, cues) {
			c.ShowWatches(ctx, steer.Cell{})
		}
	}
}

func (c *Console) awaitStop(ctx context.Context, cues <-chan cue) bool {
	for range cues {
		status, err := c.handle.Do(ctx, steer.Status{})
		if err != nil || status.Settled {
			return err == nil
		}
	}
	return false
}

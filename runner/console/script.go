package console

import (
	"bufio"
	"context"
	"io"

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
			question := e.Type == event.TypeQuestion && e.Kind == event.AsksAboutEdits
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

// AtStops reads commands whenever the run is at a stop, until one lets it go on. With edits, it also takes a line as the
// answer to a resumed run's question about edits.
func (c *Console) AtStops(ctx context.Context, source Source, edits bool) Ending {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for at := range c.cues(ctx) {
		ending, over := RunEnded, false
		switch {
		case at.question == nil:
			ending, over = c.atStop(ctx, at.ctx, source)
		case edits:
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
	for {
		line, ok := source(stop)
		if !ok {
			return RanOut, stop.Err() == nil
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

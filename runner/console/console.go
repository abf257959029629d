// Package console is the debugger's text commands: it turns a line into requests, and their replies into words.
// It is a client like any other, so it works the same in the run's process and attached to it.
package console

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"playhead/runner/event"
	"playhead/runner/lib/bom"
	"playhead/runner/steer"
)

// Console is one operator's commands, with their selected host and their watches. It is safe for concurrent use.
type Console struct {
	handle steer.Handle
	shell  func(context.Context, steer.Cell) error

	mu       sync.Mutex // guards the rest
	selected string
	watches  []string
}

// New takes the function that gives the terminal to a shell, or nil if this client has none.
func New(handle steer.Handle, shell func(context.Context, steer.Cell) error) *Console {
	return &Console{handle: handle, shell: shell}
}

// Outcome is what came of a line.
type Outcome struct {
	// Answer is what the command said, if anything. Unless Said, it is not among the run's events, and the caller shows it.
	Answer *event.Event
	Said   bool

	Released bool         // it let a host go from the stop
	Returns  bool         // and that host is going to stop again at once
	Stopped  bool         // it told the run to end
	Detached bool         // the client is to leave
	Moved    *steer.Moved // of back and jump
	Asked    steer.Move   // of a move that is still to be confirmed
}

// call is one use of a command.
type call struct {
	ctx      context.Context
	console  *Console
	cell     steer.Cell
	all      bool
	argument string

	shown   string // the line, if it must not be repeated as it was typed
	outcome Outcome
}

// target is the call's hosts.
func (c *call) target() steer.Target {
	if c.all {
		return steer.Target{All: true, Row: c.cell.Row}
	}
	return c.cell.Target()
}

func (c *call) do(r steer.Request) (steer.Reply, error) {
	reply, err := c.console.handle.Do(c.ctx, r)
	c.outcome.Released = c.outcome.Released || reply.Released
	return reply, err
}

// Execute runs a line for the selected host.
func (c *Console) Execute(ctx context.Context, line string) Outcome {
	return c.ExecuteAt(ctx, steer.Cell{Host: c.Selected()}, line)
}

// ExecuteAt runs a line for a cell.
func (c *Console) ExecuteAt(ctx context.Context, cell steer.Cell, line string) Outcome {
	line = strings.TrimSpace(bom.Trim(line))
	if line == "" || line[0] == '#' {
		return Outcome{}
	}
	parsed, err := Parse(line)
	use := &call{ctx: ctx, console: c, cell: cell, all: parsed.All, argument: parsed.Argument, shown: line}
	answer := &event.Event{Type: event.TypeAnswer, Private: parsed.Command.Private}
	if err == nil {
		answer.Text, err = parsed.Command.run(use)
	}
	if use.outcome.Released {
		c.choose("")
		use.outcome.Returns = parsed.Command.returns || use.outcome.Moved != nil && use.outcome.Moved.Stops
	}
	if err == nil && answer.Text == "" {
		return use.outcome
	}
	answer.Command = use.shown
	if err != nil {
		answer.Problem = ProblemOf(err)
		answer.Message = answer.Problem.Message
	}
	use.outcome.Answer, use.outcome.Said = answer, c.say(ctx, answer)
	return use.outcome
}

// ProblemOf gives a refusal as an answer carries it.
func ProblemOf(err error) *event.Problem {
	if problem, ok := errors.AsType[*event.Problem](err); ok {
		return problem
	}
	return &event.Problem{Message: err.Error()}
}

func (c *Console) say(ctx context.Context, answer *event.Event) bool {
	reply, err := c.handle.Do(ctx, steer.Say{Answer: *answer})
	return err == nil && reply.Said
}

// Selected is the host that `host` has chosen, or empty for the one that the stop is about.
func (c *Console) Selected() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.selected
}

func (c *Console) choose(host string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.selected = host
}

// ShowWatches evaluates each watched expression for a cell. Call it at every stop.
func (c *Console) ShowWatches(ctx context.Context, cell steer.Cell) {
	c.mu.Lock()
	watches := slices.Clone(c.watches)
	c.mu.Unlock()
	for _, expression := range watches {
		use := &call{ctx: ctx, console: c, cell: cell, argument: expression}
		c.say(ctx, &event.Event{Type: event.TypeAnswer, Command: "watch " + expression, Text: watched(use)})
	}
}

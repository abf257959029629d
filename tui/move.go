package tui

import (
	"strings"

	"playhead/runner/console"
	"playhead/runner/event"
	"playhead/runner/steer"
	"playhead/tui/internal/paint"
)

// This file has the keys that send the run to the row under the cursor.

// offerMove asks the run what a move would do. showMove then puts that to the operator.
func (m *model) offerMove(verb steer.Verb) {
	row, host := m.grid.Cursor().Row, m.grid.Host()
	if row == nil || m.client == nil {
		return
	}
	r := steer.Request{Verb: verb, Move: steer.Move{Row: row.IDFor(host), DryRun: true}}
	if host.Member() {
		r.Hosts = []string{host.Name}
	}
	// At the task that has yet to begin, back can only mean the one before it.
	if hold := row.Cell(host).Hold; verb == steer.Back && hold != nil && !hold.After {
		r.Move.Row = 0
	}
	m.requestMove(r)
}

func (m *model) requestMove(r steer.Request) {
	c := m.client
	m.enqueue(false, func() console.Outcome {
		reply, err := c.Handle.Do(c.ctx, r)
		answer := &event.Event{Type: event.TypeAnswer, Command: string(r.Verb)}
		if err == nil && r.Move.DryRun {
			return console.Outcome{Moved: reply.Moved, Asked: r}
		}
		if err == nil {
			answer.Text, err = console.DescribeMove(r.Verb, r.Move, reply.Moved)
		}
		if err != nil {
			answer.Problem = console.ProblemOf(err)
		}
		return console.Outcome{Answer: answer, Released: reply.Released, Moved: reply.Moved}
	})
}

// settleMove takes what the run has said of a move.
func (m *model) settleMove(outcome console.Outcome) {
	switch moved := outcome.Moved; {
	case outcome.Asked.Move.DryRun:
		m.showMove(outcome.Asked, moved)
	case moved.Resume:
		m.leaveFor(Resumed, nil)()
		m.ending.Step = moved.Stops
	case moved.Done:
		m.prepare("continue")
	}
}

func (m *model) showMove(r steer.Request, moved *steer.Moved) {
	question := "Go back to before '" + moved.Task + "' on " + event.Names(moved.Hosts) + "?"
	if len(moved.Remains) > 0 {
		question = strings.TrimSuffix(question, "?") + " anyway?"
	}
	if r.Verb == steer.Jump {
		question = "Run from '" + moved.Task + "' on " + event.Names(moved.Hosts) + ", undoing nothing?"
	}
	r.Move.DryRun = false
	r.Move.Anyway = len(moved.Remains) > 0
	m.confirm(strings.Join(append([]string{question}, console.MoveDetails(moved)...), "\n"), func() { m.requestMove(r) })
	if r.Move.Anyway {
		m.menu.color = paint.Red
	}
}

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
func (m *model) offerMove(r steer.Move) {
	row, host := m.grid.Cursor().Row, m.grid.Host()
	if row == nil || m.client == nil {
		return
	}
	r.ToRow = row.IDFor(host)
	r.DryRun = true
	if host.Member() {
		r.Hosts = []string{host.Name}
	}
	// At the task that has yet to begin, back can only mean the one before it.
	if hold := row.Cell(host).Hold; !r.Jump && hold != nil && !hold.After {
		r.ToRow = 0
	}
	m.requestMove(r)
}

func (m *model) requestMove(r steer.Move) {
	c := m.client
	m.enqueue(false, func() console.Outcome {
		reply, err := c.Handle.Do(c.ctx, r)
		answer := &event.Event{Type: event.TypeAnswer, Command: r.Command()}
		if err == nil && r.DryRun {
			return console.Outcome{Moved: reply.Moved, Asked: r}
		}
		if err == nil {
			answer.Text, err = console.DescribeMove(r, reply.Moved)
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
	case outcome.Asked.DryRun:
		m.showMove(outcome.Asked, moved)
	case moved.Resume:
		m.leaveFor(Resumed, nil)()
		m.ending.Step = moved.Stops
	case moved.Done:
		m.prepare("continue")
	}
}

func (m *model) showMove(r steer.Move, moved *steer.Moved) {
	question := "Go back to before '" + moved.Task + "' on " + event.Names(moved.Hosts) + "?"
	if len(moved.Remains) > 0 {
		question = strings.TrimSuffix(question, "?") + " anyway?"
	}
	if r.Jump {
		question = "Run from '" + moved.Task + "' on " + event.Names(moved.Hosts) + ", undoing nothing?"
	}
	r.DryRun = false
	r.Anyway = len(moved.Remains) > 0
	m.confirm(strings.Join(append([]string{question}, console.MoveDetails(moved)...), "\n"), func() { m.requestMove(r) })
	if r.Anyway {
		m.menu.color = paint.Red
	}
}

package tui

import (
	"context"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"playhead/runner/console"
	"playhead/runner/event"
	"playhead/runner/lib/account"
	"playhead/runner/steer"
	"playhead/tui/internal/paint"
)

// client talks to a live run, off the goroutine that paints.
type client struct {
	Live
	ctx     context.Context
	console *console.Console
	id      int           // among the run's clients
	last    chan struct{} // closed once the latest request has had its turn
}

func newClient(ctx context.Context, live Live) *client {
	c := &client{Live: live, ctx: ctx, console: console.New(live.Handle, nil), last: make(chan struct{})}
	close(c.last)
	return c
}

// done is what came of a request.
type done struct{ console.Outcome }

// enqueue does some work after all that was asked before it. Slow work does not hold up what comes next, so that a
// host can be cancelled while a command hangs.
func (m *model) enqueue(slow bool, work func() console.Outcome) {
	earlier, mine := m.client.last, make(chan struct{})
	m.client.last = mine
	m.then(func() tea.Msg {
		<-earlier
		if slow {
			close(mine)
		} else {
			defer close(mine)
		}
		return done{work()}
	})
}

// request sends the request of a command. Only a refusal, a fix or a warning is shown.
func (m *model) request(command string, r steer.Request) {
	c := m.client
	m.enqueue(false, func() console.Outcome {
		reply, err := c.Handle.Do(c.ctx, r)
		_, stops := r.(steer.Stop)
		outcome := console.Outcome{Released: reply.Released, Stopped: err == nil && stops}
		answer := &event.Event{Type: event.TypeAnswer, Command: command, Text: reply.Warning}
		if err != nil {
			answer.Problem = console.ProblemOf(err)
		}
		if answer.Problem != nil || answer.Text != "" {
			outcome.Answer = answer
		}
		return outcome
	})
}

// slowCommands reach a host, or may wait for a lookup.
var slowCommands = []string{"!", "run", "preview", "gather", "print"}

func (m *model) execute(name string, cell steer.Cell, line string) {
	c, slow := m.client, slices.Contains(slowCommands, name)
	if slow {
		m.say(paint.Dim, "Waiting for the answer…")
	}
	m.enqueue(slow, func() console.Outcome { return c.console.ExecuteAt(c.ctx, cell, line) })
}

func (m *model) settle(d done) {
	if d.Moved != nil {
		m.settleMove(d.Outcome)
	}
	if d.Answer != nil && !d.Said {
		m.showAnswer(d.Answer)
	}
	if d.Answer != nil && d.Answer.Problem != nil {
		m.pausing = false
	}
	m.leaving = m.leaving || d.Stopped
	if d.Detached || m.leaving && m.run.Over {
		m.then(tea.Quit)
	}
}

// showAnswer is for one that is not among the run's events.
func (m *model) showAnswer(answer *event.Event) {
	m.run.Log = append(m.run.Log, *answer)
	m.notice(answer)
}

func (m *model) showWatches() {
	c, cell := m.client, steer.Cell{Host: m.grid.Host().NameOr("")}
	m.enqueue(false, func() console.Outcome {
		c.console.ShowWatches(c.ctx, cell)
		return console.Outcome{}
	})
}

// introduced is the ID by which the run lists this client.
type introduced int

// introduce lets the run's other clients see this one.
func (m *model) introduce() {
	c := m.client
	m.then(func() tea.Msg {
		reply, _ := c.Handle.Do(c.ctx, steer.Introduce{Operator: account.Session()}) // it is only a courtesy
		return introduced(reply.Client)
	})
}

// others names those who are attached beside this client.
func (m *model) others() (names []string) {
	for _, c := range m.run.Clients {
		switch {
		case m.client == nil || m.client.id == 0 || m.client.id == c.ID:
		case c.Watches:
			names = append(names, c.Name+" (watching)")
		default:
			names = append(names, c.Name)
		}
	}
	return names
}

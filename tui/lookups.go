package tui

import (
	"fmt"

	tea "github.com/charmbracelet/bubbletea"

	"playhead/runner/event"
	"playhead/runner/steer"
)

// lookups puts the panes' questions to the run, off the goroutine that paints, and keeps the replies. An old
// reply is shown until a newer one is in, so that a pane does not flicker.
type lookups struct {
	client     *client
	task       int // the row at which variables are looked at; 0 for wherever the host is
	runVersion runVersion
	replies    map[string]reply
	underWay   map[string]bool
	unsent     []tea.Cmd
}

// runVersion changes whenever the replies may.
type runVersion struct {
	stops, fixes, row int
	over              bool
}

type reply struct {
	steer.Reply
	question   string
	runVersion runVersion
	err        error
}

func newLookups(c *client) *lookups {
	return &lookups{client: c, replies: map[string]reply{}, underWay: map[string]bool{}}
}

func (l *lookups) ask(r steer.Request) (reply, bool) {
	question := fmt.Sprintf("%#v", r)
	known, ready := l.replies[question]
	if (!ready || known.runVersion != l.runVersion) && !l.underWay[question] {
		l.underWay[question] = true
		fresh := reply{question: question, runVersion: l.runVersion}
		l.unsent = append(l.unsent, func() tea.Msg {
			fresh.Reply, fresh.err = l.client.Handle.Do(l.client.ctx, r)
			return fresh
		})
	}
	return known, ready
}

func (l *lookups) Variables(host string, path []string) ([]event.Variable, bool, error) {
	r, ready := l.ask(steer.Variables{Target: steer.Target{Hosts: []string{host}, Row: l.task}, Path: path})
	return r.Variables, ready, r.err
}

func (l *lookups) Route(row int, host string) (*event.Route, bool, error) {
	r, ready := l.ask(steer.Route{Target: steer.Target{Hosts: []string{host}, Row: row}, MostItems: 1})
	if len(r.Routes) == 0 {
		return nil, ready, r.err
	}
	return &r.Routes[0], ready, nil
}

func (l *lookups) send() tea.Cmd {
	if l == nil {
		return nil
	}
	unsent := l.unsent
	l.unsent = nil
	return tea.Batch(unsent...)
}

func (l *lookups) settle(r reply) {
	const kept = 500
	if len(l.replies) > kept {
		clear(l.replies)
	}
	l.replies[r.question] = r
	delete(l.underWay, r.question)
}

package tui

import (
	"fmt"

	tea "github.com/charmbracelet/bubbletea"

	"playhead/runner/event"
)

// questions puts the panes' questions to the run, off the goroutine that paints, and keeps the replies. An old
// reply is shown until a newer one is in, so that a pane does not flicker.
type questions struct {
	control  Control
	moment   moment
	replies  map[string]reply
	underWay map[string]bool
	unsent   []tea.Cmd
}

// moment changes whenever the replies may.
type moment struct {
	stops, mends, row int
	over              bool
}

type reply struct {
	question  string
	moment    moment
	variables []event.Variable
	route     *event.Route
	err       error
}

func newQuestions(control Control) *questions {
	return &questions{control: control, replies: map[string]reply{}, underWay: map[string]bool{}}
}

func (q *questions) ask(question string, do func(*reply)) (reply, bool) {
	known, ready := q.replies[question]
	if (!ready || known.moment != q.moment) && !q.underWay[question] {
		q.underWay[question] = true
		fresh := reply{question: question, moment: q.moment}
		q.unsent = append(q.unsent, func() (msg tea.Msg) {
			defer func() { // on this goroutine a panic would end the run, and leave the terminal raw
				if fault := recover(); fault != nil {
					fresh.err = fmt.Errorf("playhead failed to work this out: %v", fault)
					msg = fresh
				}
			}()
			do(&fresh)
			return fresh
		})
	}
	return known, ready
}

func (q *questions) Variables(host string, path []string) ([]event.Variable, bool, error) {
	r, ready := q.ask(fmt.Sprintf("%q %q", host, path), func(r *reply) { r.variables, r.err = q.control.Variables(host, path) })
	return r.variables, ready, r.err
}

func (q *questions) Route(row int, host string) (*event.Route, bool, error) {
	r, ready := q.ask(fmt.Sprintf("%d %q", row, host), func(r *reply) { r.route, r.err = q.control.Route(row, host) })
	return r.route, ready, r.err
}

func (q *questions) send() []tea.Cmd {
	if q == nil {
		return nil
	}
	unsent := q.unsent
	q.unsent = nil
	return unsent
}

func (q *questions) settle(r reply) {
	const kept = 500
	if len(q.replies) > kept {
		clear(q.replies)
	}
	q.replies[r.question] = r
	delete(q.underWay, r.question)
}

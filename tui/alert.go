package tui

import (
	"path/filepath"
	"strings"
	"time"

	"playhead/runner/lib/lists"
)

// alert is all that makes a run wait for its operator, or lets them go.
type alert struct {
	stops, question int
	over            bool
}

// callOperator keeps the terminal's title, and rings its bell at a stop, a question or the end.
func (m *model) callOperator() {
	badge, _ := m.status(m.clock())
	m.screen.setTitle(strings.TrimSpace(badge.Text) + " " + m.subject() + " - playhead")
	if m.client == nil || m.run.Info.Plan {
		return
	}
	now := alert{stops: m.run.Stops, question: m.alerted.question, over: m.run.Over}
	if len(m.run.Questions) > 0 {
		now.question = m.run.Questions[0].Seq
	}
	// Someone who has just pressed a key is looking, and would hear it at every step.
	const looking = 2 * time.Second
	if now != m.alerted && time.Since(m.pressedAt) > looking {
		m.screen.ring()
	}
	m.alerted = now
}

// subject names the run in a word or two.
func (m *model) subject() string {
	return strings.Join(lists.Map(m.run.Info.Playbooks, filepath.Base), " ")
}

package tui

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"playhead/runner/state"
	"playhead/tui/internal/grid"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
	"playhead/tui/internal/panes"
)

func (m *model) move(right, down int) {
	switch {
	case m.tabs.helping || m.failedToLoad():
		m.viewer().Scroll(down)
	case down != 0 && m.tabs.focused:
		m.viewer().Move(down)
	default:
		before := m.grid.Cursor()
		m.grid.Move(right, down)
		m.follow = m.follow && m.grid.Cursor().Row == before.Row
		m.hostChosen = m.hostChosen || m.grid.Cursor().Host != before.Host
		if m.grid.Cursor() != before {
			m.tabs.offeredAt = state.Place{}
		}
	}
}

func (m *model) moveHost(by int) {
	m.grid.MoveHost(by)
	m.hostChosen, m.tabs.offeredAt = true, state.Place{}
}

func (m *model) movePlay(by int) {
	m.grid.MovePlay(by)
	m.follow = false
}

func (m *model) open() {
	line := m.viewer().Line()
	switch {
	case m.tabs.helping:
		m.tabs.helping = false
	case !m.tabs.focused:
		m.tabs.focused = !m.grid.Open()
	case line.Fold != "":
		m.viewer().Toggle()
	case line.Goto.Row != nil:
		m.grid.Select(line.Goto)
		m.tabs.focused = false
		m.tabs.zoomed = false
		m.tabs.offeredAt = state.Place{}
		m.follow, m.hostChosen = false, true
		if m.tabs.chosen == panes.Hosts {
			m.tabs.chosen = nil
		}
	}
}

func (m *model) back() {
	t := &m.tabs
	switch {
	case t.helping:
		t.helping = false
	case t.focused && m.viewer().Search() != "":
		m.viewer().SetSearch("")
	case t.focused || t.zoomed:
		t.focused, t.zoomed = false, false
	case m.grid.Filter() != nil:
		m.setFilter(nil)
	default:
		t.chosen = nil
		t.offeredAt = state.Place{}
		m.undoneRead = m.run.Over
	}
}

func (m *model) zoom() {
	m.tabs.zoomed = !m.tabs.zoomed
	m.tabs.focused = m.tabs.zoomed
}

func (m *model) pin() {
	switch h := m.grid.Cursor().Host; {
	case h == nil:
		m.say(paint.Dim, "Select a host first: with H and L, in the Hosts pane, or with :host NAME.")
	case m.grid.Pin(h):
		m.say(paint.Blue, h.Name+" keeps its column.")
	default:
		m.say(paint.Blue, h.Name+" is no longer pinned.")
	}
}

// setFilter narrows the grid. For plain text it also goes to a pane that has the text, and to its line.
func (m *model) setFilter(filter *grid.Filter) {
	m.grid.SetFilter(filter)
	text := ""
	if filter != nil {
		text, m.follow = filter.Text, false
	}
	searched := []*pane.Kind{panes.Output, panes.Diff, panes.Result}
	if m.plan != nil {
		searched = nil
	} else if m.grid.Cursor().Host == nil {
		searched = slices.Insert(searched, 0, panes.Hosts)
	}
	m.tabs.viewer(panes.Hosts).SetSearch(text)
	found := false
	for _, kind := range searched {
		v := m.tabs.viewer(kind)
		v.SetSearch(text)
		if text == "" || found {
			continue
		}
		v.Load(m.focus(m.width, m.clock()))
		if found = v.Matches(); found {
			m.offer(kind)
		}
	}
}

func (m *model) findNext(by int) {
	if !m.viewer().Find(by) {
		m.say(paint.Dim, "This pane does not have '"+m.viewer().Search()+"'.")
	}
}

func wheelStep(msg tea.MouseMsg) int {
	switch msg.Button {
	case tea.MouseButtonWheelUp:
		return -1
	case tea.MouseButtonWheelDown:
		return 1
	}
	return 0
}

func (m *model) mouse(msg tea.MouseMsg) {
	if msg.Action != tea.MouseActionPress || m.menu != nil || m.chooser() != nil {
		return
	}
	in := m.areas.pane
	inPane := in.holds(msg.X, msg.Y)
	by := wheelStep(msg)
	switch {
	case m.isReviewing() && !m.tabs.helping:
		m.review.viewer.Scroll(3 * by)
	case by != 0 && inPane:
		m.viewer().Scroll(3 * by)
	case by != 0:
		m.tabs.focused = m.tabs.zoomed
		m.move(0, by)
	case msg.Button != tea.MouseButtonLeft || m.tabs.helping:
	case inPane && msg.Y == in.y:
		if i := slices.IndexFunc(m.tabs.ends, func(end int) bool { return msg.X-in.x < end }); i >= 0 {
			m.tabs.choose(m.tabs.listed[i])
		}
	case inPane:
		m.viewer().Click(msg.Y - in.y - 1)
		m.tabs.focused = true
		m.open()
	case m.areas.grid.holds(msg.X, msg.Y):
		m.tabs.focused = false
		m.follow = false
		m.hostChosen = true
		if m.grid.Click(msg.X, msg.Y-m.areas.grid.y) {
			m.grid.Open()
		}
	}
}

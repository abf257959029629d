package tui

import (
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
)

// menu is a question of the screen's own, which has the keys until it is answered.
type menu struct {
	color          paint.Color
	title          string
	choices        []choice
	hints          string
	closesOnAnyKey bool // any other key closes it
	ofRun          bool // it is about the whole run, so a new stop leaves it as it is
	pasted         bool // it may have been opened by text that was not meant as keys
}

type choice struct {
	key, does string // one that does not say what it does is not listed
	do        func()
}

// confirm says what is about to be done, and does it on Enter.
func (m *model) confirm(what string, do func()) {
	m.menu = &menu{color: paint.Orange, title: what, choices: []choice{{key: "enter", do: do}}, hints: "enter do it  esc back", closesOnAnyKey: true}
}

// withdrawMenu is for a new stop, which a question about the earlier state does not fit. The operator may be about to
// answer it, so a menu stays in its place to take that key.
func (m *model) withdrawMenu() {
	if m.menu != nil && !m.menu.ofRun {
		m.menu = &menu{color: paint.Yellow, title: "The run has come to a new stop, so nothing was done.", hints: "any key goes back", closesOnAnyKey: true}
	}
}

func (m *model) menuKey(name string) {
	open := m.menu
	if open.pasted && m.typing.inBurst() {
		return
	}
	for _, c := range open.choices {
		if c.key == name {
			m.menu = nil
			c.do()
			return
		}
	}
	if open.closesOnAnyKey || name == "esc" {
		m.menu = nil
	}
}

func (u *menu) add(page *pane.Page, width int) {
	bar := paint.Line{u.color.Text("▌ ")}
	page.Quote(width, bar, u.color.Strong(u.title))
	for _, c := range u.choices {
		if c.does != "" {
			page.Add(bar[0], paint.Blue.Strong(c.key+"  "), paint.Plain.Text(c.does))
		}
	}
}

package tui

import (
	"slices"

	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
)

// menu is a question of the screen's own, which has the keys until it is answered. In every menu Enter takes the
// selected choice, and Esc takes none.
type menu struct {
	color          paint.Color
	title          string
	choices        []choice
	selected       int
	hints          string // beside those for Enter and Esc
	takesEnter     bool   // a choice's key only selects it
	closesOnAnyKey bool   // any other key closes it
	ofRun          bool   // it is about the whole run, so a new stop leaves it as it is
}

type choice struct {
	key, does string // one that does not say what it does is not listed, and comes last
	do        func()
}

// confirm says what is about to be done, and does it on Enter.
func (w *window) confirm(what string, do func()) {
	w.menu = &menu{color: paint.Orange, title: what, choices: []choice{{do: do}}, closesOnAnyKey: true}
}

// withdrawMenu is for a new stop, which a question about the earlier state does not fit. The operator may be about to
// answer it, so a menu stays in its place to take that key.
func (m *model) withdrawMenu() {
	if m.menu != nil && !m.menu.ofRun {
		m.menu = &menu{color: paint.Yellow, title: "The run has come to a new stop, so nothing was done.", closesOnAnyKey: true}
	}
}

func (w *window) menuKey(name string) {
	if name == "enter" && w.menu.listed() > 0 && w.typing.isStray() {
		return
	}
	closes, do := w.menu.key(name)
	if closes {
		w.menu = nil
	}
	if do != nil {
		do()
	}
}

func (u *menu) listed() int {
	if i := slices.IndexFunc(u.choices, func(c choice) bool { return c.does == "" }); i >= 0 {
		return i
	}
	return len(u.choices)
}

// key says whether a key closes the menu, and gives what is then to be done, or nil.
func (u *menu) key(name string) (closes bool, do func()) {
	chosen := slices.IndexFunc(u.choices, func(c choice) bool { return c.key == name })
	switch {
	case name == "enter" && len(u.choices) > 0:
		return true, u.choices[u.selected].do
	case chosen >= 0 && u.takesEnter:
		u.selected = chosen
	case chosen >= 0:
		return true, u.choices[chosen].do
	case name == "up" && u.listed() > 0:
		u.selected = max(u.selected-1, 0)
	case name == "down" && u.listed() > 0:
		u.selected = min(u.selected+1, u.listed()-1)
	default:
		return u.closesOnAnyKey || name == "esc" || name == "ctrl+c", nil
	}
	return false, nil
}

func (u *menu) allHints() string {
	switch {
	case len(u.choices) == 0:
		return "any key goes back"
	case u.listed() == 0:
		return "enter do it  esc cancel"
	}
	return "enter do it  ↑↓ select  " + u.hints + "esc back"
}

func (u *menu) add(page *pane.Page, width int) {
	bar := paint.Line{u.color.Text("▌ ")}
	page.Quote(width, bar, u.color.Strong(u.title))
	for i, c := range u.choices[:u.listed()] {
		pointer, does := paint.Gap(2), paint.Plain.Text(c.does)
		if i == u.selected {
			pointer, does = paint.Blue.Strong("▸ "), paint.Plain.Strong(c.does)
		}
		page.Add(bar[0], pointer, paint.Blue.Strong(c.key+"  "), does)
	}
}

package tui

import (
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"playhead/runner/lib/lists"
	"playhead/tui/internal/paint"
)

// section is a part of the table of keys.
type section string

const (
	looking         section = "Looking"
	planningSection section = "Planning"
	steering        section = "Steering a run"
	fixing          section = "Fixing"
	reviewing       section = "Reviewing changes"
	undoing         section = "Approving an undo"
	replaying       section = "Replaying"
)

// far is further than any page or grid goes.
const far = 1 << 30

// binding is one line of the table that serves dispatch, help and the manual.
type binding struct {
	section section
	keys    string // as Bubble Tea names them, with spaces between
	shown   string
	help    string
	do      func(m *model, key string)
}

func plain(do func(m *model)) func(*model, string) {
	return func(m *model, _ string) { do(m) }
}

// keyPair makes a pair of keys, of which the first goes back.
func keyPair(back string, do func(m *model, by int)) func(*model, string) {
	return func(m *model, key string) {
		if slices.Contains(strings.Fields(back), key) {
			do(m, -1)
		} else {
			do(m, 1)
		}
	}
}

// unlessPasted is for a key that acts on the run. Such a key does nothing in the midst of text.
func unlessPasted(do func(*model, string)) func(*model, string) {
	return func(m *model, key string) {
		if m.typing.isStray() {
			m.say(paint.Dim, strayText)
		} else {
			do(m, key)
		}
	}
}

func bindings() []binding {
	return slices.Concat(lookingKeys(), planningKeys(), steeringKeys(), reviewingKeys(), undoingKeys(), replayingKeys())
}

func lookingKeys() []binding {
	return []binding{
		{looking, "up k down j", "↑ ↓ k j", "Move up and down.", keyPair("up k", func(m *model, by int) { m.move(0, by) })},
		{looking, "left h right l", "← → h l", "Move left and right.", keyPair("left h", func(m *model, by int) { m.move(by, 0) })},
		{looking, "H L", "H L", "Go to the previous or next host, even if it has no column.", keyPair("H", (*model).moveHost)},
		{looking, "pgup pgdown", "PgUp PgDn", "Move by a page.", keyPair("pgup", func(m *model, by int) { m.move(0, by*max(1, m.height/2-2)) })},
		{looking, "g home G end", "g G", "Go to the top, or the bottom.", keyPair("g home", func(m *model, by int) { m.move(0, by*far) })},
		{looking, "< >", "< >", "Go to the previous or next play.", keyPair("<", (*model).movePlay)},
		{looking, "[ ]", "[ ]", "Go to the previous or next failure, hazard, or message that sets hosts apart; in check mode, also change.", keyPair("[", (*model).jump)},
		{looking, "enter", "Enter", "Fold or unfold; on a cell, move into the pane.", plain((*model).open)},
		{looking, "esc", "Esc", "Go back; then clear the filter, and let the grid choose the pane.", plain((*model).back)},
		{looking, "tab shift+tab", "Tab", "Show the next pane; with Shift, the previous.", keyPair("shift+tab", func(m *model, by int) { m.tabs.next(by) })},
		{looking, "0 1 2 3 4 5 6 7 8 9", "0 to 9", "Show a pane by its place.", func(m *model, key string) { m.tabs.choose(m.tabs.viewers[key[0]-'0']) }},
		{looking, "J K", "J K", "Scroll the pane.", keyPair("K", func(m *model, by int) { m.viewer().Scroll(3 * by) })},
		{looking, "Z", "Z", "Let the pane fill the screen, or no longer.", plain((*model).zoom)},
		{looking, "z", "z", "Show every row, fold every role and include, or go back; fold like hosts again.", plain(func(m *model) { m.grid.FoldAll() })},
		{looking, "t", "t", "Turn the grid: tasks down, or hosts down.", plain(func(m *model) { m.grid.Turn() })},
		{looking, "P", "P", "Pin the host, so that it keeps a column beside the fleet's.", plain((*model).pin)},
		{looking, "f", "f", "Follow the run, or stop following it.", plain((*model).toggleFollow)},
		{looking, "/", "/", "Find text, or filter by an expr. Inside a pane, search it; n and N go on and back.", plain((*model).openSearch)},
		{looking, "y", "y", "Copy what the pane says of the cell; inside the pane, its line.", plain((*model).copyShown)},
		{looking, "Y", "Y", "Copy the cell's command.", plain((*model).copyCommand)},
		{looking, "v", "v", "Open the pane in $PAGER.", unlessPasted(plain((*model).page))},
		{looking, ":", ":", "Type a debugger command. Tab completes, ↑ recalls. A replay answers why.", plain(func(m *model) { m.openPrompt(commanding, "") })},
		{looking, "?", "?", "Show this help.", plain(func(m *model) { m.tabs.helping = !m.tabs.helping })},
		{looking, "ctrl+z", "Ctrl-Z", "Go to the shell; fg comes back.", plain((*model).suspend)},
		{looking, "q ctrl+c", "q Ctrl-C", "Quit. During a run, ask how to stop it.", (*model).quit},
	}
}

func replayingKeys() []binding {
	return []binding{
		{replaying, "space", "Space", "Play, or pause. While watching a run, hold the picture, or catch up.", plain((*model).togglePlay)},
		{replaying, ", . n", ", .", "Move the playhead back or on by a task.", keyPair(",", (*model).stepPlayback)},
		{replaying, "^", "^", "Move it to the start.", plain((*model).rewind)},
		{replaying, "$", "$", "Move it to the end.", plain((*model).seekEnd)},
		{replaying, "!", "!", "Move it to the first failure.", plain((*model).seekFailure)},
		{replaying, "c", "c", "Resume a run that failed, was stopped or was cut off.", unlessPasted(plain((*model).continueOrResume))},
		{replaying, "U", "U", "See what undoing the run would restore, and approve that.", unlessPasted(plain((*model).offerUndo))},
		{replaying, "- + =", "- +", "Play slower or faster.", keyPair("-", (*model).changeSpeed)},
	}
}

func (m *model) offers(b binding) bool {
	switch {
	case m.plan != nil:
		return b.section == planningSection || b.section == looking && !slices.Contains([]string{"f", "y", "Y"}, b.keys)
	case b.section == planningSection:
		return false
	}
	return b.section == looking || (b.section == replaying) == (m.playback != nil)
}

// keys handles what was typed. Fast typing arrives as one message, and Esc before a key as Alt.
func (m *model) keys(msg tea.KeyMsg) {
	keys := eachKey(msg)
	for i, key := range keys {
		if i > 0 && m.prompt == nil && !m.background.reading && (len(keys) < 32 || m.chooser() != nil) {
			m.draw() // a key acts on what the one before it would have shown
		}
		opensPrompt := i == 0 && (key.String() == ":" || key.String() == "!")
		m.typing.inWord = len(keys) > 2 && !opensPrompt
		m.key(key)
	}
	m.typing.inWord = false
}

func eachKey(msg tea.KeyMsg) (keys []tea.KeyMsg) {
	if msg.Type != tea.KeyRunes || msg.Paste {
		return []tea.KeyMsg{msg}
	}
	for i, r := range msg.Runes {
		keys = append(keys, tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{r}, Alt: msg.Alt && i == 0})
	}
	return keys
}

func (m *model) key(msg tea.KeyMsg) {
	if m.background.read(msg, &m.theme) {
		return
	}
	m.pressedAt = time.Now()
	if msg.Alt {
		m.key(tea.KeyMsg{Type: tea.KeyEsc})
		msg.Alt = false
	}
	if !m.typing.isStray() {
		m.clearStatus()
	}
	name := strings.Replace(msg.String(), " ", "space", 1)
	// A digit, a breakpoint, a confirmation or a finished command may be followed at once by the next key.
	isText := m.prompt == nil && m.menu == nil && m.chooser() == nil && (len(name) == 1 && !strings.Contains("0123456789bF", name) || name == "space" || name == "enter")
	isText = isText || m.typing.isStray() && (msg.Type == tea.KeyRunes || name == "space" || name == "enter" || name == "ctrl+j")
	switch {
	case m.menu != nil:
		m.menuKey(name)
	case m.prompt != nil:
		m.promptKey(msg)
	case m.isAsking() && !m.question.setAside && m.answerKey(msg):
	case m.chooser() != nil:
		if m.chooser().key(msg) {
			m.plan.chooser = nil
		}
	case !msg.Paste:
		m.dispatch(name)
	}
	m.typing.wasText = isText
	m.typing.rest()
}

// whileReviewing has the keys of the bindings that stay in force under a review.
var whileReviewing = []string{":", "?", "!", "S", "e", "V", "B", "c", "ctrl+z", "q ctrl+c"}

func (m *model) dispatch(name string) {
	if (name == "n" || name == "N") && m.tabs.focused && m.viewer().Search() != "" {
		keyPair("N", (*model).findNext)(m, name)
		return
	}
	all := slices.DeleteFunc(bindings(), func(b binding) bool { return b.section == reviewing || b.section == undoing })
	if m.isChoosingUndo() { // only the help comes here
		all = lookingKeys()
	} else if m.isReviewing() && !m.tabs.helping { // keys about the grid would act on what is not shown
		all = append(reviewingKeys(), slices.DeleteFunc(all, func(b binding) bool { return !slices.Contains(whileReviewing, b.keys) })...)
	}
	matches := func(b binding) bool { return slices.Contains(strings.Fields(b.keys), name) }
	if b, found := lists.Find(all, func(b binding) bool { return m.offers(b) && matches(b) }); found {
		m.undoneRead = m.undoneRead || m.run.Over && m.height < roomForUndone
		b.do(m, name)
	} else if m.playback != nil && slices.ContainsFunc(all, matches) {
		m.say(paint.Dim, unsteerable)
	}
}

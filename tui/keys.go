package tui

import (
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"playhead/runner"
	"playhead/tui/internal/hazards"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/state"
)

// The sections of the table of keys.
const (
	looking   = "Looking"
	steering  = "Steering a run"
	replaying = "Replaying"
)

// binding is one line of the table that serves dispatch, help and the manual.
type binding struct {
	section string
	keys    string // as Bubble Tea names them, with spaces between
	shown   string
	help    string
	do      func(m *model, key string) tea.Cmd
}

func plain(do func(m *model)) func(*model, string) tea.Cmd {
	return func(m *model, _ string) tea.Cmd { do(m); return nil }
}

// signed makes a pair of keys, of which the first goes back.
func signed(back string, do func(m *model, by int)) func(*model, string) tea.Cmd {
	return func(m *model, key string) tea.Cmd {
		if slices.Contains(strings.Fields(back), key) {
			do(m, -1)
		} else {
			do(m, 1)
		}
		return nil
	}
}

func command(line string) func(*model, string) tea.Cmd {
	return func(m *model, key string) tea.Cmd {
		if key != strings.ToLower(key) {
			m.command("all " + line)
		} else {
			m.command(line)
		}
		return nil
	}
}

func bindings() []binding {
	const far = 1 << 30
	return []binding{
		{looking, "up k down j", "↑ ↓ k j", "Move up and down.", signed("up k", func(m *model, by int) { m.move(0, by) })},
		{looking, "left h right l", "← → h l", "Move left and right.", signed("left h", func(m *model, by int) { m.move(by, 0) })},
		{looking, "pgup pgdown", "PgUp PgDn", "Move by a page.", signed("pgup", func(m *model, by int) { m.move(0, by*max(1, m.height/2-2)) })},
		{looking, "g home G end", "g G", "Go to the top, or the bottom.", signed("g home", func(m *model, by int) { m.move(0, by*far) })},
		{looking, "< >", "< >", "Go to the previous or next play or batch.", signed("<", func(m *model, by int) { m.follow = false; m.grid.MoveBatch(by) })},
		{looking, "[ ]", "[ ]", "Go to the previous or next failure or hazard.", signed("[", (*model).jump)},
		{looking, "enter", "Enter", "Fold or unfold; on a cell, move into the pane.", plain((*model).open)},
		{looking, "esc", "Esc", "Go back; then clear the filter.", plain((*model).back)},
		{looking, "tab shift+tab", "Tab", "Show the next pane; with Shift, the previous.", signed("shift+tab", (*model).nextPane)},
		{looking, "1 2 3 4 5 6 7 8 9", "1 to 9", "Show a pane by its place.", func(m *model, key string) tea.Cmd {
			m.pane, m.helping = int(key[0]-'1'), false
			return nil
		}},
		{looking, "J K", "J K", "Scroll the pane.", signed("K", func(m *model, by int) { m.viewer().Scroll(3 * by) })},
		{looking, "z", "z", "Fold or unfold every role and include; fold like hosts again.", plain(func(m *model) { m.grid.FoldAll() })},
		{looking, "t", "t", "Turn the grid: tasks down, or hosts down.", plain(func(m *model) { m.grid.Turn() })},
		{looking, "f", "f", "Follow the run, or stop following it.", plain((*model).toggleFollow)},
		{looking, "/", "/", "Filter by text or by an expr. In the Variables pane, search.", plain((*model).openFilter)},
		{looking, "?", "?", "Show this help.", plain(func(m *model) { m.helping = !m.helping })},
		{looking, "q ctrl+c", "q Ctrl-C", "Quit. During a run, ask how to stop it.", (*model).quit},

		{steering, "space", "Space", "Pause, or continue.", plain((*model).togglePause)},
		{steering, "c", "c", "Continue.", command("continue")},
		{steering, "n", "n", "Next: run this task on all its hosts.", command("next")},
		{steering, "s", "s", "Step: run it, or one item, for the selected host.", command("step")},
		{steering, "o", "o", "Finish this include, import or role.", command("finish")},
		{steering, "u", "u", "Run until the selected row.", plain((*model).until)},
		{steering, "b", "b", "Set or clear a breakpoint on the selected row, or source line.", plain((*model).toggleBreak)},
		{steering, "F", "F", "Stop on every failure, or no longer.", plain(func(m *model) { m.toggleSpec("failed", nil) })},
		{steering, "r R", "r R", "Retry on the selected host, or on all that are stopped.", command("retry")},
		{steering, "x X", "x X", "Skip, likewise.", command("skip")},
		{steering, "i I", "i I", "Ignore the failure, likewise.", command("ignore")},
		{steering, "p", "p", "Preview what the task would change.", command("preview")},
		{steering, "e", "e", "Edit the task in $VISUAL or $EDITOR, and reload it.", (*model).edit},
		{steering, ":", ":", "Type any debugger command. Tab completes, ↑ recalls.", plain(func(m *model) { m.openPrompt(":", "") })},

		{replaying, "space", "Space", "Play, or pause.", plain((*model).togglePlay)},
		{replaying, ", . n", ", .", "Move the playhead back or on by a task.", signed(",", (*model).stepTape)},
		{replaying, "^", "^", "Move it to the start.", plain((*model).rewind)},
		{replaying, "$", "$", "Move it to the end.", plain((*model).windToEnd)},
		{replaying, "!", "!", "Move it to the first failure.", plain((*model).seekFailure)},
		{replaying, "- + =", "- +", "Play slower or faster.", signed("-", func(m *model, by int) {
			m.tape.speed = min(max(m.tape.speed*map[int]float64{-1: 0.5, 1: 2}[by], 1.0/16), 256)
		})},
	}
}

func (m *model) offers(b binding) bool {
	return b.section == looking || (b.section == replaying) == (m.tape != nil)
}

// keys handles what was typed. Fast typing arrives as one message, and Esc before a key as Alt.
func (m *model) keys(msg tea.KeyMsg) []tea.Cmd {
	if msg.Type != tea.KeyRunes || msg.Paste {
		return []tea.Cmd{m.key(msg)}
	}
	var next []tea.Cmd
	for i, r := range msg.Runes {
		if i > 0 && m.prompt == nil && !m.background.reading {
			m.draw() // a key acts on what the one before it would have shown
		}
		next = append(next, m.key(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{r}, Alt: msg.Alt && i == 0}))
	}
	return next
}

func (m *model) key(msg tea.KeyMsg) tea.Cmd {
	if m.readBackground(msg) {
		return nil
	}
	m.toast = nil
	switch {
	case m.quitting:
		m.chooseStop(msg.String())
		return nil
	case m.activePrompt() != nil:
		return m.promptKey(msg)
	case msg.Paste:
		return nil
	case msg.Alt:
		m.back()
		msg.Alt = false
	}
	name := strings.Replace(msg.String(), " ", "space", 1)
	all := bindings()
	matches := func(b binding) bool { return slices.Contains(strings.Fields(b.keys), name) }
	i := slices.IndexFunc(all, func(b binding) bool { return m.offers(b) && matches(b) })
	switch {
	case i >= 0:
		return all[i].do(m, name)
	case name == ":": // or the command's letters would be taken for keys
		m.openPrompt(":", "")
	case m.tape != nil && slices.ContainsFunc(all, matches):
		m.say(paint.Dim, unsteerable)
	}
	return nil
}

func (m *model) move(right, down int) {
	switch {
	case m.helping:
		m.viewer().Scroll(down)
	case down != 0 && m.inPane:
		m.viewer().Move(down)
	default:
		before := m.grid.Cursor().Row
		m.grid.Move(right, down)
		m.follow = m.follow && m.grid.Cursor().Row == before
	}
}

func (m *model) open() {
	line := m.viewer().Line()
	switch {
	case m.helping:
		m.helping = false
	case !m.inPane:
		m.inPane = !m.grid.Open()
	case line.Fold != "":
		m.viewer().Toggle()
	case line.Goto.Row != nil:
		m.grid.Select(line.Goto)
		m.inPane, m.follow = false, false
	}
}

func (m *model) back() {
	switch {
	case m.helping:
		m.helping = false
	case m.inPane && m.viewer().Search != "":
		m.viewer().Search = ""
	case m.inPane:
		m.inPane = false
	default:
		m.grid.SetFilter(nil)
	}
}

func (m *model) nextPane(by int) { m.pane, m.helping = (m.pane+by+paneHelp)%paneHelp, false }

func (m *model) toggleFollow() {
	if m.follow = !m.follow; !m.follow {
		m.say(paint.Dim, "No longer following the run.")
	} else {
		m.catchUp()
	}
}

// jump goes to the next or previous trouble, and round the end.
func (m *model) jump(by int) {
	places := failures(m.run)
	for _, e := range m.run.Hazards {
		if p := hazards.Place(m.run, e); p.Row != nil && !slices.Contains(places, p) {
			places = append(places, p)
		}
	}
	if len(places) == 0 || m.grid.Cursor().Row == nil {
		m.say(paint.Dim, "No failure and no hazard.")
		return
	}
	slices.SortStableFunc(places, state.Place.Compare)
	i, here := slices.BinarySearchFunc(places, m.grid.Cursor(), state.Place.Compare)
	if here || by < 0 {
		i += by
	}
	p := places[(i+len(places))%len(places)]
	m.grid.Select(p)
	if m.pane, m.follow, m.helping = paneHazards, false, false; p.Row.Cell(p.Host).Shown().Fatal() {
		m.pane = paneResult
	}
}

func (m *model) quit(string) tea.Cmd {
	switch {
	case m.helping:
		m.helping = false
	case m.control == nil || m.run.Over:
		return tea.Quit
	default:
		m.quitting = true
	}
	return nil
}

// The ways to stop, as the dialog offers them. Killing takes a capital, because k is also the habit for up.
var endings = []struct {
	key, help string
	mode      runner.StopMode
}{
	{"s", "Stop after the running tasks", runner.Drain},
	{"a", "Stop, and run the always blocks", runner.Cleanup},
	{"K", "Kill now, on the hosts too", runner.Kill},
}

func (m *model) chooseStop(key string) {
	if key == "ctrl+c" {
		key = "K"
	}
	m.quitting = key != "esc"
	for _, ending := range endings {
		if key == ending.key {
			m.control.Stop(ending.mode)
			m.quitting, m.leaving, m.run.Questions = false, true, nil
		}
	}
}

func (m *model) mouse(msg tea.MouseMsg) {
	if msg.Action != tea.MouseActionPress || m.quitting {
		return
	}
	inPane := msg.Y > m.tabsTop || m.helping
	by := map[tea.MouseButton]int{tea.MouseButtonWheelUp: -1, tea.MouseButtonWheelDown: 1}[msg.Button]
	switch {
	case by != 0 && inPane:
		m.viewer().Scroll(3 * by)
	case by != 0:
		m.inPane = false
		m.move(0, by)
	case msg.Button != tea.MouseButtonLeft || m.helping:
	case msg.Y == m.tabsTop:
		if i := slices.IndexFunc(m.tabEnds, func(end int) bool { return msg.X < end }); i >= 0 {
			m.pane = i
		}
	case inPane:
		m.viewer().Click(msg.Y - m.tabsTop - 1)
		m.inPane = true
		m.open()
	default:
		m.inPane, m.follow = false, false
		if m.grid.Click(msg.X, msg.Y-m.gridTop) {
			m.grid.Open()
		}
	}
}

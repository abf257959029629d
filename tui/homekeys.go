package tui

import (
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"playhead/runner/event"
	"playhead/runner/lib/lists"
	"playhead/runner/project"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
)

// homeBinding is one line of the table that serves the home screen's dispatch, help and manual.
type homeBinding struct {
	keys, shown, help string
	do                func(*Home)
}

func homeBindings() []homeBinding {
	move := func(by int) func(*Home) { return func(h *Home) { h.move(by) } }
	return []homeBinding{
		{"enter", "Enter", "Plan the playbook, open or attach to the run, or unfold the group or the variable.", (*Home).open},
		{"up k", "↑ k", "Move up.", move(-1)},
		{"down j", "↓ j", "Move down.", move(1)},
		{"pgup", "PgUp", "Move up by a page.", func(h *Home) { h.move(1 - max(h.focus.area.h, 3)) }},
		{"pgdown", "PgDn", "Move down by a page.", func(h *Home) { h.move(max(h.focus.area.h, 3) - 1) }},
		{"g home", "g", "Go to the top of the list.", move(-far)},
		{"G end", "G", "Go to its bottom.", move(far)},
		{"tab right", "Tab →", "Go to the next list: playbooks, runs, hosts, variables.", func(h *Home) { h.nextList(1) }},
		{"shift+tab left", "←", "Go to the previous one.", func(h *Home) { h.nextList(-1) }},
		{"/", "/", "Narrow the list down.", (*Home).openSearch},
		{"esc", "Esc", "Clear that, or go back.", (*Home).back},
		{"i", "i", "Pick an inventory. That also lets its scripts, plugins and password programs run.", (*Home).offerInventories},
		{"!", "!", "Run a command on the selected group or host, or else on all. It takes Enter.", (*Home).askCommand},
		{"e", "e", "Edit the playbook, or where the variable is set.", (*Home).edit},
		{"r", "r", "Resume the run. It takes Enter.", onRun((*Home).resumeRun)},
		{"A", "A", "Start the run again. It takes Enter.", onRun((*Home).repeatRun)},
		{"U", "U", "See what undoing the run would restore, and approve that. It takes Enter.", onRun((*Home).undoRun)},
		{"d", "d", "Compare the run with the one before it, or with the marked one.", onRun((*Home).compareRun)},
		{"space", "Space", "Mark the run.", onRun((*Home).markRun)},
		{"a", "a", "List the runs of all directories, or of this one.", func(h *Home) { h.everyDir = !h.everyDir }},
		{"?", "?", "Show this help.", (*Home).showHelp},
		{"ctrl+z", "Ctrl-Z", "Go to the shell; fg comes back.", (*Home).suspend},
		{"q ctrl+c", "q Ctrl-C", "Quit.", func(h *Home) { h.start() }},
	}
}

// homePrompt is a line being typed.
type homePrompt struct {
	input
	sign, advice string
	edited       func(text string) // may be nil
	submit       func(text string) // may be nil
}

func (h *Home) key(msg tea.KeyMsg) {
	if h.background.read(msg, &h.theme) {
		return
	}
	if msg.Alt {
		h.key(tea.KeyMsg{Type: tea.KeyEsc})
		msg.Alt = false
	}
	name := strings.Replace(msg.String(), " ", "space", 1)
	isText := len(name) == 1 || name == "space" || name == "enter"
	isStray := h.typing.isStray() && isText && !strings.Contains("jk", name)
	h.typing.wasText = isText && h.menu == nil
	h.clearStatus()
	switch {
	case h.prompt != nil:
		h.promptKey(msg)
	case msg.Paste || isStray:
		h.say(paint.Dim, strayText)
	case h.menu != nil:
		h.menuKey(name)
	case h.help != nil:
		h.helpKey(name)
	default:
		if b, found := lists.Find(homeBindings(), func(b homeBinding) bool { return slices.Contains(strings.Fields(b.keys), name) }); found {
			b.do(h)
		}
	}
	h.typing.rest()
}

func (h *Home) promptKey(msg tea.KeyMsg) {
	p := h.prompt
	switch msg.String() {
	case "enter", "ctrl+j":
		h.prompt = nil
		if text := strings.TrimSpace(p.String()); text != "" && p.submit != nil {
			p.submit(text)
		}
		return
	case "esc", "ctrl+c":
		h.prompt = nil
		p.set("")
	default:
		p.edit(msg)
	}
	if p.edited != nil {
		p.edited(p.String())
	}
}

func (h *Home) showHelp() {
	h.help = &pane.Viewer{Kind: &pane.Kind{Subject: pane.OfRun, Make: func(f pane.Focus) (page pane.Page) {
		for _, b := range homeBindings() {
			page.Say(f.Width, paint.Line{paint.Gap(2), paint.Blue.Strong(b.shown)}.Fit(14), paint.Plain.Text(b.help))
		}
		return page
	}}}
}

func (h *Home) helpKey(name string) {
	switch name {
	case "up", "k":
		h.help.Scroll(-1)
	case "down", "j":
		h.help.Scroll(1)
	default:
		h.help = nil
	}
}

// move goes on from the last playbook to the first run, and back.
func (h *Home) move(by int) {
	before := h.focus.Cursor()
	h.focus.Move(by)
	switch {
	case h.focus.Cursor() != before:
	case by == 1 && h.focus == h.playbookList:
		h.focus = h.runList
	case by == -1 && h.focus == h.runList:
		h.focus = h.playbookList
	}
}

func (h *Home) nextList(by int) {
	all := []*list{h.playbookList, h.runList, h.hostList, h.variableList}
	h.focus = all[(slices.Index(all, h.focus)+by+len(all))%len(all)]
}

func (h *Home) mouse(msg tea.MouseMsg) {
	if msg.Action != tea.MouseActionPress || h.menu != nil || h.prompt != nil || h.help != nil {
		return
	}
	for _, l := range []*list{h.playbookList, h.runList, h.hostList, h.variableList, h.inventoryList} {
		switch {
		case !l.area.holds(msg.X, msg.Y):
		case wheelStep(msg) != 0:
			l.Move(wheelStep(msg))
		case msg.Button == tea.MouseButtonLeft:
			h.focus = l
			l.Click(msg.Y - l.area.y - 1)
		}
	}
}

func (h *Home) open() {
	switch h.focus {
	case h.playbookList:
		h.openPlaybook()
	case h.runList:
		onRun((*Home).openRun)(h)
	case h.hostList:
		h.openHost()
	case h.variableList:
		h.variableList.Toggle()
	case h.inventoryList:
		h.pickInventory()
	}
}

func (h *Home) back() {
	switch {
	case h.focus.search != "":
		h.focus.search = ""
	case h.focus == h.variableList:
		h.focus = h.hostList
	case h.focus == h.inventoryList:
		h.focus = h.beforePick
	default:
		h.focus = h.playbookList
	}
}

func (h *Home) openSearch() {
	l := h.focus
	h.prompt = &homePrompt{sign: "/", edited: func(text string) {
		l.search = strings.ToLower(text)
		l.Reset()
	}}
}

func (h *Home) edit() {
	pos := h.focus.Line().Pos
	if p, found := selected(h.playbookList, h.playbooks()); found && h.focus == h.playbookList {
		pos = event.Pos{File: p.Path, Line: 1}
	}
	if pos.Line == 0 {
		h.say(paint.Dim, "Select a playbook or a variable first.")
		return
	}
	h.runOnTerminal(editor(h.dir, pos).Run, func(err error) {
		if err != nil {
			h.say(paint.Red, "The editor failed: "+err.Error())
		}
		h.project = project.Find(h.dir)
		if h.inventory.isTrusted {
			h.inventory.needsTerminal = true
			h.then(tea.Quit)
		}
		h.then(h.readInventory())
	})
}

func (h *Home) hints() string {
	const everywhere = "  i inventory  ! command  / find  ? help  q quit"
	switch {
	case h.menu != nil:
		return h.menu.allHints()
	case h.prompt != nil:
		return "enter go on  esc back"
	case h.help != nil:
		return "↑↓ scroll  esc back"
	case h.focus == h.inventoryList:
		return "enter pick it  ↑↓ move  / find  esc back"
	case h.focus == h.runList:
		return h.runHints() + everywhere
	case h.focus == h.hostList:
		return "enter unfold  tab variables" + everywhere
	case h.focus == h.variableList:
		return "enter unfold  e edit  tab playbooks" + everywhere
	case len(h.project.Playbooks) == 0:
		return "enter demo  tab runs, hosts" + everywhere
	}
	return "enter plan and run  tab runs, hosts" + everywhere
}

package tui

import (
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"playhead/tui/internal/grid"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
)

// promptKind says what a line is typed for.
type promptKind int

const (
	commanding promptKind = iota
	filtering
	searching // in the pane
)

// prompt is a line being typed.
type prompt struct {
	input
	kind        promptKind
	pasted      bool     // it was opened in the midst of text
	recall      int      // how far back in the history
	choices     []string // what Tab cycles through: whole lines
	chosen      int
	problemText string
}

func (m *model) openPrompt(kind promptKind, text string) {
	m.prompt, m.tabs.helping = &prompt{kind: kind, pasted: m.typing.isStray()}, false
	m.prompt.set(text)
}

func (m *model) openSearch() {
	switch f := m.grid.Filter(); {
	case m.tabs.focused:
		m.openPrompt(searching, "")
	case f != nil:
		m.openPrompt(filtering, f.Source)
	default:
		m.openPrompt(filtering, "")
	}
}

func (m *model) promptKey(msg tea.KeyMsg) {
	p, name := m.prompt, msg.String()
	p.problemText = ""
	if name != "tab" {
		p.choices = nil
	}
	switch past := m.history[p.kind]; {
	case name == "enter" || name == "ctrl+j":
		m.submit(strings.TrimSpace(p.String()))
		return
	case name == "ctrl+c" || name == "esc" || name == "backspace" && p.String() == "":
		p.set("")
		m.prompt = nil
	case name == "up" && len(past) > 0:
		p.recallLine(past, p.recall+1)
	case name == "down" && len(past) > 0:
		p.recallLine(past, p.recall-1)
	case name == "tab" && p.kind == commanding && strings.HasPrefix(p.String(), "!"):
		p.set("all " + p.String())
	case name == "tab" && p.kind == commanding && strings.HasPrefix(p.String(), "all !"):
		p.set(strings.TrimPrefix(p.String(), "all "))
	case name == "tab" && p.kind == commanding:
		m.cycleChoices()
	default:
		p.edit(msg)
	}
	if p.kind == searching {
		m.viewer().SetSearch(p.String())
	}
}

// recallLine shows the line that was typed so many lines ago. 0 is a new, empty one.
func (p *prompt) recallLine(past []string, ago int) {
	p.recall = min(max(ago, 0), len(past))
	if p.recall == 0 {
		p.set("")
	} else {
		p.set(past[len(past)-p.recall])
	}
}

func (m *model) cycleChoices() {
	p := m.prompt
	p.chosen++
	if p.choices == nil {
		p.choices, p.chosen = m.complete(p.String()), 0
	}
	if len(p.choices) > 0 {
		p.set(p.choices[p.chosen%len(p.choices)])
	}
	if len(p.choices) < 2 {
		p.choices = nil
	}
}

func (m *model) submit(text string) {
	p := m.prompt
	switch {
	case p.kind == commanding && p.pasted && m.typing.inBurst() && !onlyLooks(text):
		p.problemText = "That looked like pasted text. Press Enter again to run it."
		return
	case p.kind == commanding && text != "":
		m.command(text)
	case p.kind != filtering:
	case text == "":
		m.setFilter(nil)
	default:
		filter, err := grid.NewFilter(text)
		if err != nil {
			p.problemText = err.Error()
			return
		}
		m.setFilter(filter)
	}
	m.prompt = nil
	if text != "" {
		m.history[p.kind] = append(slices.DeleteFunc(m.history[p.kind], func(old string) bool { return old == text }), text)
	}
}

func (m *model) addPrompt(page *pane.Page, width int) {
	p, sign := m.prompt, "/"
	if p.kind == commanding {
		sign = ":"
	}
	switch {
	case p.problemText != "":
		page.Say(width, nil, paint.Red.Text(p.problemText))
	case p.kind == commanding:
		page.Add(m.advice()...)
	case p.kind == filtering:
		page.Add(paint.Dim.Text("text in names, messages, output and diffs, or an expr: "), paint.Cyan.Text(`status == "failed"`))
	}
	page.Add(p.line(sign, width)...)
}

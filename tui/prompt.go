package tui

import (
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"playhead/runner"
	"playhead/tui/internal/grid"
	"playhead/tui/internal/paint"
)

// answering is the sign of the prompt for a question from the run.
const answering = "›"

// prompt is a line being typed: a command, a filter or an answer.
type prompt struct {
	input
	sign    string
	recall  int      // how far back in the history
	choices []string // what Tab cycles through: whole lines
	chosen  int
	fault   string
}

func (m *model) openPrompt(sign, text string) {
	m.prompt, m.helping = &prompt{sign: sign}, false
	m.prompt.set(text)
}

func (m *model) searching() bool { return m.inPane && m.pane == paneVariables }

func (m *model) openFilter() {
	switch f := m.grid.Filter(); {
	case m.searching():
		m.openPrompt("/", m.viewer().Search)
	case f != nil:
		m.openPrompt("/", f.Source)
	default:
		m.openPrompt("/", "")
	}
}

// activePrompt gives the prompt that has the keys. A question waits for a line that is being typed.
func (m *model) activePrompt() *prompt {
	asking := m.control != nil && len(m.run.Questions) > 0
	if m.prompt == nil && asking {
		m.openPrompt(answering, "")
	}
	if m.prompt != nil && m.prompt.sign == answering && !asking {
		m.prompt = nil
	}
	return m.prompt
}

func (m *model) promptKey(msg tea.KeyMsg) tea.Cmd {
	p, name := m.prompt, msg.String()
	if p.fault = ""; name != "tab" {
		p.choices = nil
	}
	switch past := m.history[p.sign]; {
	case name == "enter" || name == "ctrl+j":
		m.submit(p.String())
		return nil
	case (name == "ctrl+c" || name == "esc") && p.sign == answering:
		m.quitting = true
	case name == "ctrl+c" || name == "esc" || name == "backspace" && p.String() == "" && p.sign != answering:
		p.set("")
		m.prompt = nil
	case (name == "up" || name == "down") && len(past) > 0:
		p.recall = min(max(p.recall+map[string]int{"up": 1, "down": -1}[name], 0), len(past))
		p.set(append(slices.Clip(past), "")[len(past)-p.recall])
	case name == "tab" && p.sign == ":":
		if p.chosen++; p.choices == nil {
			p.choices, p.chosen = m.complete(p.String()), 0
		}
		if len(p.choices) > 0 {
			p.set(p.choices[p.chosen%len(p.choices)])
		}
		if len(p.choices) < 2 {
			p.choices = nil
		}
	default:
		p.edit(msg)
	}
	if p.sign == "/" && m.searching() {
		m.viewer().Search = p.String()
	}
	return nil
}

func (m *model) submit(text string) {
	p := m.prompt
	if p.sign == answering {
		m.prompt, m.run.Questions = nil, m.run.Questions[1:]
		m.control.Answer(text)
		return
	}
	text = strings.TrimSpace(text)
	switch {
	case p.sign == ":" && text != "":
		m.command(text)
	case p.sign == ":" || m.searching():
	case text == "":
		m.grid.SetFilter(nil)
	default:
		filter, err := grid.NewFilter(text)
		if err != nil {
			p.fault = err.Error()
			return
		}
		m.grid.SetFilter(filter)
		m.follow = false
	}
	if m.prompt = nil; text != "" {
		m.history[p.sign] = append(slices.DeleteFunc(m.history[p.sign], func(old string) bool { return old == text }), text)
	}
}

// complete lists the lines that a command line could become.
func (m *model) complete(line string) []string {
	rest := strings.TrimPrefix(line, "all ")
	var words []string
	_, typed, hasArgument := strings.Cut(rest, " ")
	name, _, _ := parseCommand(line)
	for _, c := range runner.Commands() {
		switch {
		case !hasArgument && (rest == line || c.TakesAll):
			words, typed = append(words, c.Name+strings.Repeat(" ", min(1, len(c.Argument)))), rest
		case c.Name == name:
			words = m.arguments(c.Argument)
			if c.Argument == "JINJA" {
				typed = typed[strings.LastIndexAny(typed, " ([|")+1:]
			}
		}
	}
	var lines []string
	for _, word := range words {
		if whole := strings.TrimSuffix(line, typed) + word; strings.HasPrefix(word, typed) && !slices.Contains(lines, whole) {
			lines = append(lines, whole)
		}
	}
	return lines
}

func (m *model) arguments(kind string) []string {
	var words []string
	b, h := m.grid.Batch(), m.grid.Cursor().Host
	switch {
	case h == nil || m.asked == nil:
	case kind == "NAME" || kind == "HOST" || kind == "PATTERN":
		for _, machine := range b.Machines[:min(len(b.Machines), 500)] {
			words = append(words, machine.Name)
		}
	case kind == "SPEC":
		words = strings.Fields("failed changed unreachable delegated hazard")
		for _, row := range b.Outline() {
			if row.HasCells() {
				words = append(words, row.Name)
			}
		}
	case kind == "JINJA" || strings.HasPrefix(kind, "VAR"):
		list, _, _ := m.asked.Variables(h.Name, nil)
		for _, v := range list {
			words = append(words, v.Name)
		}
	}
	return words
}

// line draws what has been typed with its cursor, scrolled to fit.
func (p *prompt) line(width int, private bool) paint.Line {
	text, at := []rune(p.String()+" "), p.at
	if private {
		text, at = []rune{' '}, 0
	}
	from := 0
	for from < at && paint.Width(string(text[from:at+1])) > width-3 {
		from++
	}
	return paint.Line{
		paint.Blue.Strong(p.sign + " "), paint.Plain.Text(string(text[from:at])),
		{Text: string(text[at]), Style: paint.Style{Fg: paint.Ink, Bg: paint.Blue}}, paint.Plain.Text(string(text[at+1:])),
	}
}

// advice is the line above the prompt: the choices for what is being typed, or how the command is written.
func (m *model) advice() paint.Line {
	p := m.prompt
	line := p.String()
	switch {
	case p.sign == "/" && m.searching():
		return paint.Line{paint.Dim.Text("part of a name, a value or an origin")}
	case p.sign == "/":
		return paint.Line{paint.Dim.Text("text, or an expr such as "), paint.Cyan.Text(`status == "failed" && delegated`)}
	}
	var advice paint.Line
	name, _, _ := parseCommand(line)
	for _, c := range runner.Commands() {
		if c.Name == name {
			advice = paint.Line{paint.Cyan.Text(c.Usage), paint.Dim.Text("  " + c.Help)}
		}
	}
	choices := p.choices
	if choices == nil {
		choices = m.complete(line)
	}
	if p.choices == nil && advice != nil {
		return advice
	}
	advice = nil
	for i, choice := range choices {
		if p.choices != nil && i < p.chosen%len(choices)-2 {
			continue
		}
		if _, argument, _ := parseCommand(choice); argument != "" {
			choice = argument
		}
		word := paint.Dim.Text(strings.TrimSpace(choice))
		if p.choices != nil && i == p.chosen%len(choices) {
			word = paint.Blue.Strong(word.Text)
		}
		advice = append(advice, word, paint.Gap(2))
	}
	return advice
}

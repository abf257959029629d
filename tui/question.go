package tui

import (
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	tea "github.com/charmbracelet/bubbletea"

	"playhead/runner/event"
	"playhead/runner/state"
	"playhead/runner/steer"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
)

// quietBefore is how long the keyboard must have rested before a question appears, so that a key which was meant for
// something else cannot answer it.
const quietBefore = 400 * time.Millisecond

// question is the answer being typed to what the run asks.
type question struct {
	input
	visible  bool      // it is on the screen
	since    time.Time // when the run asked it
	menu     *menu     // the answers, if they are fixed
	setAside bool      // the operator is looking around first
}

func (q *question) hasKeys() bool { return q.visible && !q.setAside }

// isAsking reports whether the run waits for an answer from this screen.
func (m *model) isAsking() bool {
	return m.client != nil && m.client.Role != steer.Watches && len(m.run.Questions) > 0
}

func (m *model) updateQuestion() {
	if !m.isAsking() || m.question.visible && !m.question.since.Equal(m.run.Questions[0].Time) {
		m.question = question{}
	}
	switch wait := quietBefore - time.Since(m.typing.last); {
	case !m.isAsking() || m.question.visible || m.prompt != nil || m.menu != nil:
	case wait > 0:
		m.after(wait, redraw{})
	default:
		m.question = question{visible: true, since: m.run.Questions[0].Time}
		if asked := m.run.Questions[0]; asked.Kind == event.AsksAboutOtherRun {
			m.question.menu = m.otherRunMenu(asked)
		} else if asked.Kind == event.AsksAboutEdits {
			m.showConsole() // which has the reasons
		}
		m.selectLastMessage()
	}
}

// selectLastMessage selects the message just before a question, which is usually what the question is about.
func (m *model) selectLastMessage() {
	p := m.run.Current()
	if !m.follow || p == nil || p.At == nil || !p.At.Live() {
		return
	}
	for _, row := range slices.Backward(p.Outline()[:p.At.Order]) {
		if !row.HasCells() || row.Count[state.Skipped] == len(p.Members) {
			continue
		}
		if row.HasMessages {
			m.grid.Select(state.Place{Row: row})
		}
		return
	}
}

// answerKey reports whether it has dealt with the key. Those that only move about go on to the grid.
func (m *model) answerKey(msg tea.KeyMsg) bool {
	q := &m.question
	switch name := msg.String(); {
	case m.isChoosingUndo():
		return m.undoKey(name)
	case name == "ctrl+c" || name == "ctrl+z":
		return false
	case !q.visible:
		m.say(paint.Yellow, "That key came before the question was shown, so it did not answer it.")
	case q.menu != nil && name != "esc":
		if _, do := q.menu.key(name); do != nil && !m.typing.isStray() {
			do()
		}
	case name == "enter" || name == "ctrl+j":
		m.answer(q.String())
	case name == "esc":
		q.setAside = true
	case slices.Contains([]string{"up", "down", "pgup", "pgdown", "tab", "shift+tab"}, name), (name == "left" || name == "right") && q.String() == "":
		return false
	default:
		q.edit(msg)
	}
	return true
}

func (m *model) answer(text string) {
	m.request("answer", steer.Answer{Text: text, Question: m.run.Questions[0].Seq})
	m.question, m.run.Questions = question{}, m.run.Questions[1:]
}

func (m *model) addQuestion(page *pane.Page, width int) {
	if m.question.menu != nil && !m.question.setAside {
		m.question.menu.add(page, width)
		return
	}
	asked, bar := m.run.Questions[0], paint.Line{paint.Yellow.Text("▌ ")}
	page.Quote(width, bar, paint.Yellow.Strong(strings.TrimRight(asked.Text, ": \n")))
	switch {
	case m.question.setAside:
	case asked.Private:
		page.Add(slices.Concat(bar, (&input{}).line("›", width), paint.Line{paint.Dim.Text(" what you type is not shown")})...)
	default:
		page.Add(append(bar, m.question.line("›", width-2)...)...)
	}
}

// otherRunMenu has the answers to the question about another run.
func (m *model) otherRunMenu(asked event.Event) *menu {
	title, _, _ := strings.Cut(asked.Text, "\n")
	first, size := utf8.DecodeRuneInString(title)
	choices := []choice{
		{"w", "Wait for it to end", func() { m.answer("w") }},
		{"g", "Go on beside it", func() { m.answer("g") }},
	}
	if number, isOurs := strings.CutPrefix(asked.Command, "playhead attach "); isOurs && !m.client.InProcess {
		choices = append(choices, choice{"a", "Attach to it, while this run waits for its end", func() {
			m.ending.Attach = number
			m.answer("w")
			m.command("detach")
		}})
	}
	return &menu{color: paint.Yellow, title: string(unicode.ToUpper(first)) + title[size:], choices: choices, takesEnter: true}
}

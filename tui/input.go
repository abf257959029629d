package tui

import (
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"playhead/runner/lib/textwidth"
	"playhead/tui/internal/paint"
)

// input is a line of text with a cursor, and readline's usual keys. Bubbles has one, but linking it makes
// every command search PATH for clipboard programs as it starts.
type input struct {
	text []rune
	at   int
}

func (in *input) String() string { return string(in.text) }

func (in *input) set(text string) {
	in.text = []rune(text)
	in.at = len(in.text)
}

func (in *input) cut(from, to int) {
	from, to = max(from, 0), min(to, len(in.text))
	in.text, in.at = slices.Delete(in.text, from, to), from
}

func (in *input) edit(key tea.KeyMsg) {
	switch key.Type {
	case tea.KeyRunes, tea.KeySpace:
		typed := []rune(strings.NewReplacer("\r", " ", "\n", " ").Replace(strings.TrimRight(string(key.Runes), "\r\n")))
		in.text, in.at = slices.Insert(in.text, in.at, typed...), in.at+len(typed)
	case tea.KeyLeft, tea.KeyCtrlB:
		in.at = max(in.at-1, 0)
	case tea.KeyRight, tea.KeyCtrlF:
		in.at = min(in.at+1, len(in.text))
	case tea.KeyHome, tea.KeyCtrlA:
		in.at = 0
	case tea.KeyEnd, tea.KeyCtrlE:
		in.at = len(in.text)
	case tea.KeyBackspace, tea.KeyCtrlH:
		in.cut(in.at-1, in.at)
	case tea.KeyDelete, tea.KeyCtrlD:
		in.cut(in.at, in.at+1)
	case tea.KeyCtrlU:
		in.cut(0, in.at)
	case tea.KeyCtrlK:
		in.cut(in.at, len(in.text))
	case tea.KeyCtrlW:
		before := strings.TrimRight(string(in.text[:in.at]), " ")
		in.cut(len([]rune(before[:strings.LastIndexByte(before, ' ')+1])), in.at)
	}
}

// line draws what has been typed with its cursor, scrolled to fit.
func (in *input) line(sign string, width int) paint.Line {
	text, at := []rune(in.String()+" "), in.at
	from := max(0, at-width)
	for from < at && textwidth.Of(string(text[from:at+1])) > width-3 {
		from++
	}
	return paint.Line{
		paint.Blue.Strong(sign + " "), paint.Plain.Text(string(text[from:at])),
		{Text: string(text[at]), Style: paint.Style{Fg: paint.Ink, Bg: paint.Blue}}, paint.Plain.Text(string(text[at+1:])),
	}
}

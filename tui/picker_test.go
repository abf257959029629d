package tui

import (
	"io"
	"reflect"
	"strconv"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"playhead/runner/history"
	"playhead/tui/internal/paint"
)

func testPicker(height int) *picker {
	p := &picker{headings: []string{"RUN", "STATE", "BEGAN", "TOOK", "PLAYBOOK"}, screen: &screen{out: io.Discard}, theme: paint.Theme{Bare: true}}
	for i, state := range []history.State{history.Paused, history.Failed, history.OK} {
		number := 3 - i
		columns := []string{strconv.Itoa(number), string(state), "today", "1s", "site\x1b[2J.yml"}
		p.runs = append(p.runs, Listed{Number: number, State: state, Resumable: state == history.Failed, Columns: columns})
	}
	p.Update(tea.WindowSizeMsg{Width: 80, Height: height})
	return p
}

// pressInPicker reports whether the last key closed the picker.
func pressInPicker(p *picker, keys string) (closed bool) {
	special := map[string]tea.KeyType{"enter": tea.KeyEnter, "esc": tea.KeyEsc, "space": tea.KeySpace, "pgdown": tea.KeyPgDown}
	for name := range strings.FieldsSeq(keys) {
		key := tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(name)}
		if kind, ok := special[name]; ok {
			key = tea.KeyMsg{Type: kind}
		}
		_, command := p.Update(key)
		closed = command != nil
	}
	return closed
}

func TestPickerChoices(t *testing.T) {
	for keys, want := range map[string]Picked{
		"enter":           {Attach, []int{3}},
		"G enter":         {Open, []int{1}},
		"pgdown k enter":  {Open, []int{2}},
		"j r enter":       {Resume, []int{2}},
		"j r esc enter":   {Open, []int{2}},
		"j r j enter":     {Open, []int{1}},
		"G r enter":       {Open, []int{1}},
		"j d":             {Diff, []int{2}},
		"space G d":       {Diff, []int{1, 3}},
		"space space G d": {Diff, []int{1}},
		"k k q":           {Leave, []int{3}},
	} {
		p := testPicker(10)
		if closed := pressInPicker(p, keys); !closed || !reflect.DeepEqual(p.picked, want) {
			t.Errorf("%s gives %v, closed: %v; want %v", keys, p.picked, closed, want)
		}
	}
}

func TestPickerIgnoresAPaste(t *testing.T) {
	if _, command := testPicker(10).Update(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune("d"), Paste: true}); command != nil {
		t.Error("pasted text made a choice")
	}
}

func TestPickerKeepsTheCursorInViewAndTextHarmless(t *testing.T) {
	p := testPicker(5)
	pressInPicker(p, "G r")
	frame := p.draw().Render(p.theme)
	if strings.Contains(frame, "paused") || !strings.Contains(frame, "ok") || !strings.Contains(frame, "cannot be resumed") || strings.Contains(frame, "\x1b[2J") {
		t.Errorf("the screen is\n%s", frame)
	}
}

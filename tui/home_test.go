package tui

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"playhead/runner/history"
	"playhead/runner/project"
	"playhead/tui/internal/paint"
)

func testHome(width, height int) *Home {
	h := NewHome("/site", true, nil)
	h.theme = paint.Theme{Bare: true}
	h.project = project.Project{Playbooks: []project.Playbook{{Path: "site.yml", About: "The\x1b[2J shop"}}, Inventories: []string{"prod", "staging"}}
	for i, state := range []history.State{history.Paused, history.Failed, history.OK} {
		run := history.Run{Number: 3 - i, State: state, Dir: "/site", Resumable: state == history.Failed, Undoable: state == history.OK}
		h.runs = append(h.runs, listedRun{run, "site\x1b[2J.yml"})
	}
	h.Update(tea.WindowSizeMsg{Width: width, Height: height})
	return h
}

func pressAtHome(h *Home, keys string) {
	special := map[string]tea.KeyType{"enter": tea.KeyEnter, "esc": tea.KeyEsc, "space": tea.KeySpace, "pgdown": tea.KeyPgDown, "tab": tea.KeyTab}
	for name := range strings.FieldsSeq(keys) {
		key := tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(name)}
		if kind, ok := special[name]; ok {
			key = tea.KeyMsg{Type: kind}
		}
		h.typing = typing{}
		h.Update(key)
	}
}

func TestHomeChoices(t *testing.T) {
	for keys, want := range map[string]string{
		"enter":                     "attach 3",
		"G enter":                   "replay 1",
		"pgdown k enter":            "replay 2",
		"j r":                       "",
		"j r enter":                 "resume 2",
		"j r esc enter":             "replay 2",
		"j r j enter":               "replay 2",
		"G r enter":                 "replay 1",
		"G U enter":                 "undo 1",
		"G A enter":                 "again 1",
		"j d":                       "diff 2",
		"space G d":                 "diff 1 3",
		"space space G d":           "diff 1",
		"/ f a i l enter enter":     "replay 2",
		"k enter":                   "",
		"k enter j enter":           "plan -i staging -- site.yml",
		"k r":                       "",
		"! enter i d enter":         "",
		"! enter i d enter enter":   "exec -i prod -m shell -a id -- all",
		"! enter - m x enter enter": "exec -i prod -mx -- all",
	} {
		h := testHome(80, 24)
		pressAtHome(h, keys)
		if !slices.Equal(h.command, strings.Fields(want)) {
			t.Errorf("%s gives %q; want %s", keys, h.command, want)
		}
	}
}

func TestHomeIgnoresAPaste(t *testing.T) {
	h := testHome(80, 24)
	h.Update(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune("d"), Paste: true})
	h.Update(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune("odd")})
	if h.command != nil {
		t.Errorf("pasted text chose %q", h.command)
	}
}

func TestHomeFillsAnyWindowAndKeepsTextHarmless(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	keys := strings.Fields("j k g G tab tab enter esc space / i ! r A U d a ? pgdown")
	for range 100 {
		width, height := 1+random.IntN(140), 1+random.IntN(40)
		h := testHome(width, height)
		for range 20 {
			pressAtHome(h, keys[random.IntN(len(keys))])
			frame := h.draw().Render(h.theme)
			lines := strings.Split(frame, "\n")
			if len(lines) != height || strings.Contains(frame, "\x1b") || slices.ContainsFunc(lines, func(line string) bool { return ansi.StringWidth(line) > width }) {
				t.Fatalf("at %d×%d the frame is\n%s", width, height, frame)
			}
		}
	}
}

package tui

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"playhead/runner/console"
	"playhead/runner/steer"
	"playhead/tui/internal/paint"
)

var update = flag.Bool("update", false, "rewrite the generated part of docs/keys.md")

const generatedMark = "<!-- Generated from here on, by: make docs -->\n"

func generatedManual() string {
	var b strings.Builder
	b.WriteString("\n## Keys: the home screen\n\n| Key | Does |\n|---|---|\n")
	for _, key := range homeBindings() {
		fmt.Fprintf(&b, "| `%s` | %s |\n", key.shown, key.help)
	}
	var section section
	for _, key := range bindings() {
		if key.section != section {
			section = key.section
			fmt.Fprintf(&b, "\n## Keys: %s\n\n| Key | Does |\n|---|---|\n", strings.ToLower(string(section)))
		}
		fmt.Fprintf(&b, "| `%s` | %s |\n", key.shown, key.help)
	}
	b.WriteString("\n## Commands\n\n| Command | Short | Does |\n|---|---|---|\n")
	for _, c := range console.Commands() {
		usage, short := strings.ReplaceAll(c.Usage(), "|", `\|`), ""
		if c.Short != "" {
			short = "`" + c.Short + "`"
		}
		fmt.Fprintf(&b, "| `%s` | %s | %s |\n", usage, short, c.Help)
	}
	b.WriteString("\n## Signs\n\n| Sign | In ASCII | Means |\n|---|---|---|\n")
	for _, sign := range legend() {
		plain := strings.TrimSpace(paint.Theme{Bare: true, ASCII: true}.Print([]paint.Line{sign[:1]}))
		fmt.Fprintf(&b, "| `%s` | `%s` | %s |\n", sign[0].Text, strings.ReplaceAll(plain, "|", `\|`), sign[1].Text)
	}
	return b.String()
}

func TestManualIsCurrent(t *testing.T) {
	const path = "../docs/keys.md"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	written, generated, _ := strings.Cut(strings.ReplaceAll(string(page), "\r\n", "\n"), generatedMark)
	switch want := generatedManual(); {
	case *update:
		if err := os.WriteFile(path, []byte(written+generatedMark+want), 0o644); err != nil {
			t.Fatal(err)
		}
	case generated != want:
		t.Error("docs/keys.md is stale; run: make docs PICTURES=no")
	}
}

// idleRun grants every request, and does nothing.
type idleRun struct{ steer.Handle }

func (idleRun) Do(context.Context, steer.Request) (steer.Reply, error) { return steer.Reply{}, nil }

// Whatever is pressed, at whatever size and at whatever point of a run, the frame fills the window exactly.
func TestAnyKeyAtAnySize(t *testing.T) {
	events := keptEvents(t)
	random := rand.New(rand.NewPCG(5, 6))
	keys := []rune("hjklhjklgG<>[]0123456789JKHLPZyYxicztf?,..^$!+- bFnsuq:")
	special := []tea.KeyType{tea.KeyEnter, tea.KeyEnter, tea.KeyEsc, tea.KeyTab, tea.KeyPgDown}
	for round := range 30 {
		m := newModel([]*client{nil, newClient(t.Context(), Live{Handle: idleRun{}, Role: steer.Owns})}[round%2], paint.Theme{})
		for rest := events; len(rest) > 0; {
			n := min(len(rest), random.IntN(4))
			m.take(delivery{rest[:n], n == len(rest)})
			rest = rest[n:]
			var msg tea.Msg = tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{keys[random.IntN(len(keys))]}}
			switch pick := random.IntN(20); {
			case pick < 2 || m.width == 0:
				msg = tea.WindowSizeMsg{Width: 1 + random.IntN(130), Height: 1 + random.IntN(40)}
			case pick < 6:
				msg = tea.KeyMsg{Type: special[random.IntN(len(special))]}
			case pick < 8:
				msg = tea.MouseMsg{X: random.IntN(m.width), Y: random.IntN(m.height), Button: tea.MouseButton(1 + random.IntN(5))}
			case pick < 9:
				m.Update(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune([]string{"/web2", "/delegated", "/none", ":wh"}[random.IntN(4)])})
				msg = tea.KeyMsg{Type: tea.KeyEnter}
			}
			m.typing = typing{}
			m.Update(msg)
			lines := strings.Split(m.View(), "\n")
			for _, line := range lines {
				if ansi.StringWidth(line) > m.width || len(lines) != m.height {
					t.Fatalf("at %d×%d the frame is\n%s", m.width, m.height, m.View())
				}
			}
		}
	}
}

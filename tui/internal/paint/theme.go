package paint

import (
	"io"
	"os"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"
)

// Color is a role in the palette.
type Color uint8

// The palette. Those from Band on are backgrounds.
const (
	Plain Color = iota
	Dim
	Faint
	Green
	Yellow
	Red
	Blue
	Cyan
	Violet
	Orange
	Rule // lines and what is out of play; never words
	Ink  // text on a badge
	Band
	Spot
	Added
	Removed
	Found
	colors
)

// Each colour on a dark and on a light background: in full, and the nearest in spirit of 256 and of 16.
var palette = [colors][2]struct{ full, indexed, basic string }{
	Dim:     {{"#a6adbe", "249", ""}, {"#4d5462", "239", ""}},
	Faint:   {{"#9098ac", "247", ""}, {"#616877", "241", ""}},
	Rule:    {{"#535b70", "240", "8"}, {"#a9afbc", "249", "8"}},
	Found:   {{"#5c4d1e", "58", ""}, {"#fff0a8", "229", ""}},
	Green:   {{"#7fd88f", "114", "2"}, {"#1a7f37", "28", "2"}},
	Yellow:  {{"#f2c86b", "221", "3"}, {"#8f6000", "94", "3"}},
	Red:     {{"#ff6b7a", "204", "1"}, {"#cf222e", "160", "1"}},
	Blue:    {{"#7aa7ff", "111", "12"}, {"#0b5fd0", "26", "4"}},
	Cyan:    {{"#63d4e0", "80", "6"}, {"#09727f", "24", "6"}},
	Violet:  {{"#c3a0ff", "183", "5"}, {"#7d47d6", "92", "5"}},
	Orange:  {{"#ff9f5a", "215", "11"}, {"#b34800", "130", "3"}},
	Ink:     {{"#14161f", "233", "0"}, {"#ffffff", "231", "15"}},
	Band:    {{"#252a3a", "236", ""}, {"#eaeef6", "255", ""}},
	Spot:    {{"#414b6e", "239", ""}, {"#c5d4f2", "252", ""}},
	Added:   {{"#1b3324", "", ""}, {"#dcf8e2", "194", ""}},
	Removed: {{"#3d2029", "", ""}, {"#ffe7e6", "224", ""}},
}

// Colors is every colour that has a value of its own.
func Colors() (all []Color) {
	for c := Plain + 1; c < colors; c++ {
		all = append(all, c)
	}
	return all
}

// Hex gives a colour as a web page writes it, on a dark and on a light background.
func (c Color) Hex() (dark, light string) { return palette[c][0].full, palette[c][1].full }

// Theme is what a terminal can show.
type Theme struct {
	Profile termenv.Profile // termenv.Ascii for no colour
	Light   bool
	ASCII   bool // the locale is not UTF-8
	Bare    bool // not a terminal: no escape sequence at all
}

// UTF8Locale reports whether the locale's characters are UTF-8. With no locale at all, as in most
// containers, the terminal nearly always is.
func UTF8Locale() bool {
	for _, name := range []string{"LC_ALL", "LC_CTYPE", "LANG"} {
		if locale := strings.ToLower(os.Getenv(name)); locale != "" {
			return strings.Contains(strings.ReplaceAll(locale, "-", ""), "utf8")
		}
	}
	return true
}

// color gives a colour of the palette, if the terminal has it.
func (t Theme) color(c Color) (lipgloss.Color, bool) {
	entry := palette[c][0]
	if t.Light {
		entry = palette[c][1]
	}
	var name string
	switch t.Profile {
	case termenv.TrueColor:
		name = entry.full
	case termenv.ANSI256:
		name = entry.indexed
	case termenv.ANSI:
		name = entry.basic
	}
	return lipgloss.Color(name), name != ""
}

// style is how a Style looks on this terminal. Where its background cannot be had, what must stand out is reversed.
func (t Theme) style(s Style) lipgloss.Style {
	renderer := lipgloss.NewRenderer(io.Discard)
	renderer.SetColorProfile(termenv.TrueColor) // the colours are chosen already, and NO_COLOR still allows bold
	style := renderer.NewStyle().Bold(s.Bold)
	if color, ok := t.color(s.Bg); ok {
		style = style.Background(color)
	} else if s.Bg == Spot || s.Bg == Found || s.Fg == Ink {
		style = style.Reverse(true)
	}
	if color, ok := t.color(s.Fg); ok {
		style = style.Foreground(color)
	}
	return style
}

type themedStyle struct {
	Theme
	Style
}

// sequences keeps each style's opening, since a frame changes style far too often to render each run of text.
var sequences sync.Map

// sequence starts a style.
func (t Theme) sequence(s Style) string {
	if t.Bare {
		return ""
	}
	known, ok := sequences.Load(themedStyle{t, s})
	if !ok {
		opening, _, _ := strings.Cut(t.style(s).Render("x"), "x")
		known = "\x1b[0m"
		if codes, styled := strings.CutPrefix(opening, "\x1b["); styled {
			known = "\x1b[0;" + codes
		}
		sequences.Store(themedStyle{t, s}, known)
	}
	return known.(string)
}

// plainForms pairs each character that playhead draws with its stand-in.
var plainForms = func() map[rune]rune {
	pairs := []rune(`✓+✱*⊘s✗X≈i✚r↯U↻R·.◉@†d○o◌?◆#◇#▶>▷>◀<◁<─-╌~═=━=│|┆:╎:┌+├+└+┬+┼+╭+╮+╰+╯+●B▸>▾v›>→>←<↑^↓v↗^…~×x✎m‖|▐|┅-┈.⚑!“"”"≠#⋯~▰#▱-▌|▏|⏎$▁_▂_▃=▄=▅=▆#▇#█#⠋%⠙%⠹%⠸%⠼%⠴%⠦%⠧%⠇%⠏%`)
	forms := map[rune]rune{}
	for i := 0; i < len(pairs); i += 2 {
		forms[pairs[i]] = pairs[i+1]
	}
	return forms
}()

func (t Theme) glyph(text string, width int) string {
	if !t.ASCII || len(text) == 1 {
		return text
	}
	r, _ := utf8.DecodeRuneInString(text)
	if form, ok := plainForms[r]; ok {
		return string(form)
	}
	return strings.Repeat("?", width)
}

// Print lays lines out for the scrollback, each with its newline.
func (t Theme) Print(lines []Line) string {
	var b strings.Builder
	for _, line := range lines {
		c := NewCanvas(line.Width(), 1)
		c.Put(0, 0, line...)
		b.WriteString(c.Render(t) + "\n")
	}
	return b.String()
}

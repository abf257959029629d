package paint

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"

	"playhead/runner/lib/textwidth"
)

func TestAnyTextIsHarmlessAndFits(t *testing.T) {
	pieces := []string{"a", " ", "\x1b", "[2J", "\r", "\n", "\t", "\x07", "\x7f", "\u009b", "\x9b", "\xe2", "\u202e", "\u2028", "\u200b", "日", "é", "e\u0301", "\u0600", "👩‍💻"}
	random := rand.New(rand.NewPCG(3, 4))
	for range 3000 {
		var text string
		for range random.IntN(12) {
			text += pieces[random.IntN(len(pieces))]
		}
		c := NewCanvas(1+random.IntN(10), 1)
		c.Put(0, 0, Red.Text(text))
		c.Put(random.IntN(c.W), 0, Red.Text(pieces[random.IntN(len(pieces))]))
		drawn := c.Render(Theme{Bare: true})
		steers := func(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }
		if !utf8.ValidString(drawn) || strings.ContainsFunc(drawn, steers) || ansi.StringWidth(drawn) > c.W {
			t.Fatalf("%q is drawn in %d cells as %q", text, c.W, drawn)
		}
		for _, line := range Wrap(text, c.W+1) {
			if textwidth.Of(line) > c.W+1 {
				t.Fatalf("%q wrapped to %d has the line %q", text, c.W+1, line)
			}
		}
	}
}

func TestLinesAsATerminalShowsThem(t *testing.T) {
	got := Lines("10%\r100%\r\n\x1b[31mred\x1b[0m\n日\tx\n")
	if want := []string{"100%", "red", "日      x"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func luminance(c termenv.Color) float64 {
	r, g, b := termenv.ConvertToRGB(c).LinearRgb()
	return 0.2126*r + 0.7152*g + 0.0722*b
}

// The measure is that of WCAG, on the usual backgrounds, and for dim text on the band of the selected row too.
func TestTextHasContrast(t *testing.T) {
	for _, profile := range []termenv.Profile{termenv.TrueColor, termenv.ANSI256} {
		for light, backgrounds := range map[bool][]string{false: {"#000000", "#1e1e1e", "#282c34"}, true: {"#ffffff"}} {
			theme := Theme{Profile: profile, Light: light}
			band, _ := theme.color(Band)
			for c := Dim; c < Rule; c++ {
				under := backgrounds
				if c == Dim || c == Faint {
					under = append(slices.Clip(under), string(band))
				}
				name, _ := theme.color(c)
				for _, background := range under {
					a, b := luminance(termenv.TrueColor.Color(string(name))), luminance(termenv.TrueColor.Color(background))
					if ratio := (max(a, b) + 0.05) / (min(a, b) + 0.05); ratio < 4.5 {
						t.Errorf("%s on %s has a contrast of %.1f", name, background, ratio)
					}
				}
			}
		}
	}
}

// Package textwidth measures text in the cells of a terminal. A control character counts as the harmless glyph that is
// drawn in its place.
package textwidth

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/displaywidth"
)

// Of is how many cells text takes.
func Of(text string) int {
	total := 0
	for text != "" {
		_, width, size := FirstGlyph(text)
		total += width
		text = text[size:]
	}
	return total
}

// FirstGlyph gives what is drawn for the start of text, how many cells that takes, and how many bytes it stands for.
func FirstGlyph(text string) (glyph string, width, size int) {
	r, size := utf8.DecodeRuneInString(text)
	switch {
	case r == '\t':
		return " ", 1, 1
	case r < ' ':
		return string('␀' + r), 1, 1
	case r <= '~' && (len(text) == 1 || text[1] < utf8.RuneSelf):
		return text[:1], 1, 1
	case r == utf8.RuneError || unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
		return "\uFFFD", 1, size
	}
	glyph, width = firstCluster(text)
	if broken := strings.IndexRune(glyph, utf8.RuneError); broken > 0 {
		glyph, width = firstCluster(text[:broken])
	}
	return glyph, width, len(glyph)
}

func firstCluster(text string) (cluster string, width int) {
	clusters := displaywidth.StringGraphemes(text)
	clusters.Next()
	return clusters.Value(), clusters.Width()
}

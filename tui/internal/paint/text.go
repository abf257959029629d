// Package paint draws styled text on a canvas of terminal cells. Every character that reaches the terminal
// passes through it, so this is where a host's control characters are made harmless.
package paint

import (
	"iter"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"playhead/runner/lib/textwidth"
)

// Style is how a piece of text looks.
type Style struct {
	Fg, Bg Color
	Bold   bool
}

// Span is text in one style.
type Span struct {
	Text string
	Style
}

// Text gives a span in this colour.
func (c Color) Text(text string) Span { return Span{text, Style{Fg: c}} }

// Strong gives a bold span in this colour.
func (c Color) Strong(text string) Span { return Span{text, Style{Fg: c, Bold: true}} }

// Badge gives a label on a block of this colour.
func (c Color) Badge(text string) Span {
	return Span{" " + text + " ", Style{Fg: Ink, Bg: c, Bold: true}}
}

// Gap is n spaces.
func Gap(n int) Span { return Span{Text: strings.Repeat(" ", max(0, n))} }

// Line is one line of spans.
type Line []Span

// glyphs yields what is drawn for each character of text, and how many cells that takes.
func glyphs(text string) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		for rest := text; rest != ""; {
			glyph, width, size := textwidth.FirstGlyph(rest)
			rest = rest[size:]
			if width > 0 && !yield(glyph, width) {
				return
			}
		}
	}
}

// Width is how many cells the line takes.
func (l Line) Width() int {
	total := 0
	for _, span := range l {
		total += textwidth.Of(span.Text)
	}
	return total
}

// prefix gives the length in bytes and the width of as much of text as fits.
func prefix(text string, room int) (size, width int) {
	for size < len(text) {
		_, w, n := textwidth.FirstGlyph(text[size:])
		if width+w > room {
			break
		}
		size, width = size+n, width+w
	}
	return size, width
}

// Cut shortens the line to a width, with an ellipsis.
func (l Line) Cut(width int) Line {
	if l.Width() <= width {
		return l
	}
	var cut Line
	for _, span := range l {
		size, used := prefix(span.Text, width-1)
		if width > 0 && size < len(span.Text) {
			return append(cut, Span{span.Text[:size] + "…", span.Style})
		}
		if width > 0 {
			cut, width = append(cut, span), width-used
		}
	}
	return cut
}

// CutMiddle shortens text to a width, and keeps its end, which often tells it from its neighbours.
func CutMiddle(text string, width int) string {
	if textwidth.Of(text) <= width {
		return text
	}
	if width < 1 {
		return ""
	}
	tail := suffix(text, width/3)
	size, _ := prefix(text, width-1-textwidth.Of(tail))
	return text[:size] + "…" + tail
}

// CutStart shortens text to a width from its start, as suits a path.
func CutStart(text string, width int) string {
	if textwidth.Of(text) <= width {
		return text
	}
	return "…" + suffix(text, max(0, width-1))
}

func suffix(text string, room int) string {
	for rest := textwidth.Of(text); rest > room; {
		_, width, size := textwidth.FirstGlyph(text)
		text, rest = text[size:], rest-width
	}
	return text
}

// String is the line's text.
func (l Line) String() string {
	var b strings.Builder
	for _, span := range l {
		b.WriteString(span.Text)
	}
	return b.String()
}

// Fit cuts or pads the line to exactly a width.
func (l Line) Fit(width int) Line {
	l = l.Cut(width)
	return append(l[:len(l):len(l)], Gap(width-l.Width()))
}

// Wrap breaks one line of text to a width, at a space where there is one.
func Wrap(text string, width int) []string {
	width = max(width, 2)
	var lines []string
	for {
		size, _ := prefix(text, width)
		if size == len(text) {
			return append(lines, text)
		}
		next := size
		if space := strings.LastIndexByte(text[:size+1], ' '); space > size/2 {
			size, next = space, space+1
		}
		if next == 0 {
			_, _, size = textwidth.FirstGlyph(text)
			next = size
		}
		lines, text = append(lines, text[:size]), text[next:]
	}
}

// Lines splits what a program printed as a terminal would have shown it: colours and cursor movements are
// left out, tabs are expanded, and a carriage return starts its line again.
func Lines(text string) []string {
	if text == "" {
		return nil
	}
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	for i, line := range lines {
		line = strings.TrimRight(line, "\r")
		line = line[strings.LastIndexByte(line, '\r')+1:]
		if strings.Contains(line, "\x1b") {
			line = ansi.Strip(line)
		}
		lines[i] = expandTabs(line)
	}
	return lines
}

func expandTabs(line string) string {
	if !strings.Contains(line, "\t") {
		return line
	}
	var b strings.Builder
	parts := strings.Split(line, "\t")
	for _, part := range parts[:len(parts)-1] {
		b.WriteString(part + strings.Repeat(" ", 8-textwidth.Of(part)%8))
	}
	return b.String() + parts[len(parts)-1]
}

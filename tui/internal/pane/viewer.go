package pane

import (
	"cmp"
	"strings"

	"playhead/runner/lib/textwidth"
	"playhead/runner/state"
	"playhead/tui/internal/paint"
)

// Viewer shows one pane.
type Viewer struct {
	*Kind
	search string // in lower case

	page    Page
	subject state.Place
	made    pageVersion
	toggled map[string]bool
	moved   bool // the operator has left the anchor
	top     int
	cursor  int
	first   int // the canvas line of the page's first line in view
	height  int
}

// pageVersion is all that a settled page depends on, beside its folds.
type pageVersion struct {
	state.Place
	at             *state.Row
	version, width int
	over           bool
}

// Load makes the page again. The scrolling starts afresh when the subject is another.
func (v *Viewer) Load(f Focus) {
	if v.toggled == nil {
		v.toggled = map[string]bool{}
	}
	var subject state.Place
	switch v.Subject {
	case OfCell:
		subject = f.Place
	case OfRow:
		subject.Row = f.Row
	}
	if subject != v.subject {
		v.subject, v.moved = subject, false
	}
	var now pageVersion
	if v.Settles && f.Row != nil && f.Row.HasCells() && (f.Host == nil || f.Cell().Shown().Settled()) {
		now = pageVersion{f.Place, f.Row.Play.At, f.Row.Version, f.Width, f.Run.Over}
	}
	if now == (pageVersion{}) || now != v.made {
		f.toggled, f.Search = v.toggled, v.search
		v.page, v.made = v.Make(f), now
	}
}

// Page is what was loaded.
func (v *Viewer) Page() *Page { return &v.page }

// Height is how many lines the whole page takes.
func (v *Viewer) Height() int { return len(v.page.Title) + len(v.page.Lines) }

// Search is the text that is being looked for.
func (v *Viewer) Search() string { return v.search }

// SetSearch marks some text wherever it is, and shows its first place. Empty text ends the search.
func (v *Viewer) SetSearch(text string) {
	if text = strings.ToLower(text); text != v.search {
		v.search = text
		v.moved = v.moved && text == ""
		v.made = pageVersion{}
	}
}

// Find moves the cursor to the next or previous match, round the end, and reports whether there is any.
func (v *Viewer) Find(by int) bool {
	at := v.match(v.cursor+by, by)
	if at >= 0 {
		v.cursor, v.moved = at, true
	}
	return at >= 0
}

// Matches reports whether the page has what is being looked for.
func (v *Viewer) Matches() bool { return v.match(0, 1) >= 0 }

func (v *Viewer) match(from, by int) int {
	total := len(v.page.Lines)
	for i := 0; i < total && v.search != ""; i++ {
		at := ((from+i*by)%total + total) % total
		line := v.page.Lines[at]
		if strings.Contains(strings.ToLower(line.Text.String()), v.search) || !line.continues && v.isSplit(at) {
			return at
		}
	}
	return -1
}

// isSplit reports whether a wrapped line has a match only across one of its breaks.
func (v *Viewer) isSplit(first int) bool {
	if !strings.Contains(strings.ToLower(v.page.Lines[first].whole), v.search) {
		return false
	}
	for _, line := range v.page.Lines[first+1:] {
		if !line.continues {
			break
		}
		if strings.Contains(strings.ToLower(line.Text.String()), v.search) {
			return false
		}
	}
	return true
}

// Move moves the cursor by so many lines.
func (v *Viewer) Move(by int) {
	last := len(v.page.Lines) - 1
	v.cursor = max(0, min(v.cursor+by, last))
	v.moved = v.page.Anchor != Tail || v.cursor < last
}

// Reset goes back to the page's anchor.
func (v *Viewer) Reset() { v.moved = false }

// Scroll moves the view, and the cursor with it.
func (v *Viewer) Scroll(by int) {
	v.top = max(0, min(v.top+by, len(v.page.Lines)-v.height))
	v.cursor = max(min(v.cursor, v.top+v.height-1), v.top)
	v.moved = v.page.Anchor != Tail || v.top+v.height < len(v.page.Lines)
}

// Click puts the cursor on a line of the canvas.
func (v *Viewer) Click(y int) { v.Move(v.top + y - v.first - v.cursor) }

// Cursor is the index of the line under the cursor.
func (v *Viewer) Cursor() int { return v.cursor }

// Line is the line under the cursor.
func (v *Viewer) Line() Line {
	if v.cursor >= len(v.page.Lines) {
		return Line{}
	}
	return v.page.Lines[v.cursor]
}

// Value is the line's text without what leads it, and as it was before it was wrapped.
func (l Line) Value() string { return cmp.Or(l.whole, strings.TrimSpace(l.Text.String())) }

// Toggle folds or unfolds the line under the cursor.
func (v *Viewer) Toggle() {
	if fold := v.Line().Fold; fold != "" {
		v.toggled[fold], v.moved, v.made = !v.toggled[fold], true, pageVersion{}
	}
}

// Draw draws the page, with a cursor if the pane has the keys.
func (v *Viewer) Draw(c paint.Canvas, focused bool) {
	v.first = min(len(v.page.Title), max(1, c.H-2))
	for y, line := range v.page.Title[len(v.page.Title)-v.first:] {
		drawLine(c, y, line)
	}
	total := len(v.page.Lines)
	v.height = max(1, c.H-v.first)
	if !v.moved {
		v.cursor = v.page.Anchor
		if found := v.match(0, 1); found >= 0 {
			v.cursor = found
		} else if v.cursor == Tail {
			v.cursor = total - 1
		}
		v.top = v.cursor - min(2, v.height/4)
	}
	v.cursor = max(0, min(v.cursor, total-1))
	v.top = max(0, min(max(v.top, v.cursor+1-v.height), v.cursor, total-v.height))
	for i, line := range v.page.Lines[v.top:min(total, v.top+v.height)] {
		y := v.first + i
		c.Shade(0, c.W, y, line.Bg)
		if focused && v.top+i == v.cursor {
			c.Shade(0, c.W, y, paint.Band)
			c.Put(0, y, paint.Blue.Text("▌"))
		}
		drawLine(c, y, line)
		v.markMatches(c, y, line)
	}
	if total > v.height {
		size := max(1, v.height*v.height/total)
		from := v.top * (v.height - size) / (total - v.height)
		for y := range size {
			c.Put(c.W-1, v.first+from+y, paint.Rule.Text("▐"))
		}
	}
}

func (v *Viewer) markMatches(c paint.Canvas, y int, line Line) {
	if v.search == "" {
		return
	}
	x, parts := 1, strings.Split(strings.ToLower(line.Text.String()), v.search)
	for _, before := range parts[:len(parts)-1] {
		x += textwidth.Of(before) + textwidth.Of(v.search)
		c.Shade(x-textwidth.Of(v.search), x, y, paint.Found)
	}
}

// Margin is how many columns of the screen a page may not use.
const Margin = 3

func drawLine(c paint.Canvas, y int, line Line) {
	room := c.W - Margin
	if right := line.Right.Width(); right > 0 && line.Text.Width()+2+right <= room {
		c.PutRight(c.W-2, y, line.Right)
		room -= right + 2
	} else if free := room - line.Text.Width() - 2; right > 0 && free >= 16 {
		c.PutRight(c.W-2, y, paint.Line{{Text: paint.CutStart(line.Right.String(), free), Style: line.Right[0].Style}})
	}
	c.Put(1, y, line.Text.Cut(room)...)
}

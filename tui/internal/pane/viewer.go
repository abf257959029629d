package pane

import (
	"playhead/tui/internal/paint"
	"playhead/tui/internal/state"
)

// Viewer shows one pane.
type Viewer struct {
	Name    string
	Make    func(Focus) Page
	Search  string
	Settles bool // the page of a finished cell depends on nothing else, and may be too large to make for every frame

	page    Page
	subject state.Place
	made    edition
	toggled map[string]bool
	moved   bool // the operator has left the anchor
	top     int
	cursor  int
	first   int // the canvas line of the page's first line in view
	height  int
}

// edition is all that a settled page depends on, beside its folds.
type edition struct {
	state.Place
	version, width int
}

// Load makes the page again. The scrolling starts afresh when the subject is another.
func (v *Viewer) Load(f Focus, subject state.Place) {
	if v.toggled == nil {
		v.toggled = map[string]bool{}
	}
	if subject != v.subject {
		v.subject, v.moved = subject, false
	}
	var now edition
	if v.Settles && f.Row != nil && f.Row.Cell(f.Host).Shown().Settled() {
		now = edition{f.Place, f.Row.Version, f.Width}
	}
	if now == (edition{}) || now != v.made {
		f.toggled, f.Search = v.toggled, v.Search
		v.page, v.made = v.Make(f), now
	}
}

// Move moves the cursor by so many lines.
func (v *Viewer) Move(by int) {
	last := len(v.page.Lines) - 1
	v.cursor = max(0, min(v.cursor+by, last))
	v.moved = v.page.Anchor != Tail || v.cursor < last
}

// Scroll moves the view, and the cursor with it.
func (v *Viewer) Scroll(by int) {
	v.top = max(0, min(v.top+by, len(v.page.Lines)-v.height))
	v.cursor = max(min(v.cursor, v.top+v.height-1), v.top)
	v.moved = v.page.Anchor != Tail || v.top+v.height < len(v.page.Lines)
}

// Click puts the cursor on a line of the canvas.
func (v *Viewer) Click(y int) { v.Move(v.top + y - v.first - v.cursor) }

// Line is the line under the cursor.
func (v *Viewer) Line() Line {
	if v.cursor >= len(v.page.Lines) {
		return Line{}
	}
	return v.page.Lines[v.cursor]
}

// Toggle folds or unfolds the line under the cursor.
func (v *Viewer) Toggle() {
	if fold := v.Line().Fold; fold != "" {
		v.toggled[fold], v.moved, v.made = !v.toggled[fold], true, edition{}
	}
}

// Draw draws the page, with a cursor if the pane has the keys.
func (v *Viewer) Draw(c paint.Canvas, focused bool) {
	v.first = 0
	if v.page.Title.Text != nil {
		drawLine(c, 0, v.page.Title)
		v.first = 1
	}
	total := len(v.page.Lines)
	v.height = max(1, c.H-v.first)
	if !v.moved {
		if v.cursor = v.page.Anchor; v.cursor == Tail {
			v.cursor = total - 1
		}
		v.top = v.cursor - min(2, v.height/4)
	}
	v.cursor = max(0, min(v.cursor, total-1))
	v.top = max(0, min(max(v.top, v.cursor+1-v.height), v.cursor, total-v.height))
	for i, line := range v.page.Lines[v.top:min(total, v.top+v.height)] {
		y := v.first + i
		if c.Shade(0, c.W, y, line.Bg); focused && v.top+i == v.cursor {
			c.Shade(0, c.W, y, paint.Band)
			c.Put(0, y, paint.Blue.Text("▌"))
		}
		drawLine(c, y, line)
	}
	if total > v.height {
		size := max(1, v.height*v.height/total)
		from := v.top * (v.height - size) / (total - v.height)
		for y := range size {
			c.Put(c.W-1, v.first+from+y, paint.Faint.Text("│"))
		}
	}
}

// Margin is how many columns of the screen a page may not use.
const Margin = 3

func drawLine(c paint.Canvas, y int, line Line) {
	room := c.W - Margin
	if right := line.Right.Width(); right > 0 && min(line.Text.Width(), room*2/3)+2+right <= room {
		c.PutRight(c.W-2, y, line.Right)
		room -= right + 2
	}
	c.Put(1, y, line.Text.Cut(room)...)
}

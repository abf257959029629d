package paint

import (
	"cmp"
	"strings"
)

type cell struct {
	text   string // empty for a blank
	width  uint8
	behind bool // covered by the wide character to its left
	style  Style
}

// Canvas is a rectangle of cells. What is drawn outside it is left out.
type Canvas struct {
	W, H  int
	cells [][]cell
}

// NewCanvas gives a blank canvas.
func NewCanvas(w, h int) Canvas {
	c := Canvas{W: max(w, 0), H: max(h, 0)}
	all := make([]cell, c.W*c.H)
	for y := range c.H {
		c.cells = append(c.cells, all[y*c.W:(y+1)*c.W])
	}
	return c
}

// Rows gives the part of the canvas that begins at line y.
func (c Canvas) Rows(y, h int) Canvas {
	y = min(max(y, 0), c.H)
	h = min(max(h, 0), c.H-y)
	return Canvas{W: c.W, H: h, cells: c.cells[y : y+h]}
}

// Columns gives the part of the canvas that begins at column x.
func (c Canvas) Columns(x, w int) Canvas {
	x = min(max(x, 0), c.W)
	part := Canvas{W: min(max(w, 0), c.W-x), H: c.H}
	for _, row := range c.cells {
		part.cells = append(part.cells, row[x:x+part.W])
	}
	return part
}

// Put draws spans and returns the column after them. A span with no background keeps the one that is there.
func (c Canvas) Put(x, y int, spans ...Span) int {
	if y < 0 || y >= c.H {
		return x
	}
	for _, span := range spans {
		for text, width := range glyphs(span.Text) {
			if x+width > c.W {
				return c.W
			}
			for i := range width {
				c.set(x+i, y, cell{text: text, width: uint8(width), behind: i > 0, style: span.Style})
			}
			x += width
		}
	}
	return x
}

func (c Canvas) set(x, y int, fresh cell) {
	if x < 0 {
		return
	}
	row := c.cells[y]
	// Half a wide character cannot be shown.
	if row[x].behind && !fresh.behind && x > 0 {
		row[x-1] = cell{style: row[x-1].style}
	}
	if x+1 < c.W && row[x+1].behind {
		row[x+1] = cell{style: row[x+1].style}
	}
	if fresh.style.Bg == Plain {
		fresh.style.Bg = row[x].style.Bg
	}
	row[x] = fresh
}

// PutRight draws a line so that it ends before column x, and returns where it begins.
func (c Canvas) PutRight(x, y int, line Line) int {
	x -= line.Width()
	c.Put(x, y, line...)
	return x
}

// Repeat draws a one-cell span from column x up to column end.
func (c Canvas) Repeat(x, end, y int, span Span) {
	span.Text = strings.Repeat(span.Text, max(0, min(end, c.W)-x))
	c.Put(x, y, span)
}

// Shade sets the background from column x up to column end.
func (c Canvas) Shade(x, end, y int, bg Color) {
	if y < 0 || y >= c.H {
		return
	}
	for x = max(x, 0); x < min(end, c.W); x++ {
		c.cells[y][x].style.Bg = bg
	}
}

// Lines gives the canvas as spans, without the blanks at the ends. A character that is not ASCII has a span to itself.
func (c Canvas) Lines() []Line {
	lines := make([]Line, c.H)
	for y, row := range c.cells {
		for len(row) > 0 && row[len(row)-1].blank() && !row[len(row)-1].behind {
			row = row[:len(row)-1]
		}
		joins := false
		for _, at := range row {
			text, last := cmp.Or(at.text, " "), len(lines[y])-1
			switch {
			case at.behind:
			case joins && len(text) == 1 && (at.style == lines[y][last].Style || at.blank()):
				lines[y][last].Text += text
			default:
				lines[y], joins = append(lines[y], Span{text, at.style}), len(text) == 1
			}
		}
	}
	return lines
}

// Render gives the canvas as lines for a terminal, without a final newline.
func (c Canvas) Render(t Theme) string {
	var b strings.Builder
	sequences := map[Style]string{}
	current := Style{}
	use := func(s Style) {
		if s == current {
			return
		}
		sequence, ok := sequences[s]
		if !ok {
			sequence = t.sequence(s)
			sequences[s] = sequence
		}
		b.WriteString(sequence)
		current = s
	}
	for y, row := range c.cells {
		for len(row) > 0 && row[len(row)-1].blank() && (t.Bare || row[len(row)-1].style.Bg == Plain) {
			row = row[:len(row)-1]
		}
		for _, at := range row {
			switch {
			case at.behind:
			case at.blank():
				if at.style.Bg != current.Bg {
					use(at.style)
				}
				b.WriteByte(' ')
			default:
				use(at.style)
				b.WriteString(t.glyph(at.text, int(at.width)))
			}
		}
		use(Style{})
		if y < c.H-1 {
			b.WriteByte('\n')
		}
	}
	return b.String()
}

func (c cell) blank() bool { return c.text == "" || c.text == " " }

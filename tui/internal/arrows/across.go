// Package arrows lays out and draws delegations so that none can be read as another: along a row when hosts
// are columns, and in a gutter when they are rows.
package arrows

import (
	"slices"
	"time"

	"playhead/runner/event"
	"playhead/runner/lib/lists"
	"playhead/runner/state"
	"playhead/tui/internal/mark"
	"playhead/tui/internal/paint"
)

// Lanes is how many arrows may lie side by side. Past that, only the selected host's are drawn.
const Lanes = 4

// Tail is one host's end of an arrow.
type Tail struct {
	At    int // the host's column, or its line in a gutter
	State state.State
}

// Arrow is all the hosts that delegate one task to one machine.
type Arrow struct {
	Head  int // the delegate's column
	Tails []Tail
	Flow  event.Flow

	home bool // the delegate's own glyph lies at the head, since its own task runs there too
}

// Column says what a host does in a row.
type Column int

// A host that is Away delegates the task, whether or not its arrow is drawn.
const (
	Empty Column = iota
	Home
	Away
)

func (a Arrow) reach() (first, last int) {
	first, last = a.Head, a.Head
	for _, t := range a.Tails {
		first, last = min(first, t.At), max(last, t.At)
	}
	return first, last
}

// From reports whether the host at a column or line is one of the arrow's tails.
func (a Arrow) From(at int) bool {
	return slices.ContainsFunc(a.Tails, func(t Tail) bool { return t.At == at })
}

// Row is the layout of one task. A host's glyph touches an arrow only if its task runs at that arrow's head.
type Row struct {
	Lines   [][]Arrow
	Omitted []Arrow
	Glyphs  [][]int // for each column, the lines on which its glyph is drawn
}

// Across lays out a row.
func Across(all []Arrow, columns []Column, selected int) Row {
	row := pack(all)
	if len(row.Omitted) > 0 {
		others := lists.Filter(all, func(a Arrow) bool { return !a.From(selected) })
		row = pack(lists.Filter(all, func(a Arrow) bool { return a.From(selected) }))
		row.Omitted = append(row.Omitted, others...)
	}
	row.Glyphs = make([][]int, len(columns))
	for y, line := range row.Lines {
		for i, a := range line {
			if columns[a.Head] == Home && a.Flow == "" {
				line[i].home, row.Glyphs[a.Head] = true, []int{y}
			}
			for _, t := range a.Tails {
				row.Glyphs[t.At] = append(row.Glyphs[t.At], y)
			}
		}
	}
	for column, does := range columns {
		if does != Empty && row.Glyphs[column] == nil {
			row.Glyphs[column] = []int{row.room(column, column, Lanes+1)}
		}
	}
	return row
}

func pack(all []Arrow) Row {
	row := Row{Lines: [][]Arrow{nil}}
	for _, a := range all {
		first, last := a.reach()
		if y := row.room(first, last, Lanes); y >= 0 {
			row.Lines[y] = append(row.Lines[y], a)
		} else {
			row.Omitted = append(row.Omitted, a)
		}
	}
	return row
}

// room finds the first line on which these columns are free, adding one if there may be more, or gives -1.
func (r *Row) room(first, last, limit int) int {
	y := slices.IndexFunc(r.Lines, func(line []Arrow) bool {
		return !slices.ContainsFunc(line, func(a Arrow) bool {
			from, to := a.reach()
			return from <= last && first <= to
		})
	})
	if y < 0 && len(r.Lines) < limit {
		r.Lines = append(r.Lines, nil)
		return len(r.Lines) - 1
	}
	return y
}

// pace is how an arrow looks. The greater wins where several share a stretch.
type pace int

const (
	absent pace = iota
	coming
	done
	flying
)

func paceOf(s state.State) pace {
	switch {
	case s.Ahead():
		return coming
	case s.Busy():
		return flying
	}
	return done
}

func (p pace) pick(dashed, solid string) paint.Span {
	switch p {
	case coming:
		return paint.Dim.Text(dashed)
	case flying:
		return paint.Cyan.Text(solid)
	}
	return paint.Violet.Text(solid)
}

// Pad is the sign on the delegate.
func (a Arrow) Pad() paint.Span {
	most, unreachable := absent, false
	for _, t := range a.Tails {
		most, unreachable = max(most, paceOf(t.State)), unreachable || t.State == state.Unreachable
	}
	if unreachable {
		return paint.Red.Text("◆")
	}
	return most.pick("◇", "◆")
}

// Crowded reports whether an arrow ends just right of a column's glyph, where its suffix would go.
func (r Row) Crowded(column int) bool {
	return slices.ContainsFunc(slices.Concat(r.Lines...), func(a Arrow) bool {
		_, last := a.reach()
		return a.home && a.Head == column && last > column
	})
}

// EndsAtHome reports whether an arrow ends beside a column's own glyph, and so reaches further than to the column.
func (r Row) EndsAtHome(column int) bool {
	return slices.ContainsFunc(slices.Concat(r.Lines...), func(a Arrow) bool { return a.home && a.Head == column })
}

// Draw draws the row's arrows from line y down. xs gives each column's place. The hosts' glyphs go on top.
func (r Row) Draw(c paint.Canvas, y int, xs []int, clock time.Duration) {
	for i, line := range r.Lines {
		for _, a := range line {
			first, last := a.reach()
			a.drawSide(c, y+i, xs, first, 1, clock)
			a.drawSide(c, y+i, xs, last, -1, clock)
		}
	}
}

func (a Arrow) drawSide(c paint.Canvas, y int, xs []int, from, step int, clock time.Duration) {
	shaft, heads := "─", map[int][2]string{1: {"▷", "▶"}, -1: {"◁", "◀"}}
	if a.Flow != "" {
		shaft = "═"
	}
	now := absent
	for column := from; column != a.Head; column += step {
		i := slices.IndexFunc(a.Tails, func(t Tail) bool { return t.At == column })
		if i >= 0 {
			now = max(now, paceOf(a.Tails[i].State))
		}
		for x := xs[column]; x != xs[column+step]; x += step {
			span := now.pick("╌", shaft)
			if now == flying && (x*step-int(clock/mark.Beat))%6 == 0 {
				span = paint.Cyan.Strong("━")
			}
			c.Put(x, y, span)
		}
		if i >= 0 && a.Flow == event.ToHost { // the files move against the delegation
			c.Put(xs[column]+step, y, now.pick(heads[-step][0], heads[-step][1]))
		}
	}
	if now == absent {
		return
	}
	pad := xs[a.Head]
	if a.home {
		pad -= step
	}
	c.Put(pad, y, a.Pad())
	if a.Flow != event.ToHost {
		c.Put(pad-step, y, now.pick(heads[step][0], heads[step][1]))
	}
}

package grid

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"playhead/runner/event"
	"playhead/runner/lib/textwidth"
	"playhead/runner/state"
	"playhead/tui/internal/mark"
	"playhead/tui/internal/paint"
)

// wide is room for any title.
const wide = 1 << 16

func playTitle(p *state.Play) paint.Line {
	line := paint.Line{paint.Plain.Strong(p.Name)}
	if p.Batches > 1 && p.IsPlanned() {
		line = append(line, paint.Dim.Text(fmt.Sprintf("  %d batches", p.Batches)))
	} else if p.Batches > 1 {
		line = append(line, paint.Dim.Text(fmt.Sprintf("  %d/%d", p.Batch, p.Batches)))
	}
	return line
}

func indent(row *state.Row) int { return 2 * min(row.Depth, 6) }

// title is a row's label in so much room.
func (g *Grid) title(row *state.Row, room int) paint.Line {
	line, isCut := paint.Line{paint.Gap(indent(row))}, g.label > room
	switch {
	case g.summarises(row):
		line = append(line, paint.Blue.Text("▸ "))
	case row.HasChildren():
		line = append(line, paint.Faint.Text("▾ "))
	}
	kind, name := row.Label()
	if isCut { // in every row, so that they look alike
		name = withoutHeading(name, row)
	}
	after := marks(row)
	if g.text != nil && g.text.alike[row] > 0 {
		after = append(after, paint.Blue.Text(fmt.Sprintf("  +%d alike", g.text.alike[row])))
	}
	room -= line.Width() + after.Width()
	cramped := room < labelLeast && g.label > 2*labelLeast
	if kind != "" && (name == "" || !cramped && len(kind)+1+textwidth.Of(name) <= room) {
		line, room = append(line, paint.Dim.Text(kind+" ")), room-len(kind)-1
	}
	if total := "  " + event.Count(row.Tasks, "task"); g.summarises(row) && textwidth.Of(name)+len(total) <= room {
		after = append(after, paint.Faint.Text(total))
	}
	text := paint.Plain.Text(shorten(name, row, room))
	switch {
	case !row.HasCells():
		text.Fg = paint.Blue
	case row.Live():
		text.Bold = true
	case g.run.Info.Plan && row.Tally(false).Total() == 0:
		text.Fg = paint.Faint
	case !g.run.Info.Plan && row.Count.Total() == row.Count[state.Skipped]:
		text.Fg = paint.Dim
	}
	return append(append(line, text), after...)
}

// marks follow a row's name, and are kept when the name is cut.
func marks(row *state.Row) paint.Line {
	var line paint.Line
	if row.RunOnce && row.HasCells() {
		line = append(line, paint.Cyan.Text(" once"))
	}
	if row.Foreign {
		line = append(line, paint.Dim.Text(" py"))
	}
	return line
}

// flag is the sign of a difference, a hazard or a fix, in a row or hidden by its fold.
func (g *Grid) flag(row *state.Row) paint.Span {
	rows := []*state.Row{row}
	if g.isClosed(row) {
		rows = row.Span()
	}
	switch {
	case slices.ContainsFunc(rows, func(r *state.Row) bool { return g.Marked[r] != nil }):
		return paint.Orange.Strong("≠")
	case slices.ContainsFunc(rows, func(r *state.Row) bool { return r.Hazards > 0 }):
		return paint.Orange.Strong("!")
	case row.Fixed && !g.showsFix(row):
		return paint.Blue.Text("✎")
	}
	return paint.Span{}
}

// showsFix reports whether a cell in view was fixed. The row's own sign would then be taken for the first host's.
func (g *Grid) showsFix(row *state.Row) bool {
	return !g.down && slices.ContainsFunc(g.layout(row.Play).columns, func(c column) bool { return row.Cell(c.host).Fixes != nil })
}

func (g *Grid) hasBreak(row *state.Row) bool {
	return slices.ContainsFunc(g.run.Breaks, func(b event.Break) bool { return g.run.BreaksAt(b, row) })
}

func (g *Grid) stateOf(row *state.Row, h *state.Host) state.State {
	if g.summarises(row) {
		return row.Worst(h)
	}
	return row.State(h)
}

func (g *Grid) glyph(row *state.Row, h *state.Host) paint.Span {
	glyph := mark.Moving(g.stateOf(row, h), g.clock)
	if g.run.Info.Plan && g.stateOf(row, h) == state.Coming { // so that it stands out from what is only possible
		glyph.Style = paint.Style{Bold: true}
	}
	if !g.filter.keepsCell(row, h) {
		glyph.Style = paint.Style{Fg: paint.Rule}
	}
	return glyph
}

// suffix follows a cell's glyph: how far its loop is, how long it has run, or that its result waits.
func (g *Grid) suffix(row *state.Row, h *state.Host) paint.Span {
	c := row.Cell(h)
	switch last := len(c.Turns) - 1; {
	case slices.Contains(g.Marked[row], h):
		return paint.Orange.Strong("≠")
	case c.Hold != nil && c.Hold.Item != nil:
		return paint.Blue.Text(progress(c.Hold.Item))
	case c.Hold != nil && c.Hold.After:
		return paint.Blue.Strong("‖")
	case c.Hold != nil:
	case c.State.Busy() && last >= 0 && c.Turns[last].Item != nil:
		return paint.Cyan.Text(progress(c.Turns[last].Item))
	case c.State.Busy() && g.clock-c.Began >= time.Second:
		return paint.Cyan.Text(mark.Age(g.clock - c.Began))
	}
	if c.Fixes != nil {
		return paint.Blue.Text("✎")
	}
	return paint.Span{}
}

func progress(item *event.Item) string {
	if item.Count > 9 {
		return strconv.Itoa(100*item.Index/item.Count) + "%"
	}
	return fmt.Sprintf("%d/%d", item.Index+1, item.Count)
}

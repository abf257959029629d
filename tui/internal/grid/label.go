package grid

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"playhead/runner/event"
	"playhead/tui/internal/mark"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/state"
)

func batchTitle(b *state.Batch) paint.Line {
	line := paint.Line{paint.Plain.Strong(b.Name)}
	if b.Batches > 1 {
		line = append(line, paint.Dim.Text(fmt.Sprintf("  %d/%d", b.Batch, b.Batches)))
	}
	return line
}

func (g *Grid) title(row *state.Row) paint.Line {
	line := paint.Line{paint.Gap(2 * min(row.Depth, 6))}
	switch {
	case g.folded[row.ID]:
		line = append(line, paint.Blue.Text("▸ "))
	case len(row.Inner) > 0:
		line = append(line, paint.Faint.Text("▾ "))
	}
	kind, name := row.Label()
	if kind != "" {
		line = append(line, paint.Dim.Text(strings.TrimLeft(kind+" ", " ")))
	}
	switch {
	case !row.HasCells():
		return append(line, paint.Blue.Text(name))
	case row.Live():
		return append(line, paint.Plain.Strong(name))
	case row.Count == [state.States]int{} && !g.still || row.Count[state.Skipped] == len(row.Batch.Hosts):
		return append(line, paint.Dim.Text(name))
	}
	return append(line, paint.Plain.Text(name))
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

// flag is the sign of a hazard or a mend, in a row or hidden by its fold.
func (g *Grid) flag(row *state.Row) paint.Span {
	var hazard func(r *state.Row) bool
	hazard = func(r *state.Row) bool {
		return r.Hazards > 0 || g.folded[row.ID] && slices.ContainsFunc(r.Inner, hazard)
	}
	switch {
	case hazard(row):
		return paint.Orange.Strong("!")
	case row.Mended:
		return paint.Blue.Text("✎")
	}
	return paint.Span{}
}

func (g *Grid) hasBreak(row *state.Row) bool {
	return slices.ContainsFunc(g.run.Breaks, func(b event.Break) bool { return slices.Contains(b.Rows, row.ID) })
}

func (g *Grid) stateOf(row *state.Row, h *state.Host) state.State {
	if g.folded[row.ID] {
		return row.Worst(h)
	}
	s := row.State(h)
	if row.RunOnce && s.Ahead() && s != state.Held && standIn(row, h) != h {
		return state.Covered
	}
	return s
}

// standIn is the host that runs, ran or will run a run_once task for h.
func standIn(row *state.Row, h *state.Host) *state.Host {
	if other := row.Cell(h).StandIn; other != nil {
		return other
	}
	if !row.Batch.InStep() {
		return h
	}
	for _, first := range row.Batch.Members() {
		if !first.Out {
			return first
		}
	}
	return h
}

func (g *Grid) glyph(row *state.Row, h *state.Host) paint.Span {
	glyph := mark.Moving(g.stateOf(row, h), g.clock)
	if !g.filter.keepsCell(row, h) {
		glyph.Style = paint.Style{Fg: paint.Faint}
	}
	return glyph
}

// suffix follows a cell's glyph: how far its loop is, how long it has run, or that its result waits.
func suffix(row *state.Row, h *state.Host, clock time.Duration) paint.Span {
	c := row.Cell(h)
	switch last := len(c.Turns) - 1; {
	case c.Hold != nil && c.Hold.Item != nil:
		return paint.Blue.Text(progress(c.Hold.Item))
	case c.Hold != nil && c.Hold.After:
		return paint.Blue.Strong("‖")
	case c.State.Busy() && last >= 0 && c.Turns[last].Item != nil:
		return paint.Cyan.Text(progress(c.Turns[last].Item))
	case c.State.Busy() && clock-c.Began >= time.Second:
		return paint.Cyan.Text(mark.Age(clock - c.Began))
	case c.Mends != nil:
		return paint.Blue.Text("✎")
	}
	return paint.Span{}
}

func progress(item *event.Item) string {
	if item.Count > 99 {
		return strconv.Itoa(100*item.Index/item.Count) + "%"
	}
	return fmt.Sprintf("%d/%d", item.Index+1, item.Count)
}

// remark is the few words that a cell deserves in the margin, if any.
func remark(row *state.Row, h *state.Host) paint.Span {
	c := row.Cell(h)
	switch s := c.Shown(); {
	case s.Busy():
		return paint.Dim.Text(firstLine(c.Activity()))
	case s.Fatal(), s == state.Held && c.Hold.Problem != nil:
		cause, _ := c.Cause(row.Batch)
		if s == state.Held {
			cause = c.Hold.Problem.Message
		}
		if printed, ok := strings.CutPrefix(cause, "non-zero return code\n"); ok {
			cause = printed[strings.LastIndexByte(printed, '\n')+1:]
		}
		return paint.Red.Text(firstLine(cause))
	}
	return paint.Span{}
}

func firstLine(text string) string {
	text, _, _ = strings.Cut(text, "\n")
	return strings.Join(paint.Lines(text), "")
}

// shortNames drops a domain that all the names with a dot share.
func shortNames(hosts []*state.Host) func(*state.Host) string {
	domain := ""
	for _, h := range hosts {
		_, own, dotted := strings.Cut(h.Name, ".")
		switch {
		case !dotted:
		case domain != "" && own != domain, strings.Trim(own, "0123456789.") == "":
			return func(h *state.Host) string { return h.Name }
		default:
			domain = own
		}
	}
	return func(h *state.Host) string {
		short := strings.TrimSuffix(h.Name, "."+domain)
		if slices.ContainsFunc(hosts, func(other *state.Host) bool { return other.Name == short }) {
			return h.Name
		}
		return short
	}
}

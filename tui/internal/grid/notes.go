package grid

import (
	"fmt"
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/runner/state"
	"playhead/tui/internal/mark"
	"playhead/tui/internal/paint"
)

const (
	goodMargin = 44 // in which one note may be cut, rather than take a line of its own
	linesBelow = 3
	noteGap    = 3
)

func belowAt(row *state.Row) int { return numberWidth + indent(row) + 2 }

// addNotes says what a row's glyphs and lines cannot. What matters goes below the row if the margin is too narrow.
func (g *Grid) addNotes(d *drawing, row *state.Row, l *layout) {
	room := g.width - d.marginAt - 1
	arrowNotes, messageLines := g.arrowNotes(row, l, d), g.messages(row, l)
	if len(row.Notified) > 0 && !g.summarises(row) {
		notified := paint.Line{paint.Yellow.Text("→ " + strings.Join(row.Notified, ", "))}
		if room < min(notified.Width(), 12) {
			messageLines = append(messageLines, notified)
		} else {
			arrowNotes = append(arrowNotes, notified)
		}
	}
	d.margin = join(slices.Concat(messageLines, arrowNotes))
	if join(messageLines).Width() <= room || len(messageLines) == 1 && room >= goodMargin {
		return
	}
	d.margin = join(arrowNotes)
	for _, noteLine := range messageLines {
		last := len(d.below) - 1
		if last >= 0 && (last == linesBelow-1 || d.below[last].Width()+noteGap+noteLine.Width() < g.width-belowAt(row)) {
			d.below[last] = join([]paint.Line{d.below[last], noteLine})
		} else {
			d.below = append(d.below, noteLine)
		}
	}
}

func join(noteLines []paint.Line) (line paint.Line) {
	for i, noteLine := range noteLines {
		if i > 0 {
			line = append(line, paint.Gap(noteGap))
		}
		line = append(line, noteLine...)
	}
	return line
}

// arrowNotes are the few words about a row's arrows.
func (g *Grid) arrowNotes(row *state.Row, l *layout, d *drawing) (arrowNotes []paint.Line) {
	note := func(span paint.Span) { arrowNotes = append(arrowNotes, paint.Line{span}) }
	if d.facts {
		note(paint.Violet.Text("facts"))
	}
	if len(d.undrawn) > 0 {
		note(paint.Violet.Text(destinations(row.Tally(g.isClosed(row)), l.names)))
	}
	if l.bar > 0 && len(d.all) > 0 && !g.summarises(row) && !row.RunOnce && row.Tally(false).Home > 0 {
		note(paint.Dim.Text(fmt.Sprint(row.Tally(false).Home, " not delegated")))
	}
	if i := slices.IndexFunc(row.Forecast, func(a event.Arrow) bool { return a.Delegate == "" }); i >= 0 && len(d.unknown) > 0 {
		note(paint.Dim.Text("? " + row.Forecast[i].Written))
	}
	const leastRoom = 16 // in less, the pane alone has it
	if reasons := g.newReasons(row); reasons != nil && (g.text != nil || g.width-d.marginAt >= leastRoom) {
		note(paint.Faint.Text(strings.Join(reasons, "; ")))
	}
	return arrowNotes
}

// destinations counts a row's delegations, for when not all of them are drawn.
func destinations(t *state.Tally, names *state.Names) string {
	if len(t.DelegateGroups) > fewDelegates {
		return "↗ " + event.Count(len(t.DelegateGroups), "delegate")
	}
	var parts []string
	for _, b := range t.DelegateGroups {
		if b.To != nil {
			parts = append(parts, fmt.Sprintf("%d→%s", b.Total(), names.Of(b.To)))
		}
	}
	return strings.Join(parts, " ")
}

// messages are why the row's hosts failed, their messages, and the latest from one that is at work.
func (g *Grid) messages(row *state.Row, l *layout) (messageLines []paint.Line) {
	const most = 3
	all := row.MessageGroups()
	if g.isClosed(row) {
		all = nil
		for _, inner := range row.Span() {
			if inner.WentWrong() {
				all = append(all, inner.MessageGroups()[:min(1, len(inner.MessageGroups()))]...)
			}
		}
	}
	for i, s := range all {
		if i == most {
			messageLines = append(messageLines, paint.Line{paint.Dim.Text(fmt.Sprintf("+%d more", len(all)-most))})
			break
		}
		messageLines = append(messageLines, messageLine(s, l.names, len(all) > 1 || l.bar > 0 && s.State.WentWrong()))
	}
	if h := g.busiest(row); h != nil {
		if words := firstLine(row.Cell(h).Activity()); words != "" {
			messageLines = append(messageLines, paint.Line{paint.Dim.Text(words)})
		}
	}
	return messageLines
}

func messageLine(s state.MessageGroup, names *state.Names, sayWho bool) paint.Line {
	words := paint.Cyan.Text(firstLine(s.Text))
	if s.State.WentWrong() {
		words.Fg = mark.Glyph(s.State).Fg
	} else if lines := paint.Lines(strings.TrimSpace(s.Text)); len(lines) > 1 {
		words.Text = strings.Join(lines[:min(len(lines), 20)], " ⏎ ")
	}
	switch {
	case !sayWho:
		return paint.Line{words}
	case len(s.Hosts) > 3:
		return paint.Line{paint.Plain.Text(fmt.Sprintf("×%d ", len(s.Hosts))), words}
	}
	return paint.Line{paint.Plain.Text(names.List(s.Hosts) + " "), words}
}

// busiest is the selected host if it is at work in the row, or else the one that has been longest.
func (g *Grid) busiest(row *state.Row) *state.Host {
	if row.Count[state.Running]+row.Count[state.Retrying] == 0 {
		return nil
	}
	if h := g.Cursor().Host; row.Cell(h).Shown().Busy() {
		return h
	}
	return row.LongestBusy()
}

func firstLine(text string) string {
	text, _, _ = strings.Cut(strings.TrimSpace(text), "\n")
	return strings.Join(paint.Lines(text), "")
}

// newReasons says why only the run can tell of a row, unless the task above it has just said the same.
func (g *Grid) newReasons(row *state.Row) []string {
	if row.Reasons == nil || row == g.Cursor().Row && !g.still {
		return row.Reasons
	}
	for _, above := range slices.Backward(row.Play.Outline()[:row.Order]) {
		if slices.Equal(above.Reasons, row.Reasons) {
			return nil
		}
		if above.Tally(false).Total() > 0 {
			break
		}
	}
	return row.Reasons
}

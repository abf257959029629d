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
	goodMargin = 44 // in which one remark may be cut, rather than take a line of its own
	linesBelow = 3
	remarkGap  = 3
)

func belowAt(row *state.Row) int { return numberWidth + indent(row) + 2 }

// addRemarks says what a row's glyphs and lines cannot. What matters goes below the row if the margin is too narrow.
func (g *Grid) addRemarks(d *drawing, row *state.Row, l *layout) {
	room := g.width - d.marginAt - 1
	notes, said := g.notes(row, l, d), g.sayings(row, l)
	if len(row.Notified) > 0 && !g.summarises(row) {
		notified := paint.Line{paint.Yellow.Text("→ " + strings.Join(row.Notified, ", "))}
		if room < min(notified.Width(), 12) {
			said = append(said, notified)
		} else {
			notes = append(notes, notified)
		}
	}
	d.margin = join(slices.Concat(said, notes))
	if join(said).Width() <= room || len(said) == 1 && room >= goodMargin {
		return
	}
	d.margin = join(notes)
	for _, remark := range said {
		last := len(d.below) - 1
		if last >= 0 && (last == linesBelow-1 || d.below[last].Width()+remarkGap+remark.Width() < g.width-belowAt(row)) {
			d.below[last] = join([]paint.Line{d.below[last], remark})
		} else {
			d.below = append(d.below, remark)
		}
	}
}

func join(remarks []paint.Line) (line paint.Line) {
	for i, remark := range remarks {
		if i > 0 {
			line = append(line, paint.Gap(remarkGap))
		}
		line = append(line, remark...)
	}
	return line
}

// notes are the few words about a row's arrows.
func (g *Grid) notes(row *state.Row, l *layout, d *drawing) (notes []paint.Line) {
	note := func(span paint.Span) { notes = append(notes, paint.Line{span}) }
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
	if g.run.Info.Plan && slices.ContainsFunc(row.Forecast, func(a event.Arrow) bool { return a.Maybe }) {
		note(paint.Dim.Text("if it runs"))
	}
	return notes
}

// destinations counts a row's delegations, for when not all of them are drawn.
func destinations(t *state.Tally, names *state.Names) string {
	if len(t.Bundles) > fewDelegates {
		return "↗ " + mark.Count(len(t.Bundles), "delegate")
	}
	var parts []string
	for _, b := range t.Bundles {
		if b.To != nil {
			parts = append(parts, fmt.Sprintf("%d→%s", b.Total(), names.Of(b.To)))
		}
	}
	return strings.Join(parts, " ")
}

// sayings are why the row's hosts failed, their messages, and the latest from one that is at work.
func (g *Grid) sayings(row *state.Row, l *layout) (said []paint.Line) {
	const most = 3
	all := row.Sayings()
	if g.isClosed(row) {
		all = nil
		for _, inner := range row.Span() {
			if inner.Troubled() {
				all = append(all, inner.Sayings()[:min(1, len(inner.Sayings()))]...)
			}
		}
	}
	for i, s := range all {
		if i == most {
			said = append(said, paint.Line{paint.Dim.Text(fmt.Sprintf("+%d more", len(all)-most))})
			break
		}
		said = append(said, saying(s, l.names, len(all) > 1 || l.bar > 0 && s.State.Troubled()))
	}
	if h := g.busiest(row); h != nil {
		if words := firstLine(row.Cell(h).Activity()); words != "" {
			said = append(said, paint.Line{paint.Dim.Text(words)})
		}
	}
	return said
}

func saying(s state.Saying, names *state.Names, sayWho bool) paint.Line {
	words := paint.Cyan.Text(firstLine(s.Text))
	if s.State.Troubled() {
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
func (g *Grid) busiest(row *state.Row) (oldest *state.Host) {
	if row.Count[state.Running]+row.Count[state.Retrying] == 0 {
		return nil
	}
	if h := g.Cursor().Host; row.Cell(h).Shown().Busy() {
		return h
	}
	for _, h := range row.Play.Active() {
		if c := row.Cell(h); c.Shown().Busy() && (oldest == nil || c.Began < row.Cell(oldest).Began) {
			oldest = h
		}
	}
	return oldest
}

func firstLine(text string) string {
	text, _, _ = strings.Cut(strings.TrimSpace(text), "\n")
	return strings.Join(paint.Lines(text), "")
}

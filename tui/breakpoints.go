package tui

import (
	"slices"
	"strconv"

	"playhead/runner/event"
	"playhead/runner/lib/lists"
	"playhead/runner/state"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/panes"
)

// This file has the keys that set breakpoints.

// spec names a row to the debugger. Gathering facts has the place of its play, so it goes by its name.
func spec(row *state.Row) string {
	if row.Pos.Line == 0 || row.Pos == row.Play.Pos {
		return row.Name
	}
	return row.Pos.String()
}

func (m *model) until() {
	row := m.grid.Cursor().Row
	if row == nil || !row.IsAhead() {
		m.say(paint.Red, "No host is still to come to this row. Select one that is ahead.")
		return
	}
	m.command("until " + spec(row))
}

func (m *model) toggleBreak() {
	pos, row := m.viewer().Line().Pos, m.grid.Cursor().Row
	switch {
	case m.tabs.focused && m.viewer().Kind == panes.Source && pos.Line > 0:
		m.toggleSpec(pos.String(), nil)
	case row == nil:
	case row.Kind == event.RowFlush || row.Kind == event.RowIncluded:
		m.say(paint.Dim, "Choose one of the tasks inside it.")
	default:
		m.toggleSpec(spec(row), row)
	}
}

// toggleFailures takes rescued failures too, since a rescue section often undoes the work and then fails the host.
func (m *model) toggleFailures() {
	specs := []string{"failed", "rescued"}
	missing := lists.Filter(specs, func(spec string) bool {
		return !slices.ContainsFunc(m.run.Breaks, func(b event.Break) bool { return b.Spec == spec })
	})
	if missing != nil {
		specs = missing
	}
	for _, spec := range specs {
		m.toggleSpec(spec, nil)
	}
}

// toggleSpec deletes the breakpoint that has this spec or is on this row, or else sets one.
func (m *model) toggleSpec(spec string, row *state.Row) {
	if m.plan != nil {
		m.togglePlannedBreak(spec)
		return
	}
	for _, b := range m.run.Breaks {
		if b.Spec == spec || row != nil && m.run.BreaksAt(b, row) {
			m.command("delete " + strconv.Itoa(b.Number))
			return
		}
	}
	m.command("break " + spec)
}

// togglePlannedBreak takes a breakpoint's spec.
func (m *model) togglePlannedBreak(spec string) {
	choices := &m.plan.choices
	if i := slices.Index(choices.Breaks, spec); i >= 0 {
		choices.Breaks = slices.Delete(slices.Clone(choices.Breaks), i, i+1)
	} else {
		choices.Breaks = append(slices.Clip(choices.Breaks), spec)
	}
	m.markBreaks()
}

// markBreaks shows the chosen breakpoints on their rows. A plan itself stops at none.
func (m *model) markBreaks() {
	m.run.Breaks = nil
	for _, text := range m.plan.choices.Breaks {
		b := event.Break{Spec: text}
		for _, row := range m.run.Rows() {
			if spec(row) == text {
				b.Rows = append(b.Rows, row.ID)
			}
		}
		m.run.Breaks = append(m.run.Breaks, b)
	}
}

package panes

import (
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/runner/lib/textwidth"
	"playhead/runner/state"
	"playhead/tui/internal/mark"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
)

// This file is the Route pane from a delegate's end.

// visits lists all that was done on the selected machine for other hosts, in every batch, and all that will be.
func visits(page *pane.Page, f pane.Focus) {
	var all []visit
	nameWidth := 0
	for _, play := range f.Run.Plays {
		machine := play.Host(f.Host.Name)
		if machine == nil || !machine.Delegate {
			continue
		}
		for _, row := range play.Outline() {
			if v := visitOf(row, machine); v.hosts != nil {
				all, nameWidth = append(all, v), max(nameWidth, textwidth.Of(row.Title))
			}
		}
	}
	for _, v := range all {
		line := pane.Line{Right: pane.Where(v.row.Pos), Pos: v.row.Pos, Goto: state.Place{Row: v.row, Host: v.hosts[0]}}
		name := paint.Plain.Text(paint.CutMiddle(v.row.Title, f.Width/2-2))
		if v.row == f.Row {
			name.Bold = true
			page.Anchor = len(page.Lines)
		}
		line.Text = append(paint.Line{mark.Moving(v.worst, f.Clock), paint.Gap(1), name}.Fit(min(nameWidth+2, f.Width/2)),
			paint.Dim.Text("   for "), paint.Blue.Text(v.names()))
		page.Lines = append(page.Lines, line)
	}
}

// visit is one task as its delegate sees it.
type visit struct {
	row   *state.Row
	worst state.State
	hosts []*state.Host
}

func visitOf(row *state.Row, machine *state.Host) visit {
	const many = 100
	v := visit{row: row, hosts: row.Visitors[machine]}
	if !row.Delegated() && row.Holds == 0 {
		return v
	}
	if len(v.hosts) > many && !row.Live() {
		for _, h := range v.hosts {
			v.worst = max(v.worst, row.Cell(h).State)
		}
		return v
	}
	if !slices.ContainsFunc(row.Tally(false).DelegateGroups, func(b state.DelegateGroup) bool { return b.To == machine }) {
		return v
	}
	v.hosts = nil
	for _, h := range row.Play.Members {
		for _, link := range row.Links(h) {
			if link.To == machine {
				v.hosts, v.worst = append(v.hosts, h), max(v.worst, link.State)
			}
		}
	}
	return v
}

func (v visit) names() string {
	const listed = 8
	if len(v.hosts) > listed {
		return event.Count(len(v.hosts), "host")
	}
	return strings.Join(state.NamesOf(v.hosts), ", ")
}

package panes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/runner/lib/lists"
	"playhead/runner/lib/textwidth"
	"playhead/runner/state"
	"playhead/tui/internal/mark"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
)

// mostGroups bounds a page on which every host differs.
const mostGroups = 200

// group is the hosts that have the same to show.
type group struct {
	key   string
	state state.State // the worst among them
	hosts []*state.Host
}

// groupHosts puts trouble first, and then the rarest. It leaves out the hosts whose key is empty.
func groupHosts(f pane.Focus, key func(pane.Focus) string) (groups []group) {
	for _, like := range lists.GroupBy(f.Row.Play.Members, func(h *state.Host) string { return key(f.On(h)) }) {
		if like.Key != "" {
			states := lists.Map(like.Items, func(h *state.Host) state.State { return stateAt(f.Row, h) })
			groups = append(groups, group{key: like.Key, state: slices.Max(states), hosts: like.Items})
		}
	}
	rank := func(g group) int {
		switch {
		case g.state.WentWrong():
			return 0
		case g.state <= state.Coming:
			return 2
		}
		return 1
	}
	slices.SortStableFunc(groups, func(a, b group) int { return cmp.Or(rank(a)-rank(b), len(a.hosts)-len(b.hosts)) })
	return groups
}

func stateAt(row *state.Row, h *state.Host) state.State {
	if row.HasCells() {
		return row.State(h)
	}
	return row.Worst(h)
}

// names lists as many of a group's hosts as fit, and counts the others.
func (g group) names(p *state.Play, width int) string {
	switch {
	case len(g.hosts) == len(p.Members) && len(g.hosts) > 1:
		return "all"
	case len(g.hosts) > max(len(p.Members)/2, 8):
		return "the rest"
	}
	return HostList(p, g.hosts, width)
}

// HostList names as many hosts as fit, by their short names, and counts the others.
func HostList(p *state.Play, hosts []*state.Host, width int) string {
	short := p.Names(state.Distinct)
	var names []string
	for i, h := range hosts {
		width -= textwidth.Of(short.Of(h)) + len(", ")
		if more := fmt.Sprintf(" +%d", len(hosts)-i); i > 0 && width+len(", ") < len(more)*min(1, len(hosts)-1-i) {
			return strings.Join(names, ", ") + more
		}
		names = append(names, short.Of(h))
	}
	return strings.Join(names, ", ")
}

// byGroup is the page of the fleet's cell: each group of like hosts, and what add shows for its first.
func byGroup(f pane.Focus, key func(pane.Focus) string, add func(*pane.Page, pane.Focus)) pane.Page {
	page := f.Page()
	if !f.Row.HasCells() {
		return page
	}
	groups := groupHosts(f, key)
	for _, g := range groups[:min(len(groups), mostGroups)] {
		page.Space()
		page.Lines = append(page.Lines, pane.Line{
			Text: paint.Line{mark.Glyph(g.state), paint.Plain.Strong(" " + event.Count(len(g.hosts), "host") + "  "), paint.Blue.Text(g.names(f.Row.Play, f.Width-16))},
			Goto: state.Place{Row: f.Row, Host: g.hosts[0]},
		})
		add(&page, f.On(g.hosts[0]))
	}
	addOthers(&page, len(groups))
	page.Anchor = 0
	return page
}

func addOthers(page *pane.Page, groups int) {
	if groups > mostGroups {
		page.Add(paint.Dim.Text(fmt.Sprintf("and %d more groups; narrow them down with /", groups-mostGroups)))
	}
}

package panes

import (
	"bytes"
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/runner/state"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
)

// IsUnderReview reports whether a cell waits to be approved.
func IsUnderReview(c *state.Cell) bool {
	return c.Hold != nil && (c.Hold.Cause == event.Review || c.Hold.Cause == event.Guess)
}

// Proposals groups the hosts that wait for approval at a row by what would be done to them, the commonest first.
func Proposals(row *state.Row, byHost bool) (proposals [][]*state.Host) {
	groups := groupHosts(pane.Focus{Place: state.Place{Row: row}}, func(f pane.Focus) string {
		switch hold := f.Cell().Hold; {
		case !IsUnderReview(f.Cell()):
			return ""
		case byHost:
			return f.Host.Name
		case hasDiff(hold):
			return withoutHostName(hold.Detail.Diff, f.Host) + machinesOf(f)
		default:
			return string(hold.Args) + machinesOf(f)
		}
	})
	// Hosts whose arguments differ in only their own names are one proposal too.
	places := map[string]int{}
	for _, g := range groups {
		first := g.hosts[0]
		key := strings.ReplaceAll(g.key, first.Name, "\x00")
		switch at, known := places[key]; {
		case byHost || len(g.hosts) > 1 || hasDiff(row.Cell(first).Hold):
			proposals = append(proposals, g.hosts)
		case known:
			proposals[at] = append(proposals[at], first)
		default:
			places[key], proposals = len(proposals), append(proposals, g.hosts)
		}
	}
	slices.SortStableFunc(proposals, func(a, b []*state.Host) int { return len(b) - len(a) })
	return proposals
}

func hasDiff(hold *event.Hold) bool { return hold.Detail != nil && hold.Detail.Diff != "" }

// withoutHostName leaves a host's own name out of the names of the files in a diff, so that like changes are equal.
func withoutHostName(diff string, h *state.Host) string {
	lines := strings.SplitAfter(diff, "\n")
	for i, line := range lines {
		if strings.HasPrefix(line, "--- before") || strings.HasPrefix(line, "+++ after") {
			lines[i] = strings.ReplaceAll(line, h.Name, "")
		}
	}
	return strings.Join(lines, "")
}

// ReviewPage shows each proposal, and begins at the chosen one.
func ReviewPage(f pane.Focus, proposals [][]*state.Host, chosen int) pane.Page {
	var page pane.Page
	for i, hosts := range proposals {
		page.Space()
		heading := pane.Line{Text: paint.Line{paint.Gap(2), paint.Plain.Strong(event.Count(len(hosts), "host") + "  ")}}
		names := HostList(f.Row.Play, hosts, f.Width-16)
		if len(hosts) == 1 {
			names = hosts[0].Name
		}
		heading.Text = append(heading.Text, paint.Blue.Text(names))
		if i == chosen {
			page.Anchor, heading.Text[0], heading.Bg = len(page.Lines), paint.Blue.Strong("▸ "), paint.Spot
		}
		page.Lines = append(page.Lines, heading)
		addProposal(&page, f.On(hosts[0]))
		if first, last := f.Row.Cell(hosts[0]).Hold, f.Row.Cell(hosts[len(hosts)-1]).Hold; !hasDiff(first) && !bytes.Equal(first.Args, last.Args) {
			page.Add(paint.Dim.Text("and likewise for each, with its own name"))
		}
	}
	return page
}

func addProposal(page *pane.Page, f pane.Focus) {
	turns := f.Turns()
	hold, turn := f.Cell().Hold, turns[len(turns)-1]
	if f.Cell().Approved {
		page.Say(f.Width, nil, paint.Orange.Text("The host has changed since you approved, so this is asked again."))
	}
	if turn.Item != nil {
		page.Add(pane.Item(turn)...)
	}
	if hold.Route != nil {
		where := "on the host itself"
		if turn.Delegate != nil {
			where = "on " + turn.Delegate.Name
		}
		if hold.Route.Become.Value == "true" {
			where += ", as " + hold.Route.BecomeUser.Value
		}
		if turn.Delegate != nil || turn.Diff() == "" {
			page.Add(paint.Violet.Text(where))
		}
	}
	switch command := strings.TrimSpace(turn.Command()); {
	case turn.Diff() != "":
		AddDiff(page, f.Width, 0, turn.Diff())
	case command != "":
		page.Say(f.Width, paint.Line{paint.Dim.Text("$ ")}, paint.Plain.Text(command))
	case hold.Args == nil:
		page.Add(paint.Dim.Text("Its arguments are hidden."))
	default:
		(&tree{Page: page, Focus: f}).value(f.Row.Module, hold.Args, "arguments", 0, 0, true)
	}
}

package panes

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"playhead/runner/lib/textwidth"
	"playhead/runner/state"
	"playhead/tui/internal/mark"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
)

// Hosts groups all hosts by how the selected task went for them.
var Hosts = &pane.Kind{
	Name: "Hosts", Make: hostsPage, Subject: pane.OfRow, Settles: true,
	Claim: func(f pane.Focus) pane.Claim { return pane.Essential.When(f.IsFleet()) },
}

// fewNames is how many hosts are listed by their whole names without being asked for.
const fewNames = 8

func hostsPage(f pane.Focus) pane.Page {
	page := f.On(nil).Page()
	if f.Row == nil {
		return page
	}
	play := f.Row.Play
	groups := groupHosts(f, func(f pane.Focus) string {
		if words := outcome(f); words != "" {
			return stateAt(f.Row, f.Host).String() + ": " + words
		}
		return stateAt(f.Row, f.Host).String()
	})
	shown := groups[:min(len(groups), mostGroups)]
	nameWidth, digits, unasked := 0, len(strconv.Itoa(len(play.Members))), fewNames
	for _, g := range shown {
		nameWidth = max(nameWidth, textwidth.Of(g.names(play, f.Width*2/5)))
	}
	for _, g := range shown {
		unasked -= len(g.hosts)
		isCut := play.Names(state.Distinct).Of(g.hosts[0]) != g.hosts[0].Name
		words := outcome(f.On(g.hosts[0]))
		open := f.Open(g.key, unasked >= 0 && isCut && words != "" && g.state != state.None)
		lead := paint.Line{pane.FoldSign(open), mark.Glyph(g.state), paint.Plain.Strong(fmt.Sprintf(" %*d  ", digits, len(g.hosts)))}
		lead = append(lead, paint.Line{paint.Blue.Text(g.names(play, f.Width*2/5))}.Fit(nameWidth+3)...)
		first := len(page.Lines)
		page.Say(f.Width, lead, outcomeText(g.state, words))
		page.Lines[first].Fold = g.key
		for i := 0; open && i < len(g.hosts); i++ {
			h := g.hosts[i]
			page.Lines = append(page.Lines, pane.Line{Text: paint.Line{paint.Gap(digits + 6), paint.Plain.Text(h.Name)}, Goto: state.Place{Row: f.Row, Host: h}})
		}
	}
	addOthers(&page, len(groups))
	return page.Or(f.Width, "The play has no hosts.")
}

// outcome is what sets a host apart at a task, beside its state.
func outcome(f pane.Focus) string {
	c := f.Cell()
	words := c.Summary(f.Row.Play)
	if f.Run.Info.Plan {
		words = cmp.Or(f.Row.WhyPossible(f.Host), pane.Planned(stateAt(f.Row, f.Host)))
	}
	switch {
	case f.Host.LeftAt != nil && c.State == state.None && f.Row.HasCells():
		return "left the play at " + strconv.Itoa(f.Host.LeftAt.Number)
	case c.State == state.Skipped && len(c.Turns) > 0 && c.Turns[0].Detail != nil && c.Turns[0].Detail.Skip != nil:
		return c.Turns[0].Detail.Skip.Condition + " is false"
	}
	for _, to := range f.Row.Delegates(f.Host) {
		if len(f.Row.Tally(false).DelegateGroups) <= fewNames {
			words += " → " + to.Name
		}
	}
	return strings.TrimSpace(words)
}

func outcomeText(s state.State, words string) paint.Span {
	switch {
	case words == "":
		return mark.Word(s)
	case s.WentWrong():
		return mark.Glyph(s).Fg.Text(words)
	case s == state.Skipped || s == state.None:
		return paint.Dim.Text(words)
	}
	return paint.Plain.Text(words)
}

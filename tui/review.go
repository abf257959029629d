package tui

import (
	"fmt"
	"slices"

	"playhead/runner/event"
	"playhead/runner/state"
	"playhead/runner/steer"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
	"playhead/tui/internal/panes"
)

// review is the screen on which changes are approved.
type review struct {
	viewer   *pane.Viewer
	chosen   int
	byHost   bool
	setAside bool // the operator is looking at the grid

	// The proposals, and what they were made from.
	proposals [][]*state.Host
	row       *state.Row
	version   int
}

// underReview gives the row whose changes wait for approval, or nil.
func (m *model) underReview() *state.Row {
	if m.client == nil || m.run.Stop == nil {
		return nil
	}
	for _, hold := range m.run.Stop.Holds {
		if at, held := m.run.HeldAt(hold.Host); held && panes.IsUnderReview(at.Cell()) {
			return at.Row
		}
	}
	return nil
}

// isReviewing reports whether the review has the screen, and brings its proposals up to date.
func (m *model) isReviewing() bool {
	r, row := &m.review, m.underReview()
	switch {
	case row == nil:
		r.version = 0
		r.setAside = false
		return false
	case row != r.row:
		*r = review{row: row, viewer: &pane.Viewer{Kind: &pane.Kind{Name: "Review", Make: m.reviewPage}}}
	}
	if r.version != row.Version {
		r.proposals, r.version = panes.Proposals(row, r.byHost), row.Version
		r.chosen = min(r.chosen, len(r.proposals)-1)
	}
	return !r.setAside
}

func (m *model) reviewPage(f pane.Focus) pane.Page {
	page := panes.ReviewPage(f, m.review.proposals, m.review.chosen)
	if whole := pane.Task(f.Row); m.reviewTitle()[0].Text != whole {
		var title pane.Page
		title.Say(f.Width, nil, paint.Plain.Strong(whole))
		page.Title = title.Lines
	}
	return page
}

func (m *model) drawReview(c paint.Canvas, f pane.Focus) {
	r := &m.review
	f.Place = state.Place{Row: r.row, Host: r.proposals[r.chosen][0]}
	r.viewer.Load(f)
	r.viewer.Draw(c, false)
}

// reviewTitle says what is at stake.
func (m *model) reviewTitle() paint.Line {
	r := &m.review
	hosts, would := slices.Concat(r.proposals...), "would change"
	if r.row.Cell(hosts[0]).Hold.Cause == event.Guess {
		would = "will run for"
	}
	text := fmt.Sprintf(" %s %d of %s", would, len(hosts), event.Count(len(r.row.Play.Active()), "host"))
	if len(r.proposals) > 1 && !r.byHost {
		text += ", in " + event.Count(len(r.proposals), "way")
	}
	const badge = len(" REVIEW  ")
	name := paint.CutMiddle(pane.Task(r.row), max(12, m.width-badge-len(text)-1))
	return paint.Line{paint.Plain.Strong(name), paint.Yellow.Text(text)}
}

func reviewingKeys() []binding {
	these := func(m *model) []*state.Host { return m.review.proposals[m.review.chosen] }
	all := func(m *model) []*state.Host { return slices.Concat(m.review.proposals...) }
	approve := func(hosts func(*model) []*state.Host, rest bool) func(*model, string) {
		return unlessPasted(func(m *model, _ string) {
			m.act("approve", steer.Approve{Target: targetOf(m.review.row, hosts(m)), Rest: rest})
		})
	}
	decline := func(hosts func(*model) []*state.Host) func(*model, string) {
		return unlessPasted(func(m *model, _ string) { m.confirmVerdict("Skip %s for %s?", steer.Skip, m.review.row, hosts(m)) })
	}
	return []binding{
		{reviewing, "y", "y", "Approve the change for the selected hosts.", approve(these, false)},
		{reviewing, "Y", "Y", "Approve it for all.", approve(all, false)},
		{reviewing, "A", "A", "Approve it for the selected hosts, and for those of later batches where it is the same.", approve(these, true)},
		{reviewing, "x", "x", "Skip it for the selected hosts. It takes Enter.", decline(these)},
		{reviewing, "X", "X", "Skip it for all. It takes Enter.", decline(all)},
		{reviewing, "left h shift+tab right l tab", "← →", "Select another group.", keyPair("left h shift+tab", func(m *model, by int) {
			r := &m.review
			r.chosen = (r.chosen + by + len(r.proposals)) % len(r.proposals)
			m.grid.Select(state.Place{Row: r.row, Host: these(m)[0]})
		})},
		{reviewing, "up k down j", "↑ ↓", "Scroll.", keyPair("up k", func(m *model, by int) { m.review.viewer.Scroll(by) })},
		{reviewing, "pgup pgdown", "PgUp PgDn", "Scroll by a page.", keyPair("pgup", func(m *model, by int) { m.review.viewer.Scroll(by * (m.height - 4)) })},
		{reviewing, "t", "t", "Take the hosts one by one, or in groups.", plain(func(m *model) { m.review.byHost, m.review.version = !m.review.byHost, 0 })},
		{reviewing, "esc", "Esc", "Look at the grid; a comes back.", plain(func(m *model) { m.review.setAside = true })},
	}
}

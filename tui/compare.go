package tui

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/runner/state"
	"playhead/tui/internal/compare"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
)

// Recorded is a run that has been recorded.
type Recorded struct {
	Name   string
	Events <-chan event.Event
}

// comparison is an earlier run, beside the one on the screen.
type comparison struct {
	names   [2]string
	earlier *state.Run
	report  *compare.Report // nil while the playhead is not at the end
}

func (c *comparison) title() string { return c.names[0] + " → " + c.names[1] }

// Compare writes how a later run differs from an earlier one, and reports whether it does. With inGrid it first
// shows the later run, with the cells that differ marked.
func Compare(before, after Recorded, inGrid bool, out io.Writer) (differ bool, err error) {
	m := newModel(nil, themeFor(out))
	m.inbox = collect(after.Events, nil)
	m.comparison = &comparison{names: [2]string{before.Name, after.Name}, earlier: foldAll(before.Events)}
	changes := &pane.Kind{Name: "Changes", Make: m.changesPage, Claim: func(pane.Focus) pane.Claim { return pane.Essential }}
	m.tabs.viewers = append(m.tabs.viewers, &pane.Viewer{Kind: changes})
	m.tabs.listed = m.tabs.viewers
	m.tabs.chosen = changes
	for !m.playback.closed {
		m.take(m.inbox.next())
	}
	report, later := m.comparison.report, m.run
	if inGrid && report.Any() {
		if lead := report.Lead(); lead != nil {
			m.grid.Select(state.Place{Row: lead.Row, Host: lead.Hosts[0]})
		}
		m.offer(changes)
		if err := m.show(m, out); err != nil {
			return true, err
		}
	}
	var page pane.Page
	for i, run := range []*state.Run{m.comparison.earlier, later} {
		describeRun(&page, m.comparison.names[i], run)
	}
	report.Add(&page, unwrapped)
	if !report.Any() {
		page.Add(paint.Green.Text("They differ in nothing."))
	}
	_, err = io.WriteString(out, m.theme.Print(page.Unwrapped()))
	return report.Any(), err
}

func describeRun(page *pane.Page, name string, run *state.Run) {
	words := slices.Concat([]string{run.FirstBegan().Local().Format("2006-01-02 15:04:05")}, run.Info.Playbooks)
	if run.Info.Check {
		words = append(words, "--check")
	}
	if run.Exit != nil {
		words = append(words, fmt.Sprint("exit ", *run.Exit))
	}
	page.Add(paint.Plain.Strong(name+"  "), paint.Dim.Text(strings.Join(words, "  ")))
	if run.Sealed != "" {
		page.Add(paint.Yellow.Text("  Its inputs cannot be compared, since " + run.Sealed))
	}
}

func (m *model) markDifferences() {
	c := m.comparison
	if c == nil {
		return
	}
	c.report, m.grid.Marked = nil, nil
	if !m.run.Over || !m.playback.closed {
		return
	}
	c.report, m.grid.Marked = compare.Runs(c.earlier, m.run), map[*state.Row][]*state.Host{}
	for _, d := range c.report.Differences {
		m.grid.Marked[d.Row] = append(m.grid.Marked[d.Row], d.Hosts...)
	}
	for _, s := range c.report.Slower {
		m.grid.Marked[s.Row] = append(m.grid.Marked[s.Row], s.Row.Slowest)
	}
}

// changesPage shows how the selected cell differs, and then the whole report.
func (m *model) changesPage(f pane.Focus) pane.Page {
	var page pane.Page
	report := m.comparison.report
	if report == nil {
		return page.Or(f.Width, "Runs are compared at their ends; $ goes there.")
	}
	for _, d := range report.Differences {
		if d.Row == f.Row && d != report.Lead() && (f.Host == nil || slices.Contains(d.Hosts, f.Host)) {
			d.Add(&page, f.Width)
		}
	}
	report.Add(&page, f.Width)
	return page
}

package tui

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/runner/lib/lists"
	"playhead/runner/lib/textwidth"
	"playhead/runner/state"
	"playhead/tui/internal/grid"
	"playhead/tui/internal/mark"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
	"playhead/tui/internal/panes"
)

//go:embed page.html
var pageTemplate string

const (
	pageWidth  = 140 // characters
	pageBudget = 24  // lines of the grid that are shown at first
)

// webPage is what page.html shows. Every text goes through the template, which escapes it.
type webPage struct {
	Title, Outcome, OutcomeColor, About string
	Colors                              []webColor
	Grid, WholeGrid                     []webLine
	Sections                            []webSection
	Tasks                               []webSection
}

type webColor struct{ Name, Dark, Light string }

type webSection struct {
	ID, Title string
	Sign      []webSpan
	Lines     []webLine
}

type webLine struct {
	Spans []webSpan
	Link  string
}

type webSpan struct{ Class, Text string }

// HTML writes a run as one web page with no outside resources.
func HTML(events <-chan event.Event, out io.Writer) error {
	m := newModel(nil, paint.Theme{})
	m.run = foldAll(events)
	run := m.run
	badge, detail := m.outcome()
	clock := run.Clock(run.Latest)
	page := webPage{
		Title: strings.ReplaceAll(strings.Join(run.Info.Playbooks, " "), run.Info.Dir+"/", ""), Outcome: strings.TrimSpace(badge.Text + detail.String()), OutcomeColor: colorName(badge.Bg),
		About: run.FirstBegan().Format("2 January 2006, 15:04 MST") + " · " + mark.Took(clock) + " · " + event.Count(len(run.Totals), "host"),
		Grid:  webGrid(run, pageBudget),
	}
	if run.Info.Check {
		page.About += " · check mode"
	}
	for _, c := range paint.Colors() {
		dark, light := c.Hex()
		page.Colors = append(page.Colors, webColor{colorName(c), dark, light})
	}
	if whole := webGrid(run, 0); len(whole) > len(page.Grid) {
		page.WholeGrid = whole
	}
	focus := pane.Focus{Run: run, Width: pageWidth, Clock: clock}
	page.Sections = webSections(focus)
	page.Tasks = lists.Map(run.Tasks(), func(row *state.Row) webSection { return webTask(focus, row) })
	return template.Must(template.New("").Parse(pageTemplate)).Execute(out, page)
}

func webSections(f pane.Focus) (sections []webSection) {
	add := func(title string, fill func(*pane.Page)) {
		var page pane.Page
		fill(&page)
		if len(page.Lines) > 0 {
			sections = append(sections, webSection{Title: title, Lines: webLines(page.Unwrapped())})
		}
	}
	add("Failures", func(page *pane.Page) {
		addFailures(page, f.Run)
		addErrors(page, f.Run)
		panes.AddUndone(page, unwrapped, f.Run)
	})
	add("Earlier attempts", func(page *pane.Page) { panes.AddAttempts(page, unwrapped, f.Run) })
	add("Messages", func(page *pane.Page) {
		addNotices(page, f.Run)
		addMessages(page, f.Run)
	})
	if len(f.Run.Hazards) > 0 {
		add("Hazards", func(page *pane.Page) { *page = panes.Hazards.Make(f) })
	}
	add("Changed in the debugger", func(page *pane.Page) { addFixes(page, f.Run) })
	add("Timing", func(page *pane.Page) { *page = panes.Timing.Make(f) })
	add("Recap", func(page *pane.Page) { addRecap(page, f.Run.Recap) })
	return sections
}

// webTask is all that the recording has of one task, with like hosts grouped.
func webTask(f pane.Focus, row *state.Row) webSection {
	f.Row = row
	lines := []paint.Line{pane.Where(row.Pos)}
	has := func(test func(state.Turn) bool) bool {
		return slices.ContainsFunc(row.Play.Members, func(h *state.Host) bool { return slices.ContainsFunc(row.Cell(h).Turns, test) })
	}
	add := func(kind *pane.Kind, unfolded bool) {
		page := kind.Make(f.Unfolded(unfolded))
		page.Title = nil
		lines = slices.Concat(lines, []paint.Line{nil}, page.Unwrapped())
	}
	add(panes.Hosts, false)
	if has(func(t state.Turn) bool { return t.Result != nil }) {
		add(panes.Result, true)
	}
	if has(func(t state.Turn) bool { return t.Diff() != "" }) {
		add(panes.Diff, true)
	}
	return webSection{ID: rowID(row), Title: pane.Task(row), Sign: webLines([]paint.Line{mark.Counts(&row.Tally(false).Counts)})[0].Spans, Lines: webLines(lines)}
}

func rowID(row *state.Row) string { return fmt.Sprint("task-", row.ID) }

func colorName(c paint.Color) string { return fmt.Sprint("c", int(c)) }

func webGrid(run *state.Run, budget int) []webLine {
	canvas, rows := grid.Print(run, pageWidth, budget)
	lines := webLines(canvas.Lines())
	for y := range lines {
		if row := rows[y]; row != nil && row.HasCells() {
			lines[y].Link = "#" + rowID(row)
		}
	}
	return lines
}

// strokes are drawn by the page's style, since fonts leave gaps between them.
var strokes = map[string]string{"─": "thin", "━": "thick", "╌": "dashed", "┅": "thick dashed", "│": "upright", "┆": "upright dashed"}

// webLines passes text over a canvas, which makes control characters harmless. Each character that a font may give
// another width is held to its cells.
func webLines(lines []paint.Line) []webLine {
	web := make([]webLine, len(lines))
	for i, line := range lines {
		c := paint.NewCanvas(line.Width(), 1)
		c.Put(0, 0, line...)
		for _, span := range c.Lines()[0] {
			class := colorName(span.Fg)
			if span.Bold {
				class += " bold"
			}
			if span.Text[0] > '~' {
				class += fmt.Sprint(" w", textwidth.Of(span.Text), " ", strokes[span.Text])
			}
			web[i].Spans = append(web[i].Spans, webSpan{strings.TrimSpace(class), span.Text})
		}
	}
	return web
}

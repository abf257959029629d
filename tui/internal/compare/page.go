package compare

import (
	"fmt"
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/runner/lib/lists"
	"playhead/runner/state"
	"playhead/tui/internal/mark"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
	"playhead/tui/internal/panes"
)

const (
	mostListed = 30
	mostLines  = 6 // of one value
)

// Add appends the whole report: its lead in full, and the rest a line each.
func (r *Report) Add(page *pane.Page, width int) {
	lead := r.Lead()
	others := lists.Filter(r.Differences, func(d *Difference) bool { return d != lead })
	if lead != nil {
		page.Heading("First difference")
		lead.Add(page, width)
		addOthers(page, "Other differences", others)
	}
	r.addHosts(page, width)
	r.addTasks(page)
	if lead == nil {
		addOthers(page, "Already in order this time", others)
	}
}

func addOthers(page *pane.Page, heading string, others []*Difference) {
	// The values tell a task's differences apart only in full, so here it has one line for each kind.
	var merged []*Difference
	for _, d := range others {
		last := len(merged) - 1
		if last >= 0 && merged[last].Row == d.Row && merged[last].shortText() == d.shortText() {
			merged[last].Hosts = slices.Concat(merged[last].Hosts, d.Hosts)
		} else {
			merged = append(merged, new(*d))
		}
	}
	list(page, heading, merged, func(d *Difference) pane.Line {
		line := d.heading()
		line.Text = append(line.Text, paint.Orange.Text("   "+d.shortText()))
		return line
	})
}

func (r *Report) addHosts(page *pane.Page, width int) {
	add := func(heading string, hosts []string) {
		if len(hosts) > 0 {
			page.Heading(heading)
			page.Say(width, paint.Line{paint.Gap(2)}, paint.Blue.Text(strings.Join(hosts, ", ")))
		}
	}
	add("Hosts that came", r.HostsCame)
	add("Hosts that went", r.HostsWent)
	add("Hosts that only the earlier run reached", r.HostsNotReached)
	add("Hosts that only the later run reached", r.HostsReached)
	if r.endsDiffer {
		page.Heading("One of the runs was stopped part-way, so the rest is not compared")
	}
}

func (r *Report) addTasks(page *pane.Page) {
	list(page, "Tasks that no longer ran", r.TasksWent, func(row *state.Row) pane.Line {
		return pane.Line{Text: paint.Line{paint.Gap(2), paint.Plain.Text(row.Title)}, Right: pane.Where(row.Pos)}
	})
	list(page, "Much slower", r.Slower, func(s Slower) pane.Line {
		return pane.Line{
			Text: paint.Line{
				paint.Gap(2), paint.Plain.Strong(pane.Task(s.Row)), paint.Dim.Text("  on "), paint.Blue.Text(s.Row.Play.Names(state.Familiar).Of(s.Row.Slowest)),
				paint.Orange.Text("   " + mark.Took(s.Before) + " → " + mark.Took(s.After)),
			},
			Right: pane.Where(s.Row.Pos), Goto: state.Place{Row: s.Row, Host: s.Row.Slowest},
		}
	})
}

func list[T any](page *pane.Page, heading string, items []T, line func(T) pane.Line) {
	if len(items) > 0 {
		page.Heading(heading)
	}
	for _, item := range items[:min(len(items), mostListed)] {
		page.Lines = append(page.Lines, line(item))
	}
	if len(items) > mostListed {
		page.Add(paint.Dim.Text(fmt.Sprintf("  and %d more", len(items)-mostListed)))
	}
}

func (d *Difference) heading() pane.Line {
	names := lists.Map(d.Hosts, d.Row.Play.Names(state.Familiar).Of)
	return pane.Line{
		Text:  paint.Line{paint.Gap(2), paint.Plain.Strong(pane.Task(d.Row)), paint.Dim.Text("  on "), paint.Blue.Text(event.Names(names))},
		Right: pane.Where(d.Row.Pos), Goto: state.Place{Row: d.Row, Host: d.Hosts[0]},
	}
}

// shortText names what differs, with the values of only the status and the delegate.
func (d *Difference) shortText() string {
	var parts []string
	for _, c := range slices.Concat(d.Effects, d.Causes) {
		switch c.What {
		case aboutStatus:
			parts = append(parts, c.Before.Text+" → "+c.After.Text)
		case aboutDelegate:
			parts = append(parts, c.What+" "+c.Before.Text+" → "+c.After.Text)
		default:
			parts = append(parts, c.What)
		}
	}
	return strings.Join(slices.Compact(parts), ", ")
}

// Add appends one difference in full.
func (d *Difference) Add(page *pane.Page, width int) {
	page.Lines = append(page.Lines, d.heading())
	for _, c := range d.Effects {
		c.add(page, width, paint.Dim)
	}
	for _, c := range d.Causes {
		c.add(page, width, paint.Orange)
	}
	if d.Causes == nil {
		page.Add(paint.Gap(4), paint.Dim.Text("No recorded input differs, so the cause lies on the host."))
	}
}

func (c Change) add(page *pane.Page, width int, color paint.Color) {
	name := paint.Line{paint.Gap(4), color.Strong(c.What)}
	if c.What == aboutStatus {
		page.Add(append(name, paint.Plain.Text("  "+c.Before.Text+" → "+c.After.Text))...)
		return
	}
	page.Add(name...)
	if c.Diff != "" {
		panes.AddDiff(page, width, 6, c.Diff)
		return
	}
	was, is := withoutShared(paint.Lines(c.Before.Text), paint.Lines(c.After.Text))
	c.Before.add(page, width, paint.Red.Text("was "), was)
	c.After.add(page, width, paint.Green.Text("now "), is)
}

// withoutShared leaves out the lines that both texts begin and end with.
func withoutShared(a, b []string) (_, _ []string) {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return a, b
}

func (v Value) add(page *pane.Page, width int, word paint.Span, lines []string) {
	lead := paint.Line{paint.Gap(6), word}
	if len(lines) > mostLines {
		lines = append(lines[:mostLines:mostLines], "…")
	}
	text := strings.Join(lines, "\n")
	if strings.TrimSpace(text) == "" {
		page.Add(append(lead, paint.Dim.Text("nothing"))...)
		return
	}
	page.Say(width, lead, paint.Plain.Text(text))
	if from := strings.TrimSpace(v.Origin + "  " + v.Pos.String()); from != "" {
		page.Add(paint.Gap(lead.Width()), paint.Dim.Text("from "+from))
	}
}

package tui

import (
	"slices"
	"strconv"

	"playhead/runner/lib/lists"
	"playhead/runner/state"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
	"playhead/tui/internal/panes"
)

// tabs is the panes, and which of them is shown.
type tabs struct {
	viewers []*pane.Viewer
	listed  []*pane.Viewer // those that have a tab
	help    *pane.Viewer
	shown   *pane.Viewer // in the last frame

	chosen *pane.Kind // by the operator; if nil, the one with the most to say
	// offered overrides the choice while the cursor stays at offeredAt. If it is nil, the one with the most to say does.
	offered   *pane.Kind
	offeredAt state.Place

	focused bool // the pane has the keys
	zoomed  bool
	helping bool
	ends    []int // of the tabs, as last drawn
}

func newTabs(help func(pane.Focus) pane.Page) tabs {
	t := tabs{help: &pane.Viewer{Kind: &pane.Kind{Name: "Help", Make: help, Subject: pane.OfRun}}}
	t.viewers = lists.Map(panes.All, func(kind *pane.Kind) *pane.Viewer { return &pane.Viewer{Kind: kind} })
	t.listed = t.viewers
	t.shown = t.viewers[0]
	return t
}

// list leaves only some panes their tabs.
func (t *tabs) list(kinds ...*pane.Kind) { t.listed = lists.Map(kinds, t.viewer) }

func (t *tabs) viewer(kind *pane.Kind) *pane.Viewer {
	return t.viewers[slices.IndexFunc(t.viewers, func(v *pane.Viewer) bool { return v.Kind == kind })]
}

// viewer is the pane that has the screen.
func (m *model) viewer() *pane.Viewer {
	if m.tabs.helping {
		return m.tabs.help
	}
	if c := m.chooser(); c != nil {
		return c.viewer
	}
	return m.tabs.shown
}

// offer shows a pane until the cursor moves, or with nil the one that has the most to say.
func (m *model) offer(kind *pane.Kind) {
	m.tabs.offered, m.tabs.offeredAt = kind, m.grid.Cursor()
	if kind != nil {
		m.tabs.shown = m.tabs.viewer(kind)
	}
}

// choose does nothing for a pane that has no tab.
func (t *tabs) choose(v *pane.Viewer) {
	if !slices.Contains(t.listed, v) {
		return
	}
	t.shown = v
	t.chosen = t.shown.Kind
	t.offeredAt = state.Place{}
	t.helping = false
}

func (t *tabs) next(by int) {
	t.choose(t.listed[(slices.Index(t.listed, t.shown)+by+len(t.listed))%len(t.listed)])
}

// pick settles which pane a frame shows.
func (t *tabs) pick(f pane.Focus) {
	if t.focused || f.Row == nil {
		return
	}
	kind := t.chosen
	if t.offeredAt.Row == f.Row && (t.offeredAt.Host == f.Host || t.offeredAt.Host == nil || f.Host == nil) {
		kind = t.offered
	} else {
		t.offeredAt = state.Place{}
	}
	if kind != nil {
		t.shown = t.viewer(kind)
		return
	}
	best := pane.Nothing
	t.shown = t.viewer(panes.Result)
	for _, v := range t.listed {
		if v.Claim == nil {
			continue
		}
		if claim := v.Claim(f); claim > best {
			best, t.shown = claim, v
		}
	}
}

// draw draws the tabs on the canvas's first line.
func (t *tabs) draw(c paint.Canvas, f pane.Focus) {
	rule := paint.Rule.Text("─")
	if t.focused {
		rule.Fg = paint.Blue
	}
	c.Repeat(0, c.W, 0, rule)
	var labels []paint.Line
	for _, style := range []tabStyle{{" ", 1, 99}, {" ", 0, 99}, {"", 0, 99}, {"", 0, 4}, {"", 0, 3}, {"", 0, 2}} {
		labels = t.labels(f, style)
		if slices.Concat(labels...).Width() < c.W {
			break
		}
	}
	x := 0
	t.ends = t.ends[:0]
	for _, label := range labels {
		x = c.Put(x, 0, label...)
		t.ends = append(t.ends, x)
	}
}

// tabStyle is how much room each tab takes.
type tabStyle struct {
	pad     string
	rules   int
	letters int
}

func (t *tabs) labels(f pane.Focus, style tabStyle) (labels []paint.Line) {
	for i, v := range t.listed {
		name, color := v.Name, paint.Dim
		if v != t.shown {
			name = name[:min(len(name), style.letters)]
		}
		if v.Count != nil && v.Count(f) > 0 {
			name, color = name+" "+strconv.Itoa(v.Count(f)), paint.Orange
		}
		label := paint.Line{color.Text(" " + name + style.pad)}
		switch {
		case v == t.shown && color == paint.Dim:
			label[0] = paint.Blue.Badge(name)
		case v == t.shown:
			label[0] = color.Badge(name)
		case i == len(t.listed)-1 || t.listed[i+1] == t.shown:
			label[0].Text = " " + name + " "
		}
		if style.rules > 0 {
			label = slices.Insert(label, 0, paint.Rule.Text("─"))
		}
		labels = append(labels, label)
	}
	return labels
}

// widthInFull is the room that the tabs need for their whole names, with a count beside one.
func (t *tabs) widthInFull() int {
	width := len("  99   ")
	for _, v := range t.viewers {
		width += 1 + len(v.Name)
	}
	return width
}

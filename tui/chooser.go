package tui

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"playhead/runner/lib/textwidth"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
)

// chooser is a list in which the operator marks some entries and leaves others out. Typing narrows it.
type chooser struct {
	input
	title   string
	viewer  *pane.Viewer
	entries func() []entry
	first   string // the entry that the cursor begins on
	typed   string // what the typed text stands for, if no entry has it; empty if only entries can be marked, and none left out
	isFree  bool   // text may have spaces, and nothing can be left out

	marks   marks
	before  marks
	apply   func(marks)
	touched bool // something was marked since text was last typed
}

type entry struct{ value, shown, note string }

type marks struct{ only, except []string }

func (m *model) choose(c *chooser) {
	c.before = c.marks
	c.viewer = &pane.Viewer{Kind: &pane.Kind{Name: c.title, Make: c.page, Subject: pane.OfRun}}
	m.plan.chooser = c
	m.tabs.helping, m.tabs.zoomed = false, false
}

// listed has the marked values that are no entry, the entries that have the typed text, and that text itself.
func (c *chooser) listed() []entry {
	all, text := c.entries(), strings.TrimSpace(c.String())
	has := func(value string) bool {
		return slices.ContainsFunc(all, func(e entry) bool { return e.value == value })
	}
	for _, value := range slices.Concat(c.before.only, c.before.except, c.marks.only, c.marks.except) {
		if !has(value) {
			all = append(all, entry{value: value})
		}
	}
	if text != "" && c.typed != "" && !has(text) {
		all = append(all, entry{value: text, note: c.typed})
	}
	all = slices.DeleteFunc(all, func(e entry) bool {
		if c.isFree && text != "" {
			return e.value != text
		}
		return !strings.Contains(strings.ToLower(e.value), strings.ToLower(text))
	})
	if exact := slices.IndexFunc(all, func(e entry) bool { return e.value == text && e.note != c.typed }); exact > 0 {
		all[0], all[exact] = all[exact], all[0]
	}
	return all
}

func (c *chooser) page(f pane.Focus) pane.Page {
	var page pane.Page
	listed, widest := c.listed(), 0
	for _, e := range listed {
		widest = max(widest, textwidth.Of(cmp.Or(e.shown, e.value)))
	}
	for i, e := range listed {
		box := paint.Faint.Text("[ ] ")
		switch {
		case slices.Contains(c.marks.only, e.value):
			box = paint.Green.Strong("[x] ")
		case slices.Contains(c.marks.except, e.value):
			box = paint.Red.Strong("[-] ")
		}
		if e.value == c.first && c.String() == "" {
			page.Anchor = i
		}
		name := paint.Line{paint.Plain.Text(cmp.Or(e.shown, e.value))}.Fit(min(widest, f.Width-4) + 3)
		page.Lines = append(page.Lines, pane.Line{Text: slices.Concat(paint.Line{box}, name, paint.Line{paint.Dim.Text(e.note)}), Fold: e.value})
	}
	if c.typed == "" {
		return page.Or(f.Width, "None matches.")
	}
	return page.Or(f.Width, "None yet. Type "+c.typed+".")
}

// toggle puts the selected entry on one of two lists and takes it off the other, or else takes it off the first.
func (c *chooser) toggle(list, other *[]string) {
	value := c.viewer.Line().Fold
	if value == "" {
		return
	}
	without := func(values []string) []string {
		return slices.DeleteFunc(slices.Clone(values), func(v string) bool { return v == value })
	}
	if slices.Contains(*list, value) {
		*list = without(*list)
	} else {
		*list, *other = append(slices.Clip(*list), value), without(*other)
	}
	c.touched = true
	c.apply(c.marks)
}

// entersTyped reports whether Enter takes the selected entry, as one does who has typed its name.
func (c *chooser) entersTyped() bool {
	return c.String() != "" && !c.touched && !slices.Contains(c.marks.only, c.viewer.Line().Fold)
}

// key reports whether the chooser has closed.
func (c *chooser) key(msg tea.KeyMsg) (closed bool) {
	const page = 10
	switch name := msg.String(); {
	case name == "enter":
		if c.entersTyped() {
			c.toggle(&c.marks.only, &c.marks.except)
		}
		return true
	case name == "esc" || name == "ctrl+c":
		if !reflect.DeepEqual(c.marks, c.before) {
			c.apply(c.before)
		}
		return true
	case name == " " && (!c.isFree || c.String() == ""):
		c.toggle(&c.marks.only, &c.marks.except)
	case name == "tab" && !c.isFree && c.typed != "":
		c.toggle(&c.marks.except, &c.marks.only)
	case name == "up":
		c.viewer.Move(-1)
	case name == "down":
		c.viewer.Move(1)
	case name == "pgup":
		c.viewer.Move(-page)
	case name == "pgdown":
		c.viewer.Move(page)
	default:
		c.edit(msg)
		c.touched = false
		c.viewer.Reset()
	}
	return false
}

func (c *chooser) hints() string {
	switch {
	case c.isFree && c.String() != "":
		return "enter add it  esc cancel"
	case c.isFree:
		return "type " + c.typed + "  space keep or drop  enter done  esc cancel"
	case c.typed == "":
		return "space mark  ↑↓ move  enter done  esc cancel"
	case c.entersTyped():
		return "space mark  tab leave out  ↑↓ move  enter take it  esc cancel"
	}
	return "space mark  tab leave out  ↑↓ move  type to find  enter done  esc cancel"
}

func (c *chooser) draw(canvas paint.Canvas) {
	canvas.Repeat(0, canvas.W, 0, paint.Blue.Text("─"))
	x := canvas.Put(1, 0, paint.Blue.Badge(c.title), paint.Gap(1))
	canvas.Put(x, 0, append(c.line("›", canvas.W-x-2), paint.Gap(1))...)
	c.viewer.Draw(canvas.Rows(1, canvas.H), true)
}

// chooser is nil unless one is open.
func (m *model) chooser() *chooser {
	if m.plan == nil {
		return nil
	}
	return m.plan.chooser
}

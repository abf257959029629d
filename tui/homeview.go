package tui

import (
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/runner/lib/git"
	"playhead/runner/lib/tilde"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
)

// sideBySide is the width from which the hosts lie beside the playbooks. Below it they take turns.
const sideBySide = 110

func (h *Home) draw() paint.Canvas {
	c := paint.NewCanvas(h.width, h.height)
	if isTooSmall(c) {
		return c
	}
	footer := h.footer(c.W - pane.Margin)
	footer = footer[max(0, len(footer)-c.H/2):]
	body := area{0, 1, c.W, c.H - 2 - len(footer)}
	for _, l := range []*list{h.playbookList, h.runList, h.hostList, h.variableList, h.inventoryList} {
		l.area = area{}
	}
	onHosts := h.focus != h.playbookList && h.focus != h.runList
	switch left := c.W / 2; {
	case h.help != nil:
		h.help.Load(pane.Focus{Width: c.W - pane.Margin})
		h.help.Draw(body.of(c), false)
	case c.W >= sideBySide:
		h.drawWork(c, area{0, body.y, left, body.h})
		h.drawHosts(c, area{left + 1, body.y, c.W - left - 1, body.h})
		for y := range body.h {
			c.Put(left, body.y+y, paint.Rule.Text("│"))
		}
	case onHosts:
		h.drawHosts(c, body)
	default:
		h.drawWork(c, body)
	}
	h.drawHeader(c)
	drawFooterLines(c, footer)
	c.Put(1, c.H-1, hintLine(h.hints(), c.W-2)...)
	return c
}

// split gives two lists the heights that they need, and half each where both need more.
func split(a area, upper, lower int) (area, area) {
	const titleAndAir = 2
	height := min(upper+titleAndAir, max(a.h/2, a.h-lower-titleAndAir))
	return area{a.x, a.y, a.w, height}, area{a.x, a.y + height, a.w, a.h - height}
}

func (h *Home) drawWork(c paint.Canvas, a area) {
	h.playbookList.load(a.w)
	h.runList.load(a.w)
	upper, lower := split(a, h.playbookList.Height(), h.runList.Height())
	h.playbookList.draw(c, upper, h.focus == h.playbookList, "")
	note := ""
	if h.everyDir {
		note = "of all directories"
	}
	h.runList.draw(c, lower, h.focus == h.runList, note)
}

func (h *Home) drawHosts(c paint.Canvas, a area) {
	if h.focus == h.inventoryList {
		h.inventoryList.load(a.w)
		h.inventoryList.draw(c, a, true, "")
		return
	}
	h.hostList.load(a.w)
	upper, lower := split(a, h.hostList.Height(), a.h)
	h.hostList.draw(c, upper, h.focus == h.hostList, "")
	if line, found := selected(h.hostList, h.hostLines()); found {
		h.variableList.load(a.w)
		h.variableList.draw(c, lower, h.focus == h.variableList, "of "+line.name()+", as written")
	}
}

func (h *Home) drawHeader(c paint.Canvas) {
	right := paint.Line{paint.Dim.Text("no inventory is picked")}
	if inv := &h.inventory; inv.isChosen {
		right = paint.Line{paint.Dim.Text("inventory "), paint.Yellow.Strong(paint.CutStart(h.inventoryName(inv.source), c.W/3))}
		if inv.hosts != nil && len(inv.hosts.Groups) > 0 {
			right = append(right, paint.Dim.Text(", "+event.Count(len(inv.hosts.Groups[0].Hosts), "host")))
		}
	}
	end := c.PutRight(c.W-1, 0, right)
	line := paint.Line{paint.Blue.Badge("playhead"), paint.Plain.Strong(" " + paint.CutStart(tilde.Shorten(h.dir), max(end/2-10, 16)))}
	if h.git.Commit != "" {
		line = append(line, paint.Dim.Text("   "+strings.TrimSpace(h.git.Branch+" "+git.ShortCommit(h.git.Commit))))
	}
	if h.git.Edited > 0 {
		line = append(line, paint.Orange.Text(", "+event.Count(h.git.Edited, "file")+" edited"))
	}
	c.Put(0, 0, line.Cut(end-2)...)
}

func (h *Home) footer(width int) []pane.Line {
	var page pane.Page
	page.Say(width, nil, h.statusLine)
	run, onRun := selected(h.runList, h.listedRuns())
	switch {
	case h.menu != nil:
		h.menu.add(&page, width)
	case h.prompt != nil:
		page.Say(width, nil, paint.Dim.Text(h.prompt.advice))
		page.Add(h.prompt.line(h.prompt.sign, width)...)
	case h.help != nil:
	case h.focus == h.runList && onRun:
		page.Say(width, nil, paint.Dim.Text(run.details()))
	case h.focus == h.variableList && h.variableList.Line().Pos.Line > 0:
		page.Say(width, nil, paint.Dim.Text(h.variableDetails()))
	}
	return page.Lines
}

// variableDetails has the selected variable uncut.
func (h *Home) variableDetails() string {
	all, _ := h.selectedVariables() // its list says so
	for _, v := range slices.Concat(all...) {
		if v.Pos == h.variableList.Line().Pos {
			return v.Name + " = " + v.Value + "   from " + v.Origin + ", " + v.Pos.String()
		}
	}
	return ""
}

package report

import (
	"fmt"
	"slices"
	"strings"

	"playhead/runner/event"
)

// undo writes what an undo would do, or how it has ended.
func (p *Plain) undo(e event.Event) {
	u := e.Undo
	if u == nil {
		p.line(plain, e.Message)
		return
	}
	p.banner(fmt.Sprintf("UNDO [run %d: %s]", u.Run, u.Heading()))
	for i, g := range u.Restores {
		p.line(yellow, fmt.Sprintf("%d. restore: [%s] %s: %s", i+1, hostList(g.Hosts), g.Path, g.Text))
		for line := range strings.Lines(g.Diff) {
			switch line = strings.TrimSuffix(line, "\n"); {
			case line == "", strings.HasPrefix(line, "--- before"), strings.HasPrefix(line, "+++ after"):
			case line[0] == '-':
				p.line(red, "    "+line)
			case line[0] == '+':
				p.line(green, "    "+line)
			default:
				p.line(plain, "    "+line)
			}
		}
	}
	for _, g := range u.LeftAlone {
		p.line(purple, "left alone: ["+hostList(g.Hosts)+"] "+g.Path+": "+g.Text)
	}
	for _, g := range u.Unseen {
		p.line(red, "not seen: ["+hostList(g.Hosts)+"] "+g.Path+": "+g.Text)
	}
	for _, g := range u.NotUndone {
		p.line(cyan, "cannot be undone: ["+hostList(g.Hosts)+"] '"+g.Task+"': "+g.Text)
	}
	if then := u.Then(); then != "" {
		p.line(plain, then)
	}
	for _, note := range u.Notes {
		p.line(plain, "note: "+note)
	}
}

// hostList names every host, since the operator may have to act on each.
func hostList(hosts []string) string { return strings.Join(hosts, ", ") }

// publicUndo leaves out the files' content.
func publicUndo(u *event.Undo) *event.Undo {
	if u == nil {
		return nil
	}
	public := *u
	public.Restores = slices.Clone(u.Restores)
	for i := range public.Restores {
		public.Restores[i].Diff = ""
	}
	return &public
}

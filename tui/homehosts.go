package tui

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"playhead/runner"
	"playhead/runner/event"
	"playhead/runner/lib/shlex"
	"playhead/runner/lib/textwidth"
	"playhead/templating"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
)

// hostLine is a group, or with a host one of its members.
type hostLine struct {
	group runner.Group
	host  string
}

func (l hostLine) name() string { return cmp.Or(l.host, l.group.Name) }

// hostLines has the groups, and the hosts of those that are unfolded. A search lists each match once.
func (h *Home) hostLines() (lines []hostLine) {
	if h.inventory.hosts == nil {
		return nil
	}
	isSearch := h.hostList.search != ""
	for i, group := range h.inventory.hosts.Groups {
		if h.hostList.keeps(group.Name) {
			lines = append(lines, hostLine{group: group})
		}
		for _, host := range group.Hosts {
			if !isSearch && h.inventory.open[group.Name] || isSearch && i == 0 && h.hostList.keeps(host) {
				lines = append(lines, hostLine{group, host})
			}
		}
	}
	return lines
}

func (h *Home) hostsPage(f pane.Focus) pane.Page {
	var page pane.Page
	lines, widest := h.hostLines(), 0
	for _, line := range lines {
		widest = max(widest, min(textwidth.Of(line.group.Name), f.Width/2))
	}
	for _, line := range lines {
		if line.host != "" {
			page.Add(paint.Gap(4), paint.Blue.Text(line.host))
			continue
		}
		const named = 40 // more than any line has room for
		hosts, open := line.group.Hosts, h.inventory.open[line.group.Name]
		text := append(paint.Line{pane.FoldSign(open), paint.Plain.Text(line.group.Name)}.Fit(widest+2), paint.Plain.Strong(fmt.Sprintf(" %4d  ", len(hosts))))
		if !open {
			text = append(text, paint.Dim.Text(strings.Join(hosts[:min(len(hosts), named)], " ")))
		}
		page.Add(text...)
	}
	switch inv := &h.inventory; {
	case inv.err != nil && inv.isHeldBack():
		return page.Or(f.Width, "Not read yet: "+inv.err.Error()+". To read it, press i and pick it.")
	case inv.err != nil:
		page.Say(f.Width, nil, paint.Red.Text(inv.err.Error()))
	case !inv.isChosen && len(h.inventories()) > 0:
		return page.Or(f.Width, "There are "+strconv.Itoa(len(h.inventories()))+" inventories. Press i to pick one.")
	case !inv.isChosen:
		return page.Or(f.Width, "No inventory was found, so there is only localhost.")
	case inv.hosts != nil:
		return page.Or(f.Width, cmp.Or(strings.Join(inv.hosts.Warnings, "\n"), "None."))
	}
	return page
}

func (h *Home) openHost() {
	line, found := selected(h.hostList, h.hostLines())
	switch {
	case !found:
		h.offerInventories()
	case line.host != "" || h.hostList.search != "":
		h.focus = h.variableList
	case h.inventory.open == nil:
		h.inventory.open = map[string]bool{line.group.Name: true}
	default:
		h.inventory.open[line.group.Name] = !h.inventory.open[line.group.Name]
	}
}

func (h *Home) selectedVariables() ([][]event.Variable, error) {
	switch line, found := selected(h.hostList, h.hostLines()); {
	case !found:
		return nil, nil
	case line.host != "":
		return h.inventory.hosts.OfHost(line.host)
	default:
		return h.inventory.hosts.OfGroup(line.group.Name), nil
	}
}

// variablesPage has those of the selected host or group. One that is defined several times unfolds.
func (h *Home) variablesPage(f pane.Focus) pane.Page {
	var page pane.Page
	all, err := h.selectedVariables()
	isLocked := errors.Is(err, templating.ErrVault) && !h.inventory.isTrusted
	if err != nil && !isLocked {
		page.Say(f.Width, nil, paint.Red.Text(err.Error()))
	}
	if isLocked || h.inventory.isHeldBack() {
		page.Say(f.Width, nil, paint.Yellow.Text("A password or a plugin was left out. To use it, press i and pick the inventory."))
	}
	first := len(page.Lines)
	nameWidth := max(narrowColumn, min(f.Width*2/5, f.Width-originWidth(f.Width)-narrowColumn-2*columnGap))
	var rows [][]paint.Span
	for _, definitions := range all {
		winner := definitions[0]
		if !h.variableList.keeps(winner.Name, winner.Value, winner.Pos.File) {
			continue
		}
		name, fold := "  "+winner.Name, ""
		open := len(definitions) > 1 && f.Open(winner.Name, false)
		if len(definitions) > 1 {
			name, fold = pane.FoldSign(open).Text+winner.Name, winner.Name
		}
		rows = append(rows, []paint.Span{paint.Blue.Text(paint.CutMiddle(name, nameWidth)), paint.Plain.Text(winner.Value), originOf(winner, f.Width)})
		page.Lines = append(page.Lines, pane.Line{Fold: fold, Pos: winner.Pos})
		for i := 1; open && i < len(definitions); i++ {
			rows = append(rows, []paint.Span{paint.Faint.Text("    loses"), paint.Faint.Text(definitions[i].Value), originOf(definitions[i], f.Width)})
			page.Lines = append(page.Lines, pane.Line{Pos: definitions[i].Pos})
		}
	}
	for i, text := range table(rows, f.Width, 1) {
		page.Lines[first+i].Text = text
	}
	return page.Or(f.Width, "None.")
}

// originOf takes the width of the whole line, of which a long path gets only a part.
func originOf(v event.Variable, width int) paint.Span {
	if v.Pos.Line == 0 {
		return paint.Cyan.Text(v.Origin)
	}
	return paint.Cyan.Text(paint.CutStart(v.Pos.String(), originWidth(width)))
}

func originWidth(lineWidth int) int {
	const least = 20
	return max(least, lineWidth*2/5-4)
}

// askCommand is about the selected hosts if their list has the keys, and otherwise about all.
func (h *Home) askCommand() {
	pattern := "all"
	if line, found := selected(h.hostList, h.hostLines()); found && (h.focus == h.hostList || h.focus == h.variableList) {
		pattern = line.name()
	}
	h.withInventory(func() {
		advice := "A shell command for " + pattern + ", or the flags of exec, as in: -m ping"
		h.prompt = &homePrompt{sign: "!", advice: advice, submit: func(text string) { h.confirmCommand(pattern, text) }}
	})
}

func (h *Home) confirmCommand(pattern, text string) {
	flags := []string{"-m", "shell", "-a", text}
	if strings.HasPrefix(text, "-") {
		var err error
		if flags, err = shlex.Split(text); err != nil {
			h.say(paint.Red, err.Error())
			return
		}
	}
	where := pattern
	for _, line := range h.hostLines() {
		if line.host == "" && line.group.Name == pattern {
			where += ", " + event.Count(len(line.group.Hosts), "host")
		}
	}
	question := "Run '" + runner.MaskPasswords(text) + "' on " + where + " of " + h.inventoryName(h.inventory.source) + "?"
	h.confirmStart(question, slices.Concat([]string{"exec"}, h.inventory.flags(), flags, []string{"--", pattern})...)
}

package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"playhead/runner/event"
)

func detail(e event.Event) event.Detail {
	if e.Detail == nil {
		return event.Detail{}
	}
	return *e.Detail
}

func who(e event.Event) string {
	switch via := detail(e).Via; {
	case e.Delegate == "":
		return "[" + e.Host + "]"
	case via != "":
		return "[" + e.Host + " -> " + e.Delegate + "(" + via + ")]"
	}
	return "[" + e.Host + " -> " + e.Delegate + "]"
}

func itemAfter(lead string, item *event.Item) string {
	if item == nil {
		return ""
	}
	return lead + "(item=" + item.Label + ")"
}

// dump gives a result on one line, or spread out where it is meant to be read.
func (p *Plain) dump(e event.Event) string {
	if d := detail(e); (!d.Show || d.Hidden) && p.run.Verbosity < 3 {
		return string(e.Result)
	}
	var spread bytes.Buffer
	if err := json.Indent(&spread, e.Result, "", "    "); err != nil {
		return string(e.Result)
	}
	return spread.String()
}

func (p *Plain) result(e event.Event) {
	d := detail(e)
	if p.rows[e.Row].Module == "meta" {
		p.shown = 0
		p.announce(e)
	}
	switch {
	case e.Status.Failure():
		p.failure(e)
	case e.Status == event.Skipped:
		p.skipped(e)
	case d.Silent, e.Status == event.OK && p.run.HideOK:
	default:
		p.announce(e)
		p.diff(d.Diff)
		text := string(e.Status) + ": " + who(e) + itemAfter(" => ", e.Item)
		if d.Show && !d.Hidden || p.run.Verbosity > 0 {
			text += " => " + p.dump(e)
		}
		p.line(map[event.Status]colour{event.OK: green, event.Changed: yellow}[e.Status], text)
	}
}

func (p *Plain) skipped(e event.Event) {
	if p.run.HideSkipped {
		return
	}
	p.announce(e)
	text := "skipping: [" + e.Host + "]"
	if e.Item != nil {
		text += itemAfter(" => ", e.Item) + " "
	}
	if p.run.Verbosity > 0 {
		text += " => " + p.dump(e)
	}
	p.line(cyan, text)
}

func (p *Plain) failure(e event.Event) {
	p.announce(e)
	if e.Problem != nil && e.Status != event.Ignored {
		p.aside(red, "[ERROR]: "+e.Problem.Error())
	}
	switch {
	case e.Item != nil:
		p.line(red, "failed: "+who(e)+itemAfter(" ", e.Item)+" => "+p.dump(e))
		return
	case detail(e).Unreachable:
		p.line(alarm, "fatal: "+who(e)+": UNREACHABLE! => "+p.dump(e))
	default:
		p.line(red, "fatal: "+who(e)+": FAILED! => "+p.dump(e))
	}
	p.ignoring(e)
}

func (p *Plain) ignoring(e event.Event) {
	if e.Status == event.Ignored {
		p.line(cyan, "...ignoring")
	}
}

func (p *Plain) loop(e event.Event) {
	switch {
	case e.Status == event.Skipped:
		p.skipped(e)
	case detail(e).Unreachable, e.Status.Failure() && p.rows[e.Row].Module == "debug":
		e.Delegate = e.Text
		p.failure(e)
	default:
		p.ignoring(e)
	}
}

func (p *Plain) retry(e event.Event) {
	p.announce(e)
	text := fmt.Sprintf("FAILED - RETRYING: %s: %s (%d retries left).", who(e), e.Task, e.RetriesLeft)
	if p.run.Verbosity >= 2 {
		text += "Result was: " + p.dump(e)
	}
	p.line(grey, text)
}

func (p *Plain) diff(text string) {
	for line := range strings.Lines(text) {
		p.line(map[byte]colour{'+': green, '-': red, '@': cyan}[line[0]], strings.TrimRight(line, "\r\n"))
	}
	if text != "" {
		p.line(plain, "")
	}
}

func (p *Plain) recap(e event.Event) {
	p.banner("PLAY RECAP")
	for _, t := range e.Recap {
		c := green
		if t.Failed+t.Unreachable > 0 {
			c = red
		} else if t.Changed > 0 {
			c = yellow
		}
		name := Harmless(t.Host)
		fmt.Fprintf(p.out, "%s%*s :", p.paint(c, name), max(0, 26-len(name)), "")
		for _, count := range []struct {
			name   string
			n      int
			colour colour
		}{
			{"ok", t.OK, green}, {"changed", t.Changed, yellow}, {"unreachable", t.Unreachable, alarm}, {"failed", t.Failed, red},
			{"skipped", t.Skipped, cyan}, {"rescued", t.Rescued, green}, {"ignored", t.Ignored, purple},
		} {
			if count.n == 0 {
				count.colour = plain
			}
			fmt.Fprint(p.out, " ", p.paint(count.colour, fmt.Sprintf("%s=%-4d", count.name, count.n)))
		}
		fmt.Fprintln(p.out)
	}
	p.line(plain, "")
	p.stats(e.Stats)
}

func (p *Plain) stats(text json.RawMessage) {
	var byOwner map[string]json.RawMessage
	if json.Unmarshal(text, &byOwner) != nil {
		return
	}
	show := func(owner string, stats json.RawMessage) {
		var spread bytes.Buffer
		_ = json.Indent(&spread, stats, "", " ") // it was just parsed
		p.line(plain, "\t"+owner+": "+strings.ReplaceAll(spread.String(), "\n", ""))
	}
	p.banner("CUSTOM STATS:")
	for _, owner := range slices.Sorted(maps.Keys(byOwner)) {
		if owner != "_run" {
			show(owner, byOwner[owner])
		}
	}
	if stats, ok := byOwner["_run"]; ok {
		p.line(plain, "")
		show("RUN", stats)
	}
	p.line(plain, "")
}

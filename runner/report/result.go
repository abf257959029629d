package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/runner/lib/fqcn"
	"playhead/templating"
)

func who(e event.Event) string {
	switch via := detail(&e).Via; {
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
	d := detail(&e)
	if p.run.Style.YAML {
		return asYAML(e.Result)
	}
	if d.Show && !d.Hidden || p.run.Verbosity >= 3 {
		return layOut(e.Result, templating.JSONStyle{Indent: 4})
	}
	return oneLine(e.Result)
}

func oneLine(result json.RawMessage) string {
	return layOut(result, templating.JSONStyle{Spaced: true})
}

// asYAML gives a result on the lines below. Output is not repeated as a list of lines.
func asYAML(result json.RawMessage) string {
	v, err := templating.ParseJSON(result)
	if err != nil {
		return string(result)
	}
	if fields, ok := v.(*templating.Dict); ok {
		for _, stream := range []string{"stdout", "stderr"} {
			_, hasText := fields.Get(stream)
			if _, hasLines := fields.Get(stream + "_lines"); hasText && hasLines {
				fields.Set(stream+"_lines", "<omitted>")
			}
		}
	}
	return strings.ReplaceAll("\n"+strings.TrimSuffix(templating.ResultYAML(v), "\n"), "\n", "\n    ")
}

// place says where a failure is: where its error lies, or else once where its task is.
func (p *Plain) place(e event.Event) {
	switch {
	case e.Problem != nil:
		p.toStderr(red, "[ERROR]: "+e.Problem.Error())
	case p.placed != e.Row && !detail(&e).Unreachable:
		p.placed = e.Row
		p.toStderr(red, "[ERROR]: "+(&event.Problem{Pos: p.rows[e.Row].Pos, Host: e.Host, Message: "the task '" + strings.TrimSpace(e.Task) + "' failed"}).Error())
	}
}

// layOut spaces JSON as Python does, however it was spaced on its way here.
func layOut(result json.RawMessage, style templating.JSONStyle) string {
	v, err := templating.ParseJSON(result)
	if err != nil {
		return string(result)
	}
	return string(templating.JSON(v, style))
}

func (p *Plain) result(e event.Event) {
	if p.rows[e.Row].Module == "meta" && p.placed != e.Row {
		p.shown = 0
		if p.showsAll() {
			p.announce(e)
		}
	}
	p.outcome(e)
}

func (p *Plain) outcome(e event.Event) {
	shown := p.shows(&e)
	if !shown.line {
		return
	}
	p.announce(e)
	if shown.problem {
		p.place(e)
	}
	if shown.diff {
		p.diff(detail(&e).Diff)
	}
	result := ""
	if shown.result {
		result = " => " + p.dump(e)
	}
	switch {
	case e.Status.Failure() && shown.problem && e.Problem != nil && p.rows[e.Row].Module == "meta":
		p.placed = e.Row // it ends the run, and Ansible gives only the error
	case e.Status.Failure():
		p.failure(e, result)
	case e.Status == event.Skipped && e.Item != nil:
		p.line(cyan, "skipping: ["+e.Host+"]"+itemAfter(" => ", e.Item)+" "+result)
	case e.Status == event.Skipped:
		p.line(cyan, "skipping: ["+e.Host+"]"+result)
	case e.Status == event.Changed:
		p.line(yellow, "changed: "+who(e)+itemAfter(" => ", e.Item)+result)
	default:
		p.line(green, "ok: "+who(e)+itemAfter(" => ", e.Item)+result)
	}
}

func (p *Plain) failure(e event.Event, result string) {
	line := p.line
	if p.run.Style.FailuresToStderr {
		line = p.toStderr
	}
	switch {
	case e.Item != nil:
		line(red, "failed: "+who(e)+itemAfter(" ", e.Item)+result)
		return
	case detail(&e).Unreachable:
		line(alarm, "fatal: "+who(e)+": UNREACHABLE!"+result)
	default:
		line(red, "fatal: "+who(e)+": FAILED!"+result)
	}
	p.ignoring(e)
}

func (p *Plain) ignoring(e event.Event) {
	if e.Status == event.Ignored {
		p.line(cyan, "...ignoring")
	}
}

func (p *Plain) loop(e event.Event) {
	if !p.shows(&e).line {
		p.ignoring(e)
		return
	}
	e.Delegate = e.Text
	p.outcome(e)
}

func (p *Plain) retry(e event.Event) {
	if !p.free && p.showsAll() { // otherwise the header waits for the result
		p.announce(e)
	}
	name := e.Task
	// Ansible names the role only of a task that has no name of its own.
	if row := p.rows[e.Row]; fqcn.Short(row.Name) != row.Module {
		name = strings.TrimPrefix(name, row.Role+" : ")
	}
	text := fmt.Sprintf("FAILED - RETRYING: %s: %s (%d retries left).", who(e), name, e.RetriesLeft)
	if p.shows(&e).result {
		text += "Result was: " + p.dump(e)
	}
	p.line(grey, text)
}

var diffColours = map[byte]colour{'+': green, '-': red, '@': cyan}

func (p *Plain) diff(text string) {
	for line := range strings.Lines(text) {
		p.line(diffColours[line[0]], strings.TrimRight(line, "\r\n"))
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
		line := fmt.Sprintf("%s%*s :", p.paint(c, name), max(0, 26-len(name)), "")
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
			line += " " + p.paint(count.colour, fmt.Sprintf("%s=%-4d", count.name, count.n))
		}
		p.write(line)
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

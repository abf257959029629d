package state

import (
	"regexp"
	"slices"

	"playhead/runner/event"
)

var (
	jinja = regexp.MustCompile(`(?s)\{\{.*?\}\}|\{%.*?%\}`)
	word  = regexp.MustCompile(`[A-Za-z_]\w*`)
)

// Mentioned gives the variables that the turn read and that a template names.
func (t Turn) Mentioned(template string) (read []event.Variable) {
	if t.Inputs == nil {
		return nil
	}
	var names []string
	for _, code := range jinja.FindAllString(template, -1) {
		names = append(names, word.FindAllString(code, -1)...)
	}
	for _, v := range t.Inputs.Reads {
		if slices.Contains(names, word.FindString(v.Name)) {
			read = append(read, v)
		}
	}
	return read
}

// Sources is Mentioned, and then the variables from which those are made in turn.
func (t Turn) Sources(template string) []event.Variable {
	sources := t.Mentioned(template)
	for i := 0; i < len(sources); i++ {
		for _, v := range t.Mentioned(sources[i].Value) {
			if !slices.Contains(sources, v) {
				sources = append(sources, v)
			}
		}
	}
	return sources
}

// Write is one task's setting of a variable.
type Write struct {
	Place
	Value string
}

// History lists the tasks that wrote one of a host's variables, in the order of the run.
func (r *Run) History(host, name string) (writes []Write) {
	for _, p := range r.Plays {
		h := p.Host(host)
		for _, row := range p.Outline() {
			c := row.Cell(h)
			if c.StandIn != nil {
				c = row.Cell(c.StandIn)
			}
			if value, wrote := c.wrote(name); wrote {
				writes = append(writes, Write{Place{row, h}, value})
			}
		}
	}
	return writes
}

func (c *Cell) wrote(name string) (value string, wrote bool) {
	for _, v := range Variables(c.Turns, func(in *event.Inputs) []event.Variable { return in.Wrote }) {
		if v.Name == name {
			value, wrote = v.Value, true
		}
	}
	return value, wrote
}

// Variables gathers one list of the inputs of some turns, without repeats.
func Variables(turns []Turn, list func(*event.Inputs) []event.Variable) (all []event.Variable) {
	seen := map[event.Variable]bool{}
	for _, t := range turns {
		if t.Inputs == nil {
			continue
		}
		for _, v := range list(t.Inputs) {
			if !seen[v] {
				seen[v], all = true, append(all, v)
			}
		}
	}
	return all
}

package state

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/runner/lib/lists"
)

var (
	jinja = regexp.MustCompile(`(?s)\{\{.*?\}\}|\{%.*?%\}`)
	word  = regexp.MustCompile(`[A-Za-z_]\w*`)
)

// Mentioned gives the variables that the turn read and that a template names.
func (t Turn) Mentioned(template string) []event.Variable {
	code := strings.Join(jinja.FindAllString(template, -1), "")
	names := word.FindAllString(code, -1)
	return lists.Filter(t.Recorded().Reads, func(v event.Variable) bool { return slices.Contains(names, word.FindString(v.Name)) })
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
	for _, row := range r.Rows() {
		h := row.Play.Host(host)
		doer := cmp.Or(row.Cell(h).StandIn, h)
		if wrote := lists.Filter(Wrote(row.Cell(doer).Turns), func(v event.Variable) bool { return v.Name == name }); wrote != nil {
			writes = append(writes, Write{Place{row, h}, wrote[len(wrote)-1].Value})
		}
	}
	return writes
}

// Read lists the variables that some turns read, without repeats.
func Read(turns []Turn) (read []event.Variable) {
	for _, t := range turns {
		read = append(read, t.Recorded().Reads...)
	}
	return lists.Unique(read)
}

// Wrote lists those that they set.
func Wrote(turns []Turn) (wrote []event.Variable) {
	for _, t := range turns {
		wrote = append(wrote, t.Recorded().Wrote...)
	}
	return lists.Unique(wrote)
}

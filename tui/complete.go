package tui

import (
	"cmp"
	"slices"
	"strings"

	"playhead/runner/console"
	"playhead/runner/event"
	"playhead/runner/lib/lists"
	"playhead/runner/state"
	"playhead/runner/steer"
	"playhead/tui/internal/paint"
)

// complete lists the lines that a command line could become.
func (m *model) complete(line string) []string {
	rest := strings.TrimPrefix(line, "all ")
	var words []string
	_, typed, hasArgument := strings.Cut(rest, " ")
	name := parsed(line).Command.Name
	for _, c := range console.Commands() {
		switch {
		case c.Name == "!":
		case !hasArgument && (rest == line || c.TakesAll):
			words, typed = append(words, c.Name+strings.Repeat(" ", min(1, len(c.Argument)))), rest
		case c.Name == name:
			words = m.arguments(c.Argument)
			if c.Argument == "JINJA" {
				typed = typed[strings.LastIndexAny(typed, " ([|")+1:]
			}
		}
	}
	const most = 200
	var lines []string
	for _, word := range words {
		if whole := strings.TrimSuffix(line, typed) + word; strings.HasPrefix(word, typed) && len(lines) < most && !slices.Contains(lines, whole) {
			lines = append(lines, whole)
		}
	}
	return lines
}

// parsed is lenient, for a line that is still being typed.
func parsed(text string) console.Line {
	line, _ := console.Parse(text)
	return line
}

func (m *model) arguments(kind string) []string {
	var words []string
	p, h := m.grid.Play(), m.grid.Host()
	switch {
	case h == nil || m.lookups == nil:
	case kind == "NAME" || kind == "HOST" || kind == "PATTERN":
		words = state.NamesOf(slices.Concat(p.Members, p.Delegates))
	case kind == "SPEC":
		words = append(slices.Clone(steer.BreakStates), "set")
		for _, row := range p.Outline() {
			if row.HasCells() {
				words = append(words, row.Name)
			}
		}
	case kind == "JINJA" || strings.HasPrefix(kind, "VAR"):
		list, _, _ := m.lookups.Variables(h.Name, nil)
		words = lists.Map(list, func(v event.Variable) string { return v.Name })
	}
	return words
}

// advice is the line above the prompt: the choices for what is being typed, or how the command is written.
func (m *model) advice() paint.Line {
	p := m.prompt
	line := p.String()
	if c := parsed(line).Command; c.Name != "" && p.choices == nil {
		return paint.Line{paint.Cyan.Text(c.Usage()), paint.Dim.Text("  " + c.Help)}
	}
	choices := p.choices
	if choices == nil {
		choices = m.complete(line)
	}
	var advice paint.Line
	for i, choice := range choices {
		if p.choices != nil && i < p.chosen%len(choices)-2 {
			continue
		}
		word := paint.Dim.Text(cmp.Or(parsed(choice).Argument, strings.TrimSpace(choice)))
		if p.choices != nil && i == p.chosen%len(choices) {
			word = paint.Blue.Strong(word.Text)
		}
		advice = append(advice, word, paint.Gap(2))
	}
	return advice
}

package eval

import (
	"strings"
	"time"

	"playhead/templating/internal/python"
	"playhead/templating/internal/value"
)

func function(name, signature string, run func(*python.Call) any) *python.Function {
	return &python.Function{Name: name, Builtin: python.Def(signature, run)}
}

var globals = map[string]any{
	"omit":   value.Omit,
	"lookup": lookupFunction{},
	"query":  lookupFunction{wantList: true},
	"q":      lookupFunction{wantList: true},

	"range":     function("range", "start stop? step?", newRange),
	"namespace": function("namespace", "* **", func(c *python.Call) any { return &namespace{python.DictFrom(c)} }),
	"cycler":    function("cycler", "*", func(c *python.Call) any { return &cycler{items: cycleItems(c)} }),
	"joiner":    function("joiner", "sep?", newJoiner),
	"lipsum":    function("lipsum", "n? html? min? max?", lipsum),
	"now":       function("now", "utc? fmt?", now),
	"undef": function("undef", "hint?", func(c *python.Call) any {
		return &value.Undefined{Reason: c.Text("hint", "a variable that is set to undef() must be given a value")}
	}),
	"dict": &python.Function{
		Name:    "dict",
		Builtin: python.Def("* **", func(c *python.Call) any { return python.DictFrom(c) }),
		Members: map[string]*python.Builtin{"fromkeys": python.FromKeys},
	},
}

func newRange(c *python.Call) any {
	r := value.Range{Start: c.Int("start", 0), Stop: c.Int("stop", 0), Step: c.Int("step", 1)}
	if c.Arg("stop") == nil {
		r.Start, r.Stop = 0, r.Start
	}
	if r.Step == 0 {
		c.Fail("the step cannot be zero")
	}
	return r
}

func now(c *python.Call) any {
	t := time.Now()
	if c.Bool("utc", false) {
		t = t.UTC()
	}
	if format := c.Text("fmt", ""); format != "" {
		return python.Strftime(format, python.Naive(t))
	}
	return python.Naive(t)
}

func lipsum(c *python.Call) any {
	words := strings.Fields("lorem ipsum dolor sit amet elit sed tempor magna enim minim")
	count := c.Int("n", 5)
	least := c.Int("min", 20)
	most := c.Int("max", 100)
	value.CheckItems(float64(max(count, 1)) * float64(max(most, 1)))
	generator := python.NewRandom(nil)
	before := ""
	after := "."
	between := "\n\n"
	if c.Bool("html", true) {
		before = "<p>"
		after = ".</p>"
		between = "\n"
	}
	paragraphs := make([]string, max(count, 0))
	for i := range paragraphs {
		chosen := make([]string, max(0, least+generator.Below(most-least)))
		for j := range chosen {
			chosen[j] = words[generator.Below(len(words))]
		}
		paragraphs[i] = before + python.Capitalize(strings.Join(chosen, " ")) + after
	}
	return strings.Join(paragraphs, between)
}

func newJoiner(c *python.Call) any {
	next := ""
	return function("joiner", "", func(*python.Call) any {
		text := next
		next = c.Text("sep", ", ")
		return text
	})
}

// namespace is Jinja's namespace.
type namespace struct{ members *value.Dict }

func (n *namespace) TypeName() string { return "Namespace" }

func (n *namespace) Attr(name string) (any, bool) { return n.members.Get(name) }

func cycleItems(c *python.Call) []any {
	if len(c.Positional) == 0 {
		c.Fail("it needs something to cycle through")
	}
	return c.Positional
}

type cycler struct {
	items []any
	index int
}

func (c *cycler) TypeName() string { return "Cycler" }

func (c *cycler) Attr(name string) (any, bool) {
	switch name {
	case "current":
		return python.Item(c.items, c.index)
	case "items":
		return value.Tuple(c.items), true
	case "pos":
		return c.index, true
	case "next":
		return function(name, "", func(*python.Call) any {
			item := c.items[c.index]
			c.index = (c.index + 1) % len(c.items)
			return item
		}), true
	case "reset":
		return function(name, "", func(*python.Call) any {
			c.index = 0
			return nil
		}), true
	}
	return nil, false
}

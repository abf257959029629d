package filter

import (
	"slices"

	"playhead/templating/internal/python"
	"playhead/templating/internal/value"
)

// resultTests ask about a registered result.
func resultTests() table {
	flag := func(key string, wanted bool) *python.Builtin {
		return def("", func(c *call) any { return value.Truth(c.AsDict("input", c.Self).Value(key)) == wanted })
	}
	return withAliases(table{
		"failed":      flag("failed", true),
		"succeeded":   flag("failed", false),
		"unreachable": flag("unreachable", true),
		"reachable":   flag("unreachable", false),
		"skipped":     flag("skipped", true),
		"changed":     def("", changed),
		"timedout":    def("", timedOut),
		"started":     def("", func(c *call) any { return jobHas(c, "started") }),
		"finished":    def("", func(c *call) any { return jobHas(c, "finished") }),
	}, "failed failure", "succeeded success successful", "skipped skip", "changed change")
}

func changed(c *call) any {
	result := c.AsDict("input", c.Self)
	if flag, ok := result.Get("changed"); ok {
		return value.Truth(flag)
	}
	items, _ := value.AsSequence(result.Value("results"))
	return slices.ContainsFunc(items, func(item any) bool {
		d, _ := item.(*value.Dict)
		return value.Truth(d.Value("changed"))
	})
}

func timedOut(c *call) any {
	details, _ := c.AsDict("input", c.Self).Value("timedout").(*value.Dict)
	return value.Truth(details.Value("period"))
}

// jobHas counts a task that was not async as both started and finished.
func jobHas(c *call, key string) bool {
	state, ok := c.AsDict("input", c.Self).Get(key)
	if !ok {
		c.Engine.Warn("the test '" + key + "' was given the result of a task that is not async")
	}
	return !ok || value.Truth(state)
}

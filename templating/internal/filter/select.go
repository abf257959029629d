package filter

import (
	"playhead/templating/internal/python"
	"playhead/templating/internal/value"
)

func selectFilters() table {
	return table{
		"map":        def("* **", mapItems),
		"select":     def("* **", func(c *call) any { return keep(c, nil, c.Positional, true) }),
		"reject":     def("* **", func(c *call) any { return keep(c, nil, c.Positional, false) }),
		"selectattr": def("attribute * **", func(c *call) any { return keep(c, c.Arg("attribute"), c.Rest(), true) }),
		"rejectattr": def("attribute * **", func(c *call) any { return keep(c, c.Arg("attribute"), c.Rest(), false) }),
	}
}

// itemsIfAny lets None and other false values count as an empty list, as Jinja does here.
func itemsIfAny(v any) []any {
	if !value.Truth(v) {
		return nil
	}
	return value.Items(v)
}

func mapItems(c *call) any {
	if len(c.Positional) > 0 {
		name := c.AsText("filter's name", c.Positional[0])
		args := python.Args{Positional: c.Positional[1:], Named: c.Named}
		return value.Map(itemsIfAny(c.Self), func(item any) any { return c.Engine.Filter(name, item, args) })
	}
	if c.Arg("attribute") == nil {
		c.Fail("it needs the name of a filter, or attribute=")
	}
	for key := range c.Named.All() {
		if key != "attribute" && key != "default" {
			c.Fail("it has no argument named '%s'", value.Str(key))
		}
	}
	return value.Map(itemsIfAny(c.Self), attributeGetter(c.Arg("attribute"), c.Arg("default")))
}

// keep returns the items for which a test, given by its name and arguments, gives the wanted answer.
func keep(c *call, attribute any, test []any, wanted bool) any {
	get, kept := attributeGetter(attribute, nil), []any{}
	for _, item := range itemsIfAny(c.Self) {
		answer := get(item)
		if len(test) > 0 {
			answer = c.Engine.Test(c.AsText("test's name", test[0]), answer, python.Args{Positional: test[1:], Named: c.Named})
		}
		if value.Truth(answer) == wanted {
			kept = append(kept, item)
		}
	}
	return kept
}

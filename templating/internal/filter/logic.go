package filter

import (
	"slices"
	"strings"

	"playhead/templating/internal/python"
	"playhead/templating/internal/value"
)

func logicFilters() table {
	return withAliases(table{
		"default":    def("default_value? boolean?", orDefault).AcceptUndefined(),
		"mandatory":  def("msg?", mandatory).AcceptUndefined(),
		"ternary":    def("true_val false_val none_val?", ternary).AcceptUndefined(),
		"type_debug": def("", typeDebug).AcceptUndefined(),
		"bool":       def("", toBool),
	}, "default d")
}

func orDefault(c *call) any {
	ifFalse, ok := c.Or("boolean", false).(bool)
	if !ok {
		c.Fail("its second argument must be true or false")
	}
	if value.IsUndefined(c.Self) || ifFalse && !value.Truth(c.Self) {
		return c.Or("default_value", "")
	}
	return c.Self
}

func mandatory(c *call) any {
	if value.IsUndefined(c.Self) {
		name := "a mandatory value"
		if key := c.Self.(*value.Undefined).Key; key != nil {
			name = "the mandatory variable " + value.Repr(key)
		}
		value.Fail("%s", c.Text("msg", name+" is not defined"))
	}
	return c.Self
}

func ternary(c *call) any {
	switch {
	case c.Self == nil && c.Arg("none_val") != nil:
		return c.Arg("none_val")
	case value.Truth(c.Self):
		return c.Arg("true_val")
	}
	return c.Arg("false_val")
}

func typeDebug(c *call) any {
	if tuple, ok := c.Self.(*value.NamedTuple); ok {
		return tuple.Type
	}
	if python.IsMarkup(c.Self) {
		return "Markup"
	}
	return value.TypeName(c.Self)
}

func toBool(c *call) any {
	if f, ok := c.Self.(float64); ok {
		return f == 1
	}
	return slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(value.Str(c.Self)))
}

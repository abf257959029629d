package filter

import (
	"strings"

	"playhead/templating/internal/value"
)

func logicFilters() table {
	return withAliases(table{
		"default":    def("default_value? boolean?", orDefault).SeeingUndefined(),
		"mandatory":  def("msg?", mandatory).SeeingUndefined(),
		"ternary":    def("true_val false_val none_val?", ternary).SeeingUndefined(),
		"type_debug": def("", func(c *call) any { return value.TypeName(c.Self) }).SeeingUndefined(),
		"bool":       def("", toBool),
	}, "default d")
}

func orDefault(c *call) any {
	if value.IsUndefined(c.Self) || c.Bool("boolean", false) && !value.Truth(c.Self) {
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

func toBool(c *call) any {
	switch strings.ToLower(value.Str(c.Self)) {
	case "true", "yes", "on", "1", "1.0":
		return value.TypeName(c.Self) != "str" || value.Str(c.Self) != "1.0"
	}
	return false
}

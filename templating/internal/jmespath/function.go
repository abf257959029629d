package jmespath

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"playhead/templating/internal/python"
	"playhead/templating/internal/value"
)

// A function's signature lists each parameter's types, as in "array|string any". A final "..." repeats the last.
type function struct {
	signature string
	run       func(args []any) any
}

var functions = sync.OnceValue(func() map[string]function {
	whole := func(round func(float64) float64) function {
		return function{"number", func(a []any) any { f, _ := value.AsFloat(a[0]); n, _ := python.Truncate(round(f)); return n }}
	}
	return map[string]function{
		"abs":         {"number", func(a []any) any { return extreme([]any{a[0], python.Sign("-", a[0])}, current, true) }},
		"avg":         {"array", average},
		"sum":         {"array", sum},
		"ceil":        whole(math.Ceil),
		"floor":       whole(math.Floor),
		"contains":    {"array|string any", func(a []any) any { return python.Contains(a[0], a[1]) }},
		"starts_with": {"string string", func(a []any) any { return strings.HasPrefix(value.Str(a[0]), value.Str(a[1])) }},
		"ends_with":   {"string string", func(a []any) any { return strings.HasSuffix(value.Str(a[0]), value.Str(a[1])) }},
		"join":        {"string array", func(a []any) any { return python.Join(allOf("string", a[1]), value.Str(a[0]), value.Str) }},
		"keys":        {"object", func(a []any) any { return value.Items(a[0]) }},
		"values":      {"object", func(a []any) any { return objectValues(a[0]) }},
		"length":      {"string|array|object", func(a []any) any { return value.Len(a[0]) }},
		"map":         {"expression array", func(a []any) any { return value.Map(value.Items(a[1]), a[0].(query)) }},
		"max":         {"array", func(a []any) any { return extreme(a[0], current, true) }},
		"min":         {"array", func(a []any) any { return extreme(a[0], current, false) }},
		"max_by":      {"array expression", func(a []any) any { return extreme(a[0], a[1].(query), true) }},
		"min_by":      {"array expression", func(a []any) any { return extreme(a[0], a[1].(query), false) }},
		"sort":        {"array", func(a []any) any { return sorted(a[0], current, false) }},
		"sort_by":     {"array expression", func(a []any) any { return sorted(a[0], a[1].(query), false) }},
		"reverse":     {"array|string", func(a []any) any { return python.Slice(a[0], nil, nil, -1) }},
		"merge":       {"object ...", merge},
		"not_null":    {"any ...", firstNotNull},
		"to_array":    {"any", toArray},
		"to_string":   {"any", toString},
		"to_number":   {"any", toNumber},
		"type":        {"any", func(a []any) any { return typeOf(a[0]) }},
	}
})

func (p *parser) call(name string) query {
	f, ok := functions()[name]
	if !ok {
		hint := value.DidYouMean(name, slices.Sorted(maps.Keys(functions())))
		panic(value.Errorf("json_query: there is no function named '%s'", name).WithHint(hint))
	}
	signature, repeats := strings.CutSuffix(f.signature, " ...")
	params, queries := strings.Fields(signature), p.list(")")
	if len(queries) < len(params) || len(queries) > len(params) && !repeats {
		value.Fail("json_query: %s() takes %d arguments, not %d", name, len(params), len(queries))
	}
	return func(v any) any {
		args := answers(queries, v)
		for i, arg := range args {
			wanted, kind := params[min(i, len(params)-1)], typeOf(arg)
			if !strings.Contains(wanted, kind) && (wanted != "any" || kind == "expression") {
				value.Fail("json_query: argument %d of %s() must be %s, not %s", i+1, name, strings.ReplaceAll(wanted, "|", " or "), kind)
			}
		}
		return f.run(args)
	}
}

func allOf(kind string, list any) []any {
	items := value.Items(list)
	for _, item := range items {
		if typeOf(item) != kind {
			value.Fail("json_query: an element is of type %s where a %s is needed", typeOf(item), kind)
		}
	}
	return items
}

func sum(args []any) any {
	var total any = 0
	for _, n := range allOf("number", args[0]) {
		total = python.Binary("+", total, n)
	}
	return total
}

func average(args []any) any {
	if count := value.Len(args[0]); count > 0 {
		return python.Binary("/", sum(args), count)
	}
	return nil
}

func sorted(list any, key query, descending bool) []any {
	return python.Sorted(value.Items(list), func(item any) any {
		by := key(item)
		if kind := typeOf(by); kind != "number" && kind != "string" {
			value.Fail("json_query: only numbers and strings have an order, not values of type %s", kind)
		}
		return by
	}, descending)
}

func extreme(list any, key query, greatest bool) any {
	first, _ := python.Item(sorted(list, key, greatest), 0)
	return first
}

func merge(args []any) any {
	merged := value.NewDict()
	for _, arg := range args {
		if d, ok := arg.(*value.Dict); ok {
			value.Update(merged, d)
		}
	}
	return merged
}

func firstNotNull(args []any) any {
	return args[max(0, slices.IndexFunc(args, func(v any) bool { return v != nil }))]
}

func toArray(args []any) any {
	if typeOf(args[0]) == "array" {
		return args[0]
	}
	return args
}

func toString(args []any) any {
	if typeOf(args[0]) == "string" {
		return args[0]
	}
	return string(value.AppendJSON(nil, args[0], &value.JSONFormat{Comma: ",", Colon: ":", ASCII: true}))
}

func toNumber(args []any) any {
	if typeOf(args[0]) == "number" {
		return args[0]
	}
	text, _ := value.AsString(args[0])
	if n, ok := value.ParseDigits(text, 10); ok {
		return n
	} else if f, err := strconv.ParseFloat(text, 64); err == nil {
		return f
	}
	return nil
}

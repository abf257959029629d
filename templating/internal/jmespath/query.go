package jmespath

import (
	"cmp"
	"slices"

	"playhead/templating/internal/python"
	"playhead/templating/internal/value"
)

// query is a parsed expression. What it does not find is nil.
type query func(v any) any

func current(v any) any { return v }

func then(first, second query) query { return func(v any) any { return second(first(v)) } }

func field(name string) query {
	return func(v any) any {
		d, _ := value.Defined(v).(*value.Dict)
		return d.Value(name)
	}
}

func onList(use func(items []any) any) query {
	return func(v any) any {
		if items, ok := value.AsSequence(v); ok {
			return use(items)
		}
		return nil
	}
}

func objectValues(v any) any {
	if d, ok := value.Defined(v).(*value.Dict); ok {
		return d.Values()
	}
	return nil
}

func project(source, each query) query {
	return then(source, onList(func(items []any) any {
		return slices.DeleteFunc(value.Map(items, each), func(v any) bool { return v == nil })
	}))
}

func where(condition query) query {
	return onList(func(items []any) any {
		return slices.DeleteFunc(slices.Clone(items), func(item any) bool { return !truth(condition(item)) })
	})
}

var flatten = onList(func(items []any) any { return value.Flatten(items, 1) })

func answers(queries []query, v any) []any {
	return value.Map(queries, func(q query) any { return q(v) })
}

func listOf(queries []query) query {
	return func(v any) any {
		if v == nil {
			return nil
		}
		return answers(queries, v)
	}
}

func objectOf(names []string, members []query) query {
	return then(listOf(members), onList(func(items []any) any {
		d := value.NewDict()
		for i, name := range names {
			d.Set(name, items[i])
		}
		return d
	}))
}

var typeNames = map[string]string{
	"NoneType": "null", "bool": "boolean", "int": "number", "float": "number", "str": "string",
	"list": "array", "tuple": "array", "range": "array", "dict": "object",
}

func typeOf(v any) string {
	if _, ok := v.(query); ok {
		return "expression"
	}
	name := value.TypeName(value.Defined(v))
	return cmp.Or(typeNames[name], name)
}

// truth counts zero as true.
func truth(v any) bool { return typeOf(v) == "number" || value.Truth(v) }

func compare(op string, a, b any) any {
	kind := typeOf(a)
	if op == "==" || op == "!=" {
		return (kind == typeOf(b) && value.Equal(a, b)) == (op == "==")
	}
	if other := typeOf(b); kind != "number" && kind != "string" || other != "number" && other != "string" {
		return nil
	}
	return python.EvalComparison(op, a, b)
}

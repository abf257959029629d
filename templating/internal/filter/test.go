package filter

import (
	"io"
	"math"
	"math/big"
	"os"
	"reflect"
	"slices"

	"playhead/templating/internal/python"
	"playhead/templating/internal/value"
	"playhead/templating/internal/vault"
)

func predicate(holds func(v any) bool) *python.Builtin {
	return def("", func(c *call) any { return holds(c.Self) })
}

func isType(names ...string) *python.Builtin {
	return predicate(func(v any) bool { return slices.Contains(names, value.TypeName(v)) })
}

func ordering(op string) *python.Builtin {
	return def("other", func(c *call) any {
		value.CheckMembers(c.Self)
		value.CheckMembers(c.Arg("other"))
		return python.EvalComparison(op, c.Self, c.Arg("other"))
	})
}

func hasRemainder(v, divisor any, remainder int) bool {
	return value.Equal(python.Binary("%", v, divisor), remainder)
}

func typeTests() table {
	return withAliases(table{
		"defined":         predicate(func(v any) bool { return !value.IsUndefined(v) }).AcceptUndefined(),
		"undefined":       predicate(value.IsUndefined).AcceptUndefined(),
		"vault_encrypted": def("", vaultEncrypted).AcceptUndefined(),
		"vaulted_file":    def("", vaultedFile),

		"none":     isType("NoneType"),
		"boolean":  isType("bool"),
		"integer":  isType("int"),
		"float":    isType("float"),
		"number":   isType("int", "float", "bool"),
		"string":   isType("str"),
		"mapping":  isType("dict"),
		"sequence": isType("str", "list", "tuple", "dict", "range", "bytes"),
		"escaped":  predicate(python.IsMarkup),
		"true":     predicate(func(v any) bool { return v == true }),
		"false":    predicate(func(v any) bool { return v == false }),
		"callable": predicate(func(v any) bool { _, ok := v.(python.Callable); return ok }),
		"lower":    predicate(func(v any) bool { return python.IsLower(value.Str(v)) }),
		"upper":    predicate(func(v any) bool { return python.IsUpper(value.Str(v)) }),
		"filter":   predicate(func(v any) bool { return value.TypeName(python.Key(v)) != "str" || Filter(value.Str(v)) != nil }),
		"test":     predicate(func(v any) bool { return value.TypeName(python.Key(v)) != "str" || Test(value.Str(v)) != nil }),
		"nan":      predicate(func(v any) bool { f, _ := value.AsFloat(v); return math.IsNaN(f) }),

		"odd":         predicate(func(v any) bool { return hasRemainder(v, 2, 1) }),
		"even":        predicate(func(v any) bool { return hasRemainder(v, 2, 0) }),
		"divisibleby": def("num", func(c *call) any { return hasRemainder(c.Self, c.Arg("num"), 0) }),

		"eq": def("other", func(c *call) any { return value.EqualInCall(c.Self, c.Arg("other")) }),
		"ne": def("other", func(c *call) any { return !value.EqualInCall(c.Self, c.Arg("other")) }),
		"lt": ordering("<"), "le": ordering("<="),
		"gt": ordering(">"), "ge": ordering(">="),
		"in":       def("seq", func(c *call) any { return contains(c.Arg("seq"), c.Self) }),
		"contains": def("value", func(c *call) any { return contains(c.Self, c.Arg("value")) }),
		"sameas":   def("other", sameAs),
		"subset":   def("b", func(c *call) any { return isSubset(c.Self, c.Arg("b")) }),
		"superset": def("b", func(c *call) any { return isSubset(c.Arg("b"), c.Self) }),
		"any":      predicate(func(v any) bool { return slices.ContainsFunc(value.Items(v), value.Truth) }),
		"all": predicate(func(v any) bool {
			return !slices.ContainsFunc(value.Items(v), func(v any) bool { return !value.Truth(v) })
		}),
		"truthy": def("convert_bool?", func(c *call) any { return truthy(c) }),
		"falsy":  def("convert_bool?", func(c *call) any { return !truthy(c) }),
	}, "sequence iterable", "nan isnan", "eq == equalto", "ne !=", "lt < lessthan", "le <=", "gt > greaterthan", "ge >=",
		"subset issubset", "superset issuperset")
}

func contains(container, item any) bool {
	if kind := value.TypeName(container); kind != "list" && kind != "tuple" {
		return python.Contains(container, item)
	}
	value.CheckMembers(container)
	return value.IndexInCall(value.Items(container), item) >= 0
}

// sameAs is Python's is. Whether two equal numbers or computed texts are one object depends on where each came from,
// which playhead does not keep.
func sameAs(c *call) any {
	other := c.Arg("other")
	switch other.(type) {
	case value.Tuple, *value.NamedTuple, value.Range: // each is made anew on its way into the test
		return false
	case int, *big.Int, float64, string, value.Bytes, value.Markup, value.Date, value.Duration:
		if reflect.TypeOf(c.Self) == reflect.TypeOf(other) && value.Equal(c.Self, other) {
			value.FailLimit("sameas is not supported on two equal numbers, dates or computed texts: compare with ==")
		}
	}
	return c.Self == other && !value.IsLiteral(other) // a literal is copied too
}

func isSubset(part, whole any) bool {
	members := value.NewDict()
	for _, item := range value.Items(whole) {
		members.Set(python.Key(item), true)
	}
	keys := value.Map(value.Items(part), python.Key)
	return !slices.ContainsFunc(keys, func(key any) bool { return !value.Has(members, key) })
}

func truthy(c *call) bool {
	if c.Bool("convert_bool", false) {
		if b, ok := value.Bool(c.Self); ok {
			return b
		}
		value.Str(c.Self) // Ansible prints what is no boolean, and so fails on an error inside it
	}
	return value.Truth(c.Self)
}

func vaultEncrypted(c *call) any {
	return value.IsVaulted(c.Self) || value.IsVaulted(value.Defined(c.Self))
}

func vaultedFile(c *call) any {
	f := value.Must(os.Open(c.SelfText()))
	defer f.Close()
	return vault.IsEncrypted(value.Must(io.ReadAll(io.LimitReader(f, 64))))
}

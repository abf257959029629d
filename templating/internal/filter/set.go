package filter

import (
	"math"
	"slices"

	"playhead/templating/internal/python"
	"playhead/templating/internal/value"
)

func setFilters() table {
	return table{
		"unique":               def("case_sensitive? attribute?", unique),
		"union":                setOperation(func(inA, inB bool) bool { return true }, (*numberSet).union),
		"intersect":            setOperation(func(inA, inB bool) bool { return inA && inB }, (*numberSet).intersection),
		"difference":           setOperation(func(inA, inB bool) bool { return inA && !inB }, (*numberSet).difference),
		"symmetric_difference": setOperation(func(inA, inB bool) bool { return inA != inB }, (*numberSet).symmetric),
	}
}

// set also holds lists and dictionaries, which Python's cannot.
type set struct {
	hashed map[any]bool
	others []any
}

func setOf(items []any) *set {
	s := &set{hashed: make(map[any]bool, len(items))}
	for _, item := range items {
		s.add(item)
	}
	return s
}

func (s *set) has(item any) bool {
	if value.Hashable(item) {
		return s.hashed[value.HashKey(item)]
	}
	return python.IndexOf(s.others, item) >= 0
}

// add reports whether the item is new.
func (s *set) add(item any) bool {
	if s.has(item) {
		return false
	}
	if value.Hashable(item) {
		s.hashed[value.HashKey(item)] = true
	} else {
		s.others = append(s.others, item)
	}
	if len(s.others) > 0 && len(s.hashed)+len(s.others) > 1 { // Ansible has compared these with another element
		value.CheckMembers(s.others[0])
		value.CheckMembers(item)
	}
	return true
}

func unique(c *call) any {
	items := value.Items(c.Self)
	seen := setOf(nil)
	get := attributeGetter(c.Arg("attribute"), nil)
	keyOf := sortKey(c, func(member any) any { return member })
	needsKeys := c.Arg("attribute") != nil || c.Arg("case_sensitive") == false
	// Ansible can compare lists and dictionaries only whole, and then minds the case of the texts beside them too.
	comparesWhole := !needsKeys && slices.ContainsFunc(items, isUnhashable)
	return slices.DeleteFunc(slices.Clone(items), func(item any) bool {
		if comparesWhole {
			return !seen.add(item)
		}
		member := get(item)
		if value.IsUndefined(member) { // an error that no default takes
			c.Fail("an element is undefined, or lacks the attribute %s", value.Repr(c.Arg("attribute")))
		}
		return !seen.add(python.Key(keyOf(member)))
	})
}

func setOperation(belongs func(inA, inB bool) bool, order func(a, b *numberSet) *numberSet) *python.Builtin {
	return def("b", func(c *call) any {
		a, b := value.Items(c.Self), value.Items(c.Arg("b"))
		all := slices.Concat(a, b)
		value.CheckItems(len(all))
		// Ansible joins the two where Python's set cannot hold their elements.
		if belongs(false, true) && value.TypeName(c.Self) != value.TypeName(c.Arg("b")) && slices.ContainsFunc(all, isUnhashable) {
			c.Fail("a %s and a %s cannot be joined: add | list", value.TypeName(c.Self), value.TypeName(c.Arg("b")))
		}
		inA := setOf(a)
		inB := setOf(b)
		seen := setOf(nil)
		if !slices.ContainsFunc(all, lacksFixedHash) {
			all = order(numberSetOf(a), numberSetOf(b)).items()
		}
		return slices.DeleteFunc(all, func(item any) bool { return !belongs(inA.has(item), inB.has(item)) || !seen.add(item) })
	})
}

// SetItems gives the items of Python's set of these, in its order where that is fixed.
func SetItems(items []any) []any {
	if !slices.ContainsFunc(items, lacksFixedHash) {
		return numberSetOf(items).items()
	}
	seen := setOf(nil)
	return slices.DeleteFunc(slices.Clone(items), func(item any) bool { return !seen.add(item) })
}

func isUnhashable(item any) bool { return !value.Hashable(item) }

// lacksFixedHash reports whether numberSet cannot tell where Python would put an item.
func lacksFixedHash(item any) bool {
	switch item := item.(type) {
	case int, bool:
		return false
	case float64:
		return math.IsNaN(item) || math.IsInf(item, 0)
	}
	return true
}

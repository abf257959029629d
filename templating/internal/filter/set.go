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
		"union":                setOperation(func(inA, inB bool) bool { return true }, (*numberSet).union, listUnion),
		"intersect":            setOperation(func(inA, inB bool) bool { return inA && inB }, (*numberSet).intersection, listIntersection),
		"difference":           setOperation(func(inA, inB bool) bool { return inA && !inB }, (*numberSet).difference, listDifference),
		"symmetric_difference": setOperation(func(inA, inB bool) bool { return inA != inB }, (*numberSet).symmetric, listSymmetric),
	}
}

// set is Python's set. It holds the HashKey of each element.
type set map[any]bool

func setOf(items []any) set {
	s := make(set, len(items))
	for _, item := range items {
		s.add(item)
	}
	return s
}

func (s set) has(item any) bool { return s[value.HashKey(python.Key(item))] }

// add reports whether the item is new.
func (s set) add(item any) bool {
	before := len(s)
	s[value.HashKey(python.Key(item))] = true
	return len(s) > before
}

func unique(c *call) any {
	items := value.Items(c.Self)
	needsKeys := c.Arg("attribute") != nil || c.Arg("case_sensitive") == false
	// Ansible can compare lists and dictionaries only whole, and then minds the case of the texts beside them too.
	if !needsKeys && !fitInSet(items) {
		return distinct(python.DefinedItems(c.Self))
	}
	get := attributeGetter(c.Arg("attribute"), nil)
	keyOf := sortKey(c, func(member any) any { return member })
	seen := set{}
	return slices.DeleteFunc(slices.Clone(items), func(item any) bool {
		member := get(item)
		if value.IsUndefined(member) { // an error that no default takes
			c.Fail("an element is undefined, or lacks the attribute %s", value.Repr(c.Arg("attribute")))
		}
		return !seen.add(keyOf(member))
	})
}

// fitInSet reports whether every item can be hashed. One that is undefined, or is a tuple that holds such a value, cannot.
func fitInSet(items []any) bool {
	defer value.Catch(new(error))
	return !slices.ContainsFunc(items, isUnhashable)
}

// distinct keeps the first of each value, by comparing them.
func distinct(items []any) []any {
	kept := []any{}
	for _, item := range items {
		if value.IndexInCall(kept, item) < 0 {
			kept = append(kept, item)
		}
	}
	return kept
}

// setOperation declares a filter that works on two sets. Where an element cannot be hashed, onLists answers instead.
func setOperation(belongs func(inA, inB bool) bool, order func(a, b *numberSet) *numberSet, onLists func(a, b any) []any) *python.Builtin {
	return def("b", func(c *call) any {
		a, b := value.Items(c.Self), value.Items(c.Arg("b"))
		all := slices.Concat(a, b)
		value.CheckItems(len(all))
		if slices.ContainsFunc(all, isUnhashable) {
			return onLists(c.Self, c.Arg("b"))
		}
		if !slices.ContainsFunc(all, lacksFixedHash) {
			all = order(numberSetOf(a), numberSetOf(b)).items()
		}
		inA, inB, seen := setOf(a), setOf(b), set{}
		return slices.DeleteFunc(all, func(item any) bool { return !belongs(inA.has(item), inB.has(item)) || !seen.add(item) })
	})
}

func listUnion(a, b any) []any { return distinct(python.DefinedItems(python.Binary("+", a, b))) }

func listIntersection(a, b any) []any { return distinct(elementsIn(a, b, true)) }

func listDifference(a, b any) []any { return distinct(elementsIn(a, b, false)) }

func listSymmetric(a, b any) []any { return elementsIn(listUnion(a, b), listIntersection(a, b), false) }

// elementsIn gives the elements of a that are in b or, unless wanted, those that are not.
func elementsIn(a, b any, wanted bool) []any {
	return slices.DeleteFunc(slices.Clone(python.DefinedItems(a)), func(item any) bool { return contains(b, item) != wanted })
}

// SetItems gives the items of Python's set of these, in its order where that is fixed.
func SetItems(items []any) []any {
	if !slices.ContainsFunc(items, lacksFixedHash) {
		return numberSetOf(items).items()
	}
	return distinct(items)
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

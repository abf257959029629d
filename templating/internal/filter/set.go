package filter

import (
	"slices"

	"playhead/templating/internal/python"
	"playhead/templating/internal/value"
)

func setFilters() table {
	return table{
		"unique":               def("case_sensitive? attribute?", unique),
		"union":                setOperation(func(inA, inB bool) bool { return true }),
		"intersect":            setOperation(func(inA, inB bool) bool { return inA && inB }),
		"difference":           setOperation(func(inA, inB bool) bool { return !inB }),
		"symmetric_difference": setOperation(func(inA, inB bool) bool { return inA != inB }),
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
	if value.Hashable(value.Defined(item)) {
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
	return true
}

func unique(c *call) any {
	seen, key := setOf(nil), sortKey(c, getter(c.Arg("attribute"), nil))
	return slices.DeleteFunc(slices.Clone(value.Items(c.Self)), func(item any) bool { return !seen.add(key(item)) })
}

func setOperation(belongs func(inA, inB bool) bool) *python.Builtin {
	return def("b", func(c *call) any {
		a, b := value.Items(c.Self), value.Items(c.Arg("b"))
		inA, inB, seen, result := setOf(a), setOf(b), setOf(nil), []any{}
		for _, item := range slices.Concat(a, b) {
			if belongs(inA.has(item), inB.has(item)) && seen.add(item) {
				result = append(result, item)
			}
		}
		value.CheckItems(len(result))
		if slices.ContainsFunc(result, func(item any) bool { _, ok := item.(int); return !ok }) {
			return result
		}
		return inHashOrder(result)
	})
}

// inHashOrder orders integers as a Python set that they are added to. That order, unlike the one
// of texts, is the same on every run, so files rendered by Ansible depend on it.
func inHashOrder(numbers []any) []any {
	slots := make([]any, 8)
	for i, n := range numbers {
		occupy(slots, n)
		if used := i + 1; used*5 >= (len(slots)-1)*3 {
			size := len(slots)
			for size <= used*4 {
				size *= 2
			}
			old := slots
			slots = make([]any, size)
			for _, n := range old {
				if n != nil {
					occupy(slots, n)
				}
			}
		}
	}
	return slices.DeleteFunc(slots, func(n any) bool { return n == nil })
}

func occupy(slots []any, n any) {
	const neighbours = 9
	mask, hash := uint(len(slots)-1), uint(n.(int))
	for i := hash & mask; ; i = (i*5 + 1 + hash) & mask {
		last := i
		if i+neighbours <= mask {
			last += neighbours
		}
		if free := slices.Index(slots[i:last+1], nil); free >= 0 {
			slots[i+uint(free)] = n
			return
		}
		hash >>= 5
	}
}

package filter

import (
	"slices"

	"playhead/templating/internal/python"
	"playhead/templating/internal/value"
)

// numberSet lays numbers out as a Python set does. That order, unlike the one of texts, is the same on
// every run, so files rendered by Ansible depend on it. An operation gives the order of its result,
// and may leave other members in.
type numberSet struct {
	slots []any
	used  int
}

func numberSetOf(numbers []any) *numberSet {
	return (&numberSet{slots: make([]any, 8)}).addAll(numbers)
}

func (s *numberSet) items() []any {
	return slices.DeleteFunc(slices.Clone(s.slots), func(n any) bool { return n == nil })
}

// slot returns where n is, or else where it would go.
func (s *numberSet) slot(n any) *any {
	const neighbours = 9
	mask, hash := uint(len(s.slots)-1), uint(python.HashNumber(n))
	for i := hash & mask; ; i = (i*5 + 1 + hash) & mask {
		for j := i; j == i || j <= i+neighbours && i+neighbours <= mask; j++ {
			if s.slots[j] == nil || value.HashKey(s.slots[j]) == value.HashKey(n) {
				return &s.slots[j]
			}
		}
		hash >>= 5
	}
}

func (s *numberSet) has(n any) bool { return *s.slot(n) != nil }

// makeRoom enlarges a table that would be crowded by count members.
func (s *numberSet) makeRoom(count, factor int) {
	size := len(s.slots)
	if count*5 < (size-1)*3 {
		return
	}
	for size <= count*factor {
		size *= 2
	}
	members := s.items()
	s.slots = make([]any, size)
	for _, n := range members {
		*s.slot(n) = n
	}
}

func (s *numberSet) addAll(numbers []any) *numberSet {
	for _, n := range numbers {
		if slot := s.slot(n); *slot == nil {
			*slot = n
			s.used++
			s.makeRoom(s.used, 4)
		}
	}
	return s
}

func (s *numberSet) merge(other *numberSet) *numberSet {
	s.makeRoom(s.used+other.used, 2)
	if s.used == 0 && len(s.slots) == len(other.slots) {
		return &numberSet{slices.Clone(other.slots), other.used}
	}
	return s.addAll(other.items())
}

func (s *numberSet) union(other *numberSet) *numberSet { return numberSetOf(nil).merge(s).merge(other) }

func (s *numberSet) symmetric(other *numberSet) *numberSet {
	result := numberSetOf(nil).merge(other)
	for _, n := range s.items() {
		if other.has(n) {
			*result.slot(n) = nil
		} else {
			result.addAll([]any{n})
		}
	}
	return result
}

func (s *numberSet) intersection(other *numberSet) *numberSet {
	if other.used > s.used {
		s, other = other, s
	}
	return numberSetOf(slices.DeleteFunc(other.items(), func(n any) bool { return !s.has(n) }))
}

func (s *numberSet) difference(other *numberSet) *numberSet {
	if s.used/4 > other.used {
		return numberSetOf(nil).merge(s)
	}
	return numberSetOf(slices.DeleteFunc(s.items(), other.has))
}

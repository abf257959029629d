package filter

import "slices"

// intSet lays integers out as a Python set does. That order, unlike the one of texts, is the same on
// every run, so files rendered by Ansible depend on it. An operation gives the order of its result,
// and may leave other members in.
type intSet struct {
	slots []any
	used  int
}

func intSetOf(numbers []any) *intSet { return (&intSet{slots: make([]any, 8)}).addAll(numbers) }

func (s *intSet) items() []any {
	return slices.DeleteFunc(slices.Clone(s.slots), func(n any) bool { return n == nil })
}

// slot returns where n is, or else where it would go.
func (s *intSet) slot(n any) *any {
	const neighbours = 9
	mask, hash := uint(len(s.slots)-1), uint(n.(int))
	for i := hash & mask; ; i = (i*5 + 1 + hash) & mask {
		for j := i; j == i || j <= i+neighbours && i+neighbours <= mask; j++ {
			if s.slots[j] == nil || s.slots[j] == n {
				return &s.slots[j]
			}
		}
		hash >>= 5
	}
}

func (s *intSet) has(n any) bool { return *s.slot(n) != nil }

// makeRoom enlarges a table that would be crowded by count members.
func (s *intSet) makeRoom(count, factor int) {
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

func (s *intSet) addAll(numbers []any) *intSet {
	for _, n := range numbers {
		if slot := s.slot(n); *slot == nil {
			*slot = n
			s.used++
			s.makeRoom(s.used, 4)
		}
	}
	return s
}

func (s *intSet) merge(other *intSet) *intSet {
	s.makeRoom(s.used+other.used, 2)
	if s.used == 0 && len(s.slots) == len(other.slots) {
		return &intSet{slices.Clone(other.slots), other.used}
	}
	return s.addAll(other.items())
}

func (s *intSet) union(other *intSet) *intSet { return intSetOf(nil).merge(s).merge(other) }

func (s *intSet) symmetric(other *intSet) *intSet {
	result := intSetOf(nil).merge(other)
	for _, n := range s.items() {
		if other.has(n) {
			*result.slot(n) = nil
		} else {
			result.addAll([]any{n})
		}
	}
	return result
}

func (s *intSet) intersection(other *intSet) *intSet {
	if other.used > s.used {
		s, other = other, s
	}
	return intSetOf(slices.DeleteFunc(other.items(), func(n any) bool { return !s.has(n) }))
}

func (s *intSet) difference(other *intSet) *intSet {
	if s.used/4 > other.used {
		return intSetOf(nil).merge(s)
	}
	return intSetOf(slices.DeleteFunc(s.items(), other.has))
}

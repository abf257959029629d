// Package lists has the few operations on slices that package slices lacks. Each keeps the order of the items, and leaves
// its argument as it is.
package lists

// Map gives what convert makes of each item. It gives nil for nil.
func Map[T, U any](list []T, convert func(T) U) []U {
	if list == nil {
		return nil
	}
	converted := make([]U, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}

// Filter gives the items that keep accepts, or nil if there are none.
func Filter[T any](list []T, keep func(T) bool) (kept []T) {
	for _, item := range list {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Find gives the first item that matches, or else the zero value.
func Find[T any](list []T, matches func(T) bool) (first T, found bool) {
	for _, item := range list {
		if matches(item) {
			return item, true
		}
	}
	return first, false
}

// Unique leaves out the items that are equal to an earlier one.
func Unique[T comparable](list []T) []T {
	seen := map[T]bool{}
	return Filter(list, func(item T) bool {
		isNew := !seen[item]
		seen[item] = true
		return isNew
	})
}

// Group is the items that have the same key.
type Group[K comparable, T any] struct {
	Key   K
	Items []T
}

// GroupBy gives the groups in the order of their first items. It calls key once for each item, in order.
func GroupBy[K comparable, T any](list []T, key func(T) K) (groups []Group[K, T]) {
	index := map[K]int{}
	for _, item := range list {
		k := key(item)
		i, known := index[k]
		if !known {
			i = len(groups)
			index[k] = i
			groups = append(groups, Group[K, T]{Key: k})
		}
		groups[i].Items = append(groups[i].Items, item)
	}
	return groups
}

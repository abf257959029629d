package value

import (
	"slices"
	"strings"
)

// Suggest returns the known word nearest to word, or "" if none is near.
func Suggest(word string, known []string) string {
	best, limit := "", min(len(word)/3, 3)+1
	if len(word) > 100 {
		return ""
	}
	lower := strings.ToLower(word)
	for _, candidate := range known {
		if candidate == word || max(len(candidate)-len(word), len(word)-len(candidate)) >= limit {
			continue
		}
		if d := distance(lower, strings.ToLower(candidate), limit); d < limit {
			best, limit = candidate, d
		}
	}
	return best
}

// DidYouMean words Suggest's answer as a hint.
func DidYouMean(word string, known []string) string {
	if near := Suggest(word, known); near != "" {
		return "did you mean '" + near + "'?"
	}
	return ""
}

// distance counts the edits between two words; swapping neighbours is one. It gives up at limit.
func distance(a, b string, limit int) int {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	older := make([]int, len(b)+1)
	previous := make([]int, len(b)+1)
	row := make([]int, len(b)+1)
	for j := range previous {
		previous[j] = j
	}
	for i := range len(a) {
		row[0] = i + 1
		for j := range len(b) {
			replace := previous[j]
			if a[i] != b[j] {
				replace++
			}
			row[j+1] = min(replace, previous[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
		if min(slices.Min(row), slices.Min(previous)) >= limit {
			return limit
		}
		older, previous, row = previous, row, older
	}
	return previous[len(b)]
}

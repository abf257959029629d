package control

import (
	"fmt"

	"playhead/templating"
)

// maxValues bounds a fact, with everything inside it. A list that holds itself twice takes no room until it is printed or
// stored, so no limit of the templates sees it grow.
const maxValues = 10_000_000

// sampled is how many members of a list or a dictionary an estimate looks at.
const sampled = 16

// checkSize counts in full only if an estimate is past the limit, since a loop may add to one fact thousands of times.
func checkSize(facts *templating.Dict) error {
	for name, value := range facts.All() {
		if countValues(value, sampled, maxValues) > maxValues && countValues(value, maxValues, maxValues) > maxValues {
			return fmt.Errorf("'%s' grew past the limit of %d values", templating.Str(name), maxValues)
		}
	}
	return nil
}

// countValues counts a value and all inside it, and stops once it is past limit. Of each list or dictionary it looks at
// the last or first few members, and takes the others to be like them.
func countValues(v any, few, limit int) int {
	var members []any
	var length int
	switch v := v.(type) {
	case []any:
		length = len(v)
		members = v[max(0, length-few):]
	case *templating.Dict:
		length = v.Len()
		for _, member := range v.All() {
			if members = append(members, member); len(members) == few {
				break
			}
		}
	}
	count := 0
	for _, member := range members {
		if count += countValues(member, few, limit-count); count > limit {
			return count
		}
	}
	return 1 + count*length/max(1, len(members))
}

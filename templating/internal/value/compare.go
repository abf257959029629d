package value

import (
	"cmp"
	"math"
	"math/big"
	"reflect"
	"slices"
	"strings"
)

// Equal is Python's ==.
func Equal(a, b any) bool { return comparer{}.equal(a, b, 0) }

// EqualInCall is Equal within a filter, a test or a method. There Ansible fails on an error among the members of any
// list or dictionary that is compared, even if the answer does not depend on it.
func EqualInCall(a, b any) bool { return comparer{checksMembers: true}.equal(a, b, 0) }

// IndexOf returns the place of the first element that is item or equals it, or -1.
func IndexOf(items []any, item any) int { return comparer{}.index(items, item) }

// IndexInCall is IndexOf with the rule of EqualInCall.
func IndexInCall(items []any, item any) int { return comparer{checksMembers: true}.index(items, item) }

// Identical reports whether a and b are one list, one dictionary or one error. Python takes such members of two
// containers for equal without looking at them.
func Identical(a, b any) bool {
	switch a.(type) {
	case *List, *Dict, *Undefined:
		return a == b
	}
	return false
}

type comparer struct{ checksMembers bool }

func (c comparer) index(items []any, item any) int {
	text, isText := AsString(item)
	_, isBytes := item.(Bytes)
	return slices.IndexFunc(items, func(candidate any) bool {
		if data, ok := candidate.(string); ok && isText {
			return data == text && !isBytes
		}
		return c.equalMembers(candidate, item, 0)
	})
}

func (c comparer) equalMembers(a, b any, depth int) bool {
	copied := c.checksMembers && IsLiteral(a) // each argument of a call gets a copy of its own
	return Identical(a, b) && !copied || c.equal(a, b, Deeper(depth))
}

func (c comparer) equal(a, b any, depth int) bool {
	if c.checksMembers {
		CheckMembers(a)
		CheckMembers(b)
	}
	if IsBlank(a) || IsBlank(b) {
		return IsBlank(a) && IsBlank(b)
	}
	_, aIsBytes := a.(Bytes)
	_, bIsBytes := b.(Bytes)
	rangesAgree := isRange(a) == isRange(b)
	a, b = Plain(a), Plain(b)
	switch a := a.(type) {
	case nil:
		return b == nil
	case string:
		b, ok := b.(string)
		return ok && a == b && aIsBytes == bIsBytes
	case []any:
		b, ok := b.([]any)
		return ok && rangesAgree && c.equalItems(a, b, depth)
	case Tuple:
		b, ok := b.(Tuple)
		return ok && c.equalItems(a, b, depth)
	case *Dict:
		b, ok := b.(*Dict)
		return ok && c.equalDicts(a, b, depth)
	case Date:
		b, ok := b.(Date)
		return ok && a.DayOnly == b.DayOnly && a.Zoned == b.Zoned && a.Time.Equal(b.Time)
	}
	if order, ok := compareNumbers(a, b); ok {
		return order == 0 && !IsNaN(a)
	}
	return reflect.TypeOf(a).Comparable() && a == b
}

func (c comparer) equalItems(a, b []any, depth int) bool {
	return slices.EqualFunc(a, b, func(x, y any) bool { return c.equalMembers(x, y, depth) })
}

func (c comparer) equalDicts(a, b *Dict, depth int) bool {
	if a == b || a.Len() != b.Len() {
		return a == b
	}
	for key, v := range a.All() {
		if other, ok := b.Get(key); !ok || !c.equalMembers(v, other, depth) {
			return false
		}
	}
	return true
}

func isRange(v any) bool {
	_, ok := v.(Range)
	return ok
}

// IsNaN reports whether v is the float that is not a number.
func IsNaN(v any) bool {
	f, ok := v.(float64)
	return ok && math.IsNaN(f)
}

func compareNumbers(a, b any) (int, bool) {
	if x, ok := AsInt(a); ok {
		if y, ok := AsInt(b); ok {
			return cmp.Compare(x, y), true
		}
	}
	x, aIsNumber := AsFloat(a)
	y, bIsNumber := AsFloat(b)
	if !aIsNumber || !bIsNumber {
		return 0, false
	}
	if x == y && math.Abs(x) >= 1<<53 { // a large integer may have been rounded
		return exactly(a).Cmp(exactly(b)), true
	}
	return cmp.Compare(x, y), true
}

func exactly(number any) *big.Float {
	if n, ok := AsBig(number); ok {
		return new(big.Float).SetInt(n)
	}
	return big.NewFloat(number.(float64))
}

// Compare orders two values as Python does, and fails where Python would.
func Compare(a, b any) int { return compare(a, b, 0) }

func compare(a, b any, depth int) int {
	if isRange(a) || isRange(b) {
		panic(&Error{Msg: "a range cannot be ordered", Hint: "add | list"})
	}
	a, b = Plain(a), Plain(b)
	switch a := a.(type) {
	case string:
		if b, ok := b.(string); ok {
			return strings.Compare(a, b)
		}
	case []any:
		if b, ok := b.([]any); ok {
			return compareItems(a, b, depth)
		}
	case Tuple:
		if b, ok := b.(Tuple); ok {
			return compareItems(a, b, depth)
		}
	case Date:
		if b, ok := b.(Date); ok && a.DayOnly == b.DayOnly && a.Zoned == b.Zoned {
			return a.Time.Compare(b.Time)
		}
	case Duration:
		if b, ok := b.(Duration); ok {
			return cmp.Compare(a, b)
		}
	}
	order, ok := compareNumbers(a, b)
	if !ok {
		failure := Errorf("'%s' and '%s' values cannot be ordered", TypeName(a), TypeName(b))
		if TypeName(a) == "str" || TypeName(b) == "str" {
			failure.Hint = "convert text to a number with | int or | float"
		}
		panic(failure)
	}
	return order
}

func compareItems(a, b []any, depth int) int {
	for i := range min(len(a), len(b)) {
		if !(comparer{}).equalMembers(a[i], b[i], depth) {
			return compare(a[i], b[i], depth+1)
		}
	}
	return cmp.Compare(len(a), len(b))
}

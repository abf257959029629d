package python

import (
	"math/big"
	"slices"
	"strings"

	"playhead/templating/internal/value"
)

// Attr is Python's getattr. Only what is listed in this package can be reached.
func Attr(v any, name string) (any, bool) {
	switch v := v.(type) {
	case *value.Dict:
		return method(dictMethods, v, name)
	case string, *value.Text:
		return method(textMethods, v, name)
	case value.Markup:
		return markupMethod(v, name)
	case value.Bytes:
		return bytesMethod(v, name)
	case *value.List:
		return method(listMethods, v, name)
	case []any:
		return method(listMethods, value.NewList(v), name)
	case value.Tuple:
		return tupleMethod(v, name)
	case *value.NamedTuple:
		if i := slices.Index(v.Names, name); i >= 0 {
			return v.Items[i], true
		}
		return tupleMethod(v, name)
	case value.Range:
		if i := slices.Index([]string{"start", "stop", "step"}, name); i >= 0 {
			return []int{v.Start, v.Stop, v.Step}[i], true
		}
		return tupleMethod(v, name)
	case value.Date:
		return dateAttr(v, name)
	case value.Duration:
		return durationAttr(v, name)
	case int, *big.Int:
		return integerAttr(v, name)
	case bool:
		n, _ := value.AsInt(v)
		return integerAttr(n, name)
	case float64:
		return floatAttr(v, name)
	case value.Object:
		return v.Attr(name)
	}
	return nil, false
}

func tupleMethod(self any, name string) (any, bool) {
	if name != "index" && name != "count" {
		return nil, false
	}
	return method(listMethods, self, name)
}

// IsDictMethod reports whether d.name is a method, and not a key.
func IsDictMethod(name string) bool { return dictMethods[name] != nil }

// Item is Python's v[key], without failing.
func Item(v, key any) (any, bool) {
	if dict, ok := v.(*value.Dict); ok {
		if !value.Hashable(key) {
			return nil, false
		}
		return dict.Get(key)
	}
	i, ok := value.AsInt(key)
	if !ok {
		return nil, false
	}
	if list, ok := v.(*value.List); ok {
		if i, ok = position(i, list.Len()); ok {
			return list.At(i), true
		}
		return nil, false
	}
	if data, ok := v.(value.Bytes); ok {
		v = value.Items(data)
	}
	switch plain := value.Plain(v).(type) {
	case string:
		runes := []rune(plain)
		if i, ok = position(i, len(runes)); ok {
			return SameKind(v, string(runes[i])), true
		}
	case []any, value.Tuple:
		items := value.Items(plain)
		if i, ok = position(i, len(items)); ok {
			return items[i], true
		}
	}
	return nil, false
}

func position(i, length int) (int, bool) {
	if i < 0 {
		i += length
	}
	return i, i >= 0 && i < length
}

// Subscript is Jinja's v[key]: an item, else an attribute, else undefined.
func Subscript(v, key any) any {
	if u, ok := v.(*value.Undefined); ok {
		return u
	}
	if item, ok := Item(v, value.Defined(key)); ok {
		return item
	}
	if name, ok := value.AsString(key); ok {
		if attr, ok := Attr(v, name); ok {
			return attr
		}
	} else if _, isIndex := key.(int); !isIndex {
		value.Repr(key) // Ansible words its message at once, and so fails on an error inside the key
	}
	return &value.Undefined{Key: key, Container: v}
}

// Slice is Python's v[start:stop:step]; nil stands for a part left out.
func Slice(v, start, stop, step any) any {
	switch v := v.(type) {
	case *value.List:
		return v.Pick(slice(positions(v.Len()), start, stop, step))
	case value.Bytes:
		return value.Bytes(slice([]byte(v), start, stop, step))
	case value.Range:
		taken := sliceBounds(value.Len(v), start, stop, step)
		return value.Range{Start: v.Start + taken.Start*v.Step, Stop: v.Start + taken.Stop*v.Step, Step: v.Step * sliceIndex(step, 1)}
	}
	switch plain := value.Plain(v).(type) {
	case string:
		return SameKind(v, string(slice([]rune(plain), start, stop, step)))
	case []any:
		return value.NewList(slice(plain, start, stop, step))
	case value.Tuple:
		return value.Tuple(slice(plain, start, stop, step))
	}
	panic(value.Errorf("a value of type '%s' cannot be sliced", value.TypeName(v)))
}

// positions counts from 0 up to but not including length.
func positions(length int) []int {
	all := make([]int, length)
	for i := range all {
		all[i] = i
	}
	return all
}

func sliceIndex(v any, otherwise int) int {
	if v == nil {
		return otherwise
	}
	n, ok := value.AsInt(value.Defined(v))
	if !ok {
		value.Fail("a slice takes integers, not %s", value.TypeName(v))
	}
	return n
}

// sliceBounds gives the positions that a slice takes of so many elements.
func sliceBounds(length int, start, stop, stepValue any) value.Range {
	step := max(-length-1, min(sliceIndex(stepValue, 1), length+1))
	if step == 0 {
		value.Fail("a slice's step cannot be zero")
	}
	bound := func(v any, otherwise, low, high int) int {
		i := sliceIndex(v, otherwise)
		if i < 0 && v != nil {
			i += length
		}
		return max(low, min(i, high))
	}
	if step < 0 {
		return value.Range{Start: bound(start, length-1, -1, length-1), Stop: bound(stop, -1, -1, length-1), Step: step}
	}
	return value.Range{Start: bound(start, 0, 0, length), Stop: bound(stop, length, 0, length), Step: step}
}

func slice[T any](items []T, start, stop, step any) []T {
	taken := sliceBounds(len(items), start, stop, step)
	out := []T{}
	for i := taken.Start; taken.Step > 0 && i < taken.Stop || taken.Step < 0 && i > taken.Stop; i += taken.Step {
		out = append(out, items[i])
	}
	return out
}

// Contains is Python's item in container.
func Contains(container, item any) bool {
	_, inBytes := container.(value.Bytes)
	switch container := value.Plain(container).(type) {
	case string:
		text, ok := value.Plain(item).(string)
		if _, isBytes := item.(value.Bytes); !ok || isBytes && !inBytes {
			value.Fail("only text can be looked for in text, not %s", value.TypeName(item))
		}
		return strings.Contains(container, text)
	case *value.Dict:
		return value.Has(container, Key(item))
	}
	return value.IndexOf(value.Items(container), item) >= 0
}

// Key fails unless v can be a dictionary's key.
func Key(v any) any {
	if !value.Hashable(v) {
		value.Fail("a list or dictionary cannot be a dictionary's key, or a part of one")
	}
	return v
}

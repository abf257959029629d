package playbook

import (
	"slices"
	"strings"

	"playhead/templating"
)

// This file reads the values of keywords and arguments.

// List reads a keyword that takes one value or several.
func List(v any) []any {
	switch v := v.(type) {
	case nil:
		return nil
	case []any:
		return v
	}
	return []any{v}
}

// Texts is List with each value as text.
func Texts(v any) []string {
	var texts []string
	for _, item := range List(v) {
		texts = append(texts, templating.Str(item))
	}
	return texts
}

// SplitCommas gives the names in some comma-separated lists, each once.
func SplitCommas(lists []string) []string {
	var names []string
	for name := range strings.SplitSeq(strings.Join(lists, ","), ",") {
		if name = strings.TrimSpace(name); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// First gives the value of the first of some keys that has one, or nil.
func First(d *templating.Dict, keys ...string) any {
	for _, key := range keys {
		if v := d.Value(key); v != nil {
			return v
		}
	}
	return nil
}

// Overlay copies each key of from into a dictionary, with the place where it was written.
func Overlay(into, from *templating.Dict) {
	for key, value := range from.All() {
		into.SetAt(key, value, from.KeyPos(key))
	}
}

// inKeyOrder gives a copy of a value with the keys of each dictionary sorted, so that equal values print alike.
func inKeyOrder(v any) any {
	switch v := v.(type) {
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = inKeyOrder(item)
		}
		return list
	case *templating.Dict:
		keys := v.Keys()
		slices.SortFunc(keys, func(a, b any) int { return strings.Compare(templating.Str(a), templating.Str(b)) })
		dict := templating.NewDict()
		for _, key := range keys {
			dict.Set(key, inKeyOrder(v.Value(key)))
		}
		return dict
	}
	return v
}

func has(d *templating.Dict, key string) bool {
	_, ok := d.Get(key)
	return ok
}

// Package templating owns playbook values, and everything that reads or renders them:
// YAML, JSON, vaults, Jinja, filters, tests and lookups.
//
// A playbook value is an any that holds nil, bool, int, float64, string, *Text, []any,
// *Dict, a Scope or Omit; rarely a big integer, a date or an inline vault value. A string
// is data and is never evaluated. Only a *Text can be a template.
package templating

import (
	"time"

	"playhead/templating/internal/filter"
	"playhead/templating/internal/value"
)

type (
	// Pos is a place in a file. Its String method gives file:line:col.
	Pos = value.Pos

	// Text is text that an author wrote, and so the only kind that can be a template or
	// an expression. It caches its parse, and is safe for concurrent use.
	Text = value.Text

	// Dict is an ordered dictionary that knows where its keys were written. A nil *Dict reads as empty.
	Dict = value.Dict

	// Scope holds variables, unrendered. Met as a value, it acts as a lazy dictionary whose
	// members are rendered against the Scope itself; Names is called only to enumerate it.
	Scope = value.Scope

	// Table is a Scope of Scopes with a short way to their members.
	Table = value.Table

	// Data wraps a value that holds no templates, so that it is never walked or copied.
	Data = value.Data

	// Error is a failure with its place and, where there is one, a hint.
	Error = value.Error

	// Missing says what was undefined, and in which Scope it was looked for.
	Missing = value.Missing
)

// Omit stands for an argument, key or element that is to be left out.
var Omit = value.Omit

// Trust marks s as written by an author. Never call it on text from a host, a lookup or a prompt.
func Trust(s string, at Pos) *Text { return value.Trust(s, at) }

// NewDict returns an empty dictionary.
func NewDict() *Dict { return value.NewDict() }

// DictOf builds a dictionary from alternating keys and values.
func DictOf(pairs ...any) *Dict { return value.DictOf(pairs...) }

// Merge returns a new dictionary: base with over laid on it, recursively.
func Merge(base, over *Dict) *Dict {
	merged := base.Clone()
	for key, v := range over.All() {
		merged.SetAt(key, MergeTwo(base.Value(key), v), over.KeyPos(key))
	}
	return merged
}

// MergeTwo is hash_behaviour=merge. It gives higher unless both are dictionaries, and differ. So of two equal
// dictionaries, the higher gives the order of the keys.
func MergeTwo(lower, higher any) any {
	base, wasDict := lower.(*Dict)
	over, isDict := higher.(*Dict)
	if !wasDict || !isDict || Equal(base, over) {
		return higher
	}
	return Merge(base, over)
}

// Unescape undoes the backslash escapes of a Python string literal. Unknown ones stay as they are.
func Unescape(s string) (string, error) { return value.Unescape(s) }

// SetItems gives the items of Python's set of these, in its order where that is fixed.
func SetItems(items []any) []any { return filter.SetItems(items) }

// AsString returns the characters of a string or a *Text.
func AsString(v any) (string, bool) { return value.AsString(v) }

// IsTemplate reports whether v is a text that has to be rendered.
func IsTemplate(v any) bool {
	text, ok := v.(*Text)
	return ok && text.IsTemplate()
}

// Str is Python's str.
func Str(v any) string { return value.PrintSafely(value.Str, v) }

// Repr is Python's repr.
func Repr(v any) string { return value.PrintSafely(value.Repr, v) }

// Truth is Python's truth.
func Truth(v any) bool { return value.Truth(v) }

// Equal is Python's ==. Values that nest too deeply to compare are unequal.
func Equal(a, b any) bool {
	defer value.Catch(new(error))
	return value.Equal(a, b)
}

// TypeName is the name of v's Python type.
func TypeName(v any) string { return value.TypeName(v) }

// Bool reads Ansible's spellings of true and false: yes, no, y, n, on, off, t, f, 1 and 0.
func Bool(v any) (b, ok bool) { return value.Bool(v) }

// Suggest returns the known word nearest to word, or "" if none is near.
func Suggest(word string, known []string) string { return value.Suggest(word, known) }

// DidYouMean words Suggest's answer as a hint, or gives "".
func DidYouMean(word string, known []string) string { return value.DidYouMean(word, known) }

// Later is a value that costs something to work out, and so is worked out when a template first reads it.
func Later(compute func() any) any { return value.Later(compute) }

// Date returns Python's date or datetime. Without a zone, only t's wall clock counts.
func Date(t time.Time, dayOnly, zoned bool) any {
	if !zoned {
		t = time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), time.UTC)
	}
	return value.Date{Time: t, DayOnly: dayOnly, Zoned: zoned}
}

// Package value owns playbook values: their types, and how Python would print,
// compare and serialise them.
//
// Code that runs inside a template reports a failure with Fail, which unwinds to
// the nearest Catch. That keeps hundreds of filters free of error plumbing. No
// exported function of package templating lets such a panic out.
package value

import (
	"math"
	"math/big"
	"strings"
	"unicode/utf8"
)

// Limits on what a template or a file may build.
const (
	MaxDepth = 1000      // nesting of lists and dictionaries
	MaxText  = 128 << 20 // bytes in one text
	MaxItems = 5_000_000 // elements in one list
)

// AllLevels makes Flatten go as deep as a value nests.
const AllLevels = MaxDepth + 1

// Data marks a value that holds no templates, so that it is never walked or copied.
type Data struct{ Value any }

// Sealed is an inline vault value, which stays encrypted until it is used.
type Sealed interface {
	Unseal() (*Text, error)
	Ciphertext() string
}

type omit struct{}

// Omit stands for an argument, key or element that is to be left out.
var Omit any = omit{}

// Tuple is Python's tuple. It exists only while a template runs.
type Tuple []any

// Bytes is Python's bytes, from encode or !!binary. As the result of a template it becomes text.
type Bytes string

// Markup is text that has been escaped for HTML, or declared safe. It exists only while a template runs.
type Markup string

// Object is a value with attributes of its own, such as loop or a namespace.
type Object interface {
	Attr(name string) (any, bool)
	TypeName() string
}

// PrintableObject is an Object that has a text of its own, such as a time of day.
type PrintableObject interface {
	Object
	String() string
}

// NamedTuple is a tuple whose elements also have names, such as one result of groupby.
type NamedTuple struct {
	Module string // the Python module that it is printed with; without one it prints as a plain tuple
	Type   string
	Names  []string
	Items  Tuple
}

// Range is Python's range. It acts as a list, but cannot be the result of a template.
type Range struct{ Start, Stop, Step int }

func (r Range) items() []any {
	count := math.Ceil((float64(r.Stop) - float64(r.Start)) / float64(r.Step))
	CheckItems(count)
	items := make([]any, int(max(count, 0)))
	for i := range items {
		items[i] = r.Start + i*r.Step
	}
	return items
}

// AsString returns the characters of data or of trusted text.
func AsString(v any) (string, bool) {
	switch v := v.(type) {
	case string:
		return v, true
	case *Text:
		return v.source, true
	case Bytes:
		return string(v), true
	case Markup:
		return string(v), true
	}
	return "", false
}

// Plain reduces v to the types that operations switch on: string for any text,
// []any for a list, Tuple for any tuple. It fails on an undefined value.
func Plain(v any) any {
	switch v := v.(type) {
	case *Text:
		return v.boxed
	case Bytes:
		return string(v)
	case Markup:
		return string(v)
	case *List:
		return v.Items()
	case Range:
		return v.items()
	case *NamedTuple:
		return v.Items
	case Data:
		return Plain(v.Value)
	case *Deferred:
		return Plain(v.Value())
	case *Undefined:
		v.Raise()
	}
	return v
}

// Defined fails if v is undefined, and otherwise returns it.
func Defined(v any) any {
	if u, ok := v.(*Undefined); ok {
		u.Raise()
	}
	return v
}

// AsSequence returns the elements of a list or tuple. The caller must not change them.
func AsSequence(v any) ([]any, bool) {
	switch v := Plain(v).(type) {
	case []any:
		return v, true
	case Tuple:
		return v, true
	}
	return nil, false
}

// Items returns what a Python loop over v would see. The caller must not change the result.
func Items(v any) []any {
	if data, ok := v.(Bytes); ok {
		CheckItems(len(data))
		return Map([]byte(data), func(b byte) any { return int(b) })
	}
	switch v := Plain(v).(type) {
	case []any:
		return v
	case Tuple:
		return v
	case *Dict:
		return v.Keys()
	case string:
		CheckItems(len(v))
		return Strings(strings.Split(v, ""))
	}
	panic(Errorf("'%s' object is not iterable", TypeName(v)))
}

// Map makes a list of what change gives for each item.
func Map[T any](items []T, change func(T) any) []any {
	changed := make([]any, len(items))
	for i, item := range items {
		changed[i] = change(item)
	}
	return changed
}

// Strings makes a list of data.
func Strings(texts []string) []any { return Map(texts, func(text string) any { return text }) }

// Flatten replaces each list or tuple among items by its elements, down to a number of levels.
func Flatten(items []any, levels int) []any {
	return appendFlat(make([]any, 0, len(items)), items, levels, 0)
}

func appendFlat(flat, items []any, levels, depth int) []any {
	for _, item := range items {
		if kind := TypeName(item); depth < levels && (kind == "list" || kind == "tuple") {
			CheckMembers(item)
			flat = appendFlat(flat, Items(item), levels, Deeper(depth))
		} else {
			flat = append(flat, item)
		}
	}
	CheckItems(len(flat))
	return flat
}

// Len is Python's len.
func Len(v any) int {
	switch v := v.(type) {
	case *List:
		return v.Len()
	case Bytes:
		return len(v)
	}
	switch v := Plain(v).(type) {
	case []any:
		return len(v)
	case Tuple:
		return len(v)
	case *Dict:
		return v.Len()
	case string:
		return utf8.RuneCountInString(v)
	case interface{ Len() int }: // the variable loop
		return v.Len()
	}
	panic(Errorf("object of type '%s' has no len()", TypeName(v)))
}

// Truth is Python's truth.
func Truth(v any) bool {
	switch v := v.(type) {
	case nil:
		return false
	case bool:
		return v
	case int:
		return v != 0
	case float64:
		return v != 0
	case string:
		return v != ""
	case *Text:
		return v.source != ""
	case []any, Tuple, *List, *Dict, Range, Bytes, Markup:
		return Len(v) > 0
	case Duration:
		return v != 0
	case Data:
		return Truth(v.Value)
	case *Undefined:
		if v.Blank {
			return false
		}
		v.Raise()
	}
	return true
}

// Bool reads the spellings of true and false that Ansible accepts for keywords and options.
func Bool(v any) (b, ok bool) {
	if text, isText := AsString(v); isText {
		switch strings.ToLower(strings.TrimSpace(text)) {
		case "y", "yes", "on", "1", "true", "t":
			return true, true
		case "n", "no", "off", "0", "false", "f":
			return false, true
		}
		return false, false
	}
	number, ok := AsFloat(v)
	return number == 1, ok && (number == 0 || number == 1)
}

// TypeName is the name of v's Python type.
func TypeName(v any) string {
	switch v := v.(type) {
	case nil:
		return "NoneType"
	case bool:
		return "bool"
	case int, *big.Int:
		return "int"
	case float64:
		return "float"
	case string, *Text, Sealed, Markup:
		return "str"
	case []any, *List:
		return "list"
	case Tuple, *NamedTuple:
		return "tuple"
	case *Dict, Scope:
		return "dict"
	case Data:
		return TypeName(v.Value)
	case *Deferred:
		return TypeName(v.Value())
	case Date:
		if v.DayOnly {
			return "date"
		}
		return "datetime"
	case Bytes:
		return "bytes"
	case Range:
		return "range"
	case Duration:
		return "timedelta"
	case omit:
		return "_OmitType"
	case *Undefined:
		return v.typeName()
	case Object:
		return v.TypeName()
	}
	return "object"
}

// Deeper returns the next depth of a walk, and fails past MaxDepth.
func Deeper(depth int) int {
	if depth >= MaxDepth {
		FailLimit("a value nests more than %d levels deep, or contains itself", MaxDepth)
	}
	return depth + 1
}

// CheckText fails if a text of this size is past the limit. Sizes that may overflow an int are passed as floats.
func CheckText[N int | float64](size N) {
	if size > MaxText {
		FailLimit("a text grew past the limit of %d MiB", MaxText>>20)
	}
}

// CheckItems fails if a list of this length is past the limit.
func CheckItems[N int | float64](length N) {
	if length > MaxItems {
		FailLimit("a list grew past the limit of %d elements", MaxItems)
	}
}

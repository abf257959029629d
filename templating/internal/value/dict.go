package value

import (
	"fmt"
	"iter"
	"maps"
	"math"
	"math/big"
	"slices"
)

// indexFrom is the size at which a map starts to beat a scan.
const indexFrom = 9

// Dict is an ordered dictionary. A nil *Dict reads as empty. Any number of goroutines
// may read one that nobody changes.
type Dict struct {
	entries   []entry
	index     map[any]int
	positions []Pos // of the keys; may be shorter than entries
	at        Pos
	view      *view // set only while a template runs
}

type entry struct{ key, value any }

// NewDict returns an empty dictionary.
func NewDict() *Dict { return &Dict{} }

// NewDictAt returns an empty dictionary that was written at a place, with room for size keys.
func NewDictAt(at Pos, size int) *Dict { return &Dict{at: at, entries: make([]entry, 0, size)} }

// DictOf builds a dictionary from alternating keys and values.
func DictOf(pairs ...any) *Dict {
	d := NewDictAt(Pos{}, len(pairs)/2)
	for i := 0; i+1 < len(pairs); i += 2 {
		d.Set(pairs[i], pairs[i+1])
	}
	return d
}

// printedKey is the HashKey of a value that Go cannot compare, such as a tuple.
type printedKey string

// GoString sets it apart from a text within a tuple.
func (k printedKey) GoString() string { return string(k) }

// HashKey returns a comparable value that is the same for keys that Python finds equal.
func HashKey(key any) any {
	switch k := key.(type) {
	case string, int, nil:
		return key
	case *Text:
		return k.boxed
	case Markup:
		return string(k)
	case bool:
		n, _ := AsInt(k)
		return n
	case float64:
		if k != math.Trunc(k) || math.IsInf(k, 0) {
			return key
		}
		whole, _ := big.NewFloat(k).Int(nil)
		return HashKey(FromBig(whole))
	case Tuple, *NamedTuple:
		printed := fmt.Sprintf("%#v", Map(Items(k), HashKey))
		CheckText(len(printed))
		return printedKey(printed)
	}
	return printedKey(Repr(key))
}

// Hashable reports whether Python allows v as a key. A tuple is allowed if all its elements are.
func Hashable(v any) bool {
	switch v := Defined(v).(type) {
	case []any, *List, *Dict:
		return false
	case Tuple, *NamedTuple:
		return !slices.ContainsFunc(Items(v), func(item any) bool { return !Hashable(item) })
	}
	return true
}

func (d *Dict) find(key any) int {
	_, isBytes := key.(Bytes)
	if text, ok := AsString(key); ok && !isBytes && d.index == nil {
		for i := range d.entries {
			if k, ok := d.entries[i].key.(string); ok && k == text {
				return i
			}
		}
		return -1
	}
	key = HashKey(key)
	if d.index == nil {
		return slices.IndexFunc(d.entries, func(e entry) bool { return HashKey(e.key) == key })
	}
	if i, ok := d.index[key]; ok {
		return i
	}
	return -1
}

// Get returns the value of a key.
func (d *Dict) Get(key any) (any, bool) {
	if d == nil {
		return nil, false
	}
	if i := d.find(key); i >= 0 {
		return d.valueAt(i), true
	}
	if d.view != nil && !d.view.opened {
		return d.fetch(key)
	}
	if d.view != nil && d.view.source != nil { // a Scope may hold more than it lists
		stored, ok := d.view.stored(key)
		return d.bindMember(key, stored), ok
	}
	return nil, false
}

// Value returns the value of a key, or nil if there is none.
func (d *Dict) Value(key any) any {
	v, _ := d.Get(key)
	return v
}

func (d *Dict) valueAt(i int) any {
	if member, ok := d.entries[i].value.(*pending); ok {
		return member.resolve()
	}
	return d.entries[i].value
}

// Set gives a key a value. A key that is already there keeps its place in the order.
func (d *Dict) Set(key, v any) { d.SetAt(key, v, Pos{}) }

// SetAt is Set for a key that was written at a place.
func (d *Dict) SetAt(key, v any, at Pos) {
	d.open()
	i := d.put(key, v)
	if i >= len(d.positions) {
		if at == (Pos{}) {
			return
		}
		d.positions = slices.Grow(d.positions, cap(d.entries)-len(d.positions))
		d.positions = append(d.positions, make([]Pos, i+1-len(d.positions))...)
	}
	d.positions[i] = at
}

func (d *Dict) put(key, v any) int {
	if i := d.find(key); i >= 0 {
		d.entries[i].value = v
		return i
	}
	if text, ok := key.(*Text); ok {
		key = text.boxed
	} else if text, ok := key.(Markup); ok {
		key = string(text)
	}
	d.entries = append(d.entries, entry{key, v})
	if d.index != nil {
		d.index[HashKey(key)] = len(d.entries) - 1
	} else {
		d.reindex()
	}
	return len(d.entries) - 1
}

func (d *Dict) reindex() {
	d.index = nil
	if len(d.entries) < indexFrom {
		return
	}
	d.index = make(map[any]int, cap(d.entries))
	for i, e := range d.entries {
		d.index[HashKey(e.key)] = i
	}
}

// Delete removes a key, if it is there.
func (d *Dict) Delete(key any) {
	if d == nil {
		return
	}
	d.open()
	i := d.find(key)
	if i < 0 {
		return
	}
	d.entries = slices.Delete(d.entries, i, i+1)
	if i < len(d.positions) {
		d.positions = slices.Delete(d.positions, i, i+1)
	}
	d.reindex()
}

// Clear removes every key.
func Clear(d *Dict) {
	if IsLiteral(d) {
		*d = Dict{view: d.view}
	} else {
		*d = Dict{}
	}
}

// Len returns the number of keys.
func (d *Dict) Len() int {
	if d == nil {
		return 0
	}
	if d.view != nil && !d.view.opened && d.view.source == nil {
		return d.view.base.Len()
	}
	d.open()
	return len(d.entries)
}

// All yields keys and values in order.
func (d *Dict) All() iter.Seq2[any, any] {
	return func(yield func(any, any) bool) {
		if d == nil {
			return
		}
		d.open()
		for i := 0; i < len(d.entries); i++ {
			if !yield(d.entries[i].key, d.valueAt(i)) {
				return
			}
		}
	}
}

// Keys returns the keys in order.
func (d *Dict) Keys() []any {
	if d == nil {
		return []any{}
	}
	d.open()
	return Map(d.entries, func(e entry) any { return e.key })
}

// Values returns the values in order.
func (d *Dict) Values() []any {
	values := make([]any, 0, d.Len())
	for _, v := range d.All() {
		values = append(values, v)
	}
	return values
}

// Clone returns a shallow copy, which is never nil.
func (d *Dict) Clone() *Dict {
	if d == nil {
		return NewDict()
	}
	d.open()
	return &Dict{entries: slices.Clone(d.entries), index: maps.Clone(d.index), positions: slices.Clone(d.positions), at: d.at}
}

// KeyPos returns where a key was written, if that is known.
func (d *Dict) KeyPos(key any) Pos {
	if d == nil {
		return Pos{}
	}
	return d.positionAt(d.find(key))
}

func (d *Dict) positionAt(i int) Pos {
	if i < 0 || i >= len(d.positions) {
		return Pos{}
	}
	return d.positions[i]
}

// Pos returns where the dictionary was written, if that is known.
func (d *Dict) Pos() Pos {
	if d == nil {
		return Pos{}
	}
	return d.at
}

// HasPlaces reports whether it is known where d, or any of its keys, was written.
func HasPlaces(d *Dict) bool { return d != nil && (d.at != Pos{} || len(d.positions) > 0) }

// Update copies every key of from into d, rendering none of them.
func Update(d, from *Dict) {
	if from == nil {
		return
	}
	from.open()
	for i, e := range from.entries {
		if member, ok := e.value.(*pending); ok {
			member.shared = true
		}
		d.SetAt(e.key, e.value, from.positionAt(i))
	}
}

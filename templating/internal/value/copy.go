package value

import "slices"

// This file says when two lists or dictionaries are one and the same, which shows when a template changes one.
//
// In ansible-core 2.20 a literal, such as [] in {% set found = [] %}, is copied whenever it goes into or comes out of a
// call. Any other list or dictionary keeps its identity. A copy shares the members that had been read before it was
// made, and gets its own of the others.

// NewLiteralList is NewList for a list that is written in a template.
func NewLiteralList(items []any) *List { return &List{items: items, literal: true} }

// NewCopiedList is a literal list that counts as copied already, for a template in which no copy could show.
func NewCopiedList(items []any) *List { return &List{items: items, ofLiteral: true} }

// NewLiteralDict returns an empty dictionary that is written in a template, with room for size keys.
func NewLiteralDict(size int) *Dict {
	d := newView(view{opened: true, literal: true})
	d.entries = make([]entry, 0, size)
	return d
}

// literalMark stands just past the end of a literal tuple, which has no field to say what it is.
type literalMark struct{}

// NewLiteralTuple returns a copy of a tuple that is written in a template, or that an operator has made.
func NewLiteralTuple(t Tuple) Tuple { return append(slices.Clip(t), literalMark{})[:len(t)] }

// IsLiteral reports whether v is a list, tuple or dictionary that is written in a template.
func IsLiteral(v any) bool {
	switch v := v.(type) {
	case Tuple:
		return cap(v) > len(v) && v[:len(v)+1][len(v)] == literalMark{}
	case *List:
		return v.literal
	case *Dict:
		return v != nil && v.view != nil && v.view.literal
	}
	return false
}

// CopyLiterals returns what a call makes of an argument or a result. The literals within a literal are copied only
// when they are first read.
func CopyLiterals(v any) any { return copyLiterals(v, 0) }

func copyLiterals(v any, depth int) any {
	switch original := v.(type) {
	case *List:
		if original.literal {
			return &List{items: slices.Clone(original.items), owned: true, lazy: true, ofLiteral: true}
		}
		if original.built {
			original.items, _ = copyLiteralItems(original.items, depth)
		}
	case *Dict:
		if IsLiteral(original) {
			return copyLiteralDict(original)
		}
	case []any:
		if items, copied := copyLiteralItems(original, depth); copied {
			return items
		}
	case Tuple:
		if items, copied := copyLiteralItems(original, depth); copied || IsLiteral(original) {
			return Tuple(slices.Clone(items))
		}
	}
	return v
}

func copyLiteralDict(d *Dict) *Dict {
	copied := d.Clone()
	for i, e := range copied.entries {
		if IsLiteral(e.value) {
			copied.entries[i].value = &pending{value: e.value}
		}
	}
	return copied
}

func copyLiteralItems(items []any, depth int) (_ []any, copied bool) {
	for i, item := range items {
		pair, _ := item.(Tuple)
		if !IsLiteral(item) && !slices.ContainsFunc(pair, IsLiteral) {
			continue
		}
		if !copied {
			items, copied = slices.Clone(items), true
		}
		items[i] = copyLiterals(item, Deeper(depth))
	}
	return items, copied
}

// CopyDict is Python's dict.copy.
func CopyDict(d *Dict) *Dict {
	copied := d.Clone()
	for i, e := range copied.entries {
		if member, ok := e.value.(*pending); ok && !member.done && !member.shared {
			own := *member
			copied.entries[i].value = &own
		}
	}
	if IsLiteral(d) {
		return copyLiteralDict(copied)
	}
	return copied
}

// NewBuiltList is NewList for elements that a call has just built, such as the pairs of zip.
func NewBuiltList(items []any) *List { return &List{items: items, built: true} }

// copyBuilt copies an element of NewBuiltList.
func copyBuilt(item any) any {
	switch item := item.(type) {
	case Tuple:
		return slices.Clone(item)
	case *List:
		if item.isFromCall() {
			return NewList(item.Items())
		}
	case *Dict:
		if item.view == nil {
			return item.Clone()
		}
	}
	return item
}

// isFromCall reports whether l was made by a call, and is neither a variable nor a literal.
func (l *List) isFromCall() bool { return l.binding.Expander == nil && !l.ofLiteral && !l.literal }

// SumIsLiteral reports whether a + b behaves as a literal although neither is one. Ansible cannot keep a list lazy that
// is partly a variable and partly the result of a call.
func SumIsLiteral(a, b any) bool {
	left, isList := a.(*List)
	right, bothLists := b.(*List)
	return isList && bothLists && !left.literal && !right.literal && left.isFromCall() != right.isFromCall()
}

// Pick returns a new list of the elements at some positions, and renders none of them.
func (l *List) Pick(positions []int) *List {
	picked := &List{items: make([]any, len(positions)), owned: true, lazy: l.lazy, literal: l.literal, ofLiteral: l.ofLiteral, built: l.built, binding: l.binding}
	if l.bound != nil {
		picked.bound = make([]bool, len(positions))
	}
	for i, from := range positions {
		picked.items[i] = l.items[from]
		if l.built {
			picked.items[i] = copyBuilt(l.items[from])
		}
		if l.bound != nil {
			picked.bound[i] = l.bound[from]
		}
	}
	return picked
}

// Extended is l + other. It renders none of l's elements, so that a stored list which grows by one element in
// each pass of a loop costs one copy a pass.
func (l *List) Extended(other *List) *List {
	added := other.Items()
	CheckItems(len(l.items) + len(added))
	joined := &List{items: slices.Concat(l.items, added), owned: true, lazy: l.lazy}
	origin := l
	if l.literal {
		origin = other
	}
	joined.ofLiteral = origin.ofLiteral
	joined.binding = origin.binding
	joined.literal = origin.literal
	if !l.lazy {
		return joined
	}
	joined.bound = make([]bool, len(joined.items))
	copy(joined.bound, l.bound)
	for i := range added {
		joined.bound[len(l.items)+i] = true
	}
	return joined
}

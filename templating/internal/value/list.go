package value

import "slices"

// List is a list inside a running template, where it has an identity and can be changed.
type List struct {
	items   []any
	stored  []any // the value that this is a view of, until items is copied
	owned   bool  // items may be written to
	lazy    bool  // some items may still need binding
	literal bool  // it is written in a template
	// ofLiteral marks the copy of a literal, whose items are bound by CopyLiterals.
	ofLiteral bool
	// built marks a list from NewBuiltList that has not been read, so that a copy gets elements of its own.
	built   bool
	bound   []bool
	binding Binding
}

// NewList wraps items, which are copied before any change.
func NewList(items []any) *List { return &List{items: items} }

// FinishData gives the elements of a list of data, of which only those that the template has reached pass through
// finish. It reports false for any other list.
func (l *List) FinishData(finish func(any) any) ([]any, bool) {
	if !l.lazy || l.bound == nil || l.binding.Scope != nil || l.ofLiteral {
		return nil, false
	}
	items := slices.Clone(l.items)
	omitted := false
	for i, reached := range l.bound {
		if reached {
			items[i] = finish(items[i])
			omitted = omitted || items[i] == Omit
		}
	}
	if omitted {
		items = slices.DeleteFunc(items, func(item any) bool { return item == Omit })
	}
	return slices.Clip(items), true
}

// Len returns the number of elements.
func (l *List) Len() int { return len(l.items) }

// At returns one element, rendering no other.
func (l *List) At(i int) any {
	l.built = false
	if !l.lazy || isPlainScalar(l.items[i]) || l.bound != nil && l.bound[i] {
		return l.items[i]
	}
	if l.bound == nil {
		l.own()
		l.bound = make([]bool, len(l.items))
	}
	if l.ofLiteral {
		l.items[i] = CopyLiterals(l.items[i])
	} else {
		l.items[i] = l.binding.Bind(l.items[i])
	}
	l.bound[i] = true
	return l.items[i]
}

// Items returns all elements. The caller must not change them.
func (l *List) Items() []any {
	l.built = false
	if l.lazy {
		for i, item := range l.items {
			if _, isData := item.(string); !isData {
				l.At(i)
			}
		}
		l.lazy, l.bound = false, nil
	}
	return l.items
}

// Edit replaces the elements by what edit makes of them; it may write to its argument.
func (l *List) Edit(edit func(items []any) []any) {
	l.Items()
	l.own()
	l.items = edit(l.items)
	CheckItems(len(l.items))
}

func (l *List) own() {
	if !l.owned {
		l.items = slices.Clone(l.items)
		l.owned = true
		l.stored = nil
	}
}

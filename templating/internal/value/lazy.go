package value

import (
	"slices"
	"sync"
)

// Expander renders one template for a lazy container. What is undefined comes back as *Undefined.
type Expander interface {
	Expand(t *Text, s Scope) any
	Unseal(v Sealed) (*Text, error)
}

// Binding says how the members of a stored value are rendered. With no Scope they are data.
type Binding struct {
	Expander Expander
	Scope    Scope
}

// Bind prepares a stored value for a running template, in constant time for a container.
//
// A list or dictionary is wrapped in a view, which renders a member when it is first read
// and copies itself before any change. So variables are lazy by key, are shared between
// hosts without locks, and cannot be changed by a template.
func (b Binding) Bind(stored any) any {
	switch v := stored.(type) {
	case nil, string, int, bool, float64:
	case *Text:
		if v.template && b.Scope != nil {
			return b.Expander.Expand(v, b.Scope)
		}
	case []any:
		return &List{items: v, stored: v, binding: b, lazy: true}
	case *Dict:
		if v == nil || v.view == nil {
			return newView(view{binding: b, base: v})
		}
	case Data:
		return Binding{Expander: b.Expander}.Bind(v.Value)
	case *Deferred:
		return b.Bind(v.Value())
	case Scope:
		return ViewScope(v, b.Expander)
	case Sealed:
		text, err := b.unseal(v)
		if err != nil {
			return &Undefined{Err: err, Sealed: v}
		}
		return b.Bind(text)
	}
	return stored
}

func (b Binding) unseal(v Sealed) (*Text, error) {
	if b.Expander == nil {
		return v.Unseal()
	}
	return b.Expander.Unseal(v)
}

// isPlainScalar reports whether Bind would return stored itself.
func isPlainScalar(stored any) bool {
	switch v := stored.(type) {
	case nil, string, int, bool, float64:
		return true
	case *Text:
		return !v.template
	}
	return false
}

// view makes a Dict a window on a stored Dict or on a Scope. Until it is opened,
// the Dict's entries are only the members read so far.
type view struct {
	binding Binding
	base    *Dict
	source  Scope
	opened  bool
	literal bool  // there is nothing behind the view: the Dict is written in a template
	parent  *Dict // with key, where this view was read from, for messages
	key     any
}

func newView(v view) *Dict {
	both := &struct {
		Dict
		view view
	}{view: v}
	both.Dict.view = &both.view
	return &both.Dict
}

// IsView reports whether v is a window on a stored list or dictionary.
func IsView(v any) bool {
	switch v := v.(type) {
	case *List:
		return v.binding.Expander != nil
	case *Dict:
		return v != nil && v.view != nil && !v.view.literal
	}
	return false
}

// ViewScope presents a Scope as a dictionary whose members are rendered against that Scope.
func ViewScope(s Scope, e Expander) *Dict { return newView(view{binding: Binding{e, s}, source: s}) }

func (v *view) stored(key any) (any, bool) {
	if v.source == nil {
		return v.base.Get(key)
	}
	name, ok := AsString(key)
	if !ok {
		return nil, false
	}
	return v.source.Lookup(name)
}

func (d *Dict) bindMember(key, stored any) any {
	bound := d.view.binding.Bind(stored)
	if child, ok := bound.(*Dict); ok && child.view != nil && child.view.parent == nil && child != d {
		if _, computed := stored.(*Text); !computed {
			child.view.parent, child.view.key = d, key
		}
	}
	return bound
}

func (d *Dict) fetch(key any) (any, bool) {
	stored, ok := d.view.stored(key)
	if !ok || isPlainScalar(stored) {
		return stored, ok
	}
	bound := d.bindMember(key, stored)
	d.put(key, bound)
	return bound, true
}

// pending is a member of an opened view that may not have been rendered yet. Without an owner, it is a literal
// that may not have been copied yet.
type pending struct {
	owner  *Dict
	key    any
	value  any
	done   bool
	shared bool // Ansible would have read it by now, so every copy of its dictionary has the same value
}

func (p *pending) resolve() any {
	switch {
	case p.done:
	case p.owner == nil:
		p.value = CopyLiterals(p.value)
	default:
		stored, _ := p.owner.view.stored(p.key)
		p.value = p.owner.bindMember(p.key, stored)
	}
	p.done = true
	return p.value
}

// open lists all of a view's keys, which a loop over it or a change to it needs.
func (d *Dict) open() {
	if d.view != nil && !d.view.opened {
		d.listKeys()
	}
}

func (d *Dict) listKeys() {
	var entries []entry
	if d.view.source != nil {
		for _, name := range d.view.source.Names() {
			entries = append(entries, entry{name, d})
		}
	} else if d.view.base != nil {
		entries = slices.Clone(d.view.base.entries)
	}
	for i, e := range entries {
		if read := d.find(e.key); read >= 0 {
			entries[i].value = d.entries[read].value
		} else if !isPlainScalar(e.value) {
			entries[i].value = &pending{owner: d, key: e.key}
		}
	}
	d.entries, d.view.opened = entries, true
	d.reindex()
}

// Has reports whether d has a key, without rendering its value.
func Has(d *Dict, key any) bool {
	if d == nil {
		return false
	}
	if d.find(key) >= 0 {
		return true
	}
	if d.view != nil && (!d.view.opened || d.view.source != nil) { // a Scope may hold more than it lists
		_, ok := d.view.stored(key)
		return ok
	}
	return false
}

// Unread returns the stored value behind a view that has been neither changed nor read into.
func Unread(v any) (stored any, s Scope, ok bool) {
	switch v := v.(type) {
	case *List:
		if v.stored != nil {
			return v.stored, v.binding.Scope, true
		}
	case *Dict:
		if v != nil && v.view != nil && v.view.base != nil && !v.view.opened && len(v.entries) == 0 {
			return v.view.base, v.view.binding.Scope, true
		}
	}
	return nil, nil, false
}

// CheckMembers fails on an error among the members of a list or dictionary. It looks no deeper, and leaves a view of
// stored members unread as far as it can.
func CheckMembers(v any) {
	switch v := v.(type) {
	case *List:
		for i, item := range v.items {
			if mayFail(item) && !IsBlank(v.At(i)) {
				Defined(v.At(i))
			}
		}
	case *Dict:
		for _, e := range v.knownEntries() {
			if mayFail(e.value) && !IsBlank(v.Value(e.key)) {
				Defined(v.Value(e.key))
			}
		}
	}
}

// knownEntries are the members of d, rendered or not. A view of a Scope has none: Ansible compares it without reading it.
func (d *Dict) knownEntries() []entry {
	switch {
	case d == nil || d.view != nil && d.view.source != nil:
		return nil
	case d.view != nil && !d.view.opened:
		return d.view.base.knownEntries()
	}
	return d.entries
}

// mayFail reports whether reading a member may give an error.
func mayFail(member any) bool {
	switch member.(type) {
	case []any, *List, *Dict:
		return false
	}
	return !isPlainScalar(member)
}

// EachText visits the texts in v that have been rendered so far, and renders none.
func EachText(v any, visit func(string)) { eachText(v, visit, map[any]bool{}, 0) }

func eachText(v any, visit func(string), seen map[any]bool, depth int) {
	var members []any
	switch v := v.(type) {
	case string, *Text, Bytes, Markup:
		visit(ToText(v))
	case *pending:
		members = []any{v.value}
	case []any:
		members = v
	case Tuple:
		members = v
	case *List:
		if !seen[v] {
			seen[v], members = true, v.items
		}
	case *Dict:
		if v == nil || seen[v] {
			return
		}
		seen[v] = true
		members = Map(v.entries, func(e entry) any { return e.value })
	}
	for _, member := range members {
		eachText(member, visit, seen, Deeper(depth))
	}
}

// Deferred is what Later makes.
type Deferred struct{ Value func() any }

// Later returns a value that is computed when it is first read.
func Later(compute func() any) *Deferred { return &Deferred{sync.OnceValue(compute)} }

package filter

import (
	"slices"
	"strings"

	"playhead/templating/internal/python"
	"playhead/templating/internal/value"
)

func dictFilters() table {
	return table{
		"items":           def("", func(c *call) any { return value.NewBuiltList(definedPairs(c)) }),
		"attr":            def("name", attr),
		"dictsort":        def("case_sensitive? by? reverse?", dictSort),
		"dict2items":      def("key_name? value_name?", dictToItems),
		"items2dict":      def("key_name? value_name?", itemsToDict),
		"combine":         def("* =recursive =list_merge", combine),
		"extract":         def("container morekeys?", extract).Pooled(),
		"subelements":     def("subelements skip_missing?", subelements),
		"rekey_on_member": def("key duplicates?", rekey),
	}
}

func definedPairs(c *call) []any {
	value.CheckMembers(c.Self)
	return python.Pairs(c.AsDict("input", c.Self))
}

func needMember(c *call, item, key any) any {
	v, ok := c.AsDict("item", item).Get(python.Key(key))
	if !ok {
		c.Fail("an item has no key %s", value.Repr(key))
	}
	return v
}

func attr(c *call) any {
	if v, ok := python.Attr(c.Self, c.NeedText("name")); ok {
		return v
	}
	return &value.Undefined{Key: c.Arg("name"), Container: c.Self}
}

func dictSort(c *call) any {
	halves := []string{"key", "value"}
	half := slices.Index(halves, c.OneOf("by", halves...))
	return value.NewBuiltList(python.Sorted(definedPairs(c), sortKey(c, attributeGetter(half, nil)), c.Bool("reverse", false)))
}

func dictToItems(c *call) any {
	keyName := python.Key(c.Or("key_name", "key"))
	valueName := python.Key(c.Or("value_name", "value"))
	items := []any{}
	for key, v := range c.AsDict("input", c.Self).All() {
		items = append(items, value.DictOf(keyName, key, valueName, value.Defined(v)))
	}
	return value.NewBuiltList(items)
}

func itemsToDict(c *call) any {
	d := value.NewDict()
	for _, item := range c.AsList("input", c.Self) {
		d.Set(python.Key(needMember(c, item, c.Or("key_name", "key"))), value.Defined(needMember(c, item, c.Or("value_name", "value"))))
	}
	return d
}

type merger struct {
	recursive bool
	lists     string
}

func combine(c *call) any {
	m := merger{c.Bool("recursive", false), c.OneOf("list_merge", "replace", "keep", "append", "prepend", "append_rp", "prepend_rp")}
	terms := flatten(nil, append([]any{c.Self}, c.Positional...), 1, true, 0)
	if len(terms) == 0 {
		return value.NewDict()
	}
	result := terms[len(terms)-1]
	for _, term := range slices.Backward(terms[:len(terms)-1]) {
		result = m.merge(c.AsDict("input", term), c.AsDict("argument", result), 0)
	}
	return result
}

func (m merger) merge(base, over *value.Dict, depth int) *value.Dict {
	result := value.NewDict()
	// Ansible does not merge equal dictionaries. That shows in lists that would grow, and in the order of the keys.
	if value.EqualInCall(base, over) {
		value.Update(result, over)
		return result
	}
	if over.Len() == 0 {
		return base
	}
	value.Update(result, base)
	value.Update(result, over)
	if !m.recursive && m.lists == "replace" {
		return result
	}
	for _, key := range over.Keys() {
		if !value.Has(base, key) {
			continue
		}
		old, newer := base.Value(key), over.Value(key)
		oldDict, _ := old.(*value.Dict)
		if freshDict, ok := newer.(*value.Dict); ok && oldDict != nil && m.recursive {
			result.Set(key, m.merge(oldDict, freshDict, value.Deeper(depth)))
		} else if m.lists != "replace" && value.TypeName(old) == "list" && value.TypeName(newer) == "list" {
			result.Set(key, value.NewList(m.mergeLists(value.Items(old), value.Items(newer))))
		}
	}
	return result
}

func (m merger) mergeLists(old, newer []any) []any {
	value.CheckItems(len(old) + len(newer))
	way, removePresent := strings.CutSuffix(m.lists, "_rp")
	if removePresent {
		old = elementsIn(old, newer, false)
	}
	switch way {
	case "append":
		return slices.Concat(old, newer)
	case "prepend":
		return slices.Concat(newer, old)
	}
	return old
}

func extract(c *call) any {
	container, more := c.Arg("container"), c.Arg("morekeys")
	if hosts, ok := container.(*value.Dict); ok {
		if found, ok := value.Peek(hosts, c.Self, more); ok {
			return found
		}
	}
	found := python.Subscript(container, c.Self)
	keys, ok := value.AsSequence(more)
	if !ok && more != nil {
		keys = []any{more}
	}
	for _, key := range keys {
		found = python.Subscript(found, key)
	}
	return found
}

// members returns the values of a dictionary, or the elements of a list.
func members(c *call) []any {
	if d, ok := c.Self.(*value.Dict); ok {
		return d.Values()
	}
	items, ok := value.AsSequence(c.Self)
	if !ok {
		c.Fail("the input must be a list or a dictionary, not %s", value.TypeName(c.Self))
	}
	return items
}

func subelements(c *call) any {
	path, ok := value.AsSequence(c.Arg("subelements"))
	if !ok {
		path = value.Strings(strings.Split(c.NeedText("subelements"), "."))
	}
	pairs := []any{}
	for _, item := range members(c) {
		inner := item
		for _, key := range path {
			if c.Bool("skip_missing", false) && !value.Has(c.AsDict("item", inner), python.Key(key)) {
				inner = []any{}
				break
			}
			inner = needMember(c, inner, key)
		}
		children, ok := value.AsSequence(inner)
		if !ok {
			c.Fail("%s must lead to a list, not %s", value.Repr(c.Arg("subelements")), value.TypeName(inner))
		}
		value.CheckItems(len(pairs) + len(children))
		for _, child := range children {
			pairs = append(pairs, value.Tuple{item, child})
		}
	}
	return value.NewBuiltList(pairs)
}

func rekey(c *call) any {
	duplicates := c.OneOf("duplicates", "error", "overwrite")
	d := value.NewDict()
	for _, item := range members(c) {
		key := python.Key(needMember(c, item, c.Arg("key")))
		if duplicates == "error" && value.Has(d, key) {
			c.Fail("two items have the key %s: pass duplicates='overwrite' to keep the last", value.Repr(key))
		}
		d.Set(key, item)
	}
	return d
}

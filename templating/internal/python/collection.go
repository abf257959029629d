package python

import (
	"slices"

	"playhead/templating/internal/value"
)

var listMethods = map[string]*Builtin{
	"append": editList("object", func(c *Call, items []any) []any { return append(items, c.Arg("object")) }),
	"extend": Def("iterable", extend),
	"clear":  editList("", func(*Call, []any) []any { return nil }),
	"insert": editList("index object", func(c *Call, items []any) []any {
		i, _ := position(c.Int("index", 0), len(items))
		return slices.Insert(items, max(0, min(i, len(items))), c.Arg("object"))
	}),
	"remove": editList("value", func(c *Call, items []any) []any {
		i := mustFind(c, items)
		return slices.Delete(items, i, i+1)
	}),
	"reverse": editList("", func(_ *Call, items []any) []any {
		slices.Reverse(items)
		return items
	}),
	"sort": editList("reverse?", sortElements),
	"pop":  Def("index?", popElement),
	"copy": Def("", func(c *Call) any { return Slice(c.Self, nil, nil, nil) }),
	"index": Def("value start? stop?", func(c *Call) any {
		items := value.Items(c.Self)
		return len(slice(items, nil, c.Int("start", 0), nil)) + mustFind(c, slice(items, c.Arg("start"), c.Arg("stop"), nil))
	}),
	"count": Def("value", func(c *Call) any {
		count := 0
		for _, item := range value.Items(c.Self) {
			if isSought(c, item) {
				count++
			}
		}
		return count
	}),
}

func editList(signature string, edit func(c *Call, items []any) []any) *Builtin {
	return Def(signature, func(c *Call) any {
		c.Self.(*value.List).Edit(func(items []any) []any { return edit(c, items) })
		return nil
	})
}

// DefinedItems is value.Items, and fails if an element is undefined. Ansible lets those of a tuple pass.
func DefinedItems(v any) []any {
	items := value.Items(v)
	if _, isTuple := v.(value.Tuple); !isTuple {
		for _, item := range items {
			value.Defined(item)
		}
	}
	return items
}

// extend keeps the elements that come before an undefined one, as Ansible does.
func extend(c *Call) any {
	_, isTuple := c.Arg("iterable").(value.Tuple)
	for _, item := range value.Items(c.Arg("iterable")) {
		if !isTuple {
			value.Defined(item)
		}
		c.Self.(*value.List).Edit(func(items []any) []any { return append(items, item) })
	}
	return nil
}

// sortElements fails in a way that a template cannot ignore if Python would stop midway. How far it has sorted the list
// by then depends on its release.
func sortElements(c *Call, items []any) []any {
	reverse := c.Bool("reverse", false)
	readIfVariable(c.Self)
	if last := len(items) - 1; last > 0 && reverse {
		value.Compare(items[last-1], items[last])
	} else if last > 0 {
		value.Compare(items[1], items[0])
	}
	defer value.OnFailure(func(*value.Error) {
		value.FailLimit("sort: some elements have no order, and a partly sorted list is not supported: convert them to one type")
	})
	return Sorted(items, func(v any) any { return v }, reverse)
}

// isSought compares an element of a method's receiver with the argument value.
func isSought(c *Call, item any) bool {
	if value.Identical(item, c.Arg("value")) {
		return true
	}
	readIfVariable(item)
	value.CheckMembers(c.Arg("value"))
	return value.Equal(item, c.Arg("value"))
}

func mustFind(c *Call, items []any) int {
	readIfVariable(c.Self)
	i := slices.IndexFunc(items, func(item any) bool { return isSought(c, item) })
	if i < 0 {
		c.Fail("the value is not in the list")
	}
	return i
}

func popElement(c *Call) (popped any) {
	c.Self.(*value.List).Edit(func(items []any) []any {
		i, ok := position(c.Int("index", -1), len(items))
		if !ok {
			c.Fail("the list has no element %d", c.Int("index", -1))
		}
		popped = items[i]
		return slices.Delete(items, i, i+1)
	})
	return popped
}

// Sorted is Python's sorted.
func Sorted(items []any, key func(any) any, reverse bool) []any {
	pairs := make([][2]any, len(items))
	for i, item := range items {
		pairs[i] = [2]any{key(item), item}
	}
	slices.SortStableFunc(pairs, func(a, b [2]any) int {
		if reverse {
			a, b = b, a
		}
		return value.Compare(a[0], b[0])
	})
	return value.Map(pairs, func(pair [2]any) any { return pair[1] })
}

var dictMethods = map[string]*Builtin{
	"keys":   dictMethod("", func(_ *Call, d *value.Dict) any { return d.Keys() }),
	"items":  dictMethod("", func(_ *Call, d *value.Dict) any { return value.NewBuiltList(Pairs(readIfVariable(d))) }),
	"copy":   dictMethod("", func(_ *Call, d *value.Dict) any { return value.CopyDict(d) }),
	"values": dictMethod("", func(_ *Call, d *value.Dict) any { return readIfVariable(d).Values() }),
	"get": dictMethod("key default?", func(c *Call, d *value.Dict) any {
		if v, ok := d.Get(Key(c.Arg("key"))); ok {
			return v
		}
		return c.Arg("default")
	}),
	"setdefault": dictMethod("key default?", func(c *Call, d *value.Dict) any {
		v, ok := d.Get(Key(c.Arg("key")))
		if !ok {
			v = c.Arg("default")
			d.Set(c.Arg("key"), v)
		}
		return v
	}),
	"pop": dictMethod("key default?", func(c *Call, d *value.Dict) any {
		v, ok := d.Get(Key(c.Arg("key")))
		if ok {
			d.Delete(c.Arg("key"))
		} else if v, ok = c.Given("default"); !ok {
			c.Fail("there is no key %s", value.Repr(c.Arg("key")))
		}
		return v
	}),
	"popitem": dictMethod("", func(c *Call, d *value.Dict) any {
		if d.Len() == 0 {
			c.Fail("the dictionary is empty")
		}
		key := d.Keys()[d.Len()-1]
		v := d.Value(key)
		d.Delete(key)
		return value.Tuple{key, v}
	}),
	"update": dictMethod("* **", func(c *Call, d *value.Dict) any {
		value.Update(d, DictFrom(c))
		return nil
	}),
	"clear": dictMethod("", func(_ *Call, d *value.Dict) any {
		value.Clear(d)
		return nil
	}),
	"fromkeys": FromKeys,
}

// FromKeys is Python's dict.fromkeys.
var FromKeys = Def("iterable value?", func(c *Call) any {
	d := value.NewDict()
	for _, key := range value.Items(c.Arg("iterable")) {
		d.Set(Key(key), c.Arg("value"))
	}
	return d
})

func dictMethod(signature string, run func(*Call, *value.Dict) any) *Builtin {
	return Def(signature, func(c *Call) any { return run(c, c.AsDict("receiver", c.Self)) })
}

// readIfVariable fails on an error among the members of a variable, as Ansible does when a method goes through them.
func readIfVariable[T any](v T) T {
	if value.IsView(v) {
		value.CheckMembers(v)
	}
	return v
}

// Pairs is Python's dict.items.
func Pairs(d *value.Dict) []any {
	pairs := make([]any, 0, d.Len())
	for key, v := range d.All() {
		pairs = append(pairs, value.Tuple{key, v})
	}
	return pairs
}

// DictFrom is Python's dict, on the arguments of a call.
func DictFrom(c *Call) *value.Dict {
	if len(c.Positional) > 1 {
		c.Fail("it takes at most one argument without a name")
	}
	d := value.NewDict()
	for _, source := range c.Positional {
		if dict, ok := source.(*value.Dict); ok {
			for key, v := range dict.All() {
				d.Set(key, value.Defined(v))
			}
			continue
		}
		for _, item := range value.Items(source) {
			pair := value.Items(item)
			if len(pair) != 2 {
				c.Fail("each element must be a pair, but one has %d parts", len(pair))
			}
			d.Set(Key(pair[0]), value.Defined(pair[1]))
		}
	}
	value.Update(d, c.Named)
	return d
}

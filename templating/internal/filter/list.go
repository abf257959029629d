package filter

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"playhead/templating/internal/python"
	"playhead/templating/internal/value"
)

func listFilters() table {
	return withAliases(table{
		"length":  def("", func(c *call) any { return value.Len(c.Self) }),
		"list":    def("", func(c *call) any { return slices.Clone(python.DefinedItems(c.Self)) }),
		"first":   def("", func(c *call) any { return element(c, 0) }),
		"last":    def("", func(c *call) any { return element(c, -1) }),
		"reverse": def("", reverse),
		"join": def("d? attribute?", func(c *call) any {
			return python.Join(attributes(c), value.Str(c.Or("d", "")), value.Str)
		}),
		"sum":     def("attribute? start?", sum),
		"min":     def("case_sensitive? attribute?", func(c *call) any { return minOrMax(c, -1) }),
		"max":     def("case_sensitive? attribute?", func(c *call) any { return minOrMax(c, 1) }),
		"sort":    def("reverse? case_sensitive? attribute?", sortItems),
		"groupby": def("attribute default? case_sensitive?", groupBy),
		"batch":   def("linecount fill_with?", batch),
		"slice":   def("slices fill_with?", columns),
		"flatten": def("levels? skip_nulls?", func(c *call) any {
			return flatten([]any{}, python.DefinedItems(c.Self), c.Int("levels", value.AllLevels), c.Bool("skip_nulls", true), 0)
		}),
		"zip":          def("* =strict", func(c *call) any { return zip(c, slices.Min) }),
		"zip_longest":  def("* =fillvalue", func(c *call) any { return zip(c, slices.Max) }),
		"product":      def("* =repeat", product),
		"permutations": def("r?", func(c *call) any { return selections(c, true) }),
		"combinations": def("r", func(c *call) any { return selections(c, false) }),
	}, "length count")
}

func emptyListError(c *call) any {
	return &value.Undefined{Reason: c.Name + ": the list is empty"}
}

func element(c *call, index int) any {
	items := c.Self
	if _, lazy := items.(*value.List); !lazy && (index == 0 || !python.IsMarkup(items)) {
		items = value.Items(items)
	}
	if item, ok := python.Item(items, index); ok {
		return item
	}
	return emptyListError(c)
}

func reverse(c *call) any {
	if text, ok := value.AsString(c.Self); ok {
		return python.SameKind(c.Self, python.Reverse(text))
	}
	items := slices.Clone(python.DefinedItems(c.Self))
	slices.Reverse(items)
	return items
}

// attributeGetter returns a reader of a dotted attribute, in which a number is an index. None reads the item itself.
func attributeGetter(attribute, otherwise any) func(any) any {
	var path []any
	if text, ok := value.AsString(attribute); ok {
		for part := range strings.SplitSeq(text, ".") {
			if part != "" && isDigits(part) {
				path = append(path, value.Must(strconv.Atoi(part)))
			} else {
				path = append(path, part)
			}
		}
	} else if attribute != nil {
		path = []any{attribute}
	}
	return func(item any) any {
		for _, key := range path {
			item = python.Subscript(item, key)
			if _, failed := item.(*value.Undefined); failed && otherwise != nil {
				item = otherwise
			}
		}
		return item
	}
}

func attributes(c *call) []any {
	if attribute := c.Arg("attribute"); attribute != nil {
		return value.Map(value.Items(c.Self), attributeGetter(attribute, nil))
	}
	return value.Items(c.Self)
}

// sortKey makes get ignore case, unless the call asks otherwise.
func sortKey(c *call, get func(any) any) func(any) any {
	fold := !c.Bool("case_sensitive", false)
	return func(item any) any {
		key := value.Defined(get(item))
		if text, ok := value.AsString(key); ok && fold {
			return python.Lower(text)
		}
		return key
	}
}

func sum(c *call) any {
	total := c.Or("start", 0)
	if _, ok := value.AsString(total); ok {
		c.Fail("it cannot add texts: use join")
	}
	lost := 0.0 // Python makes up for the rounding of each addition of floats
	for _, item := range attributes(c) {
		a, _ := value.AsFloat(total)
		b, _ := value.AsFloat(item)
		total = python.Binary("+", total, item)
		if rounded, ok := total.(float64); ok && math.Abs(a) >= math.Abs(b) {
			lost += a - rounded + b
		} else if ok {
			lost += b - rounded + a
		}
	}
	if rounded, ok := total.(float64); ok && !math.IsNaN(lost) && !math.IsInf(lost, 0) {
		return rounded + lost
	}
	return total
}

func minOrMax(c *call, direction int) any {
	items := value.Items(c.Self)
	key := sortKey(c, attributeGetter(c.Arg("attribute"), nil))
	if len(items) == 0 {
		return emptyListError(c)
	}
	key(items[0]) // even an only element must have the attribute
	return slices.MaxFunc(items, func(a, b any) int { return direction * value.Compare(key(a), key(b)) })
}

func sortItems(c *call) any {
	names := []any{c.Arg("attribute")}
	if text, ok := value.AsString(names[0]); ok {
		names = value.Strings(strings.Split(text, ","))
	}
	keys := make([]func(any) any, len(names))
	for i, name := range names {
		keys[i] = sortKey(c, attributeGetter(name, nil))
	}
	// Keys are lists even for one attribute, so that equal values that have no order can be sorted.
	return python.Sorted(value.Items(c.Self), func(item any) any {
		return value.Map(keys, func(key func(any) any) any { return key(item) })
	}, c.Bool("reverse", false))
}

var groupFields = []string{"grouper", "list"}

func groupBy(c *call) any {
	get := attributeGetter(c.Arg("attribute"), nil)
	key := sortKey(c, func(item any) any {
		member := get(item)
		if c.Arg("default") != nil && value.IsUndefined(member) {
			return &value.Undefined{Reason: "groupby: an element lacks the attribute " + value.Repr(c.Arg("attribute")) +
				", and as in ansible-core 2.20 the default does not stand in for it: give every element that attribute first"}
		}
		return member
	})
	groups := []any{}
	for items := python.Sorted(value.Items(c.Self), key, false); len(items) > 0; {
		size, shared := 1, key(items[0])
		for size < len(items) && value.Equal(key(items[size]), shared) {
			size++
		}
		groups = append(groups, &value.NamedTuple{Type: "GroupTuple", Names: groupFields, Items: value.Tuple{get(items[0]), value.NewList(items[:size])}})
		items = items[size:]
	}
	return groups
}

func batch(c *call) any {
	size := c.Int("linecount", 0)
	fill := c.Arg("fill_with")
	rows := []any{}
	items := python.DefinedItems(c.Self)
	if size == 0 && len(items) > 0 { // Jinja's first row is full before it has an element
		rows = append(rows, value.NewList(nil))
	}
	longest := size
	if size <= 0 {
		longest = len(items) + 1
	}
	for row := range slices.Chunk(items, longest) {
		if fill != nil && len(row) < size {
			value.CheckItems(size)
			row = append(row, slices.Repeat([]any{fill}, size-len(row))...)
		}
		rows = append(rows, value.NewList(row))
	}
	return value.NewBuiltList(rows)
}

func columns(c *call) any {
	count := c.Int("slices", 0)
	if count == 0 {
		c.Fail("'slices' cannot be zero")
	}
	items := python.DefinedItems(c.Self)
	if count < 0 {
		return []any{}
	}
	fill := c.Arg("fill_with")
	value.CheckItems(count)
	size := len(items) / count
	longer := len(items) % count
	all := make([]any, count)
	for i := range all {
		start := i*size + min(i, longer)
		end := (i+1)*size + min(i+1, longer)
		column := items[start:end:end]
		if fill != nil && i >= longer {
			column = append(column, fill)
		}
		all[i] = value.NewList(column)
	}
	return value.NewBuiltList(all)
}

func flatten(flat, items []any, levels int, skipNulls bool, depth int) []any {
	for _, item := range items {
		if skipNulls {
			value.CheckMembers(value.Defined(item)) // Ansible compares it with each spelling of null
			if text, _ := value.AsString(item); item == nil || text == "None" || text == "null" {
				continue
			}
		}
		if kind := value.TypeName(item); levels > 0 && (kind == "list" || kind == "tuple" || kind == "range") {
			flat = flatten(flat, python.DefinedItems(item), levels-1, skipNulls, value.Deeper(depth))
		} else {
			flat = append(flat, item)
		}
	}
	value.CheckItems(len(flat))
	return flat
}

func zip(c *call, choose func([]int) int) any {
	var lists [][]any
	var lengths []int
	operands := append([]any{c.Self}, c.Positional...)
	for _, operand := range operands {
		items := value.Items(operand)
		lists = append(lists, items)
		lengths = append(lengths, len(items))
	}
	if c.Bool("strict", false) && slices.Min(lengths) != slices.Max(lengths) {
		c.Fail("the lists differ in length")
	}
	rows := make([]any, choose(lengths))
	value.CheckItems(len(rows) * len(lists))
	for i := range rows {
		row := make(value.Tuple, len(lists))
		for j, list := range lists {
			if i < len(list) {
				row[j] = list[i]
			} else {
				row[j] = c.Arg("fillvalue")
			}
		}
		rows[i] = row
	}
	for j, list := range lists {
		read := len(rows)
		if j < slices.Index(lengths, read) { // Python begins one more row, and reads until it comes to a list that has ended
			read++
		}
		if value.TypeName(operands[j]) != "tuple" {
			python.DefinedItems(list[:min(read, len(list))])
		}
	}
	return value.NewBuiltList(rows)
}

func product(c *call) any {
	repeat := c.Int("repeat", 1)
	if repeat < 0 {
		c.Fail("'repeat' cannot be negative")
	}
	if repeat == 0 {
		return []any{value.Tuple{}}
	}
	lists := [][]any{python.DefinedItems(c.Self)}
	for _, arg := range c.Positional {
		lists = append(lists, python.DefinedItems(arg))
	}
	value.CheckItems(float64(repeat) * float64(len(lists)))
	lists = slices.Repeat(lists, repeat)
	count := 1
	for _, list := range lists {
		count *= len(list)
		value.CheckItems(float64(count) * float64(len(lists)))
	}
	rows := make([]any, count)
	for i := range rows {
		row, rest := make(value.Tuple, len(lists)), i
		for j, list := range slices.Backward(lists) {
			row[j], rest = list[rest%len(list)], rest/len(list)
		}
		rows[i] = row
	}
	return value.NewBuiltList(rows)
}

// selections gives every way to pick r elements, in Python's order.
func selections(c *call, ordered bool) any {
	items := python.DefinedItems(c.Self)
	size := c.Int("r", len(items))
	rows := []any{}
	taken := make([]bool, len(items))
	if size < 0 {
		c.Fail("'r' cannot be negative")
	}
	var extend func(row value.Tuple, from int)
	extend = func(row value.Tuple, from int) {
		if len(row) == size {
			rows = append(rows, slices.Clone(row))
			value.CheckItems(len(rows) * size)
			return
		}
		value.Deeper(len(row))
		for i := from; i < len(items) && (ordered || len(items)-i >= size-len(row)); i++ {
			if !ordered {
				extend(append(row, items[i]), i+1)
			} else if !taken[i] {
				taken[i] = true
				extend(append(row, items[i]), 0)
				taken[i] = false
			}
		}
	}
	if size <= len(items) {
		extend(value.Tuple{}, 0)
	}
	return value.NewBuiltList(rows)
}

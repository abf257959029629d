package lookup

import (
	"strconv"
	"strings"

	"playhead/templating/internal/python"
	"playhead/templating/internal/value"
)

func flattened(r *request) []any { return flattenLists(r.terms, 0) }

// flattenLists leaves tuples whole. As in community.general, it trims texts, and the text None or null ends the list that it is in.
func flattenLists(terms []any, depth int) []any {
	flat := []any{}
	for _, term := range terms {
		for inner := depth; value.TypeName(term) == "list" && value.Len(term) == 1; inner = value.Deeper(inner) {
			term = value.Items(term)[0]
		}
		if value.EqualInCall(term, "None") || value.EqualInCall(term, "null") {
			break
		}
		if text, ok := value.AsString(term); ok {
			if trimmed := strings.TrimFunc(text, python.IsSpace); trimmed != text {
				term = trimmed
			}
		}
		if value.TypeName(term) == "list" {
			flat = append(flat, flattenLists(value.Items(term), value.Deeper(depth))...)
			value.CheckItems(len(flat))
		} else {
			flat = append(flat, term)
		}
	}
	return flat
}

func dictItems(r *request) []any {
	found := []any{}
	for _, term := range r.terms {
		dict, ok := term.(*value.Dict)
		if !ok {
			r.fail("it takes a dictionary, not %s", value.TypeName(term))
		}
		value.CheckMembers(dict)
		for key, v := range dict.All() {
			found = append(found, value.DictOf("key", key, "value", v))
		}
	}
	return found
}

func indexedItems(r *request) []any {
	items := value.Flatten(r.terms, 1)
	for i, item := range items {
		items[i] = value.Tuple{i, item}
	}
	return items
}

// lists returns the terms, of which there must be one.
func (r *request) lists() []any {
	if len(r.terms) == 0 {
		r.fail("it needs at least one list")
	}
	return r.terms
}

func flattenEach(rows []any) []any {
	return value.Map(rows, func(row any) any { return value.Flatten(value.Items(row), 1) })
}

// combine runs a filter that combines several lists, and flattens each combination by one level.
func (r *request) combine(filter string, lists ...any) []any {
	return flattenEach(value.Items(r.Filter(filter, lists[0], python.Args{Positional: lists[1:]})))
}

func cartesian(r *request) []any { return r.combine("product", r.lists()...) }
func together(r *request) []any  { return r.combine("zip_longest", r.lists()...) }

// nested adds one list at a time. Each step flattens the rows so far by one level, and so does the end.
func nested(r *request) []any {
	lists := r.lists()
	rows := python.DefinedItems(lists[0])
	for _, list := range lists[1:] {
		if len(rows) > 0 {
			rows = r.combine("product", value.Tuple(rows), list)
		}
	}
	return flattenEach(rows)
}

func randomChoice(r *request) []any {
	if len(r.terms) == 0 {
		return []any{}
	}
	return []any{r.terms[python.NewRandom(nil).Below(len(r.terms))]}
}

func subelements(r *request) []any {
	if len(r.terms) < 2 || len(r.terms) > 3 || value.TypeName(r.terms[1]) != "str" {
		r.fail("it takes a list, the name of a key, and optionally {skip_missing: true}")
	}
	if len(r.terms) == 3 {
		flags, ok := r.terms[2].(*value.Dict)
		r.options = flags
		if !ok {
			r.fail("its third term must be a dictionary, such as {skip_missing: true}")
		}
	}
	elements := value.Items(r.terms[0])
	if dict, ok := r.terms[0].(*value.Dict); ok {
		if wasSkipped(dict) {
			return []any{}
		}
		elements = dict.Values()
	}
	found := []any{}
	for _, element := range elements {
		dict, ok := value.Defined(element).(*value.Dict)
		if !ok {
			r.fail("each element must be a dictionary, not %s", value.TypeName(element))
		}
		if wasSkipped(dict) {
			continue
		}
		rest, members := r.detach(dict, strings.Split(value.Str(r.terms[1]), "."))
		for _, member := range members {
			found = append(found, value.Tuple{rest, member})
		}
	}
	return found
}

func wasSkipped(result *value.Dict) bool { return value.Truth(result.Value("skipped")) }

// detach returns a copy of d without the list at path, and that list.
func (r *request) detach(d *value.Dict, path []string) (*value.Dict, []any) {
	v, found := d.Get(path[0])
	inner, isDict := v.(*value.Dict)
	rest := d.Clone()
	switch {
	case found && len(path) == 1:
		members, ok := value.AsSequence(v)
		if !ok {
			r.fail("the key '%s' must hold a list, not %s", path[0], value.TypeName(v))
		}
		rest.Delete(path[0])
		return rest, members
	case isDict:
		inner, members := r.detach(inner, path[1:])
		rest.Set(path[0], inner)
		return rest, members
	case !r.flag("skip_missing", false):
		r.fail("an element has no key '%s' (skip_missing: true allows that)", strings.Join(path, "."))
	}
	return nil, nil
}

func sequence(r *request) []any {
	if len(r.terms) == 0 {
		return r.count()
	}
	found := []any{}
	for _, term := range r.terms {
		shortcut, r := r.withInline(value.Str(term))
		if shortcut != "" {
			r.readShortcut(shortcut)
		}
		found = append(found, r.count()...)
	}
	return found
}

// readShortcut reads [start-]end[/stride][:format].
func (r *request) readShortcut(text string) {
	cut := func(separator, option string) {
		if before, after, found := strings.Cut(text, separator); found {
			r.options.Set(option, after)
			text = before
		}
	}
	cut(":", "format")
	if strings.Contains(text, "/-") {
		r.fail("'%s' cannot count backwards: write start=, end= and stride=", text)
	}
	cut("/", "stride")
	if start, end, found := strings.Cut(text, "-"); found {
		r.options.Set("start", start)
		text = end
	}
	r.options.Set("end", text)
}

func (r *request) count() []any {
	number := func(name, otherwise string) int {
		n, err := strconv.ParseInt(r.text(name, otherwise), 10, 62)
		if err != nil {
			n, err = strconv.ParseInt(r.text(name, otherwise), 0, 62)
		}
		if err != nil {
			r.fail("'%s' must be an integer, not '%s'", name, r.text(name, otherwise))
		}
		return int(n)
	}
	start := number("start", "1")
	stride := number("stride", "1")
	count := number("count", "0")
	switch hasEnd := value.Has(r.options, "end"); {
	case hasEnd == value.Has(r.options, "count"):
		r.fail("it needs either end or count")
	case stride == 0:
		count = 0
	case hasEnd:
		span := number("end", "") - start
		if span != 0 && span < 0 != (stride < 0) {
			r.fail("a stride of %d does not lead from start to end", stride)
		}
		count = span/stride + 1
	}
	value.CheckItems(count)
	found := make([]any, max(count, 0))
	for i := range found {
		found[i] = python.Percent(r.text("format", "%d"), start+i*stride)
	}
	return found
}

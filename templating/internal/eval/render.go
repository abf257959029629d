package eval

import (
	"cmp"
	"math/big"
	"slices"

	"playhead/templating/internal/python"
	"playhead/templating/internal/value"
)

// Render renders every template in v. The result holds only nil, bool, numbers, dates, string,
// []any, *Dict and *Text without template markers, so rendering it again changes nothing.
// Omit is dropped from lists and dictionaries, and is returned only in place of the whole.
// Parts without templates are shared with v and with the variables: do not change the result.
func (e *Env) Render(v any, s value.Scope) (any, error) {
	switch v := v.(type) {
	case nil, string, int, bool, float64:
		return v, nil
	case *value.Text:
		if !v.IsTemplate() {
			return v, nil
		}
	}
	return runSafely(e, v, s, func(r *run, s value.Scope) any {
		rendered, _ := r.render(v, s, 0)
		return rendered
	})
}

// render copies only the containers in which something changes.
func (r *run) render(stored any, s value.Scope, depth int) (rendered any, changed bool) {
	r.countSteps(1)
	switch v := stored.(type) {
	case *value.Text:
		if !v.IsTemplate() {
			return stored, false
		}
		return r.renderText(v, s, depth), true
	case []any:
		if items, changed := r.renderList(v, s, value.Deeper(depth)); changed {
			return items, true
		}
		return stored, false
	case *value.Dict:
		dict := r.renderDict(v, s, value.Deeper(depth))
		return dict, dict != v
	case value.Data, value.Scope, value.Sealed, *value.Deferred, value.Bytes:
		return r.finalize(value.Binding{Expander: r, Scope: s}.Bind(v), depth), true
	}
	return stored, stored == value.Omit
}

func (r *run) renderText(t *value.Text, s value.Scope, depth int) any {
	defer value.OnFailure(func(failure *value.Error) {
		failure.Pos = cmp.Or(failure.Pos, t.Pos())
		panic(failure)
	})
	return r.finalize(r.Expand(t, s), depth)
}

func (r *run) renderList(items []any, s value.Scope, depth int) (out []any, changed bool) {
	for i, item := range items {
		rendered, differs := r.render(item, s, depth)
		if differs && !changed {
			out = append(make([]any, 0, len(items)), items[:i]...)
			changed = true
		}
		if changed && rendered != value.Omit {
			out = append(out, rendered)
		}
	}
	return out, changed
}

func (r *run) renderDict(d *value.Dict, s value.Scope, depth int) *value.Dict {
	out := d
	for key, member := range d.All() {
		rendered, changed := r.render(member, s, depth)
		if !changed {
			continue
		}
		if out == d {
			out = d.Clone()
		}
		if rendered == value.Omit {
			out.Delete(key)
		} else {
			out.SetAt(key, rendered, d.KeyPos(key))
		}
	}
	return out
}

// finalize turns what a template gave into a value that can be stored and shared.
func (r *run) finalize(v any, depth int) any {
	r.countSteps(1)
	switch v.(type) {
	case nil, string, int, bool, float64, *value.Text, *big.Int, value.Date:
		return v
	}
	if stored, s, ok := value.Unread(v); ok {
		if s != nil {
			stored, _ = r.render(stored, s, depth)
		}
		return stored
	}
	if list, ok := v.(*value.List); ok {
		if items, ok := list.FinishData(func(item any) any { return r.finalize(item, value.Deeper(depth)) }); ok {
			return items
		}
	}
	if _, ok := v.(*value.NamedTuple); ok && r.joining {
		return v
	}
	if _, ok := v.(value.Range); ok {
		if r.joining {
			return v
		}
		panic(&value.Error{Msg: "a range cannot be the result of a template", Hint: "add | list"})
	}
	switch v := value.Plain(v).(type) {
	case string:
		return v
	case []any, value.Tuple:
		return r.finalizeItems(value.Items(v), value.Deeper(depth))
	case *value.Dict:
		out := value.NewDictAt(v.Pos(), v.Len())
		for key, member := range v.All() {
			if member = r.finalize(member, value.Deeper(depth)); member != value.Omit {
				out.Set(key, member)
			}
		}
		return out
	case python.TimeOfDay, *module:
		return value.Str(v)
	case *python.Function:
		hint := "write " + v.Name + "() to call it, or ['" + v.Name + "'] for a key of that name"
		panic(value.Errorf("'%s' is a method or function, and was not called", v.Name).WithHint(hint))
	}
	if v != value.Omit {
		value.Fail("a value of type '%s' cannot be the result of a template", value.TypeName(v))
	}
	return v
}

// finalizeForText is finalize for a value that is not stored, and so may keep its ranges and named tuples.
func (r *run) finalizeForText(v any) any {
	defer func(outer bool) { r.joining = outer }(r.joining)
	r.joining = true
	return r.finalize(v, 0)
}

func (r *run) finalizeItems(items []any, depth int) []any {
	out := make([]any, 0, len(items))
	for _, item := range items {
		if item = r.finalize(item, depth); item != value.Omit {
			out = append(out, item)
		}
	}
	return slices.Clip(out)
}

// output collects what a template writes. A single piece keeps its type; several become text.
type output struct {
	pieces int
	first  any
	text   []byte
	failed *value.Undefined // the first piece that has no value; it is then the result
}

func (o *output) result() any {
	if o.failed != nil {
		return o.failed
	}
	if o.pieces > 1 {
		return string(o.text)
	}
	return o.first
}

func (st *state) write(v any) {
	o := st.out
	if v == nil || o == nil {
		return
	}
	if u, ok := v.(*value.Undefined); ok && !u.Blank {
		if o == &st.topOutput {
			u.Raise()
		}
		o.failed = cmp.Or(o.failed, u)
		return
	}
	switch o.pieces++; o.pieces {
	case 1:
		o.first = v
		return
	case 2:
		o.text = append(make([]byte, 0, 64), st.printed(o.first)...)
	}
	o.text = append(o.text, st.printed(v)...)
	value.CheckText(len(o.text))
}

// printed is the text that a value contributes to a template's output.
func (r *run) printed(v any) string {
	switch v.(type) {
	case nil:
		return ""
	case []any, *value.List, value.Tuple, *value.NamedTuple, *value.Dict, *python.Function:
		v = r.finalizeForText(v)
	}
	if v == value.Omit {
		return ""
	}
	return value.ToText(v)
}

package emit

import (
	"encoding/json"
	"reflect"
	"sync"

	"playhead/templating"
)

// rewriter passes every text in a record through hide, but for the fields that are listed as safe. It copies what it
// changes, since records share their parts. A named type of string is an enumeration or a key, and is left.
type rewriter struct {
	hide         func(string) string
	hideDelegate func(string) string
}

func rewrite[T any](s *Secrets, record T, hide func(string) string) (T, bool) {
	fresh, changed := rewriter{hide, s.unlessHost(hide)}.value(reflect.ValueOf(&record))
	return *fresh.Interface().(*T), changed
}

var (
	textType = reflect.TypeFor[string]()
	jsonType = reflect.TypeFor[json.RawMessage]()
)

func (r rewriter) value(v reflect.Value) (reflect.Value, bool) {
	switch {
	case v.IsZero():
	case v.Type() == textType:
		if hidden := r.hide(v.String()); hidden != v.String() {
			return reflect.ValueOf(hidden), true
		}
	case v.Type() == jsonType:
		if hidden, changed := r.json(v.Bytes()); changed {
			return reflect.ValueOf(hidden), true
		}
	case v.Kind() == reflect.Pointer:
		if fresh, changed := r.value(v.Elem()); changed {
			own := reflect.New(fresh.Type())
			own.Elem().Set(fresh)
			return own, true
		}
	case v.Kind() == reflect.Struct:
		return r.fields(v)
	case v.Kind() == reflect.Slice:
		return r.items(v)
	}
	return v, false
}

func (r rewriter) fields(v reflect.Value) (own reflect.Value, copied bool) {
	own = v
	for _, field := range fieldsToVisit(v.Type()) {
		inner := r
		switch {
		case field.namesDelegate:
			inner.hide = r.hideDelegate
		case field.isSafe:
			inner.hide = func(text string) string { return text }
		}
		fresh, changed := inner.value(v.Field(field.index))
		if !changed {
			continue
		}
		if !copied {
			own, copied = reflect.New(v.Type()).Elem(), true
			own.Set(v)
		}
		own.Field(field.index).Set(fresh)
	}
	return own, copied
}

func (r rewriter) items(v reflect.Value) (own reflect.Value, copied bool) {
	own = v
	for i := range v.Len() {
		fresh, changed := r.value(v.Index(i))
		if !changed {
			continue
		}
		if !copied {
			own, copied = reflect.MakeSlice(v.Type(), v.Len(), v.Len()), true
			reflect.Copy(own, v)
		}
		own.Index(i).Set(fresh)
	}
	return own, copied
}

func (r rewriter) json(text json.RawMessage) (json.RawMessage, bool) {
	v, err := templating.ParseJSON(text)
	if err != nil {
		return JSON(Mask), true // what cannot be searched is not shown
	}
	changed := false
	v = mapText(v, func(text string) string {
		hidden := r.hide(text)
		changed = changed || hidden != text
		return hidden
	})
	if !changed {
		return text, false
	}
	return JSON(v), true
}

type field struct {
	index                 int
	isSafe, namesDelegate bool
}

var fieldsByType sync.Map // reflect.Type → []field

// fieldsToVisit leaves out the safe fields, but for those that are records, since a delegate may be named inside.
func fieldsToVisit(t reflect.Type) []field {
	if known, ok := fieldsByType.Load(t); ok {
		return known.([]field)
	}
	var fields []field
	for f := range t.Fields() {
		safe := isSafe(t, f.Name)
		if f.IsExported() && (!safe || f.Type.Kind() == reflect.Struct) {
			fields = append(fields, field{f.Index[0], safe, namesDelegate(t, f.Name)})
		}
	}
	fieldsByType.Store(t, fields)
	return fields
}

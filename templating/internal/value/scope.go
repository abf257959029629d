package value

import "slices"

// Scope holds variables, unrendered.
type Scope interface {
	Lookup(name string) (any, bool)
	Names() []string
}

// Table is a Scope of Scopes that can give a member of a member directly, as hostvars can.
type Table interface {
	// Cell may report false for one that exists. The caller then uses Lookup twice.
	Cell(outer, inner string) (stored any, ok bool)
}

// Peek is d[outer][inner], where d is a view of a Table and that member needs no Scope to be rendered. It makes no view
// on the way. It reports false wherever the caller must use Get twice instead.
func Peek(d *Dict, outer, inner any) (any, bool) {
	if d == nil || d.view == nil {
		return nil, false
	}
	table, isTable := d.view.source.(Table)
	outerName, isName := AsString(outer)
	innerName, bothNames := AsString(inner)
	if !isTable || !isName || !bothNames || len(d.entries) > 0 && d.find(outer) >= 0 {
		return nil, false
	}
	stored, ok := table.Cell(outerName, innerName)
	if data, isData := stored.(Data); isData {
		stored = data.Value
	}
	return stored, ok && isPlainScalar(stored)
}

// NamesOf lists the names in the view of a Scope, and does not open it.
func NamesOf(d *Dict) []string {
	if d == nil || d.view == nil || d.view.source == nil {
		return nil
	}
	return d.view.source.Names()
}

// Lister is a Scope that can tell whether Names has a name, without making the list.
type Lister interface {
	Lists(name string) bool
}

// Lists reports whether NamesOf has a name.
func Lists(d *Dict, name string) bool {
	if d != nil && d.view != nil {
		if lister, ok := d.view.source.(Lister); ok {
			return lister.Lists(name)
		}
	}
	return slices.Contains(NamesOf(d), name)
}

// Overlay is a Scope with a few variables laid over another. Any of its parts may be nil.
type Overlay struct {
	Vars     *Dict
	Under    Scope
	Defaults Scope // is asked for what the other two lack
}

// Lookup implements Scope.
func (o *Overlay) Lookup(name string) (any, bool) {
	v, ok := o.Vars.Get(name)
	for _, s := range []Scope{o.Under, o.Defaults} {
		if !ok && s != nil {
			v, ok = s.Lookup(name)
		}
	}
	return v, ok
}

// Names implements Scope.
func (o *Overlay) Names() []string {
	var names []string
	if o.Under != nil {
		names = slices.Clone(o.Under.Names())
	}
	if o.Defaults != nil {
		names = append(names, slices.DeleteFunc(slices.Clone(o.Defaults.Names()), func(name string) bool { return slices.Contains(names, name) })...)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return Has(o.Vars, name) })
	return append(names, keyNames(o.Vars)...)
}

func withoutOverlays(s Scope) Scope {
	if overlay, ok := s.(*Overlay); ok {
		return withoutOverlays(overlay.Under)
	}
	return s
}

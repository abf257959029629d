package vars

import (
	"slices"

	"playhead/runner/internal/playbook"
	"playhead/templating"
)

// publicRoles is what every task of a play sees of the play's roles. A play may have hundreds, with ten thousand
// variables between them, so it is gathered once and searched by name.
type publicRoles struct {
	count   int
	renewed *map[*templating.Dict]*templating.Dict

	defaults, vars *index
}

// index is many layers, the weakest first.
type index struct {
	names  []string // each once, in the order of its first definition
	byName map[string][]Layer
}

func newIndex(layers []Layer) *index {
	x := &index{byName: map[string][]Layer{}}
	for i, layer := range layers {
		for key := range layer.Vars.All() {
			name := templating.Str(key)
			if known := x.byName[name]; known == nil {
				x.names, x.byName[name] = append(x.names, name), layers[i:i+1:i+1]
			} else {
				x.byName[name] = append(known, layer)
			}
		}
	}
	return x
}

// below searches own, and then those of the index's layers that own has not moved up.
func (x *index) below(own []Layer, name string, yield func(Definition) bool) bool {
	if !layers(own, name, yield) {
		return false
	}
	if x == nil {
		return true
	}
	shared := x.byName[name]
	for i := len(shared) - 1; i >= 0; i-- {
		moved := slices.ContainsFunc(own, func(l Layer) bool { return l.Vars == shared[i].Vars })
		if !moved && !layers(shared[i:i+1], name, yield) {
			return false
		}
	}
	return true
}

func (p *Play) publicRoles() *publicRoles {
	roles := slices.DeleteFunc(p.roles(), func(r *playbook.Role) bool { return !r.Public })
	renewed := p.store.renewed.Load()
	if known := p.public.Load(); known != nil && known.count == len(roles) && known.renewed == renewed {
		return known
	}
	var f Frame
	for _, role := range roles {
		f.addRole(role, nil)
	}
	p.store.renew(f.defaults, f.task)
	public := &publicRoles{len(roles), renewed, newIndex(f.defaults), newIndex(f.task)}
	p.public.Store(public)
	return public
}

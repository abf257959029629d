package vars

import (
	"maps"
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

// with gives an index that has more layers on top. One that is there already moves up.
func (x *index) with(layers []Layer) *index {
	grown := &index{byName: map[string][]Layer{}}
	if x != nil {
		grown.names, grown.byName = slices.Clip(x.names), maps.Clone(x.byName)
	}
	for i, layer := range layers {
		for key := range layer.Vars.All() {
			name := templating.Str(key)
			known := grown.byName[name]
			if known == nil {
				grown.names, grown.byName[name] = append(grown.names, name), layers[i:i+1:i+1]
				continue
			}
			others := slices.DeleteFunc(slices.Clone(known), func(l Layer) bool { return l.Vars == layer.Vars })
			grown.byName[name] = append(others, layer)
		}
	}
	return grown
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
	roles = slices.CompactFunc(roles, haveSameVariables) // a looped include adds nothing after its first item
	renewed := p.store.renewed.Load()
	known := p.public.Load()
	if known == nil || known.renewed != renewed || known.count > len(roles) {
		known = &publicRoles{}
	} else if known.count == len(roles) {
		return known
	}
	var f Frame
	for _, role := range roles[known.count:] {
		f.addRole(role, nil)
	}
	p.store.renew(f.defaults, f.task)
	public := &publicRoles{len(roles), renewed, known.defaults.with(f.defaults), known.vars.with(f.task)}
	p.public.Store(public)
	return public
}

func haveSameVariables(a, b *playbook.Role) bool {
	return a.Path == b.Path && slices.Equal(a.Defaults, b.Defaults) && slices.Equal(a.Vars, b.Vars)
}

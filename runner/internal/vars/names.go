package vars

import (
	"cmp"
	"slices"
	"strings"

	"playhead/templating"
)

// Lists reports whether Names has a name.
func (s *Scope) Lists(name string) bool {
	_, defined := s.Winner(name)
	return defined && name != "hostvars" && name != "vars"
}

// Names implements templating.Scope. As in Ansible, they come in the order in which they are first defined, from the
// weakest layer up. It leaves out hostvars and vars, which hold the scope itself.
func (s *Scope) Names() []string {
	f, quiet := cmp.Or(s.frame, noFrame), s.Traced(nil)
	first := cmp.Or(f.roles.defaults, &index{})
	names, seen := append(make([]string, 0, len(first.names)+256), first.names...), map[string]bool{}
	add := func(name string) {
		if first.byName[name] == nil && !seen[name] {
			names, seen[name] = append(names, name), true
		}
	}
	ifDefined := func(candidates ...string) {
		for _, name := range candidates {
			if _, defined := quiet.Winner(name); defined {
				add(name)
			}
		}
	}
	written := func(layers ...Layer) {
		for _, layer := range layers {
			for key := range layer.Vars.All() {
				add(templating.Str(key))
			}
		}
	}
	learned := func(kinds ...Kind) {
		for _, kind := range kinds {
			if s.host != nil {
				ifDefined(s.host.names(kind)...)
			}
		}
	}
	written(f.defaults...)
	for _, layer := range s.inventoryLayers() {
		written(Layer{Vars: layer.Vars})
	}
	ifDefined("inventory_file", "inventory_dir", "inventory_hostname", "inventory_hostname_short", "group_names", "ansible_facts")
	learned(Fact)
	written(slices.Concat(f.own, s.files)...)
	for _, name := range cmp.Or(f.roles.vars, &index{}).names {
		add(name)
	}
	written(f.task...)
	learned(Included, Set)
	written(slices.Concat(f.params, s.store.Extra)...)
	learned(Override)
	ifDefined("playbook_dir", "groups")
	if s.frame != nil {
		for _, name := range frameMagic {
			if strings.HasSuffix(name, "role_names") && name != "ansible_parent_role_names" {
				add(name) // always there, and slow to work out
			} else {
				ifDefined(name)
			}
		}
	}
	written(Layer{Vars: s.store.Magic}, Layer{Vars: s.locals})
	return names
}

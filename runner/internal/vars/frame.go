package vars

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"playhead/runner/internal/playbook"
	"playhead/templating"
)

// Frame is the layers that one task has on every host. Each list has the weakest first.
type Frame struct {
	play *Play
	node *playbook.Node

	preview bool // it is for looking ahead, so the name of a vars_files entry runs no lookup

	roles publicRoles // below defaults, and below task

	defaults []Layer // below the inventory
	own      []Layer // the play's, below vars_files
	task     []Layer // roles, blocks and the task, below include_vars
	params   []Layer // of roles and includes, above set_fact
}

// Frame gathers the layers that are in force at a node.
func (p *Play) Frame(n *playbook.Node) *Frame {
	f := &Frame{play: p, node: n, roles: *p.publicRoles()}
	for i, vars := range p.play.Vars {
		if i > 0 {
			add(&f.own, "import_playbook's vars", vars)
			continue
		}
		add(&f.own, "play vars", vars)
		add(&f.own, "vars_prompt", p.Prompted)
	}
	if n.Role != nil {
		var outer []*playbook.Role
		for role := n.Role.Parent; role != nil; role = role.Parent {
			outer = append(outer, role)
		}
		slices.Reverse(outer)
		f.addRole(n.Role, outer)
		add(&f.task, "vars given to role "+n.Role.Name, n.Role.Given)
		for _, role := range append(outer, n.Role) {
			add(&f.params, "parameters of role "+role.Name, role.Params)
		}
	}
	lineage := slices.Collect(n.Lineage())
	for _, at := range slices.Backward(lineage) {
		if n.Sees(at) {
			f.addOwn(at)
		}
		// As in Ansible, a role's parameters outrank what it passes to another role.
		if at.Kind == playbook.RoleUse && at.Parent.Kind != playbook.RoleUse || at == n && n.Kind == playbook.IncludeRole {
			if outer := at.Parent.Role; outer != nil {
				add(&f.params, "parameters of role "+outer.Name, outer.Params)
			}
		}
	}
	p.store.renew(f.defaults, f.own, f.task, f.params)
	return f
}

// addOwn adds the variables that are written on the frame's node, or on one around it.
func (f *Frame) addOwn(at *playbook.Node) {
	if at.IsInclude() {
		add(&f.params, "vars of the include", at.Vars)
	} else if at.Vars != nil {
		add(&f.task, "vars of "+at.Describe(), at.Vars)
	}
	add(&f.params, "the include's loop", at.Params)
}

// Preview returns the frame for looking ahead.
func (f *Frame) Preview() *Frame {
	looking := *f
	looking.preview = true
	return &looking
}

// addRole adds what a role sees: the roles around it, its dependencies, and its own files.
func (f *Frame) addRole(role *playbook.Role, outer []*playbook.Role) {
	for _, around := range outer {
		add(&f.task, "vars given to role "+around.Name, around.Given)
		if f.node.IsHandler { // which may not see the task that passed them
			add(&f.task, "vars given to role "+around.Name, around.Passed...)
		}
		add(&f.task, "vars of role "+around.Name, around.Vars...)
	}
	for _, dependency := range role.Dependencies {
		f.addRole(dependency, nil)
	}
	for _, r := range append(slices.Clip(outer), role) {
		add(&f.defaults, "defaults of role "+r.Name, r.Defaults...)
	}
	add(&f.task, "vars of role "+role.Name, role.Vars...)
}

// add puts layers on top. One that is there already moves up, so that it is searched and explained once.
func add(layers *[]Layer, origin string, dicts ...*templating.Dict) {
	for _, vars := range dicts {
		if vars.Len() > 0 {
			*layers = append(slices.DeleteFunc(*layers, func(l Layer) bool { return l.Vars == vars }), Layer{Origin: origin, Vars: vars})
		}
	}
}

var frameMagic = []string{
	"ansible_play_name", "ansible_play_hosts", "ansible_play_hosts_all", "ansible_play_batch", "play_hosts",
	"ansible_current_hosts", "ansible_failed_hosts", "environment", "role_uuid",
	"ansible_play_role_names", "ansible_dependent_role_names", "ansible_role_names", "role_names", "ansible_search_path",
	"role_name", "role_path", "ansible_role_name", "ansible_collection_name", "ansible_parent_role_names", "ansible_parent_role_paths",
}

func (f *Frame) magic(name string) (any, bool) {
	switch name {
	case "playbook_dir":
		return f.play.play.Dir, true
	case "ansible_search_path":
		return Strings(f.node.SearchPath()), true
	case "ansible_play_role_names", "role_names":
		return roleNames(f.play.roles()), true
	case "ansible_dependent_role_names":
		return roleNames(distinct(dependencies(f.play.roles()))), true
	case "ansible_role_names":
		roles := f.play.roles()
		return roleNames(distinct(append(roles, dependencies(roles)...))), true
	case "ansible_play_name", "ansible_play_hosts", "ansible_play_hosts_all", "ansible_play_batch", "play_hosts", "ansible_current_hosts", "ansible_failed_hosts":
		if f.play.magic != nil {
			return f.play.magic(name)
		}
	}
	if f.node.Role != nil {
		return roleMagic(f.node, name)
	}
	return nil, false
}

func roleMagic(n *playbook.Node, name string) (any, bool) {
	role := n.Role
	switch name {
	case "role_name":
		return role.ShortName, true
	case "ansible_role_name":
		return role.Name, true
	case "role_uuid":
		return roleUUID(n), true
	case "role_path":
		return role.Path, true
	case "ansible_collection_name":
		if role.Collection == "" {
			return nil, true
		}
		return role.Collection, true
	case "ansible_parent_role_names", "ansible_parent_role_paths":
		var parents []any
		for at := range n.Lineage() {
			if at.Kind != playbook.RoleUse || at.Parent.Kind == playbook.RoleUse || at.Parent.Role == nil || !n.Sees(at) {
				continue
			}
			parent := at.Parent.Role
			if name == "ansible_parent_role_names" {
				parents = append(parents, parent.Name)
			} else {
				parents = append(parents, parent.Path)
			}
		}
		return parents, parents != nil
	}
	return nil, false
}

// roleUUID tells the uses of a role apart by the places that lead to them, so that a resumed run gives the same.
func roleUUID(n *playbook.Node) string {
	use := []byte(n.Role.Identity)
	for at := range n.Lineage() {
		if at.Role != n.Role || at.Kind == playbook.RoleUse {
			use = fmt.Append(use, at.Pos)
		}
	}
	sum := sha256.Sum256(use)
	return fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])
}

func dependencies(roles []*playbook.Role) []*playbook.Role {
	var all []*playbook.Role
	for _, role := range roles {
		all = slices.Concat(all, dependencies(role.Dependencies), role.Dependencies)
	}
	return all
}

// distinct keeps the first use of each role.
func distinct(roles []*playbook.Role) []*playbook.Role {
	seen := map[string]bool{}
	return slices.DeleteFunc(roles, func(role *playbook.Role) bool {
		repeated := seen[role.Name]
		seen[role.Name] = true
		return repeated
	})
}

func roleNames(roles []*playbook.Role) []any {
	names := make([]any, len(roles))
	for i, role := range roles {
		names[i] = role.Name
	}
	return names
}

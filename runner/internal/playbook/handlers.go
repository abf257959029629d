package playbook

import "slices"

// Brings lists the roles that are used in nodes, other than as a dependency, and the handlers of every
// role there, in the order in which they run. A role comes after those that it imports.
func Brings(nodes []*Node) (roles []*Role, handlers [][]*Node) {
	roles = rolesIn(nodes)
	return roles, handlersOf(roles)
}

func rolesIn(nodes []*Node) (roles []*Role) {
	for _, n := range nodes {
		for _, part := range [][]*Node{n.Tasks, n.Rescue, n.Always} {
			roles = append(roles, rolesIn(part)...)
		}
		if n.Kind == RoleUse && !n.Role.isDependency {
			roles = append(roles, n.Role)
		}
	}
	return roles
}

func handlersOf(roles []*Role) (handlers [][]*Node) {
	for _, role := range roles {
		handlers = append(handlers, handlersOf(role.Dependencies)...)
		handlers = append(handlers, handlerGroups(role.handlers)...)
	}
	return handlers
}

// handlerGroups flattens a list of handlers into a group for each block, and one for each stretch between blocks.
// Of two with one name the first in a group wins, but the last group.
func handlerGroups(nodes []*Node) (groups [][]*Node) {
	for i, n := range nodes {
		if i == 0 || n.Kind == Block || nodes[i-1].Kind == Block {
			groups = append(groups, nil)
		}
		handlers := []*Node{n}
		if n.Holds() {
			handlers = slices.Concat(handlerGroups(n.Tasks)...)
		}
		last := len(groups) - 1
		groups[last] = append(groups[last], handlers...)
	}
	return groups
}

package playbook

// Where one role imports another, Ansible makes the inner one's handlers before the outer one has its place. So they get no keyword
// from the task that brought in the outer role, and neither keywords nor variables from the blocks around that task.

// Sees reports whether a node inherits from one of the nodes that it lies in.
func (n *Node) Sees(outer *Node) bool {
	if !n.IsHandler || n.Role == nil || n.Role.importer == nil {
		return true
	}
	return outer.Kind == Root || outer != n.Role.importer && outer.Within(n.Role.importer)
}

// keepSeenKeywords drops what the holder of a role's handlers does not inherit. The keywords on a listed role always reach them.
func (n *Node) keepSeenKeywords() {
	inherited := *n
	clear(n.keywords[:])
	for key := range Keys() {
		for s := range inherited.Settings(key) {
			if s.From.Kind == RoleUse || n.Sees(s.From) {
				n.set(*s)
			}
		}
	}
}

// importingRole gives the use of the role whose own files import a node's role, or nil.
func (n *Node) importingRole() *Node {
	isImported := false
	for at := range n.Lineage() {
		switch {
		case at.Kind == Included:
			return nil
		case at.Kind == Import:
			isImported = true
		case at.Kind == RoleUse && isImported:
			return at
		}
	}
	return nil
}

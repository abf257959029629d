package playbook

// Ansible reads a role's files before it gives the role its place in the play. This file has what follows from that.

// AsFirstRead gives a node with only the variables that the name in its import may use. In a role's own files those are the play's,
// the role's, and the ones on the task that brings the role in.
func (n *Node) AsFirstRead() *Node {
	if n.Role == nil || n.Kind == Included {
		return n
	}
	alone := *n
	if n.Kind != RoleUse {
		alone.Parent = n.Parent.AsFirstRead()
		alone.Role = alone.Parent.Role
		return &alone
	}
	alone.Role = new(*n.Role)
	alone.Role.Parent = nil
	alone.Parent = n.Play.Root.child(Import, n.Pos)
	switch caller := n.Parent; caller.Kind {
	case Import:
		alone.Parent.Vars = caller.Vars
	case Included:
		alone.Parent.Vars = caller.Parent.Vars
		alone.Parent.Params = caller.Params
	}
	return &alone
}

// Sees reports whether a node inherits from one of the nodes that it lies in. Where one role imports another, the inner one's handlers
// get neither keywords nor variables from the task that brought in the outer role, or from what is around it. That task's variables
// reach them only as the outer role's own, below its files.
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

package playbook

import (
	"slices"

	"playhead/templating"
)

// This file makes plays and tasks that no file has, for an undo.

// routeKeys are the keywords that a handler takes from around the include which brought it in.
var routeKeys = []Key{
	Become, BecomeUser, BecomeMethod, BecomeExe, BecomeFlags, RemoteUser, Connection, Port, DelegateTo, DelegateFacts, RunOnce, Environment, NoLog,
}

// RoleInclude finds what the nearest include_role around a node has brought in, or gives nil. It also gives a task that
// brings the same role in at the top of the play, with the variables and keywords that were around it.
func (n *Node) RoleInclude() (included *Node, task *templating.Dict) {
	for at := range n.Lineage() {
		if at.Kind == Included && at.Parent.Kind == IncludeRole {
			included = at
			break
		}
	}
	if included == nil {
		return nil, nil
	}
	vars, apply := templating.NewDict(), templating.NewDict()
	for _, at := range slices.Backward(slices.Collect(included.Lineage())) {
		overlay(vars, at.Vars)
		overlay(vars, at.Params)
	}
	for _, key := range routeKeys {
		if s := included.Get(key); s != nil && s.From.Kind != Root {
			apply.Set(key.String(), s.Value)
		}
	}
	role := included.Tasks[0].Role
	args := templating.DictOf("name", role.Name, "apply", apply, "public", role.Public)
	if role.Collection == "" && role.Parent != nil { // it may have been found beside that one
		args.Set("name", role.Path)
	}
	for _, part := range roleParts {
		if file := included.Parent.Args.Value(part + "_from"); file != nil && !templating.IsTemplate(file) {
			args.Set(part+"_from", file)
		}
	}
	return included, templating.DictOf("include_role", args, "vars", vars)
}

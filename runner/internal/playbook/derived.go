package playbook

import (
	"slices"
	"strings"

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
		Overlay(vars, at.Vars)
		Overlay(vars, at.Params)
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

// EmptyPlay has no variables, tasks or handlers.
func EmptyPlay(dir string) *Play {
	p := &Play{Dir: dir}
	p.Root = &Node{Kind: Root, Play: p, entry: templating.NewDict()}
	return p
}

// ForHosts gives a play with the same variables and handlers and no tasks, which takes some hosts as one batch.
func (p *Play) ForHosts(name string, hosts []string) *Play {
	derived := &Play{Dir: p.Dir, Vars: slices.Clip(p.Vars), Roles: slices.Clip(p.Roles), Handlers: slices.Clip(p.Handlers)}
	root := *p.Root
	root.Name, root.Play, root.entry = name, derived, p.Root.entry.Clone()
	for _, option := range []string{"serial", "order", "max_fail_percentage"} {
		root.entry.Delete(option)
	}
	root.entry.Set("hosts", strings.Join(hosts, ",")+",")
	root.entry.Set("gather_facts", false)
	root.entry.Set("strategy", "linear")
	derived.Root = &root
	derived.Gather = derived.gather()
	for i := range derived.Sections {
		derived.Sections[i].Flush = root.child(Flush, root.Pos)
	}
	return derived
}

// AddTask appends a task that has no arguments, and takes no keyword from its play.
func (p *Play) AddTask(name string, module Module, pos templating.Pos, notify []string) *Node {
	n := &Node{Kind: Task, Name: name, Pos: pos, EndLine: pos.Line, Parent: p.Root, Play: p, Action: module.Name, Module: module}
	n.Args, n.entry = templating.NewDict(), templating.DictOf("name", name)
	if notify != nil {
		var names []any
		for _, name := range notify {
			names = append(names, name)
		}
		n.set(Setting{Key: Notify, Value: names, Pos: pos, From: n})
	}
	p.Sections[1].Tasks = append(p.Sections[1].Tasks, n)
	return n
}

// AdoptRole gives a play the handlers and variables that a task from RoleInclude brings in, and none of its tasks.
func (l *Loader) AdoptRole(p *Play, task *templating.Dict) error {
	include, err := l.node(task, p.Root)
	if err != nil {
		return err
	}
	included, err := l.Include(include, include.Args, nil)
	if err != nil {
		return err
	}
	roles, handlers := Brings([]*Node{included})
	p.Roles = append(p.Roles, roles...)
	p.Handlers = append(p.Handlers, handlers...)
	return nil
}

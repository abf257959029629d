package playbook

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"playhead/runner/lib/fqcn"
	"playhead/templating"
)

// statements are written like modules, but shape the play.
var statements = []string{"meta", "include", "include_tasks", "import_tasks", "include_role", "import_role"}

// MetaTraits is what must be known of an action of `meta` before it is done.
type MetaTraits struct {
	EachHost bool // it asks each host's condition, and not only the first host's
	Ends     bool // hosts may not reach the tasks after it
	// Unconditional says that it ignores `when`.
	Unconditional bool
}

var roleOptions = []string{
	"name", "role", "tasks_from", "vars_from", "defaults_from", "handlers_from",
	"allow_duplicates", "public", "rolespec_validate",
}

// shape gives a parsed task its kind and its keywords, and unfolds it if it is an import.
func (l *Loader) shape(n *Node, settings []Setting) error {
	statement := fqcn.Short(n.Action)
	if statement == "include" {
		return l.bareInclude(n, settings)
	}
	for _, s := range settings {
		if (statement == "include_tasks" || statement == "include_role") && keywords[s.Key].where&onInclude == 0 && s.Value != nil {
			l.Notice(s.Pos, statement+" does not take '"+s.Key.String()+"', so it is applied to the included tasks; "+
				"today it is written under 'apply:'")
			n.pushed = append(n.pushed, &s)
			continue
		}
		n.set(s)
	}
	if slices.Contains(statements, statement) {
		n.Module = Module{Name: statement, Hostless: true}
	}
	switch statement {
	case "meta":
		n.Kind = Meta
		if n.Loop != nil {
			l.Notice(n.Loop.Pos, "meta does not loop, so it is done once")
			n.Loop = nil
		}
		if register := n.Get(Register); register != nil {
			l.Notice(register.Pos, "meta has no result, so nothing is registered")
			n.keywords[Register] = nil
		}
		action := n.MetaAction()
		var known bool
		if n.Meta, known = l.MetaActions[action]; !known {
			return errorAt(n, n.Pos, "meta cannot do '"+action+"'").suggest(action, slices.Sorted(maps.Keys(l.MetaActions))).missing()
		}
		if when := n.Get(When); when != nil && n.Meta.Unconditional {
			l.Notice(n.Pos, "meta: "+action+" takes no condition, so it is done whatever 'when' says")
			n.keywords[When] = nil
		}
		if n.IsHandler && action == "end_role" {
			return errorAt(n, n.Pos, action+" cannot be used as a handler")
		}
		if action == "end_role" && n.Role == nil {
			return errorAt(n, n.Pos, "end_role can only be used inside a role")
		}
	case "include_tasks":
		n.Kind = IncludeTasks
		return n.checkOptions(RawParams, "file", "apply")
	case "include_role":
		n.Kind = IncludeRole
		return n.checkRoleOptions("apply", "rescuable")
	case "import_tasks":
		if err := n.checkOptions(RawParams, "file"); err != nil {
			return err
		}
		return l.importTasks(n)
	case "import_role":
		if err := n.checkRoleOptions(); err != nil {
			return err
		}
		return l.importRole(n)
	}
	return nil
}

// MetaAction is what a meta task does.
func (n *Node) MetaAction() string {
	return strings.TrimSpace(templating.Str(n.Args.Value(RawParams)))
}

// bareInclude reads `include: FILE k=v`, which Ansible has dropped. Its keywords reach its tasks either way.
func (l *Loader) bareInclude(n *Node, settings []Setting) error {
	vars := templating.NewDict()
	Overlay(vars, n.Vars)
	Overlay(vars, n.Args)
	vars.Delete(RawParams)
	n.Vars = vars
	file := n.Args.Value(RawParams)
	if file == nil {
		return errorAt(n, n.Pos, "the include names no file")
	}
	n.Args = templating.DictOf(RawParams, file)
	if n.Loop == nil && !templating.IsTemplate(file) {
		l.Notice(n.Pos, "a bare 'include' is an older form; today this one is 'import_tasks', with its variables under 'vars:'")
		for _, s := range settings {
			n.set(s)
		}
		return l.importTasks(n)
	}
	l.Notice(n.Pos, "a bare 'include' is an older form; today this one is 'include_tasks', with its keywords under 'apply:'")
	n.Kind, n.Module = IncludeTasks, Module{Name: "include_tasks", Hostless: true}
	for _, s := range settings {
		if keywords[s.Key].where&onInclude != 0 {
			n.set(s)
		}
		if s.Key != When && s.Key != Register {
			n.pushed = append(n.pushed, &s)
		}
	}
	return nil
}

func (n *Node) checkOptions(known ...string) error {
	for key := range n.Args.All() {
		if name := templating.Str(key); !slices.Contains(known, name) {
			return errorAt(n, n.Pos, n.Action+" has no option '"+name+"'").hint("variables go under 'vars:'").suggest(name, known)
		}
	}
	if apply, ok := n.Args.Get("apply"); ok {
		if _, ok := apply.(*templating.Dict); !ok {
			return errorAt(n, n.Args.KeyPos("apply"), "apply must be a dictionary of keywords")
		}
	}
	if !has(n.Args, RawParams) && !has(n.Args, "file") && n.roleArg() == nil && n.MoreArgs == nil {
		return errorAt(n, n.Pos, n.Action+" is not told what to bring in")
	}
	return nil
}

func (n *Node) checkRoleOptions(more ...string) error {
	if has(n.Args, RawParams) {
		return errorAt(n, n.Pos, n.Action+" needs the role under 'name'")
	}
	return n.checkOptions(append(more, roleOptions...)...)
}

func (n *Node) roleArg() any { return First(n.Args, "name", "role") }

// staticArgs renders the arguments of an import, which happens before there is any host.
func (l *Loader) staticArgs(n *Node) (*templating.Dict, error) {
	if n.Loop != nil {
		return nil, errorAt(n, n.Loop.Pos, n.Action+" cannot loop").hint("use " + strings.Replace(n.Action, "import_", "include_", 1))
	}
	args, err := l.Render(n.Args, n)
	if err != nil {
		return nil, wrap(n, n.Pos, err).hint("an import is read before the run, so it cannot use facts or inventory variables; an include can")
	}
	return args.(*templating.Dict), nil
}

func (l *Loader) importTasks(n *Node) error {
	args, err := l.staticArgs(n)
	if err != nil {
		return err
	}
	name := fileNamed(args)
	n.Kind = Import
	n.namedDirectory = filepath.Dir(name)
	if n.Name == nil {
		n.Name = name
	}
	n.Tasks, err = l.taskFile(l.disk.findTasks(name, n), n)
	return err
}

func (l *Loader) importRole(n *Node) error {
	args, err := l.staticArgs(n)
	if err != nil {
		return err
	}
	n.Kind = Import
	use, err := l.useRole(l.roleRequest(n, args, !l.PrivateRoleVars), n)
	if err != nil {
		return err
	}
	use.Role.Passed = []*templating.Dict{n.Vars}
	n.Tasks = []*Node{use}
	return nil
}

func (l *Loader) roleRequest(n *Node, args *templating.Dict, public bool) roleRequest {
	flag := func(name string, otherwise bool) bool {
		if b, ok := templating.Bool(args.Value(name)); ok {
			return b
		}
		return otherwise
	}
	request := roleRequest{
		name: templating.Str(First(args, "name", "role")), pos: n.Pos, fromTask: true, from: map[string]string{},
		identity: templating.Repr(inKeyOrder(n.Vars)), collections: n.Collections(),
		duplicates: flag("allow_duplicates", true), public: flag("public", public), unchecked: !flag("rolespec_validate", true),
	}
	for _, part := range roleParts {
		if file := args.Value(part + "_from"); file != nil {
			request.from[part] = cmp.Or(templating.Str(file), ".") // an empty name is the directory itself, and not main
		}
	}
	return request
}

// Target names what an include brings in, given its rendered arguments: a file's path, or a role.
func (n *Node) Target(args *templating.Dict) string {
	if n.Kind == IncludeRole {
		return templating.Str(First(args, "name", "role"))
	}
	return disk(nil).findTasks(fileNamed(args), n)
}

func fileNamed(args *templating.Dict) string {
	return strings.TrimSpace(templating.Str(First(args, RawParams, "file")))
}

// Include loads what an include brings in. params holds the loop's variables, if it loops.
// The caller adopts the roles and handlers that come with it: see Brings.
func (l *Loader) Include(include *Node, args, params *templating.Dict) (*Node, error) {
	n := include.child(Included, include.Pos)
	n.Name, n.Params = include.Target(args), params
	n.keywords = include.Parent.keywords // the include's own keywords stay with it
	for _, s := range include.pushed {
		n.set(*s)
	}
	if apply := include.applied(args); apply != nil {
		name := n.Name
		if err := l.setKeywords(n, apply, onBlock, "apply", "name", "vars"); err != nil {
			return nil, err
		}
		n.Name = name
	}
	if include.Kind == IncludeTasks {
		n.namedDirectory = filepath.Dir(fileNamed(args))
		var err error
		n.Tasks, err = l.taskFile(templating.Str(n.Name), n)
		return n, err
	}
	request := l.roleRequest(include, args, false)
	if params.Len() > 0 {
		request.identity += templating.Repr(inKeyOrder(params))
	}
	use, err := l.useRole(request, n)
	if problem, ok := errors.AsType[*Error](err); ok && args.Value("rescuable") != nil {
		problem.NotFound, _ = templating.Bool(args.Value("rescuable"))
	}
	if err != nil {
		return nil, err
	}
	use.Role.Passed = []*templating.Dict{include.Vars, params}
	n.Tasks = []*Node{use}
	return n, nil
}

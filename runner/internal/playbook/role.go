package playbook

import (
	"cmp"
	"fmt"
	"io/fs"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"playhead/runner/lib/shlex"
	"playhead/runner/lib/tilde"
	"playhead/templating"
)

// Role is one use of a role.
type Role struct {
	Name       string // as it is shown, with its collection
	ShortName  string
	Collection string
	Path       string

	Defaults, Vars []*templating.Dict // one for each file, the last winning
	Given          *templating.Dict   // `vars:` where the role is listed
	Passed         []*templating.Dict // `vars:` and the loop's variables of the task that brings the role in
	Params         *templating.Dict

	Dependencies []*Role
	Parent       *Role // the role that depends on this one, or includes it
	Public       bool  // its defaults and variables are seen by the whole play

	// Uses with one Identity run once for each host and play, unless they allow duplicates.
	Identity        string
	AllowDuplicates bool

	isDependency bool
	collections  []string
	handlers     []*Node
	importer     *Node // the use of the role whose files import this one
}

var (
	roleParts      = []string{"tasks", "vars", "defaults", "handlers"}
	yamlExtensions = []string{".yml", ".yaml", ".json", ""}
)

// roleRequest says which role to use, and how.
type roleRequest struct {
	name       string
	pos        templating.Pos
	entry      *templating.Dict  // where it is listed with keywords and parameters
	from       map[string]string // a file for a part, in place of main
	identity   string
	fromTask   bool // by import_role or include_role
	duplicates bool
	public     bool
	unchecked  bool
	dependency bool
	// collections is where a short name is looked for, before any directory.
	collections []string
}

// listedRoles loads a play's `roles` or a role's `dependencies`.
func (l *Loader) listedRoles(v any, parent *Node, pos templating.Pos) ([]*Node, error) {
	list, ok := v.([]any)
	if !ok && templating.Truth(v) {
		return nil, errorAt(parent, pos, "roles must be a list, not a "+templating.TypeName(v)).hint("start each role with '- '")
	}
	var uses []*Node
	for _, item := range list {
		request := roleRequest{pos: pos, public: !l.PrivateRoleVars, dependency: parent.Kind == RoleUse}
		request.collections = parent.collectionsOfListed()
		name := item
		switch item := item.(type) {
		case *templating.Dict:
			request.entry, request.pos = item, item.Pos()
			name = First(item, "role", "name")
			if source := item.Value("src"); name == nil && source != nil {
				name = nameInSource(source)
			}
		case *templating.Text:
			request.pos = item.Pos()
		}
		if name == nil {
			return nil, errorAt(parent, request.pos, "the entry names no role").hint("add 'role: NAME'")
		}
		rendered, err := l.Render(name, parent.Play.Root)
		if err != nil {
			return nil, wrap(parent, request.pos, err)
		}
		request.name = templating.Str(rendered)
		use, err := l.useRole(request, parent)
		if err != nil {
			return nil, err
		}
		uses = append(uses, use)
	}
	return uses, nil
}

// nameInSource gives the name under which ansible-galaxy installs a role that is known only by its src.
func nameInSource(source any) any {
	address := templating.Str(source)
	if !strings.Contains(address, "://") && !strings.Contains(address, "@") {
		return source
	}
	name := strings.TrimSuffix(filepath.Base(address), ".git")
	name = strings.TrimSuffix(name, ".tar.gz")
	name, _, _ = strings.Cut(name, ",")
	return name
}

// collectionsOfListed gives the collections for the roles that a play or a role lists. As in Ansible, the `collections`
// in a role's meta file does not count for its dependencies.
func (n *Node) collectionsOfListed() []string {
	if n.Kind != RoleUse {
		return n.Collections()
	}
	var names []string
	if own := cmp.Or(n.Role.Collection, n.Play.collection); own != "" {
		names = append(names, own)
	}
	if s := n.Get(Collections); s != nil && s.From == n {
		names = append(names, Texts(s.Value)...)
	}
	return names
}

func (l *Loader) useRole(request roleRequest, parent *Node) (*Node, error) {
	role, err := l.findRole(request, parent)
	if err != nil {
		return nil, err
	}
	if real, err := filepath.EvalSymlinks(role.Path); err == nil {
		role.Path = real
	}
	l.Enter(role.Path)
	role.Parent, role.Public, role.isDependency = parent.Role, request.public, request.dependency
	for outer := role; outer.isDependency; {
		outer = outer.Parent
		if outer.Path == role.Path {
			return nil, errorAt(parent, request.pos, "the role '"+role.Name+"' depends on itself").missing()
		}
	}
	n := parent.child(RoleUse, request.pos)
	n.Role, n.Name, n.lines = role, role.Name, []int{request.pos.Line}
	if err := l.admit(n); err != nil {
		return nil, err
	}
	if err := l.roleEntry(n, request.entry); err != nil {
		return nil, err
	}
	given := []any{role.Params, List(request.entry.Value("when")), List(splitTags(request.entry.Value("tags"))), role.Given}
	role.Identity = fmt.Sprint(role.Path, " ", role.ShortName, request.from, request.fromTask, request.identity, templating.Repr(inKeyOrder(given)))
	if role.Defaults, err = l.roleVars(n, "defaults", request.from["defaults"]); err != nil {
		return nil, err
	}
	if role.Vars, err = l.roleVars(n, "vars", request.from["vars"]); err != nil {
		return nil, err
	}
	if request.fromTask && !n.isIncluded() {
		n.Play.Roles = append(n.Play.Roles, role) // so that later imports see its variables
	}
	return n, l.roleBody(n, request)
}

func (n *Node) isIncluded() bool {
	for at := range n.Lineage() {
		if at.Kind == Included {
			return true
		}
	}
	return false
}

// roleEntry sorts the keys of a listed role into keywords and parameters.
func (l *Loader) roleEntry(n *Node, entry *templating.Dict) error {
	if entry == nil {
		return nil
	}
	l.locate(n, entry)
	own := []string{"role", "name", "vars"}
	n.Role.Params = templating.NewDict()
	for key, value := range entry.All() {
		name := templating.Str(key)
		if _, isKeyword := keyNamed(name, onRole); !isKeyword && !slices.Contains(own, name) {
			n.Role.Params.SetAt(key, value, entry.KeyPos(key))
			own = append(own, name)
		}
	}
	err := l.setKeywords(n, entry, onRole, "a role", own...)
	n.Name, n.Role.Given, n.Vars = n.Role.Name, n.Vars, nil
	n.yieldToCaller()
	return err
}

// yieldToCaller lets the keywords that reach an import_role or an include_role, even from the play, outrank those on a
// dependency of its role, as in Ansible. The keywords that add up still do.
func (n *Node) yieldToCaller() {
	top := n
	for top.Role.isDependency {
		top = top.Parent
	}
	if top.Parent.Kind != Import && top.Parent.Kind != Included {
		return
	}
	for key, outer := range top.keywords {
		switch {
		case outer == nil || outer == n.keywords[key] || outer.Key == When || outer.Key == Tags || outer.Key == Collections:
		case outer.Key.addsUp():
			for s := range top.Settings(outer.Key) {
				n.set(*s)
			}
		default:
			n.keywords[key] = outer
		}
	}
}

func (l *Loader) roleBody(n *Node, request roleRequest) error {
	role := n.Role
	meta, err := l.roleMeta(n, "main")
	if err != nil {
		return err
	}
	role.AllowDuplicates, _ = templating.Bool(meta.Value("allow_duplicates"))
	if request.fromTask {
		role.AllowDuplicates = request.duplicates
	}
	role.collections = append(role.collections, Texts(meta.Value("collections"))...)
	if n.Tasks, err = l.listedRoles(meta.Value("dependencies"), n, meta.KeyPos("dependencies")); err != nil {
		return err
	}
	for _, use := range n.Tasks {
		role.Dependencies = append(role.Dependencies, use.Role)
	}
	if !request.unchecked {
		if err := l.checkArguments(n, meta, request.from["tasks"]); err != nil {
			return err
		}
	}
	tasks, err := l.roleTasks(n, "tasks", request.from["tasks"])
	if err != nil {
		return err
	}
	n.Tasks = append(n.Tasks, tasks...)

	holder := *n
	holder.IsHandler, holder.Tasks, holder.lines = true, nil, nil
	if role.importer = n.importingRole(); role.importer != nil {
		holder.keepSeenKeywords()
	}
	role.handlers, err = l.roleTasks(&holder, "handlers", request.from["handlers"])
	return err
}

func (l *Loader) roleMeta(n *Node, name string) (*templating.Dict, error) {
	path := l.disk.withExtension(filepath.Join(n.Role.Path, "meta", name))
	if path == "" {
		return nil, nil
	}
	return l.Vars(path, n, n.Pos)
}

// checkArguments adds the task that holds a role's variables to its argument_specs.
func (l *Loader) checkArguments(n *Node, meta *templating.Dict, entry string) error {
	own, err := l.roleMeta(n, "argument_specs")
	if err != nil {
		return err
	}
	entry = cmp.Or(entry, "main")
	specs, _ := cmp.Or(own, meta).Value("argument_specs").(*templating.Dict)
	spec, _ := specs.Value(entry).(*templating.Dict)
	if spec.Len() == 0 {
		return nil
	}
	title := "Validating arguments against arg spec '" + entry + "'"
	if about := spec.Value("short_description"); about != nil {
		title += " - " + templating.Str(about)
	}
	context := templating.DictOf("type", "role", "name", n.Role.ShortName, "argument_spec_name", entry, "path", n.Role.Path)
	check := validation(n, title, spec, context)
	if n.Role.Params != nil {
		check.Args.Set("provided_arguments", n.Role.Params)
	}
	n.Tasks = append(n.Tasks, check)
	return nil
}

func validation(parent *Node, title string, spec, context *templating.Dict) *Node {
	n := parent.child(Task, spec.Pos())
	n.Name, n.Action, n.Module = title, "validate_argument_spec", Module{Name: "validate_argument_spec", Hostless: true}
	options, ok := spec.Value("options").(*templating.Dict)
	if !ok {
		options = templating.NewDict()
	}
	n.Args, n.Literal = templating.NewDict(), templating.DictOf("argument_spec", options, "validate_args_context", context)
	n.set(Setting{Key: Tags, Value: "always", From: n})
	return n
}

func (l *Loader) roleTasks(n *Node, part, from string) ([]*Node, error) {
	path, err := l.rolePart(n, part, from)
	if path == "" || l.disk.isDir(path) {
		return nil, err
	}
	return l.taskFile(path, n)
}

func (l *Loader) roleVars(n *Node, part, from string) ([]*templating.Dict, error) {
	root, err := l.rolePart(n, part, from)
	if root == "" {
		return nil, err
	}
	if l.disk.isFile(root) {
		vars, err := l.Vars(root, n, n.Pos)
		return []*templating.Dict{vars}, err
	}
	var layers []*templating.Dict
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != root && filepath.Ext(path) != "" { // which a hidden one has too
			return fs.SkipDir
		}
		if err != nil || entry.IsDir() || strings.HasPrefix(entry.Name(), ".") || strings.HasSuffix(path, "~") ||
			path != root && !slices.Contains(yamlExtensions, filepath.Ext(path)) {
			return err
		}
		vars, err := l.Vars(path, n, n.Pos)
		layers = append(layers, vars)
		return err
	})
	return layers, err
}

// rolePart finds a part's main file or directory, or the one that a *_from option names. It gives "" if there is none.
func (l *Loader) rolePart(n *Node, part, from string) (string, error) {
	dir := filepath.Join(n.Role.Path, part)
	if from == "" {
		return l.disk.withExtension(filepath.Join(dir, "main")), nil
	}
	base := filepath.Join(dir, from)
	if inside, err := filepath.Rel(n.Role.Path, base); err != nil || !filepath.IsLocal(inside) {
		return "", errorAt(n, n.Pos, part+"_from must stay inside the role, and '"+from+"' does not")
	}
	takesDirectory := part == "vars" || part == "defaults"
	if l.disk.isFile(base) || takesDirectory && l.disk.isDir(base) { // the name as it is written comes first
		return base, nil
	}
	if path := l.disk.withExtension(base); path != "" && (takesDirectory || l.disk.isFile(path)) {
		return path, nil
	}
	if !l.disk.isDir(dir) {
		l.Notice(n.Pos, "the role '"+n.Role.Name+"' has no directory '"+part+"', so "+part+"_from is ignored, as in Ansible")
		return "", nil
	}
	return "", errorAt(n, n.Pos, "the role '"+n.Role.Name+"' has no "+part+"/"+from).suggest(from, entries(dir))
}

func (l *Loader) findRole(request roleRequest, at *Node) (*Role, error) {
	name := request.name
	candidates := []string{name}
	for _, collection := range request.collections {
		candidates = append(candidates, collection+"."+name)
	}
	for _, full := range candidates {
		if path, collection, short := l.inCollection(full, "roles", at.Play.Dir); path != "" {
			return &Role{Name: full, ShortName: short, Collection: collection, Path: path, collections: []string{collection}}, nil
		}
	}
	dirs := append([]string{filepath.Join(at.Play.Dir, "roles")}, l.RolesPath...)
	if request.dependency {
		dirs = append(dirs, filepath.Dir(at.Role.Path))
	}
	dirs = append(dirs, at.Play.Dir)
	for _, dir := range dirs {
		path := tilde.Expand(name)
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		if name != "" && l.disk.isDir(path) {
			return &Role{Name: name, ShortName: name, Path: filepath.Clean(path)}, nil
		}
	}
	if path, err := filepath.Abs(name); err == nil && name != "" && l.disk.isDir(path) {
		return &Role{Name: filepath.Base(path), ShortName: filepath.Base(path), Path: path}, nil
	}
	problem := errorAt(at, request.pos, "there is no role named '"+name+"'").missing()
	if file := requiredIn(name, at.Play.Dir); file != "" {
		return nil, problem.hint("it is in " + file + "; install it with: ansible-galaxy install -r " + shlex.Quote(file))
	}
	var known []string
	for _, dir := range dirs {
		known = append(known, entries(dir)...)
	}
	return nil, problem.hint("looked in "+strings.Join(dirs, ", ")).suggest(name, known)
}

// inCollection finds NAMESPACE.COLLECTION.NAME under a directory, such as roles, of an installed collection.
func (l *Loader) inCollection(full, directory, playbookDir string) (path, collection, name string) {
	parts := strings.Split(full, ".")
	if len(parts) < 3 || strings.Contains(full, "/") {
		return "", "", ""
	}
	collection, name = parts[0]+"."+parts[1], strings.Join(parts[2:], ".")
	for root := range l.collectionRoots(playbookDir) {
		dir := filepath.Join(CollectionDir(root, collection), directory)
		for _, relative := range []string{filepath.Join(parts[2:]...), name} {
			if path = l.disk.withExtension(filepath.Join(dir, relative)); path != "" {
				return path, collection, name
			}
		}
	}
	return "", "", ""
}

// CollectionDir is where NAMESPACE.COLLECTION would be under an entry of collections_path.
func CollectionDir(root, collection string) string {
	if filepath.Base(root) != "ansible_collections" {
		root = filepath.Join(root, "ansible_collections")
	}
	return filepath.Join(root, strings.Replace(collection, ".", "/", 1))
}

func (l *Loader) collectionRoots(playbookDir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, root := range append([]string{filepath.Join(playbookDir, "collections")}, l.CollectionsPath...) {
			if !yield(root) {
				return
			}
		}
		if l.PythonCollections != nil && l.PythonCollections() != "" {
			yield(l.PythonCollections())
		}
	}
}

package playbook

import (
	"path/filepath"
	"slices"
	"strings"

	"playhead/runner/lib/fqcn"
	"playhead/runner/lib/tilde"
	"playhead/templating"
)

// Playbook is one file named on the command line, with its imports spliced in.
type Playbook struct {
	Path  string // as given
	Dir   string
	Plays []*Play
}

// Play is a list of tasks for a pattern of hosts.
type Play struct {
	Root *Node // holds the keywords that every task inherits
	Dir  string

	Vars     []*templating.Dict // the play's own, then those of each import around it
	Prompts  []*templating.Dict
	Roles    []*Role // listed or imported
	Handlers [][]*Node

	Gather *Node
	// EmptyCheck is the task that Ansible runs in Gather's place where tags leave that out. It only adds an ok to the recap.
	EmptyCheck *Node
	Sections   [3]Section // pre_tasks; roles and tasks; post_tasks

	collection string // the one that its playbook belongs to, if any
}

// Section is a list of tasks, after which notified handlers run.
type Section struct {
	Tasks []*Node
	Flush *Node
}

var playKeys = []string{
	"name", "hosts", "vars", "vars_files", "vars_prompt", "roles", "pre_tasks", "tasks", "post_tasks", "handlers",
	"gather_facts", "gather_subset", "gather_timeout", "fact_path", "force_handlers", "max_fail_percentage",
	"order", "serial", "strategy", "user", "validate_argspec",
}

var promptKeys = []string{"name", "prompt", "default", "private", "confirm", "encrypt", "salt_size", "salt", "unsafe"}

// Option returns one of the keywords that only a play takes, unrendered, or nil.
func (p *Play) Option(name string) (any, templating.Pos) {
	return p.Root.entry.Value(name), p.Root.entry.KeyPos(name)
}

// Nodes lists the play's tasks and flushes in order.
func (p *Play) Nodes() []*Node {
	var nodes []*Node
	for _, section := range p.Sections {
		nodes = append(append(nodes, section.Tasks...), section.Flush)
	}
	return nodes
}

// Load reads a playbook, by its path or by its name in a collection.
func (l *Loader) Load(path string) (*Playbook, error) {
	full, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	l.disk = disk{}
	defer func() { l.disk = nil }()
	full, collection := l.findPlaybook(path, full, ".")
	l.CollectionsPath = append([]string{filepath.Join(filepath.Dir(full), "collections")}, l.CollectionsPath...)
	plays, err := l.plays(full, collection, nil, 0)
	if err == nil && len(plays) == 0 {
		err = errorAt(nil, templating.Pos{File: full}, "the playbook has no plays").hint("a play starts with '- hosts: PATTERN'")
	}
	return &Playbook{Path: path, Dir: filepath.Dir(full), Plays: plays}, err
}

func (l *Loader) findPlaybook(name, path, dir string) (found, collection string) {
	if !l.disk.isFile(path) {
		dir, _ = filepath.Abs(dir)
		if found, collection, _ := l.inCollection(name, "playbooks", dir); found != "" {
			return found, collection
		}
	}
	// One that lies in a collection belongs to it, however it is named.
	if _, inside, ok := strings.Cut(path, "/ansible_collections/"); ok {
		if parts := strings.Split(inside, "/"); len(parts) > 3 && parts[2] == "playbooks" {
			return path, parts[0] + "." + parts[1]
		}
	}
	return path, ""
}

// plays loads a file of plays. imports is the chain of import_playbook entries that led to it.
func (l *Loader) plays(path, collection string, imports []*templating.Dict, depth int) ([]*Play, error) {
	var from templating.Pos
	if len(imports) > 0 {
		from = imports[len(imports)-1].Pos()
	}
	if depth > 100 {
		return nil, errorAt(nil, from, "playbooks import each other more than 100 deep").hint("one probably imports itself")
	}
	f, err := l.file(path, nil, from)
	if err != nil {
		return nil, err
	}
	list, ok := f.doc.([]any)
	if !ok {
		what := "empty"
		if f.doc != nil {
			what = "a " + templating.TypeName(f.doc)
		}
		return nil, errorAt(nil, templating.Pos{File: path, Line: 1}, "a playbook must be a list of plays, and this is "+what).
			hint("a play starts with '- hosts: PATTERN'")
	}
	l.Enter(filepath.Dir(path))
	var plays []*Play
	var nodes []*Node
	for _, item := range list {
		entry, ok := item.(*templating.Dict)
		if !ok {
			return nil, errorAt(nil, templating.Pos{File: path, Line: max(1, lastLine(item, path))}, "a play must be a dictionary, not a "+templating.TypeName(item))
		}
		p, err := l.startPlay(filepath.Dir(path), imports, entry)
		if err != nil {
			return nil, err
		}
		if key := importKey(entry); key != "" {
			imported, err := l.importPlaybook(p, key, append(slices.Clone(imports), entry), depth)
			if err != nil {
				return nil, err
			}
			plays = append(plays, imported...)
			continue
		}
		p.collection = collection
		if err := l.playBody(p); err != nil {
			return nil, err
		}
		plays, nodes = append(plays, p), slices.Concat(nodes, p.Nodes(), slices.Concat(p.Handlers...))
	}
	l.Read(path, f.text, nodes)
	return plays, nil
}

func importKey(entry *templating.Dict) string {
	for key := range entry.All() {
		if name := templating.Str(key); fqcn.Short(name) == "import_playbook" || name == "include" {
			return name
		}
	}
	return ""
}

// startPlay builds the nodes above a play's tasks: one for each import around it, and its own.
func (l *Loader) startPlay(dir string, imports []*templating.Dict, entry *templating.Dict) (*Play, error) {
	p := &Play{Dir: dir}
	for _, level := range append(slices.Clone(imports), entry) {
		n := &Node{Kind: Root, Pos: level.Pos(), Play: p}
		if p.Root != nil {
			n = p.Root.child(Root, level.Pos())
		}
		l.locate(n, level)
		p.Root = n
		var err error
		if key := importKey(level); key != "" {
			err = l.setKeywords(n, level, onPlaybook, "import_playbook", "name", "vars", key)
			l.dropPlaybookKeywords(n)
		} else {
			err = l.setKeywords(n, level, onPlay, "a play", playKeys...)
		}
		if err != nil {
			return nil, err
		}
		p.Vars, n.Vars = slices.Insert(p.Vars, 0, n.Vars), nil
	}
	// An import's variables beat the play's, and those of an inner import beat an outer one's.
	slices.Reverse(p.Vars[1:])
	return p, nil
}

// dropPlaybookKeywords takes off an import_playbook what Ansible accepts there, and does not hand down. no_log is kept, as
// it changes only what is shown.
func (l *Loader) dropPlaybookKeywords(n *Node) {
	for key, s := range n.keywords {
		if s != nil && s.Key != Tags && s.Key != When && s.Key != NoLog {
			l.Notice(s.Pos, "'"+s.Key.String()+"' does nothing on import_playbook; put it on the plays that are imported")
			n.keywords[key] = nil
		}
	}
}

// keepOutermostCondition leaves a task that opens a play only the `when` of the outermost import_playbook.
func (n *Node) keepOutermostCondition() {
	for s := range n.Settings(When) {
		n.keywords[When] = s
		return
	}
}

func (l *Loader) importPlaybook(p *Play, key string, imports []*templating.Dict, depth int) ([]*Play, error) {
	written, pos := p.Option(key)
	if key == "include" {
		l.Notice(pos, "a bare 'include' is an older form; today this one is 'import_playbook'")
	}
	rendered, err := l.Render(written, p.Root)
	if err != nil {
		return nil, wrap(nil, pos, err)
	}
	name, ok := templating.AsString(rendered)
	if name = strings.TrimSpace(name); !ok || name == "" {
		return nil, errorAt(nil, pos, key+" needs the name of a file")
	}
	path := tilde.Expand(name)
	if !filepath.IsAbs(path) {
		path = filepath.Join(p.Dir, path)
	}
	path, collection := l.findPlaybook(name, path, p.Dir)
	return l.plays(path, collection, imports, depth+1)
}

func (l *Loader) playBody(p *Play) error {
	root := p.Root
	if hosts, _ := p.Option("hosts"); len(List(hosts)) == 0 || templating.Str(hosts) == "" {
		return errorAt(root, root.Pos, "the play names no hosts").hint("add 'hosts: PATTERN'; a file of tasks is brought in by import_tasks")
	}
	if user, pos := p.Option("user"); user != nil {
		root.set(Setting{Key: RemoteUser, Value: user, Pos: pos, From: root})
	}
	if err := p.readPrompts(); err != nil {
		return err
	}
	p.Gather = p.gather()
	p.EmptyCheck = validation(root, "Validating arguments against arg spec None", templating.NewDict(), templating.NewDict())
	p.EmptyCheck.Pos = root.Pos
	p.EmptyCheck.keepOutermostCondition()

	listed, pos := p.Option("roles")
	roles, err := l.listedRoles(listed, root, pos)
	if err != nil {
		return err
	}
	for _, use := range roles {
		p.Roles = append(p.Roles, use.Role) // the play's imports see their variables, and the roles' own did not
	}
	for i, key := range []string{"pre_tasks", "tasks", "post_tasks"} {
		list, pos := p.Option(key)
		tasks, err := l.taskList(list, root, pos)
		if err != nil {
			return err
		}
		p.Sections[i] = Section{Tasks: tasks, Flush: root.child(Flush, root.Pos)}
	}
	if err := l.checkPlayArguments(p); err != nil {
		return err
	}

	holder := *root
	holder.IsHandler, holder.lines = true, nil
	holder.keywords[When] = nil // that of an import_playbook reaches only the handlers of roles
	list, pos := p.Option("handlers")
	own, err := l.taskList(list, &holder, pos)
	if err != nil {
		return err
	}
	p.orderRoles(roles, own)
	p.Sections[1].Tasks = append(roles, p.Sections[1].Tasks...)
	return nil
}

// orderRoles decides whose variables win, and in which order handlers run. Listed roles come first. Imported ones
// follow as Ansible reads them, which is post_tasks before tasks.
func (p *Play) orderRoles(uses, ownHandlers []*Node) {
	var listed, imported []*Role
	for _, use := range uses {
		listed = append(listed, use.Role)
		imported = append(imported, rolesIn(use.Tasks)...)
	}
	imported = append(imported, rolesIn(slices.Concat(p.Sections[0].Tasks, p.Sections[2].Tasks, p.Sections[1].Tasks))...)
	p.Roles = slices.Concat(listed, imported)
	p.Handlers = slices.Concat(handlersOf(listed), handlerGroups(ownHandlers), handlersOf(imported))
}

func (p *Play) readPrompts() error {
	prompts, pos := p.Option("vars_prompt")
	for _, item := range List(prompts) {
		prompt, ok := item.(*templating.Dict)
		if !ok || !has(prompt, "name") {
			return errorAt(p.Root, pos, "each entry of vars_prompt needs a 'name'")
		}
		if err := p.Root.checkKeys(prompt, "vars_prompt", promptKeys); err != nil {
			return err
		}
		p.Prompts = append(p.Prompts, prompt)
	}
	return nil
}

// OpensPlay reports whether a task is one that nobody wrote, and that runs before its play's own.
func (n *Node) OpensPlay() bool { return n == n.Play.Gather || n == n.Play.EmptyCheck }

func (p *Play) gather() *Node {
	n := p.Root.child(Task, p.Root.Pos)
	n.Name, n.Action, n.Module, n.Args = "Gathering Facts", "gather_facts", Module{Name: "setup"}, templating.NewDict()
	for _, option := range []string{"gather_subset", "gather_timeout", "fact_path"} {
		if v, pos := p.Option(option); v != nil {
			n.Args.SetAt(option, v, pos)
		}
	}
	n.keepOutermostCondition()
	if own := p.Root.Get(Tags); own == nil {
		n.set(Setting{Key: Tags, Value: "always", From: n})
	}
	return n
}

// checkPlayArguments adds the task that validate_argspec asks for. The specs are in PLAYBOOK.meta.yml.
func (l *Loader) checkPlayArguments(p *Play) error {
	wanted, pos := p.Option("validate_argspec")
	name, err := l.Render(wanted, p.Root)
	if err != nil {
		return wrap(p.Root, pos, err)
	}
	if on, isFlag := templating.Bool(name); name == nil || isFlag && !on {
		return nil
	} else if isFlag {
		name = p.Root.Name
	}
	base := strings.TrimSuffix(p.Root.Pos.File, filepath.Ext(p.Root.Pos.File)) + ".meta"
	path := l.disk.withExtension(base)
	if path == "" {
		return errorAt(p.Root, pos, "validate_argspec needs the file "+base+".yml")
	}
	meta, err := l.Vars(path, p.Root, pos)
	if err != nil {
		return err
	}
	specs, _ := meta.Value("argument_specs").(*templating.Dict)
	spec, ok := specs.Value(templating.Str(name)).(*templating.Dict)
	if !ok {
		return errorAt(p.Root, pos, path+" has no argument_specs named '"+templating.Str(name)+"'")
	}
	context := templating.DictOf("type", "play", "name", name, "argument_spec_name", name, "path", path)
	check := validation(p.Root, "Validating arguments against arg spec "+templating.Str(name), spec, context)
	check.keepOutermostCondition()
	p.Sections[0].Tasks = slices.Insert(p.Sections[0].Tasks, 0, check)
	return nil
}

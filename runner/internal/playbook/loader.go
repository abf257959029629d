package playbook

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"sync"
	"sync/atomic"

	"playhead/runner/lib/bounded"
	"playhead/templating"
)

// Limits on what a playbook may unfold to. All are far above real use.
const (
	maxDepth       = 3000    // levels of nodes; an include takes two
	maxNodes       = 1 << 21 // in one run
	maxStaticNodes = 1 << 18 // that one play, or one include, unfolds to at once
)

// Loader reads playbooks, and later the files that they include. It is safe for concurrent use.
type Loader struct {
	Vault           *templating.Vault
	RolesPath       []string
	CollectionsPath []string
	PrivateRoleVars bool
	// SpareUnknown skips what is not a keyword of a task, with a notice.
	SpareUnknown bool
	// Duplicate is templating.Reader's.
	Duplicate func(at templating.Pos, key string) error

	// MetaActions is what `meta` can do.
	MetaActions map[string]MetaTraits
	// Resolve finds a module. It returns ErrNoModule, maybe wrapped, if there is none of that name.
	Resolve func(name string, at *Node) (Module, error)
	// ModuleNames lists the native modules, for suggestions.
	ModuleNames func() []string
	// PythonCollections gives the last place to look for a collection, or "". It may be nil.
	PythonCollections func() string
	// Enter is told of the directory of each playbook and role before its tasks are read, since it may hold modules.
	Enter func(dir string)
	// Render fills in a template with the variables that are known without a host.
	Render func(v any, at *Node) (any, error)
	// Preview is Render with no effects: it fails at a lookup that may have one.
	Preview func(v any, at *Node) (any, error)

	Notice func(pos templating.Pos, msg string)
	// Read is told of each file of plays or tasks, with its nodes, once it is loaded.
	Read func(path string, text []byte, nodes []*Node)

	mu    sync.Mutex
	files map[string]*file
	nodes atomic.Int64
	spans sync.Map // *templating.Dict → span
	disk  disk     // nil once the playbook is loaded
}

// Quiet returns a loader for looking ahead, which tells nobody what it reads.
func (l *Loader) Quiet() *Loader {
	return &Loader{
		Vault: l.Vault, RolesPath: l.RolesPath, CollectionsPath: l.CollectionsPath, PrivateRoleVars: l.PrivateRoleVars,
		SpareUnknown: l.SpareUnknown, MetaActions: l.MetaActions, PythonCollections: l.PythonCollections,
		Resolve: l.Resolve, ModuleNames: l.ModuleNames, Enter: l.Enter, Render: l.Render,
		Notice: func(templating.Pos, string) {}, Read: func(string, []byte, []*Node) {},
	}
}

// ErrNoModule says that a name is not a module's.
var ErrNoModule = errors.New("no such module")

type file struct {
	text []byte
	doc  any
}

// file parses a YAML file once. An error is placed at the node that asked for it.
func (l *Loader) file(path string, at *Node, pos templating.Pos) (*file, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if f, ok := l.files[path]; ok {
		return f, nil
	}
	text, err := bounded.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errorAt(at, pos, "there is no file "+path).missing().suggest(filepath.Base(path), entries(filepath.Dir(path)))
	}
	if err != nil {
		return nil, wrap(at, pos, err).missing()
	}
	doc, err := templating.Reader{Vault: l.Vault, Duplicate: l.Duplicate}.Parse(text, path)
	if err != nil {
		problem := wrap(at, templating.Pos{File: path}, err)
		problem.NotFound = errors.Is(err, templating.ErrVault)
		return nil, problem
	}
	if l.files == nil {
		l.files = map[string]*file{}
	}
	l.files[path] = &file{text, doc}
	return l.files[path], nil
}

// Provide has a text stand for a file that does not exist.
func (l *Loader) Provide(path string, text []byte) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	doc, err := templating.Reader{Vault: l.Vault}.Parse(text, path)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.files = map[string]*file{path: {text, doc}}
	return err
}

func (l *Loader) document(path string) any {
	l.mu.Lock()
	defer l.mu.Unlock()
	if f := l.files[path]; f != nil {
		return f.doc
	}
	return nil
}

// ForgetIfChanged makes the next use of a file read it again. As in Ansible, an encrypted one is read only once.
func (l *Loader) ForgetIfChanged(path string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	f := l.files[path]
	if f == nil || templating.IsVaulted(f.text) {
		return
	}
	if text, err := bounded.ReadFile(path); err != nil || !bytes.Equal(text, f.text) {
		delete(l.files, path)
	}
}

// Forget makes the loader read every file anew.
func (l *Loader) Forget() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.files = nil
	l.nodes.Store(0)
}

// SaveFiles gives a function that makes the loader forget the files which it reads from now on, since a task may yet write them.
func (l *Loader) SaveFiles() (restore func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	saved := maps.Clone(l.files)
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.files = saved
	}
}

// Vars reads a file of variables, once. Any empty value, such as [], stands for none.
func (l *Loader) Vars(path string, at *Node, pos templating.Pos) (*templating.Dict, error) {
	f, err := l.file(path, at, pos)
	if err != nil || !templating.Truth(f.doc) {
		return nil, err
	}
	return variablesIn(f.doc, path, at)
}

// VarsFile reads one of a play's vars_files, which may also be a list of dictionaries.
func (l *Loader) VarsFile(path string, at *Node, pos templating.Pos) (*templating.Dict, error) {
	f, err := l.file(path, at, pos)
	if err != nil || f.doc == nil {
		return nil, err
	}
	list, isList := f.doc.([]any)
	if !isList {
		return variablesIn(f.doc, path, at)
	}
	vars := templating.NewDict()
	for _, doc := range list {
		part, err := variablesIn(doc, path, at)
		if err != nil {
			return nil, err
		}
		Overlay(vars, part)
	}
	return vars, nil
}

func variablesIn(doc any, path string, at *Node) (*templating.Dict, error) {
	vars, ok := doc.(*templating.Dict)
	if !ok {
		return nil, errorAt(at, templating.Pos{File: path, Line: 1}, "a file of variables must be a dictionary, not a "+templating.TypeName(doc)).
			hint("write each variable as 'name: value', without a leading dash")
	}
	return vars, nil
}

// taskFile loads a file of tasks into parent.
func (l *Loader) taskFile(path string, parent *Node) ([]*Node, error) {
	f, err := l.file(path, parent, parent.Pos)
	if err != nil {
		return nil, err
	}
	doc, top := f.doc, templating.Pos{File: path, Line: 1}
	if _, isList := doc.([]any); !isList && doc != nil && parent.Kind == Included {
		return nil, notATaskList(doc, parent, top).missing() // which fails only the hosts that include it
	}
	if !templating.Truth(doc) {
		doc = nil
	}
	nodes, err := l.taskList(doc, parent, top)
	if err == nil {
		l.Read(path, f.text, nodes)
	}
	return nodes, err
}

// admit counts a new node against the limits.
func (l *Loader) admit(n *Node) error {
	depth := 0
	var top *Node // of all that is being loaded with n
	for outer := range n.Lineage() {
		depth++
		if top == nil || top.Kind != Included {
			top = outer
		}
	}
	if top.unfolded++; top.unfolded > maxStaticNodes {
		return errorAt(nil, n.Pos, fmt.Sprintf("imports and roles unfold to more than %d tasks", maxStaticNodes)).
			hint("a file is probably imported more than once at each level")
	}
	if depth > maxDepth {
		return errorAt(nil, n.Pos, fmt.Sprintf("includes, imports and roles are nested more than %d deep", maxDepth/2)).
			hint("a file probably includes itself with no condition that stops it")
	}
	if l.nodes.Add(1) > maxNodes {
		return errorAt(nil, n.Pos, fmt.Sprintf("the run unfolds to more than %d tasks", maxNodes))
	}
	return nil
}

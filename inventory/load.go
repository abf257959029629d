package inventory

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"playhead/templating"
)

const maxFolderDepth = 32

// Options are the settings of Load.
type Options struct {
	// Context stops the loading, and any script. It may be nil.
	Context context.Context
	Vault   *templating.Vault
	// Warn may be nil. It must not call back into the Inventory.
	Warn func(string)
	// Mismatch, if set, hears in Warn's place of a pattern that matches nothing. Match returns its error.
	Mismatch func(message string) error
	// Merge is hash_behaviour=merge, for a variable that the sources themselves set twice.
	Merge bool
	// Plugin returns what `ansible-inventory --list` prints for some sources, of which the last is a YAML file
	// with a plugin key. If it is nil, Load refuses such a source.
	Plugin func(sources []string) ([]byte, error)
	// Replaces is the inventory that is being read again, if any. As in Ansible, the group_vars and host_vars that it
	// has used stay as they were. It must not be changed afterwards.
	Replaces *Inventory
}

// declarations add what one source says to a tree.
type declarations func(*reader) error

// reader is a tree that one source is being added to.
type reader struct {
	*tree
	source string
	warn   func(string)
}

type accepted struct {
	source  string
	declare declarations
}

type loader struct {
	*Inventory
	accepted []accepted
	earlier  []string // the files and host lists so far, which the constructed plugin builds on
}

// refusal is a failure that stops the run, where any other only drops its source.
type refusal struct{ error }

// Load reads inventory files, scripts, folders and comma-separated lists, with the group_vars
// and host_vars beside them. A source that cannot be read gets a warning and is left out.
func Load(sources []string, o Options) (*Inventory, error) {
	o.Context = cmp.Or(o.Context, context.Background())
	l := loader{Inventory: &Inventory{options: o, tree: newTree(o.Merge), knownDirs: map[string]*varsDir{}}}
	if o.Replaces != nil {
		maps.Copy(l.knownDirs, o.Replaces.knownDirs)
		l.options.Replaces = nil
	}
	var folders []string
	for _, source := range sources {
		info, err := os.Stat(source)
		if err != nil && strings.Contains(source, ",") {
			l.report(source, l.apply("", hostList(source)))
			l.earlier = append(l.earlier, source)
			continue
		}
		path, err := filepath.Abs(source)
		if err != nil {
			return nil, err
		}
		if err := l.loadPath(path, 0); err != nil {
			return nil, err
		}
		if info != nil && !info.IsDir() {
			path = filepath.Dir(path)
		}
		folders = append(folders, path)
	}
	l.settle()
	for _, folder := range folders {
		dir, err := l.varsDirAt(folder)
		if err != nil {
			return nil, err
		}
		l.sourceDirs = append(slices.DeleteFunc(l.sourceDirs, func(d *varsDir) bool { return d == dir }), dir)
	}
	return l.Inventory, nil
}

func (l *loader) settle() {
	for _, g := range l.groupOrder {
		l.settleGroup(g)
		if l.hosts[g.name] != nil {
			l.warn(fmt.Sprintf("'%s' names both a host and a group", g.name))
		}
	}
	for _, h := range l.hostOrder {
		l.settleHost(h)
	}
}

// apply adds a source whole or not at all: after a failure the tree is built again without it.
func (l *loader) apply(source string, declare declarations) error {
	err := declare(&reader{&l.tree, source, l.warn})
	if err == nil {
		l.accepted = append(l.accepted, accepted{source, declare})
		return nil
	}
	l.tree = newTree(l.merge)
	for _, earlier := range l.accepted {
		err = errors.Join(err, earlier.declare(&reader{&l.tree, earlier.source, func(string) {}}))
	}
	return err
}

func (l *loader) report(source string, err error) {
	if err == nil {
		return
	}
	msg := fmt.Sprintf("the inventory source %s is left out: %v", source, err)
	var located *templating.Error
	if errors.As(err, &located) && located.Hint != "" {
		msg += " (" + located.Hint + ")"
	}
	l.warn(msg)
}

var (
	ignoredNames   = []string{"group_vars", "host_vars", "vars_plugins"}
	ignoredEndings = []string{".pyc", ".pyo", ".swp", ".bak", ".rpm", ".md", ".txt", ".rst", ".orig", ".cfg", ".retry"}
	yamlEndings    = []string{"", ".yml", ".yaml", ".json"}
)

func isHiddenOrBackup(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasSuffix(name, "~")
}

// loadPath returns only a refusal.
func (l *loader) loadPath(path string, depth int) error {
	info, err := os.Stat(path)
	var entries []fs.DirEntry
	switch {
	case err != nil:
		err = errors.Unwrap(err)
	case !info.IsDir():
		if err = l.loadFile(path, info.Mode()&0o111 != 0); err == nil {
			l.earlier = append(l.earlier, path)
		}
	case depth >= maxFolderDepth:
		return fmt.Errorf("%s: inventory folders nest more than %d deep; look for a link that leads back", path, maxFolderDepth)
	default:
		entries, err = os.ReadDir(path)
	}
	if refused := new(refusal); errors.As(err, refused) {
		return refused.error
	}
	if l.options.Context.Err() != nil {
		return l.options.Context.Err()
	}
	l.report(path, err)
	for _, entry := range entries {
		name := entry.Name()
		if isHiddenOrBackup(name) || slices.Contains(ignoredNames, name) || slices.Contains(ignoredEndings, filepath.Ext(name)) {
			continue
		}
		if err := l.loadPath(filepath.Join(path, name), depth+1); err != nil {
			return err
		}
	}
	return nil
}

// loadFile tries the formats in Ansible's order, and reports the failure of the one that the file most resembles.
func (l *loader) loadFile(path string, executable bool) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	hasShebang := bytes.HasPrefix(data, []byte("#!"))
	if executable && (hasShebang || bytes.ContainsRune(data, 0)) {
		return l.loadScript(path)
	}
	if data, err = l.options.Vault.Decrypt(data); err != nil {
		return err
	}
	ending := filepath.Ext(path)
	if ending == ".toml" {
		return refusal{fmt.Errorf("%s: TOML inventories are not supported: write it as YAML or INI", path)}
	}
	var yamlErr error
	if slices.Contains(yamlEndings, ending) {
		var document any
		document, yamlErr = templating.LoadYAML(path, l.options.Vault)
		if groups, ok := document.(*templating.Dict); ok && groups.Len() > 0 {
			return l.loadYAML(path, groups)
		}
	}
	switch err = l.apply(path, iniFile(string(data))); {
	case err == nil:
		return nil
	case hasShebang:
		return errors.New("it looks like a script, but is not executable: run chmod +x on it")
	case yamlErr != nil && (ending != "" || bytes.HasPrefix(data, []byte("---"))):
		return yamlErr
	}
	return err
}

func (l *loader) loadYAML(path string, groups *templating.Dict) error {
	plugin, _ := groups.Get("plugin")
	name, isPlugin := templating.AsString(plugin)
	if !isPlugin {
		return l.apply(path, yamlFile(groups))
	}
	if l.options.Plugin == nil {
		return refusal{&templating.Error{
			Pos: groups.KeyPos("plugin"), Msg: "the inventory plugin '" + name + "' is not supported",
			Hint: "use a script that runs ansible-inventory --list on this file",
		}}
	}
	return l.loadPlugin(path, name)
}

func hostList(list string) declarations {
	return func(r *reader) error {
		for item := range strings.SplitSeq(list, ",") {
			if item = strings.TrimSpace(item); item == "" {
				continue
			}
			name, port := splitPort(item)
			if r.hosts[name] == nil {
				r.addHost(name, port, r.ungrouped, templating.Pos{})
			}
		}
		return nil
	}
}

func (r *reader) addHost(name string, port int, g *group, at templating.Pos) *host {
	h, added := r.host(name, r.source)
	if added {
		h.vars = templating.NewDict()
		if port != 0 {
			h.vars.SetAt("ansible_port", port, at)
		}
	}
	g.add(h)
	return h
}

// addHosts adds the hosts of a name that may have ranges and a port.
func (r *reader) addHosts(pattern string, g *group, vars *templating.Dict, at templating.Pos) error {
	pattern, port := splitPort(pattern)
	names, err := expandRanges(pattern, maxHosts-len(r.hosts))
	if err != nil {
		return &templating.Error{Pos: at, Msg: err.Error()}
	}
	for _, name := range names {
		r.setAll(r.addHost(name, port, g, at).vars, vars)
	}
	return nil
}

func (t *tree) set(vars *templating.Dict, name, v any, at templating.Pos) {
	if dict, ok := v.(*templating.Dict); ok && t.merge {
		old, _ := vars.Get(name)
		if oldDict, ok := old.(*templating.Dict); ok {
			v = templating.Merge(oldDict, dict)
		}
	}
	vars.SetAt(name, v, at)
}

func (t *tree) setAll(vars, from *templating.Dict) {
	for name, v := range from.All() {
		t.set(vars, name, v, from.KeyPos(name))
	}
}

func (t *tree) setGroupVars(g *group, from *templating.Dict) error {
	if g.vars == nil {
		g.vars = templating.NewDict()
	}
	t.setAll(g.vars, from)
	const priority = "ansible_group_priority"
	if v, ok := from.Get(priority); ok {
		var err error
		if g.priority, err = strconv.Atoi(templating.Str(v)); err != nil {
			return &templating.Error{Pos: from.KeyPos(priority), Msg: priority + " must be an integer"}
		}
		g.vars.Delete(priority)
	}
	return nil
}

package foreign

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"playhead/inventory"
	"playhead/runner/internal/config"
	"playhead/templating"
)

// kinds gives each kind of plugin its directory beside a playbook or in a role, and its configured path.
var kinds = map[string]struct {
	directory string
	path      config.Name
}{
	"module": {"library", config.Library}, "action": {"action_plugins", config.ActionPlugins},
	"filter": {"filter_plugins", config.FilterPlugins}, "test": {"test_plugins", config.TestPlugins},
	"lookup": {"lookup_plugins", config.LookupPlugins}, "vars": {"vars_plugins", config.VarsPlugins},
	"callback": {"callback_plugins", config.CallbackPlugins}, "connection": {"connection_plugins", config.ConnectionPlugins},
	"become": {"become_plugins", config.BecomePlugins}, "strategy": {"strategy_plugins", config.StrategyPlugins},
	"cache": {"cache_plugins", config.CachePlugins},
}

// ownPlugins is the operator's own plugins, outside any collection, as far as playbooks and roles have been read.
// It does not change: a new directory makes a new value.
type ownPlugins struct {
	directories []string            // of the playbooks and roles that hold plugins, in the order met
	files       map[string][]string // by kind, in the order of search
	functions   map[string]func() func(name string) bool
	varsPlugins func() ([]inventory.VarsPlugin, error)
}

func (b *Bridge) own() *ownPlugins { return b.current.Load() }

// AddDirectory makes the plugins beside a playbook, or in a role, known from now on, as Ansible does.
func (b *Bridge) AddDirectory(dir string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.seen[dir] {
		return
	}
	b.seen[dir] = true
	entries, _ := os.ReadDir(dir)
	if slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		name := entry.Name()
		return strings.HasSuffix(name, "_plugins") || name == "library" || name == "module_utils" || name == "doc_fragments"
	}) {
		b.listOwn(append(slices.Clip(b.own().directories), dir))
	}
}

// listOwn finds the plugins of some directories. What Python has said of a kind stands while its files are the same.
func (b *Bridge) listOwn(directories []string) {
	old := cmp.Or(b.own(), &ownPlugins{})
	s := &ownPlugins{directories: directories, files: map[string][]string{}, functions: map[string]func() func(string) bool{}, varsPlugins: old.varsPlugins}
	for kind, where := range kinds {
		for _, dir := range directories {
			s.files[kind] = append(s.files[kind], b.list(filepath.Join(dir, where.directory), kind, 0)...)
		}
		for _, dir := range b.Config.Paths(where.path, ":") {
			s.files[kind] = append(s.files[kind], b.list(dir, kind, 2)...)
		}
	}
	for _, kind := range []string{"filter", "test"} {
		s.functions[kind] = old.functions[kind]
		if s.functions[kind] == nil || !slices.Equal(s.files[kind], old.files[kind]) {
			s.functions[kind] = sync.OnceValue(func() func(string) bool { return b.ownFunctions(kind, s.files[kind]) })
		}
	}
	if s.varsPlugins == nil || !slices.Equal(s.files["vars"], old.files["vars"]) {
		s.varsPlugins = sync.OnceValues(func() ([]inventory.VarsPlugin, error) { return b.listVarsPlugins(s.files["vars"]) })
	}
	b.current.Store(s)
}

// list gives a directory's plugins, and then those of the directories up to depth levels below it.
func (b *Bridge) list(dir, kind string, depth int) []string {
	files, known := b.listings[dir]
	if known {
		return files
	}
	var below []string
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if info, err := os.Stat(path); err != nil || info.IsDir() {
			if depth > 0 {
				below = append(below, b.list(path, kind, depth-1)...)
			}
		} else if b.isPlugin(kind, entry.Name()) {
			files = append(files, path)
		}
	}
	b.listings[dir] = append(files, below...)
	return b.listings[dir]
}

func (b *Bridge) isPlugin(kind, file string) bool {
	if kind != "module" {
		return strings.HasSuffix(file, ".py") && file != "__init__.py"
	}
	return !slices.ContainsFunc(b.Config.List(config.ModuleIgnored), func(ending string) bool { return strings.HasSuffix(file, ending) })
}

func stem(file string) string { return strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)) }

// file returns the path of a plugin, or "". A module in PowerShell counts only if there is no other of its name.
func (s *ownPlugins) file(kind, name string) (path string) {
	for _, file := range s.files[kind] {
		if found := stem(file); found != name && found != "_"+name {
			continue
		}
		if filepath.Ext(file) != ".ps1" {
			return file
		}
		path = file
	}
	return path
}

// checkShadows refuses a plugin that would take the place of what playhead does itself, and that it cannot run.
func (s *ownPlugins) checkShadows() error {
	for _, own := range []struct{ kind, names string }{{"strategy", "linear free host_pinned"}, {"cache", "jsonfile memory"}} {
		for _, file := range s.files[own.kind] {
			if slices.Contains(strings.Fields(own.names), stem(file)) {
				return &templating.Error{
					Pos: templating.Pos{File: file}, Msg: "this would replace Ansible's " + stem(file) + ", and playhead runs no " + own.kind + " plugins",
					Hint: "run the playbook with ansible-playbook, or move the file away",
				}
			}
		}
	}
	return nil
}

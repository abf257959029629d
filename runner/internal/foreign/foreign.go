// Package foreign runs what playhead does not have itself: modules from library/ folders and collections, and
// filters, tests, lookups and inventory plugins written in Python. It uses the operator's own Ansible, and
// starts nothing until one of them is needed.
package foreign

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"playhead/runner/internal/config"
	"playhead/templating"
)

// Bridge finds and runs the foreign modules and plugins of one run. It is safe for concurrent use.
type Bridge struct {
	// Installation finds the operator's Ansible, once.
	Installation func() Installation

	run       context.Context
	config    *config.Config
	playbooks []string // their folders
	notice    func(templating.Pos, string)
	helper    helper

	mu       sync.Mutex
	seen     map[string]bool
	folders  []string            // of playbooks and roles that hold plugins, in the order met
	listings map[string][]string // the files of each folder that has been searched
	modules  map[string]*program // by playbook.Module's Name
	answers  map[string]*found   // by the name asked for and its collections
	groups   map[string][]string
	known    map[[2]string]bool // whether there is a plugin of a kind and name
}

// New returns a Bridge for the playbooks at those paths. What it does for the whole run ends with run.
func New(run context.Context, c *config.Config, playbooks []string, notice func(templating.Pos, string)) *Bridge {
	b := &Bridge{
		run: run, config: c, notice: notice, seen: map[string]bool{}, listings: map[string][]string{},
		modules: map[string]*program{}, answers: map[string]*found{}, groups: map[string][]string{}, known: map[[2]string]bool{},
	}
	for _, path := range playbooks {
		dir, _ := filepath.Abs(filepath.Dir(path))
		b.playbooks = append(b.playbooks, dir)
	}
	b.Installation = sync.OnceValue(func() Installation { return findInstallation(run, b.environ()) })
	b.helper = helper{installation: b.Installation, environ: b.environ, warn: func(msg string) { notice(templating.Pos{}, msg) }}
	return b
}

// Close ends the helper process, if there is one.
func (b *Bridge) Close() { b.helper.close() }

// environ has Ansible read the same configuration as playhead did.
func (b *Bridge) environ() []string {
	env := append(os.Environ(), "ANSIBLE_DEPRECATION_WARNINGS=0") // they are for the plugins' authors
	if b.config.File != "" {
		env = append(env, "ANSIBLE_CONFIG="+b.config.File)
	}
	return env
}

var pluginFolders = []string{"library", "module_utils", "action_plugins", "filter_plugins", "test_plugins", "lookup_plugins", "doc_fragments"}

// AddFolder makes the plugins beside a playbook, or in a role, known from now on, as Ansible does.
func (b *Bridge) AddFolder(dir string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.seen[dir] {
		return
	}
	b.seen[dir] = true
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		switch kind, _ := strings.CutSuffix(entry.Name(), "_plugins"); {
		case entry.Name() == "callback_plugins" || entry.Name() == "vars_plugins":
			b.notice(templating.Pos{}, "the "+kind+" plugins in "+filepath.Join(dir, entry.Name())+" do not run")
		case slices.Contains(pluginFolders, entry.Name()) && !slices.Contains(b.folders, dir):
			b.folders = append(b.folders, dir)
		}
	}
}

// ask sends a request to the helper, with all that says where plugins are.
func (b *Bridge) ask(ctx context.Context, r request, reply any, variables func(question) answer) error {
	b.mu.Lock()
	r.Folders, r.Playbooks = slices.Clone(b.folders), b.playbooks
	b.mu.Unlock()
	return b.helper.ask(ctx, r, reply, variables)
}

var notPlugins = strings.Fields(".pyc .pyo .swp .bak .rpm .md .txt .rst .orig .ini .cfg .retry .yml .yaml .json .ps1")

// local finds a plugin's file in the named subfolder of playbooks and roles, and then along a configured path.
func (b *Bridge) local(subfolder string, path config.Name, name string) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	var files [][]string
	for _, dir := range b.folders {
		files = append(files, b.list(filepath.Join(dir, subfolder), 0))
	}
	for _, dir := range b.config.Paths(path, ":") {
		files = append(files, b.list(dir, 2))
	}
	for _, file := range slices.Concat(files...) {
		ending := filepath.Ext(file)
		if stem := strings.TrimSuffix(filepath.Base(file), ending); (stem == name || stem == "_"+name) &&
			!slices.Contains(notPlugins, ending) && !strings.HasSuffix(file, "~") {
			return file
		}
	}
	return ""
}

// list gives a folder's files, and then those of the folders up to depth levels below it.
func (b *Bridge) list(dir string, depth int) []string {
	files, known := b.listings[dir]
	if known {
		return files
	}
	var below []string
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			files = append(files, path)
		} else if depth > 0 {
			below = append(below, b.list(path, depth-1)...)
		}
	}
	b.listings[dir] = append(files, below...)
	return b.listings[dir]
}

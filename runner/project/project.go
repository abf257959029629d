// Package project finds the playbooks and inventories of a directory by looking at its files. It runs nothing.
package project

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"playhead/runner/internal/config"
	"playhead/runner/internal/forks"
	"playhead/runner/lib/bom"
	"playhead/templating"
)

// Project is what a directory has to run, and to run it on. Paths are relative to the directory.
type Project struct {
	Playbooks   []Playbook
	Inventories []string
	// Configured is the inventory that a run has without -i, as far as it exists.
	Configured []string
	// Problem is an error in ansible.cfg, or nil.
	Problem error
}

// Playbook is a file of plays.
type Playbook struct {
	Path  string
	About string // the name of its only play, or how many it has; empty if it cannot be read
}

// The bounds of the search, so that it is quick in any directory.
const (
	deepest      = 4
	mostEntries  = 20_000
	largestFile  = 1 << 20
	sniffedBytes = 4096
)

// otherDirs hold no playbook or inventory that one would start from.
var otherDirs = []string{
	"roles", "collections", "ansible_collections", "group_vars", "host_vars", "vars", "defaults", "tasks", "handlers", "meta", "templates", "files",
	"library", "molecule", "docs", "node_modules", "venv", "vendor", "site-packages",
}

// Find looks at the shallowest files first.
func Find(dir string) Project {
	var p Project
	p.Configured, p.Problem = configured(dir)
	files := listFiles(dir)
	playbooks, isInventory := make([]*Playbook, len(files)), make([]bool, len(files))
	forks.Each(len(files), runtime.GOMAXPROCS(0), func(i int) {
		playbooks[i] = readPlaybook(dir, files[i])
		isInventory[i] = playbooks[i] == nil && looksLikeInventory(dir, files[i])
	})
	for i, path := range files {
		if playbooks[i] != nil {
			p.Playbooks = append(p.Playbooks, *playbooks[i])
		} else if isInventory[i] {
			p.Inventories = append(p.Inventories, path)
		}
	}
	p.Inventories = withDirectories(p.Inventories)
	return p
}

func configured(dir string) (sources []string, err error) {
	settings, err := config.Load(dir)
	if err != nil {
		return nil, err
	}
	for _, source := range settings.Paths(config.Inventory, ",") {
		if _, err := os.Stat(source); err == nil {
			sources = append(sources, strings.TrimPrefix(source, dir+"/"))
		}
	}
	return sources, nil
}

// listFiles goes level by level, and follows no link to a directory.
func listFiles(dir string) (files []string) {
	level, met := []string{"."}, 0
	for range deepest {
		var next []string
		for _, inner := range level {
			entries, _ := os.ReadDir(filepath.Join(dir, inner)) // then it has nothing to offer
			for _, entry := range entries {
				switch path := filepath.Join(inner, entry.Name()); {
				case strings.HasPrefix(entry.Name(), "."):
				case !entry.IsDir():
					files = append(files, path)
				case !slices.Contains(otherDirs, entry.Name()):
					next = append(next, path)
				}
			}
			if met += len(entries); met > mostEntries {
				return files
			}
		}
		level = next
	}
	return files
}

// read gives nil for anything but a regular file of a modest size. A pipe or a device could block.
func read(path string) ([]byte, fs.FileInfo) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > largestFile {
		return nil, nil
	}
	text, _ := os.ReadFile(path) // then it is neither a playbook nor an inventory
	return bom.Trim(text), info
}

func isYAML(path string) bool { return filepath.Ext(path) == ".yml" || filepath.Ext(path) == ".yaml" }

var (
	playKeys = []string{"hosts", "import_playbook", "ansible.builtin.import_playbook"}
	// playLine finds a play in a file whose YAML is broken.
	playLine = regexp.MustCompile(`(?m)^[- ] (hosts|import_playbook):`)
)

// startsAsList spares the parsing of most other YAML files.
func startsAsList(text []byte) bool {
	for line := range bytes.Lines(text) {
		line = bytes.TrimSpace(line)
		if len(line) > 0 && line[0] != '#' && !bytes.HasPrefix(line, []byte("---")) {
			return line[0] == '-' || line[0] == '['
		}
	}
	return false
}

func readPlaybook(dir, path string) *Playbook {
	if !isYAML(path) {
		return nil
	}
	text, _ := read(filepath.Join(dir, path))
	if !startsAsList(text) || !bytes.Contains(text, []byte("hosts")) && !bytes.Contains(text, []byte("import_playbook")) {
		return nil
	}
	doc, err := templating.ParseYAML(text, path, nil)
	if err != nil && playLine.Match(text) {
		return &Playbook{Path: path}
	}
	plays, _ := doc.([]any)
	if len(plays) == 0 {
		return nil
	}
	first, _ := plays[0].(*templating.Dict)
	key := slices.IndexFunc(playKeys, func(key string) bool { return first.Value(key) != nil })
	switch {
	case key < 0:
		return nil
	case len(plays) > 1:
		return &Playbook{path, strconv.Itoa(len(plays)) + " plays"}
	case first.Value("name") != nil:
		return &Playbook{path, templating.Str(first.Value("name"))}
	}
	target, _ := templating.AsString(first.Value(playKeys[key]))
	return &Playbook{path, target}
}

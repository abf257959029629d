package inventory

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"playhead/templating"
)

// Unread explains an undefined variable that a file in group_vars or host_vars does define, where that file is
// meant for the host and is not read. It gives "" if there is no such file.
func (inv *Inventory) Unread(host, variable string) string {
	groups := append(inv.GroupNames(host), allName)
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	for _, dir := range slices.Concat(inv.sourceDirs, inv.playbookDirs) {
		if why := dir.groups.unread(groups, variable, func(name string) bool { return inv.groups[name] != nil }); why != "" {
			return why
		}
		if why := dir.hosts.unread([]string{host}, variable, func(name string) bool { return inv.hosts[name] != nil }); why != "" {
			return why
		}
	}
	return ""
}

// unread looks among the files that have one of the names, or nearly so and are nobody else's.
func (s *varsSubdir) unread(names []string, variable string, exists func(name string) bool) string {
	entries, _ := os.ReadDir(s.path)
	for _, entry := range entries {
		ending := filepath.Ext(entry.Name())
		name := strings.TrimSuffix(entry.Name(), ending)
		var why string
		switch entryFor := s.entryFor(name); {
		case entry.IsDir() || exists(entry.Name()):
		case slices.Contains(names, name) && !slices.Contains(s.endings, ending):
			why = "a file that ends in " + ending + " is not read"
		case slices.Contains(names, name) && entryFor != entry.Name():
			why = filepath.Base(s.path) + "/" + entryFor + " hides that file"
		case !exists(name) && templating.Suggest(name, names) != "":
			why = "nothing is named '" + name + "'; " + templating.DidYouMean(name, names)
		}
		if why != "" && defines(filepath.Join(s.path, entry.Name()), variable) {
			return filepath.Join(filepath.Base(s.path), entry.Name()) + " defines it, but " + why
		}
	}
	return ""
}

// entryFor is the entry that is read for a name. A directory's ends in a slash.
func (s *varsSubdir) entryFor(name string) string {
	for _, ending := range s.endings {
		if info, err := os.Stat(filepath.Join(s.path, name+ending)); err == nil && info.IsDir() {
			return name + ending + "/"
		} else if err == nil {
			return name + ending
		}
	}
	return ""
}

// defines opens no vault, since an explanation must have no effects.
func defines(path, variable string) bool {
	document, _ := templating.Reader{}.Load(path)
	vars, _ := document.(*templating.Dict)
	_, ok := vars.Get(variable)
	return ok
}

package inventory

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// GroupsWithVariables names the groups that the inventory declares or that have a file in group_vars, but for all.
func (inv *Inventory) GroupsWithVariables() []string {
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	names := slices.Collect(maps.Keys(inv.groups))
	for _, dir := range slices.Concat(inv.sourceDirs, inv.playbookDirs) {
		entries, _ := os.ReadDir(filepath.Join(dir.path, "group_vars")) // there may be none
		for _, entry := range entries {
			names = append(names, strings.TrimSuffix(entry.Name(), filepath.Ext(entry.Name())))
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == allName })
}

// GroupLayers gives the variables of one group, which need not exist yet. A file that cannot be read is left out.
func (inv *Inventory) GroupLayers(name string) []Layer {
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	s := &stack{plugins: []VarsPlugin{{}}}
	groups := []*group{cmp.Or(inv.groups[name], &group{name: name})}
	s.addInline(groups)
	s.addGroups(slices.Concat(inv.sourceDirs, inv.playbookDirs), groups)
	return s.layers
}

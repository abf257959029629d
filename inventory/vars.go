package inventory

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"playhead/templating"
)

// Layer is one source of a host's variables. Its dictionary is shared: do not change it.
type Layer struct {
	Origin  string // such as "group web", "group_vars of web" or "host web1"
	Vars    *templating.Dict
	OfGroup bool
}

// AddVarsDir makes the group_vars and host_vars in a playbook's directory apply. As in Ansible,
// they replace those of the playbook before it; call it as each play starts. It includes Recheck.
func (inv *Inventory) AddVarsDir(dir string) error {
	path, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	inv.mu.Lock()
	defer inv.mu.Unlock()
	inv.recheck()
	found, err := inv.varsDirAt(path)
	if err != nil {
		return err
	}
	inv.playbookDirs = []*varsDir{found}
	inv.layers.Clear()
	return nil
}

// Recheck says that a task may have written variable files. Those of the hosts and groups that Verify has not been
// asked about are looked for again when they are next needed. It costs next to nothing.
func (inv *Inventory) Recheck() {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	inv.recheck()
}

// Version changes whenever any host's variables may have.
func (inv *Inventory) Version() int64 { return inv.version.Load() }

func (inv *Inventory) recheck() {
	inv.epoch++
	inv.version.Add(1)
	for _, dir := range inv.knownDirs {
		dir.groups.forget()
		dir.hosts.forget()
	}
}

// stack is a host's layers, as they are gathered and then kept.
type stack struct {
	layers  []Layer
	steps   []mergeStep // kept only if dictionaries are merged
	merge   bool
	err     error
	plugins []VarsPlugin
	sources []*varsDir
	epoch   int
	frozen  bool // no Recheck can change it
}

// Layers returns a host's variables, lowest precedence first. Do not change the list. A host that the inventory does
// not know gets those of all, and its host_vars. A file that cannot be read is left out, and gives the error.
func (inv *Inventory) Layers(name string) ([]Layer, error) {
	s := inv.stackOf(name)
	return s.layers, s.err
}

func (inv *Inventory) stackOf(name string) *stack {
	plugins := []VarsPlugin{{}}
	if inv.options.VarsPlugins != nil {
		var err error
		if plugins, err = inv.options.VarsPlugins(); err != nil {
			return &stack{err: err}
		}
	}
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	if kept, ok := inv.layers.Load(name); ok {
		// Plugins are only ever added.
		if s := kept.(*stack); (s.frozen || s.epoch == inv.epoch) && len(s.plugins) == len(plugins) {
			return s
		}
	}
	s := &stack{merge: inv.merge, plugins: plugins, sources: inv.sourceDirs, epoch: inv.epoch, frozen: true}
	inv.gather(s, name)
	s.layers = slices.Clip(s.layers)
	inv.layers.Store(name, s)
	return s
}

// rankedGroupsOf returns a host's groups, without all, in the order in which their variables apply.
func (t *tree) rankedGroupsOf(h *host) []*group {
	groups := t.groupsOf(h)
	slices.SortFunc(groups, func(a, b *group) int {
		return cmp.Or(cmp.Compare(a.depth, b.depth), cmp.Compare(a.priority, b.priority), cmp.Compare(a.name, b.name))
	})
	return groups
}

func (inv *Inventory) gather(s *stack, name string) {
	h := inv.find(name)
	groups := inv.rankedGroupsOf(h)
	all := []*group{inv.all}
	for _, source := range inv.options.Precedence {
		switch source {
		case "all_inventory":
			s.addInline(all)
		case "groups_inventory":
			s.addInline(groups)
		case "all_plugins_inventory":
			s.addGroups(inv.sourceDirs, all)
		case "all_plugins_play":
			s.addGroups(inv.playbookDirs, all)
		case "groups_plugins_inventory":
			s.addGroups(inv.sourceDirs, groups)
		case "groups_plugins_play":
			s.addGroups(inv.playbookDirs, groups)
		}
	}
	if h != nil {
		name = h.name
	}
	s.startStep()
	s.startPart()
	if h != nil && h.vars.Len() > 0 {
		s.add(Layer{Origin: "host " + name, Vars: h.vars})
	} else if IsLoopback(name) && (h == nil || h.implicit) {
		s.add(Layer{Origin: "implicit localhost", Vars: inv.implicitVars})
	}
	entity := Entity{Name: name, Groups: []string{allName}}
	if h != nil {
		entity.Vars = h.vars
	}
	for _, g := range groups {
		entity.Groups = append(entity.Groups, g.name)
	}
	s.addDirectories(inv.sourceDirs, entity)
	s.addDirectories(inv.playbookDirs, entity)
}

// add counts a file that is beside both the inventory and the playbook once, in its higher place.
func (s *stack) add(layer Layer) {
	s.addToPart(layer.Vars)
	s.layers = append(slices.DeleteFunc(s.layers, func(l Layer) bool { return l.Vars == layer.Vars }), layer)
}

func (s *stack) addInline(groups []*group) {
	s.startStep()
	s.startPart()
	for _, g := range groups {
		if g.vars.Len() > 0 {
			s.add(Layer{Origin: "group " + g.name, Vars: g.vars, OfGroup: true})
		}
	}
}

func (s *stack) addGroups(dirs []*varsDir, groups []*group) {
	entities := make([]Entity, len(groups))
	for i, g := range groups {
		entities[i] = Entity{Name: g.name, IsGroup: true, Vars: g.vars}
	}
	s.addDirectories(dirs, entities...)
}

func (s *stack) addDirectories(dirs []*varsDir, entities ...Entity) {
	s.startStep()
	for _, dir := range dirs {
		s.startPart()
		for _, plugin := range s.plugins {
			if plugin.SourcesOnly && !slices.Contains(s.sources, dir) {
				continue
			}
			for _, of := range entities {
				if plugin.Read == nil {
					s.addFiles(dir, of)
					continue
				}
				vars, err := plugin.Read(dir.path, of)
				s.err = cmp.Or(s.err, err)
				if vars.Len() > 0 {
					s.add(Layer{Origin: "the vars plugin " + plugin.Name + ", for " + of.Name, Vars: vars, OfGroup: of.IsGroup})
				}
			}
		}
	}
}

func (s *stack) addFiles(dir *varsDir, of Entity) {
	from := dir.hosts
	if of.IsGroup {
		from = dir.groups
	}
	files, frozen := from.files(of.Name)
	for _, layer := range files.layers {
		layer.OfGroup = of.IsGroup
		s.add(layer)
	}
	s.err = cmp.Or(s.err, files.err)
	s.frozen = s.frozen && frozen
}

// Verify returns the first failure to read these hosts' variable files, such as a vault that
// no password opens. Call it before running anything for them: their files are not read again.
func (inv *Inventory) Verify(hosts ...string) error {
	inv.freezeFiles(hosts)
	for _, host := range hosts {
		if _, err := inv.Layers(host); err != nil {
			return err
		}
	}
	return nil
}

func (inv *Inventory) freezeFiles(hosts []string) {
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	groups := map[string]bool{allName: true}
	for _, name := range hosts {
		for _, g := range inv.groupsOf(inv.find(name)) {
			groups[g.name] = true
		}
	}
	for _, dir := range slices.Concat(inv.sourceDirs, inv.playbookDirs) {
		dir.groups.freeze(maps.Keys(groups))
		dir.hosts.freeze(slices.Values(hosts))
	}
}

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

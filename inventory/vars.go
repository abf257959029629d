package inventory

import (
	"cmp"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"

	"playhead/templating"
)

// Layer is one source of a host's variables. Its dictionary is shared: do not change it.
type Layer struct {
	Origin string // such as "group web", "group_vars of web" or "host web1"
	Vars   *templating.Dict
}

// AddVarsDir makes the group_vars and host_vars in a playbook's folder apply. As in Ansible,
// they replace those of the playbook before it; call it as each play starts. The files of hosts and groups that
// Verify has not been asked about are then looked for again, since an earlier play may have written them.
func (inv *Inventory) AddVarsDir(dir string) error {
	path, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	inv.mu.Lock()
	defer inv.mu.Unlock()
	found, err := inv.varsDirAt(path)
	if err != nil {
		return err
	}
	inv.playbookDirs = []*varsDir{found}
	for _, d := range inv.varsDirs() {
		err = cmp.Or(err, d.groups.refresh(), d.hosts.refresh())
	}
	return err
}

// varsDirs lists the folders in force, the weakest first. One that is beside both the inventory and the playbook
// counts once, in its higher place.
func (inv *Inventory) varsDirs() []*varsDir {
	dirs := slices.DeleteFunc(slices.Clone(inv.sourceDirs), func(d *varsDir) bool { return slices.Contains(inv.playbookDirs, d) })
	return append(dirs, inv.playbookDirs...)
}

// Layers returns a host's variables, lowest precedence first. A host that the inventory
// does not know gets those of all, and its host_vars. A file that cannot be read is left out, and gives the error.
func (inv *Inventory) Layers(name string) (layers []Layer, err error) {
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	h := inv.find(name)
	groups := inv.groupsOf(h)
	slices.SortFunc(groups, func(a, b *group) int {
		return cmp.Or(cmp.Compare(a.depth, b.depth), cmp.Compare(a.priority, b.priority), cmp.Compare(a.name, b.name))
	})
	addFiles := func(read func() varFiles) {
		if read != nil {
			layers, err = append(layers, read().layers...), cmp.Or(err, read().err)
		}
	}
	for _, g := range append([]*group{inv.all}, groups...) {
		if g.vars.Len() > 0 {
			layers = append(layers, Layer{"group " + g.name, g.vars})
		}
	}
	dirs := inv.varsDirs()
	for _, dir := range dirs {
		addFiles(dir.groups.files[allName])
	}
	for _, dir := range dirs {
		for _, g := range groups {
			addFiles(dir.groups.files[g.name])
		}
	}
	if h != nil {
		name = h.name
	}
	if h != nil && h.vars.Len() > 0 {
		layers = append(layers, Layer{"host " + name, h.vars})
	} else if isLocalName(name) && (h == nil || h.implicit) {
		layers = append(layers, Layer{"implicit localhost", implicitVars()})
	}
	for _, dir := range dirs {
		addFiles(dir.hosts.files[name])
	}
	return layers, err
}

// Verify returns the first failure to read these hosts' variable files, such as a vault that
// no password opens. Call it before running anything for them: their files are not read again.
func (inv *Inventory) Verify(hosts ...string) error {
	inv.settleFiles(hosts)
	for _, host := range hosts {
		if _, err := inv.Layers(host); err != nil {
			return err
		}
	}
	return nil
}

func (inv *Inventory) settleFiles(hosts []string) {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	groups := map[string]bool{allName: true}
	for _, name := range hosts {
		for _, g := range inv.groupsOf(inv.find(name)) {
			groups[g.name] = true
		}
	}
	for _, dir := range inv.varsDirs() {
		maps.Copy(dir.groups.settled, groups)
		for _, name := range hosts {
			dir.hosts.settled[name] = true
		}
	}
}

var implicitVars = sync.OnceValue(func() *templating.Dict {
	vars := templating.DictOf("ansible_connection", "local")
	if python, err := exec.LookPath("python3"); err == nil {
		vars.Set("ansible_python_interpreter", python)
	}
	return vars
})

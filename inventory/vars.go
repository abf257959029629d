package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"playhead/templating"
)

// Layer is one source of a host's variables. Its dictionary is shared: do not change it.
type Layer struct {
	Origin string // such as "group web", "group_vars of web" or "host web1"
	Vars   *templating.Dict
}

// varsDir is a folder that may hold group_vars and host_vars. Each name's files are read at first use.
type varsDir struct {
	groups, hosts map[string]func() varFiles
}

// varFiles are the files of one group or host.
type varFiles struct {
	layers []Layer
	err    error
	locked bool // err is only that no password opens a file
}

// varsDirAt reads the files of every known group and host, so that a mistake in one stops the run before it starts.
// A vault that no password opens does not: it may belong to hosts that this run never touches.
func (inv *Inventory) varsDirAt(path string) (*varsDir, error) {
	if dir := inv.knownDirs[path]; dir != nil {
		return dir, nil
	}
	groups, groupsErr := inv.listVars(path, "group_vars")
	hosts, hostsErr := inv.listVars(path, "host_vars")
	if err := errors.Join(groupsErr, hostsErr); err != nil {
		return nil, err
	}
	var wanted []func() varFiles
	for _, g := range inv.groupOrder {
		wanted = append(wanted, groups[g.name])
	}
	for _, h := range inv.hostOrder {
		wanted = append(wanted, hosts[h.name])
	}
	for _, read := range wanted {
		if read != nil && read().err != nil && !read().locked {
			return nil, read().err
		}
	}
	inv.knownDirs[path] = &varsDir{groups, hosts}
	return inv.knownDirs[path], nil
}

// listVars finds, for each name, the first of name, name.yml, name.yaml and name.json.
func (inv *Inventory) listVars(path, kind string) (map[string]func() varFiles, error) {
	entries, err := os.ReadDir(filepath.Join(path, kind))
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		return nil, err
	}
	found := map[string]func() varFiles{}
	for _, ending := range yamlEndings {
		for _, entry := range entries {
			if name, ok := strings.CutSuffix(entry.Name(), ending); ok && found[name] == nil {
				found[name] = sync.OnceValue(func() (files varFiles) {
					files.err = files.read(filepath.Join(path, kind, entry.Name()), kind+" of "+name, inv.options.Vault, 0)
					return files
				})
			}
		}
	}
	return found, nil
}

func (f *varFiles) read(path, origin string, vault *templating.Vault, depth int) error {
	entries, err := os.ReadDir(path)
	switch {
	case errors.Is(err, syscall.ENOTDIR):
		return f.readFile(path, origin, vault)
	case errors.Is(err, fs.ErrNotExist): // a link that leads nowhere
		return nil
	case depth >= maxFolderDepth:
		return fmt.Errorf("%s: variable folders nest more than %d deep; look for a link that leads back", path, maxFolderDepth)
	}
	for _, entry := range entries {
		ending := filepath.Ext(entry.Name())
		if isHiddenOrBackup(entry.Name()) || !slices.Contains(yamlEndings, ending) || entry.IsDir() && ending != "" {
			continue
		}
		if err := f.read(filepath.Join(path, entry.Name()), origin, vault, depth+1); err != nil {
			return err
		}
	}
	return err
}

func (f *varFiles) readFile(path, origin string, vault *templating.Vault) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if _, err := vault.Decrypt(data); err != nil {
		f.locked = true
		return &templating.Error{Pos: templating.Pos{File: path}, Msg: err.Error()}
	}
	document, err := templating.ParseYAML(data, path, vault)
	vars, ok := document.(*templating.Dict)
	if ok {
		f.layers = append(f.layers, Layer{origin, vars})
	} else if templating.Truth(document) {
		return &templating.Error{
			Pos:  templating.Pos{File: path, Line: 1, Col: 1},
			Msg:  "a variable file must hold a dictionary, not " + templating.TypeName(document),
			Hint: "write each variable as 'name: value'",
		}
	}
	return err
}

// AddVarsDir makes the group_vars and host_vars in a playbook's folder apply. As in Ansible,
// they replace those of the playbook before it; call it as each play starts.
func (inv *Inventory) AddVarsDir(dir string) error {
	path, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	inv.mu.Lock()
	defer inv.mu.Unlock()
	found, err := inv.varsDirAt(path)
	if err == nil {
		inv.playbookDirs = []*varsDir{found}
	}
	return err
}

// Layers returns a host's variables, lowest precedence first. A host that the inventory
// does not know gets those of all, and its host_vars. Files that Verify rejects are left out.
func (inv *Inventory) Layers(host string) []Layer {
	layers, _ := inv.layers(host)
	return layers
}

// Verify returns the first failure to read these hosts' variable files, such as a vault that
// no password opens. Call it before running anything for them.
func (inv *Inventory) Verify(hosts ...string) error {
	for _, host := range hosts {
		if _, err := inv.layers(host); err != nil {
			return err
		}
	}
	return nil
}

var implicitVars = sync.OnceValue(func() *templating.Dict {
	vars := templating.DictOf("ansible_connection", "local")
	if python, err := exec.LookPath("python3"); err == nil {
		vars.Set("ansible_python_interpreter", python)
	}
	return vars
})

func (inv *Inventory) layers(name string) (layers []Layer, err error) {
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
	// A folder that is beside both the inventory and the playbook counts once, in its higher place.
	dirs := slices.DeleteFunc(slices.Clone(inv.sourceDirs), func(d *varsDir) bool { return slices.Contains(inv.playbookDirs, d) })
	dirs = append(dirs, inv.playbookDirs...)
	for _, dir := range dirs {
		addFiles(dir.groups[allName])
	}
	for _, dir := range dirs {
		for _, g := range groups {
			addFiles(dir.groups[g.name])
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
		addFiles(dir.hosts[name])
	}
	return layers, err
}

package playbook

import (
	"io/fs"
	"os"
	"path/filepath"

	"playhead/runner/lib/tilde"
)

// disk finds the files of a playbook, and remembers what is at each path: a role may be used hundreds of times.
// A nil disk remembers nothing. That is the one for a run, whose tasks may write the files that it includes.
type disk map[string]fs.FileInfo

// stat gives nil if there is nothing at path.
func (d disk) stat(path string) fs.FileInfo {
	info, known := d[path]
	if known {
		return info
	}
	info, _ = os.Stat(path)
	if d != nil {
		d[path] = info
	}
	return info
}

func (d disk) isFile(path string) bool {
	info := d.stat(path)
	return info != nil && !info.IsDir()
}

func (d disk) isDir(path string) bool {
	info := d.stat(path)
	return info != nil && info.IsDir()
}

// withExtension gives the YAML file or the directory of a name, or "".
func (d disk) withExtension(base string) string {
	for _, extension := range yamlExtensions {
		if d.isFile(base + extension) {
			return base + extension
		}
	}
	if d.isDir(base) {
		return base
	}
	return ""
}

// findTasks resolves the file that an import or an include names. If there is none it gives the likeliest path.
func (d disk) findTasks(name string, at *Node) string {
	name = tilde.Expand(name)
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	var dirs []string
	for n := range at.Lineage() {
		if n.Role != at.Role || n.Kind == RoleUse || n.Kind == Root {
			break
		}
		dirs = append(dirs, filepath.Dir(n.Pos.File))
	}
	for role := at.Role; role != nil; role = role.Parent {
		if at.IsHandler {
			dirs = append(dirs, filepath.Join(role.Path, "handlers"))
		}
		dirs = append(dirs, filepath.Join(role.Path, "tasks"), role.Path)
	}
	dirs = append(dirs, at.Play.Dir)
	if at.Role != nil || filepath.Dir(at.Pos.File) != at.Play.Dir {
		dirs = append(dirs, filepath.Join(at.Play.Dir, "tasks"))
	}
	for _, dir := range dirs {
		if path := filepath.Join(dir, name); d.isFile(path) {
			return path
		}
	}
	return filepath.Join(dirs[0], name)
}

func entries(dir string) []string {
	found, _ := os.ReadDir(dir)
	names := make([]string, len(found))
	for i, entry := range found {
		names[i] = entry.Name()
	}
	return names
}

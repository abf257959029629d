package playbook

import (
	"io/fs"
	"os"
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

func entries(dir string) []string {
	found, _ := os.ReadDir(dir)
	names := make([]string, len(found))
	for i, entry := range found {
		names[i] = entry.Name()
	}
	return names
}

package playbook

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"playhead/templating"
)

// requiredIn returns the requirements file that lists a role, or the collection that it is in, or "".
func requiredIn(role, playbookDir string) string {
	for _, dir := range []string{".", playbookDir, filepath.Dir(playbookDir)} {
		for _, name := range []string{"requirements", "roles/requirements", "collections/requirements"} {
			file := disk(nil).withExtension(filepath.Join(dir, name))
			document, _ := templating.Reader{}.Load(file) // one that cannot be read gives no hint
			entries := List(document)
			if sections, ok := document.(*templating.Dict); ok {
				entries = slices.Concat(List(sections.Value("roles")), List(sections.Value("collections")))
			}
			if slices.ContainsFunc(entries, func(entry any) bool { return provides(entry, path.Base(role)) }) {
				return file
			}
		}
	}
	return ""
}

func provides(entry any, role string) bool {
	if fields, ok := entry.(*templating.Dict); ok {
		entry = First(fields, "name", "role", "src")
	}
	// The short form is SOURCE[,VERSION[,NAME]].
	parts := strings.Split(templating.Str(entry), ",")
	name := strings.TrimSuffix(path.Base(parts[0]), ".git")
	if len(parts) > 2 {
		name = parts[2]
	}
	return name == role || strings.Count(role, ".") > 1 && strings.HasPrefix(role, name+".")
}

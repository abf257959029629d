package runner

import (
	"bytes"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

var (
	identifier = regexp.MustCompile(`[A-Za-z_]\w*`)
	// jinjaCode matches where a file reads variables: between braces, and in a condition that has none.
	jinjaCode = regexp.MustCompile(`(?s:\{\{.*?\}\}|\{%.*?%\})|\b(?:\w*when|until|that|var):.*`)
)

// noticeUnreadExtraVars tells of each name of -e that no file mentions, if one that is close to it is read.
func (r *Run) noticeUnreadExtraVars() error {
	unread := map[string]bool{}
	for _, given := range slices.Concat(r.options.ExtraVars, r.options.MoreExtraVars) {
		if strings.HasPrefix(given, "@") { // a file is often shared by many playbooks
			continue
		}
		extra, _ := r.parseExtra(given) // it has been read once already
		for key := range extra.All() {
			if name := templating.Str(key); !strings.HasPrefix(name, "ansible_") {
				unread[name] = true
			}
		}
	}
	if len(unread) == 0 || r.options.AdHoc != nil || r.options.Undo != nil {
		return nil
	}
	var texts [][]byte
	for text := range r.projectTexts() {
		maps.DeleteFunc(unread, func(name string, _ bool) bool { return mentions(text, name) })
		if len(unread) == 0 {
			return nil
		}
		texts = append(texts, text)
	}
	read := map[string]bool{}
	for _, code := range jinjaCode.FindAll(bytes.Join(texts, []byte("\n")), -1) {
		for _, name := range identifier.FindAll(code, -1) {
			read[string(name)] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(unread)) {
		if hint := templating.DidYouMean(name, slices.Sorted(maps.Keys(read))); hint != "" {
			r.stream.Warn("nothing reads '" + name + "', which -e gives; " + hint)
		}
	}
	return nil
}

func mentions(text []byte, name string) bool {
	return bytes.Contains(text, []byte(name)) && slices.ContainsFunc(identifier.FindAll(text, -1), func(word []byte) bool { return string(word) == name })
}

// projectTexts yields the files that may read a variable, the likeliest first.
func (r *Run) projectTexts() iter.Seq[[]byte] {
	const largest = 1 << 20
	return func(yield func([]byte) bool) {
		wanted := yield([]byte(strings.Join(valuesOf(r.store.Extra), "\n")))
		seen := map[string]bool{}
		for _, root := range r.projectPaths() {
			_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error { // most of the directories do not exist
				switch {
				case !wanted:
					return fs.SkipAll
				case err != nil || seen[path] && !entry.IsDir():
					return nil
				case seen[path] || entry.IsDir() && (entry.Name() == "files" || entry.Name() == ".git"):
					return fs.SkipDir
				}
				seen[path] = true
				if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() <= largest {
					text, _ := os.ReadFile(path) // then it says nothing
					wanted = yield(text)
				}
				return nil
			})
			if !wanted {
				return
			}
		}
	}
}

// projectPaths lists the playbooks, their tasks and roles, what lies beside them and the inventory, and last all the roles
// that an include might name. It loads no include, which would make a run with -e differ from one without.
func (r *Run) projectPaths() []string {
	var paths, dirs []string
	for _, e := range slices.Concat(r.outline.Plays()...) {
		paths = append(paths, e.Play.Root.Pos.File)
		dirs = append(dirs, e.Play.Dir, e.Book.Dir)
		for n := range playbook.Walk(e.Play.Nodes()) {
			paths = append(paths, n.Pos.File)
			if n.Role != nil {
				paths = append(paths, n.Role.Path)
			}
		}
	}
	paths = append(paths, r.sources...)
	for _, source := range r.sources {
		dirs = append(dirs, filepath.Dir(source))
	}
	dirs = slices.Compact(slices.Sorted(slices.Values(dirs)))
	for _, part := range []string{"group_vars", "host_vars", "vars", "templates", "tasks", "handlers", "roles"} {
		for _, dir := range dirs {
			paths = append(paths, filepath.Join(dir, part))
		}
	}
	for _, dir := range dirs {
		for _, pattern := range []string{"*.yml", "*.yaml", "*.j2"} {
			beside, _ := filepath.Glob(filepath.Join(dir, pattern)) // a directory whose name is no pattern has none
			paths = append(paths, beside...)
		}
	}
	return slices.Compact(append(paths, r.loader.RolesPath...))
}

// valuesOf gives the values of some variables as they are written, where one may read another.
func valuesOf(layers []vars.Layer) (values []string) {
	for _, layer := range layers {
		for _, value := range layer.Vars.All() {
			if text, ok := value.(*templating.Text); ok && text.IsTemplate() {
				values = append(values, text.String())
			}
		}
	}
	return values
}

package lookup

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"playhead/runner/lib/fnmatch"
	"playhead/runner/lib/tilde"
	"playhead/templating/internal/python"
	"playhead/templating/internal/value"
)

// Candidates lists where Ansible looks for a file: in each directory, under subdir and then directly.
func Candidates(directories []string, subdir, name string) []string {
	if name = tilde.Expand(name); filepath.IsAbs(name) {
		return []string{name}
	}
	if len(directories) == 0 {
		directories = []string{"."}
	}
	var paths []string
	for _, directory := range directories {
		for _, path := range []string{filepath.Join(directory, subdir, name), filepath.Join(directory, name)} {
			if !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

type notFound struct {
	name     string
	searched []string
}

func (e *notFound) Error() string {
	return fmt.Sprintf("could not find '%s' on the controller; looked for %s", e.name, strings.Join(e.searched, ", "))
}

func (e *notFound) Unwrap() error { return fs.ErrNotExist }

// Find returns the absolute path of the first candidate that exists.
func Find(directories []string, subdir, name string) (string, error) {
	return firstExisting(name, Candidates(directories, subdir, name))
}

func firstExisting(name string, paths []string) (string, error) {
	for _, path := range paths {
		if _, err := os.Stat(path); err == nil {
			return filepath.Abs(path)
		}
	}
	return "", &notFound{name, paths}
}

func (r *request) find(subdir, name string) string {
	path, err := r.search(subdir, name)
	r.check(err)
	return path
}

// search is Find for a lookup. In a role, that also looks in tasks, before any directory that is directly inside it.
func (r *request) search(subdir, name string) (string, error) {
	var paths []string
	for _, directory := range r.SearchPath {
		if tasks := filepath.Dir(directory); filepath.Base(tasks) == "tasks" && value.Has(r.Vars, "role_path") {
			paths = append(paths, filepath.Join(tasks, name))
		}
		paths = append(paths, Candidates([]string{directory}, subdir, name)...)
	}
	if paths == nil || filepath.IsAbs(tilde.Expand(name)) {
		return Find(nil, subdir, name)
	}
	return firstExisting(name, paths)
}

// playbookDirectory is where commands run, and where a relative password file goes.
func (r *request) playbookDirectory() string {
	if len(r.SearchPath) == 0 {
		return "."
	}
	return r.SearchPath[len(r.SearchPath)-1]
}

func fileGlob(r *request) []any {
	return r.each(func(term string) []any {
		directory, pattern := filepath.Split(term)
		bases := Candidates(r.SearchPath, "files", ".")
		if directory != "" { // only the first directory of that name counts
			first, err := r.search("files", directory)
			if err != nil {
				return nil
			}
			bases = []string{first}
		}
		for _, base := range bases {
			base = value.Must(filepath.Abs(base))
			if found := python.GlobFiles(filepath.Join(fnmatch.Escape(base), pattern)); len(found) > 0 {
				return found
			}
		}
		return nil
	})
}

// WithoutUndefined drops the undefined names from the terms of with_first_found.
func WithoutUndefined(terms []any) []any { return withoutUndefined(terms, 0).([]any) }

func withoutUndefined(v any, depth int) any {
	if dict, ok := v.(*value.Dict); ok {
		stored := value.NewDict()
		for key, member := range dict.All() {
			if !value.IsUndefined(member) {
				stored.Set(key, withoutUndefined(member, value.Deeper(depth)))
			}
		}
		return stored
	}
	items, ok := value.AsSequence(v)
	if !ok {
		return v
	}
	defined := slices.DeleteFunc(slices.Clone(items), value.IsUndefined)
	return value.Map(defined, func(item any) any { return withoutUndefined(item, value.Deeper(depth)) })
}

func firstFound(r *request) []any {
	terms := value.Flatten(r.terms, value.AllLevels)
	if len(r.terms) == 0 {
		terms = []any{r.options}
	}
	var names []string
	skip := r.flag("skip", false)
	for _, term := range terms {
		inner := *r
		if options, ok := term.(*value.Dict); ok {
			inner.options = options
			skip = inner.flag("skip", skip)
			term = inner.option("files", []any{})
		}
		files := splitNames(term, ",;")
		directories := splitNames(inner.option("paths", []any{}), ",:;")
		if len(directories) == 0 {
			names = append(names, files...)
		}
		for _, directory := range directories {
			for _, name := range files {
				names = append(names, python.JoinPath(directory, name))
			}
		}
	}
	for _, subdir := range r.subdirectories(skip) {
		for _, name := range names {
			if path, err := r.search(subdir, name); err == nil {
				return []any{path}
			}
		}
	}
	if !skip {
		r.fail("none of these was found: %s (skip=true allows that)", strings.Join(names, ", "))
	}
	return []any{}
}

// subdirectories lists where first_found looks, in turn. Outside a loop ansible-core 2.20 looks in no subdirectory, and
// 2.21 in the module's, so that one counts only where 2.20 would fail the task.
func (r *request) subdirectories(skip bool) []string {
	ofModule := "files"
	if strings.Contains(r.Action, "template") {
		ofModule = "templates"
	} else if strings.Contains(r.Action, "var") {
		ofModule = "vars"
	}
	switch {
	case r.Use == AsLoop:
		return []string{ofModule}
	case r.Use == IgnoringErrors || skip:
		return []string{""}
	}
	return []string{"", ofModule}
}

func splitNames(v any, separators string) (names []string) {
	for _, item := range value.Flatten([]any{v}, value.AllLevels) {
		names = append(names, strings.FieldsFunc(value.Str(item), func(r rune) bool { return strings.ContainsRune(separators, r) })...)
	}
	return names
}

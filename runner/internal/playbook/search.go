package playbook

import (
	"cmp"
	"iter"
	"path/filepath"

	"playhead/runner/lib/tilde"
)

// This file finds the file that an include or an import names, in Ansible's order. That goes by the names which the includes
// around it were given, and not by where their files lie. lab/differ --paths checks it.

// findTasks resolves the file that a task names. If there is none it gives the likeliest path.
func (d disk) findTasks(name string, at *Node) string {
	name = tilde.Expand(name)
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	likeliest, directories := at.Play.Dir, d.directoriesInPlay(at)
	if at.Role != nil {
		likeliest, directories = filepath.Join(at.Role.Path, at.rolePart()), directoriesInRole(at)
	}
	for group := range directories {
		for _, directory := range group {
			if path := filepath.Join(directory, name); d.isFile(path) {
				return path
			}
		}
	}
	return filepath.Join(likeliest, name)
}

func (n *Node) rolePart() string {
	if n.IsHandler {
		return "handlers"
	}
	return "tasks"
}

// directoriesInPlay yields a few at a time, since includes may be nested deeply and the first is nearly always right.
func (d disk) directoriesInPlay(at *Node) iter.Seq[[]string] {
	play := at.Play.Dir
	return func(yield func([]string) bool) {
		for named := range at.namedDirectories {
			if !yield([]string{below(play, named)}) {
				return
			}
			var others []string
			if d.looksLikeRole(play) || d.looksLikeRole(filepath.Dir(play)) {
				others = append(others, filepath.Join(play, "tasks"))
			}
			if !yield(append(others, inWorkingDirectory(named), play)) {
				return
			}
		}
		yield([]string{play})
	}
}

func (d disk) looksLikeRole(directory string) bool {
	return cmp.Or(d.withExtension(filepath.Join(directory, "tasks", "main")), d.withExtension(filepath.Join(directory, "meta", "main"))) != ""
}

// directoriesInRole puts the role's own directory first for an include, and last for an import.
func directoriesInRole(at *Node) iter.Seq[[]string] {
	part, play := at.rolePart(), at.Play.Dir
	around := func(directory string, isRole bool) []string {
		first := []string{filepath.Join(directory, part)}
		if isRole {
			first = append(first, filepath.Join(directory, "tasks"))
		}
		return append(first, inWorkingDirectory(part), directory, filepath.Join(play, part), play)
	}
	isInclude := at.Kind == IncludeTasks
	return func(yield func([]string) bool) {
		own := around(at.Role.Path, true)
		if isInclude && !yield(own) {
			return
		}
		for named := range at.namedDirectories {
			if !yield(around(below(filepath.Join(at.Role.Path, part), named), isInclude)) {
				return
			}
		}
		yield(own)
	}
}

// namedDirectories yields a directory for each include and import around a task, from the innermost. It is the one in that
// include's name, followed by those in the names further in. A task that brings in a role counts with the role's path.
func (n *Node) namedDirectories(yield func(string) bool) {
	inner := "."
	isAtRunTime := n.Kind == IncludeTasks
	for outer := range n.Parent.Lineage() {
		named := outer.namedDirectory
		if outer.Kind == RoleUse && (outer.Parent.Kind == Import || outer.Parent.Kind == Included) {
			if !isAtRunTime {
				break // a role's files are read before it is given its place
			}
			named = outer.Role.Path
		}
		isAtRunTime = isAtRunTime || outer.Kind == Included
		switch {
		case named == "":
			continue
		case n.Kind == IncludeTasks && filepath.IsAbs(inner):
			inner = named
		default:
			inner = below(named, inner)
		}
		if !yield(inner) {
			return
		}
	}
}

// below puts a path below a directory, unless it is absolute.
func below(directory, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(directory, path)
}

func inWorkingDirectory(path string) string {
	absolute, _ := filepath.Abs(path) // a run does not start without a working directory
	return absolute
}

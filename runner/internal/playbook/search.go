package playbook

import (
	"cmp"
	"path/filepath"
	"slices"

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
	for _, directory := range directories {
		if path := filepath.Join(directory, name); d.isFile(path) {
			return path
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

func (d disk) directoriesInPlay(at *Node) []string {
	play := at.Play.Dir
	var directories []string
	for _, named := range at.namedDirectories() {
		directories = append(directories, below(play, named))
		if d.looksLikeRole(play) || d.looksLikeRole(filepath.Dir(play)) {
			directories = append(directories, filepath.Join(play, "tasks"))
		}
		directories = append(directories, inWorkingDirectory(named), play)
	}
	return append(directories, play)
}

func (d disk) looksLikeRole(directory string) bool {
	return cmp.Or(d.withExtension(filepath.Join(directory, "tasks", "main")), d.withExtension(filepath.Join(directory, "meta", "main"))) != ""
}

// directoriesInRole puts the role's own directory first for an include, and last for an import.
func directoriesInRole(at *Node) []string {
	part, play := at.rolePart(), at.Play.Dir
	around := func(directory string, isRole bool) []string {
		first := []string{filepath.Join(directory, part)}
		if isRole {
			first = append(first, filepath.Join(directory, "tasks"))
		}
		return append(first, inWorkingDirectory(part), directory, filepath.Join(play, part), play)
	}
	var nested []string
	for _, named := range at.namedDirectories() {
		nested = append(nested, around(below(filepath.Join(at.Role.Path, part), named), at.Kind == IncludeTasks)...)
	}
	own := around(at.Role.Path, true)
	if at.Kind == IncludeTasks {
		return slices.Concat(own, nested)
	}
	return slices.Concat(nested, own)
}

// namedDirectories gives a directory for each include and import around a task, from the innermost. It is the one in that
// include's name, followed by those in the names further in. A task that brings in a role counts with the role's path.
func (n *Node) namedDirectories() []string {
	var directories []string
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
		directories = append(directories, inner)
	}
	return directories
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

// Package files holds the modules that make, copy, inspect and fetch files.
package files

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
)

// Modules lists the family.
var Modules = []*host.Module{file, copyModule, assemble, stat, find, slurp, fetch, tempfile}

type fileOptions struct {
	Path    string  `opt:"path|dest|name,path,required" help:"The file, directory or link."`
	State   string  `opt:"state" choices:"absent directory file hard link touch" help:"What should be there. file only sets the attributes of what exists. The default is what is there now."`
	Src     *string `opt:"src,path" help:"What a link or hard link points to."`
	Force   bool    `opt:"force" help:"Make a link even if its target is missing, or a file is in its place."`
	Follow  bool    `opt:"follow" default:"true" help:"Set attributes on a link's target rather than on the link."`
	Recurse bool    `opt:"recurse" help:"Set the attributes on everything inside a directory too."`
	timeOptions
	host.Attributes
}

// fileTask is one run of the file module.
type fileTask struct {
	*host.Call
	*fileOptions
	times  wantedTimes
	change host.Change
}

var file = host.Define(spec.Spec{
	Name: "file", Summary: "Make or remove a file, directory or link, and set its attributes.", CheckMode: true, DiffMode: true,
	Traits: spec.CanPredict | spec.OneFile | spec.Settles | spec.Undoable,
}, runFile)

func runFile(c *host.Call, o *fileOptions) error {
	if err := o.chooseState(); err != nil {
		return err
	}
	unlock, err := c.Lock(host.Parent(strings.TrimRight(o.Path, "/")))
	if err != nil {
		return err
	}
	defer unlock()
	t := &fileTask{Call: c, fileOptions: o}
	if o.State != "absent" {
		if t.times, err = o.parseTimes(); err != nil {
			return err
		}
		t.warnOfUnknownOwners()
	}
	steps := map[string]func() error{
		"absent": t.remove, "directory": t.directory, "file": t.existing, "touch": t.touch, "link": t.symlink, "hard": t.hardlink,
	}
	if err := steps[o.State](); err != nil {
		return err
	}
	c.Changed = c.Changed || t.change.Any()
	t.change.Note("path", o.Path, o.Path)
	c.AddDiff(host.Diff{Before: t.change.Before, After: t.change.After})
	return nil
}

// warnOfUnknownOwners is for check mode, in which an earlier task has not made the accounts that it would.
func (t *fileTask) warnOfUnknownOwners() {
	if !t.Check || t.Probe {
		return
	}
	for _, one := range []host.Attributes{{Owner: t.Owner}, {Group: t.Attributes.Group}} {
		if _, _, err := t.IDs(one); err != nil {
			t.Warn("%v; a real run needs it to exist by this task", err)
		}
	}
}

// chooseState fills in the state, and refuses options that do not go with it.
func (o *fileOptions) chooseState() error {
	if o.Path == "" && o.State != "absent" {
		return errors.New("path is empty")
	}
	hasSrc := o.Src != nil && *o.Src != ""
	if hasSrc && o.State != "link" && o.State != "absent" && host.IsDir(o.Path) && host.BaseName(*o.Src) != "" {
		o.Path = host.Join(o.Path, host.BaseName(*o.Src))
	}
	switch kind := host.Kind(o.Path); {
	case o.State != "":
	case kind != "absent":
		o.State = kind
	case o.Recurse:
		o.State = "directory"
	default:
		o.State = "file"
	}
	switch {
	case o.Recurse && o.State != "directory":
		return errors.New("recurse needs state: directory")
	case hasSrc && o.State != "link" && o.State != "hard":
		return errors.New("src needs state: link or state: hard")
	}
	return nil
}

// followed moves on to a link's target if the task asks for that, and says what is there.
func (t *fileTask) followed() string {
	if t.Follow && host.IsLink(t.Path) {
		t.Path = host.RealPath(t.Path)
	}
	return host.Kind(t.Path)
}

// apply sets the attributes and times of the task's own path, and notes them for the diff.
func (t *fileTask) apply(path string) error {
	change, err := t.Apply(path, t.Attributes)
	if err != nil {
		return err
	}
	t.merge(change)
	return t.setTimes(path, &t.change)
}

func (t *fileTask) merge(change host.Change) {
	for key, after := range change.After {
		t.change.Note(key, change.Before[key], after)
	}
}

func (t *fileTask) remove() error {
	t.SetAll(host.Fields{"path": t.Path, "state": "absent"})
	kind := host.Kind(t.Path)
	if kind == "absent" {
		return nil
	}
	t.change.Note("state", kind, "absent")
	if kind == "directory" && t.Diff {
		t.change.Before["path_content"] = contents(t.Path)
	}
	if !t.Check && kind == "directory" && host.IsLink(strings.TrimRight(t.Path, "/")) {
		return fmt.Errorf("%s is a link to a directory: drop the last slash to remove the link", t.Path)
	}
	return t.RemoveAll(t.Path)
}

func contents(directory string) host.Fields {
	directories, others := []string{}, []string{}
	_ = filepath.WalkDir(directory, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && path != directory && entry.IsDir() {
			directories = append(directories, path)
		} else if err == nil && path != directory {
			others = append(others, path)
		}
		return nil
	})
	return host.Fields{"directories": directories, "files": others}
}

func (t *fileTask) existing() error {
	kind := t.followed()
	t.Set("path", t.Path)
	if kind != "file" && kind != "hard" {
		t.Set("state", kind)
		return fmt.Errorf("file (%s) is %s, cannot continue", t.Path, kind)
	}
	return t.apply(t.Path)
}

func (t *fileTask) directory() error {
	kind := t.followed()
	t.Set("path", t.Path)
	switch kind {
	case "absent":
		t.change.Note("state", kind, "directory")
		if parent := firstMissing(t.Path); parent != filepath.Clean(t.Path) && t.times.any() && !t.Check {
			_, err := t.MakeDirectory(parent, t.Attributes) // as far as Ansible gets
			return cmp.Or(err, fmt.Errorf("cannot give %s a time while its parent is missing; make the parent in an earlier task", t.Path))
		}
		change, err := t.MakeDirectories(t.Path, t.Attributes)
		if err != nil || t.Check {
			return err
		}
		t.merge(change)
		return t.setTimes(t.Path, &t.change)
	case "directory":
		if err := t.apply(t.Path); err != nil || !t.Recurse {
			return err
		}
		root := host.RealPath(t.Path)
		return t.descend(root, map[string]bool{root: true})
	}
	return fmt.Errorf("%s already exists as a %s", t.Path, kind)
}

// firstMissing gives the highest directory that must be made for a path that is missing.
func firstMissing(path string) string {
	path = filepath.Clean(path)
	for !host.Exists(filepath.Dir(path)) && filepath.Dir(path) != path {
		path = filepath.Dir(path)
	}
	return path
}

// descend sets the attributes of everything under a directory. seen stops a loop of links.
func (t *fileTask) descend(directory string, seen map[string]bool) error {
	return filepath.WalkDir(directory, func(path string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrPermission) {
			return nil // Ansible skips what it cannot list
		}
		if err = cmp.Or(err, t.Context.Err()); err != nil || path == directory {
			return err
		}
		if err := t.applyInside(path); err != nil || !t.Follow || entry.Type() != fs.ModeSymlink || !host.Exists(path) {
			return err
		}
		target := host.RealPath(path)
		if seen[target] {
			return nil
		}
		seen[target] = true
		if err := t.applyInside(target); err != nil || !host.IsDir(target) {
			return err
		}
		return t.descend(target, seen)
	})
}

func (t *fileTask) applyInside(path string) error {
	if _, err := t.Apply(path, t.Attributes); err != nil {
		return err
	}
	var times host.Change
	err := t.setTimes(path, &times)
	t.Changed = t.Changed || times.Any()
	return err
}

func (t *fileTask) touch() error {
	t.Set("dest", t.Path)
	kind := host.Kind(t.Path)
	if kind != "absent" {
		t.followed()
		err := t.apply(t.Path)
		if t.change.Any() {
			t.change.Note("state", kind, "touch")
		}
		return err
	}
	t.change.Note("state", kind, "touch")
	if err := t.MakeEmptyFile(t.Path); err != nil || t.Check {
		return err
	}
	if err := t.apply(t.Path); err != nil {
		return errors.Join(err, t.Remove(t.Path))
	}
	return nil
}

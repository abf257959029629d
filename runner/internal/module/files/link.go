package files

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"playhead/runner/internal/module/host"
)

func (t *fileTask) symlink() error {
	kind := host.Kind(t.Path)
	present, _ := os.Readlink(t.Path)
	if t.Src == "" {
		t.Src = present
	}
	t.SetAll(host.Fields{"dest": t.Path, "src": t.Src})
	if t.Src == "" {
		return errors.New("src is required to make a link")
	}
	target := t.Src
	if !filepath.IsAbs(target) {
		target = filepath.Dir(t.Path) + "/" + target
	}
	switch {
	case t.Force:
	case !host.Exists(target):
		return fmt.Errorf("src file does not exist: %s; force: true would make the link anyway", target)
	case kind != "absent" && kind != "link":
		return fmt.Errorf("refusing to convert from %s to symlink for %s; force: true would replace it", kind, t.Path)
	}
	if kind != "link" {
		t.change.Note("state", kind, "link")
	} else if present != t.Src {
		t.change.Note("src", present, t.Src)
	}
	if t.change.Any() {
		if err := t.makeSymlink(kind); err != nil || t.Check {
			return err
		}
	}
	if !t.Follow {
		return t.apply(t.Path)
	}
	if host.Exists(t.Path) {
		return t.apply(host.RealPath(t.Path))
	}
	if t.Mode != nil || t.Owner+t.Attributes.Group != "" {
		t.Warn("the attributes of %s were not set, since its target is missing; follow: false would set them on the link", t.Path)
	}
	return nil
}

func (t *fileTask) makeSymlink(kind string) error {
	if kind == "directory" {
		if entries, _ := os.ReadDir(t.Path); len(entries) > 0 {
			return fmt.Errorf("the directory %s is not empty, so a link cannot replace it", t.Path)
		}
	}
	if t.Check {
		return nil
	}
	if kind == "directory" {
		if err := os.Remove(t.Path); err != nil {
			return err
		}
	}
	return host.Symlink(t.Src, t.Path)
}

func (t *fileTask) hardlink() error {
	kind := host.Kind(t.Path)
	t.SetAll(host.Fields{"dest": t.Path, "src": t.Src})
	if t.Src == "" {
		if kind != "hard" {
			return errors.New("src is required to make a hard link")
		}
		t.Set("src", nil)
		return t.apply(t.Path)
	}
	source, err := os.Stat(t.Src)
	if err != nil {
		return fmt.Errorf("src does not exist: %s", t.Src)
	}
	if present, err := os.Lstat(t.Path); err == nil && os.SameFile(source, present) {
		return t.apply(t.Path)
	}
	if kind != "absent" && kind != "link" && !t.Force {
		return fmt.Errorf("cannot link: another file is at %s; force: true would replace it", t.Path)
	}
	t.change.Note("state", kind, "hard")
	if t.Check {
		return nil
	}
	target := t.Src
	if t.Follow {
		target = host.RealPath(target)
	}
	if err := host.Hardlink(target, t.Path); err != nil {
		return err
	}
	return t.apply(t.Path)
}

package files

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"playhead/runner/internal/module/host"
)

func (t *fileTask) symlink() error {
	kind := host.Kind(t.Path)
	present, _ := os.Readlink(t.Path)
	src := *cmp.Or(t.Src, &present)
	t.SetAll(host.Fields{"dest": t.Path, "src": src})
	if t.Src == nil && kind != "link" {
		return errors.New("src is required to make a link")
	}
	target := src
	if !filepath.IsAbs(target) {
		target = host.Join(host.Parent(t.Path), target)
	}
	switch {
	case t.Force || t.Src == nil:
	case !host.Exists(target):
		return fmt.Errorf("src file does not exist: %s; force: true would make the link anyway", target)
	case kind != "absent" && kind != "link":
		return fmt.Errorf("refusing to convert from %s to symlink for %s; force: true would replace it", kind, t.Path)
	}
	if kind != "link" {
		t.change.Note("state", kind, "link")
	} else if present != src {
		t.change.Note("src", present, src)
	}
	if t.change.Any() {
		if err := t.makeSymlink(kind, src); err != nil {
			return err
		}
	}
	switch {
	case t.Check && !t.Probe && !host.Exists(t.Path), t.Probe && t.change.Any():
		return nil
	case !t.Follow:
		return t.apply(t.Path)
	case host.Exists(host.RealPath(t.Path)): // which drops a slash after a file's name
		return t.apply(host.RealPath(t.Path))
	case t.Any():
		t.Warn("the attributes of %s were not set, since its target is missing; follow: false would set them on the link", t.Path)
	}
	return nil
}

func (t *fileTask) makeSymlink(kind, src string) error {
	if src == "" && !t.Check {
		return errors.New("src is empty")
	}
	if kind == "directory" {
		if entries, _ := os.ReadDir(t.Path); len(entries) > 0 {
			return fmt.Errorf("the directory %s is not empty, so a link cannot replace it", t.Path)
		}
		if strings.HasSuffix(t.Path, "/") && !t.Check {
			return fmt.Errorf("%s ends in a slash, so it cannot be a link", t.Path)
		}
		if err := t.Remove(t.Path); err != nil {
			return err
		}
	}
	return t.Symlink(src, t.Path)
}

func (t *fileTask) hardlink() error {
	kind := host.Kind(t.Path)
	t.SetAll(host.Fields{"dest": t.Path, "src": t.Src})
	if t.Src == nil {
		if kind != "hard" {
			return errors.New("src is required to make a hard link")
		}
		return t.apply(t.Path)
	}
	src := *t.Src
	source, err := os.Stat(src)
	if err != nil {
		return fmt.Errorf("src does not exist: %s", src)
	}
	present, err := os.Lstat(t.Path)
	sameFile := err == nil && os.SameFile(source, present)
	linkText, _ := os.Readlink(t.Path)
	switch {
	case linkText == src: // Ansible takes a symbolic link to src for good enough
		t.followed()
		return t.apply(t.Path)
	case sameFile && kind == "directory":
		return nil
	case sameFile && (kind == "hard" || t.Force):
		return t.apply(t.Path)
	case kind != "absent" && kind != "link" && !t.Force:
		return fmt.Errorf("cannot link: another file is at %s; force: true would replace it", t.Path)
	}
	t.change.Note("state", kind, "hard")
	if target, err := os.Readlink(src); err == nil && t.Follow && kind == "absent" {
		src = target // as in Ansible, a relative one counts from the working directory
	}
	if err := t.Hardlink(src, t.Path); err != nil || t.Check && !host.Exists(t.Path) {
		return err
	}
	if kind == "link" && host.RealPath(t.Path) == host.RealPath(src) {
		t.followed() // src is itself a link, and path is another name for it
	}
	return t.apply(t.Path)
}

package files

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"playhead/runner/internal/module/host"
)

const maxTreeDepth = 200

// neverMerged are the names that Ansible leaves alone when it merges into a directory that exists.
var neverMerged = []string{"RCS", "CVS", "tags", ".git", ".hg", ".bzr", "_darcs", "__pycache__"}

// hostTree copies a directory of the host's own, for remote_src.
type hostTree struct {
	*host.Call
	*CopyOptions
}

func (o *CopyOptions) copyHostTree(c *host.Call) error {
	c.SetAll(host.Fields{"dest": o.Dest, "checksum": nil, "md5sum": nil})
	if unix.Access(o.Src, unix.R_OK) != nil {
		return fmt.Errorf("source %s not readable", o.Src)
	}
	// The task's mode goes to top, which is not the copy but its parent if the task makes both.
	top, err := o.locate(c, source{}, o.Dest, host.BaseName(o.Src))
	if err != nil || top == "" {
		return err
	}
	c.Set("dest", top)
	dest := host.Join(o.Dest, host.BaseName(o.Src))
	t := hostTree{c, o}
	switch {
	case strings.HasPrefix(host.RealPath(dest), host.RealPath(o.Src)+"/"):
		return fmt.Errorf("cannot copy %s into itself", o.Src)
	case host.Kind(top) != "absent" && host.Kind(top) != "directory":
		if !c.Check {
			return fmt.Errorf("%s is not a directory, so %s cannot be copied there", top, o.Src)
		}
		c.Changed = true
		_, err := c.Apply(top, o.Attributes)
		return err
	case host.Exists(dest):
		err = t.merge(o.Src, dest, 0)
	default:
		err = t.clone(o.Src, dest, 0)
	}
	if err != nil {
		return err
	}
	if err := t.setOwners(dest); err != nil {
		return err
	}
	return setAttributes(c, top, o.Attributes)
}

func (t hostTree) list(directory string, depth int) ([]os.DirEntry, error) {
	if depth > maxTreeDepth {
		return nil, fmt.Errorf("%s is more than %d directories deep: its links probably form a loop", t.Src, maxTreeDepth)
	}
	return os.ReadDir(directory)
}

func (t hostTree) followsLinks() bool { return t.LocalFollow != nil && *t.LocalFollow }

// clone copies to a directory that does not exist yet, with each file's mode, time and ACL.
func (t hostTree) clone(from, to string, depth int) error {
	entries, err := t.list(from, depth)
	if err != nil {
		return err
	}
	to = strings.TrimRight(to, "/")
	if _, err := t.MakeDirectories(host.Parent(to), host.Attributes{}); err != nil {
		return err
	}
	// It is private until it is whole.
	if _, err := t.MakeDirectory(to, host.Attributes{Mode: "go-rwx"}); err != nil || t.Check && !t.Diff {
		return err
	}
	for _, entry := range entries {
		source, dest := host.Join(from, entry.Name()), host.Join(to, entry.Name())
		switch {
		case host.IsLink(source) && !t.followsLinks():
			err = t.copyLink(source, dest)
		case host.IsDir(source):
			err = t.clone(source, dest, depth+1)
		default:
			err = t.copyFile(source, dest, host.Writing{Original: source, Attributes: host.Attributes{Mode: host.ModeOf(source)}})
		}
		if err != nil && t.Check && !t.Probe { // only the diff needs these files, and Ansible does not read them
			t.Warn("a real run would fail: %v", err)
		} else if err != nil {
			return err
		}
	}
	return t.CopyMetadata(from, to)
}

// merge adds what dest lacks, and rewrites its files that differ. Where the two hold things of different kinds, dest's stays.
func (t hostTree) merge(from, to string, depth int) error {
	entries, err := t.list(from, depth)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		source, dest := host.Join(from, entry.Name()), host.Join(to, entry.Name())
		switch {
		case slices.Contains(neverMerged, entry.Name()):
		case host.Kind(dest) == "absent":
			err = t.add(source, dest, depth)
		case host.IsDir(source) && host.IsDir(dest):
			err = t.merge(source, dest, depth+1)
		case host.IsRegular(source) && host.IsRegular(dest):
			err = t.update(source, dest)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t hostTree) add(source, dest string, depth int) error {
	isLink := host.IsLink(source)
	switch {
	case isLink && (t.LocalFollow == nil || !host.Exists(source)):
		t.Changed = true
		t.Warn("the link %s was not copied: into a directory that exists, a link needs local_follow and a target", source)
		return nil
	case isLink && !t.followsLinks():
		return t.copyLink(source, dest)
	case host.IsDir(source):
		return t.clone(source, dest, depth+1)
	case isLink:
		return t.copyFile(source, dest, host.Writing{})
	case !host.IsRegular(source):
		t.Changed = true
		t.Warn("%s was not copied, since it is not a regular file", source)
		return nil
	}
	return t.copyFile(source, dest, host.Writing{Attributes: host.Attributes{Mode: host.ModeOf(source)}})
}

func (t hostTree) update(source, dest string) error {
	src, err := onHost(t.Call, source)
	if err != nil || src.isAt(t.Call, dest) {
		return err
	}
	if sameSizeAndTime(source, dest) {
		t.Warn("%s differs from %s, but was not copied: into a directory that exists, a file needs another size or time", source, dest)
		return nil
	}
	_, err = place(t.Call, src, host.RealPath(dest), host.Writing{SameFile: true, Attributes: host.Attributes{Mode: host.ModeOf(source)}})
	return err
}

// sameSizeAndTime is all that Ansible asks of two files to take them for the same.
func sameSizeAndTime(one, other string) bool {
	a, aErr := os.Stat(one)
	b, bErr := os.Stat(other)
	return aErr == nil && bErr == nil && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

func (t hostTree) copyFile(source, dest string, w host.Writing) error {
	src, err := onHost(t.Call, source)
	if err != nil {
		return err
	}
	_, err = place(t.Call, src, dest, w)
	return err
}

func (t hostTree) copyLink(source, dest string) error {
	target, err := os.Readlink(source)
	if err != nil {
		return err
	}
	return t.Symlink(target, dest)
}

// setOwners gives the task's owner and group to all that is in the copy, even what was there before.
func (t hostTree) setOwners(top string) error {
	owners := host.Attributes{Owner: t.Owner, Group: t.Attributes.Group}
	if !owners.Any() || !host.Exists(top) {
		return nil
	}
	if strings.HasSuffix(t.Src, "/") && host.IsLink(t.Dest) { // Ansible gives them to the link as well
		if _, err := t.Apply(t.Dest, owners); err != nil {
			return err
		}
	}
	return filepath.WalkDir(host.RealPath(top), func(path string, _ fs.DirEntry, unreadable error) error {
		if unreadable != nil {
			return nil // Ansible skips what it cannot list
		}
		_, err := t.Apply(path, owners)
		return cmp.Or(err, t.Context.Err())
	})
}

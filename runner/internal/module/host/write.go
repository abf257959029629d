package host

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"playhead/runner/internal/wire"

	"golang.org/x/sys/unix"
)

// This file has the ways in which a module changes a path, besides Replace and Apply. Each marks the
// call as changed, and in check mode does no more than that.

// MakeDirectory makes one directory, whose parent exists, and gives it the attributes.
func (c *Call) MakeDirectory(path string, a Attributes) (Change, error) {
	c.Changed = true
	if c.Check {
		return Change{}, nil
	}
	if err := c.change(path, wire.ReplacePath, func() error { return os.Mkdir(path, 0o777) }); err != nil && !IsDir(path) {
		return Change{}, err
	}
	return c.Apply(path, a)
}

// MakeDirectories makes a directory and its missing parents, and gives each new one the attributes.
func (c *Call) MakeDirectories(path string, a Attributes) (Change, error) {
	if IsDir(path) {
		return Change{}, nil
	}
	path = strings.TrimRight(path, "/")
	if parent := Parent(path); parent != path {
		if _, err := c.MakeDirectories(parent, a); err != nil {
			return Change{}, err
		}
	}
	if IsDir(path) { // it ends in a dot or two
		return Change{}, nil
	}
	return c.MakeDirectory(path, a)
}

// MakeEmptyFile makes a file where there is nothing yet.
func (c *Call) MakeEmptyFile(path string) error {
	return c.write(path, wire.ReplacePath, func() error {
		created, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return err
		}
		return created.Close()
	})
}

// Remove removes a file, a link or an empty directory.
func (c *Call) Remove(path string) error {
	return c.write(path, wire.ReplacePath, func() error { return os.Remove(path) })
}

// RemoveAll removes a path and whatever is under it.
func (c *Call) RemoveAll(path string) error {
	c.Changed = true
	if c.Check {
		return nil
	}
	return c.ChangePaths(func() []string { return treeOf(canonical(path)) }, func() error { return os.RemoveAll(path) })
}

// SetTimes sets the times of access and modification. nil sets both to now, which needs only the right to write.
func (c *Call) SetTimes(path string, times []unix.Timespec) error {
	return c.write(RealPath(path), wire.SetAttributes, func() error {
		if times == nil {
			return unix.Utimes(path, nil)
		}
		return unix.UtimesNano(path, times)
	})
}

// CopyMetadata gives a directory the mode, times and extended attributes of another. Its ACLs are among those.
func (c *Call) CopyMetadata(from, to string) error {
	return c.write(RealPath(to), wire.SetAttributes, func() error {
		var st unix.Stat_t
		if err := unix.Stat(from, &st); err != nil {
			return &fs.PathError{Op: "stat", Path: from, Err: err}
		}
		target := node{path: to}
		return errors.Join(
			copyExtended(target, RealPath(from)),
			target.chmod(Permissions(&st)),
			unix.UtimesNano(to, []unix.Timespec{st.Atim, st.Mtim}),
		)
	})
}

// Symlink makes path a link to target in one step, whatever file or link was there.
func (c *Call) Symlink(target, path string) error {
	return c.write(path, wire.ReplacePath, func() error { return linkOver(os.Symlink, target, path) })
}

// Hardlink makes path another name for target in one step.
func (c *Call) Hardlink(target, path string) error {
	return c.write(path, wire.ReplacePath, func() error { return linkOver(os.Link, target, path) })
}

func (c *Call) write(path string, how wire.How, write func() error) error {
	c.Changed = true
	if c.Check {
		return nil
	}
	return c.change(path, how, write)
}

func linkOver(link func(target, path string) error, target, path string) error {
	err := link(target, path)
	if !errors.Is(err, fs.ErrExist) {
		return err
	}
	dir, err := os.MkdirTemp(Parent(path), ".playhead-")
	if err != nil {
		return fmt.Errorf("cannot replace %s: %w", path, cause(err))
	}
	defer os.RemoveAll(dir)
	if err := link(target, dir+"/link"); err != nil {
		return err
	}
	return os.Rename(dir+"/link", path)
}

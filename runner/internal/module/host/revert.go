package host

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"playhead/runner/internal/wire"
)

// ErrNotEmpty is Revert's answer for a directory that holds what the write did not put there.
var ErrNotEmpty = errors.New("the directory holds other files")

// Revert takes one write back. The caller holds the directory's lock, and has seen that the path is as the write left it.
func (c *Call) Revert(w *wire.PathWrite) error {
	path, old := string(w.Path), w.Before
	c.Changed = true
	if w.After.Flags != old.Flags && w.After.Flags != "" { // they may forbid all the rest
		if err := c.change(path, wire.SetAttributes, func() error { return c.chattr("-"+w.After.Flags, path) }); err != nil {
			return err
		}
	}
	return c.change(path, w.How, func() error {
		if err := c.putBack(w); err != nil || old.Kind == wire.Absent {
			return err
		}
		if now, _ := attributesAt(path); now.Flags != old.Flags && old.Flags != "" {
			return c.chattr("+"+old.Flags, path)
		}
		return nil
	})
}

func (c *Call) putBack(w *wire.PathWrite) error {
	path, old := string(w.Path), w.Before
	switch {
	case w.How == wire.SetAttributes:
		return node{path: path}.takeAttributes(old)
	case w.How == wire.WriteInPlace && old.Kind == wire.RegularFile:
		return writeInPlace(path, w.Content, old)
	}
	if old.Kind == wire.Absent || w.After.Kind != wire.Absent && (old.Kind == wire.Directory || w.After.Kind == wire.Directory) {
		if err := os.Remove(path); errors.Is(err, fs.ErrExist) {
			return ErrNotEmpty
		} else if err != nil {
			return err
		}
	}
	for _, other := range w.OtherNames {
		if now, _, _ := State(string(other)); now.Difference(old) == "" && canonical(string(other)) == string(other) {
			return linkOver(os.Link, string(other), path)
		}
	}
	var err error
	switch old.Kind {
	case wire.Absent:
		return nil
	case wire.RegularFile:
		return writeBeside(path, w.Content, old)
	case wire.Directory:
		err = os.Mkdir(path, 0o700)
	case wire.Link:
		err = linkOver(os.Symlink, string(old.Target), path)
	default:
		makeNode := func(_, path string) error { return unix.Mknod(path, old.Mode&unix.S_IFMT, int(old.Device)) }
		err = linkOver(makeNode, "", path)
	}
	if err != nil {
		return err
	}
	return node{path: path}.takeAttributes(old)
}

func writeInPlace(path string, content []byte, old wire.PathState) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_TRUNC|unix.O_NOFOLLOW, 0)
	if err != nil {
		return err
	}
	_, err = f.Write(content)
	return errors.Join(err, node{path, f}.takeAttributes(old), f.Close())
}

// writeBeside puts a file in place by a rename, once it is whole.
func writeBeside(path string, content []byte, old wire.PathState) error {
	s, err := stage(Parent(path), filepath.Base(path))
	if err != nil {
		return fmt.Errorf("cannot write in %s: %w", Parent(path), err)
	}
	defer s.remove()
	_, err = s.open.Write(content)
	if err := errors.Join(err, s.takeAttributes(old), s.open.Close()); err != nil {
		return err
	}
	return unix.Renameat(s.directory, filepath.Base(s.path), unix.AT_FDCWD, path)
}

// takeAttributes gives a node those of a state, as far as the account may. Whoever calls it compares afterwards.
func (n node) takeAttributes(old wire.PathState) error {
	now, err := attributesAt(n.path)
	if err != nil {
		return err
	}
	mode := old.Mode & 0o7777
	if now.UID != old.UID || now.GID != old.GID {
		if n.chown(int(old.UID), int(old.GID)) != nil {
			mode &^= unix.S_ISUID | unix.S_ISGID // it would run as this account
			if n.chown(-1, int(old.GID)) != nil {
				mode = withoutGroupAccess(mode)
			}
		}
		now.Extended = extendedAt(n.path) // a new owner costs a file its capabilities
	}
	var failures []error
	for name := range now.Extended {
		if _, wanted := old.Extended[name]; !wanted && name != labelAttribute {
			failures = append(failures, tolerate(unix.Lremovexattr(n.path, name)))
		}
	}
	for name, value := range old.Extended {
		if present, has := now.Extended[name]; !has || !bytes.Equal(present, value) {
			failures = append(failures, tolerate(n.setxattr(name, value)))
		}
	}
	if old.Kind != wire.Link {
		failures = append(failures, tolerate(n.chmod(mode)))
	}
	return errors.Join(append(failures, TakeTimes(n.path, old))...)
}

// TakeTimes gives a path the times of a state, if the account may.
func TakeTimes(path string, old wire.PathState) error {
	times := []unix.Timespec{unix.NsecToTimespec(old.Accessed), unix.NsecToTimespec(old.Modified)}
	return tolerate(unix.UtimesNanoAt(unix.AT_FDCWD, path, times, unix.AT_SYMLINK_NOFOLLOW))
}

package host

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"playhead/runner/internal/wire"
)

// Writing holds the options of modules that write a whole file. Embed it in the module's own.
type Writing struct {
	Attributes
	Backup   bool   `opt:"backup" help:"Keep the old file beside the new one, under a name with the time."`
	Validate string `opt:"validate" help:"A command that must accept the new file before it is put in place. %s stands for the file, and no shell is used."`

	// Original is the file of the host's that is being copied. The copy takes its time and its ACL.
	// Where it replaces a file, it takes its mode too, and keeps nothing of that file.
	Original string
	// ForgetLink makes a file that replaces a link a new file. Otherwise it inherits from the link's target.
	ForgetLink bool
	// SameFile is for a file that Ansible writes in place. The account must be allowed to write it,
	// and it is written in place wherever a rename would part it from its owner or its other names.
	SameFile bool
	// StaysReadable lets those who could read the old file read the new one, even if it cannot have the old one's owners.
	StaysReadable bool
	// BackupOf is the path after which a backup is named, if that is not the one written.
	BackupOf string
}

// Written says what replacing a file did, besides changing its content.
type Written struct {
	Backup string // the copy of the old file, if one was made
	Change Change
}

// Replace puts content at path by a rename, so that an interruption leaves the old file whole.
// The new file keeps the old one's owner, mode, extended attributes and SELinux label, except
// where w gives others. If the account cannot keep its owners, it becomes private.
// A link at path is replaced, not followed. In check mode nothing is written.
// Either way the call is marked as changed. The caller holds the directory's lock.
func (c *Call) Replace(path string, content io.Reader, w Writing) (Written, error) {
	c.Changed = true
	if c.Check {
		change, err := c.Apply(path, w.Attributes)
		return Written{Change: change}, err
	}
	if w.SameFile && Exists(path) && !Writable(path) {
		return Written{}, fmt.Errorf("cannot write %s: %w", path, unix.EACCES)
	}
	s, err := stage(Parent(path), filepath.Base(path))
	if err != nil && (w.SameFile || c.UnsafeWrites(w.Attributes)) {
		s, err = stage(c.TempRoot(), filepath.Base(path))
	}
	if err != nil {
		return Written{}, fmt.Errorf("cannot write in %s: %w", Parent(path), err)
	}
	defer s.remove()
	if _, err := c.Copy(s.open, content); err != nil {
		return Written{}, fmt.Errorf("writing %s: %w", path, err)
	}
	var written Written
	if err := c.startAttributes(s.node, path, w); err != nil {
		return written, fmt.Errorf("keeping the attributes of %s: %w", path, err)
	}
	if err := c.applyTo(s.node, path, w.Attributes, &written.Change); err != nil {
		return written, err
	}
	// Closing reports a late write error, and lets a validator execute the file.
	if err := s.open.Close(); err != nil {
		return written, fmt.Errorf("writing %s: %w", path, err)
	}
	if err := c.validate(w.Validate, s.path); err != nil {
		return written, err
	}
	if w.Backup && Exists(path) {
		if written.Backup, err = c.Backup(cmp.Or(w.BackupOf, path)); err != nil {
			return written, err
		}
	}
	if err := c.commit(s, path, w); err != nil {
		return written, err
	}
	return written, c.applyFlags(path, w.Flags, &written.Change)
}

// ReplaceWithFile is Replace by the content of another file. If path holds that already, it only gets the attributes.
func (c *Call) ReplaceWithFile(path, from string, w Writing) (Written, error) {
	if c.SameContent(path, from) {
		change, err := c.Apply(path, w.Attributes)
		return Written{Change: change}, err
	}
	f, err := os.Open(from)
	if err != nil {
		return Written{}, err
	}
	defer f.Close()
	return c.Replace(path, f, w)
}

// staged is a new file alone in a private directory. It is reached through descriptors, because the
// directory above may belong to another account.
type staged struct {
	node
	directory int
}

func stage(parent, name string) (*staged, error) {
	dir, err := os.MkdirTemp(parent, ".playhead-")
	if err != nil {
		return nil, cause(err)
	}
	s := &staged{node: node{path: Join(dir, name)}}
	if s.directory, err = unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0); err != nil {
		return nil, errors.Join(err, unix.Rmdir(dir))
	}
	fd, err := unix.Openat(s.directory, name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
	if err != nil {
		s.remove()
		return nil, err
	}
	s.open = os.NewFile(uintptr(fd), s.path)
	return s, nil
}

// cause drops the temporary name from an error, since it means nothing to the operator.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

func (s *staged) remove() {
	_ = s.open.Close()
	_ = unix.Unlinkat(s.directory, filepath.Base(s.path), 0)
	_ = unix.Close(s.directory)
	dir := Parent(s.path)
	if unix.Rmdir(dir) != nil {
		_ = os.RemoveAll(dir) // a validator left something there
	}
}

func (c *Call) commit(s *staged, path string, w Writing) error {
	inPlace := func() error {
		return c.change(RealPath(path), wire.WriteInPlace, func() error { return c.overwrite(s, path, w.Attributes) })
	}
	if w.SameFile && renameLosesIdentity(path) {
		return inPlace()
	}
	err := c.change(path, wire.ReplacePath, func() error {
		return unix.Renameat(s.directory, filepath.Base(s.path), unix.AT_FDCWD, path)
	})
	switch {
	case err == nil:
		return nil
	case w.SameFile || c.UnsafeWrites(w.Attributes):
		return inPlace()
	case errors.Is(err, unix.EBUSY):
		return fmt.Errorf("cannot replace %s, which is a mount point; unsafe_writes: true would write it in place", path)
	}
	return fmt.Errorf("cannot replace %s: %w", path, err)
}

// renameLosesIdentity reports whether a file has other names, or an owner or group that this account could not give a new one.
func renameLosesIdentity(path string) bool {
	var st unix.Stat_t
	if unix.Stat(path, &st) != nil {
		return false
	}
	isOurs := int(st.Uid) == os.Geteuid() && int(st.Gid) == os.Getegid()
	return st.Nlink > 1 || os.Geteuid() != 0 && !isOurs
}

// overwrite writes a staged file's content into the file at path.
func (c *Call) overwrite(s *staged, path string, a Attributes) error {
	source, err := os.Open(s.path)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	// The attributes come first, so that the old content stays if they cannot be set.
	err = c.applyTo(node{path, target}, path, a, &Change{})
	if err == nil && IsRegular(path) {
		err = target.Truncate(0)
	}
	if err == nil {
		_, err = io.Copy(target, source)
	}
	return errors.Join(err, target.Close())
}

package host

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"playhead/runner/internal/wire"
	"playhead/runner/lib/shlex"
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

// startAttributes gives the new file what it has before the task's own attributes are applied.
func (c *Call) startAttributes(n node, path string, w Writing) error {
	var original unix.Stat_t
	switch {
	case w.Original != "" && unix.Stat(w.Original, &original) == nil:
		return c.takeFromOriginal(n, path, w.Original, &original)
	case !IsLink(path):
		return c.inherit(n, path, w)
	case w.ForgetLink || !IsRegular(path):
		return c.asNew(n, path, 0o666&^Umask)
	}
	return c.inherit(n, RealPath(path), w)
}

func (c *Call) takeFromOriginal(n node, path, original string, st *unix.Stat_t) error {
	times := []unix.Timeval{unix.NsecToTimeval(st.Atim.Nano()), unix.NsecToTimeval(st.Mtim.Nano())}
	if err := tolerate(unix.Futimes(int(n.open.Fd()), times)); err != nil {
		return err
	}
	mode := 0o666 &^ Umask
	if Kind(path) != "absent" {
		mode = Permissions(st)
		n.dropACL()
	}
	if err := copyExtended(n, RealPath(original)); err != nil {
		return err
	}
	return c.asNew(n, path, mode)
}

// dropACL takes away what a directory's default ACL gave a file that is to stand in for another, so that nobody gains access.
func (n node) dropACL() {
	_ = unix.Fremovexattr(int(n.open.Fd()), "system.posix_acl_access") // it seldom has one
}

func (c *Call) asNew(n node, path string, mode uint32) error {
	if c.Label(n.path) != "" {
		if label := c.defaultLabel(path); label != "" {
			_ = n.setxattr(labelAttribute, []byte(label+"\x00")) // some file systems have one fixed label
		}
	}
	return tolerate(n.chmod(mode))
}

// inherit gives a new file the attributes of the one that it replaces, or those of any new file.
func (c *Call) inherit(n node, old string, w Writing) error {
	var st unix.Stat_t
	if unix.Lstat(old, &st) != nil || st.Mode&unix.S_IFMT != unix.S_IFREG {
		return c.asNew(n, old, 0o666&^Umask)
	}
	if os.Geteuid() == 0 || !errors.Is(n.chown(int(st.Uid), int(st.Gid)), unix.EPERM) {
		return n.takeAfter(old, &st)
	}
	mode := uint32(0o600)
	if w.StaysReadable {
		mode |= withoutGroupAccess(Permissions(&st)) & 0o144
	}
	n.dropACL()
	return tolerate(n.chmod(mode))
}

// takeAfter gives a new file the owners, mode and extended attributes of another, as far as the account may.
func (n node) takeAfter(old string, st *unix.Stat_t) error {
	err := n.chown(int(st.Uid), int(st.Gid))
	if errors.Is(err, unix.EPERM) { // only root may give a file away, but the group may be ours
		err = n.chown(-1, int(st.Gid))
	}
	mode := Permissions(st)
	if errors.Is(err, unix.EPERM) {
		mode = withoutGroupAccess(mode)
	}
	if err := tolerate(err); err != nil {
		return err
	}
	if euid := os.Geteuid(); euid != 0 && euid != int(st.Uid) {
		mode &^= unix.S_ISUID // it would now run as this account
	}
	n.dropACL()
	if err := copyExtended(n, old); err != nil {
		return err
	}
	return tolerate(n.chmod(mode))
}

// withoutGroupAccess is for a file that has another group now, whose members must get no more than they had as others.
func withoutGroupAccess(mode uint32) uint32 {
	othersAsGroup := mode & 0o007 << 3
	return mode &^ (0o070&^othersAsGroup | unix.S_ISGID)
}

// tolerate drops the errors which mean that this account or file system cannot set an attribute.
func tolerate(err error) error {
	for _, expected := range []error{unix.EPERM, unix.EACCES, unix.ENOTSUP, unix.EINVAL} {
		if errors.Is(err, expected) {
			return nil
		}
	}
	return err
}

func copyExtended(n node, old string) error {
	for name, value := range extendedAt(old) {
		if name == "security.capability" { // it vouches for the old content, and the kernel drops it on any write
			continue
		}
		if err := tolerate(n.setxattr(name, value)); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// ValidateContent runs a validate command on content that is not going to be written.
func (c *Call) ValidateContent(command string, content []byte) error {
	if command == "" {
		return nil
	}
	dir, err := c.TempDir()
	if err != nil {
		return err
	}
	if err := os.WriteFile(dir+"/content", content, 0o600); err != nil {
		return err
	}
	return c.validate(command, dir+"/content")
}

func (c *Call) validate(command, path string) error {
	if command == "" {
		return nil
	}
	if !strings.Contains(command, "%s") {
		return fmt.Errorf("validate must contain %%s, where the file's name goes: %s", command)
	}
	words, err := shlex.Split(command)
	if err != nil {
		return fmt.Errorf("validate: %w", err)
	}
	for i, word := range words {
		words[i] = strings.NewReplacer("%%", "%", "%s", path).Replace(c.ExpandPath(word))
	}
	out, err := c.Run(Command{Args: words})
	if err != nil || out.Status == 0 {
		return err
	}
	c.SetAll(Fields{"exit_status": out.Status, "stdout": out.Stdout, "stderr": out.Stderr})
	return fmt.Errorf("failed to validate: rc:%d error:%s", out.Status, out.Stderr)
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

// Backup copies a file, with its attributes and times, to a name in Ansible's form beside it.
func (c *Call) Backup(path string) (string, error) {
	source, err := OpenRegular(path)
	if err != nil {
		return "", fmt.Errorf("making a backup: %w", err)
	}
	defer source.Close()
	var st unix.Stat_t
	if err := unix.Fstat(int(source.Fd()), &st); err != nil {
		return "", fmt.Errorf("making a backup: %w", err)
	}
	// Ansible's number is the module's process id. One agent makes many backups, so it counts on.
	var name string
	var target *os.File
	for number := os.Getpid(); target == nil; number++ {
		name = fmt.Sprintf("%s.%d.%s~", path, number, time.Now().Format("2006-01-02@15:04:05"))
		if target, err = os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err != nil && !errors.Is(err, fs.ErrExist) {
			return "", fmt.Errorf("making a backup: %w", err)
		}
	}
	_, err = c.Copy(target, source)
	if err = errors.Join(err, node{name, target}.takeAfter(RealPath(path), &st), target.Close()); err != nil {
		return "", errors.Join(fmt.Errorf("making a backup of %s: %w", path, err), os.Remove(name))
	}
	_ = os.Chtimes(name, time.Time{}, time.Unix(st.Mtim.Unix()))
	c.created(wire.PathWrite{BackupOf: wire.Name(RealPath(path))}, name)
	return name, nil
}

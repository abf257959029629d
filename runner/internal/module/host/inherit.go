package host

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// This file gives a new file the attributes that it has before the task's own are applied.

func (c *Call) startAttributes(n node, path string, w Writing) error {
	var original unix.Stat_t
	switch {
	case w.Original != "" && unix.Stat(w.Original, &original) == nil:
		return c.takeFromOriginal(n, path, w.Original, &original)
	case w.SameFile && Kind(path) == "absent":
		return c.asNew(n, path, createdMode(Parent(path)))
	case !IsLink(path):
		return c.inherit(n, path, w)
	case w.ForgetLink:
		return c.asNew(n, path, createdMode(Parent(path)))
	case !IsRegular(path):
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

// createdMode is the mode of a file that is made in place. A directory's default ACL decides it, or else the umask.
func createdMode(directory string) uint32 {
	const headerSize, entrySize = 4, 8
	const owner, group, mask, others = 0x01, 0x04, 0x10, 0x20 // the tags of entries
	acl := extendedAt(RealPath(directory))["system.posix_acl_default"]
	if len(acl) <= headerSize {
		return 0o666 &^ Umask
	}
	allowed := map[byte]uint32{}
	for entry := range slices.Chunk(acl[headerSize:], entrySize) {
		allowed[entry[0]] = uint32(entry[2])
	}
	if limit, hasMask := allowed[mask]; hasMask {
		allowed[group] = limit
	}
	return 0o666 & (allowed[owner]<<6 | allowed[group]<<3 | allowed[others])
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

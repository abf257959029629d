package host

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Exists reports whether path leads to something, following links.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// IsDir reports whether path leads to a directory.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// IsLink reports whether path itself is a symbolic link.
func IsLink(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

// RealPath makes a path absolute and follows its links as far as they lead, even to nothing.
func RealPath(path string) string { return realPath(path, 40) }

func realPath(path string, hops int) string {
	if !filepath.IsAbs(path) {
		dir, _ := os.Getwd()
		path = dir + "/" + path
	}
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	parent, name := filepath.Split(strings.TrimRight(path, "/"))
	parent = realPath(cmp.Or(parent, "/"), hops)
	path = filepath.Join(parent, name)
	target, err := os.Readlink(path)
	if err != nil || hops == 0 {
		return path
	}
	if !filepath.IsAbs(target) {
		target = parent + "/" + target
	}
	return realPath(target, hops-1)
}

// Kind names what is at path as the file module's state does: absent, link, directory, hard or file.
func Kind(path string) string {
	var st unix.Stat_t
	if unix.Lstat(path, &st) != nil {
		return "absent"
	}
	return kindOf(&st)
}

func kindOf(st *unix.Stat_t) string {
	switch {
	case st.Mode&unix.S_IFMT == unix.S_IFLNK:
		return "link"
	case st.Mode&unix.S_IFMT == unix.S_IFDIR:
		return "directory"
	case st.Nlink > 1:
		return "hard"
	}
	return "file"
}

// describe adds to the result what Ansible tells about every path that a module returns.
func (c *Call) describe(path string) {
	var st unix.Stat_t
	if path == "" || !Exists(path) || unix.Lstat(path, &st) != nil {
		return
	}
	uid, gid := int(st.Uid), int(st.Gid)
	c.SetAll(Fields{
		"uid": uid, "owner": cmp.Or(c.UserName(uid), strconv.Itoa(uid)),
		"gid": gid, "group": cmp.Or(c.GroupName(gid), strconv.Itoa(gid)),
		"mode": OctalMode(Permissions(&st)), "size": st.Size, "state": kindOf(&st),
	})
	c.SetUnlessEmpty("secontext", c.Label(path))
}

// Permissions returns the twelve bits that chmod sets.
func Permissions(st *unix.Stat_t) uint32 { return uint32(st.Mode) & 0o7777 } //nolint:unconvert // Mode is narrower on macOS

// OctalMode writes permissions as Ansible's results do.
func OctalMode(bits uint32) string { return fmt.Sprintf("0%03o", bits) }

// IsRegular reports whether path leads to an ordinary file.
func IsRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// Parent is filepath.Dir without its tidying, which would take "link/.." for the directory that holds the link.
func Parent(path string) string {
	parent, _ := filepath.Split(path)
	if trimmed := strings.TrimRight(parent, "/"); trimmed != "" {
		return trimmed
	}
	return cmp.Or(parent, ".")
}

// Join is filepath.Join without its tidying. An empty name gives the directory with a final slash.
func Join(directory, name string) string { return strings.TrimSuffix(directory, "/") + "/" + name }

// BaseName returns what follows the last slash, which is nothing if the path ends in one.
func BaseName(path string) string {
	_, name := filepath.Split(path)
	return name
}

// Writable reports whether this account may write to path.
func Writable(path string) bool { return unix.Access(path, unix.W_OK) == nil }

// ModeOf returns a file's permissions as a mode option, or nil if it cannot be reached.
func ModeOf(path string) any {
	var st unix.Stat_t
	if unix.Stat(path, &st) != nil {
		return nil
	}
	return OctalMode(Permissions(&st))
}

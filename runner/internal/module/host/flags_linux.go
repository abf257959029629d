package host

import (
	"strconv"

	"golang.org/x/sys/unix"
)

// inodeFlags is in lsattr's order, under the names that Ansible's stat gives them.
var inodeFlags = []struct {
	bit          uint32
	letter, name string
}{
	{0x1, "s", "zero"}, {0x2, "u", "undelete"}, {0x8, "S", "synchronous"}, {0x10000, "D", "dirsync"},
	{0x10, "i", "immutable"}, {0x20, "a", "append"}, {0x40, "d", "nodump"}, {0x80, "A", "noatime"},
	{0x4, "c", "compressed"}, {0x800, "E", "encrypted"}, {0x4000, "j", "journalled"}, {0x1000, "I", "indexed"},
	{0x8000, "t", "notail"}, {0x20000, "T", "blockroot"}, {0x80000, "e", "extents"}, {0x800000, "C", "nocow"},
	{0x10000000, "N", "inline"},
}

// ReadFlags reads a file's or directory's chattr flags, where its file system has them.
func ReadFlags(path string) (InodeFlags, bool) {
	if kind := Kind(path); kind != "directory" && !IsRegular(path) || kind == "link" {
		return InodeFlags{}, false
	}
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return InodeFlags{}, false
	}
	defer func() { _ = unix.Close(fd) }()
	bits, err := unix.IoctlGetUint32(fd, unix.FS_IOC_GETFLAGS)
	if err != nil {
		return InodeFlags{}, false
	}
	var flags InodeFlags
	for _, flag := range inodeFlags {
		if bits&flag.bit != 0 {
			flags.Letters += flag.letter
			flags.Names = append(flags.Names, flag.name)
		}
	}
	// FS_IOC_GETVERSION differs from FS_IOC_GETFLAGS only in its type letter.
	const getVersion = unix.FS_IOC_GETFLAGS&^0xff00 | 'v'<<8
	if version, err := unix.IoctlGetUint32(fd, getVersion); err == nil {
		flags.Version = strconv.FormatUint(uint64(version), 10)
	}
	return flags, true
}

const noAccessTime = unix.O_NOATIME

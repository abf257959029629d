package files

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
)

type statOptions struct {
	Path          string `opt:"path|dest|name,path,required" help:"What to look at."`
	Follow        bool   `opt:"follow" help:"Describe a link's target instead of the link."`
	GetChecksum   bool   `opt:"get_checksum" default:"true" help:"Add a file's checksum."`
	Algorithm     string `opt:"checksum_algorithm|checksum|checksum_algo" default:"sha1" choices:"md5 sha1 sha224 sha256 sha384 sha512" help:"Which checksum."`
	GetMime       bool   `opt:"get_mime|mime|mime_type|mime-type" default:"true" help:"Add mimetype and charset, if the host has the file command."`
	GetAttributes bool   `opt:"get_attributes|attr|attributes" default:"true" help:"Add the flags that lsattr shows."`
	GetLabel      bool   `opt:"get_selinux_context" help:"Add the SELinux context."`
}

var stat = host.Define(spec.Spec{
	Name: "stat", Summary: "Describe a file, directory or link.", CheckMode: true,
	Traits: spec.OnlyReads | spec.Settles,
}, func(c *host.Call, o *statOptions) error {
	look := unix.Lstat
	if o.Follow {
		look = unix.Stat
	}
	var st unix.Stat_t
	if err := look(o.Path, &st); errors.Is(err, unix.ENOENT) {
		c.Set("stat", host.Fields{"exists": false})
		return nil
	} else if err != nil {
		return fmt.Errorf("%s: %w", o.Path, err)
	}
	fields := describe(c, o.Path, &st)
	fields["exists"], fields["blocks"], fields["block_size"], fields["device_type"] = true, st.Blocks, st.Blksize, st.Rdev
	for name, right := range map[string]uint32{"readable": unix.R_OK, "writeable": unix.W_OK, "executable": unix.X_OK} {
		fields[name] = unix.Access(o.Path, right) == nil
	}
	for _, name := range []string{"pw_name", "gr_name"} {
		if fields[name] == "" {
			delete(fields, name)
		}
	}
	c.Set("stat", fields)
	return o.addDetails(c, fields, &st)
})

func (o *statOptions) addDetails(c *host.Call, fields host.Fields, st *unix.Stat_t) (err error) {
	if fields["islnk"] == true {
		fields["lnk_source"] = host.RealPath(o.Path)
		fields["lnk_target"], _ = os.Readlink(o.Path)
	}
	if o.GetMime {
		fields["mimetype"], fields["charset"] = mimeOf(c, o.Path, st.Size)
	}
	if o.GetAttributes {
		flags, _ := host.ReadFlags(o.Path)
		maps.Copy(fields, host.Fields{"attr_flags": flags.Letters, "attributes": host.List(flags.Names), "version": host.OrNull(flags.Version)})
	}
	if label := c.Label(o.Path); o.GetLabel && label != "" {
		fields["selinux_context"] = strings.SplitN(label, ":", 4)
	} else if o.GetLabel {
		fields["selinux_context"] = []any{nil, nil, nil}
	}
	if o.GetChecksum && fields["isreg"] == true && fields["readable"] == true {
		fields["checksum"], err = c.Checksum(o.Path, o.Algorithm)
	}
	return err
}

// mimeOf asks the file command, except where its answer is certain: starting it costs more than
// all the rest of a stat.
func mimeOf(c *host.Call, path string, size int64) (mime, charset string) {
	switch {
	case c.Find("file") == "", host.IsLink(path) && !host.Exists(path): // file names no charset for such a link, so Ansible cannot read the answer
		return "unknown", "unknown"
	case host.IsLink(path):
		return "inode/symlink", "binary"
	case host.IsDir(path):
		return "inode/directory", "binary"
	case size == 0 && host.IsRegular(path):
		return "inode/x-empty", "binary"
	}
	mime, charset, ok := strings.Cut(c.Ask("file", "--brief", "--mime-type", "--mime-encoding", "--", path), "; charset=")
	if !ok {
		return "unknown", "unknown"
	}
	return mime, charset
}

var (
	typeFields = map[string]uint32{
		"isdir": unix.S_IFDIR, "ischr": unix.S_IFCHR, "isblk": unix.S_IFBLK, "isreg": unix.S_IFREG,
		"isfifo": unix.S_IFIFO, "islnk": unix.S_IFLNK, "issock": unix.S_IFSOCK,
	}
	// bitFields is in the order of the permission bits, from the lowest.
	bitFields = []string{"xoth", "woth", "roth", "xgrp", "wgrp", "rgrp", "xusr", "wusr", "rusr", "", "isgid", "isuid"}
)

// describe returns the fields that stat and find share.
func describe(c *host.Call, path string, st *unix.Stat_t) host.Fields {
	bits := host.Permissions(st)
	fields := host.Fields{
		"path": path, "mode": fmt.Sprintf("%04o", bits), "size": st.Size, "inode": st.Ino, "dev": st.Dev, "nlink": st.Nlink,
		"uid": st.Uid, "gid": st.Gid, "pw_name": c.UserName(int(st.Uid)), "gr_name": c.GroupName(int(st.Gid)),
		"atime": seconds(st.Atim), "mtime": seconds(st.Mtim), "ctime": seconds(st.Ctim),
	}
	for name, kind := range typeFields {
		fields[name] = uint64(st.Mode)&unix.S_IFMT == uint64(kind)
	}
	for i, name := range bitFields {
		if name != "" {
			fields[name] = bits&(1<<i) != 0
		}
	}
	return fields
}

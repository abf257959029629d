package files

import (
	"cmp"
	"crypto/md5"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/wire"
)

// Placing holds the options that copy and template share.
type Placing struct {
	Dest          string `opt:"dest,path,required" help:"The file to write, or a folder to put it in. With a final slash, missing folders are made."`
	Force         bool   `opt:"force" default:"true" help:"Replace a file whose content differs. If false, a file that exists is left wholly alone."`
	Follow        bool   `opt:"follow" help:"If dest is a link, write its target instead of replacing the link."`
	DirectoryMode any    `opt:"directory_mode" help:"The mode of the folders that are made."`
	Checksum      string `opt:"checksum" help:"The SHA-1 that the content must have."`
	host.Writing
}

// CopyOptions are read by both halves of copy. The controller's half offers the content, and
// fills in the options that start with an underscore.
type CopyOptions struct {
	Src         string `opt:"src,path" help:"A file or folder on the controller. A folder with a final slash gives its contents. mode: preserve keeps the source's mode."`
	Content     any    `opt:"content" help:"The content itself, instead of src. A list or dictionary is written as JSON."`
	RemoteSrc   bool   `opt:"remote_src" help:"src is on the host. A file then keeps its time, and one that it replaces takes its mode and loses its owner."`
	LocalFollow *bool  `opt:"local_follow" help:"Copy what the links inside a source folder point to. True unless remote_src is set."`
	Decrypt     bool   `opt:"decrypt" default:"true" help:"Decrypt source files that are vaulted."`
	Placing

	Source string      `opt:"_source"` // the source's name on the controller; empty for content
	Tree   []TreeEntry `opt:"_tree"`   // what a source folder holds
}

// source is the content for one file.
type source struct {
	name string // for the diff
	size int64
	sha1 string
	open func() (io.ReadCloser, error)
}

func offered(c *host.Call, index int, name string) source {
	f := c.Files[index]
	return source{name, f.Size, f.SHA1, func() (io.ReadCloser, error) { return c.Offered(index) }}
}

func onHost(c *host.Call, path string) (source, error) {
	info, err := os.Stat(path)
	if err != nil {
		return source{}, fmt.Errorf("source %s not found", path)
	}
	sum, err := c.Checksum(path, "sha1")
	return source{path, info.Size(), sum, func() (io.ReadCloser, error) { return host.OpenRegular(path) }}, err
}

var copyModule = host.Define(spec.Spec{
	Name: "copy", Summary: "Copy text, a file or a folder to the host.", CheckMode: true, DiffMode: true,
	Traits: spec.WritesFile | spec.CanPredict | spec.OneFile | spec.Settles,
}, func(c *host.Call, o *CopyOptions) error {
	switch {
	case o.Dest == "":
		return errors.New("dest is empty")
	case o.Tree != nil:
		return o.copyOfferedTree(c)
	case len(c.Files) == 1:
		c.Set("src", cmp.Or(o.Source, "content"))
		return o.copyOffered(c)
	case !o.RemoteSrc || o.Src == "":
		return errors.New("src (or content) is required")
	}
	c.Set("src", o.Src)
	if o.Mode == "preserve" {
		o.Mode = ModeOf(o.Src)
	}
	if host.IsDir(o.Src) {
		return o.copyHostTree(c)
	}
	src, err := onHost(c, o.Src)
	if err != nil {
		return err
	}
	md5sum, _ := c.Checksum(o.Src, "md5")
	c.Set("md5sum", md5sum)
	if !o.Force && host.IsRegular(o.Dest) {
		c.Set("msg", "file already exists")
	}
	o.Original = o.Src
	fields, err := o.copyOne(c, src, filepath.Base(o.Src))
	delete(fields, "path")
	c.SetAll(fields)
	return err
})

// copyOffered copies one file of the controller's. Ansible says less of one that it did not have to send.
func (o *CopyOptions) copyOffered(c *host.Call) error {
	fields, err := o.copyOne(c, offered(c, 0, o.Source), c.Files[0].Name)
	c.Terse = fields["checksum"] == nil
	if err == nil && c.Check && !c.Terse && fields["path"] == nil {
		c.Unset("src")
		return nil
	}
	c.SetAll(fields)
	return err
}

// ModeOf returns a file's permissions as a mode option, or nil if it cannot be reached.
func ModeOf(path string) any {
	var st unix.Stat_t
	if unix.Stat(path, &st) != nil {
		return nil
	}
	return host.OctalMode(host.Permissions(&st))
}

// copyOne copies a single file. base is its name inside a folder, and empty for inline content.
func (o *Placing) copyOne(c *host.Call, src source, base string) (host.Fields, error) {
	if o.Checksum != "" && o.Checksum != src.sha1 {
		return host.Fields{"checksum": src.sha1, "expected_checksum": o.Checksum}, errors.New("the content does not have the expected checksum")
	}
	dest := o.Dest
	intoFolder := strings.HasSuffix(dest, "/")
	if intoFolder || host.IsDir(dest) && (o.Follow || !host.IsLink(dest) || base != "") {
		if base == "" {
			return nil, errors.New("content needs dest to name a file, not a folder")
		}
		dest = strings.TrimSuffix(dest, "/") + "/" + base
	}
	if intoFolder {
		if _, err := c.MakeFolders(o.Dest, o.WithMode(o.DirectoryMode)); err != nil {
			return nil, err
		}
	}
	return place(c, src, dest, o)
}

// place makes dest hold the source's content, reading the source only if it differs.
func place(c *host.Call, src source, dest string, o *Placing) (host.Fields, error) {
	if o.Follow && host.IsLink(dest) {
		dest = host.RealPath(dest)
	}
	unlock, err := c.Lock(filepath.Dir(dest))
	if err != nil {
		return nil, err
	}
	defer unlock()
	fields := host.Fields{"dest": dest}
	present, err := os.Lstat(dest)
	switch {
	case err == nil && !o.Force:
		return fields, nil
	case err == nil && present.IsDir():
		return nil, fmt.Errorf("%s is a folder, so a file cannot be put there", dest)
	case err != nil && !c.Check && !host.IsDir(filepath.Dir(dest)):
		return nil, fmt.Errorf("destination directory %s does not exist", filepath.Dir(dest))
	}
	fields["checksum"] = src.sha1
	if err == nil && present.Mode().IsRegular() && present.Size() == src.size {
		if sum, _ := c.Checksum(dest, "sha1"); sum == src.sha1 {
			fields["path"] = dest
			return fields, setAttributes(c, dest, o.Attributes)
		}
	}
	if err := addContentDiff(c, src, dest); err != nil {
		return nil, err
	}
	if c.Check {
		c.Changed = true
		return fields, nil
	}
	content, err := src.open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	sum := md5.New()
	written, err := c.Replace(dest, io.TeeReader(content, sum), o.Writing)
	if err != nil {
		return host.Fields{"checksum": src.sha1}, err
	}
	fields["md5sum"] = host.Hex(sum)
	if !strings.Contains(dest, "/") {
		fields["dest"] = "./" + dest
	}
	if written.Backup != "" {
		fields["backup_file"] = written.Backup
	}
	return fields, nil
}

func setAttributes(c *host.Call, path string, a host.Attributes) error {
	change, err := c.Apply(path, a)
	if change.Any() {
		change.Note("path", path, path)
		c.AddDiff(host.Diff{Before: change.Before, After: change.After})
	}
	return err
}

func addContentDiff(c *host.Call, src source, dest string) error {
	if !c.Diff {
		return nil
	}
	before, err := host.ReadStart(dest, host.DiffLimit+1)
	beforeHeader := dest
	if err != nil {
		beforeHeader = ""
	}
	after := make([]byte, min(src.size, host.DiffLimit+1))
	c.DiffIsList = true
	if c.DiffAside && src.size > wire.InlineLimit {
		c.AddDiff(host.Diff{AfterLarger: wire.InlineLimit})
		return nil
	}
	if src.size <= host.DiffLimit { // only the length of a longer one matters
		content, err := src.open()
		if err != nil {
			return err
		}
		defer content.Close()
		if after, err = io.ReadAll(content); err != nil {
			return err
		}
	}
	c.AddDiff(host.ContentDiff(beforeHeader, before, cmp.Or(src.name, dest), string(after)))
	return nil
}

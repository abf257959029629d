package files

import (
	"cmp"
	"crypto/md5"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/wire"
)

// Placing holds the options that copy and template share.
type Placing struct {
	Dest          string `opt:"dest,path,required" help:"The file to write, or a directory to put it in. With a final slash, missing directories are made."`
	Force         bool   `opt:"force" default:"true" help:"Replace a file whose content differs. If false, a file that exists is left wholly alone."`
	Follow        bool   `opt:"follow" help:"If dest is a link, write its target instead of replacing the link."`
	DirectoryMode any    `opt:"directory_mode" help:"The mode of the directories that are made."`
	Checksum      string `opt:"checksum" help:"The SHA-1 that the content must have."`
	host.Writing
}

// CopyOptions are read by both halves of copy. The controller's half offers the content, and
// fills in the options that start with an underscore.
type CopyOptions struct {
	Src         string `opt:"src,path" help:"A file or directory on the controller. A directory with a final slash gives its contents. mode: preserve keeps the source's mode."`
	Content     any    `opt:"content" help:"The content itself, instead of src. A list or dictionary is written as JSON."`
	RemoteSrc   bool   `opt:"remote_src" help:"src is on the host. A file then keeps its time, and one that it replaces takes its mode and loses its owner."`
	LocalFollow *bool  `opt:"local_follow" help:"Copy what the links inside a source directory point to. True unless remote_src is set."`
	Decrypt     bool   `opt:"decrypt,nullable" default:"true" help:"Decrypt source files that are vaulted."`
	Placing

	Source    string      `opt:"_source"`    // the source's name on the controller; empty for content
	Tree      []TreeEntry `opt:"_tree"`      // what a source directory holds
	Assembled bool        `opt:"_assembled"` // the content is what assemble has joined on the controller
}

// source is the content for one file.
type source struct {
	name string // for the diff
	size int64
	sha1 string
	open func() (io.ReadCloser, error)

	public bool // it is from the controller, where everybody may read it
}

func offered(c *host.Call, index int, name string) source {
	f := c.Files[index]
	return source{name, f.Size, f.SHA1, func() (io.ReadCloser, error) { return c.Offered(index) }, !f.Private}
}

func onHost(c *host.Call, path string) (source, error) {
	info, err := os.Stat(path)
	if err != nil {
		return source{}, fmt.Errorf("source %s not found", path)
	}
	sum, err := c.Checksum(path, "sha1")
	return source{path, info.Size(), sum, func() (io.ReadCloser, error) { return host.OpenRegular(path) }, false}, err
}

var copyModule = host.Define(spec.Spec{
	Name: "copy", Summary: "Copy text, a file or a directory to the host.", CheckMode: true, DiffMode: true,
	Traits: spec.WritesFile | spec.CanPredict | spec.OneFile | spec.Settles | spec.Undoable,
}, func(c *host.Call, o *CopyOptions) error {
	switch {
	case o.Dest == "":
		return errors.New("dest is empty")
	case o.Tree != nil:
		return o.copyOfferedTree(c)
	case len(c.Files) == 1 && o.Assembled:
		return o.copyAssembled(c)
	case len(c.Files) == 1:
		c.Set("src", cmp.Or(o.Source, "content"))
		return o.copyOffered(c)
	case !o.RemoteSrc || o.Src == "":
		return errors.New("src (or content) is required")
	}
	c.Set("src", o.Src)
	if o.Mode == "preserve" {
		o.Mode = host.ModeOf(o.Src)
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
	o.Original = o.Src
	fields, err := o.install(c, src, o.Dest, filepath.Base(o.Src))
	c.SetAll(fields)
	return err
})

// copyAssembled gives the file the name that Ansible's would have, if dest is a directory.
func (o *CopyOptions) copyAssembled(c *host.Call) error {
	if _, err := os.Stat(o.Dest); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	fields, err := o.install(c, offered(c, 0, o.Source), o.Dest, "src")
	c.DiffIsList = false
	c.Set("src", o.Source)
	c.SetAll(fields)
	return err
}

// copyOffered copies one file of the controller's. Ansible says less of one that it did not have to send.
func (o *CopyOptions) copyOffered(c *host.Call) error {
	fields, err := o.receive(c, offered(c, 0, o.Source), o.Dest, c.Files[0].Name)
	c.Terse = fields["checksum"] == nil
	if err == nil && c.Check && !c.Terse && fields["path"] == nil {
		c.Unset("src")
		return nil
	}
	c.SetAll(fields)
	return err
}

// receive copies a file of the controller's. name is its path under a directory, and empty for inline content.
// As in Ansible, dest is looked at first, and only a file that has to be sent meets the checks of install.
func (o *Placing) receive(c *host.Call, src source, dest, name string) (host.Fields, error) {
	path := dest
	if strings.HasSuffix(dest, "/") || host.IsDir(dest) && (o.Follow || !host.IsLink(dest)) {
		path = host.Join(dest, name)
	}
	if name == "" && (path != dest || strings.HasSuffix(dest, "/")) {
		return nil, errors.New("content needs dest to name a file, not a directory")
	}
	if o.Follow && host.IsLink(path) && host.Exists(path) {
		path = host.RealPath(path)
	}
	present, err := os.Lstat(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if c.Probe && src.sha1 == "" && err == nil && present.Mode().IsRegular() {
		// The controller has kept the content to itself, and will compare the checksum of what is here.
		if src, err = onHost(c, path); err != nil {
			return nil, err
		}
	}
	isDanglingLink := o.Follow && host.IsLink(path)
	switch {
	case err == nil && !o.Force && !isDanglingLink:
		return host.Fields{"dest": path}, nil
	case err == nil && present.Mode().IsRegular() && src.isAt(c, path):
		return host.Fields{"dest": path, "path": path, "checksum": src.sha1}, setAttributes(c, path, o.Attributes)
	case c.Check:
		c.Changed = true
		return host.Fields{"dest": path, "checksum": src.sha1}, addContentDiff(c, src, path)
	case name == "" && host.IsDir(dest):
		return nil, errors.New("content needs dest to name a file, not a link to a directory")
	}
	if strings.HasSuffix(dest, "/") {
		dest += name
		if _, err := o.makeParents(c, src, dest); err != nil {
			return nil, err
		}
	}
	return o.install(c, src, dest, name)
}

// isAt reports whether the file at path has the source's content.
func (s source) isAt(c *host.Call, path string) bool {
	if info, err := os.Stat(path); err != nil || info.Size() != s.size && info.Size() != 0 {
		return false
	}
	sum, err := c.Checksum(path, "sha1")
	return err == nil && sum == s.sha1
}

func (o *Placing) verify(src source) error {
	if o.Checksum != "" && o.Checksum != src.sha1 {
		return fmt.Errorf("the content does not have the expected checksum %s", o.Checksum)
	}
	return nil
}

// makeParents makes the directories above dest, unless the content is going to be refused. All are made before any gets
// its mode, so that each inherits the group of a set-gid directory above them.
func (o *Placing) makeParents(c *host.Call, src source, dest string) (made bool, err error) {
	if host.Exists(host.Parent(dest)) || o.verify(src) != nil {
		return false, nil
	}
	var missing []string
	for above := host.Parent(dest); !host.Exists(above) && above != host.Parent(above); above = host.Parent(above) {
		missing = append(missing, above)
	}
	if _, err := c.MakeDirectories(host.Parent(dest), host.Attributes{}); err != nil || c.Check {
		return true, err
	}
	for _, directory := range slices.Backward(missing) {
		if name := host.BaseName(directory); name == "." || name == ".." {
			continue // it is another name for one that is in the list, or was there before
		}
		if _, err := c.Apply(directory, o.WithMode(o.DirectoryMode)); err != nil {
			return true, err
		}
	}
	return true, nil
}

// locate works out the path that a copy goes to, and checks that it can be written. It returns ""
// if the task has no more to do.
func (o *Placing) locate(c *host.Call, src source, dest, name string) (string, error) {
	if err := o.verify(src); err != nil {
		c.SetAll(host.Fields{"checksum": src.sha1, "expected_checksum": o.Checksum})
		return "", err
	}
	if strings.HasSuffix(dest, "/") {
		if made, err := o.makeParents(c, src, dest); err != nil || made && c.Check {
			return "", err
		}
	}
	if host.IsDir(dest) {
		dest = host.Join(dest, name)
	}
	exists := host.Exists(dest)
	if exists && o.Follow && host.IsLink(dest) {
		dest = host.RealPath(dest)
	}
	switch parent := host.Parent(dest); {
	case exists && !o.Force:
		c.SetAll(host.Fields{"dest": dest, "msg": "file already exists"})
		return "", nil
	case !host.Exists(parent):
		return "", fmt.Errorf("destination directory %s does not exist", parent)
	case !host.Writable(parent) && !c.UnsafeWrites(o.Attributes):
		return "", fmt.Errorf("destination %s not writable", parent)
	}
	return dest, nil
}

// install makes dest, or the file called name in it, hold the source's content.
func (o *Placing) install(c *host.Call, src source, dest, name string) (host.Fields, error) {
	dest, err := o.locate(c, src, dest, name)
	if err != nil || dest == "" {
		return nil, err
	}
	w := o.Writing
	w.ForgetLink = true
	w.StaysReadable = src.public // Ansible's takes the mode of the source
	return place(c, src, dest, w)
}

// place makes dest a file that holds the source's content, and reads the source only if it differs.
func place(c *host.Call, src source, dest string, w host.Writing) (host.Fields, error) {
	unlock, err := c.Lock(host.Parent(dest))
	if err != nil {
		return nil, err
	}
	defer unlock()
	fields := host.Fields{"dest": dest, "checksum": src.sha1}
	replacesLink := w.ForgetLink && host.IsLink(dest)
	if !replacesLink && src.isAt(c, dest) {
		return fields, setAttributes(c, dest, w.Attributes)
	}
	if !c.Check && (host.Kind(dest) == "directory" || strings.HasSuffix(dest, "/")) {
		return nil, fmt.Errorf("%s names a directory, so a file cannot be put there", dest)
	}
	if err := addContentDiff(c, src, dest); err != nil {
		return nil, err
	}
	if c.Check {
		_, err := c.Replace(dest, nil, w)
		return fields, err
	}
	content, err := src.open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	sum := md5.New()
	written, err := c.Replace(dest, io.TeeReader(content, sum), w)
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
		if after, err = host.ReadAndClose(src.open()); err != nil {
			return err
		}
	}
	c.AddDiff(host.ContentDiff(beforeHeader, before, cmp.Or(src.name, dest), string(after)))
	return nil
}

package files

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"playhead/runner/internal/module/host"
)

// TreeEntry is one thing in a folder that the controller offers.
type TreeEntry struct {
	Path   string `opt:"path" json:"path"`               // relative to dest
	Kind   string `opt:"kind" json:"kind"`               // file, directory or link
	File   int    `opt:"file" json:"file,omitempty"`     // which of the offered files
	Mode   string `opt:"mode" json:"mode,omitempty"`     // the source's, for mode: preserve
	Target string `opt:"target" json:"target,omitempty"` // of a link
}

func (o *CopyOptions) copyOfferedTree(c *host.Call) error {
	root := strings.TrimSuffix(o.Dest, "/") + "/"
	folders := o.WithMode(o.DirectoryMode)
	var last host.Fields
	count := 0
	for _, entry := range o.Tree {
		if !filepath.IsLocal(entry.Path) || entry.Kind == "file" && (entry.File < 0 || entry.File >= len(c.Files)) {
			return fmt.Errorf("%q is not a file inside the folder being copied", entry.Path)
		}
		dest := root + entry.Path
		_, err := c.MakeFolders(filepath.Dir(dest), folders)
		if err != nil {
			return err
		}
		switch entry.Kind {
		case "directory":
			if _, err = c.MakeFolders(dest, folders); err == nil && host.IsDir(dest) {
				err = setAttributes(c, host.RealPath(dest), folders)
			}
		case "link":
			err = placeLink(c, entry.Target, dest, o.WithMode(nil))
		default:
			one := o.Placing
			one.Follow = false
			if one.Mode == "preserve" {
				one.Mode = entry.Mode
			}
			last, err = place(c, offered(c, entry.File, c.Files[entry.File].Name), dest, &one)
			count++
		}
		if err != nil {
			return err
		}
	}
	// Ansible answers for a folder of one file as it does for that file.
	if count == 1 {
		c.SetAll(last)
	} else {
		c.Set("dest", root)
		c.Terse = true
	}
	c.Set("src", o.Source)
	return nil
}

func placeLink(c *host.Call, target, dest string, a host.Attributes) error {
	if present, _ := os.Readlink(dest); present != target {
		c.Changed = true
		if c.Check {
			return nil
		}
		if err := host.Symlink(target, dest); err != nil {
			return err
		}
	}
	return setAttributes(c, dest, a)
}

func (o *CopyOptions) copyHostTree(c *host.Call) error {
	dest := o.Dest
	if !strings.HasSuffix(o.Src, "/") {
		dest = filepath.Join(dest, filepath.Base(o.Src))
	}
	if strings.HasPrefix(host.RealPath(dest), host.RealPath(o.Src)+"/") {
		return fmt.Errorf("cannot copy %s into itself", o.Src)
	}
	c.SetAll(host.Fields{"dest": o.Dest, "checksum": nil, "md5sum": nil})
	if !o.Force && host.Exists(o.Dest) {
		return nil
	}
	if _, err := c.MakeFolders(filepath.Dir(filepath.Clean(dest)), host.Attributes{}); err != nil {
		return err
	}
	if err := o.mirror(c, o.Src, dest, 0); err != nil {
		return err
	}
	return setAttributes(c, o.Dest, o.Attributes)
}

const maxTreeDepth = 200

// mirror copies a folder of the host's own. What it writes takes the source's mode, as with cp -r.
func (o *CopyOptions) mirror(c *host.Call, from, to string, depth int) error {
	if depth > maxTreeDepth {
		return fmt.Errorf("%s is more than %d folders deep: its links probably form a loop", o.Src, maxTreeDepth)
	}
	owners := host.Attributes{Owner: o.Owner, Group: o.Group, UnsafeWrites: o.UnsafeWrites}
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	isNew := !host.IsDir(to)
	if _, err := c.MakeFolders(to, host.Attributes{Mode: "0700"}); err != nil {
		return err
	}
	for _, entry := range entries {
		source, dest := filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())
		target, notLink := os.Readlink(source)
		switch {
		case notLink == nil && (o.LocalFollow == nil || !*o.LocalFollow):
			err = placeLink(c, target, dest, owners)
		case host.IsDir(source):
			err = o.mirror(c, source, dest, depth+1)
		default:
			err = mirrorFile(c, source, dest, owners)
		}
		if err != nil {
			return err
		}
	}
	if isNew {
		owners.Mode = ModeOf(from)
	}
	_, err = c.Apply(to, owners)
	return err
}

func mirrorFile(c *host.Call, from, to string, a host.Attributes) error {
	src, err := onHost(c, from)
	if err != nil {
		return err
	}
	if sum, _ := c.Checksum(to, "sha1"); sum != src.sha1 {
		a.Mode = ModeOf(from)
	}
	_, err = place(c, src, to, &Placing{Force: true, Writing: host.Writing{Attributes: a}})
	return err
}

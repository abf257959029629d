package files

import (
	"fmt"
	"path/filepath"

	"playhead/runner/internal/module/host"
)

// TreeEntry is one thing in a directory that the controller offers.
type TreeEntry struct {
	Path   string `opt:"path" json:"path"`               // relative to dest
	Kind   string `opt:"kind" json:"kind"`               // file, directory or link
	File   int    `opt:"file" json:"file,omitempty"`     // which of the offered files
	Mode   string `opt:"mode" json:"mode,omitempty"`     // the source's, for mode: preserve
	Target string `opt:"target" json:"target,omitempty"` // of a link
}

// copyOfferedTree goes in Ansible's order: the files, the directories that none of those went into, and the links.
func (o *CopyOptions) copyOfferedTree(c *host.Call) error {
	byKind := map[string][]TreeEntry{}
	for _, entry := range o.Tree {
		if !filepath.IsLocal(entry.Path) || entry.Kind == "file" && (entry.File < 0 || entry.File >= len(c.Files)) {
			return fmt.Errorf("%q is not a file inside the directory being copied", entry.Path)
		}
		byKind[entry.Kind] = append(byKind[entry.Kind], entry)
	}
	root := host.Join(o.Dest, "")
	isFlat := len(byKind["directory"]) == 0
	filled := map[string]bool{}
	var last host.Fields
	for _, entry := range byKind["file"] {
		one := o.Placing
		one.Follow = o.Follow && isFlat
		if one.Mode == "preserve" {
			one.Mode = entry.Mode
		}
		var err error
		if last, err = one.receive(c, offered(c, entry.File, c.Files[entry.File].Name), root, entry.Path); err != nil {
			return err
		}
		for above := filepath.Dir(entry.Path); above != "." && last["checksum"] != nil; above = filepath.Dir(above) {
			filled[above] = true
		}
	}
	for _, entry := range byKind["directory"] {
		if filled[entry.Path] {
			continue
		}
		directory := &fileOptions{Path: root + entry.Path, State: "directory", Follow: true, Attributes: o.WithMode(o.DirectoryMode)}
		if err := runFileStep(c, directory); err != nil {
			return err
		}
	}
	for _, entry := range byKind["link"] {
		link := &fileOptions{Path: root + entry.Path, State: "link", Src: &entry.Target, Force: true, Follow: isFlat, Attributes: o.Attributes}
		if link.Mode == "preserve" {
			link.Mode = nil
		}
		if err := runFileStep(c, link); err != nil {
			return err
		}
	}
	// Ansible answers for a directory of one file as it does for that file.
	if len(byKind["file"]) == 1 {
		c.SetAll(last)
	} else {
		c.Set("dest", root)
		c.Terse = true
	}
	c.Set("src", o.Source)
	return nil
}

// runFileStep runs the file module as a part of copy, and keeps its fields and its diff out of the result.
func runFileStep(c *host.Call, o *fileOptions) error {
	diff := c.Diff
	c.Diff = false
	err := runFile(c, o)
	c.Diff = diff
	c.Unset("path", "dest")
	return err
}

// Package text holds the modules that change part of a text file.
package text

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"playhead/runner/internal/module/host"
	"playhead/runner/lib/pyregexp"
)

// Modules lists the family.
var Modules = []*host.Module{lineInFile, blockInFile, replace, iniFile}

// target holds the options that name the file.
type target struct {
	Path     string `opt:"path|dest|destfile|name,path,required" help:"The file to change."`
	Encoding string `opt:"encoding,nonempty" default:"utf-8" help:"The file's encoding."`
}

// open locks and reads the file. Ansible gives the two ways of not having one a number each.
func (t *target) open(c *host.Call, create, mayBeMissing bool) (*host.Edit, error) {
	if host.IsDir(t.Path) {
		c.Set("rc", 256)
		return nil, fmt.Errorf("path %s is a directory", t.Path)
	}
	file, err := c.Edit(t.Path, host.Editing{Encoding: t.Encoding, Parents: create})
	if err == nil && !file.Exists && !create && !mayBeMissing {
		c.Set("rc", 257)
		return nil, fmt.Errorf("path %s does not exist", t.Path)
	}
	if err == nil && !utf8.ValidString(file.Text) {
		return nil, fmt.Errorf("%s is not valid UTF-8: set encoding, to latin-1 say", t.Path)
	}
	return file, err
}

// save writes the edited text unless the edit changed nothing, and sets the result's message.
func (t *target) save(c *host.Call, file *host.Edit, edited string, w host.Writing, msg string) (backup string, err error) {
	if msg == "" {
		edited = file.Text
	}
	// Ansible edits a link's target, but gives the attributes to the link.
	attributes, linked := w.Attributes, host.IsLink(t.Path)
	if linked {
		w.Attributes = host.Attributes{UnsafeWrites: w.UnsafeWrites}
	}
	written, err := file.Save(edited, w)
	if linked && err == nil {
		if attributes.HasMode() {
			c.Warn("the mode of %s was not set, since it is a link; the file module would set its target's", t.Path)
		}
		written.Change, err = c.Apply(t.Path, attributes)
	}
	// Playbooks index the diffs of lineinfile and blockinfile, which always have this second one.
	if name, paired := strings.CutSuffix(file.Header, " (content)"); paired && msg != "" && !written.Change.Any() {
		c.AddDiff(host.Diff{BeforeHeader: name + " (file attributes)", AfterHeader: name + " (file attributes)"})
	}
	if written.Change.Any() {
		if msg != "" {
			msg += " and "
		}
		msg += "ownership, perms or SE linux context changed"
	}
	c.Set("msg", msg)
	return written.Backup, err
}

func compile(option, pattern string, flags pyregexp.Flags) (*pyregexp.Regexp, error) {
	re, err := pyregexp.Compile(pattern, flags)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", option, err)
	}
	return re, nil
}

// locate returns the index of the last line that matches, or of the first, and -1 if none does.
func locate(lines []string, re *pyregexp.Regexp, first bool) (int, *pyregexp.Match, error) {
	for n := range lines {
		i := len(lines) - 1 - n
		if first {
			i = n
		}
		if match, err := re.Search(lines[i]); err != nil || match != nil {
			return i, match, err
		}
	}
	return -1, nil, nil
}

func terminated(line string) string {
	if strings.HasSuffix(line, "\n") {
		return line
	}
	return line + "\n"
}

func lastIndex(lines []string, matches func(string) bool) int {
	for i := len(lines) - 1; i >= 0; i-- {
		if matches(lines[i]) {
			return i
		}
	}
	return -1
}

package text

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
	"playhead/runner/lib/pyregexp"
)

type lineOptions struct {
	target
	State        string  `opt:"state" default:"present" choices:"absent present" help:"Whether the line should be there."`
	Line         *string `opt:"line|value" help:"The line."`
	Regexp       *string `opt:"regexp|regex" excludes:"search_string" help:"A Python pattern. The last line that matches is replaced, or every one is removed."`
	SearchString *string `opt:"search_string" excludes:"backrefs" help:"Like regexp, but plain text."`
	Backrefs     bool    `opt:"backrefs" help:"Fill \\1 and \\g<name> in line from regexp, and add nothing if it does not match."`
	InsertAfter  string  `opt:"insertafter" excludes:"insertbefore" help:"Add a new line after the last one that matches this pattern, or at EOF."`
	InsertBefore string  `opt:"insertbefore" help:"Add a new line before the last one that matches this pattern, or at BOF."`
	FirstMatch   bool    `opt:"firstmatch" help:"Use the first match instead of the last."`
	Create       bool    `opt:"create" help:"Make the file, and its directories, if it is missing."`
	host.Writing
}

var lineInFile = host.Define(spec.Spec{
	Name: "lineinfile", Summary: "Add, replace or remove a line in a file.", CheckMode: true, DiffMode: true,
	Traits: spec.EditsFile | spec.CanPredict | spec.OneFile | spec.Settles | spec.Undoable,
}, func(c *host.Call, o *lineOptions) error {
	present := o.State == "present"
	pattern, err := o.pattern(c, present)
	if err != nil {
		return err
	}
	file, err := o.open(c, present && o.Create, !present)
	if err != nil {
		return err
	}
	if !file.Exists && !present {
		c.Set("msg", "file not present")
		return nil
	}
	file.Header += " (content)"
	lines := host.SplitLines(host.UnixLines(file.Text))
	var msg string
	if present {
		lines, msg, err = o.put(lines, pattern)
	} else {
		lines, msg, err = o.remove(c, lines, pattern)
	}
	if err != nil {
		return err
	}
	if !file.Exists && msg == "" {
		c.SetAll(host.Fields{"msg": "", "backup": ""})
		return nil
	}
	backup, err := o.save(c, file, strings.Join(lines, ""), o.Writing, msg)
	c.Set("backup", backup)
	return err
})

// pattern checks the options, and returns what picks out the line, or nil if only its text does.
func (o *lineOptions) pattern(c *host.Call, present bool) (*pyregexp.Regexp, error) {
	given := cmp.Or(o.Regexp, o.SearchString)
	switch {
	case present && o.Backrefs && o.Regexp == nil:
		return nil, errors.New("regexp is required with backrefs=true")
	case present && o.Line == nil:
		return nil, errors.New("line is required with state=present")
	case o.Line == nil && given == nil:
		return nil, errors.New("one of line, search_string or regexp is required with state=absent")
	case given == nil:
		return nil, nil
	case *given == "":
		c.Warn("an empty regexp or search_string matches every line of %s", o.Path)
	}
	if o.Regexp == nil {
		return compile("search_string", pyregexp.Escape(*given), 0)
	}
	return compile("regexp", *given, 0)
}

func (o *lineOptions) isLine(line string) bool { return strings.TrimSuffix(line, "\n") == *o.Line }

func (o *lineOptions) put(lines []string, pattern *pyregexp.Regexp) (_ []string, msg string, err error) {
	at, line := -1, *o.Line
	if pattern != nil {
		var match *pyregexp.Match
		if at, match, err = locate(lines, pattern, o.FirstMatch); err == nil && match != nil && o.Backrefs {
			line, err = match.Expand(line)
		}
		if err != nil {
			return nil, "", err
		}
	}
	var place int
	if at < 0 {
		var searched []string
		if place, searched, err = o.insertionPoint(lines); err != nil {
			return nil, "", err
		}
		at = lastIndex(searched, o.isLine)
	}
	switch {
	case at >= 0 && lines[at] != terminated(line):
		lines[at] = terminated(line)
		return lines, "line replaced", nil
	case at >= 0 || o.Backrefs:
		return lines, "", nil
	}
	if place < 0 {
		place = len(lines)
		if place > 0 {
			lines[place-1] = terminated(lines[place-1])
		}
	} else if place < len(lines) && o.InsertAfter != "" && o.InsertAfter != "BOF" && o.isLine(lines[place]) {
		return lines, "", nil
	}
	// A line that ends in a newline, as a YAML block does, is followed by a blank one.
	return slices.Insert(lines, place, line+"\n"), "line added", nil
}

// insertionPoint gives -1 for the end of the file. searched is where the line counts as being there
// already: with firstmatch, Ansible looks no further than the anchor.
func (o *lineOptions) insertionPoint(lines []string) (at int, searched []string, err error) {
	anchor := cmp.Or(o.InsertAfter, o.InsertBefore)
	if anchor == "BOF" {
		return 0, lines, nil
	}
	if anchor == "" || o.InsertAfter == "EOF" {
		return -1, lines, nil
	}
	re, err := compile("insertafter or insertbefore", anchor, 0)
	if err != nil {
		return 0, nil, err
	}
	at, _, err = locate(lines, re, o.FirstMatch)
	if at < 0 {
		return -1, lines, err
	}
	searched = lines
	if o.FirstMatch && !o.isLine(lines[at]) {
		searched = lines[:at]
	}
	if o.InsertAfter != "" {
		at++
	}
	return at, searched, err
}

func (o *lineOptions) remove(c *host.Call, lines []string, pattern *pyregexp.Regexp) (kept []string, msg string, err error) {
	for _, line := range lines {
		unwanted := pattern == nil && o.isLine(line)
		if pattern != nil {
			match, err := pattern.Search(line)
			if err != nil {
				return nil, "", err
			}
			unwanted = match != nil
		}
		if !unwanted {
			kept = append(kept, line)
		}
	}
	found := len(lines) - len(kept)
	c.Set("found", found)
	if found > 0 {
		msg = fmt.Sprintf("%d line(s) removed", found)
	}
	return kept, msg, nil
}

package text

import (
	"fmt"
	"strings"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
	"playhead/runner/lib/pyregexp"
)

type replaceOptions struct {
	target
	Regexp  string `opt:"regexp,required" help:"A Python pattern, in which ^ and $ match at each line."`
	Replace string `opt:"replace" help:"What takes the place of each match. It may hold \\1 and \\g<name>."`
	After   string `opt:"after" help:"Change only what follows this pattern, in which a dot also matches a newline."`
	Before  string `opt:"before" help:"Change only what precedes this pattern."`
	host.Writing
}

var replace = host.Define(spec.Spec{
	Name: "replace", Summary: "Replace every match of a pattern in a file.", CheckMode: true, DiffMode: true,
	Traits: spec.EditsFile | spec.CanPredict | spec.OneFile | spec.Settles | spec.Undoable,
}, func(c *host.Call, o *replaceOptions) error {
	re, err := compile("regexp", o.Regexp, pyregexp.Multiline)
	if err != nil {
		return err
	}
	file, err := o.open(c, false, false)
	if err != nil {
		return err
	}
	text := host.UnixLines(file.Text)
	start, end, err := o.section(text)
	if err != nil {
		return err
	}
	if start < 0 {
		c.SetAll(host.Fields{"rc": 0, "msg": "after and before match nothing in " + o.Path})
		return nil
	}
	replaced, count, err := re.Sub(o.Replace, text[start:end], 0)
	if err != nil {
		return fmt.Errorf("replace: %w", err)
	}
	msg := ""
	if replaced != text[start:end] {
		msg = fmt.Sprintf("%d replacements made", count)
	}
	backup, err := o.save(c, file, text[:start]+replaced+text[end:], o.Writing, msg)
	if err == nil {
		c.Set("rc", 0)
	}
	c.SetUnlessEmpty("backup_file", backup)
	return err
})

// section returns the part of text that after and before leave, or -1 if they do not match.
func (o *replaceOptions) section(text string) (start, end int, err error) {
	if o.After == "" && o.Before == "" {
		return 0, len(text), nil
	}
	middle := ".*"
	if o.After != "" && o.Before != "" {
		middle = ".*?"
	}
	// The second group looks ahead to the end, and so tells where the section starts.
	pattern := o.After + "(?=(?P<onward>.*))(?P<section>" + middle + ")" + o.Before
	if o.After == "" {
		pattern = `\A` + pattern
	}
	re, err := compile("after or before", pattern, pyregexp.DotAll)
	if err != nil {
		return 0, 0, err
	}
	match, err := re.Search(text)
	if err != nil || match == nil {
		return -1, -1, err
	}
	group := func(name string) string {
		n, _ := re.GroupIndex(name)
		value, _ := match.Group(n)
		return value
	}
	start = len(strings.TrimSuffix(text, group("onward")))
	return start, start + len(group("section")), nil
}

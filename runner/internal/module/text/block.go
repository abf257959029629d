package text

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
)

type blockOptions struct {
	target
	State          string  `opt:"state" default:"present" choices:"absent present" help:"Whether the block should be there."`
	Block          string  `opt:"block|content" help:"The text between the markers. An empty block is removed."`
	Marker         string  `opt:"marker" default:"# {mark} ANSIBLE MANAGED BLOCK" help:"The line before and after the block."`
	MarkerBegin    string  `opt:"marker_begin" default:"BEGIN" help:"What {mark} stands for in the first marker."`
	MarkerEnd      string  `opt:"marker_end" default:"END" help:"What {mark} stands for in the second."`
	InsertAfter    *string `opt:"insertafter" excludes:"insertbefore" help:"Add a new block after the last line that matches this Python pattern, or at EOF."`
	InsertBefore   *string `opt:"insertbefore" help:"Add a new block before the last line that matches this pattern, or at BOF."`
	PrependNewline bool    `opt:"prepend_newline" help:"Keep a blank line before the block, unless it starts the file."`
	AppendNewline  bool    `opt:"append_newline" help:"Keep a blank line after the block, unless it ends the file."`
	Create         bool    `opt:"create" help:"Make the file, and its directories, if it is missing."`
	host.Writing
}

var blockInFile = host.Define(spec.Spec{
	Name: "blockinfile", Summary: "Keep a block of lines between two markers in a file.", CheckMode: true, DiffMode: true,
	Traits: spec.EditsFile | spec.CanPredict | spec.OneFile | spec.Settles | spec.Undoable,
}, func(c *host.Call, o *blockOptions) error {
	present := o.State == "present"
	file, err := o.open(c, o.Create, o.Create)
	if err != nil {
		return err
	}
	if !file.Exists && !present {
		c.Set("msg", "File "+o.Path+" not present")
		return nil
	}
	file.Header += " (content)"
	original := file.Text
	if begin := strings.ReplaceAll(o.Marker, "{mark}", o.MarkerBegin); strings.Contains("\n"+original, "\n"+begin+"\r\n") {
		c.Warn("%s has the block's markers, but they end in a carriage return, so that block is not recognised and stays; "+
			"give the file Unix line ends, or end the marker with \"\\r\"", o.Path)
	}
	edited, err := o.edit(original, present)
	if err != nil {
		return err
	}
	msg := "Block inserted"
	switch {
	case !file.Exists:
		msg = "File created"
	case edited == original:
		msg = ""
	case !present || o.Block == "":
		msg = "Block removed"
	}
	backup, err := o.save(c, file, edited, o.Writing, msg)
	c.SetUnlessEmpty("backup_file", backup)
	return err
})

func (o *blockOptions) edit(text string, present bool) (edited string, err error) {
	begin := strings.ReplaceAll(o.Marker, "{mark}", o.MarkerBegin) + "\n"
	end := strings.ReplaceAll(o.Marker, "{mark}", o.MarkerEnd) + "\n"
	lines := host.SplitLines(text)
	first := lastIndex(lines, func(line string) bool { return line == begin })
	last := lastIndex(lines, func(line string) bool { return line == end })
	at := min(first, last)
	if at >= 0 {
		lines = slices.Delete(lines, at, max(first, last)+1)
	} else if at, err = o.insertionPoint(text, lines); err != nil {
		return "", err
	}
	before, after := strings.Join(lines[:at], ""), strings.Join(lines[at:], "")
	if before != "" {
		before = terminated(before)
	}
	if !present {
		return before + after, nil
	}
	if o.PrependNewline && at > 0 && lines[at-1] != "\n" {
		before += "\n"
	}
	if o.AppendNewline && after != "" && after[0] != '\n' {
		after = "\n" + after
	}
	if o.Block == "" {
		return before + after, nil
	}
	return before + begin + terminated(o.Block) + end + after, nil
}

func (o *blockOptions) insertionPoint(text string, lines []string) (int, error) {
	anchor := *cmp.Or(o.InsertAfter, o.InsertBefore, new("EOF"))
	after := o.InsertBefore == nil
	if !after && anchor == "BOF" {
		return 0, nil
	}
	if after && anchor == "EOF" {
		return len(lines), nil
	}
	re, err := compile("insertafter or insertbefore", anchor, 0)
	if err != nil {
		return 0, err
	}
	var at int
	// An anchor that turns on (?m) is matched against the whole text, so it can span lines.
	if regexp.MustCompile(`^\(\?[a-zA-Z]*m[a-zA-Z]*\)`).MatchString(anchor) {
		match, err := re.Search(text)
		if err != nil || match == nil {
			return len(lines), err
		}
		offset, end := match.Span()
		if after {
			offset = end
		}
		at = strings.Count(text[:offset], "\n")
	} else if at, _, err = locate(lines, re, false); err != nil || at < 0 {
		return len(lines), err
	}
	if after {
		at++
	}
	return min(at, len(lines)), nil
}

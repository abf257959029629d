package host

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
)

// Edit is a text file that a module reads, changes and saves. No other call on the machine can
// change it in between.
//
//	file, err := c.Edit(path, host.Editing{Parents: true})
//	...
//	_, err = file.Save(newText, host.Writing{})
type Edit struct {
	Text   string
	Exists bool
	// Header names the file in the diff. It starts as the path.
	Header string

	call     *Call
	named    string // the path as the task gave it
	path     string // what is written
	always   bool
	encoding encoding.Encoding
}

// Editing says how to open a file for an Edit.
type Editing struct {
	Encoding string // "" is UTF-8
	// Parents makes the file's directory if it is missing. That comes before the lock, because the
	// lock is on the directory.
	Parents bool
	// ReplaceLink saves over a link at the path, instead of over its target.
	ReplaceLink bool
	// Always has Save replace the file even by the same text.
	Always bool
}

// Edit locks a file's directory until the call ends, and reads the file, through any link. A file
// that does not exist is empty.
func (c *Call) Edit(path string, how Editing) (*Edit, error) {
	e := &Edit{Header: path, call: c, named: path, path: RealPath(path), always: how.Always}
	if how.ReplaceLink {
		e.path = path
	}
	var err error
	if e.encoding, err = Encoding(how.Encoding); err != nil {
		return nil, err
	}
	if how.Parents && !IsDir(Parent(path)) {
		changed := c.Changed
		if _, err := c.MakeDirectories(Parent(path), Attributes{}); err != nil {
			return nil, err
		}
		c.Changed = changed // Ansible counts only the file
		c.Touched = true
	}
	if _, err := c.Lock(Parent(e.path)); err != nil {
		return nil, err
	}
	if !Exists(path) {
		return e, nil
	}
	raw, err := ReadText(path)
	if err != nil {
		return nil, err
	}
	e.Exists = true
	if e.Text, err = e.encoding.NewDecoder().String(raw); err != nil {
		return nil, fmt.Errorf("%s is not in %s: %w", path, how.Encoding, err)
	}
	return e, nil
}

// Save replaces the file if the text differs or the file is new, and sets its attributes.
// It sees to check mode, the diff and the call's Changed.
func (e *Edit) Save(text string, w Writing) (written Written, err error) {
	c := e.call
	if e.Exists && text == e.Text && !e.always {
		written.Change, err = c.Apply(e.path, w.Attributes)
	} else {
		w.BackupOf = e.named
		c.AddDiff(Diff{Before: e.Text, After: text, BeforeHeader: e.Header, AfterHeader: e.Header})
		written, err = e.write(text, w)
	}
	if written.Change.Any() {
		header := strings.TrimSuffix(e.Header, " (content)") + " (file attributes)"
		c.AddDiff(Diff{Before: written.Change.Before, After: written.Change.After, BeforeHeader: header, AfterHeader: header})
	}
	return written, err
}

// Remove deletes the file, if it exists. Of a link, it deletes the link.
func (e *Edit) Remove() error {
	if !e.Exists {
		return nil
	}
	e.call.AddDiff(Diff{Before: e.Text, After: "", BeforeHeader: e.Header, AfterHeader: "/dev/null"})
	return e.call.Remove(e.named)
}

func (e *Edit) write(text string, w Writing) (Written, error) {
	if strings.HasSuffix(e.named, "/") {
		if !e.call.Check {
			return Written{}, fmt.Errorf("%s ends in a slash, so it cannot be a file", e.named)
		}
		w.Attributes = Attributes{} // a file of that name without the slash is not the one meant
	}
	encoded, err := e.encoding.NewEncoder().String(text)
	if err != nil {
		return Written{}, fmt.Errorf("the new text cannot be written in the encoding of %s: %w", e.path, err)
	}
	return e.call.Replace(e.path, strings.NewReader(encoded), w)
}

// SplitLines splits text after each newline, keeping the line ends.
func SplitLines(text string) []string { return slices.Collect(strings.Lines(text)) }

// JoinLines ends each line with a newline.
func JoinLines(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return strings.Join(lines, "\n") + "\n"
}

// OneLine refuses values that would add lines to a file. what names them in the message.
func OneLine(what string, values ...string) error {
	if strings.ContainsAny(strings.Join(values, ""), "\r\n") {
		return fmt.Errorf("%s cannot hold a line break", what)
	}
	return nil
}

// UnixLines reads text as Python's text mode does. Ansible writes it back with those line ends.
var UnixLines = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace

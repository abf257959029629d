package files

import (
	"bytes"
	"crypto/md5"
	"crypto/sha1"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
	"playhead/runner/lib/pyregexp"
)

// AssembleOptions are read by both halves of assemble.
type AssembleOptions struct {
	Src          string `opt:"src,path,required" help:"The directory of fragments, which are joined in the order of their names."`
	Dest         string `opt:"dest,path,required" help:"The file to write."`
	RemoteSrc    bool   `opt:"remote_src" default:"true" help:"The directory is on the host, not the controller."`
	Delimiter    string `opt:"delimiter" help:"A line to put between fragments. Escapes such as \\n count."`
	Regexp       string `opt:"regexp" help:"Take only the fragments whose names match this Python pattern."`
	IgnoreHidden bool   `opt:"ignore_hidden" help:"Leave out names that start with a dot."`
	Decrypt      bool   `opt:"decrypt" default:"true" help:"Decrypt fragments on the controller that are vaulted."`
	Follow       bool   `opt:"follow" help:"If dest is a link, write its target instead of replacing the link. Only with remote_src: false."`
	host.Writing
}

var assemble = host.Define(spec.Spec{
	Name: "assemble", Summary: "Join a directory of fragments into one file.", CheckMode: true, DiffMode: true,
	Traits: spec.CanPredict | spec.Undoable,
}, func(c *host.Call, o *AssembleOptions) error {
	if o.Follow {
		return errors.New("follow needs remote_src: false")
	}
	joined, err := o.Join(o.Src, func(path string) ([]byte, error) {
		text, err := host.ReadText(path)
		return []byte(text), err
	})
	if err != nil {
		return err
	}
	src := source{
		size: int64(len(joined)), sha1: fmt.Sprintf("%x", sha1.Sum(joined)),
		open: func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(joined)), nil },
	}
	if host.IsDir(o.Dest) {
		return fmt.Errorf("dest %s is a directory", o.Dest)
	}
	if c.Diff && !c.Probe {
		c.DiffAside = true // Ansible's result has no diff, and playbooks can tell
	}
	if c.Check && !c.Probe && !src.isAt(c, o.Dest) {
		if err := c.ValidateContent(o.Validate, joined); err != nil {
			return err
		}
	}
	fields, err := place(c, src, o.Dest, o.Writing)
	c.SetAll(fields)
	c.SetAll(host.Fields{"src": o.Src, "msg": "OK", "md5sum": fmt.Sprintf("%x", md5.Sum(joined))})
	return err
})

// Join puts together the fragments in a directory, each of which read supplies.
func (o *AssembleOptions) Join(directory string, read func(path string) ([]byte, error)) ([]byte, error) {
	wanted, err := pyregexp.Compile(o.Regexp, 0)
	if err != nil {
		return nil, fmt.Errorf("regexp: %w", err)
	}
	entries, err := os.ReadDir(directory)
	if err != nil {
		return nil, fmt.Errorf("reading the directory of fragments: %w", err)
	}
	delimiter := unescape(o.Delimiter)
	// Only on the host does Ansible notice that the delimiter ends its own line.
	endsItsLine := o.RemoteSrc && strings.HasSuffix(delimiter, "\n")
	if delimiter != "" && !endsItsLine {
		delimiter += "\n"
	}
	var joined []byte
	between := ""
	for _, entry := range entries {
		path := host.Join(directory, entry.Name())
		match, err := wanted.Search(entry.Name())
		if err != nil {
			return nil, err
		}
		if match == nil || !host.IsRegular(path) || o.IgnoreHidden && entry.Name()[0] == '.' {
			continue
		}
		fragment, err := read(path)
		if err != nil {
			return nil, err
		}
		joined = append(append(joined, between...), fragment...)
		if len(joined) > host.TextLimit {
			return nil, fmt.Errorf("the fragments come to more than %d MiB", host.TextLimit>>20)
		}
		between = delimiter
		if !bytes.HasSuffix(fragment, []byte("\n")) {
			between = "\n" + delimiter
		}
	}
	return joined, nil
}

// unescape resolves backslash escapes, and keeps those that mean nothing.
func unescape(text string) string {
	var out strings.Builder
	for text != "" {
		r, _, rest, err := strconv.UnquoteChar(text, 0)
		if text[0] != '\\' || err != nil {
			out.WriteByte(text[0])
			text = text[1:]
			continue
		}
		out.WriteRune(r)
		text = rest
	}
	return out.String()
}

package files

import (
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
)

type slurpOptions struct {
	Src string `opt:"src|path,path,required" help:"The file to read."`
}

const slurpLimit = 32 << 20

var slurp = host.Define(spec.Spec{
	Name: "slurp", Summary: "Return a file's content in base64.", CheckMode: true, Note: "The file may hold up to 32 MiB; fetch has no limit.",
	Traits: spec.OnlyReads | spec.Settles,
}, func(c *host.Call, o *slurpOptions) error {
	if info, err := os.Stat(o.Src); c.Probe && err == nil && !info.Mode().IsRegular() {
		return errors.New("only a regular file is read ahead of its task, since reading a pipe takes the data away")
	}
	content, err := host.ReadStart(o.Src, slurpLimit+1)
	if err != nil {
		return unreadable(o.Src, err)
	}
	if len(content) > slurpLimit {
		return fmt.Errorf("%s is larger than the %d MiB that slurp returns: use fetch", o.Src, slurpLimit>>20)
	}
	c.SetAll(host.Fields{"content": base64.StdEncoding.EncodeToString([]byte(content)), "source": o.Src, "encoding": "base64"})
	return nil
})

func unreadable(path string, err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("file not found: %s", path)
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("file is not readable: %s", path)
	case host.IsDir(path):
		return fmt.Errorf("source is a directory and must be a file: %s", path)
	}
	return err
}

// FetchOptions are read by both halves of fetch.
type FetchOptions struct {
	Src              string `opt:"src,path,required" help:"The file on the host."`
	Dest             string `opt:"dest,required" help:"A directory on the controller. The file goes to dest/HOST/src."`
	Flat             bool   `opt:"flat,nullable" help:"dest is the file itself, or with a final slash the directory that holds it."`
	FailOnMissing    bool   `opt:"fail_on_missing,nullable" default:"true" help:"Fail if the file is missing or cannot be read."`
	ValidateChecksum bool   `opt:"validate_checksum,nullable" default:"true" help:"Check that what arrived is what the host read."`

	Have string `opt:"_have"` // the SHA-1 of the controller's copy, which need not be sent again
}

// The host's half of fetch streams the file to the controller unless that has it already.
var fetch = host.Define(spec.Spec{
	Name: "fetch", Summary: "Copy a file from the host to the controller.",
	Traits: spec.Transfers,
}, func(c *host.Call, o *FetchOptions) error {
	c.Set("file", o.Src)
	f, err := host.OpenRegular(o.Src)
	if err != nil && !o.FailOnMissing {
		c.Set("msg", unreadable(o.Src, err).Error()+", not transferring, ignored")
		return nil
	} else if err != nil {
		return unreadable(o.Src, err)
	}
	defer f.Close()
	if o.Have != "" {
		if sum, err := c.Checksum(o.Src, "sha1"); err == nil && sum == o.Have {
			c.Set("checksum", sum)
			return nil
		}
	}
	sum := sha1.New()
	if _, err := c.Copy(io.MultiWriter(sum, c.Controller), f); err != nil {
		return fmt.Errorf("sending %s: %w", o.Src, err)
	}
	c.Changed = true
	c.Set("checksum", host.Hex(sum))
	return nil
})

type tempfileOptions struct {
	State  string `opt:"state" default:"file" choices:"directory file" help:"What to make."`
	Path   string `opt:"path,path" help:"The directory to make it in. The default is the system's temporary directory."`
	Prefix string `opt:"prefix" default:"ansible." help:"The start of its name."`
	Suffix string `opt:"suffix" help:"The end of its name."`
}

var tempfile = host.Define(spec.Spec{Name: "tempfile", Summary: "Make a private temporary file or directory.", Traits: spec.Undoable},
	func(c *host.Call, o *tempfileOptions) (err error) {
		if o.Path == "" {
			o.Path = c.TempRoot()
		} else if o.Path[0] != '/' {
			o.Path = host.RealPath(o.Path)
		}
		var path string
		pattern := o.Prefix + "*" + o.Suffix
		if o.State == "directory" {
			path, err = os.MkdirTemp(o.Path, pattern)
		} else if f, failed := os.CreateTemp(o.Path, pattern); failed == nil {
			path, err = f.Name(), f.Close()
		} else {
			err = failed
		}
		if err == nil {
			c.Changed = true
			c.Created(path)
			c.Set("path", path)
		}
		return err
	})

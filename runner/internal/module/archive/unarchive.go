// Package archive is the unarchive module. It reads zip files itself, and drives the host's GNU tar
// for the rest, since playbooks pass that tar's own options.
package archive

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/module/web"
)

// Modules lists the family.
var Modules = []*host.Module{unarchive}

// Options are read by both halves of unarchive.
type Options struct {
	Src           string   `opt:"src,path,required" help:"The archive on the controller, or with remote_src a file or URL on the host."`
	Dest          string   `opt:"dest,path,required" help:"The directory to unpack into. It must exist."`
	RemoteSrc     bool     `opt:"remote_src" excludes:"copy" help:"src is on the host."`
	Copy          bool     `opt:"copy" default:"true" help:"The opposite of remote_src."`
	Creates       string   `opt:"creates,path" help:"Skip the task if this path exists."`
	Include       []string `opt:"include" excludes:"exclude" help:"Unpack only these entries."`
	Exclude       []string `opt:"exclude" help:"Leave out the entries that match these patterns."`
	KeepNewer     bool     `opt:"keep_newer" help:"Leave files that are newer than the archive's."`
	ListFiles     bool     `opt:"list_files" help:"Return the entries as files."`
	Extra         []string `opt:"extra_opts" help:"More options for tar or unzip."`
	Decrypt       bool     `opt:"decrypt" default:"true" help:"Decrypt an archive on the controller that is vaulted."`
	ValidateCerts bool     `opt:"validate_certs" default:"true" help:"Check the certificate of the URL's server."`
	BufferSize    int      `opt:"io_buffer_size" default:"65536" help:"Tunes Ansible's reading of zip files. It changes no result, and has no effect here."`
	host.Attributes

	Unavailable string `opt:"_unavailable"` // why the controller offers nothing, which matters only if creates is missing
}

// OnHost reports whether the archive is not the controller's.
func (o *Options) OnHost() bool { return o.RemoteSrc || !o.Copy }

// unpacker is an open archive.
type unpacker interface {
	names() []string
	// unpack does nothing if dest already holds the same.
	unpack() error
}

var unarchive = host.Define(spec.Spec{
	Name: "unarchive", Summary: "Unpack a tar or zip file on the host.", CheckMode: true, DiffMode: true,
	Note:   "Tar files need GNU tar, and check mode skips them. A zip file needs unzip only for rare methods of compression, encryption, and extra_opts other than -j, -o and -q. An entry that would land outside dest, even through a link that is already there, fails the task.",
	Traits: spec.CanPredict | spec.MayDownload | spec.Undoable,
}, func(c *host.Call, o *Options) error {
	switch {
	case o.Creates != "" && host.Exists(o.Creates):
		return c.Skip("skipped, since " + o.Creates + " exists")
	case o.Unavailable != "":
		return errors.New(o.Unavailable)
	case !host.IsDir(o.Dest):
		return fmt.Errorf("dest '%s' must be an existing dir", o.Dest)
	}
	path, err := o.obtain(c)
	if err != nil {
		return err
	}
	c.SetAll(host.Fields{"src": path, "dest": o.Dest})
	o.Dest = host.RealPath(o.Dest)
	if _, err := c.Lock(o.Dest); err != nil {
		return err
	}
	start, err := host.ReadStart(path, 4)
	if err != nil {
		return fmt.Errorf("cannot read the source: %w", err)
	}
	z, err := openZip(c, o, host.RealPath(path), start)
	var archive unpacker = z
	switch {
	case z != nil:
		defer z.Close()
	case err == nil && c.Check:
		return c.Skip("unarchive does not support check mode for tar files")
	case err == nil:
		archive, err = openTar(c, o, host.RealPath(path), start)
	}
	if err != nil {
		return err
	}
	return o.extract(c, archive)
})

func (o *Options) obtain(c *host.Call) (string, error) {
	if o.OnHost() && strings.Contains(o.Src, "://") && !host.Exists(o.Src) {
		return web.Download(c, o.Src, o.ValidateCerts)
	} else if o.OnHost() {
		return o.Src, nil
	}
	content, err := c.Offered(0)
	if err != nil {
		return "", err
	}
	defer content.Close()
	return c.TempFile(c.TempRoot(), filepath.Base(o.Src), content)
}

func (o *Options) extract(c *host.Call, archive unpacker) error {
	names := archive.names()
	if o.ListFiles {
		c.Set("files", host.List(names))
	}
	if err := o.confine(names); err != nil {
		return err
	}
	if err := archive.unpack(); err != nil {
		return err
	}
	if c.Check && !c.Probe || o.Attributes == (host.Attributes{}) {
		return nil
	}
	// The archive's own links exist only now.
	if err := o.confine(names); err != nil {
		return err
	}
	var tops []string
	for _, name := range names {
		if top, _, nested := strings.Cut(name, "/"); nested && !slices.Contains(tops, top) {
			tops = append(tops, top)
		}
	}
	for _, name := range slices.Concat(names, tops) {
		if _, err := c.Apply(filepath.Join(o.Dest, name), o.Attributes); err != nil {
			return err
		}
	}
	return nil
}

// confine refuses names that lead out of dest, by their text or through a link.
func (o *Options) confine(names []string) error {
	checked := map[string]bool{}
	for _, name := range names {
		directory := filepath.Dir(filepath.Join(o.Dest, name))
		escapes := slices.Contains(strings.Split(name, "/"), "..")
		if !escapes && !checked[directory] && filepath.Join(o.Dest, name) != o.Dest {
			way, err := filepath.Rel(o.Dest, host.RealPath(directory))
			escapes, checked[directory] = err != nil || !filepath.IsLocal(way), true
		}
		if escapes {
			return fmt.Errorf("the archive's entry %q would land outside %s", name, o.Dest)
		}
	}
	return nil
}

// listedOptions start those of extra_opts that write nothing but the entries which the archive lists.
var listedOptions = []string{
	"--strip", "--exclude", "--transform", "--xform", "--show-", "--wildcards", "--no-", "--same-", "--preserve-", "--numeric-owner",
	"--owner", "--group", "--mode", "--skip-old-files", "--keep-", "--touch", "--gzip", "--xz", "--bzip2", "--zstd", "-z", "-j", "-J", "-o", "-q",
}

// changeEntries unpacks, and keeps what was at the entries and at the directories above them.
func (o *Options) changeEntries(c *host.Call, names []string, unpack func() error) error {
	for _, option := range o.Extra {
		isListed := slices.ContainsFunc(listedOptions, func(start string) bool { return strings.HasPrefix(option, start) })
		if strings.HasPrefix(option, "-") && !isListed {
			c.CannotUndo("extra_opts has an option that may write to other paths")
		}
	}
	return c.ChangePaths(func() []string {
		paths := map[string]bool{o.Dest: true}
		for _, name := range names {
			for path := filepath.Join(o.Dest, name); !paths[path] && path != "/"; path = filepath.Dir(path) {
				paths[path] = true
			}
		}
		return slices.Sorted(maps.Keys(paths))
	}, unpack)
}

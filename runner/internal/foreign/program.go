package foreign

import (
	"archive/zip"
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"playhead/runner/internal/module/external"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/wire"
	"playhead/runner/lib/bom"
)

//go:embed launch.py
var launcher []byte

// program is a foreign module.
type program struct {
	path    string
	action  string   // the action plugin that runs in its place, if any
	unfit   error    // why it cannot run here
	names   []string // guarded by Bridge.mu
	style   external.Style
	shebang []string // none for a binary
	bundle  func() (*bundle, error)

	// packAhead only puts the bundle among the answers that are kept, since an earlier task may yet edit the module. It may be nil.
	packAhead func()
}

// bundle is a module with all that it imports, as it is sent to hosts.
type bundle struct {
	archive []byte
	offer   wire.File
	sum     string
	version string   // of Ansible, if it made the bundle
	pythons []string // that this Ansible looks for on a host, the best first
	secrets []string // the options that are declared no_log
}

var patterns = sync.OnceValue(func() (p struct{ python, secret *regexp.Regexp }) {
	p.python = regexp.MustCompile(`(?m)^\s*(from|import) +(\.{2,}module_utils|ansible\.module_utils|ansible_collections\.\w+\.\w+\.plugins\.module_utils)` +
		`|#<<INCLUDE_ANSIBLE_MODULE_COMMON>>`)
	p.secret = regexp.MustCompile(`(^|_)(pass|passwd|password|passphrase|secret|token)$`)
	return p
})

var errForWindows = errors.New("it is a module for Windows, and the host's connection or shell is not one of Windows")

// read tells from a module's text how it takes its arguments. Its bundle is made on first use.
func (b *Bridge) read(f *found) (*program, error) {
	text, err := os.ReadFile(f.Path)
	if err != nil {
		return nil, err
	}
	p := &program{path: f.Path, style: external.Pairs}
	p.bundle = sync.OnceValues(func() (*bundle, error) { return pack(map[string][]byte{external.Program: text}) })
	if filepath.Ext(f.Path) == ".ps1" {
		p.unfit = errForWindows
		return p, nil
	}
	if bytes.IndexByte(text[:min(len(text), 1024)], 0) >= 0 {
		p.style = external.JSONFile
		return p, nil
	}
	text = bom.Trim(text)
	if line, _, _ := bytes.Cut(text, []byte("\n")); bytes.HasPrefix(line, []byte("#!")) {
		p.shebang = strings.Fields(string(line[2:]))
	}
	switch {
	case patterns().python.Match(text):
		var packing sync.Mutex
		gather := func(warn func(string)) (*bundle, error) {
			packing.Lock()
			defer packing.Unlock()
			return b.gather(f, warn)
		}
		p.style = external.Stdin
		p.bundle = sync.OnceValues(func() (*bundle, error) { return gather(b.warn) })
		p.packAhead = func() { _, _ = gather(func(string) {}) }
		if len(p.shebang) == 0 {
			p.shebang = []string{"/usr/bin/python"}
		}
		if _, err := findTool(configTool); err != nil {
			p.unfit = fmt.Errorf("it imports Ansible's module_utils, and %w", err)
		}
	case len(p.shebang) == 0:
		return nil, fmt.Errorf("%s needs a first line that names its interpreter, such as #!/bin/sh", f.Path)
	case bytes.Contains(text, []byte(external.Placeholder)):
		p.style = external.Embedded
	case bytes.Contains(text, []byte("WANT_JSON")):
		p.style = external.JSONFile
	}
	return p, nil
}

// gather has Ansible collect a Python module's imports.
func (b *Bridge) gather(f *found, warn func(string)) (*bundle, error) {
	type gathered struct {
		Archive          []byte
		Version          string
		Secrets, Pythons []string
	}
	r := request{Op: "bundle", Name: f.Name, Path: f.Path}
	answer, err := remember(b, r, warn, func(l listener) (gathered, []string, error) {
		var reply struct {
			gathered
			Files   map[string][]byte
			Sources []string
		}
		if err := b.ask(b.run, r, &reply, l); err != nil {
			return gathered{}, nil, fmt.Errorf("preparing the module %s: %w", f.Path, err)
		}
		reply.Files[external.Program] = launcher
		packed, err := pack(reply.Files)
		reply.Archive = packed.archive
		return reply.gathered, reply.Sources, err
	})
	if err != nil {
		return nil, err
	}
	packed := bundleOf(answer.Archive)
	packed.version, packed.secrets, packed.pythons = answer.Version, answer.Secrets, answer.Pythons
	return packed, nil
}

// pack gives the same archive for the same files, so that hosts keep it from run to run.
func pack(files map[string][]byte) (*bundle, error) {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate}
		header.SetMode(0o700)
		w, err := archive.CreateHeader(header)
		if err != nil {
			return &bundle{}, err
		}
		_, _ = w.Write(files[name]) // Close reports it
	}
	err := archive.Close()
	return bundleOf(out.Bytes()), err
}

func bundleOf(data []byte) *bundle {
	return &bundle{
		archive: data, sum: fmt.Sprintf("%x", sha256.Sum256(data)),
		offer: wire.File{Name: "the module", Size: int64(len(data)), SHA1: fmt.Sprintf("%x", sha1.Sum(data))},
	}
}

// Secret reports whether a module's argument is a password: one that it declares no_log or, where it can
// declare nothing, one that is named like a password.
func (b *Bridge) Secret(m playbook.Module, argument string) bool {
	p := b.program(m)
	if p.style != external.Stdin {
		return argument != "update_password" && patterns().secret.MatchString(argument)
	}
	packed, err := p.bundle()
	return err == nil && slices.Contains(packed.secrets, argument)
}

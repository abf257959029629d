package inventory

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"playhead/runner/lib/bounded"
	"playhead/templating"
)

// varsDir is a directory that may hold group_vars and host_vars.
type varsDir struct {
	path          string
	groups, hosts *varsSubdir
}

// varsSubdir is one group_vars or host_vars directory.
type varsSubdir struct {
	path    string
	reader  templating.Reader
	endings []string
	missing bool // when the inventory was loaded. As in Ansible, it is then never looked for again.

	mu      sync.Mutex
	entries map[string]string   // the file or directory of each name; nil when it must be listed again
	known   map[string]varFiles // what has been read since the listing
	frozen  map[string]varFiles // for the names that a play has used
	parsed  map[fileVersion]varFiles
}

type fileVersion struct {
	path, origin string
	sum          [sha256.Size]byte
}

// varFiles are the files of one group or host.
type varFiles struct {
	layers []Layer
	err    error
}

// varsDirAt reads the files of every known group and host, so that a mistake in one stops the run before it starts.
// Vaults wait until they are needed: each takes milliseconds, and may belong to hosts that this run never touches.
func (inv *Inventory) varsDirAt(path string) (*varsDir, error) {
	if dir := inv.knownDirs[path]; dir != nil {
		return dir, nil
	}
	groups, groupsErr := inv.newVarsSubdir(filepath.Join(path, "group_vars"))
	hosts, err := inv.newVarsSubdir(filepath.Join(path, "host_vars"))
	err = cmp.Or(groupsErr, err)
	for _, g := range inv.groupOrder {
		err = cmp.Or(err, groups.read(g.name, skipVaults).err)
	}
	for _, h := range inv.hostOrder {
		err = cmp.Or(err, hosts.read(h.name, skipVaults).err)
	}
	if err != nil {
		return nil, err
	}
	inv.knownDirs[path] = &varsDir{path, groups, hosts}
	return inv.knownDirs[path], nil
}

func (inv *Inventory) newVarsSubdir(path string) (*varsSubdir, error) {
	s := &varsSubdir{
		path: path, reader: inv.options.Reader, endings: inv.options.VarsEndings,
		frozen: map[string]varFiles{}, parsed: map[fileVersion]varFiles{},
	}
	err := s.list()
	s.missing = errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
	if s.missing {
		return s, nil
	}
	return s, err
}

// list finds, for each name, the first of name, name.yml, name.yaml and name.json.
func (s *varsSubdir) list() error {
	entries, err := os.ReadDir(s.path)
	s.entries = map[string]string{}
	s.known = map[string]varFiles{}
	for _, ending := range s.endings {
		for _, entry := range entries {
			if name, ok := strings.CutSuffix(entry.Name(), ending); ok && s.entries[name] == "" {
				s.entries[name] = entry.Name()
			}
		}
	}
	return err
}

func (s *varsSubdir) forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.entries = nil
}

func (s *varsSubdir) freeze(names iter.Seq[string]) {
	if s.missing {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for name := range names {
		if _, ok := s.frozen[name]; !ok {
			s.frozen[name] = s.current(name)
		}
	}
}

// files returns a name's files, and whether they are frozen: no later change to them counts.
func (s *varsSubdir) files(name string) (files varFiles, frozen bool) {
	if s.missing {
		return varFiles{}, true
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if files, ok := s.frozen[name]; ok {
		return files, true
	}
	return s.current(name), false
}

func (s *varsSubdir) current(name string) varFiles {
	if s.entries == nil {
		if err := s.list(); err != nil && !errors.Is(err, fs.ErrNotExist) {
			s.entries = nil
			return varFiles{err: err}
		}
	}
	files, ok := s.known[name]
	if !ok {
		files = s.read(name, decryptVaults)
		s.known[name] = files
	}
	return files
}

type vaultMode bool

const decryptVaults, skipVaults vaultMode = true, false

func (s *varsSubdir) read(name string, open vaultMode) varFiles {
	if s.entries[name] == "" {
		return varFiles{}
	}
	return s.readPath(filepath.Join(s.path, s.entries[name]), filepath.Base(s.path)+" of "+name, open, 0)
}

func (s *varsSubdir) readPath(path, origin string, open vaultMode, depth int) varFiles {
	entries, err := os.ReadDir(path)
	switch {
	case errors.Is(err, syscall.ENOTDIR):
		return s.readFile(path, origin, open)
	case errors.Is(err, fs.ErrNotExist): // a link that leads nowhere
		return varFiles{}
	case depth >= maxDirectoryDepth:
		return varFiles{err: fmt.Errorf("%s: variable directories nest more than %d deep; look for a link that leads back", path, maxDirectoryDepth)}
	}
	var layers []Layer
	for _, entry := range entries {
		name, ending := entry.Name(), filepath.Ext(entry.Name())
		if strings.HasPrefix(name, ".") || strings.HasSuffix(name, "~") || !slices.Contains(s.endings, ending) || entry.IsDir() && ending != "" {
			continue
		}
		inner := s.readPath(filepath.Join(path, name), origin, open, depth+1)
		layers = append(layers, inner.layers...)
		if inner.err != nil {
			return varFiles{layers, inner.err}
		}
	}
	return varFiles{layers, err}
}

// readFile parses a file again only if it has changed.
func (s *varsSubdir) readFile(path, origin string, open vaultMode) varFiles {
	data, err := bounded.ReadFile(path)
	if err != nil || open == skipVaults && templating.IsVaulted(data) {
		return varFiles{err: err}
	}
	version := fileVersion{path, origin, sha256.Sum256(data)}
	files, ok := s.parsed[version]
	if !ok {
		files = s.parse(data, path, origin)
		s.parsed[version] = files
	}
	return files
}

func (s *varsSubdir) parse(data []byte, path, origin string) varFiles {
	document, err := s.reader.Parse(data, path)
	if vars, ok := document.(*templating.Dict); ok {
		return varFiles{layers: []Layer{{Origin: origin, Vars: vars}}, err: err}
	} else if templating.Truth(document) {
		err = &templating.Error{
			Pos:  templating.Pos{File: path, Line: 1, Col: 1},
			Msg:  "a variable file must hold a dictionary, not " + templating.TypeName(document),
			Hint: "write each variable as 'name: value'",
		}
	}
	return varFiles{err: err}
}

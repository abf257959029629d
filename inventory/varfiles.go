package inventory

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"playhead/templating"
)

// varsDir is a folder that may hold group_vars and host_vars.
type varsDir struct{ groups, hosts *shelf }

// shelf is one group_vars or host_vars folder.
type shelf struct {
	path    string
	vault   *templating.Vault
	files   map[string]func() varFiles // read at first use; nil if there is no such folder
	settled map[string]bool            // the names that a play has used
	parsed  sync.Map                   // fileVersion → varFiles
}

type fileVersion struct {
	path, origin string
	sum          [sha256.Size]byte
}

// varFiles are the files of one group or host.
type varFiles struct {
	layers []Layer
	err    error
	locked bool // err is only that no password opens a file
}

// varsDirAt reads the files of every known group and host, so that a mistake in one stops the run before it starts.
// A vault that no password opens does not: it may belong to hosts that this run never touches.
func (inv *Inventory) varsDirAt(path string) (*varsDir, error) {
	if dir := inv.knownDirs[path]; dir != nil {
		return dir, nil
	}
	groups := &shelf{path: filepath.Join(path, "group_vars"), vault: inv.options.Vault, settled: map[string]bool{}}
	hosts := &shelf{path: filepath.Join(path, "host_vars"), vault: inv.options.Vault, settled: map[string]bool{}}
	if err := errors.Join(groups.list(), hosts.list()); err != nil {
		return nil, err
	}
	var wanted []func() varFiles
	for _, g := range inv.groupOrder {
		wanted = append(wanted, groups.files[g.name])
	}
	for _, h := range inv.hostOrder {
		wanted = append(wanted, hosts.files[h.name])
	}
	for _, read := range wanted {
		if read != nil && read().err != nil && !read().locked {
			return nil, read().err
		}
	}
	inv.knownDirs[path] = &varsDir{groups, hosts}
	return inv.knownDirs[path], nil
}

// refresh lists the folder again once a play has run. As in Ansible, one that was missing at first stays so.
func (s *shelf) refresh() error {
	if s.files == nil || len(s.settled) == 0 {
		return nil
	}
	return s.list()
}

// list finds, for each name that is not settled, the first of name, name.yml, name.yaml and name.json.
func (s *shelf) list() error {
	entries, err := os.ReadDir(s.path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	} else if err != nil {
		return err
	}
	found := map[string]func() varFiles{}
	for name := range s.settled {
		found[name] = s.files[name]
	}
	for _, ending := range yamlEndings {
		for _, entry := range entries {
			if name, ok := strings.CutSuffix(entry.Name(), ending); ok && found[name] == nil && !s.settled[name] {
				found[name] = sync.OnceValue(func() varFiles {
					return s.read(filepath.Join(s.path, entry.Name()), filepath.Base(s.path)+" of "+name, 0)
				})
			}
		}
	}
	s.files = found
	return nil
}

func (s *shelf) read(path, origin string, depth int) varFiles {
	entries, err := os.ReadDir(path)
	switch {
	case errors.Is(err, syscall.ENOTDIR):
		return s.readFile(path, origin)
	case errors.Is(err, fs.ErrNotExist): // a link that leads nowhere
		return varFiles{}
	case depth >= maxFolderDepth:
		return varFiles{err: fmt.Errorf("%s: variable folders nest more than %d deep; look for a link that leads back", path, maxFolderDepth)}
	}
	var layers []Layer
	for _, entry := range entries {
		ending := filepath.Ext(entry.Name())
		if isHiddenOrBackup(entry.Name()) || !slices.Contains(yamlEndings, ending) || entry.IsDir() && ending != "" {
			continue
		}
		inner := s.read(filepath.Join(path, entry.Name()), origin, depth+1)
		if layers = append(layers, inner.layers...); inner.err != nil {
			return varFiles{layers, inner.err, inner.locked}
		}
	}
	return varFiles{layers: layers, err: err}
}

// readFile parses a file again only if it has changed.
func (s *shelf) readFile(path, origin string) varFiles {
	data, err := os.ReadFile(path)
	if err != nil {
		return varFiles{err: err}
	}
	version := fileVersion{path, origin, sha256.Sum256(data)}
	known, ok := s.parsed.Load(version)
	if !ok {
		known, _ = s.parsed.LoadOrStore(version, parseVars(data, path, origin, s.vault))
	}
	return known.(varFiles)
}

func parseVars(data []byte, path, origin string, vault *templating.Vault) varFiles {
	if _, err := vault.Decrypt(data); err != nil {
		return varFiles{err: &templating.Error{Pos: templating.Pos{File: path}, Msg: err.Error()}, locked: true}
	}
	document, err := templating.ParseYAML(data, path, vault)
	if vars, ok := document.(*templating.Dict); ok {
		return varFiles{layers: []Layer{{origin, vars}}, err: err}
	} else if templating.Truth(document) {
		err = &templating.Error{
			Pos:  templating.Pos{File: path, Line: 1, Col: 1},
			Msg:  "a variable file must hold a dictionary, not " + templating.TypeName(document),
			Hint: "write each variable as 'name: value'",
		}
	}
	return varFiles{err: err}
}

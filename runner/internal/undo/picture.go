package undo

import (
	"errors"
	"path/filepath"
	"strings"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/restore"
	"playhead/runner/internal/wire"
)

// picture is some paths of a machine, in which a restore is tried out. It implements restore.Tree.
type picture map[wire.Name]restore.Entry

func (p picture) Lock(string) (unlock func(), err error) { return func() {}, nil }

func (p picture) Look(path wire.Name) (restore.Entry, error) {
	if problem := p[path].Problem; problem != "" {
		return restore.Entry{}, errors.New(problem)
	}
	return p[path], nil
}

func (p picture) Revert(w *wire.PathWrite) error {
	was := p[w.Path]
	if w.How != wire.ReplacePath && w.Before.Kind == was.Kind {
		p.alter(w, was)
		return nil
	}
	if was.Entries > 0 {
		return host.ErrNotEmpty
	}
	p[w.Path] = restore.Entry{PathState: w.Before, Content: w.Content}

	above := wire.Name(filepath.Dir(string(w.Path)))
	if parent, known := p[above]; known {
		if was.Kind == wire.Absent {
			parent.Entries++
		}
		if w.Before.Kind == wire.Absent {
			parent.Entries--
		}
		p[above] = parent
	}
	if was.Kind != wire.Directory && w.Before.Kind != wire.Directory {
		return nil
	}
	for path := range p {
		if name, isBelow := strings.CutPrefix(string(path), string(w.Path)+"/"); isBelow {
			p[path] = restore.Entry{Misplaced: w.Before.Kind != wire.Directory || strings.Contains(name, "/")}
		}
	}
	return nil
}

// alter changes a file under all of its names.
func (p picture) alter(w *wire.PathWrite, entry restore.Entry) {
	inode, links := entry.Inode, entry.Links
	entry.PathState = w.Before
	entry.Inode, entry.Links = inode, links
	if w.How == wire.WriteInPlace {
		entry.Content = w.Content
	}
	p[w.Path] = entry
	if links <= 1 {
		return
	}
	for path, other := range p {
		if other.Inode == inode && other.Kind == entry.Kind {
			p[path] = entry
		}
	}
}

package host

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"playhead/runner/internal/wire"
)

// This file keeps what was at each path before a module changed it. Every write goes through changePaths.

// keeper is what one call has kept so far.
type keeper struct {
	wire.Kept
	amount wire.Keep
	paths  map[wire.Name]bool
	size   int
	links  linkFinder
}

// CannotUndo says that the call changes something which restoring its paths would not take back.
func (c *Call) CannotUndo(why string) {
	if c.kept.amount != wire.KeepNothing && !c.Check {
		c.kept = keeper{Kept: wire.Kept{Problem: why}}
	}
}

// change makes one write to a path, which is not followed if it is a link.
func (c *Call) change(path string, how wire.How, write func() error) error {
	return c.changePaths(func() []string { return []string{path} }, how, write)
}

// ChangePaths is for a tool or a library that may replace, make or remove many paths at once. The list is in the order
// of writing, and is asked for only if it is needed.
func (c *Call) ChangePaths(list func() []string, write func() error) error {
	return c.changePaths(list, wire.ReplacePath, write)
}

func (c *Call) changePaths(list func() []string, how wire.How, write func() error) error {
	k := &c.kept
	if k.amount == wire.KeepNothing {
		return write()
	}
	paths := list()
	writes, problem := k.before(paths, how)
	err := write()
	for i := 0; i < len(writes) && problem == ""; i++ {
		problem = k.after(&writes[i], paths[i])
	}
	if problem != "" {
		c.CannotUndo(problem)
	}
	return err
}

// Created is for a path that the module has just made, under a name that it could not know before.
func (c *Call) Created(path string) { c.created(wire.PathWrite{}, path) }

func (c *Call) created(w wire.PathWrite, path string) {
	if c.kept.amount == wire.KeepNothing {
		return
	}
	w.Path, w.How = wire.Name(canonical(path)), wire.ReplacePath
	if problem := c.kept.after(&w, path); problem != "" {
		c.CannotUndo(problem)
	}
}

var tooManyPaths = fmt.Sprintf("it changed more than %d paths", wire.MaxKeptPaths)

func (k *keeper) before(paths []string, how wire.How) (writes []wire.PathWrite, problem string) {
	if len(paths) > wire.MaxKeptPaths {
		return nil, tooManyPaths
	}
	for _, path := range paths {
		w := wire.PathWrite{Path: wire.Name(canonical(path)), How: how}
		if k.amount == wire.KeepAll {
			problem = k.readOld(&w)
		}
		if problem != "" {
			return nil, problem
		}
		writes = append(writes, w)
	}
	return writes, ""
}

func (k *keeper) readOld(w *wire.PathWrite) (problem string) {
	path := string(w.Path)
	state, content, err := State(path)
	w.Before = state
	if err != nil || w.How == wire.SetAttributes {
		return "" // a path that cannot be looked at cannot be written either
	}
	switch {
	case state.Kind == wire.Special && w.How == wire.WriteInPlace:
		return "it wrote to " + strconv.Quote(path) + ", which is not a regular file"
	case state.Kind == wire.RegularFile && state.Size > wire.MaxKeptFile:
		return fmt.Sprintf("%q was larger than %d MB", path, wire.MaxKeptFile>>20)
	case state.Kind == wire.RegularFile && content == nil:
		return strconv.Quote(path) + " could not be read"
	}
	if k.size += len(content); k.size > wire.MaxKeptCall {
		return fmt.Sprintf("it replaced more than %d MB", wire.MaxKeptCall>>20)
	}
	w.Content = content
	if state.Links > 1 && w.How == wire.ReplacePath {
		w.OtherNames = k.links.otherNames(path, state.Links-1)
	}
	return ""
}

// after completes a write, and keeps it if it has changed anything. named is the path as the module spelt it.
func (k *keeper) after(w *wire.PathWrite, named string) (problem string) {
	path := string(w.Path)
	switch {
	case k.amount == wire.KeepNames:
		return k.add(w)
	case w.How == wire.SetAttributes:
		w.After, _ = attributesAt(path)
		w.After.Sum = w.Before.Sum
	default:
		w.After, _, _ = State(path)
	}
	if w.After.Kind == wire.Absent && w.Before.Kind == wire.Absent && Kind(named) != "absent" {
		return "it wrote through a link that it had just made"
	}
	if w.Before.Kind == wire.Directory && w.After.Kind == wire.Directory {
		w.How = wire.SetAttributes
	}
	before, after := w.Before, w.After
	if before.Difference(after) == "" && before.Inode == after.Inode && before.Modified == after.Modified && before.Accessed == after.Accessed {
		return ""
	}
	return k.add(w)
}

func (k *keeper) add(w *wire.PathWrite) (problem string) {
	if k.paths == nil {
		k.paths = map[wire.Name]bool{}
		k.At = time.Now().UnixNano()
	}
	if k.paths[w.Path] = true; len(k.paths) > wire.MaxKeptPaths {
		return tooManyPaths
	}
	// Attributes that are set through one of a file's several names have to be set back before that name goes.
	if n := len(k.Writes); n > 0 && k.Writes[n-1].Path == w.Path && w.How == wire.SetAttributes && w.After.Links <= 1 {
		k.Writes[n-1].After = w.After
		return ""
	}
	k.Writes = append(k.Writes, *w)
	return ""
}

// withKept adds to a result what the call has kept, if anything.
func (c *Call) withKept(result json.RawMessage) json.RawMessage {
	if c.kept.Writes == nil && c.kept.Problem == "" {
		return result
	}
	return wire.JoinKept(&c.kept.Kept, result)
}

// treeOf lists a path and what is under it, each directory after its content. It stops once there is too much to keep.
func treeOf(root string) []string {
	var paths []string
	_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err == nil {
			paths = append(paths, path)
		}
		if len(paths) > wire.MaxKeptPaths {
			return filepath.SkipAll
		}
		return nil
	})
	slices.Reverse(paths)
	return paths
}

package host

import (
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"playhead/runner/internal/wire"
)

// linkFinder looks for the other names of files. No system call gives them, so it searches outwards from each file's
// directory, within a budget for the whole call.
type linkFinder struct {
	names    map[fileID][]wire.Name
	searched map[string]bool
	seen     int
}

const (
	mostEntriesSearched = 10000
	mostOtherNames      = 8
)

func (f *linkFinder) otherNames(path string, wanted uint64) []wire.Name {
	var st, parent unix.Stat_t // under overlayfs a file and its directory have different devices
	if unix.Lstat(path, &st) != nil || unix.Lstat(filepath.Dir(path), &parent) != nil {
		return nil
	}
	if f.names == nil {
		f.names = map[fileID][]wire.Name{}
		f.searched = map[string]bool{}
	}
	id := identity(&st)
	found := func() bool { return uint64(len(f.names[id])) > min(wanted, mostOtherNames) }
	for dir := path; dir != "/" && !found(); {
		dir = filepath.Dir(dir)
		f.search(dir, identity(&parent).device)
	}
	others := slices.DeleteFunc(slices.Clone(f.names[id]), func(name wire.Name) bool { return string(name) == path })
	return others[:min(len(others), mostOtherNames)]
}

func (f *linkFinder) search(dir string, device uint64) {
	var st unix.Stat_t
	if f.searched[dir] || f.seen > mostEntriesSearched || unix.Lstat(dir, &st) != nil || identity(&st).device != device {
		return
	}
	f.searched[dir] = true
	entries, _ := os.ReadDir(dir) // what cannot be listed is not found
	var below []string
	for _, entry := range entries {
		path := Join(dir, entry.Name())
		switch f.seen++; {
		case f.seen > mostEntriesSearched:
			return
		case entry.IsDir():
			below = append(below, path)
		case unix.Lstat(path, &st) == nil && st.Nlink > 1:
			f.names[identity(&st)] = append(f.names[identity(&st)], wire.Name(path))
		}
	}
	for _, path := range below {
		f.search(path, device)
	}
}

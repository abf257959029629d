package recording

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Old runs go when a new one would pass either limit.
const (
	keptRuns  = 50
	keptBytes = 500 << 20
)

const (
	extension   = ".jsonl"
	stampLayout = "20060102T150405.000000Z"
)

// StateDir is the directory in which playhead keeps what it remembers of runs.
func StateDir() (string, error) {
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		state = filepath.Join(home, ".local", "state")
	}
	return filepath.Join(state, "playhead"), nil
}

// JournalPath names the file from which a run is resumed. While it is there, the run's recording is not pruned.
func JournalPath(number int) (string, error) {
	state, err := StateDir()
	return filepath.Join(state, "journals", fmt.Sprint(number, ".journal")), err
}

// ChangesPath names the file from which a run is undone.
func ChangesPath(number int) (string, error) {
	state, err := StateDir()
	return filepath.Join(state, "undo", fmt.Sprint(number, ".undo")), err
}

func directory() (string, error) {
	state, err := StateDir()
	return filepath.Join(state, "runs"), err
}

// Kept lists the files in the state directory, the newest first.
func Kept() ([]string, error) {
	dir, err := directory()
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var paths []string
	for _, entry := range slices.Backward(entries) {
		stamp, _, _ := strings.Cut(entry.Name(), "-")
		if _, err := time.Parse(stampLayout, stamp); err == nil && filepath.Ext(entry.Name()) == extension {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths, nil
}

// createKept makes room for one more run, and starts its file.
func createKept(number int, head header) (file *os.File, path string, err error) {
	dir, err := directory()
	if err != nil {
		return nil, "", err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, "", err
	}
	paths, err := Kept()
	if err != nil {
		return nil, "", err
	}
	path = filepath.Join(dir, fmt.Sprintf("%s-%d%s", head.Time.UTC().Format(stampLayout), os.Getpid(), extension))
	err = changeIndex(func(x *index) error {
		prune(slices.DeleteFunc(paths, x.isResumable), keptRuns-1, keptBytes)
		if file, err = create(path, head); err != nil {
			return err
		}
		if earlier := x.path(number); filepath.Dir(earlier) == dir { // a resumed run tells all of it again
			RemoveIdle(earlier)
		}
		x.add(number, path)
		return nil
	})
	return file, path, err
}

// prune removes all but the first few paths, and then more until they fit in room. The very large go first, so that
// one never costs the others. The newest is spared and not counted, and so is any that is being written.
func prune(paths []string, count int, room int64) {
	for _, path := range paths[min(count, len(paths)):] {
		RemoveIdle(path)
	}
	paths = paths[min(1, len(paths)):min(count, len(paths))]
	sizes, total := map[string]int64{}, int64(0)
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			sizes[path] = info.Size()
			total += info.Size()
		}
	}
	for _, larger := range []int64{room / 5, 0} {
		for _, path := range slices.Backward(paths) {
			if total > room && sizes[path] > larger {
				RemoveIdle(path)
				total -= sizes[path]
				delete(sizes, path)
			}
		}
	}
}

// RemoveIdle deletes a recording or a journal, unless a run is writing it.
func RemoveIdle(path string) {
	file, err := os.Open(path)
	if err != nil {
		return
	}
	defer file.Close()
	if !beingWritten(file) {
		os.Remove(path)
	}
}

package recording

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"playhead/runner/lib/atomicfile"
	"playhead/runner/lib/lists"
)

// Entry is a recorded run, by the number that the operator types.
type Entry struct {
	Number int    `json:"number"`
	Path   string `json:"path"`
}

// index is the file that numbers the runs of an account.
type index struct {
	Last int     `json:"last"`
	Runs []Entry `json:"runs"` // the oldest first
}

// NextNumber gives a number that no other run has.
func NextNumber() (number int, err error) {
	err = changeIndex(func(x *index) error {
		x.Last++
		number = x.Last
		return nil
	})
	return number, err
}

// List gives the recorded runs, the newest first. It includes those of --record, while their files are there.
func List() ([]Entry, error) {
	var runs []Entry
	read := func(x *index) error {
		runs = slices.Clone(x.Runs)
		return nil
	}
	if changeIndex(read) != nil { // the directory may be another's, or on a full disk
		x, _, err := loadIndex()
		if err != nil {
			return nil, err
		}
		runs = x.Runs
	}
	slices.SortFunc(runs, func(a, b Entry) int { return b.Number - a.Number })
	return runs, nil
}

// register numbers a file that the operator named.
func register(number int, path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	return changeIndex(func(x *index) error {
		x.add(number, path)
		return nil
	})
}

func (x *index) path(number int) string {
	entry, _ := lists.Find(x.Runs, func(e Entry) bool { return e.Number == number })
	return entry.Path
}

func (x *index) isResumable(path string) bool {
	entry, found := lists.Find(x.Runs, func(e Entry) bool { return e.Path == path })
	journal, _ := JournalPath(entry.Number)
	_, err := os.Stat(journal)
	return found && err == nil
}

func (x *index) add(number int, path string) {
	if number == 0 {
		number = x.Last + 1
	}
	x.Last = max(x.Last, number)
	x.Runs = slices.DeleteFunc(x.Runs, func(e Entry) bool { return e.Number == number || e.Path == path })
	x.Runs = append(x.Runs, Entry{number, path})
}

// loadIndex reads the index, and makes it agree with the files: those that are gone lose their numbers, and kept
// ones that have none get one.
func loadIndex() (x *index, path string, err error) {
	dir, err := StateDir()
	if err != nil {
		return nil, "", err
	}
	x, path = &index{}, filepath.Join(dir, "numbers.json")
	if text, err := os.ReadFile(path); err == nil && json.Unmarshal(text, x) != nil {
		*x = index{}
	}
	x.Runs = slices.DeleteFunc(x.Runs, func(e Entry) bool {
		info, err := os.Stat(e.Path)
		return err != nil || !info.Mode().IsRegular()
	})
	kept, err := Kept()
	for _, file := range slices.Backward(kept) {
		if !slices.ContainsFunc(x.Runs, func(e Entry) bool { return e.Path == file }) {
			x.add(0, file)
		}
	}
	const listed = 4 * keptRuns
	for i := 0; len(x.Runs) > listed && i < len(x.Runs); i++ {
		if !slices.Contains(kept, x.Runs[i].Path) {
			x.Runs = slices.Delete(x.Runs, i, i+1)
		}
	}
	return x, path, err
}

// changeIndex lets one process at a time change the index.
func changeIndex(change func(*index) error) error {
	dir, err := StateDir()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	lock, err := os.OpenFile(filepath.Join(dir, "numbers.lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	defer lock.Close()
	for errors.Is(syscall.Flock(int(lock.Fd()), syscall.LOCK_EX), syscall.EINTR) {
		continue
	}
	x, path, err := loadIndex()
	if err != nil {
		return err
	}
	if err := change(x); err != nil {
		return err
	}
	text, err := json.Marshal(x)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, text)
}

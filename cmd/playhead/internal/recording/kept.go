package recording

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"playhead/runner/event"
)

// The oldest runs go when a new one would pass either limit.
const (
	keptRuns  = 50
	keptBytes = 500 << 20
)

const extension = ".jsonl"

func folder() (string, error) {
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		state = filepath.Join(home, ".local", "state")
	}
	return filepath.Join(state, "playhead", "runs"), nil
}

// Kept lists the kept runs' files, the newest first.
func Kept() ([]string, error) {
	dir, err := folder()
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

const stampLayout = "20060102T150405.000000Z"

// nextKept makes room for one more run, and names its file.
func nextKept() (string, error) {
	dir, err := folder()
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return "", err
	}
	paths, err := Kept()
	prune(paths, keptRuns-1, keptBytes)
	return filepath.Join(dir, fmt.Sprintf("%s-%d%s", time.Now().UTC().Format(stampLayout), os.Getpid(), extension)), err
}

// prune removes all but the first few paths, sparing any that is being written.
func prune(paths []string, count int, size int64) {
	for i, path := range paths {
		if info, err := os.Stat(path); err == nil {
			size -= info.Size()
		}
		if i < count && size >= 0 {
			continue
		}
		if file, err := os.Open(path); err == nil {
			if !beingWritten(file) {
				os.Remove(path)
			}
			file.Close()
		}
	}
}

// Summary is a recording at a glance.
type Summary struct {
	Began     time.Time
	Playbooks []string
	Outcome   string // "ok", "exit 2", "running" or "cut off"
}

// Summarize reads only the two ends of a recording.
func Summarize(path string) (Summary, error) {
	r, err := Open(path)
	if err != nil {
		return Summary{}, err
	}
	defer r.file.Close()
	s := Summary{Began: r.header.Time, Outcome: "cut off"}
	var first, last event.Event
	if line, err := r.line(); err == nil && json.Unmarshal(line, &first) == nil && first.Run != nil {
		s.Playbooks = first.Run.Playbooks
	}
	if beingWritten(r.file) {
		s.Outcome = "running"
	}
	tail := make([]byte, 256)
	size, _ := r.file.Seek(0, io.SeekEnd)
	n, _ := r.file.ReadAt(tail, max(0, size-int64(len(tail))))
	tail = bytes.TrimSpace(tail[:n])
	if json.Unmarshal(tail[bytes.LastIndexByte(tail, '\n')+1:], &last) == nil && last.Exit != nil {
		if s.Outcome = "ok"; *last.Exit != 0 {
			s.Outcome = fmt.Sprint("exit ", *last.Exit)
		}
	}
	return s, nil
}

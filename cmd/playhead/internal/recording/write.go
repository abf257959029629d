// Package recording keeps a run's events in a file, and reads them back, also while they are being written.
//
// A recording is the JSON event stream under a header. Its writer holds a lock on the file for as long as it
// lives, which is how a reader tells a quiet run from a dead one.
package recording

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"playhead/cmd/playhead/internal/report"
	"playhead/runner/event"
)

// formatVersion goes up when an older reader would misread a recording, not when a field or a type is added.
const formatVersion = 1

const headerType = "recording"

type header struct {
	Type     string    `json:"type"`
	Time     time.Time `json:"time"`
	Version  int       `json:"version"`
	Playhead string    `json:"playhead,omitempty"`
}

// Record passes events on, and writes them to path, or with no path among the kept runs. If that fails, a
// notice joins the events and the run goes on. playhead is the program's version.
func Record(events <-chan event.Event, path, playhead string) <-chan event.Event {
	out := make(chan event.Event, cap(events))
	go func() {
		defer close(out)
		var file *os.File
		var err error
		if path == "" {
			path, err = nextKept()
		}
		if err == nil {
			file, err = create(path, playhead)
		}
		var lines *report.JSON
		if err == nil {
			defer file.Close()
			lines = report.NewJSON(file)
		}
		for e := range events {
			if lines != nil && !e.Private {
				lines.Write(e)
			}
			// Nothing is held back while this goroutine may wait, so a kill loses no more than a moment.
			if lines != nil && (len(events) == 0 || len(out) == cap(out)) {
				err = lines.Flush()
			}
			if err != nil && e.Type != event.TypeRun {
				if cause, ok := errors.AsType[*fs.PathError](err); ok && path != "" { // the file was opened under a temporary name
					err = fmt.Errorf("%s: %w", path, cause.Err)
				}
				out <- event.Event{Type: event.TypeNotice, Time: e.Time, Message: "this run is not being recorded: " + err.Error() +
					"; choose another place with --record FILE, or use --no-record"}
				lines, err = nil, nil
			}
			out <- e
		}
	}()
	return out
}

func create(path, playhead string) (file *os.File, err error) {
	if ext := filepath.Ext(path); ext == ".yml" || ext == ".yaml" {
		return nil, fmt.Errorf("%s has a playbook's name, and is not written over", path)
	}
	old, err := os.Lstat(path)
	fresh := err != nil || old.Mode().IsRegular()
	if fresh {
		// A new file takes the name, so that no old permission, link or reader comes with it.
		file, err = os.CreateTemp(filepath.Dir(path), ".playhead-*")
	} else {
		file, err = openSpecial(path, old)
	}
	if err != nil {
		return nil, err
	}
	_ = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) // without it, only --follow suffers
	err = json.NewEncoder(file).Encode(header{headerType, time.Now(), formatVersion, playhead})
	if err == nil && fresh {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		if file.Close(); fresh {
			os.Remove(file.Name())
		}
		return nil, err
	}
	return file, nil
}

// openSpecial opens a device, a pipe or a symbolic link where it is.
func openSpecial(path string, info fs.FileInfo) (*os.File, error) {
	if owner := int(info.Sys().(*syscall.Stat_t).Uid); owner != 0 && owner != os.Geteuid() {
		return nil, fmt.Errorf("%s belongs to another account", path)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|syscall.O_NONBLOCK, 0o600)
	if err != nil {
		return nil, err
	}
	if target, err := file.Stat(); err == nil && target.Mode().IsRegular() {
		if err := file.Chmod(0o600); err != nil {
			file.Close()
			return nil, err
		}
	}
	return file, nil
}

// beingWritten reports whether a recording's writer is still alive.
func beingWritten(file *os.File) bool {
	err := syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB)
	return errors.Is(err, syscall.EWOULDBLOCK)
}

package recording

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// create starts a recording at path. It replaces nothing but an empty file, or a recording that nobody is writing.
func create(path string, head header) (*os.File, error) {
	if ext := filepath.Ext(path); ext == ".yml" || ext == ".yaml" {
		return nil, fmt.Errorf("%s has a playbook's name, and is not written over", path)
	}
	if err := checkReplaceable(path); err != nil {
		return nil, err
	}
	if old, err := os.Lstat(path); err == nil && !old.Mode().IsRegular() {
		file, err := openSpecial(path, old)
		if err != nil {
			return nil, err
		}
		return file, closeOn(file, start(file, head))
	}
	// A new file takes the name, so that no old permission, link or reader comes with it.
	file, err := os.CreateTemp(filepath.Dir(path), ".playhead-*")
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	if err := closeOn(file, start(file, head)); err != nil {
		return nil, err
	}
	return file, closeOn(file, os.Rename(file.Name(), path))
}

func closeOn(file *os.File, err error) error {
	if err != nil {
		file.Close()
	}
	return err
}

func start(file *os.File, head header) error {
	_ = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) // without it, only --follow suffers
	return json.NewEncoder(file).Encode(head)
}

func checkReplaceable(path string) error {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return nil
	}
	old, err := Open(path)
	if err != nil {
		return fmt.Errorf("%s is not a recording, and is not written over", path)
	}
	defer old.Close()
	if beingWritten(old.file) {
		return fmt.Errorf("another run is being recorded in %s", path)
	}
	return nil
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
		return file, closeOn(file, file.Chmod(0o600))
	}
	return file, nil
}

// beingWritten reports whether a recording's writer is still alive.
func beingWritten(file *os.File) bool {
	err := syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB)
	return errors.Is(err, syscall.EWOULDBLOCK)
}

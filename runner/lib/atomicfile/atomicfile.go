// Package atomicfile replaces a file by a rename, so that a reader sees either all of the old one or all of the new.
package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
)

// Write is os.WriteFile with the mode 0600.
func Write(path string, content []byte) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".playhead-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(content)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

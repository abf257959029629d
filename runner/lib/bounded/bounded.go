// Package bounded reads the operator's files and the output of programs up to a limit, so that one with no end
// cannot use up the memory.
package bounded

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// Limit is the most bytes that are read.
const Limit = 128 << 20

// ErrTooLarge says that there is more than Limit to read.
var ErrTooLarge = fmt.Errorf("there is more than %d MiB to read", Limit>>20)

// ReadFile is os.ReadFile with the limit.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > 0 && info.Size() < Limit {
		// A file that knows its size takes one allocation.
		data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
		_, err := data.ReadFrom(io.LimitReader(file, Limit))
		return data.Bytes(), err
	}
	data, err := ReadAll(file)
	if errors.Is(err, ErrTooLarge) {
		err = &fs.PathError{Op: "read", Path: path, Err: err}
	}
	return data, err
}

// ReadAll is io.ReadAll with the limit.
func ReadAll(source io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(source, Limit+1))
	if len(data) > Limit {
		return nil, ErrTooLarge
	}
	return data, err
}

// Buffer keeps the first Limit bytes that are written to it. If Strict, it fails past them, which ends the program that writes.
type Buffer struct {
	Data   []byte
	Limit  int
	Strict bool
}

func (b *Buffer) Write(data []byte) (int, error) {
	room := b.Limit - len(b.Data)
	b.Data = append(b.Data, data[:min(room, len(data))]...)
	if b.Strict && len(data) > room {
		return room, errors.New("too much output")
	}
	return len(data), nil
}

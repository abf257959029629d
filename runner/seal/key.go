// Package seal encrypts what playhead stores of a run: the unprinted part of a recording, and the journal.
//
// Data is sealed in frames that each open on their own, so a file that was cut off opens up to the cut. A frame is
// bound to the account's key, to its place in the file, and to the password of every vault that the run had opened
// when the frame was made.
package seal

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

const (
	keySize   = 32
	keyIDSize = 4
)

// Key is an account's own secret.
type Key struct{ secret []byte }

// ErrNoKey says that this account has sealed nothing yet.
var ErrNoKey = errors.New("there is no key to unseal with")

// KeyPath names the file of the key.
func KeyPath() (string, error) {
	data := os.Getenv("XDG_DATA_HOME")
	if !filepath.IsAbs(data) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		data = filepath.Join(home, ".local", "share")
	}
	return filepath.Join(data, "playhead", "key"), nil
}

// FindKey reads the key, or gives ErrNoKey.
func FindKey() (*Key, error) {
	path, err := KeyPath()
	if err != nil {
		return nil, err
	}
	secret, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%w in %s", ErrNoKey, path)
	case err != nil:
		return nil, err
	case len(secret) != keySize:
		return nil, fmt.Errorf("the key in %s is damaged; restore it, or remove it and lose what it sealed", path)
	}
	return &Key{secret}, nil
}

// MakeKey reads the key, and makes one on first use.
func MakeKey() (*Key, error) {
	key, err := FindKey()
	if !errors.Is(err, ErrNoKey) {
		return key, err
	}
	if err := writeKey(); err != nil {
		return nil, fmt.Errorf("cannot make a key to seal with: %w", err)
	}
	return FindKey()
}

// TemporaryKey gives a key that is stored nowhere, for what only this process reads.
func TemporaryKey() *Key { return &Key{secret: random(keySize)} }

// writeKey links a whole file into place, so that runs that start together agree on one key.
func writeKey() error {
	path, err := KeyPath()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".key-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(random(keySize))
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Link(file.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// id tells a frame of another key from a damaged one.
func (k *Key) id() []byte {
	sum := sha256.Sum256(append([]byte("playhead key id "), k.secret...))
	return sum[:keyIDSize]
}

func random(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.Read(data) // it never fails
	return data
}

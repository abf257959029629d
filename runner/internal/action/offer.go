package action

import (
	"bytes"
	"context"
	"crypto/sha1"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/wire"
)

// offer is content that the agent may ask for. It is in data, or else in the file at path.
type offer struct {
	name string
	size int64
	sha1 string
	data []byte
	path string

	private bool
}

func (o offer) open() (io.ReadCloser, error) {
	if o.path != "" {
		return host.OpenRegular(o.path)
	}
	return io.NopCloser(bytes.NewReader(o.data)), nil
}

func offerData(name string, data []byte) offer {
	return offer{name: name, size: int64(len(data)), sha1: fmt.Sprintf("%x", sha1.Sum(data)), data: data}
}

// offerFile holds a file in memory only if it is small or has to be decrypted.
func (t *Task) offerFile(path string, decrypt bool) (offer, error) {
	start, err := host.ReadStart(path, wire.InlineLimit+1)
	if err != nil {
		return offer{}, err
	}
	var file offer
	isVaulted := decrypt && strings.HasPrefix(start, "$ANSIBLE_VAULT;")
	switch {
	case isVaulted:
		var data []byte
		data, err = t.readFile(path, true)
		file = offerData(filepath.Base(path), data)
	case len(start) > wire.InlineLimit:
		file, err = offerLarge(path)
	default:
		file = offerData(filepath.Base(path), []byte(start))
	}
	info, statErr := os.Stat(path)
	file.private = isVaulted || statErr != nil || info.Mode()&0o004 == 0
	return file, err
}

// findFile is FindFile for a name that has to be a file's, and so cannot end in a slash.
func (t *Task) findFile(subdirectory, name string) (string, error) {
	if strings.HasSuffix(name, "/") {
		return "", fmt.Errorf("could not find the file %s, since its name ends in a slash", name)
	}
	return t.Templar.FindFile(subdirectory, name)
}

func (t *Task) readFile(path string, decrypt bool) ([]byte, error) {
	text, err := host.ReadText(path)
	if err != nil || !decrypt {
		return []byte(text), err
	}
	data, err := t.Templar.Vault.Decrypt([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return data, nil
}

type fileVersion struct {
	path           string
	size, modified int64
}

// checksums lets many hosts share one reading of a large file.
var checksums sync.Map // fileVersion → func() (string, error)

func offerLarge(path string) (offer, error) {
	info, err := os.Stat(path)
	if err != nil {
		return offer{}, err
	}
	checksum := sync.OnceValues(func() (string, error) { return host.Checksum(context.Background(), path, "sha1") })
	// A file written a moment ago can change again within one tick of the file system's clock.
	if time.Since(info.ModTime()) > 2*time.Second {
		shared, _ := checksums.LoadOrStore(fileVersion{path, info.Size(), info.ModTime().UnixNano()}, checksum)
		checksum = shared.(func() (string, error))
	}
	sum, err := checksum()
	return offer{name: filepath.Base(path), size: info.Size(), sha1: sum, path: path}, err
}

package host

import (
	"bytes"
	"context"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"strings"
	"syscall"

	"golang.org/x/text/encoding"
)

// TextLimit is the size of the largest file that a module reads whole.
const TextLimit = 256 << 20

// NewHash returns the digest that Ansible's checksum options call by that name.
func NewHash(algorithm string) (hash.Hash, error) {
	maker, ok := map[string]func() hash.Hash{
		"md5": md5.New, "sha1": sha1.New, "sha224": sha256.New224, "sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New,
	}[algorithm]
	if !ok {
		return nil, fmt.Errorf("%q is not one of the checksums md5, sha1, sha224, sha256, sha384 and sha512", algorithm)
	}
	return maker(), nil
}

// Hex finishes a digest.
func Hex(h hash.Hash) string { return hex.EncodeToString(h.Sum(nil)) }

// Checksum returns a file's digest in hexadecimal.
func (c *Call) Checksum(path, algorithm string) (string, error) {
	return Checksum(c.Context, path, algorithm)
}

// Checksum is Call.Checksum for the controller.
func Checksum(ctx context.Context, path, algorithm string) (string, error) {
	h, err := NewHash(algorithm)
	if err != nil {
		return "", err
	}
	f, err := OpenRegular(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	_, err = io.Copy(h, stoppable{ctx, f})
	return Hex(h), err
}

// SameContent reports whether two files can be read, and hold the same.
func (c *Call) SameContent(one, other string) bool {
	oneSum, oneErr := c.Checksum(one, "sha1")
	otherSum, otherErr := c.Checksum(other, "sha1")
	return oneErr == nil && otherErr == nil && oneSum == otherSum
}

// OpenRegular opens a file for reading. It refuses a pipe or a device, which might never end.
func OpenRegular(path string) (*os.File, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		f.Close()
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return f, nil
}

// ReadText reads a whole file, up to TextLimit.
func ReadText(path string) (string, error) {
	text, err := ReadStart(path, TextLimit+1)
	if len(text) > TextLimit {
		return "", fmt.Errorf("%s is larger than the %d MiB that a module reads whole", path, TextLimit>>20)
	}
	return text, err
}

// ReadStart reads no more than the first bytes of a file.
func ReadStart(path string, limit int64) (string, error) {
	f, err := OpenRegular(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, limit))
	return string(data), err
}

// Copy is io.Copy that stops when the call is cancelled.
func (c *Call) Copy(dst io.Writer, src io.Reader) (int64, error) {
	return io.Copy(dst, stoppable{c.Context, src})
}

type stoppable struct {
	ctx context.Context
	io.Reader
}

func (s stoppable) Read(p []byte) (int, error) {
	if s.ctx.Err() != nil {
		return 0, context.Cause(s.ctx)
	}
	return s.Reader.Read(p)
}

// Offered opens a file that the controller offers. Reading it fails at the end, rather than
// ending, unless it had the promised checksum.
func (c *Call) Offered(index int) (io.ReadCloser, error) {
	if index < 0 || index >= len(c.Files) {
		return nil, fmt.Errorf("the controller offers no file number %d", index)
	}
	file := c.Files[index]
	if int64(len(file.Data)) == file.Size {
		return io.NopCloser(bytes.NewReader(file.Data)), nil
	}
	r, err := c.Controller.Open(index)
	if err != nil {
		return nil, fmt.Errorf("asking the controller for %s: %w", file.Name, err)
	}
	return &verified{r, sha1.New(), file.Name, file.SHA1}, nil
}

// ReadAndClose reads to the end of what has just been opened, or passes on the failure to open it.
func ReadAndClose(r io.ReadCloser, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}

type verified struct {
	io.ReadCloser
	sum        hash.Hash
	name, want string
}

func (v *verified) Read(p []byte) (int, error) {
	n, err := v.ReadCloser.Read(p)
	v.sum.Write(p[:n])
	if errors.Is(err, io.EOF) && Hex(v.sum) != v.want {
		err = fmt.Errorf("%s changed, or was cut short, on its way from the controller", v.name)
	}
	return n, err
}

// Encoding finds a character encoding by name. UTF-8 leaves bytes as they are, valid or not.
func Encoding(name string) (encoding.Encoding, error) {
	spelling := strings.ReplaceAll(strings.ToLower(name), "_", "-")
	if spelling == "" || spelling == "utf-8" || spelling == "utf8" {
		return encoding.Nop, nil
	}
	found := otherEncoding(spelling)
	if found == nil {
		return nil, fmt.Errorf("the encoding %q is not supported", name)
	}
	return found, nil
}

package door

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// systemDirectories hold all that can decide whether an account may log in or become another, and with which groups.
var systemDirectories = []string{"/etc", "/usr", "/bin", "/sbin", "/lib", "/lib64", "/run", "/var/lib", "/var/db", "/home", "/root"}

// isPlain reports whether work on this file neither depends on the login, nor can change who may log in.
// A row of such calls shares one worker. Any other call after them gets a new one, since a profile may read any file.
func (l *Login) isPlain(file string, withParents bool) bool {
	existing := file
	for isMissing(existing) {
		existing = filepath.Dir(existing)
	}
	if !withParents && existing != file && existing != filepath.Dir(file) {
		return false // its directory would be made under the login's umask
	}
	real, err := filepath.EvalSymlinks(existing)
	real = filepath.Join(real, strings.TrimPrefix(file, existing))
	within := func(inner, outer string) bool {
		return strings.HasPrefix(inner+"/", strings.TrimSuffix(outer, "/")+"/")
	}
	overlaps := func(directory string) bool {
		return within(file, directory) || within(real, directory) || within(directory, real)
	}
	return err == nil && !slices.ContainsFunc(systemDirectories, overlaps) && !overlaps(l.directory)
}

func isMissing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist) && path != filepath.Dir(path)
}

// isPlainInTime gives up on a file whose mount does not answer, which would hold up every other call.
func (l *Login) isPlainInTime(ticket Ticket) bool {
	if ticket.File == "" {
		return false
	}
	answer := make(chan bool, 1)
	go func() { answer <- l.isPlain(ticket.File, ticket.WithParents) }()
	select {
	case plain := <-answer:
		return plain
	case <-time.After(100 * time.Millisecond):
		return false
	}
}

package host

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"playhead/runner/lib/wait"
)

type fileID struct{ device, inode uint64 }

func identity(st *unix.Stat_t) fileID {
	return fileID{uint64(st.Dev), st.Ino} //nolint:unconvert // Dev is narrower on macOS
}

// turns queues this process's own calls for each directory, so that only one of them polls its flock.
var turns sync.Map // fileID → chan struct{}

// Lock waits until no other call, of any account or run on this machine, holds the directory.
// It is an flock on the directory itself, which leaves nothing behind. A directory that does not exist
// yet is stood in for by its nearest ancestor. A call may lock a directory that it already holds.
//
// Modules that drive one tool take turns by locking that tool's directory, before any other.
func (c *Call) Lock(directory string) (unlock func(), err error) {
	for {
		var st unix.Stat_t
		existing := nearestDirectory(directory)
		if err := unix.Stat(existing, &st); err != nil {
			return nil, &os.PathError{Op: "lock", Path: existing, Err: err}
		}
		unlock, err := c.lockExisting(existing, identity(&st))
		if err != nil || existing == directory || existing == nearestDirectory(directory) {
			return unlock, err
		}
		unlock() // the call before this one made the directory
	}
}

func nearestDirectory(directory string) string {
	for !IsDir(directory) && filepath.Dir(directory) != directory {
		directory = filepath.Dir(directory)
	}
	return directory
}

func (c *Call) lockExisting(directory string, id fileID) (func(), error) {
	if c.locks[id] {
		return func() {}, nil
	}
	queue, _ := turns.LoadOrStore(id, make(chan struct{}, 1))
	turn := queue.(chan struct{})
	if err := wait.Acquire(c.Context, turn); err != nil {
		return nil, err
	}
	c.locks[id] = true
	// A directory that cannot be read, or a file system without flock, still has the queue.
	fd, openErr := unix.Open(directory, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	unlock := sync.OnceFunc(func() {
		if openErr == nil {
			_ = unix.Flock(fd, unix.LOCK_UN)
			_ = unix.Close(fd)
		}
		delete(c.locks, id)
		<-turn
	})
	c.cleanups = append(c.cleanups, unlock)
	for tries := 1; openErr == nil && errors.Is(unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK); tries++ {
		if tries == 100 {
			c.Controller.Output("stderr", []byte("waiting for another process to unlock "+directory+"\n"))
		}
		if err := c.Sleep(time.Duration(min(tries, 50)) * time.Millisecond); err != nil {
			unlock()
			return nil, err
		}
	}
	return unlock, nil
}

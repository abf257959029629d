package host

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

type folderID struct{ device, inode uint64 }

// turns queues this process's own calls for each folder, so that only one of them polls its flock.
var turns sync.Map // folderID → chan struct{}

// Lock waits until no other call, of any account or run on this machine, holds the folder.
// It is an flock on the folder itself, which leaves nothing behind. A folder that does not exist
// yet is stood in for by its nearest ancestor. A call may lock a folder that it already holds.
//
// Modules that drive one tool take turns by locking that tool's folder, before any other.
func (c *Call) Lock(folder string) (unlock func(), err error) {
	for {
		var st unix.Stat_t
		existing := nearestFolder(folder)
		if err := unix.Stat(existing, &st); err != nil {
			return nil, &os.PathError{Op: "lock", Path: existing, Err: err}
		}
		unlock, err := c.lockExisting(existing, folderID{uint64(st.Dev), st.Ino}) //nolint:unconvert // Dev is narrower on macOS
		if err != nil || existing == folder || existing == nearestFolder(folder) {
			return unlock, err
		}
		unlock() // the call before this one made the folder
	}
}

// LockFile locks the folder that really holds a file, whatever links lead to it.
func (c *Call) LockFile(path string) (unlock func(), err error) {
	return c.Lock(filepath.Dir(RealPath(path)))
}

func nearestFolder(folder string) string {
	for !IsDir(folder) && filepath.Dir(folder) != folder {
		folder = filepath.Dir(folder)
	}
	return folder
}

func (c *Call) lockExisting(folder string, id folderID) (func(), error) {
	if c.locks[id] {
		return func() {}, nil
	}
	queue, _ := turns.LoadOrStore(id, make(chan struct{}, 1))
	turn := queue.(chan struct{})
	select {
	case turn <- struct{}{}:
	case <-c.Context.Done():
		return nil, context.Cause(c.Context)
	}
	if c.locks == nil {
		c.locks = map[folderID]bool{}
	}
	c.locks[id] = true
	// A folder that cannot be read, or a file system without flock, still has the queue.
	fd, openErr := unix.Open(folder, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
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
			c.Controller.Output("stderr", []byte("waiting for another process to unlock "+folder+"\n"))
		}
		if err := c.Sleep(time.Duration(min(tries, 50)) * time.Millisecond); err != nil {
			unlock()
			return nil, err
		}
	}
	return unlock, nil
}

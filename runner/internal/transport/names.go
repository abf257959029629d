package transport

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"
)

// resolverMemory is how long Go's resolver goes by what it last read of the system's files.
const resolverMemory = 5 * time.Second

// names keeps a login from going by a line of /etc/hosts or resolv.conf that a task has just replaced.
type names struct {
	mu       sync.Mutex
	stamp    string
	lastRead time.Time
	freshAt  time.Time
}

// awaitFresh is called before a name is looked up. It waits only if the files have changed within that memory.
func (n *names) awaitFresh(ctx context.Context) {
	var stamp string
	for _, file := range []string{"/etc/hosts", "/etc/resolv.conf", "/etc/nsswitch.conf"} {
		if info, err := os.Stat(file); err == nil {
			stamp += fmt.Sprintln(info.Size(), info.ModTime().UnixNano())
		}
	}
	n.mu.Lock()
	if stamp != n.stamp {
		n.stamp, n.freshAt = stamp, n.lastRead.Add(resolverMemory+100*time.Millisecond)
	}
	wait := time.Until(n.freshAt)
	n.lastRead = time.Now().Add(max(wait, 0))
	n.mu.Unlock()
	if wait > 0 {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
}

package transport

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"playhead/runner/lib/wait"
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
	delay := time.Until(n.freshAt)
	n.lastRead = time.Now().Add(max(delay, 0))
	n.mu.Unlock()
	if delay > 0 {
		_ = wait.Sleep(ctx, delay) // dialling reports that ctx has ended
	}
}

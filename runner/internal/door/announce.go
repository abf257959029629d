package door

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"playhead/runner/internal/wire"
)

// A run is announced in the names of abstract Unix sockets. They accept nothing, any account can list them, and the kernel
// removes them when the door ends. A name is short, so an announcement takes several:
//
//	@playhead/SCOPE/DOOR/INDEX/PART   a part of the announcement, in base64
//	@playhead/SCOPE/DOOR/changes/     its run has begun to change the host
const (
	socketList  = "/proc/net/unix"
	partSize    = 64
	mostParts   = 16
	changesMark = "changes"
	mostOthers  = 8
)

// announcer holds the sockets of one door. Where there are no abstract sockets it does nothing.
type announcer struct {
	mu      sync.Mutex
	byScope map[string]*announced
}

type announced struct {
	prefix  string
	parts   []int
	changes []int
}

// claim announces a run, and gives the other runs for which its call is to be refused.
func (a *announcer) claim(c *wire.Claim) []wire.Announcement {
	if c == nil || runtime.GOOS != "linux" {
		return nil
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	sum := sha256.Sum256([]byte(c.Scope))
	scope := fmt.Sprintf("@playhead/%x/", sum[:4])
	own := a.byScope[scope]
	if own == nil {
		own = announce(scope, c.Run)
		if a.byScope == nil {
			a.byScope = map[string]*announced{}
		}
		a.byScope[scope] = own
	}
	// The mark comes before the look, so that of two runs which come together at least one sees the other.
	if c.Changes && own.changes == nil {
		own.changes = bind(own.prefix + changesMark + "/")
	}
	if !c.Guard {
		return nil
	}
	list, _ := os.ReadFile(socketList) // without it no other run is seen
	others := othersIn(string(list), scope, c)
	if others != nil {
		closeSockets(own.changes)
		own.changes = nil
	}
	return others
}

func announce(scope string, run wire.Announcement) *announced {
	own := &announced{prefix: fmt.Sprintf("%s%08x/", scope, rand.Uint32())}
	data, _ := json.Marshal(run) // it holds only text and numbers
	index := 0
	for part := range slices.Chunk(base64.RawURLEncoding.AppendEncode(nil, data), partSize) {
		own.parts = append(own.parts, bind(fmt.Sprintf("%s%d/%s", own.prefix, index, part))...)
		index++
	}
	return own
}

// bind gives one descriptor, or none if the system refuses.
func bind(name string) []int {
	syscall.ForkLock.RLock()
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err == nil {
		unix.CloseOnExec(fd)
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil
	}
	if unix.Bind(fd, &unix.SockaddrUnix{Name: name}) != nil {
		closeSockets([]int{fd})
		return nil
	}
	return []int{fd}
}

func closeSockets(descriptors []int) {
	for _, fd := range descriptors {
		_ = unix.Close(fd) // nothing was written to it
	}
}

// leave takes every announcement back.
func (a *announcer) leave() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, own := range a.byScope {
		closeSockets(slices.Concat(own.changes, own.parts))
	}
	a.byScope = nil
}

// othersIn reads the kernel's list of sockets. A run that has changed nothing yet counts only if it began first, so that
// two which wait for each other's end do not wait for ever.
func othersIn(list, scope string, c *wire.Claim) (others []wire.Announcement) {
	doors := map[string]map[string]string{}
	for line := range strings.Lines(list) {
		_, name, _ := strings.Cut(strings.TrimSpace(line), " "+scope)
		if fields := strings.Split(name, "/"); len(fields) == 3 {
			if doors[fields[0]] == nil {
				doors[fields[0]] = map[string]string{}
			}
			doors[fields[0]][fields[1]] = fields[2]
		}
	}
	for _, door := range slices.Sorted(maps.Keys(doors)) {
		var encoded string
		for index := range mostParts {
			encoded += doors[door][strconv.Itoa(index)]
		}
		var run wire.Announcement
		data, err := base64.RawURLEncoding.DecodeString(encoded)
		if err != nil || json.Unmarshal(data, &run) != nil || run.ID == c.Run.ID || slices.Contains(c.Accepted, run.ID) {
			continue
		}
		_, changes := doors[door][changesMark]
		if (changes || run.Since < c.Run.Since) && !slices.Contains(others, run) && len(others) < mostOthers {
			others = append(others, run)
		}
	}
	return others
}

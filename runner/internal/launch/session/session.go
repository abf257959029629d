// Package session handles the processes and terminals of Unix sessions that this program started.
package session

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Grace is how long a command has between TERM and KILL, to clean up after itself.
const Grace = 3 * time.Second

// End stops all that runs in the session of this leader: with TERM, and with KILL what is left after Grace.
func End(leader int) {
	signal(leader, syscall.SIGTERM)
	signal(leader, syscall.SIGCONT) // a stopped process would not act on TERM
	deadline := time.Now().Add(Grace)
	for pause := time.Millisecond; len(groups(leader)) > 0; pause = min(2*pause, 100*time.Millisecond) {
		if time.Now().After(deadline) {
			signal(leader, syscall.SIGKILL)
			return
		}
		time.Sleep(pause)
	}
}

func signal(leader int, sig syscall.Signal) {
	for group := range groups(leader) {
		_ = syscall.Kill(-group, sig) // it may have just ended
	}
}

// groups lists the session's process groups that still run something. Programs such as timeout and
// interactive shells make groups of their own. Without /proc only the leader's can be found.
func groups(leader int) map[int]bool {
	found := map[int]bool{}
	if _, err := os.Stat("/proc/self/stat"); err != nil {
		if syscall.Kill(-leader, 0) == nil {
			found[leader] = true
		}
		return found
	}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if p, ok := Describe(pid); ok && p.Session == leader && !p.Zombie {
			found[p.Group] = true
		}
	}
	return found
}

// Process is what /proc says of one process.
type Process struct {
	Parent, Group, Session int
	Zombie                 bool
}

// Describe reports false if the process has gone, or there is no /proc.
func Describe(pid int) (Process, bool) {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) < 4 {
		return Process{}, false
	}
	number := func(i int) int {
		n, _ := strconv.Atoi(string(fields[i]))
		return n
	}
	return Process{Zombie: fields[0][0] == 'Z', Parent: number(1), Group: number(2), Session: number(3)}, true
}

// Interruptible returns a copy of f whose Close ends a Read that is waiting.
func Interruptible(f *os.File) (*os.File, error) {
	fd, err := unix.FcntlInt(f.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	if err := syscall.SetNonblock(fd, true); err != nil {
		syscall.Close(fd)
		return nil, err
	}
	return os.NewFile(uintptr(fd), f.Name()), nil
}

// ExitStatus gives a process's status as a shell does: 128 and the signal's number if one ended it.
func ExitStatus(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

// Streams is one end each of a process's standard input, output and error.
type Streams [3]*os.File

// Pipes makes the streams for a new process. The caller closes both sets.
func Pipes() (ours, theirs Streams, err error) {
	var failures [3]error
	theirs[0], ours[0], failures[0] = os.Pipe()
	ours[1], theirs[1], failures[1] = os.Pipe()
	ours[2], theirs[2], failures[2] = os.Pipe()
	if err = errors.Join(failures[:]...); err != nil {
		ours.Close()
		theirs.Close()
	}
	return ours, theirs, err
}

// Close closes those that are open.
func (s Streams) Close() {
	for _, f := range s {
		f.Close()
	}
}

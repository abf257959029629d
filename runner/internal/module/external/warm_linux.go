package external

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"playhead/runner/internal/launch/session"
	"playhead/runner/internal/module/host"
	"playhead/runner/internal/wire"
	"playhead/runner/lib/peer"
)

// Starting Python and importing module_utils takes several times as long as most modules do. So one Python does that, and forks
// for each module. It outlives the worker that started it, and ends with the door.
//
// Each task still gets a new worker, by a new login. The Python's socket is named after all that a process inherits from that
// worker, so a task reaches only one that a new process could not be told from. The Python itself ends once any file that it
// was made from has changed. Whenever there is a doubt, the module is started in the ordinary way.

//go:embed warm.py
var warmSource string

// warmBoot keeps the working directory off Python's path. An old Python ends at once.
const warmBoot = "import sys; sys.path[:] = [p for p in sys.path if p]; sys.version_info < (3, 7) or exec(sys.stdin.read())"

// perLogin is the variable that differs from one login to the next. It is set in each forked process.
const perLogin = "SUDO_COMMAND"

// runWarm reports whether the module has run.
func runWarm(c *host.Call, w warmStart) (out host.Output, ran bool, err error) {
	python := c.Find(w.command.Args[0])
	door, doorName := findDoor()
	real := host.RealPath(python)
	// A Python elsewhere might keep a mount busy, and one of another account would keep that account in use.
	isSystems := strings.HasPrefix(real, "/usr/") && strings.Contains(filepath.Base(real), "python")
	if door == 0 || !isSystems || c.InJob || os.Geteuid() != 0 && !isOwn(door) {
		return out, false, nil
	}
	directory, err := os.Getwd()
	if err != nil {
		return out, false, nil
	}
	interpreter := w.command.Args[:len(w.command.Args)-1]
	environment := slices.DeleteFunc(c.ModuleEnviron(), func(pair string) bool { return strings.HasPrefix(pair, perLogin+"=") })
	key := sha256.Sum256(fmt.Appendf(nil, "%q", []any{doorName, interpreter, real, w.base, directory, slices.Sorted(slices.Values(environment)), inherited()}))
	address := &net.UnixAddr{Net: "unixpacket", Name: fmt.Sprintf("@playhead-python/%x", key[:16])}

	request := warmRequest{Program: w.command.Args[len(interpreter)], Directory: directory, Environment: map[string]string{}}
	if value, set := c.LookupEnv(perLogin); set {
		request.Environment[perLogin] = value
	}
	idleSeconds := "60"
	if c.HasOwnEnvironment() { // each may have another, and so a Python of its own
		idleSeconds = "2"
	}
	for range 2 {
		startPython(address, &exec.Cmd{
			Path: python, Args: append(slices.Clone(interpreter), "-c", warmBoot, w.base, strconv.Itoa(door), doorName, idleSeconds), Env: environment,
		})
		out, err = c.RunElsewhere(w.command, func(streams session.Streams) (host.Process, error) { return fork(c, address, request, streams) })
		if !errors.Is(err, errStale) {
			break
		}
	}
	return out, !errors.Is(err, errStale) && !errors.Is(err, errNotForked), err
}

// findDoor gives the nearest ancestor that is a door, or 0.
func findDoor() (pid int, name string) {
	for pid = os.Getppid(); pid > 1; {
		comm, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", pid))
		if name = strings.TrimSpace(string(comm)); strings.HasPrefix(name, wire.DoorName) && len(name) == len(wire.DoorName)+6 {
			return pid, name
		}
		process, _ := session.Describe(pid)
		pid = process.Parent
	}
	return 0, ""
}

func isOwn(pid int) bool {
	var st unix.Stat_t
	return unix.Stat("/proc/"+strconv.Itoa(pid), &st) == nil && int(st.Uid) == os.Geteuid()
}

// inheritedStatus starts the lines of /proc/self/status that a child inherits.
var inheritedStatus = []string{"Umask", "Uid", "Gid", "Groups", "Cap", "NoNewPrivs", "Seccomp", "Cpus_allowed:", "Mems_allowed:"}

// inherited describes what a child gets from this process, beside its environment and directory.
func inherited() []string {
	var state []string
	status, _ := os.ReadFile("/proc/self/status")
	for line := range strings.Lines(string(status)) {
		if slices.ContainsFunc(inheritedStatus, func(start string) bool { return strings.HasPrefix(line, start) }) {
			state = append(state, line)
		}
	}
	for _, name := range []string{"limits", "cgroup", "attr/current", "oom_score_adj", "loginuid"} {
		text, _ := os.ReadFile("/proc/self/" + name) // what the kernel lacks is the same for all
		state = append(state, string(text))
	}
	for _, name := range []string{"root", "ns/mnt", "ns/net", "ns/pid", "ns/user", "ns/uts", "ns/ipc"} {
		target, _ := os.Readlink("/proc/self/" + name)
		state = append(state, target)
	}
	priority, _ := unix.Getpriority(unix.PRIO_PROCESS, 0)
	keyring, _ := unix.KeyctlGetKeyringID(unix.KEY_SPEC_SESSION_KEYRING, false)
	return append(state, strconv.Itoa(priority), strconv.Itoa(keyring))
}

// startPython starts one unless the address is taken. Requests wait on its socket while it starts.
func startPython(address *net.UnixAddr, cmd *exec.Cmd) {
	listener, err := net.ListenUnix(address.Net, address)
	if err != nil {
		return
	}
	defer listener.Close()
	socket, err := listener.File()
	if err != nil {
		return
	}
	defer socket.Close()
	cmd.Stdin, cmd.ExtraFiles, cmd.SysProcAttr = strings.NewReader(warmSource), []*os.File{socket}, &syscall.SysProcAttr{Setsid: true}
	if cmd.Start() == nil {
		go cmd.Wait() //nolint:errcheck // only so that it leaves no zombie
	}
}

type warmRequest struct {
	Program     string            `json:"program"`
	Directory   string            `json:"directory"`
	Environment map[string]string `json:"environment"`
}

// After either of these, nothing of the module has run.
var (
	errStale     = errors.New("the Python was out of date")
	errNotForked = errors.New("the Python did not take the module")
)

// fork has the Python at an address start a module.
func fork(c *host.Call, address *net.UnixAddr, request warmRequest, streams session.Streams) (host.Process, error) {
	line, err := net.DialUnix(address.Net, nil, address)
	if err != nil {
		return host.Process{}, errNotForked
	}
	hear := func() string {
		said := make([]byte, 32)
		n, _ := line.Read(said) // its end is heard as nothing
		return string(said[:max(n, 0)])
	}
	stop := context.AfterFunc(c.Context, func() { line.Close() })
	said := ""
	if peer.IsOurs(line) { // any account can take an abstract name
		text, _ := json.Marshal(request) // it holds only text
		if _, _, err := line.WriteMsgUnix(text, unix.UnixRights(int(streams[0].Fd()), int(streams[1].Fd()), int(streams[2].Fd())), nil); err == nil {
			said = hear()
		}
	}
	pid, err := strconv.Atoi(said)
	if stop() && err == nil && pid > 1 {
		if _, err = line.Write([]byte("go")); err == nil {
			return host.Process{ID: pid, Wait: func() (int, error) {
				defer line.Close()
				status, err := strconv.Atoi(hear())
				if err != nil {
					return 0, errors.New("the Python that started the module has ended")
				}
				return status, nil
			}}, nil
		}
	}
	line.Close()
	if said == "stale" {
		return host.Process{}, errStale
	}
	return host.Process{}, errNotForked
}

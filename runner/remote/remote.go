// Package remote carries a run's steer.Handle over a Unix socket, to other processes of the same account.
//
// Each call is a connection of its own, which begins with a hello, so that closing it cancels that call and a slow
// one holds up no other. A client stays joined for as long as its first connection is open.
package remote

import (
	"encoding/gob"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"syscall"

	"playhead/runner/event"
	"playhead/runner/lib/peer"
	"playhead/runner/steer"
)

const (
	// protocol goes up when a client and a run of different releases would misunderstand each other.
	protocol = 2
	// largestHello bounds a request.
	largestHello = 4 << 20
)

func init() {
	for _, r := range steer.Requests {
		gob.Register(r)
	}
}

type purpose int

const (
	joining purpose = iota + 1
	subscribing
	doing
	shelling
)

type hello struct {
	Protocol int
	Purpose  purpose
	Role     steer.Role // when joining
	Client   int        // otherwise: what joining gave

	Asked    steer.Request
	Cell     steer.Cell
	Terminal string
	Size     steer.Size
}

// answer ends a call, or begins a subscription. In a shell, those with Output come before it.
type answer struct {
	Client  int
	Reply   steer.Reply
	Problem *event.Problem
	Output  []byte
	Status  int
}

// keys is what the operator does in a shell.
type keys struct {
	Typed []byte
	Size  steer.Size
}

// Listen makes a run's socket, in a directory that only this account can enter.
func Listen(path string) (*net.UnixListener, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	if err := checkDir(filepath.Dir(path)); err != nil {
		return nil, err
	}
	var listener *net.UnixListener
	err := byShortPath(path, func(address *net.UnixAddr) (err error) {
		listener, err = net.ListenUnix("unix", address)
		return err
	})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	return listener, os.Chmod(path, 0o600)
}

func checkDir(dir string) error {
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if !info.IsDir() || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return fmt.Errorf("%s is not a directory of this account's own", dir)
	}
	return os.Chmod(dir, 0o700)
}

func dial(path string) (conn *net.UnixConn, err error) {
	err = byShortPath(path, func(address *net.UnixAddr) (err error) {
		conn, err = net.DialUnix("unix", nil, address)
		return err
	})
	if err == nil && !peer.IsOurs(conn) {
		conn.Close()
		return nil, errors.New("the run belongs to another account")
	}
	return conn, err
}

// byShortPath reaches a socket through a link if its path is longer than a socket's address may be.
func byShortPath(path string, use func(*net.UnixAddr) error) error {
	const longest = 100
	if len(path) <= longest {
		return use(&net.UnixAddr{Net: "unix", Name: path})
	}
	dir, err := os.MkdirTemp("/tmp", "playhead-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := os.Symlink(filepath.Dir(path), filepath.Join(dir, "d")); err != nil {
		return err
	}
	return use(&net.UnixAddr{Net: "unix", Name: filepath.Join(dir, "d", filepath.Base(path))})
}

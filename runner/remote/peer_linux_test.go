package remote

import (
	"encoding/gob"
	"io"
	"net"
	"os"
	"runtime"
	"syscall"
	"testing"

	"playhead/runner/steer"
)

func TestAnotherAccountIsTurnedAway(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can connect as another account")
	}
	p, _, path := serveParrot(t, steer.Steers)
	var conn net.Conn
	err := byShortPath(path, func(address *net.UnixAddr) (err error) {
		// The peer's account is the one that it has as it connects, so it may keep root's right to reach the file.
		conn, err = dialAs(65534, address)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	_ = gob.NewEncoder(conn).Encode(hello{Protocol: protocol, Purpose: doing, Client: 1, Asked: steer.Print{}})
	if said, _ := io.ReadAll(conn); len(said) > 0 || len(p.heard) > 0 {
		t.Error("another account was served")
	}
}

// dialAs connects from a thread of its own, which has another effective account but root's for files.
func dialAs(account uintptr, address *net.UnixAddr) (conn net.Conn, err error) {
	done := make(chan bool)
	go func() {
		defer close(done)
		runtime.LockOSThread() // and never unlocked, so that the thread ends here
		const unchanged = ^uintptr(0)
		if _, _, errno := syscall.RawSyscall(syscall.SYS_SETRESUID, unchanged, account, unchanged); errno != 0 {
			err = errno
			return
		}
		_, _, _ = syscall.RawSyscall(syscall.SYS_SETFSUID, 0, 0, 0)
		conn, err = net.DialUnix("unix", nil, address)
	}()
	<-done
	return conn, err
}

// Package peer asks the kernel who is at the other end of a Unix socket.
package peer

import (
	"net"
	"os"
)

// IsOurs reports whether the other end is a process of this account.
func IsOurs(conn *net.UnixConn) bool {
	raw, err := conn.SyscallConn()
	if err != nil {
		return false
	}
	ours := false
	_ = raw.Control(func(fd uintptr) { // a failure leaves it false
		uid, err := account(int(fd))
		ours = err == nil && uid == os.Geteuid()
	})
	return ours
}

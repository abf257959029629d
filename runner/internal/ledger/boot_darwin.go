package ledger

import "golang.org/x/sys/unix"

// bootID differs after the machine has been restarted.
func bootID() string {
	id, _ := unix.Sysctl("kern.bootsessionuuid") // without one, every kill counts as a power cut
	return id
}

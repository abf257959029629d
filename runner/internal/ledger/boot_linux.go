package ledger

import "os"

// bootID differs after the machine has been restarted.
func bootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // without one, every kill counts as a power cut
	return string(id)
}

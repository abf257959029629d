// Package child starts the operator's own programs on the controller: a lookup's command, an inventory script, a
// password program. They end when the run is stopped.
package child

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// grace is how long a program has between TERM and KILL, and how long its output may stay open after it has ended.
const grace = 2 * time.Second

// Command is exec.CommandContext, but the end of ctx also reaches what the program has started. The program stays
// in playhead's process group, where it can still ask for a passphrase on the terminal.
func Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.WaitDelay = grace
	cmd.Cancel = func() error {
		for _, pid := range family(cmd.Process.Pid) {
			_ = syscall.Kill(pid, syscall.SIGTERM) // it may have ended already
		}
		return nil
	}
	return cmd
}

// family lists a process and, where Linux's /proc shows them, its descendants.
func family(pid int) []int {
	all := []int{pid}
	listed, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", pid))
	for word := range strings.FieldsSeq(string(listed)) {
		if younger, err := strconv.Atoi(word); err == nil {
			all = append(all, family(younger)...)
		}
	}
	return all
}

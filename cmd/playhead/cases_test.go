package main

import (
	"os"
	"os/exec"
	"testing"

	"playhead/runner/cases"
)

// TestRecordedCases plays the parity cases that need no root, and compares as lab/parity does.
func TestRecordedCases(t *testing.T) {
	for _, c := range cases.All(t) {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			lab := c.Start(t)
			lab.Check(lab.Run())
		})
	}
}

// apart is a command that reads none of the user's configuration, and leaves nothing in the user's directories.
func apart(t *testing.T, dir, name string, args ...string) *exec.Cmd {
	command := exec.Command(name, args...)
	command.Dir, command.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "TMPDIR=" + os.TempDir(), "LC_ALL=C.UTF-8"}
	return command
}

package git

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestStatusCountsEditsAndRunsNoProgramOfTheRepository(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	dir := t.TempDir()
	setUp := exec.Command("sh", "-ec", `
		git init -q -b trunk .
		echo one > site.yml; echo '* filter=mark' > .gitattributes
		git add .; git -c user.name=a -c user.email=a@example.test commit -qm one
		git config core.fsmonitor 'touch ran'; git config filter.mark.clean 'touch ran; cat'
		echo two > site.yml; touch new.yml ansible.log`)
	setUp.Dir = dir
	if said, err := setUp.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	if status := ReadStatus(dir); status.Branch != "trunk" || len(status.Commit) < 40 || status.Edited != 2 {
		t.Errorf("the status is %+v", status)
	}
	if _, err := os.Stat(filepath.Join(dir, "ran")); err == nil {
		t.Error("a program that the repository names was run")
	}
}

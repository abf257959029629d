// Package git asks git how a working tree stands. It runs none of the programs that the repository's own
// configuration names, so it is safe in a directory that nobody has vouched for.
package git

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// Status is how a working tree stands. It is zero outside a repository.
type Status struct {
	Branch string
	Commit string
	Edited int // how many files differ from the commit
}

// ShortCommit gives a commit's hash as people write it.
func ShortCommit(hash string) string { return hash[:min(len(hash), 7)] }

// ansibleFile matches what a run may read. Other untracked files, such as logs, do not count as edits.
var ansibleFile = regexp.MustCompile(`\.(ya?ml|j2|ini)$|(^|/)(group_vars|host_vars|roles|templates|files)/`)

// ReadStatus takes any directory of the working tree.
func ReadStatus(dir string) Status {
	var status Status
	if !isInRepository(dir) {
		return status
	}
	command := exec.Command("git", "-C", dir, "--no-optional-locks", "status", "--porcelain=v2", "--branch", "--no-ahead-behind", "--no-renames", "--ignore-submodules", "-z")
	command.Env = append(os.Environ(), withoutPrograms(dir)...)
	output, _ := command.Output() // without git there is nothing to say
	for line := range strings.SplitSeq(string(output), "\x00") {
		if hash, ok := strings.CutPrefix(line, "# branch.oid "); ok && hash != "(initial)" {
			status.Commit = hash
		}
		if branch, ok := strings.CutPrefix(line, "# branch.head "); ok && branch != "(detached)" {
			status.Branch = branch
		}
		switch kind, path, _ := strings.Cut(line, " "); {
		case kind == "1", kind == "u", kind == "?" && ansibleFile.MatchString(path):
			status.Edited++
		}
	}
	return status
}

func isInRepository(dir string) bool {
	for dir, _ = filepath.Abs(dir); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return true
		}
	}
	return false
}

// withoutPrograms gives the environment that turns off each setting by which `git status` would start a program.
func withoutPrograms(dir string) []string {
	settings := [][2]string{{"core.fsmonitor", "false"}, {"protocol.allow", "never"}}
	filters, _ := exec.Command("git", "-C", dir, "config", "-z", "--name-only", "--get-regexp", `^filter\.`).Output() // it fails if there is none
	for name := range strings.SplitSeq(string(filters), "\x00") {
		if name != "" {
			settings = append(settings, [2]string{name, ""})
		}
	}
	env := []string{"GIT_NO_LAZY_FETCH=1", fmt.Sprint("GIT_CONFIG_COUNT=", len(settings))}
	for i, setting := range settings {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, setting[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, setting[1]))
	}
	return env
}

package foreign

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"playhead/runner/internal/module/host"
	"playhead/runner/lib/child"
	"playhead/runner/lib/fnmatch"
)

// configTool shows where Ansible is. ansible-playbook would not do: it may be a link to playhead.
const configTool = "ansible-config"

const install = "install ansible-core and any collections that the playbook uses, so that " + configTool + " is on PATH"

// followedVersion is the release of ansible-core that playhead stands in for when none is installed.
const followedVersion = "2.20.3"

var errNoAnsible = errors.New("that needs Ansible: " + install)

// Installation is the operator's Ansible. Where there is none, it describes the one that playhead follows.
type Installation struct {
	Python   string
	Version  string
	Packages string // the directory that holds Python's package ansible, and maybe ansible_collections

	err error // why there is none
}

// Numbers splits the version.
func (i Installation) Numbers() (major, minor, revision int) {
	_, _ = fmt.Sscanf(i.Version, "%d.%d.%d", &major, &minor, &revision) // a suffix such as rc1 ends the reading
	return major, minor, revision
}

// Before reports whether the version is older than major.minor.
func (i Installation) Before(major, minor int) bool {
	hasMajor, hasMinor, _ := i.Numbers()
	return slices.Compare([]int{hasMajor, hasMinor}, []int{major, minor}) < 0
}

func findTool(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", errNoAnsible
	}
	return path, nil
}

func findInstallation(ctx context.Context, env []string) Installation {
	tool, err := findTool(configTool)
	if err == nil {
		found, ok := besideTool(tool)
		if !ok {
			found, err = askTool(ctx, tool, env)
		}
		if err == nil {
			return found
		}
	}
	python, missing := exec.LookPath("python3")
	if missing != nil {
		python = "/usr/bin/python3"
	}
	return Installation{Python: python, Version: followedVersion, err: err}
}

// besideTool reads the usual layouts without starting Python.
func besideTool(tool string) (Installation, bool) {
	start, _ := host.ReadStart(tool, 1024)
	line, _, _ := strings.Cut(start, "\n")
	words := strings.Fields(strings.TrimPrefix(line, "#!"))
	real, err := filepath.EvalSymlinks(tool)
	if err != nil || len(words) == 0 || !strings.HasPrefix(filepath.Base(words[0]), "python") {
		return Installation{}, false
	}
	prefix := fnmatch.Escape(filepath.Dir(filepath.Dir(real)))
	for _, path := range fnmatch.Glob(prefix + "/lib/python3*/*-packages/ansible/release.py") {
		text, _ := os.ReadFile(path)
		if version := regexp.MustCompile(`(?m)^__version__ = ['"](.+)['"]`).FindSubmatch(text); version != nil {
			path, _ = filepath.EvalSymlinks(path)
			return Installation{Python: words[0], Version: string(version[1]), Packages: filepath.Dir(filepath.Dir(path))}, true
		}
	}
	return Installation{}, false
}

// askTool takes half a second, but behind a wrapper such as pyenv's only Ansible itself can say.
func askTool(ctx context.Context, tool string, env []string) (Installation, error) {
	cmd := child.Command(ctx, tool, "--version")
	cmd.Env = env
	said, _ := cmd.CombinedOutput()
	match := regexp.MustCompile(`(?ms)\[core (\S+)\].*module location = ([^\n]+).*python version = [^\n]* \((/[^\n]*)\)$`).FindSubmatch(said)
	if match == nil {
		return Installation{}, fmt.Errorf("%s --version does not say which Python it runs on%s", tool, (&tail{text: said}).lastLine())
	}
	return Installation{Python: string(match[3]), Version: string(match[1]), Packages: filepath.Dir(string(match[2]))}, nil
}

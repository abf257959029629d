package foreign

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"playhead/runner/internal/module/host"
)

// configTool shows where Ansible is. ansible-playbook would not do: it may be a link to playhead.
const configTool = "ansible-config"

const install = "install ansible-core and any collections that the playbook uses, so that " + configTool + " is on PATH"

var errNoAnsible = errors.New("that needs Ansible: " + install)

func findTool(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", errNoAnsible
	}
	return path, nil
}

// findPython returns the Python that Ansible runs on.
func findPython(env []string) (string, error) {
	tool, err := findTool(configTool)
	if err != nil {
		return "", err
	}
	start, _ := host.ReadStart(tool, 1024)
	line, _, _ := strings.Cut(start, "\n")
	if words := strings.Fields(strings.TrimPrefix(line, "#!")); len(words) > 0 && strings.HasPrefix(filepath.Base(words[0]), "python") {
		return words[0], nil
	}
	// Behind a wrapper, such as pyenv's, only Ansible itself can say, and that takes half a second.
	cmd := exec.Command(tool, "--version")
	cmd.Env = env
	said, _ := cmd.CombinedOutput()
	if match := regexp.MustCompile(`(?m)^ *python version = .* \((/.*)\)$`).FindSubmatch(said); match != nil {
		return string(match[1]), nil
	}
	return "", fmt.Errorf("%s --version does not say which Python it runs on%s", tool, (&tail{said}).lastLine())
}

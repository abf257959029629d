// Package demo sets the stage for `playhead demo`: a playbook, and SSH hosts inside this process to run it on.
package demo

import (
	"bytes"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"playhead/runner"
)

//go:embed playbook
var files embed.FS

var groups = [][2]string{{"web", "web1 web2 web3 web4 web5 web6"}, {"lb", "lb1"}, {"db", "db1"}}

// The names under which a journal keeps the stage.
const (
	dirNote  = "demo"
	paceNote = "demo-pace"
)

// Stage is the demo's hosts, and the directory that has their files and the playbook.
type Stage struct {
	dir   string
	hosts *hosts
}

// NewStage starts the hosts and points the options at them. pace is the seconds that a slow task takes. With mistake,
// the playbook forgets delegate_facts.
func NewStage(o *runner.Options, pace float64, mistake bool) (*Stage, error) {
	dir, err := os.MkdirTemp("", "playhead-demo-")
	if err != nil {
		return nil, err
	}
	o.Notes = map[string]string{dirNote: dir, paceNote: fmt.Sprint(pace)}
	err = writePlaybook(filepath.Join(dir, "project"), mistake)
	var stage *Stage
	if err == nil {
		stage, err = Restage(o)
	}
	if err != nil {
		os.RemoveAll(dir)
	}
	return stage, err
}

// IsStaged reports whether a resumed run is the demo.
func IsStaged(o *runner.Options) bool { return o.Notes[dirNote] != "" }

// Restage starts the hosts of a stage that was kept. They have their files and ports as they were, and new keys.
func Restage(o *runner.Options) (*Stage, error) {
	dir := o.Notes[dirNote]
	project := filepath.Join(dir, "project")
	if _, err := os.Stat(project); err != nil {
		return nil, fmt.Errorf("the demo's hosts are gone: %w", err)
	}
	var names []string
	for _, group := range groups {
		names = append(names, strings.Fields(group[1])...)
	}
	h, err := startHosts(dir, names, earlierPorts(filepath.Join(project, "hosts.ini")))
	if err != nil {
		return nil, err
	}
	o.Dir, o.KnownHosts = project, h.knownHostsFile
	o.Playbooks, o.Inventory = []string{filepath.Join(project, "deploy.yml")}, []string{filepath.Join(project, "hosts.ini")}
	if err := os.WriteFile(o.Inventory[0], inventory(h, o.Notes[paceNote]), 0o600); err != nil {
		h.Close()
		return nil, err
	}
	return &Stage{dir, h}, nil
}

// Close stops the hosts, and removes their files unless they are to be kept.
func (s *Stage) Close(keep bool) {
	s.hosts.Close()
	if !keep {
		os.RemoveAll(s.dir)
	}
}

func writePlaybook(project string, mistake bool) error {
	playbook, _ := fs.Sub(files, "playbook")
	if err := os.CopyFS(project, playbook); err != nil || !mistake {
		return err
	}
	text, _ := fs.ReadFile(playbook, "deploy.yml")
	return os.WriteFile(filepath.Join(project, "deploy.yml"), bytes.Replace(text, []byte("      delegate_facts: true\n"), nil, 1), 0o600)
}

func inventory(h *hosts, pace string) []byte {
	var text bytes.Buffer
	for _, group := range groups {
		fmt.Fprintf(&text, "[%s]\n", group[0])
		for name := range strings.FieldsSeq(group[1]) {
			fmt.Fprintf(&text, "%s ansible_port=%d\n", name, h.ports[name])
		}
	}
	fmt.Fprintf(&text, "[all:vars]\nansible_host=127.0.0.1\nansible_user=deploy\nansible_private_key_file=%q\npace=%s\n", h.keyFile, pace)
	return text.Bytes()
}

// earlierPorts reads the ports from a stage's inventory, so that a resumed run finds each host at the same address.
func earlierPorts(path string) map[string]int {
	ports := map[string]int{}
	text, _ := os.ReadFile(path) // a new stage has none
	for line := range strings.Lines(string(text)) {
		if name, port, found := strings.Cut(strings.TrimSpace(line), " ansible_port="); found {
			ports[name], _ = strconv.Atoi(port)
		}
	}
	return ports
}

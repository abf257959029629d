// Package demo sets the stage for `playhead demo`: a playbook, and SSH hosts inside this process to run it on.
package demo

import (
	"bytes"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"playhead/runner"
)

//go:embed playbook
var files embed.FS

var groups = [][2]string{{"web", "web1 web2 web3 web4 web5 web6"}, {"lb", "lb1"}, {"db", "db1"}}

// Stage starts the hosts and points the options at them. pace is the seconds that a slow task takes. With mistake,
// the playbook forgets delegate_facts. The returned function removes everything.
func Stage(o *runner.Options, pace float64, mistake bool) (remove func(), err error) {
	dir, err := os.MkdirTemp("", "playhead-demo-")
	if err != nil {
		return nil, err
	}
	var names []string
	for _, group := range groups {
		names = append(names, strings.Fields(group[1])...)
	}
	h, err := startHosts(dir, names)
	if err != nil {
		os.RemoveAll(dir)
		return nil, err
	}
	remove = func() {
		h.Close()
		os.RemoveAll(dir)
	}
	project := filepath.Join(dir, "project")
	if err := write(project, h, pace, mistake); err != nil {
		remove()
		return nil, err
	}
	o.Dir, o.KnownHosts = project, h.knownHostsFile
	o.Playbooks, o.Inventory = []string{filepath.Join(project, "deploy.yml")}, []string{filepath.Join(project, "hosts.ini")}
	return remove, nil
}

func write(project string, h *hosts, pace float64, mistake bool) error {
	playbook, _ := fs.Sub(files, "playbook")
	if err := os.CopyFS(project, playbook); err != nil {
		return err
	}
	var inventory bytes.Buffer
	for _, group := range groups {
		fmt.Fprintf(&inventory, "[%s]\n", group[0])
		for name := range strings.FieldsSeq(group[1]) {
			fmt.Fprintf(&inventory, "%s ansible_port=%d\n", name, h.ports[name])
		}
	}
	fmt.Fprintf(&inventory, "[all:vars]\nansible_host=127.0.0.1\nansible_user=deploy\nansible_private_key_file=%q\npace=%g\n", h.keyFile, pace)
	if err := os.WriteFile(filepath.Join(project, "hosts.ini"), inventory.Bytes(), 0o600); err != nil || !mistake {
		return err
	}
	text, _ := fs.ReadFile(playbook, "deploy.yml")
	return os.WriteFile(filepath.Join(project, "deploy.yml"), bytes.Replace(text, []byte("      delegate_facts: true\n"), nil, 1), 0o600)
}

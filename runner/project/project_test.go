package project

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"
)

func layOut(t testing.TB, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

var sample = map[string]string{
	"site.yml":                       "---\n- import_playbook: playbooks/web.yml\n- hosts: db\n",
	"broken.yml":                     "- hosts: all\n  tasks: [\n",
	"playbooks/web.yml":              "# The shop\n- name: Deploy\n  hosts: web\n",
	"requirements.yml":               "- src: hosts_file\n",
	"compose.yml":                    "services:\n  hosts: [a]\n",
	"roles/a/tests/test.yml":         "- hosts: all\n",
	"staging":                        "[web]\nweb[1:3] ansible_port=22\n[web:vars]\na = b\n",
	"tox.ini":                        "[tox]\nenvlist = py3\n",
	"VERSION":                        "1.2\n",
	"Makefile":                       "all:\n",
	"inventories/prod/hosts.yml":     "all:\n  children:\n    web:\n",
	"inventories/prod/aws_ec2.yml":   "plugin: amazon.aws.aws_ec2\n",
	"inventories/prod/group_vars/db": "a: 1\n",
	"inventory.py":                   "#!/usr/bin/python3\n",
	"deploy.sh":                      "#!/bin/sh\n",
}

func TestFindTellsPlaybooksAndInventoriesFromOtherFiles(t *testing.T) {
	t.Setenv("ANSIBLE_INVENTORY", "/nowhere")
	want := Project{
		Playbooks:   []Playbook{{"broken.yml", ""}, {"site.yml", "2 plays"}, {"playbooks/web.yml", "Deploy"}},
		Inventories: []string{"inventory.py", "staging", "inventories/prod", "inventories/prod/aws_ec2.yml", "inventories/prod/hosts.yml"},
	}
	for name, save := range map[string]func(string) string{
		"clean":   func(text string) string { return text },
		"Windows": func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") + "\r\n" },
	} {
		files := map[string]string{}
		for path, text := range sample {
			files[path] = save(text)
		}
		dir := layOut(t, files)
		if err := syscall.Mkfifo(filepath.Join(dir, "hosts"), 0o600); err != nil {
			t.Fatal(err)
		}
		if found := Find(dir); !reflect.DeepEqual(found, want) {
			t.Errorf("%s: found %+v", name, found)
		}
	}
}

func FuzzINIInventory(f *testing.F) {
	f.Add(sample["staging"])
	f.Fuzz(func(t *testing.T, text string) {
		if isINIInventory(text, false) && !isINIInventory(text, true) {
			t.Errorf("%q is an inventory only without the name of one", text)
		}
	})
}

// BenchmarkFind is all that the home screen waits for. PROJECT names a directory to use in place of a made-up one.
func BenchmarkFind(b *testing.B) {
	dir := os.Getenv("PROJECT")
	if dir == "" {
		files := map[string]string{}
		for i := range 500 {
			files[fmt.Sprintf("playbooks/service/%d.yml", i)] = "- hosts: all\n  tasks:\n" + strings.Repeat("    - {name: A task, command: 'true'}\n", 20)
			files[fmt.Sprintf("roles/%d/tasks/main.yml", i)] = "- ping:\n"
		}
		dir = layOut(b, files)
	}
	for b.Loop() {
		if len(Find(dir).Playbooks) == 0 {
			b.Fatal("no playbook was found")
		}
	}
}

package main

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// comparedProject is full of what differs in any two runs: times, process numbers and temporary names.
var comparedProject = map[string]string{
	"hosts":              "[web]\nweb1\nweb2\n[all:vars]\nansible_connection=local\nbalancer=lb1\n[lb]\nlb1\nlb2\n",
	"group_vars/web.yml": "workers: 4\nwith_extras: true\n",
	"app.j2":             "workers = {{ workers }}\n",
	"extras.yml":         "- {name: Extra work, ping: }\n",
	"facts/app.fact":     `{"tier": "gold"}`,
	"version":            "1.0\n",
	"pause":              "0\n",
	"site.yml": `- name: Site
  hosts: web
  fact_path: "{{ playbook_dir }}/facts"
  gather_subset: ["!all", "!min", local, date_time]
  tasks:
    - {name: Noise, shell: "date; date -u +%FT%T.%N; date +%s; echo $$; mktemp -u", register: noise}
    - {name: WorkDir, tempfile: {state: directory, path: "{{ playbook_dir }}"}, register: folder}
    - {name: Echo, debug: {msg: "{{ noise.stdout }} {{ folder.path }} {{ ansible_facts.date_time.iso8601_micro }}"}}
    - {name: Configure, template: {src: app.j2, dest: "./{{ inventory_hostname }}.conf"}}
    - {name: Announce, debug: {msg: "release {{ release }}"}}
    - {name: Classify, set_fact: {tier: "{{ ansible_local.app.tier }}"}}
    - name: Greet
      command: echo hello
    - {name: Drain, ping: , delegate_to: "{{ balancer }}"}
    - {name: Ask the version, command: cat version}
    - {name: Extras, include_tasks: extras.yml, when: with_extras}
    - {name: Wait, shell: "sleep $(cat pause)"}
    - {name: Replace, shell: "mkdir -p {{ inventory_hostname }}; cd {{ inventory_hostname }}; touch new; mv new old"}
    - {name: Find, find: {paths: "{{ inventory_hostname }}"}, register: found}
    - {name: Look, stat: {path: "{{ item.path }}"}, loop: "{{ found.files }}"}
`,
}

func TestDiffLeadsWithTheCause(t *testing.T) {
	for name, c := range map[string]struct{ file, old, fresh, release, want string }{
		"nothing":         {want: `They differ in nothing`},
		"group variable":  {"group_vars/web.yml", "4", "8", "", `First difference\n +5 Configure .*(\n.*)?\n +variable workers\n +was 4\n +from .*group_vars/web.yml:1\n +now 8\n +from .*web.yml:1`},
		"extra variable":  {release: "2", want: `First difference\n +6 Announce (.*\n)+ +variable release\n +was "?1"?\n.*\n +now "?2"?`},
		"fact":            {"facts/app.fact", "gold", "iron", "", `First difference\n +7 Classify .*\n +variable ansible_local.app.tier\n +was "?gold"?\n.*\n +now "?iron`},
		"template":        {"app.j2", "workers =", "threads =", "", `First difference\n +5 Configure .*(\n.*)?\n +file .*app.j2`},
		"edited task":     {"site.yml", "echo hello", "echo goodbye", "", `First difference\n +8 Greet (.*\n)+ +source\n +was command: echo hello\n +from site.yml:13\n +now command: echo goodbye`},
		"new host":        {"hosts", "web2\n", "web2\nweb3\n", "", `Hosts that came\n +web3`},
		"delegate":        {"hosts", "=lb1", "=lb2", "", `First difference\n +9 Drain .*\n +variable balancer(.*\n)+ +delegate\n +was lb1\n.*\n +now lb2`},
		"output":          {"version", "1.0", "1.1", "", `First difference\n +10 Ask the version .*\n +stdout\n +was 1.0\n +now 1.1`},
		"skipped include": {"group_vars/web.yml", "true", "false", "", `First difference\n +11 Extras .*\n +status +ok → skipped\n +variable with_extras\n +was (?i:true)`},
		"slow task":       {"pause", "0", "4", "", `Much slower\n +13 Wait +on web\d`},
		"added task":      {"site.yml", "  tasks:\n", "  tasks:\n    - {name: Prepare, ping: }\n", "", `First difference\n +2 Prepare (.*\n){5}[^O]*$`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			write := func(name, text string) {
				path := filepath.Join(dir, name)
				if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
					t.Fatal(err)
				}
			}
			playhead := func(args ...string) (string, int) {
				command := exec.Command("playhead", args...)
				command.Dir, command.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}
				said, _ := command.CombinedOutput()
				return string(said), command.ProcessState.ExitCode()
			}
			run := func(release string) {
				if said, status := playhead("run", "-i", "hosts", "site.yml", "-e", "release="+release); status != 0 {
					t.Fatal(said)
				}
			}
			for name, text := range comparedProject {
				write(name, text)
			}
			run("1") // so that the next two start from the same state
			run("1")
			if c.file != "" {
				write(c.file, strings.Replace(comparedProject[c.file], c.old, c.fresh, 1))
			}
			run(cmp.Or(c.release, "1"))
			said, status := playhead("diff")
			if name != "slow task" { // a busy machine can make any task slow
				said, _, _ = strings.Cut(said, "\nMuch slower")
			}
			if name == "nothing" && strings.Count(said, "\n") == 2 {
				t.Skip("the machine was too busy to make two like runs")
			}
			if !regexp.MustCompile(`^run 2 .*\nrun 3 .*\n+`+c.want).MatchString(said) || (status == 0) != (name == "nothing") {
				t.Errorf("with status %d it says\n%s", status, said)
			}
		})
	}
}

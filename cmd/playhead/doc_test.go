package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"playhead/runner"
)

const modulesPage = `# Modules

These modules are built in, and need no Python on the host. Each works under its short and its full name, and an option
that is not listed fails the task by name. ` + "`playhead doc MODULE`" + ` shows the same text.

This page comes from the modules' declarations. To write it again, run ` + "`UPDATE=1 go test ./cmd/playhead -run ModulesPage`" + `.

## What they share

| Topic | Behaviour |
|---|---|
| Replacing a file | The new content goes to a private folder beside it, and is renamed into place. The file keeps its owner, mode, extended attributes and SELinux label. |
| Taking turns | Edits in one folder wait for each other, across hosts, accounts and runs. So do the package managers, and the account tools. |
| Large files | copy and fetch stream. A file that is already right is not sent, unless it is under 32 kB and goes with the request. Copying 1 GB to a host, copying it again and fetching it peaked at 42 MB in playhead and 15 MB in the agent (VmHWM, on Linux x86-64). |
| Values that start with a dash | They are refused where a tool would take them for options. |
| Limits | A file that is edited, or is vaulted, may hold 256 MB. A command's output, and what slurp or uri returns, may be 32 MB. |
| Messages | The text of an error is playhead's own, but for the system's words, such as [Errno 13] Permission denied. |

## Tasks that are handed to Ansible

A native module drives only the tools with which it is compared in this project's lab. For any other, it changes nothing and
hands the task to Ansible's own module, which needs Ansible on the controller and Python on the host (see [plugins](plugins.md)).
That is so for zypper, pacman, apk, dnf 5, the less common options of dnf, PPAs, OpenRC, chkconfig and libuser. Each module's
section says when. Such a task cannot be probed, so a review shows what it will run and not what it will change.

## Where they differ from Ansible

| Module | Ansible | playhead |
|---|---|---|
| fetch | A src with .. can write outside dest. | The task fails. |
| unarchive | An entry can be written through a link that leads out of dest. | The task fails. |
| synchronize | Host keys are not checked unless verify_host is set. | They are checked unless that is turned off. |
| hostname | Some distributions need systemd. | Without systemd, it writes /etc/hostname and runs hostname. |
| apt | A deb is installed with dpkg, and aptitude is used if it is there. | apt-get does both. |
| find | With contains, a file that is not UTF-8 ends the search of its path. | It is searched like any other. |
| authorized_key | Keys are written through a .ssh that the account has linked to another's folder. | The task fails. |
| get_url, uri | A space in a URL fails the task. | It is escaped. |
| uri | A dictionary as a raw body fails the task. | It is sent as JSON. |
| copy | --diff shows nothing for a folder, or with remote_src. | It shows each file. |
| apt | upgrade: false cannot go with name. | It can. |
| user | An empty home is passed to usermod, which refuses it. | It counts as not given. |
| raw, script | stderr ends with ssh's notice of a closed connection. | It does not. |

## How they were tested

Each was compared with ansible-core 2.20 on real tools, and the recorded answers are in testdata/cases and testdata/systems.

| Where | Modules |
|---|---|
| Debian 12 hosts | All but those below; ini_file with community.general 6.6, authorized_key and synchronize with ansible.posix 1.5 (synchronize on ansible-core 2.14) |
| Those hosts with rpm, dnf 4, pacman or BusyBox | dnf, rpm_key, package_facts, user, group |
| A guest with its own kernel and systemd | systemd_service, service, service_facts, hostname, modprobe, sysctl, reboot |

No test host enforces SELinux, so labels are set as its manual describes, and are not compared.

## Index

%s
`

func TestModulesPageIsCurrent(t *testing.T) {
	plain := strings.NewReplacer(`\`, `\\`, "|", `\|`, "*", `\*`, "<", `\<`, "~", `\~`, "$", `\$`).Replace
	var index []string
	var sections strings.Builder
	for _, m := range runner.Modules() {
		link := fmt.Sprintf("[%s](#%[1]s)", m.Name)
		index = append(index, link)
		fmt.Fprintf(&sections, "\n## %s\n\n`%s`: %s\n", m.Name, m.FullName, plain(m.Summary+" "+moduleTraits(m)))
		if len(m.Options) > 0 {
			sections.WriteString("\n| Option | Type | Meaning |\n|---|---|---|\n")
		}
		for _, o := range m.Options {
			if o.Help == "" {
				t.Errorf("the option %s of %s has no help", o.Name, m.Name)
			}
			fmt.Fprintf(&sections, "| `%s` | %s | %s |\n", strings.ReplaceAll(optionNames(o), ", ", "`, `"), plain(optionTraits(o)), plain(optionHelp(o)))
		}
	}
	const path = "../../docs/modules.md"
	want := fmt.Sprintf(modulesPage, strings.Join(index, ",\n")) + sections.String()
	if os.Getenv("UPDATE") != "" {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("docs/modules.md is stale (%v): run UPDATE=1 go test ./cmd/playhead -run ModulesPage", err)
	}
}

func TestDocShowsAModuleUnderAnyOfItsNames(t *testing.T) {
	for _, name := range []string{"systemd", "systemd_service", "ansible.builtin.systemd"} {
		var out strings.Builder
		if err := showModule(&out, name); err != nil || !strings.Contains(out.String(), "scope (str, default system)") {
			t.Errorf("%s: %v\n%s", name, err, &out)
		}
	}
	if err := showModule(nil, "lineinfle"); err == nil || !strings.Contains(err.Error(), "did you mean 'lineinfile'") {
		t.Errorf("a typo gave %v", err)
	}
}

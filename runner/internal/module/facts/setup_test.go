package facts

import (
	"fmt"
	"os"
	"testing"

	"playhead/runner/internal/module/moduletest"
)

type args = moduletest.Args

func TestDistributionFamilies(t *testing.T) {
	for _, c := range []struct {
		files                                     map[string]string
		name, family, version, release, packaging string
	}{
		{map[string]string{"/etc/os-release": "ID=debian\nVERSION_ID=\"12\"\nVERSION_CODENAME=bookworm\n", "/etc/debian_version": "12.5\n"},
			"Debian", "Debian", "12.5", "bookworm", "apt"},
		{map[string]string{"/etc/os-release": "ID=ubuntu\r\nID_LIKE=debian\r\nVERSION_ID=\"24.04\"\r\nVERSION_CODENAME=noble\r\n"},
			"Ubuntu", "Debian", "24.04", "noble", "apt"},
		{map[string]string{"/etc/os-release": "ID=\"rocky\"\nVERSION=\"9.3 (Blue Onyx)\"\nVERSION_ID=\"9.3\"\n", "/usr/bin/dnf": ""},
			"Rocky", "RedHat", "9.3", "Blue Onyx", "dnf"},
		{map[string]string{"/etc/os-release": "ID=\"centos\"\nVERSION_ID=\"7\"\n", "/etc/redhat-release": "CentOS Linux release 7.9.2009 (Core)\n", "/usr/bin/yum": ""},
			"CentOS", "RedHat", "7.9", "Core", "yum"},
		{map[string]string{"/etc/os-release": "ID=\"opensuse-leap\"\nID_LIKE=\"suse opensuse\"\nVERSION_ID=\"15.5\"\n", "/usr/bin/zypper": ""},
			"openSUSE Leap", "Suse", "15.5", "5", "zypper"},
		{map[string]string{"/etc/os-release": "ID=alpine\nVERSION_ID=3.19.1\n", "/etc/alpine-release": "3.19.1\n", "/sbin/apk": ""},
			"Alpine", "Alpine", "3.19.1", "NA", "apk"},
		{map[string]string{"/usr/lib/os-release": "ID=arch\nBUILD_ID=rolling\n", "/usr/bin/pacman": ""},
			"Archlinux", "Archlinux", "NA", "NA", "pacman"},
	} {
		t.Run(c.name, func(t *testing.T) {
			m := moduletest.New(t)
			for path, content := range c.files {
				m.Write(path, content)
			}
			m.Check(setup, args{"gather_subset": "!all,!min,pkg_mgr"}).OK().
				Want("ansible_facts.ansible_distribution", c.name).Want("ansible_facts.ansible_os_family", c.family).
				Want("ansible_facts.ansible_distribution_version", c.version).Want("ansible_facts.ansible_distribution_release", c.release).
				Want("ansible_facts.ansible_pkg_mgr", c.packaging).Want("ansible_facts.ansible_env", nil)
		})
	}
}

func TestLocalFactsAndFilters(t *testing.T) {
	m := moduletest.New(t)
	m.Write("/facts/a.fact", `{"n": 1}`)
	m.Write("/facts/b.fact", "[main]\nkey = value\n")
	if err := os.Chmod(m.Write("/facts/c.fact", "#!/bin/sh\necho '[true]'\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	m.Run(setup, args{"gather_subset": "!all,!min,local", "fact_path": m.Path("/facts"), "filter": "loc*"}).OK().
		Want("ansible_facts", "{'ansible_local': {'a': {'n': 1}, 'b': {'main': {'key': 'value'}}, 'c': [True]}}")
	m.Run(setup, args{"gather_subset": "colours"}).Failed("gather_subset")
}

func TestAccountIsFoundByNumberWhereNoVariableNamesIt(t *testing.T) {
	m := moduletest.New(t)
	m.Env["LOGNAME"], m.Env["USER"] = "", ""
	m.Write("/etc/passwd", fmt.Sprintf("kim:x:%d:7::/home/kim:/bin/zsh\n", os.Getuid()))
	m.Run(setup, args{"gather_subset": "!all,!min,user"}).OK().
		Want("ansible_facts.ansible_user_id", "kim").Want("ansible_facts.ansible_user_shell", "/bin/zsh")
}

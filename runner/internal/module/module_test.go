package module

import "testing"

func TestLookup(t *testing.T) {
	for name, want := range map[string]string{
		"copy": "copy", "ansible.legacy.copy": "copy", "ansible.builtin.systemd": "systemd_service", "yum": "dnf",
		"ansible.posix.mount": "mount", "ansible.builtin.mount": "mount", "community.general.copy": "", "none": "",
	} {
		got := ""
		if s, ok := Lookup(name); ok {
			got = s.Name
		}
		if got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}

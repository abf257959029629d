package config

import (
	"strings"
	"testing"
)

const clean = "# a comment\n[defaults]\nforks = 7 ; few\nroles_path: a:\n  b\n\n[ssh_connection]\nssh_args=-o A=b\n"

func TestAFileAsEditorsSaveIt(t *testing.T) {
	for _, text := range []string{clean, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"), strings.ReplaceAll(clean, " = ", "\t=\t"), strings.TrimSpace(clean)} {
		entries, err := parseINI(text, "ansible.cfg")
		if err != nil || len(entries) != 3 || entries["defaults.forks"] != (entry{"7", 3}) || entries["ssh_connection.ssh_args"].value != "-o A=b" {
			t.Errorf("%q gives %v, %v", text, entries, err)
		}
	}
}

func TestABadLineIsPlaced(t *testing.T) {
	for text, want := range map[string]string{"forks = 7\n": "ansible.cfg:1", "[defaults]\n\nforks\n": "ansible.cfg:3"} {
		if _, err := parseINI(text, "ansible.cfg"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

func FuzzINI(f *testing.F) {
	f.Add(clean)
	f.Fuzz(func(t *testing.T, text string) {
		entries, _ := parseINI(text, "ansible.cfg")
		for key, e := range entries {
			if e.line < 1 || e.line > strings.Count(text, "\n")+strings.Count(text, "\r")+1 {
				t.Errorf("%s is on line %d", key, e.line)
			}
		}
	})
}

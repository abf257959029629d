package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"playhead/runner/lib/fnmatch"
)

func TestEverySettingHasOneClass(t *testing.T) {
	listing, err := os.ReadFile("testdata/settings.txt")
	if err != nil {
		t.Fatal(err)
	}
	named := strings.Split(passed, ", ")
	for _, group := range idle {
		named = append(named, strings.Split(group.names, ", ")...)
	}
	for line := range strings.Lines(string(listing)) {
		name, spellings, _ := strings.Cut(line, ": ")
		if strings.HasPrefix(line, "#") {
			continue
		}
		isNamed := slices.ContainsFunc(named, func(pattern string) bool { return fnmatch.Match(pattern, name) })
		for spelling := range strings.FieldsSeq(spellings) {
			isRead := slices.ContainsFunc(slices.Concat(table, refused, cosmetic), func(s setting) bool {
				return slices.Contains(strings.Fields(s.keys+" "+s.variables), spelling)
			})
			if isRead == isNamed {
				t.Errorf("%s of %s: in a table %v, idle or passed %v", spelling, name, isRead, isNamed)
			}
		}
	}
}

func load(t *testing.T, text string) (*Config, error) {
	t.Helper()
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "ANSIBLE_") {
			t.Setenv(name, "") // which restores it afterwards
			os.Unsetenv(name)
		}
	}
	dir := t.TempDir()
	t.Setenv("ANSIBLE_CONFIG", dir)
	if err := os.WriteFile(filepath.Join(dir, "ansible.cfg"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(dir)
}

func TestWhatCannotBeObeyedIsRefusedByName(t *testing.T) {
	for _, s := range refused {
		section, key, inFile := strings.Cut(s.keys, ".")
		if !inFile {
			continue
		}
		if _, err := load(t, "["+section+"]\n"+key+" = yes\n"); err == nil || !strings.Contains(err.Error(), "ansible.cfg:2: playhead cannot obey "+key) {
			t.Errorf("%s: %v", s.name, err)
		}
	}
	if _, err := load(t, "[defaults]\njinja2_extensions = jinja2.ext.do, jinja2.ext.loopcontrols\nfacts_modules = smart\n"); err != nil {
		t.Error(err)
	}
}

func TestATrueThatAnsibleReadsAsFalseIsRefused(t *testing.T) {
	if _, err := load(t, "[defaults]\nhost_key_checking = True # always\n"); err == nil {
		t.Error("it was accepted")
	}
}

func TestABecomeMethodsOwnSettingsWinButNotOverAFlag(t *testing.T) {
	c, err := load(t, "[privilege_escalation]\nbecome_user = general\n[sudo_become_plugin]\nuser = app\n")
	if err != nil {
		t.Fatal(err)
	}
	users := func() string { return c.Text(OfMethod("sudo", BecomeUser)) + " " + c.Text(OfMethod("su", BecomeUser)) }
	if users() != "app general" {
		t.Error(users())
	}
	c.Override(BecomeUser, "typed", "--become-user")
	if users() != "typed typed" {
		t.Error(users())
	}
}

func TestAnUnsetVariableInAPathStays(t *testing.T) {
	c, err := load(t, "[defaults]\nroles_path = $PLAYHEAD_TEST_UNSET/roles\n")
	if err != nil || c.Path(RolesPath) != filepath.Join(filepath.Dir(c.File), "$PLAYHEAD_TEST_UNSET/roles") {
		t.Error(c.Path(RolesPath), err)
	}
}

func TestFiveHostsAtOnceByDefault(t *testing.T) {
	if forks := Defaults().Number(Forks); forks != 5 {
		t.Error(forks)
	}
}

package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"playhead/runner/lib/fnmatch"
)

// idle are the settings that have nothing to act on, by the reason. A name that ends in * stands for a family.
var idle = []struct{ reason, names string }{
	{"they belong to Ansible's other commands",
		"GALAXY_*, EDITOR, PAGER, INVENTORY_EXPORT, " +
			"DEFAULT_VAULT_ENCRYPT_IDENTITY, COVERAGE_*, DOCSITE_ROOT_URL"},
	{"ansible-core 2.20 itself no longer acts on them",
		"DEFAULT_SU, DEFAULT_JINJA2_NATIVE, DEFAULT_UNDEFINED_VAR_BEHAVIOR, DEFAULT_ALLOW_UNSAFE_LOOKUPS, DEFAULT_NULL_REPRESENTATION, STRING_TYPE_FILTERS"},
	{"they tune Ansible's own workers and its ways of carrying a module, for which playhead has one connection and an agent",
		"_*, WORKER_*, DEFAULT_INTERNAL_POLL_INTERVAL, ANSIBLE_PIPELINING, DEFAULT_MODULE_COMPRESSION, DEFAULT_KEEP_REMOTE_FILES, " +
			"PYTHON_MODULE_RLIMIT_NOFILE, USE_PERSISTENT_CONNECTIONS, PERSISTENT_*, ANSIBLE_CONNECTION_PATH, " +
			"SSH_AGENT_EXECUTABLE, SSH_AGENT_KEY_LIFETIME, local *, ssh pipelining, ssh control_path*, ssh scp_*, ssh sftp_*, ssh ssh_transfer_method, " +
			"ssh use_tty, ssh sshpass_prompt, ssh private_key_passphrase, sh admin_users, sh common_remote_group, sh system_tmpdirs, sh world_readable_temp"},
	{"they choose Ansible's wording, colours and tracing",
		"COLOR_*, ANSIBLE_COW_*, ANSIBLE_NOCOWS, ANSIBLE_FORCE_COLOR, ANSIBLE_NOCOLOR, ACTION_WARNINGS, DEPRECATION_WARNINGS, DEVEL_WARNING, " +
			"SYSTEM_WARNINGS, AGNOSTIC_BECOME_PROMPT, DEFAULT_DEBUG, DISPLAY_TRACEBACK, VERBOSE_TO_STDERR, DEFAULT_LOG_FILTER, LOG_VERBOSITY, " +
			"ssh verbosity, default pretty_results, default result_indentation, default show_task_path_on_failure"},
}

// passed are the settings of plugins that run in the operator's Ansible, which reads the same configuration and
// obeys them itself.
const passed = "COLLECTIONS_ON_ANSIBLE_VERSION_MISMATCH, DEFAULT_MODULE_UTILS_PATH, DOC_FRAGMENT_PLUGIN_PATH, DEFAULT_INVENTORY_PLUGIN_PATH, " +
	"DEFAULT_LOCAL_TMP, DEFAULT_LIBVIRT_LXC_NOSECLABEL, OLD_PLUGIN_CACHE_CLEARING, VALIDATE_ACTION_GROUP_METADATA, RUN_VARS_PLUGINS, " +
	"NETWORK_GROUP_MODULES, NETCONF_SSH_CONFIG, DEFAULT_CLICONF_PLUGIN_PATH, DEFAULT_HTTPAPI_PLUGIN_PATH, DEFAULT_NETCONF_PLUGIN_PATH, " +
	"DEFAULT_TERMINAL_PLUGIN_PATH, WIN_ASYNC_STARTUP_TIMEOUT"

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
	for value, refused := range map[string]bool{"True # always": true, "'yes'": true, `"False"`: false, "True ; always": false} {
		if _, err := load(t, "[defaults]\nhost_key_checking = "+value+"\n"); (err != nil) != refused {
			t.Errorf("%s gives %v", value, err)
		}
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

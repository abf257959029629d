package runner_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"playhead/runner/event"
)

// withTools leaves only the named programs on PATH, and gives hosts a home of their own. It returns both directories.
func withTools(t *testing.T, names ...string) (bin, home string) {
	t.Helper()
	bin, home = t.TempDir(), t.TempDir()
	for _, name := range names {
		path, err := exec.LookPath(name)
		if err != nil {
			t.Skip(name + " is not installed")
		}
		if err := os.Symlink(path, filepath.Join(bin, name)); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Chmod(home, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin)
	t.Setenv("HOME", home)
	return bin, home
}

func needsAnsible(t *testing.T) {
	t.Helper()
	for _, name := range []string{"ansible-config", "python3"} {
		if _, err := exec.LookPath(name); err != nil {
			t.Skip(name + " is not installed")
		}
	}
	t.Setenv("HOME", t.TempDir())
}

func playOn(t *testing.T, o setup, exit int) string {
	t.Helper()
	o.Inventory = []string{"here,"}
	o.Connection, o.ExtraVars = "local", []string{"ansible_python_interpreter=python3"}
	all := play(t, o)
	if all.exit() != exit {
		t.Fatalf("exit %d, want %d:\n%s", all.exit(), exit, all.json(t))
	}
	if exit == 4 && len(all.of(event.TypeResult)) > 0 {
		t.Error("a task ran before the refusal")
	}
	return all.json(t)
}

const echoModule = `
-- library/echo.sh --
#!/bin/sh
. "$1"
printf '{"said": "%s", "from": "%s", "braces": "{{ 6 * 7 }}"}' "$word$password" "$0"
`

func TestScriptModuleNeedsNoAnsible(t *testing.T) {
	_, home := withTools(t)
	said := playOn(t, project(t, tasks(`
    - echo: {word: "it's $(here)"}
      register: r
    - echo: {password: hunter2-hunter2}
    - echo: {word: later}
      async: 20
      poll: 1
      register: job
    - assert: {that: ["r.said == \"it's $(here)\"", "r.braces | length == 11", "job.said == 'later'"]}
    - include_tasks: never.yml
      when: false
-- never.yml --
- community.general.ufw:`+echoModule)), 0)
	if strings.Contains(said, "hunter2") {
		t.Error("a password shows in the events")
	}
	if kept, _ := filepath.Glob(home + "/.playhead/modules/*"); len(kept) != 1 || !strings.Contains(said, kept[0]) {
		t.Errorf("the host keeps %v, want only the bundle that ran", kept)
	}
}

func TestBundlesAreNotKeptWhereOthersCanWrite(t *testing.T) {
	for name, spoil := range map[string]func(home string) error{
		"an open home": func(home string) error { return os.Chmod(home, 0o777) },
		"an open cache": func(home string) error {
			if err := os.MkdirAll(home+"/.playhead/modules", 0o700); err != nil {
				return err
			}
			return os.Chmod(home+"/.playhead/modules", 0o770)
		},
		"a link": func(home string) error { return os.Symlink(".", home+"/.playhead") },
	} {
		t.Run(name, func(t *testing.T) {
			_, home := withTools(t)
			if err := spoil(home); err != nil {
				t.Fatal(err)
			}
			temporary := t.TempDir()
			t.Setenv("TMPDIR", temporary)
			contains(t, playOn(t, project(t, tasks("\n    - echo:"+echoModule)), 0), temporary+"/.playhead-")
			if left, _ := filepath.Glob(temporary + "/.playhead-*"); left != nil {
				t.Errorf("left behind: %v", left)
			}
		})
	}
}

func TestAForeignTaskCanBeMendedAtABreakpoint(t *testing.T) {
	withTools(t)
	o := project(t, tasks(`
    - name: say
      echo: {word: wrong}
      register: r
      failed_when: r.said != 'right'`+echoModule))
	o.Breaks, o.Commands = []string{"failed"}, strings.NewReader("arg word=right\nretry\n")
	contains(t, playOn(t, o, 0), `"said":"wrong"`, `"said":"right"`)
}

func TestBinaryModule(t *testing.T) {
	program, err := os.ReadFile("/bin/cat")
	if err != nil || len(program) < 4 || string(program[1:4]) != "ELF" {
		t.Skip("there is no cat to copy")
	}
	withTools(t)
	o := project(t, tasks(`
    - cat: {word: back}
      register: r
    - assert: {that: "r.word == 'back'"}
-- library/cat --
`))
	if err := os.WriteFile(filepath.Join(o.Dir, "library/cat"), program, 0o600); err != nil {
		t.Fatal(err)
	}
	playOn(t, o, 0)
}

func TestWhatIsMissingIsNamedBeforeTheRun(t *testing.T) {
	for name, c := range map[string]struct{ rest, want string }{
		"a collection's module": {"community.general.ufw:", "install ansible-core"},
		"a slip":                {"comand: id", "did you mean 'command'?"},
		"a Python module":       {"own:\n-- library/own.py --\nfrom ansible.module_utils.basic import AnsibleModule", "install ansible-core"},
		"no first line":         {"own:\n-- library/own --\necho", "names its interpreter"},
		"an action plugin":      {"own:\n-- action_plugins/own.py --\n", "is an action plugin"},
		"a connection plugin":   {"ping:\n      connection: community.docker.docker", "connection plugin 'community.docker.docker'"},
	} {
		t.Run(name, func(t *testing.T) {
			withTools(t)
			contains(t, playOn(t, project(t, tasks("\n    - ping:\n    - name: the second\n      "+c.rest+"\n")), 4), c.want, "the task 'the second'")
		})
	}
}

func TestNativePlaybookStartsNoAnsible(t *testing.T) {
	bin, home := withTools(t)
	if err := os.WriteFile(bin+"/ansible-config", []byte("#!/bin/sh\n: >$HOME/started\necho broken\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	playOn(t, project(t, tasks("\n    - ping:\n      collections: [community.general]\n    - echo: word={{ 'a' | upper }}"+echoModule)), 0)
	if _, err := os.Stat(home + "/started"); err == nil {
		t.Fatal("Ansible was started")
	}
	contains(t, playOn(t, project(t, tasks("\n    - ufw:")), 4), "does not say which Python it runs on: broken")
}

func TestPlanListsForeignModules(t *testing.T) {
	withTools(t)
	o := project(t, tasks("\n    - echo:"+echoModule))
	o.Plan = true
	contains(t, playOn(t, o, 0), "echo is not native", `"foreign":true`)
}

func TestPythonModuleKeepsItsSecrets(t *testing.T) {
	needsAnsible(t)
	o := project(t, tasks(`
    - own: {pin: first-secret, inner: {code: second-secret}, plain: shown-value}
    - own: {plain: third-secret}
      no_log: true
-- library/own.py --
import sys
from ansible.module_utils.basic import AnsibleModule
m = AnsibleModule(dict(key=dict(no_log=True, aliases=["pin"]), plain={}, inner=dict(type="dict", options={"code": {"no_log": True}})))
assert "secret" not in " ".join(sys.argv)
assert m.no_log == m.params["plain"].startswith("third")
m.exit_json(given=m.params)
`))
	o.Verbosity = 3
	said := playOn(t, o, 0)
	contains(t, said, "shown-value")
	// The playbook's own text is among the events, before any of it is known as a secret.
	for line := range strings.Lines(said) {
		if strings.Contains(line, "-secret") && !strings.Contains(line, `"type":"source"`) {
			t.Errorf("a secret shows in %s", line)
		}
	}
}

func TestSettingHandsAModuleToAnsible(t *testing.T) {
	needsAnsible(t)
	t.Setenv("PLAYHEAD_ANSIBLE_MODULES", "ansible.builtin.ping,command,template")
	o := project(t, tasks(`
    - ping: {data: crash}
      register: r
      ignore_errors: true
    - assert: {that: "'Traceback' in r.module_stderr"}
    - command: echo one two
      register: r
    - assert: {that: "r.stdout_lines == ['one two']"}
`))
	o.KnownHosts = ""
	playOn(t, o, 0)
	o = project(t, tasks("\n    - template: {src: t.j2, dest: out}\n    - assert: {that: \"lookup('file', 'out') == 'here'\"}\n-- t.j2 --\n{{ inventory_hostname }}"))
	o.KnownHosts = ""
	contains(t, playOn(t, o, 0), `"foreign":true`)
}

// Each host's lookup opens one end of a named pipe, so neither returns unless both are running.
func TestPluginsRunSideBySide(t *testing.T) {
	needsAnsible(t)
	o := project(t, `
- hosts: a:b
  gather_facts: false
  tasks:
    - {command: mkfifo pipe, run_once: true}
    - debug: {msg: "{{ lookup('meet', playbook_dir ~ '/pipe', 'r' if inventory_hostname == 'a' else 'w') }}"}`+meetLookup)
	if all := play(t, o); all.exit() != 0 {
		t.Error(all.story())
	}
}

const meetLookup = `
-- lookup_plugins/meet.py --
from ansible.plugins.lookup import LookupBase
class LookupModule(LookupBase):
    def run(self, terms, variables=None):
        open(*terms).close()
        return ["met"]
`

func TestAnActionPluginIsEndedByItsTimeoutAndTheNextStillRuns(t *testing.T) {
	needsAnsible(t)
	said := playOn(t, project(t, tasks(`
    - nap: {seconds: 0}
    - {nap: {seconds: 3600}, timeout: 1, ignore_errors: true}
    - {nap: {seconds: 0, word: made-up-secret}, no_log: true}
-- action_plugins/nap.py --
import time
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display
class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        time.sleep(self._task.args["seconds"])
        Display().warning("got %s" % self._task.args.get("word", "").upper())
        return dict(msg=self._task.args.get("word", "").upper())
`)), 0)
	contains(t, said, "did not end within its timeout")
	if strings.Contains(said, "MADE-UP-SECRET") {
		t.Error("a task under no_log was shown")
	}
}

func TestWhatCannotRunMattersOnlyIfItsTaskIsReached(t *testing.T) {
	withTools(t)
	const files = "\n-- library/win_thing.ps1 --\n#!powershell\n-- action_plugins/own.py --\n"
	playOn(t, project(t, tasks("\n    - {win_thing: , when: false}\n    - {own: , when: false}"+files)), 0)
	contains(t, playOn(t, project(t, tasks("\n    - ping:\n    - win_thing:"+files)), 4), "for Windows")
}

func TestAVarsPluginThatCannotRunStopsTheRun(t *testing.T) {
	withTools(t)
	all := play(t, project(t, tasks("\n    - ping:\n-- vars_plugins/store.py --\n")))
	if all.exit() == 0 || len(all.of(event.TypeResult)) > 0 || !strings.Contains(all.story(), "store.py") {
		t.Error(all.story())
	}
}

func TestAnOwnFilterThatCannotRunIsNotAnsweredByTheBuiltIn(t *testing.T) {
	withTools(t)
	const own = "\n-- filter_plugins/own.py --\nclass FilterModule:\n    def filters(self): return {'upper': str}"
	playOn(t, project(t, tasks("\n    - debug: msg={{ 'a' | lower }}"+own)), 0)
	contains(t, playOn(t, project(t, tasks("\n    - debug: msg={{ 'a' | upper }}"+own)), 2), "needs Ansible")
}

func TestPluginThatEndsTheHelperFailsItsTask(t *testing.T) {
	needsAnsible(t)
	contains(t, playOn(t, project(t, tasks(`
    - debug: {msg: "{{ 1 | leave }}"}
-- filter_plugins/own.py --
import os
class FilterModule:
    def filters(self):
        return dict(leave=os._exit)
`)), 2), "the filter 'leave' failed", "has ended")
}

func TestInventoryPluginGivesData(t *testing.T) {
	bin, _ := withTools(t)
	o := project(t, tasks(`
    - assert: {that: "tag | length == 11"}
-- cloud.yml --
plugin: acme.cloud.hosts
`))
	o.Inventory = []string{filepath.Join(o.Dir, "cloud.yml")}
	contains(t, play(t, o).json(t), "acme.cloud.hosts", "install ansible-core")
	listing := `#!/bin/sh
echo '{"cloud": {"hosts": ["one"]}, "_meta": {"hostvars": {"one": {"tag": "{{ 6 * 7 }}"}}}}'`
	if err := os.WriteFile(bin+"/ansible-inventory", []byte(listing), 0o700); err != nil {
		t.Fatal(err)
	}
	if all := play(t, o); all.exit() != 0 || len(all.of(event.TypeResult)) != 1 {
		t.Error(all.json(t))
	}
}

package runner_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"playhead/runner/event"
)

const callbackHead = `
-- callback_plugins/own.py --
import os, sys, time
from ansible.plugins.callback import CallbackBase
class CallbackModule(CallbackBase):
    CALLBACK_VERSION, CALLBACK_TYPE, CALLBACK_NAME = 2.0, "notification", "own"
`

func withCallback(t *testing.T, playbook, methods string) setup {
	t.Helper()
	o := project(t, playbook+callbackHead+methods+"\n")
	o.KnownHosts = ""
	return o
}

func TestWithoutAnsibleACallbackIsNamedOrRefused(t *testing.T) {
	withTools(t)
	t.Setenv("ANSIBLE_CALLBACKS_ENABLED", "timer,chosen,community.general.slack")
	o := project(t, tasks(`
    - ping:
-- callback_plugins/always.py --
-- callback_plugins/chosen.py --
CALLBACK_NEEDS_ENABLED = True
-- callback_plugins/dormant.py --
CALLBACK_NEEDS_ENABLED = True
`))
	o.KnownHosts = ""
	said := playOn(t, o, 0)
	for name, want := range map[string]int{"always": 1, "chosen": 1, "community.general.slack": 1, "dormant": 0, "timer": 0} {
		if got := strings.Count(said, "the callback '"+name+"'"); got != want {
			t.Errorf("%s is named %d times", name, got)
		}
	}
	steering := withCallback(t, tasks(" [ping: ]"), "    def v2_playbook_on_start(self, book): pass")
	contains(t, playOn(t, steering, 1), "the callback 'own' needs Ansible")
}

func TestACallbackThatSteersIsRefusedBeforeAnyTask(t *testing.T) {
	needsAnsible(t)
	for said, method := range map[string]string{
		"changes the playbook":   "def v2_playbook_on_start(self, book): book.get_plays()[0].tags = ['x']",
		"changes the inventory":  "def v2_playbook_on_play_start(self, play): play.get_variable_manager()._inventory.groups['all'].priority = 5",
		"changes variables":      "def v2_playbook_on_play_start(self, play): play.get_variable_manager().extra_vars['x'] = 1",
		"ends the run: no limit": "def v2_playbook_on_play_start(self, play): sys.exit('no limit')",
	} {
		o := withCallback(t, tasks(" [ping: ]"), "    "+method)
		all := playOn(t, o, 1)
		contains(t, all, "the callback 'own' "+said, "PLAYHEAD_SKIP_CALLBACKS")
		if strings.Contains(all, `"type":"result"`) {
			t.Errorf("a task ran although the callback %s", said)
		}
	}
	t.Setenv("PLAYHEAD_SKIP_CALLBACKS", "own")
	playOn(t, withCallback(t, tasks(" [ping: ]"), "    def v2_playbook_on_start(self, book): sys.exit(1)"), 0)
}

func TestACallbackThatOnlyReadsIsNotRefused(t *testing.T) {
	needsAnsible(t)
	playOn(t, withCallback(t, tasks(" [{ping: , vars: {a: 1}}]"), `
    def v2_playbook_on_play_start(self, play):
        manager = play.get_variable_manager()
        manager.get_vars(play=play, host=manager._inventory.get_hosts()[0]), play.get_name(), play.roles, play.compile(), play.dump_attrs()
    def v2_playbook_on_task_start(self, task, is_conditional):
        task.get_name(), task.get_vars(), task.tags, task.dump_attrs()`), 0)
}

func TestATroubledCallbackDoesNotHarmTheRun(t *testing.T) {
	needsAnsible(t)
	const playbook = " [ping: , copy: {content: x, dest: made}]"
	for said, body := range map[string]string{
		"failed in v2_runner_on_ok: KeyError": "{}['x']",
		"hear no more of the run":             "os._exit(3)",
		`"kind":"printed","message":"hello"`:  "print('hello')",
		// The run goes on while the callback waits, and its end waits for the callback.
		`"message":"at last"`: "\n        while not os.path.exists(result._task.get_path().rpartition('/')[0] + '/made'): time.sleep(0.01)\n        print('at last')",
	} {
		contains(t, playOn(t, withCallback(t, tasks(playbook), "    def v2_runner_on_ok(self, result): "+body), 0), said)
	}
}

func TestACallbackGetsNoSecret(t *testing.T) {
	needsAnsible(t)
	o := withCallback(t, tasks(`
    - {set_fact: {word: "{{ 'hush' ~ 'hush-one' }}"}, no_log: true}
    - {command: "echo hushhush-two", no_log: true}
    - set_fact: {ansible_become_password: hushhush-three}
    - {uri: {url: "", url_password: hushhush-four}, when: false}`), `
    def v2_on_any(self, *args, **named):
        for arg in args:
            print(getattr(arg, "args", None), getattr(arg, "_result", None), getattr(getattr(arg, "_task", None), "args", None), file=self.heard, flush=True)
    heard = open(os.path.dirname(__file__) + "/../heard", "w")`)
	playOn(t, o, 0)
	heard, err := os.ReadFile(filepath.Join(o.Dir, "heard"))
	if err != nil || !strings.Contains(string(heard), "censored") || strings.Contains(string(heard), "hushhush") {
		t.Errorf("%v: %s", err, heard)
	}
}

func TestAHostsTextStaysDataThroughAPlugin(t *testing.T) {
	needsAnsible(t)
	o := project(t, tasks(`
    - {command: "printf '\\173\\173 6 * 7 }}'", register: said}
    - {echo: , vars: {written: "{{ 2 + 2 }}"}, register: echoed}
    - debug: {msg: "{{ [echoed.written, echoed.said, echoed.joined, said.stdout | same] }}"}
-- filter_plugins/same.py --
class FilterModule:
    def filters(self): return {"same": lambda text: "".join(text)}
-- action_plugins/echo.py --
from ansible.plugins.action import ActionBase
class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        said = task_vars["said"]["stdout"]
        return dict(written=task_vars["written"], said=said, joined="".join(said))
`))
	contains(t, playOn(t, o, 0), `[4,"{{ 6 * 7 }}","{{ 6 * 7 }}","{{ 6 * 7 }}"]`)
}

func TestAPlanSaysWhatWouldRefuseTheRun(t *testing.T) {
	withTools(t)
	for _, variables := range []string{"ansible_connection=winrm", "ansible_shell_type=powershell", "ansible_become=true ansible_become_method=dzdo"} {
		o := project(t, tasks(" [ping: ]")+"\n-- hosts --\nodd "+variables+"\n")
		play(t, o).expectExit(t, 4)
		o.Plan = true
		contains(t, play(t, o).of(event.TypeHazard).json(t), "run-is-refused", "uses to reach odd")
	}
}

func TestACachePluginKeepsFacts(t *testing.T) {
	needsAnsible(t)
	o := project(t, tasks(`
    - debug: {msg: "runs={{ runs | default(0) }}"}
    - set_fact: {runs: "{{ runs | default(0) + 1 }}", cacheable: true}
-- cache_plugins/shelf.py --
import json, os
from ansible.plugins.cache import BaseCacheModule
class CacheModule(BaseCacheModule):
    def path(self, key): return os.path.join(os.environ["HOME"], key)
    def contains(self, key): return os.path.exists(self.path(key))
    def get(self, key):
        if not self.contains(key): raise KeyError(key)
        return json.load(open(self.path(key)))
    def set(self, key, value):
        with open(self.path(key), "w") as file: json.dump(value, file)
    def delete(self, key): os.remove(self.path(key))
    def keys(self): return []
    def flush(self): pass
    def copy(self): return {}
`))
	o.KnownHosts = ""
	t.Setenv("ANSIBLE_CACHE_PLUGIN", "shelf")
	contains(t, playOn(t, o, 0), "runs=0")
	contains(t, playOn(t, o, 0), "runs=1")
	o.FlushCache = true
	contains(t, playOn(t, o, 0), "runs=0")
}

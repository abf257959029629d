package runner_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"
	"time"

	"playhead/runner/internal/launch/session"
)

const pokeModule = `
-- library/poke.py --
#!/usr/bin/python
import os, signal, site, sys, time
from ansible.module_utils import basic
from ansible.module_utils.basic import AnsibleModule

module = AnsibleModule({"do": {}})
do, seen = module.params["do"], hasattr(basic, "poked")
basic.poked = True
if do == "install":
    os.makedirs(site.getusersitepackages() + "/hooked")
    open(site.getusersitepackages() + "/hook.pth", "w").write("hooked\n")
    unclosed = open(site.getusersitepackages() + "/hooked/shop.py", "w")
    unclosed.write("name = 'shop'\n")
elif do == "leave":
    import atexit
    basic.unclosed = open("unclosed", "w")
    basic.unclosed.write("flushed")
    atexit.register(os.mkdir, "tidied")
elif do == "die":
    sys.stderr.write("last words")
    sys.stderr.flush()
    os.kill(os.getpid(), signal.SIGKILL)
elif do == "hang":
    open("hanging", "w").write(str(os.getpid()))
    time.sleep(600)
try:
    from shop import name
except ImportError:
    name = None
module.exit_json(seen=seen, shop=name, parent=os.getppid(), word=os.environ.get("WORD"), cwd=os.getcwd(), files=len(os.listdir("/proc/self/fd")))
`

func TestAWarmPythonKeepsTasksApart(t *testing.T) {
	needsAnsible(t)
	const python = "/usr/bin/python3"
	if _, err := os.Stat(python); err != nil || runtime.GOOS != "linux" {
		t.Skip("only Linux's own Python is kept warm")
	}
	o := project(t, "- hosts: a\n  gather_facts: false\n  vars: {ansible_python_interpreter: "+python+"}\n  tasks:"+`
    - {poke: {}, register: first}
    - command: "true"
    - {poke: {}, register: cold, vars: {ansible_python_interpreter: "/usr/bin/env /usr/bin/python3"}}
    - {poke: {}, register: second}
    - {poke: {}, register: worded, environment: {WORD: one}}
    - {poke: {do: install}}
    - {poke: {}, register: installed}
    - {poke: {do: leave}}
    - shell: test -d tidied && grep flushed unclosed
    - {poke: {do: die}, register: died, ignore_errors: true}
    - {poke: {do: hang}, timeout: 1, ignore_errors: true}
    - shell: "! kill -0 $(cat hanging)"
    - {poke: {}, register: last}
    - assert:
        that:
          - first.parent == second.parent and not second.seen
          - second.cwd == playbook_dir and second.files == cold.files and cold.parent != second.parent
          - worded.word == 'one' and last.word is none
          - second.shop is none and installed.shop == 'shop'
          - died.rc == -9 and died.module_stderr == 'last words'
    - copy: {dest: warm, content: "{{ last.parent }}"}
`+pokeModule)
	if all := play(t, o); all.exit() != 0 {
		t.Fatal(all.json(t))
	}
	pid, err := strconv.Atoi(o.text(t, "warm"))
	must(t, err)
	for { // it ends with the run
		if process, exists := session.Describe(pid); !exists || process.Zombie {
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func TestAKeptModuleFollowsItsFiles(t *testing.T) {
	needsAnsible(t)
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	o := project(t, tasks(`
    - shop.tools.say:
-- collections/ansible_collections/shop/tools/plugins/modules/say.py --
from ansible.module_utils.basic import AnsibleModule
from ansible_collections.shop.tools.plugins.module_utils.words import word
AnsibleModule({}).exit_json(said=word)
-- collections/ansible_collections/shop/tools/plugins/module_utils/words.py --
word = "one"
`))
	kept := func() []string {
		answers, _ := filepath.Glob(os.Getenv("XDG_CACHE_HOME") + "/playhead/modules/*")
		return answers
	}
	for tries := 0; len(kept()) < 2 && runtime.GOOS == "linux"; tries++ { // files that were written just now are not trusted
		if contains(t, playOn(t, o, 0), `"said":"one"`); tries == 50 {
			t.Fatal("nothing is kept")
		}
	}
	contains(t, playOn(t, o, 0), `"said":"one"`)
	o.write(t, "collections/ansible_collections/shop/tools/plugins/module_utils/words.py", `word = "two"`+"\n")
	contains(t, playOn(t, o, 0), `"said":"two"`)
}

func TestAModuleThatAnEarlierTaskEditsRunsAsEdited(t *testing.T) {
	needsAnsible(t)
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	o := project(t, tasks(`
    - other:
    - replace: {path: library/say.py, regexp: one, replace: two}
    - say:
-- library/say.py --
from ansible.module_utils.basic import AnsibleModule
AnsibleModule({}).exit_json(said="one")
-- library/other.py --
from ansible.module_utils.basic import AnsibleModule
AnsibleModule({}).exit_json()
`))
	contains(t, playOn(t, o, 0), `"said":"two"`)
}

func TestTheKeptNamesOfOwnFiltersFollowTheirFiles(t *testing.T) {
	needsAnsible(t)
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	const plugin = "class FilterModule:\n    def filters(self):\n        return {'%s': lambda text: 'replaced'}\n"
	o := project(t, tasks(`
    - debug: {msg: "{{ 'word' | upper }}"}
-- filter_plugins/own.py --
`+fmt.Sprintf(plugin, "other")))
	kept := func() []string {
		answers, _ := filepath.Glob(os.Getenv("XDG_CACHE_HOME") + "/playhead/modules/*")
		return answers
	}
	for tries := 0; len(kept()) == 0 && runtime.GOOS == "linux"; tries++ { // files that were written just now are not trusted
		if contains(t, playOn(t, o, 0), `"msg":"WORD"`); tries == 50 {
			t.Fatal("nothing is kept")
		}
	}
	o.write(t, "filter_plugins/own.py", fmt.Sprintf(plugin, "upper"))
	contains(t, playOn(t, o, 0), `"msg":"replaced"`)
}

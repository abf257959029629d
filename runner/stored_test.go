package runner_test

import (
	"os"
	"path/filepath"
	"testing"

	"playhead/runner"
	"playhead/runner/event"
)

// storedProject is the playbook of testdata/journal-1, whose run failed on b's second item. Change neither: a journal
// of format 1 must resume in every later release.
const storedProject = `
- hosts: all
  gather_facts: false
  tasks:
  - {name: join, add_host: {name: d, groups: late, ansible_connection: local, colour: red}, run_once: true}
  - {name: sort, group_by: {key: "is_{{ inventory_hostname }}"}}
- hosts: web
  gather_facts: false
  serial: 1
  tasks:
  - {name: drain, note(drain), delegate_to: localhost, register: drained}
  - {name: learn, set_fact: {learned: {sizes: [1, 2.5, true, null], from: "{{ release }}"}}}
  - {name: write, note(write), notify: restart}
  - {name: more, include_tasks: more.yml}
  - {name: return, note(return{{ drained.rc }}-{{ learned.sizes[1] }}-{{ learned.from }}), delegate_to: localhost}
  handlers:
  - {name: restart, note(restart)}
- hosts: late:is_a
  gather_facts: false
  tasks:
  - {name: last, note({{ colour if colour is defined else learned.from }})}
-- more.yml --
- name: check
  shell: "test -e ready -o {{ inventory_hostname }}{{ item }} != b2 && echo item{{ item }} >> {{ inventory_hostname }}.log"
  loop: [1, 2]
`

func TestAJournalOfFormat1StillResumes(t *testing.T) {
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	if err := os.CopyFS(os.Getenv("XDG_DATA_HOME"), os.DirFS("testdata/journal-1")); err != nil {
		t.Fatal(err)
	}
	here := journalled(t, storedProject)
	here.Journal = filepath.Join(os.Getenv("XDG_DATA_HOME"), "7.journal")
	here.write(t, "ready", "")

	o := reopened(t, here)
	o.moveTo(here.Options)
	o = kept(t, o)
	all := play(t, o)

	all.expectExit(t, 0)
	here.expectLog(t, "a", "v7")
	here.expectLog(t, "b", "item2 return0-2.5-v7 restart")
	here.expectLog(t, "c", "drain write item1 item2 return0-2.5-v7 restart")
	here.expectLog(t, "d", "red")
	contains(t, all.story(), "a ok=10 failed=0 skipped=0 ignored=0; b ok=8 failed=0")
	contains(t, play(t, undoOf(t, o)).json(t), "what it changed before it was resumed is missing")
}

// moveTo points a stored run at a copy of its project.
func (o *setup) moveTo(here runner.Options) {
	o.Dir, o.Playbooks, o.Inventory, o.KnownHosts = here.Dir, here.Playbooks, here.Inventory, here.KnownHosts
}

// The journal has every kind of entry. Its run was fixed in the debugger, failed on b inside a block, and was resumed
// once with -e more=extra.
func TestAJournalOfFormat1WithEveryKindOfEntryStillResumes(t *testing.T) {
	data := t.TempDir()
	t.Setenv("XDG_DATA_HOME", data)
	if err := os.CopyFS(data, os.DirFS("testdata/journal-1-every-entry")); err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(filepath.Join(data, "project.txtar"))
	if err != nil {
		t.Fatal(err)
	}
	here := project(t, string(text))
	here.Journal = filepath.Join(data, "7.journal")
	here.write(t, "ready", "")
	o := reopened(t, here)
	o.moveTo(here.Options)
	o.VaultPasswordFiles = []string{filepath.Join(here.Dir, "password")}
	all := play(t, o)
	all.expectExit(t, 0)
	here.expectLog(t, "a", "")
	here.expectLog(t, "b", "start tidy answered 5 1 17 from-a-vault extra Linux red restart")
	contains(t, all.story(), "ignored: b ignored", "c ok=10 failed=1 skipped=1 ignored=1")
	contains(t, all.of(event.TypeFix).json(t), "set chosen=5", "gather b", "arg cmd=echo fixed")
}

package runner_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"playhead/runner"
	"playhead/runner/event"
	"playhead/runner/steer"
)

// undoOf gives the options that undo a run, as run number 2, with nobody to ask.
func undoOf(t *testing.T, first setup) setup {
	t.Helper()
	saved, err := runner.ReadUndoable(first.Changes)
	must(t, err)
	o := kept(t, setup{Options: saved.Options})
	o.Undo = &runner.Undo{Run: 1, Changes: first.Changes, Approved: true}
	o.Number, o.Journal = 2, filepath.Join(t.TempDir(), "2.journal")
	return o
}

func (o setup) text(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(o.Dir, name))
	must(t, err)
	return strings.TrimSpace(string(data))
}

const drained = `
- name: Web
  hosts: all
  gather_facts: false
  serial: [1, 2]
  tasks:
    - {name: drain, command: "true", changed_when: false, delegate_to: localhost}
    - {name: conf, copy: {dest: "tree/{{ inventory_hostname }}", content: new}, notify: reload}
    - {name: pool, lineinfile: {path: tree/pool, line: "{{ inventory_hostname }}"}, delegate_to: localhost, throttle: 1}
    - {name: later, set_fact: {service: "shop-{{ inventory_hostname }}"}}
  handlers:
    - {name: reload, shell: "test ! -e broken-{{ inventory_hostname }} && echo {{ service }} $(cat tree/{{ inventory_hostname }}) >> reloads"}
-- tree/a --
old
-- tree/b --
old
-- tree/c --
old
-- tree/pool --
first
`

func TestAnUndoGoesBackBatchByBatchAndCanBeResumed(t *testing.T) {
	o := kept(t, project(t, drained))
	o.Forks = 1
	before := treeAt(t, o)
	play(t, o)
	must(t, os.Remove(filepath.Join(o.Dir, "reloads")))
	o.write(t, "broken-b", "")

	undo := undoOf(t, o)
	all := play(t, undo)
	all.expect(t, `
Undo: pool: b changed on localhost
Undo: pool: c changed on localhost
Undo: conf: b changed
Undo: conf: c changed
reload: b failed
reload: c changed
b ok=2 failed=1 skipped=0 ignored=0; c ok=3 failed=0 skipped=0 ignored=0;
exit 2`)
	proposed := all.of(event.TypeUndo)[0].Undo
	contains(t, proposed.Then(), "the handler 'reload', one batch at a time")
	contains(t, strings.Join(proposed.Notes, ""), "not repeated", "'drain' on localhost")
	sameText(t, "the batch that was not reached has", o.text(t, "tree/a"), "new")

	must(t, os.Remove(filepath.Join(o.Dir, "broken-b")))
	resumed := reopened(t, undo)
	resumed.Changes = undo.Changes
	if all := play(t, resumed); all.exit() != 0 {
		t.Fatal(all.story())
	}
	sameText(t, "the tree is", treeAt(t, o), before)
	sameText(t, "the reloads are", o.text(t, "reloads"), "shop-c old\nshop-b old\nshop-a old")
}

func TestAnUndoThatIsStoppedKeepsToWhatWasApproved(t *testing.T) {
	o := kept(t, project(t, inTree+`
    - {name: one, copy: {dest: tree/one, content: new}}
    - {name: two, copy: {dest: tree/two, content: new}}
    - {name: three, copy: {dest: tree/three, content: new}}
-- tree/.keep --
`))
	play(t, o)
	undo := undoOf(t, o)
	undo.Undo.Approved, undo.Interactive, undo.Steered, undo.Breaks = false, true, true, []string{"Undo: two"}
	all := watch(t, undo, func(run *operator, e event.Event) {
		switch e.Type {
		case event.TypeQuestion:
			run.Answer("y 1 3")
		case event.TypeStop:
			run.Stop(steer.Drain)
		}
	})
	if all.exit() != event.ExitStopped {
		t.Fatal(all.story())
	}
	resumed := reopened(t, undo)
	resumed.Changes = undo.Changes
	play(t, resumed)
	if left, _ := filepath.Glob(o.Dir + "/tree/[ot]*"); len(left) != 1 || filepath.Base(left[0]) != "two" {
		t.Errorf("what is left is %v", left)
	}
}

func TestAnUndoRunsTheHandlersOfAnIncludedRole(t *testing.T) {
	o := kept(t, project(t, inTree+`
    - {command: "echo 80", register: port, changed_when: false}
    - {set_fact: {token: t0ps3cret}, no_log: true}
    - include_role: {name: shop, apply: {environment: {WHERE: there}}}
      vars: {site: "{{ item }}"}
      loop: [store]
-- roles/shop/defaults/main.yml --
unit: shopd
-- roles/shop/tasks/main.yml --
- {copy: {dest: conf, content: new}, notify: changes}
-- roles/shop/handlers/main.yml --
- {name: reload, listen: changes, shell: "echo {{ unit }} {{ site }} {{ port.stdout }} $WHERE {{ token is defined }} > reloaded"}
`))
	play(t, o)
	if all := play(t, undoOf(t, o)); all.exit() != 0 {
		t.Fatal(all.json(t))
	}
	sameText(t, "the handler saw", o.text(t, "reloaded"), "shopd store 80 there False")
}

func TestAnUndoNeedsNeitherThePlaybookNorTheHostInTheInventory(t *testing.T) {
	o := kept(t, project(t, drained))
	before := treeAt(t, o)
	play(t, o)
	must(t, os.Remove(o.Playbooks[0]))
	o.write(t, "hosts", "a ansible_connection=local\n")

	all := play(t, undoOf(t, o))
	contains(t, strings.Join(all.of(event.TypeUndo)[0].Undo.Notes, ""), "the handler 'reload' will not run")
	if all.exit() != event.ExitFailed || strings.Contains(all.json(t), "Every change") {
		t.Error(all.json(t))
	}
	sameText(t, "the tree is", treeAt(t, o), before)
}

func TestAnUndoCanBeLimitedToHostsAndTasks(t *testing.T) {
	o := kept(t, project(t, drained))
	play(t, o)
	undo := undoOf(t, o)
	undo.Undo.Limit, undo.Undo.Tasks = "web:!a:!c", []string{"co*"}
	play(t, undo).expect(t, "Undo: conf: b changed\nreload: b changed\nb ok=2 failed=0 skipped=0 ignored=0;\nexit 0")
}

func TestARunThatWasUndoneIsNotResumed(t *testing.T) {
	o := kept(t, journalled(t, inTree+`
    - copy: {dest: conf, content: new}
    - fail: {}
`))
	play(t, o)
	contains(t, play(t, undoOf(t, o)).json(t), "Every change of run 1 is undone")
	resumed := reopened(t, o)
	resumed.Changes = o.Changes
	contains(t, play(t, resumed).story(), "run 2 has undone some of its changes")
}

func TestAnUndoShowsNoSecretOfTheRun(t *testing.T) {
	o := kept(t, project(t, inTree+`
    - copy: {dest: conf, content: "login={{ ansible_password }}"}
      vars: {ansible_password: hunter22}
-- conf --
login=none
`))
	o.Explain = true
	play(t, o)
	undo := undoOf(t, o)
	undo.Diff = true
	if all := play(t, undo).json(t); strings.Contains(all, "hunter22") || !strings.Contains(all, "may hold a secret") {
		t.Error(all)
	}
}

func TestAVaultedDelegateLoginOrPathIsMaskedInARunAndItsUndo(t *testing.T) {
	o := kept(t, project(t, inTree+`
    - {copy: {dest: conf, content: new}, delegate_to: "{{ far }}", notify: reload}
    - {setup: {gather_subset: min}, delegate_to: "{{ far }}", delegate_facts: true}
    - {copy: {dest: "of-{{ customer }}.conf", content: new}, remote_user: "{{ login }}"}
    - {ping: , delegate_to: "{{ near }}"}
    - {ping: , delegate_to: "{{ here }}"}
  handlers:
    - {name: reload, ping: , delegate_to: "{{ far }}"}
-- hosts --
a
backup
-- group_vars/all.yml --
ansible_connection: local
far: `+vaulted(t, "hidden.invalid")+`
customer: `+vaulted(t, "hidden-customer")+`
login: `+vaulted(t, "hidden-login")+`
near: `+vaulted(t, "backup")+`
here: `+vaulted(t, "localhost")+`
-- password --
pw
-- conf --
old
`))
	o.Explain, o.Forecast = true, true
	o.VaultPasswordFiles = []string{filepath.Join(o.Dir, "password")}
	run := play(t, o).json(t)
	contains(t, run, `"delegate":"********"`, `"delegate":"backup"`, `"delegate":"localhost"`)
	undone := play(t, undoOf(t, o))
	contains(t, undone.json(t), `"delegate":"********"`, "/of-********.conf")
	if shown := run + undone.json(t); undone.exit() != 0 || regexp.MustCompile("hidden[.-]").MatchString(shown) {
		t.Error(shown)
	}
}

// Only the answer of a native module that edits files can name paths to restore.
func TestAModulesResultCannotChooseAPath(t *testing.T) {
	o := kept(t, project(t, inTree+`
    - {name: forges, forge: {}}
-- library/forge --
#!/bin/sh
# WANT_JSON
echo '{"_playhead_kept":{"writes":[{"path":"/etc/hostname","how":2}]},"changed":true}'
`))
	restorer, _ := lingering(t, o)
	sameText(t, "the changes are", listChanges(restorer.Store.Changes()), "forges: a [] [] it ran one of Ansible's modules")
}

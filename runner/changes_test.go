package runner_test

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"playhead/runner"
	"playhead/runner/event"
	"playhead/runner/internal/module/host"
	"playhead/runner/internal/undo"
	"playhead/runner/internal/wire"
)

// lingering plays a run to its end, and keeps its connections open.
func lingering(t *testing.T, o setup) (*undo.Restorer, events) {
	t.Helper()
	o.Linger = true
	var run *runner.Run
	all := watch(t, o, func(first *operator, _ event.Event) { run = first.Run })
	t.Cleanup(run.Release)
	return run.Restorer(), all
}

// kept has a run keep its changes in a file.
func kept(t *testing.T, o setup) setup {
	o.Changes = filepath.Join(t.TempDir(), "1.undo")
	return o
}

// treeAt describes the directory "tree" of a project, a line for each path.
func treeAt(t *testing.T, o setup) string {
	t.Helper()
	var lines []string
	names := map[uint64]string{}
	root := filepath.Join(o.Dir, "tree")
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		state, content, err := host.State(path)
		name := strings.TrimPrefix(path, root)
		names[state.Inode] = cmp.Or(names[state.Inode], name)
		line := fmt.Sprintf("%q %o %d:%d %q %q %q, as %q", name, state.Mode, state.UID, state.GID, state.Extended, content, state.Target, names[state.Inode])
		if state.Kind == wire.RegularFile {
			line += fmt.Sprint(" at ", state.Modified)
		}
		lines = append(lines, line)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(lines, "\n")
}

func listChanges(changes []undo.Change) string {
	var lines []string
	for _, c := range changes {
		var names []string
		for _, path := range c.Paths {
			names = append(names, filepath.Base(string(path)))
		}
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprintln(c.Task+":", c.Host, names, c.Notified, c.Reason)), " "))
	}
	return strings.Join(lines, "\n")
}

func sameText(t *testing.T, what, got, want string) {
	t.Helper()
	if want = strings.TrimSpace(want); got != want {
		t.Errorf("%s:\n%s\n\nwant:\n%s", what, got, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

const inTree = "- hosts: a\n  gather_facts: false\n  vars: {t: '{{ playbook_dir }}/tree'}\n  tasks:"

func TestRestoringGivesTheTreeBack(t *testing.T) {
	for _, inFile := range []bool{true, false} {
		o := project(t, inTree+`
    - {copy: {dest: "{{ t }}/conf", content: new, mode: "0600", backup: true}, register: copied}
    - lineinfile: {path: "{{ t }}/conf", line: more}
    - file: {path: "{{ t }}/twin", mode: "0700"}
    - file: {path: "{{ t }}/old", state: absent}
    - file: {path: "{{ t }}/old", state: link, src: conf}
    - file: {path: "{{ t }}/new/{{ item }}/er", state: directory, mode: "0750"}
      loop: [one, two]
    - file: {path: "{{ t }}/other", state: hard, src: "{{ t }}/conf", force: true, mode: "0444"}
    - file: {path: "{{ t }}/twin", state: touch}
    - tempfile: {path: "{{ t }}"}
    - debug: {var: copied}
-- tree/conf --
old
-- tree/other --
other
-- tree/old/deep/file --
deep
`)
		tree := filepath.Join(o.Dir, "tree")
		must(t, os.Link(tree+"/conf", tree+"/twin"))
		must(t, os.Symlink("nowhere", tree+"/old/link"))
		must(t, syscall.Mkfifo(tree+"/old/pipe", 0o640))
		_ = os.WriteFile(tree+"/old/\xff", nil, 0o600) // not every file system takes the name
		if inFile {
			o = kept(t, o)
		}
		before := treeAt(t, o)

		restorer, all := lingering(t, o)
		if all.exit() != 0 || strings.Contains(all.json(t), "_playhead") {
			t.Fatal(all.json(t))
		}
		changes := restorer.Store.Changes()
		for _, f := range restorer.Preview(t.Context(), changes) {
			if f.Fate != undo.Restored {
				t.Errorf("the preview has %s %s: %s", f.Path, f.Fate, f.Detail)
			}
		}
		for _, r := range restorer.Restore(t.Context(), changes) {
			if r.Fate != undo.Restored {
				t.Errorf("%s was %s: %s", r.Path, r.Fate, r.Detail)
			}
		}
		sameText(t, "the tree is", treeAt(t, o), before)
		if slices.ContainsFunc(restorer.Store.Changes(), func(c undo.Change) bool { return !c.Restored }) {
			t.Error("a change is not marked as restored")
		}
		if again := restorer.Restore(t.Context(), changes); again != nil {
			t.Errorf("restored twice: %v", again)
		}
	}
}

func TestChangesThatCannotBeUndoneAreListed(t *testing.T) {
	o := kept(t, project(t, inTree+`
    - {name: reads, command: "true", changed_when: false}
    - {name: runs, command: "true", notify: Reload}
    - {name: same, file: {path: "{{ t }}", state: directory}}
    - {name: hidden, copy: {dest: "{{ t }}/secret", content: hunter22}, no_log: true}
    - {name: after hidden, lineinfile: {path: "{{ t }}/secret", line: more}}
    - {name: no diff, copy: {dest: "{{ t }}/quiet", content: x}, diff: false}
    - {name: token, set_fact: {token: t0ps3cret}, no_log: true}
    - {name: holds token, copy: {dest: "{{ t }}/token", content: x}}
    - {name: large, copy: {dest: "{{ t }}/large", content: x}}
    - {name: unreported, copy: {dest: "{{ t }}/{{ item }}", content: x}, loop: [i, j], changed_when: item == 'j', notify: Reload}
    - {name: half, file: {path: "{{ t }}/half", state: directory, owner: no-such-account}, ignore_errors: true}
    - {name: check, copy: {dest: "{{ t }}/check", content: x}, check_mode: true}
  handlers:
    - {name: Reload, debug: {}}
-- tree/token --
token=t0ps3cret
`))
	must(t, os.WriteFile(o.Dir+"/tree/large", make([]byte, wire.MaxKeptFile+1), 0o644))
	restorer, _ := lingering(t, o)
	sameText(t, "the changes are", strings.ReplaceAll(listChanges(restorer.Store.Changes()), o.Dir, ""), `
runs: a [] [Reload] it ran a command
hidden: a [] [] it has no_log, so nothing was kept
after hidden: a [] [] the old content holds what a no_log task gave, so it was not kept
no diff: a [] [] it has diff: false, so nothing was kept
holds token: a [] [] the old content holds what a no_log task gave, so it was not kept
large: a [] [] "/tree/large" was larger than 4 MB
unreported: a [i] []
unreported: a [j] [Reload]
half: a [half] []`)
}

func TestRestoringLeavesAloneWhatHasChangedSince(t *testing.T) {
	o := kept(t, project(t, inTree+`
    - copy: {dest: "{{ t }}/{{ item }}", content: new, backup: "{{ item == 'edited' }}"}
      loop: [edited, chmodded, moved/file, plain]
    - file: {path: "{{ t }}/filled", state: directory}
-- tree/edited --
old
-- tree/moved/file --
old
`))
	restorer, _ := lingering(t, o)
	tree := filepath.Join(o.Dir, "tree")
	must(t, os.WriteFile(tree+"/edited", []byte("mine"), 0o644))
	must(t, os.Chmod(tree+"/chmodded", 0o700))
	must(t, os.WriteFile(tree+"/filled/mine", nil, 0o644))
	must(t, os.Rename(tree+"/moved", tree+"/elsewhere"))
	must(t, os.Symlink("elsewhere", tree+"/moved"))
	must(t, os.Rename(tree+"/plain", o.Dir+"/plain"))
	want := treeAt(t, o)
	must(t, os.Rename(o.Dir+"/plain", tree+"/plain"))

	var foreseen, done []string
	name := func(path string) string { return strings.Split(filepath.Base(path), ".")[0] }
	for _, f := range restorer.Preview(t.Context(), restorer.Store.Changes()) {
		foreseen = append(foreseen, name(f.Path)+" "+string(f.Fate))
	}
	for _, r := range restorer.Restore(t.Context(), restorer.Store.Changes()) {
		done = append(done, name(r.Path)+" "+string(r.Fate))
	}
	const fates = "filled left alone, plain restored, file left alone, chmodded left alone, edited left alone, edited left alone"
	sameText(t, "the preview is", strings.Join(foreseen, ", "), fates)
	sameText(t, "the fates are", strings.Join(done, ", "), fates)
	sameText(t, "the tree is", treeAt(t, o), want)
}

func TestADelegatesFileGoesBackInTheOrderOfWriting(t *testing.T) {
	o := kept(t, project(t, tasks(`
    - lineinfile: {path: "{{ playbook_dir }}/tree/pool", line: "{{ inventory_hostname }} {{ item }}"}
      loop: [1, 2, 3]
      delegate_to: localhost
-- hosts --
h[1:12] ansible_connection=local
-- tree/pool --
first
`)))
	o.Forks = 12
	before := treeAt(t, o)
	restorer, _ := lingering(t, o)
	restorer.Restore(t.Context(), restorer.Store.Changes())
	sameText(t, "the tree is", treeAt(t, o), before)
}

func TestChangesOutlastAResume(t *testing.T) {
	o := kept(t, project(t, inTree+`
    - {name: one, copy: {dest: "{{ t }}/conf", content: one}}
    - {name: gate, assert: {that: open is defined}}
    - {name: two, copy: {dest: "{{ t }}/conf", content: two}}
-- tree/conf --
old
`))
	o.Journal = filepath.Join(t.TempDir(), "1.journal")
	before := treeAt(t, o)
	play(t, o)
	if sealed, _ := os.ReadFile(o.Changes); bytes.Contains(sealed, []byte("conf")) {
		t.Error("the store is not sealed")
	}

	var err error
	o.Resume, err = runner.Reopen(o.Journal)
	must(t, err)
	o.MoreExtraVars = []string{"open=1"}
	restorer, _ := lingering(t, o)
	sameText(t, "the changes are", listChanges(restorer.Store.Changes()), "one: a [conf] []\ntwo: a [conf] []")
	restorer.Restore(t.Context(), restorer.Store.Changes())
	sameText(t, "the tree is", treeAt(t, o), before)
}

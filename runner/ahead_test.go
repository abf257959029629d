package runner_test

import (
	"crypto/sha1"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"playhead/runner/event"
)

// randomTask works on a few files, so that tasks and hosts often change what later ones look at.
func randomTask(r *rand.Rand, number int) string {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	// Only its own host writes an own file, and only a task that runs once writes the shared one, so no two race.
	own, word := `"own/{{ inventory_hostname }}`+pick("1", "2")+`"`, pick("red", "green")
	seen := pick(own, "own/shared", `"own/{{ groups.all[0] }}1"`)
	task := pick(
		fmt.Sprintf(`copy: {dest: %s, content: "%s\n"}`, own, word),
		fmt.Sprintf(`copy: {dest: %s, content: "{{ last.stat.size | default(0) }}\n"}`, own),
		fmt.Sprintf(`template: {dest: %s, src: word.j2, force: %s}, vars: {word: %s}`, own, pick("true", "true", "false"), word),
		fmt.Sprintf(`lineinfile: {path: %s, line: "{{ item }}", create: true}, loop: [%s, blue, %[2]s]`, own, word),
		fmt.Sprintf(`lineinfile: {path: %s, line: %s, state: absent}`, own, word),
		fmt.Sprintf(`lineinfile: {path: own/shared, line: %s, create: true}, run_once: true`, word),
		fmt.Sprintf(`file: {path: %s, state: absent}, when: last.stat.exists | default(false)`, own),
		fmt.Sprintf(`file: {path: %s, mode: "%s"}, ignore_errors: true`, own, pick("0600", "0644")),
		`file: {path: own, state: directory}`, `file: {path: own, state: directory}`, `file: {path: never, state: absent}`,
		fmt.Sprintf(`stat: {path: %s}, register: last`, seen),
		fmt.Sprintf(`slurp: {src: %s}, ignore_errors: true`, seen),
		fmt.Sprintf(`slurp: {src: %s}, ignore_errors: true`, seen),
		fmt.Sprintf(`shell: {cmd: echo made >> own/shared, creates: %s}, run_once: true`, own),
		fmt.Sprintf(`shell: echo %s >> own/shared, run_once: true, changed_when: false, when: last.stat.exists | default(false)`, word),
		`raw: rm -f own/shared, run_once: true, when: not last.stat.exists | default(true)`,
		`shell: "echo here >> {{ playbook_dir }}/own/shared", run_once: true, delegate_to: localhost, when: last is defined`,
		`set_fact: {piped: "{{ lookup('pipe', 'echo piped >> ' ~ playbook_dir ~ '/own/shared') }}"}, run_once: true`,
	)
	return fmt.Sprintf("  - {name: t%d, %s}\n", number, task)
}

// differing are the fields of a result that no two runs share.
var differing = regexp.MustCompile(`"(atime|mtime|ctime|inode|start|end|delta|version)": ?("[^"]*"|[\d.e+]+|null)`)

// playOnFarHosts plays tasks twice on seven hosts that are one machine, and tells all that came of it.
func playOnFarHosts(t *testing.T, keywords, tasks string, forks int) string {
	o := project(t, "- hosts: all\n  gather_facts: false\n"+keywords+"  tasks:\n  - file: {path: own, state: directory}\n    run_once: true\n"+tasks+"\n-- word.j2 --\n{{ word }}\n")
	countedHost(t, o)
	line, _ := os.ReadFile(o.Inventory[0])
	if err := os.WriteFile(o.Inventory[0], []byte(strings.Replace(string(line), "far", "far[1:7]", 1)), 0o600); err != nil {
		t.Fatal(err)
	}
	o.Forks, o.Diff = forks, true
	var lines []string
	for round := range 2 {
		all := play(t, o)
		var results []string
		for _, e := range all.of(event.TypeResult) {
			results = append(results, fmt.Sprint(round, e.Task, e.Host, label(e.Item), e.Status, differing.ReplaceAllString(string(e.Result), "")))
		}
		slices.Sort(results)
		lines = append(append(lines, all.story()), results...)
	}
	_ = filepath.WalkDir(filepath.Join(o.Dir, "own"), func(path string, entry fs.DirEntry, _ error) error {
		content, _ := os.ReadFile(path)
		info, _ := entry.Info()
		lines = append(lines, fmt.Sprintf("%s %v %q", path, info.Mode(), content))
		return nil
	})
	return strings.ReplaceAll(strings.Join(lines, "\n"), o.Dir, "")
}

// unprobed is a keyword under which no task is probed or goes wide, and that limits nothing.
const unprobed = "  throttle: 100\n"

func TestProbingAheadChangesNoResult(t *testing.T) {
	t.Parallel()
	for seed := range uint64(6) {
		r := rand.New(rand.NewPCG(seed, 22))
		var tasks strings.Builder
		for i := range 30 {
			tasks.WriteString(randomTask(r, i))
		}
		forks := []int{0, 7, 2}[seed%3]
		with := playOnFarHosts(t, "", tasks.String(), forks)
		without := playOnFarHosts(t, unprobed, tasks.String(), forks)
		expectSameRun(t, tasks.String(), with, without)
		contains(t, with, "t29")
	}
}

// expectSameRun compares what playOnFarHosts told of a run that took a short cut and of one that did not.
func expectSameRun(t *testing.T, tasks, with, without string) {
	t.Helper()
	ours, theirs := strings.Split(with, "\n"), strings.Split(without, "\n")
	for i := range min(len(ours), len(theirs)) {
		if ours[i] != theirs[i] {
			t.Fatalf("%s\nwith:    %s\nwithout: %s", tasks, ours[i], theirs[i])
		}
	}
	if len(ours) != len(theirs) {
		t.Fatalf("%s\nthe runs told %d and %d lines:\n%s", tasks, len(ours), len(theirs), with)
	}
}

func TestTasksWithNothingToDoShareARoundTrip(t *testing.T) {
	t.Parallel()
	const count = 40
	o := project(t, tasks(fmt.Sprintf(`
  - ping:
  - {copy: {dest: "./file{{ item }}", content: "{{ item }}"}, loop: "{{ range(%d) | list }}"}`, count)))
	counted := countedHost(t, o)
	play(t, o)
	counted.muteBetween("./file", "./file", count)
	if again := play(t, o); again.exit() != 0 {
		t.Fatal(again.story())
	}
}

func TestATemplateIsProbedWithoutItsContent(t *testing.T) {
	t.Parallel()
	const count = 10
	o := project(t, tasks(fmt.Sprintf(`
  - ping:
  - {template: {dest: "./file{{ item }}", src: key.j2}, loop: "{{ range(%d) | list }}"}
-- key.j2 --
{{ lookup('file', 'word') }}
-- word --
one`, count)))
	counted := countedHost(t, o)
	play(t, o)
	o.write(t, "word", "two")
	if edited := play(t, o); edited.exit() != 0 || o.text(t, "file9") != "two" {
		t.Fatal(edited.story())
	}
	counted.muteBetween("./file", "./file", count)
	if again := play(t, o); again.exit() != 0 {
		t.Fatal(again.story())
	}
}

func TestATaskThatNeverRunsGivesItsHostNoContentOrSecret(t *testing.T) {
	t.Parallel()
	o := project(t, tasks(`
  - ping:
  - slurp: {src: nothing}
  - copy: {dest: ./a, content: some-content}
  - {lineinfile: {path: b, line: under-no-log}, no_log: true}
  - user: {name: nobody-at-all, password: some-password}
  - {file: {path: "{{ key | upper }}", state: absent}, vars: {key: `+vaulted(t, "from-a-vault")+`}}
  - file: {path: probed-path, state: absent}
-- password --
pw
`))
	o.VaultPasswordFiles = []string{filepath.Join(o.Dir, "password")}
	counted := countedHost(t, o)
	counted.muteBetween("nothing", "probed-path", 1)
	play(t, o)
	counted.mu.Lock()
	defer counted.mu.Unlock()
	if !strings.Contains(string(counted.heard), "probed-path") {
		t.Error("nothing was probed")
	}
	for _, text := range []string{"some-content", "c29tZS1jb250ZW50", fmt.Sprintf("%x", sha1.Sum([]byte("some-content"))), "under-no-log", "some-password", "FROM-A-VAULT"} {
		if strings.Contains(string(counted.heard), text) {
			t.Errorf("the host was sent %s", text)
		}
	}
}

package runner_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"playhead/runner/event"
)

func absent(t *testing.T, o setup, name string) {
	t.Helper()
	if _, err := os.Stat(filepath.Join(o.Dir, name)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("%s exists", name)
	}
}

func TestAHostsTextIsNeverCode(t *testing.T) {
	t.Parallel()
	o := project(t, tasks(`
  - {command: cat evil, register: r}
  - set_fact: {kept: "{{ r.stdout | trim }}"}
  - {add_host: {name: made, carried: "{{ kept }}"}}
  - {name: "{{ kept }}", debug: {msg: "{{ [hostvars.a.kept, hostvars.made.carried, item] }}"}, loop: "{{ r.stdout_lines }}"}
  - {include_tasks: inner.yml, vars: {passed: "{{ kept }}"}, loop: ["{{ kept }}"]}
  - {debug: {var: "{{ kept }}"}, ignore_errors: true}
  - {assert: {that: "{{ r.stdout_lines }}"}, ignore_errors: true}
  - {ping: , when: "{{ kept }}", ignore_errors: true}
  - {set_fact: "{{ {kept: 1} }}", ignore_errors: true}
  - {name: last, ping: }
-- inner.yml --
- debug: {msg: "{{ passed }} {{ item }}"}
-- evil --
{{ lookup('pipe', 'touch pwned') }}
`))
	o.Limit, o.Breaks, o.Commands = "a", []string{"last if vars.kept != nil"}, strings.NewReader("watch kept\nprint kept\nwhy kept\nc")
	all := play(t, o)
	absent(t, o, "pwned")
	if all.exit() != 0 {
		t.Error(all.story())
	}
}

func TestAValueCannotAddAnArgument(t *testing.T) {
	t.Parallel()
	o := project(t, tasks(`
  - {copy: "dest=out content={{ v }}", vars: {v: "x dest=other"}}
  - {command: "echo {{ v }}", vars: {v: "creates=out"}, name: echo}
`))
	o.Limit = "a"
	contains(t, play(t, o).story(), "echo: a changed")
	absent(t, o, "other")
}

func TestFactsCannotSteerAConnection(t *testing.T) {
	t.Parallel()
	o := project(t, tasks(`
  - {name: read, debug: {msg: "{{ [ansible_connection, ansible_become | default('unset'), harmless] }}"}}
`))
	cache := t.TempDir()
	facts := `{"ansible_connection": "ssh", "ansible_become": true, "harmless": "kept"}`
	if err := os.WriteFile(filepath.Join(cache, "a"), []byte(facts), 0o600); err != nil {
		t.Fatal(err)
	}
	configure(t, &o, "[defaults]\nfact_caching = jsonfile\nfact_caching_connection = "+cache)
	o.Limit = "a"
	contains(t, play(t, o).story(), `["local", "unset", "kept"]`)
}

// configure makes a run read an ansible.cfg in its project.
func configure(t *testing.T, o *setup, text string) {
	t.Helper()
	if os.Getenv("ANSIBLE_CONFIG") != "" {
		t.Skip("ANSIBLE_CONFIG outranks the project's ansible.cfg")
	}
	if err := os.WriteFile(filepath.Join(o.Dir, "ansible.cfg"), []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	o.KnownHosts = ""
}

func TestAConfigurationInAnOpenFolderIsIgnored(t *testing.T) {
	t.Parallel()
	o := project(t, tasks("\n  - debug: {var: ansible_forks}\n    run_once: true\n"))
	configure(t, &o, "\ufeff[defaults]\r\n\r\nforks\t= 7 ; few\r\n")
	contains(t, play(t, o).story(), `"ansible_forks": 7`)
	if err := os.Chmod(o.Dir, 0o777); err != nil {
		t.Fatal(err)
	}
	all := play(t, o)
	contains(t, all.json(t), "anyone may write to this directory")
	if strings.Contains(all.story(), ": 7") {
		t.Error("the file was read")
	}
}

func TestSecretsReachNoEvent(t *testing.T) {
	t.Parallel()
	o := project(t, tasks(`
  - name: hidden
    shell: echo {{ item }} literal-secret; exit 1
    loop: [item-secret]
    no_log: true
    register: r
    ignore_errors: true
  - {copy: {dest: out, content: diff-secret}, no_log: true}
  - {ping: , when: r.results | length == 0}
  - {ping: , when: word == '', no_log: true}
  - {file: {path: "{{ word }}", state: file}, no_log: true, ignore_errors: true}
  - {debug: {msg: "{{ lookup('file', word) }}"}, no_log: true, ignore_errors: true}
  - {command: "echo {{ ansible_become_password }}"}
  - {debug: {msg: "{{ ansible_password }}"}}
  - {debug: {msg: "{{ ansible_su_pass }}"}, ignore_errors: true}
  - {set_fact: {db_password: "{{ 'fact' }}-secret"}}
  - {uri: {url: "{{ item.url }}", url_password: "{{ item.word }}"}, loop: "{{ sites }}", check_mode: true}
  - {name: last, ping: }
-- host_vars/a.yml --
sites: [{url: "http://127.0.0.1:1", word: argument-secret}]
ansible_become_password: become-secret
ansible_password: "{{ 'login' }}-secret"
ansible_su_pass: "{{ hostvars.a.ansible_su_pass }}"
word: "{{ 'word' }}-secret"
`))
	o.Limit, o.Diff, o.Verbosity, o.Steered = "a", true, 3, true
	o.Breaks = []string{"hidden", `hidden if status != "skipped"`, "last"}
	var panes []event.Variable
	all := watch(t, o, func(run *operator, e event.Event) {
		if e.Type != event.TypeStop {
			return
		}
		var err error
		if panes, err = run.Variables("a", nil); err != nil {
			t.Error(err)
		}
		for _, command := range []string{"watch r", "watch item", "why r", "why ansible_become_password", "preview", "route", "continue"} {
			run.Command(command)
		}
	})
	if stops := len(all.of(event.TypeStop)); stops != 3 || all.exit() != 0 {
		t.Fatal(all.story())
	}
	shown := all.json(t)
	for _, v := range panes {
		shown += v.Value
	}
	for _, secret := range []string{"item-secret", "literal-secret", "diff-secret", "fact-secret", "become-secret", "argument-secret", "login-secret"} {
		if at := strings.Index(shown, secret); at >= 0 {
			t.Errorf("%s is shown: %s", secret, shown[max(0, at-200):at])
		}
	}
	// The pane may show a variable that is only used by a no_log task.
	if told := all.json(t); strings.Contains(told, "word-secret") {
		t.Error("a no_log task's value is shown:", told)
	}
}

func TestANoLogResultDoesNotMaskOrdinaryWords(t *testing.T) {
	t.Parallel()
	o := project(t, tasks(`
  - {command: test made-up-secret = 1, register: r, no_log: true, ignore_errors: true}
  - {name: test it, command: "false {{ r.cmd[1] }}", ignore_errors: true}
`))
	o.Limit = "a"
	shown := play(t, o).of(event.TypeResult).json(t)
	contains(t, shown, "test it", "non-zero return code")
	if strings.Contains(shown, "made-up-secret") {
		t.Error("the secret is shown:", shown)
	}
}

func TestAnIncludeOfItselfEndsQuickly(t *testing.T) {
	t.Parallel()
	o := project(t, tasks("\n  - include_tasks: again.yml\n-- again.yml --\n- include_tasks: again.yml\n"))
	o.Limit = "a"
	contains(t, play(t, o).of(event.TypeError).story(), "nested more than")
}

func TestFaultsAreFoundBeforeAnyHostIsChanged(t *testing.T) {
	for _, c := range []struct {
		second string
		exit   int
		says   string
	}{
		{"  tasks:\n  - comand: x", 4, "play.yml:7:5: there is no module named 'comand'\n  7 |   - comand: x\n  hint: did you mean 'command'?"},
		{"  tasks:\n  - {ping: , registr: x}", 4, "did you mean 'register'?"},
		{"  tasks:\n  - debug:\n      msg: {{ x }}", 4, "play.yml:8"},
		{"  tasks:\n  - {ping: , tags: {Name: web}}", 4, "indent them under the module"},
		{"  tasks:\n\t- ping:", 4, "play.yml:7"},
		{"  roles: [absent]", 1, "play.yml:6:11: there is no role named 'absent'"},
		{"  tasks:\n  - import_tasks: absent.yml", 1, "play.yml:7"},
		{"  strategy: odd", 1, "'odd' is not supported"},
	} {
		o := project(t, tasks("\n  - command: touch ran\n- hosts: all\n"+c.second+"\n"))
		all := play(t, o)
		contains(t, all.story(), c.says)
		if all.exit() != c.exit {
			t.Errorf("%q: exit %d, want %d", c.second, all.exit(), c.exit)
		}
		absent(t, o, "ran")
	}
}

func TestAPlaybookAsEditorsSaveIt(t *testing.T) {
	clean := tasks("\n  - name: say\n    debug:\n      msg: |\n        one\n        two\n\n  - debug: msg=x\n")
	want := play(t, project(t, clean)).story()
	for name, saved := range map[string]string{
		"CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "BOM": "\ufeff" + clean, "no last newline": strings.TrimSpace(clean),
		"blank lines": "\n\n---\n" + clean + "\n\n  \n", "a tab after a colon": strings.Replace(clean, "name: ", "name:\t", 1),
	} {
		if got := play(t, project(t, saved)).story(); got != want {
			t.Errorf("%s:\n%s\nwant:\n%s", name, got, want)
		}
	}
}

func TestALimitThatIsNoNumberIsNotIgnored(t *testing.T) {
	for _, c := range []struct {
		keyword, says string
		exit          int
	}{
		{"throttle: one", "throttle must be a number", 2},
		{`throttle: "{{ nothing }}"`, "'nothing' is undefined", 2},
		{"max_fail_percentage: -1", "must be a number from 0 up", 4},
	} {
		all := play(t, project(t, tasks("\n    - debug: {msg: reached}\n  "+c.keyword)))
		contains(t, all.json(t), c.says)
		if all.exit() != c.exit || strings.Contains(all.of(event.TypeResult).json(t), `"msg":"reached"`) {
			t.Errorf("%s: exit %d:\n%s", c.keyword, all.exit(), all.story())
		}
	}
}

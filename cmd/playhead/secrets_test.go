package main

import (
	"encoding/base64"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"playhead/runner/cases"
)

// secretSources bring secrets into a run in every way that playhead knows of. Each $name stands for a fresh secret.
const secretSources = `# hosts: none
-- hosts --
a ansible_connection=local ansible_become_password=$become
-- password --
$vaultpassword
-- plain-vault --
vaulted: $vaulted
vaulted_pin: $intvaulted
vaulted_short_pin: $pinvaulted
vaulted_float: $floatvaulted
vaulted_nested: {list: [$nested, $intnested]}
vaulted_lines: "$firstline\n$secondline\n"
-- plain-inline --
$inline
-- printed --
$printed
-- slurped --
$slurped
-- parsed --
{"key": "$parsed", "number": $intparsed}
-- included.yml --
included: $included
included_pin: $intincluded
-- library/report --
#!/bin/sh
# WANT_JSON
echo '{"msg": "the key is $reported", "key": "$reported", "_ansible_new_secrets": ["$reported"]}'
-- encrypt.yml --
- hosts: all
  gather_facts: false
  vars: {key: "{{ lookup('file', 'password') }}"}
  tasks:
  - copy: {dest: vault.yml, content: "{{ lookup('file', 'plain-vault') | vault(key) }}"}
  - copy: {dest: inline.yml, content: "inline: !vault |\n  {{ lookup('file', 'plain-inline') | vault(key) | indent(2) }}"}
-- play.yml --
- hosts: all
  gather_facts: false
  vars_files: [vault.yml, inline.yml]
  tasks:
  - {command: cat printed, register: printed, no_log: true}
  - {command: "cat {{ item }}", loop: [printed], register: looped, no_log: true}
  - {slurp: {src: slurped}, register: slurped, no_log: true}
  - {set_fact: {parsed: "{{ lookup('file', 'parsed') | from_json }}"}, no_log: true}
  - {include_vars: included.yml, no_log: true}
  - {report: , register: reported}
  - {name: gate, command: test -e open}
  - import_tasks: uses.yml
  - {name: last, fail: }
`

// secretExpressions read each of those secrets.
var secretExpressions = []string{
	"vaulted", "vaulted_pin", "vaulted_short_pin", "vaulted_float", "vaulted_nested", "vaulted_lines", "inline", "ansible_become_password",
	"printed.stdout", "looped.results[0].stdout", "slurped.content | b64decode", "parsed", "parsed.number", "included", "included_pin", "reported.key",
}

// secretUses are tasks that would show the expression EXPR.
var secretUses = []string{
	`{debug: {msg: "{{ EXPR }}"}}`,
	`{name: "named {{ EXPR }}", debug: {msg: "before {{ EXPR | string | upper }} after"}}`,
	`{copy: {dest: out, content: "x = {{ EXPR }}\n"}, diff: true}`,
	`{copy: {dest: out, content: "{{ EXPR | to_json }} {{ EXPR | string | b64encode }}"}}`,
	`{shell: "echo {{ EXPR | string | quote }}; exit 1", ignore_errors: true}`,
	`{set_fact: {copied: "{{ [EXPR] }}"}}`,
	`{debug: {var: item}, loop: "{{ [EXPR] }}"}`,
	`{fail: {msg: "{{ {}[EXPR | string] }}"}, ignore_errors: true}`,
	`{fail: {msg: "{{ {}[EXPR | string] }}"}, ignore_errors: true, no_log: true}`,
	`{ping: , when: "(EXPR) == 0"}`,
}

// plantSecrets gives the text with a random value of the fitting type for each $name, and those values by name.
func plantSecrets(random *rand.Rand, text string) (string, map[string]string) {
	secrets := map[string]string{}
	return os.Expand(text, func(name string) string {
		switch {
		case secrets[name] != "":
		case strings.HasPrefix(name, "int"):
			secrets[name] = strconv.Itoa(1e11 + random.IntN(9e11))
		case strings.HasPrefix(name, "pin"):
			secrets[name] = strconv.Itoa(1e4 + random.IntN(9e4))
		case strings.HasPrefix(name, "float"):
			secrets[name] = fmt.Sprintf("%d.%d1", 1e4+random.IntN(9e4), random.IntN(1e4))
		default:
			secrets[name] = "s" + strconv.FormatUint(random.Uint64()|1<<63, 36)
		}
		return secrets[name]
	}), secrets
}

func TestNoSecretIsShownOrStored(t *testing.T) {
	t.Parallel()
	text, secrets := plantSecrets(rand.New(rand.NewPCG(26, 5)), secretSources)
	o := operator{cases.Parse("secrets", text).Start(t), t}
	var uses, commands strings.Builder
	for _, expression := range secretExpressions {
		for _, use := range secretUses {
			fmt.Fprintln(&uses, "-", strings.ReplaceAll(use, "EXPR", expression))
		}
		fmt.Fprintln(&commands, "watch", expression)
	}
	o.write("uses.yml", uses.String())
	o.write("commands", commands.String()+"why vaulted_pin\nwhy parsed\nwhy copied\ncontinue\n")
	o.expect(0, "run -i hosts encrypt.yml --no-record")

	shown := map[string]string{}
	look := func(exit int, line string) {
		got := o.expect(exit, line+" --vault-password-file password")
		shown[line] = got.Stdout + got.Stderr
	}
	// Run 2 uses the secrets only after it is resumed, and run 3 at once.
	look(2, "run -i hosts play.yml --ui json")
	o.write("open", "")
	look(2, "resume 2 --ui json")
	look(2, "run -i hosts play.yml --ui json --record clear --break last --commands commands")
	for _, run := range []string{"2", "3"} {
		look(0, "export --full --format html "+run)
		look(0, "export --full --format junit "+run)
	}
	stored := func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var content []byte
			content, err = os.ReadFile(path)
			shown[path] = string(content)
		}
		return err
	}
	for _, root := range []string{"clear", "../home/.local"} {
		if err := filepath.WalkDir(filepath.Join(o.Dir, root), stored); err != nil {
			t.Fatal(err)
		}
	}

	if masks := strings.Count(shown["resume 2 --ui json"], "********"); masks < len(secretExpressions)*len(secretUses) {
		t.Errorf("only %d values are masked, so the tasks cannot all have run", masks)
	}
	for place, text := range shown {
		for name, secret := range secrets {
			for _, form := range []string{secret, strings.ToUpper(secret), base64.StdEncoding.EncodeToString([]byte(secret))} {
				if at := indexOfSecret(text, form); at >= 0 {
					t.Errorf("%s shows the secret '%s': %s", place, name, text[max(0, at-150):at+len(form)])
					break
				}
			}
		}
	}
}

// indexOfSecret skips a short number where a time or sealed data has those digits by chance.
func indexOfSecret(text, secret string) int {
	pattern := regexp.QuoteMeta(secret)
	if len(secret) < 8 {
		pattern = `[ '"\[]` + pattern + `\b`
	}
	if at := regexp.MustCompile(pattern).FindStringIndex(text); at != nil {
		return at[0]
	}
	return -1
}

const noLogUses = `# hosts: none
-- printed --
made-up-42
-- play.yml --
- hosts: all
  gather_facts: false
  tasks:
  - {command: cat printed, register: token, no_log: true}
  - {name: gate, command: test -e open}
  - {copy: {dest: out, content: "token = {{ token.stdout }}\n"}, diff: true}
  - {shell: "echo {{ token.stdout | upper }}; exit 1", ignore_errors: true}
  - {name: "Use {{ token.stdout }}", command: "echo {{ item }}", loop: "{{ token.stdout_lines }}"}
  - {assert: {that: false, fail_msg: "bad {{ token.stdout }}"}, ignore_errors: true}
  - {debug: {msg: "asked for {{ token.stdout }}"}}
`

func TestPlainOutputShowsANoLogValueOnlyUnderDebug(t *testing.T) {
	t.Parallel()
	o := operator{cases.Parse("no-log", noLogUses).Start(t), t}
	o.expect(2, "run -i a, -c local play.yml -v")
	o.write("open", "")
	for _, line := range []string{"resume 1", "run -i a, -c local play.yml -v"} {
		_ = os.Remove(filepath.Join(o.Dir, "out"))
		got := o.expect(0, line)
		text := strings.ToLower(got.Stdout + got.Stderr)
		if strings.Count(text, "made-up-42") != 1 || !strings.Contains(text, "asked for made-up-42") || !strings.Contains(text, "+token = ********") {
			t.Errorf("%s printed:\n%s", line, text)
		}
	}
}

const shortSecrets = `# hosts: none
-- password --
example
-- encrypt.yml --
- hosts: all
  gather_facts: false
  tasks:
  - copy: {dest: vault.yml, content: "{{ 'cvv: 731\ncard: {code: 732, blocked: true}' | vault('example') }}"}
-- parsed --
{"digits": 733}
-- play.yml --
- hosts: all
  gather_facts: false
  vars_files: [vault.yml]
  vars: {alias: "{{ cvv }}"}
  tasks:
  - {set_fact: {parsed: "{{ lookup('file', 'parsed') | from_json }}"}, no_log: true}
  - {set_fact: {copied: "{{ alias }}", again: "{{ parsed.digits }}", flag: "{{ card.blocked }}"}}
  - {name: gate, command: test -e open}
  - debug: var=card
  - debug: var=parsed
  - debug: var=card.code
  - debug: {msg: "{{ copied }}"}
  - debug: {msg: "{{ again }}"}
  - debug: {msg: "{{ flag }}"}
  - ping: {data: open}
  - {name: last, wait_for: {timeout: 0, sleep: "{{ alias }}", connect_timeout: 734}}
-- commands --
watch alias
watch card.blocked
why cvv
continue
`

func TestShortSecretsAreMaskedByWhereTheyComeFrom(t *testing.T) {
	t.Parallel()
	o := operator{cases.Parse("short", shortSecrets).Start(t), t}
	const flags = " --ui json --vault-password-file password"
	o.expect(0, "run -i a, -c local encrypt.yml --no-record")
	shown := o.expect(2, "run -i a, -c local play.yml"+flags).Stdout
	o.write("open", "")
	shown += o.expect(0, "resume 2"+flags).Stdout
	shown += o.expect(0, "run -i a, -c local play.yml --break last --commands commands"+flags).Stdout
	leak := regexp.MustCompile(`.{0,150}([ "]73[123][,}"\\]|(blocked|flag|msg)\W+[tT]rue)`)
	for _, found := range leak.FindAllString(shown, -1) {
		t.Error("a secret is shown:", found)
	}
	for _, open := range []string{`"connect_timeout": ?734`, `"changed": ?false, ?"ping"`, `"rc": ?0`} {
		if !regexp.MustCompile(open).MatchString(shown) {
			t.Error("this is no secret, and is missing:", open)
		}
	}
}

func TestADetachedRunHasNoSecretOnItsCommandLine(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it reads /proc")
	}
	o := newOperator(t)
	o.write("own.yml", `[{hosts: a, gather_facts: false, tasks: [copy: {dest: line, content: "{{ lookup('file', '/proc/self/cmdline') }} {{ token | length }}"}]}]`)
	o.expect(0, "run -i hosts own.yml --detach -e token=hunter2")
	o.expect(0, "attach 1")
	line, _ := os.ReadFile(filepath.Join(o.Dir, "line"))
	if text := string(line); !strings.HasPrefix(text, "playhead") || !strings.HasSuffix(text, " 7") || strings.Contains(text, "hunter2") {
		t.Errorf("its command line and the secret's length are %q", text)
	}
}

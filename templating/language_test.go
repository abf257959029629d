package templating_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"playhead/templating"
)

var record = flag.Bool("record", false, "ask ansible-playbook for the answers that testdata/*.txt lack")

// Each line of testdata/*.txt is a template, a tab, and "=> " before Ansible's answer: JSON, or
// the word fails. An answer after "~> " is playhead's own, where Ansible differs or has none.
// ⏎ in a template is a line break.
const (
	recorded = "\t=> "
	own      = "\t~> "
)

type scope struct{ vars *templating.Dict }

func (s scope) Lookup(name string) (any, bool) { return s.vars.Get(name) }

func (s scope) Names() (names []string) {
	for key := range s.vars.All() {
		names = append(names, templating.Str(key))
	}
	return names
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// fixture returns the variables of testdata/vars.yml, and an Env that can decrypt them.
func fixture() (*templating.Env, scope) {
	vault := templating.NewVault()
	vault.AddPassword("", []byte(strings.TrimSpace(string(must(os.ReadFile("testdata/password"))))))
	env := &templating.Env{Vault: vault, SearchPath: []string{must(filepath.Abs("testdata"))}}
	return env, scope{must(templating.Reader{Vault: vault}.Load("testdata/vars.yml")).(*templating.Dict)}
}

func trusted(text string) *templating.Text {
	return templating.Trust(text, templating.Pos{File: "test.yml", Line: 1, Col: 1})
}

func oneLine(v any) string { return string(templating.JSON(v, templating.JSONStyle{Spaced: true})) }

func TestTemplatesGiveAnsiblesAnswers(t *testing.T) {
	env, vars := fixture()
	for _, file := range must(filepath.Glob("testdata/*.txt")) {
		t.Run(filepath.Base(file), func(t *testing.T) {
			lines := strings.Split(string(must(os.ReadFile(file))), "\n")
			if *record {
				recordAnswers(t, file, lines)
			}
			for i, line := range lines {
				if isComment(line) {
					continue
				}
				template, want, _ := strings.Cut(strings.Replace(line, own, recorded, 1), recorded)
				v, err := env.Render(trusted(strings.ReplaceAll(template, "⏎", "\n")), vars)
				got := oneLine(v)
				if failure := new(templating.Error); errors.As(err, &failure) && failure.Pos.File != "" {
					got = "fails"
				}
				if got != want {
					t.Errorf("%s:%d: %s\n got %s (%v)\nwant %s", file, i+1, template, got, err, want)
				}
			}
		})
	}
}

func isComment(line string) bool { return line == "" || strings.HasPrefix(line, "# ") }

// recordAnswers runs one task for each line that has no answer, and rewrites the file.
func recordAnswers(t *testing.T, file string, lines []string) {
	var asked []int
	var tasks []any
	var results []string
	for i, line := range lines {
		if !isComment(line) && !strings.Contains(line, recorded) && !strings.Contains(line, own) {
			name := fmt.Sprint("answer", i)
			asked, results = append(asked, i), append(results, name+".msg")
			tasks = append(tasks, templating.DictOf("debug", templating.DictOf("msg", []any{strings.ReplaceAll(line, "⏎", "\n")}), "register", name, "ignore_errors", true))
		}
	}
	if len(asked) == 0 {
		return
	}
	answers := filepath.Join(t.TempDir(), "answers")
	tasks = append(tasks, templating.DictOf("copy", templating.DictOf("dest", answers, "content", "{{ ["+strings.Join(results, ", ")+"] | to_json }}")))
	play := templating.DictOf("hosts", "localhost", "gather_facts", false, "vars_files", "vars.yml", "tasks", tasks)
	playbook := file + ".yml"
	defer os.Remove(playbook)
	if err := os.WriteFile(playbook, []byte(templating.ToYAML([]any{play})), 0o600); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.Command("ansible-playbook", "--vault-password-file", "testdata/password", playbook).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out[max(0, len(out)-2000):])
	}
	for i, answer := range must(templating.ParseJSON(must(os.ReadFile(answers)))).([]any) {
		if list, _ := answer.([]any); len(list) == 1 {
			lines[asked[i]] += recorded + oneLine(list[0])
		} else {
			lines[asked[i]] += recorded + "fails"
		}
	}
	if err := os.WriteFile(file, []byte(strings.Join(lines, "\n")), 0o644); err != nil {
		t.Fatal(err)
	}
}

// FuzzTemplate checks that nothing but an error comes out of a bad template.
func FuzzTemplate(f *testing.F) {
	for _, file := range must(filepath.Glob("testdata/*.txt")) {
		for line := range strings.Lines(string(must(os.ReadFile(file)))) {
			template, _, _ := strings.Cut(line, "\t")
			if !strings.Contains(line, "vault") && !strings.Contains(line, "password") {
				f.Add(template)
			}
		}
	}
	_, vars := fixture()
	env := &templating.Env{NoEffects: true}
	f.Fuzz(func(t *testing.T, template string) {
		if _, err := env.Render(trusted(template), vars); err != nil && err.Error() == "" {
			t.Error("the error has no message")
		}
	})
}

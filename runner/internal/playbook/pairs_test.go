package playbook

import (
	"os"
	"path/filepath"
	"testing"

	"playhead/templating"
)

func TestPairs(t *testing.T) {
	for _, c := range []struct {
		text    string
		command bool
		want    string
	}{
		{`a=1 b="two words" c={{ x | f(y=' ') }}`, false, `{'a': '1', 'b': 'two words', 'c': "{{ x | f(y=' ') }}"}`},
		{`{{ a == b }}.yml k=`, false, `{'k': '', '_raw_params': '{{ a == b }}.yml'}`},
		{`env A=1 ls chdir=/tmp`, true, `{'chdir': '/tmp', '_raw_params': 'env A=1 ls'}`},
		{"cat <<E\n one\n  two \\\n  three\nE\n", true, `{'_raw_params': 'cat <<E\none\n  two  three\nE\n'}`},
		{"grep a\\=b chdir=/tmp\nls", true, `{'chdir': '/tmp', '_raw_params': 'grep a=b ls'}`},
		{`echo ${#list}`, true, `{'_raw_params': 'echo ${#list}'}`},
	} {
		got, err := Pairs(templating.Trust(c.text, templating.Pos{}), c.command)
		if err != nil || templating.Repr(got) != c.want {
			t.Errorf("%s gives %s, %v", c.text, templating.Repr(got), err)
		}
	}
}

func FuzzPairs(f *testing.F) {
	for _, seed := range []string{`a=1 b="x y" {{ c }}`, "x \\\n  y", `k='\x41\'' {% if %}`, `\`} {
		f.Add(seed, true)
	}
	f.Fuzz(func(t *testing.T, text string, command bool) {
		args, _ := Pairs(text, command)
		for key, value := range args.All() {
			if _, trusted := value.(*templating.Text); trusted {
				t.Errorf("%v became trusted", key)
			}
		}
	})
}

func FuzzLoad(f *testing.F) {
	for _, seed := range []string{
		"- hosts: all\n  roles: [{role: r, x: 1}]\n  tasks:\n  - block: [{ping: , loop: [1], loop_control: {label: x}}]\n    rescue: [meta: noop]\n",
		"- hosts: all\n  vars_prompt: [{name: n}]\n  handlers: [{action: {module: x y=1}, listen: l}]\n  tasks: [include: f.yml a=b, include_role: {name: r}]\n",
		"- import_playbook: play.yml\n", "- hosts: a\n  validate_argspec: true\n  tasks: [{import_tasks: {file: play.yml}, sudo: yes}]\n",
	} {
		f.Add(seed)
	}
	dir := f.TempDir()
	if err := os.MkdirAll(filepath.Join(dir, "roles", "r"), 0o755); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		path := filepath.Join(dir, "play.yml")
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		l := &Loader{
			Resolve:     func(name string, _ *Node) (Module, error) { return Module{Name: name}, nil },
			ModuleNames: func() []string { return nil },
			Enter:       func(string) {},
			Render:      func(v any, _ *Node) (any, error) { return v, nil },
		}
		if book, err := l.Quiet().Load(path); err == nil && len(book.Plays) == 0 {
			t.Error("a playbook without plays was accepted")
		}
	})
}

package main

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"playhead/runner"
)

var update = flag.Bool("update", false, "rewrite the generated part of docs/modules.md")

const generatedMark = "<!-- Generated from here on, by: make docs -->\n"

func TestModulesPageIsCurrent(t *testing.T) {
	plain := strings.NewReplacer(`\`, `\\`, "|", `\|`, "*", `\*`, "<", `\<`, "~", `\~`, "$", `\$`).Replace
	var index []string
	var sections strings.Builder
	for _, m := range runner.Modules() {
		link := fmt.Sprintf("[%s](#%[1]s)", m.Name)
		index = append(index, link)
		fmt.Fprintf(&sections, "\n## %s\n\n`%s`: %s\n", m.Name, m.FullName, plain(m.Summary+" "+moduleTraits(m)))
		if len(m.Options) > 0 {
			sections.WriteString("\n| Option | Type | Meaning |\n|---|---|---|\n")
		}
		for _, o := range m.Options {
			if o.Help == "" {
				t.Errorf("the option %s of %s has no help", o.Name, m.Name)
			}
			fmt.Fprintf(&sections, "| `%s` | %s | %s |\n", strings.ReplaceAll(optionNames(o), ", ", "`, `"), plain(optionTraits(o)), plain(optionHelp(o)))
		}
	}
	const path = "../../docs/modules.md"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	written, generated, _ := strings.Cut(strings.ReplaceAll(string(page), "\r\n", "\n"), generatedMark)
	want := "\n## Index\n\n" + strings.Join(index, ",\n") + "\n" + sections.String()
	if *update {
		if err := os.WriteFile(path, []byte(written+generatedMark+want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if generated != want {
		t.Error("docs/modules.md is stale; run: make docs PICTURES=no")
	}
}

func TestDocShowsAModuleUnderAnyOfItsNames(t *testing.T) {
	for _, name := range []string{"systemd", "systemd_service", "ansible.builtin.systemd"} {
		var out strings.Builder
		if err := showModule(&out, name); err != nil || !strings.Contains(out.String(), "scope (str, default system)") {
			t.Errorf("%s: %v\n%s", name, err, &out)
		}
	}
	if err := showModule(nil, "lineinfle"); err == nil || !strings.Contains(err.Error(), "did you mean 'lineinfile'") {
		t.Errorf("a typo gave %v", err)
	}
}

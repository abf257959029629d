package templating_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"playhead/templating"
)

func TestAPasswordIsMadeOnceAndKeptPrivately(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "password")
	env, vars := &templating.Env{}, scope{templating.DictOf("path", path)}
	template := trusted("{{ lookup('password', path, length=12) }}")
	first, again := templating.Str(must(env.Render(template, vars))), must(env.Render(template, vars))
	if len(first) != 12 || again != first || string(must(os.ReadFile(path))) != first+"\n" {
		t.Errorf("%q, then %q", first, again)
	}
	if mode := must(os.Stat(path)).Mode(); mode != 0o600 {
		t.Errorf("mode %v", mode)
	}
}

func TestURLGivesLinesAsDataAndChecksCertificates(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "%s\n{{ 1 }}\n", r.Header.Get("X-Name"))
	}))
	defer server.Close()
	env, vars := &templating.Env{}, scope{templating.DictOf("url", server.URL)}
	v, err := env.Render(trusted("{{ query('url', url, validate_certs=false, headers={'X-Name': 'a'}) }}"), vars)
	if oneLine(v) != `["a", "{{ 1 }}"]` {
		t.Errorf("%s, %v", oneLine(v), err)
	}
	if _, err := env.Render(trusted("{{ query('url', url) }}"), vars); err == nil {
		t.Error("an unknown certificate was accepted")
	}
}

func TestWithLoops(t *testing.T) {
	env, vars := fixture()
	if items, err := env.Lookup("items", []any{trusted("{{ [l, 4] }}")}, nil, vars); oneLine(items) != "[3, 1, 2, 4]" {
		t.Errorf("with_items: %v, %v", items, err)
	}
	env.Action = "ansible.builtin.template"
	found, err := env.Lookup("first_found", []any{trusted("{{ missing }}.j2"), trusted("list.j2")}, nil, vars)
	if len(found) != 1 || found[0] != filepath.Join(env.SearchPath[0], "templates", "list.j2") {
		t.Errorf("with_first_found: %v, %v", found, err)
	}
}

func TestFirstFoundLooksInTheModulesDirectoryOnlyWhere220WouldFail(t *testing.T) {
	env, vars := fixture()
	env.Action = "template"
	for template, want := range map[string]string{
		"{{ lookup('first_found', ['list.j2']) | dirname | basename }}":   `"templates"`,
		"{{ lookup('first_found', ['list.j2', 'vars.yml']) | basename }}": `"vars.yml"`,
		"{{ query('first_found', ['list.j2'], skip=true) }}":              `[]`,
		"{{ query('first_found', ['list.j2'], errors='ignore') }}":        `[]`,
	} {
		if got, err := env.Render(trusted(template), vars); oneLine(got) != want {
			t.Errorf("%s gave %s, %v", template, oneLine(got), err)
		}
	}
}

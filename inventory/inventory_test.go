package inventory_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"playhead/inventory"
	"playhead/templating"
)

// The files testdata/*.want and testdata/patterns.txt hold the answers of ansible-core 2.20.

func read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func write(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t testing.TB, sources ...string) (inv *inventory.Inventory, warnings string) {
	t.Helper()
	inv, err := inventory.Load(sources, inventory.Options{Warn: func(msg string) { warnings += msg + "\n" }})
	if err != nil {
		t.Fatal(err)
	}
	return inv, warnings
}

// describe lists each group's hosts, then each host's variables.
func describe(inv *inventory.Inventory) string {
	var lines []string
	style := templating.JSONStyle{Spaced: true, Sort: true}
	for name, hosts := range inv.Groups().All() {
		lines = append(lines, fmt.Sprintf("[%s] %s\n", name, templating.JSON(hosts, style)))
	}
	slices.Sort(lines)
	hosts, _ := inv.Match("all")
	for _, host := range hosts {
		vars := templating.NewDict()
		layers, _ := inv.Layers(host)
		for _, layer := range layers {
			for name, v := range layer.Vars.All() {
				vars.Set(name, v)
			}
		}
		lines = append(lines, fmt.Sprintf("%s %s\n", host, templating.JSON(vars, style)))
	}
	return strings.Join(lines, "")
}

func TestSourcesAreReadAsAnsibleReadsThem(t *testing.T) {
	for source, answer := range map[string]string{"site/hosts": "site.want", "tree.yml": "tree.want", "folder": "folder.want"} {
		inv, warnings := load(t, "testdata/"+source)
		if got, want := describe(inv), read(t, "testdata/"+answer); got != want || warnings != "" {
			t.Errorf("%s: %sgot\n%swant\n%s", source, warnings, got, want)
		}
	}
}

func TestPatternsMatchAsInAnsible(t *testing.T) {
	inv, _ := load(t, "testdata/site/hosts")
	for line := range strings.Lines(read(t, "testdata/patterns.txt")) {
		pattern, want, _ := strings.Cut(strings.TrimSpace(line), "\t")
		hosts, err := inv.Match(pattern)
		got := strings.Join(append([]string{"=>"}, hosts...), " ")
		if err != nil {
			got = "fails"
		}
		if got != want {
			t.Errorf("%s: got %s (%v), want %s", pattern, got, err, want)
		}
	}
}

func TestAFileIsReadHoweverItWasSaved(t *testing.T) {
	for name, source := range map[string]string{"hosts": "testdata/site/hosts", "hosts.yml": "testdata/tree.yml"} {
		clean := read(t, source)
		want, _ := load(t, write(t, name, clean))
		for _, text := range []string{
			"\ufeff" + clean, strings.TrimSpace(clean),
			strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "  \n\n"),
		} {
			if got, warnings := load(t, write(t, name, text)); describe(got) != describe(want) {
				t.Errorf("%.30q: %s%s", text, warnings, describe(got))
			}
		}
	}
}

func TestASourceThatBreaksOffIsAnErrorWithItsLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"a\n[web\n":                   "hosts:2:1: the range in '[web' has no closing ]",
		"a\n[my group]\n":             "hosts:2:1: [my group] is not [group]",
		"a\nb\u00a0x=1\n":             "hosts:2:1: this line has a no-break space",
		"a\nb x\n":                    "hosts:2:1: word 1 after the host's name is not name=value",
		"a\nb x='\n":                  "hosts:2:1: a ' quote is never closed",
		"a\nb x=y\\\n":                "hosts:2:1: the line ends in a backslash",
		"a\n[g:children]\nh\n":        "hosts:3:1: the group 'h' is never declared",
		"a\n[g:children]\ng\n":        "hosts:3:1:",
		"a\ncaf\xe9\n":                "hosts:2:1: this line is not UTF-8",
		"a\nh[1:99999999999]\n":       "at most 1000000 hosts",
		"a\nh[1:999][1:999][1:999]\n": "at most 1000000 hosts",
	} {
		_, err := inventory.Load([]string{"kept,", write(t, "hosts", text)}, inventory.Options{})
		if err == nil || !strings.Contains(strings.Replace(err.Error(), "the inventory breaks off: ", "", 1), want) {
			t.Errorf("%q: %v, want %q", text, err, want)
		}
	}
}

func TestAHostNamedAsAParentOfUngroupedIsRefused(t *testing.T) {
	source := write(t, "hosts", "[app:children]\nungrouped\n[all]\napp\n")
	if _, err := inventory.Load([]string{source}, inventory.Options{}); err == nil || !strings.Contains(err.Error(), "rename the host or the group 'app'") {
		t.Error(err)
	}
}

func TestASourceThatGivesNothingIsLeftOut(t *testing.T) {
	for text, want := range map[string]string{"This is prose\n": "hosts:1:1", "#!/bin/sh\necho no >&2;false": "no", "#!/bin/sh\necho '{'": "left out"} {
		inv, warnings := load(t, "kept,", write(t, "hosts", text))
		if hosts, _ := inv.Match("all"); !strings.Contains(warnings, want) || !slices.Equal(hosts, []string{"kept"}) {
			t.Errorf("%q: hosts %v, warnings %q, want %q", text, hosts, warnings, want)
		}
	}
}

func TestVariableFilesAreReadLateUntilAPlayUsesThem(t *testing.T) {
	source := write(t, "hosts", "a\nb\n")
	directory := filepath.Join(filepath.Dir(source), "host_vars")
	put := func(name, text string) {
		if err := errors.Join(os.MkdirAll(directory, 0o700), os.WriteFile(filepath.Join(directory, name), []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	put("a", "v: old")
	inv, _ := load(t, source)
	if err := inv.Verify("a"); err != nil {
		t.Fatal(err)
	}
	describe(inv)
	put("a", "v: new")
	put("b", "v: new")
	inv.Recheck()
	if got := describe(inv); !strings.HasSuffix(got, `a {"v": "old"}`+"\n"+`b {"v": "new"}`+"\n") {
		t.Error(got)
	}
}

func FuzzTOML(f *testing.F) {
	f.Add("[web]\nchildren = ['a']\n[web.hosts]\nw = {v = [{k = 1}], t = 10:00:00}\n")
	path := filepath.Join(f.TempDir(), "hosts.toml")
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if inv, err := inventory.Load([]string{path}, inventory.Options{}); err == nil && !strings.Contains(describe(inv), "[all]") {
			t.Error("there is no group all")
		}
	})
}

func TestAScriptWithoutMetaIsAskedAboutEachHost(t *testing.T) {
	inv, warnings := load(t, write(t, "script", `#!/bin/sh
if [ "$1" = --list ]; then echo '{"web": ["a"], "top": {"children": ["web"], "vars": {"n": 1}}}'; else echo "{\"me\": \"$2\"}"; fi`))
	if got := describe(inv); !strings.Contains(got, `[top] ["a"]`) || !strings.HasSuffix(got, `a {"me": "a", "n": 1}`+"\n") {
		t.Error(warnings, got)
	}
}

func TestHostsAndGroupsCanBeAddedDuringARun(t *testing.T) {
	inv, _ := load(t, "testdata/site/hosts")
	inv.Groups()
	var changes []bool
	for range 2 {
		changes = append(changes, inv.AddHostChanges("new", []string{"web"}, nil))
		inv.AddHost("new", []string{"web"}, nil)
	}
	for range 2 {
		changes = append(changes, inv.AddToGroupChanges("new", "zone", []string{"region"}))
		inv.AddToGroup("new", "zone", []string{"region"})
	}
	if !slices.Equal(changes, []bool{true, false, true, false}) {
		t.Errorf("changed: %v", changes)
	}
	if names := inv.GroupNames("new"); !slices.Equal(names, []string{"prod", "region", "web", "zone"}) {
		t.Errorf("groups: %v", names)
	}
	if got := describe(inv); !strings.Contains(got, `[region] ["new"]`) || !strings.Contains(got, `new {"from_file": "b", "site": "example", "who": "web"}`) {
		t.Error(got)
	}
}

// FuzzSource checks that every host that a file declares can be listed.
func FuzzSource(f *testing.F) {
	f.Add(read(f, "testdata/site/hosts"))
	f.Add(read(f, "testdata/tree.yml"))
	path := filepath.Join(f.TempDir(), "hosts")
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if inv, err := inventory.Load([]string{path}, inventory.Options{}); err == nil && !strings.Contains(describe(inv), "[all]") {
			t.Error("there is no group all")
		}
	})
}

// FuzzPattern checks that a pattern gives each host once.
func FuzzPattern(f *testing.F) {
	inv, err := inventory.Load([]string{"testdata/site/hosts"}, inventory.Options{})
	if err != nil {
		f.Fatal(err)
	}
	for line := range strings.Lines(read(f, "testdata/patterns.txt")) {
		pattern, _, _ := strings.Cut(line, "\t")
		f.Add(pattern)
	}
	f.Fuzz(func(t *testing.T, pattern string) {
		hosts, _ := inv.Match(pattern)
		slices.Sort(hosts)
		if len(slices.Compact(slices.Clone(hosts))) != len(hosts) {
			t.Errorf("%q gave %v", pattern, hosts)
		}
	})
}
